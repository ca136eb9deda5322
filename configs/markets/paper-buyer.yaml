# The buyer's game of arXiv 2604.09855, with the prompts of the market's buyers. docs/how-to/paper.md lists the departures.
# Name the frozen seller with --counterpart; the default is the script `probe`.
dialect: dialogue
seat: 1
buyers: 1
turns: 6
turns_per_buyer: 6
price_steps: 100
budgets: {uniform: [0.80, 0.80]}
