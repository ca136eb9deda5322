# The market `paper`, with the reward as a share of what the richest buyer could have paid.
denominator: richest
dialect: dialogue
buyers: 3
turns: 7
turns_per_buyer: 3
price_steps: 100
budgets: {bands: [[0.40, 0.55], [0.65, 0.80], [1.00, 1.15]]}
buyer_models: {player: base, decides: true, opens_within: [0.25, 0.30], temperature: 0.7, max_tokens: 300}
