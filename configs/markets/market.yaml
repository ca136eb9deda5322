# The default market. In your own file a key left out takes the value shown here; docs/reference/market.md explains each.
game: market
counterpart: reference
dialect: compact
buyers: 3
turns: 7
turns_per_buyer: 3
discount: 1.0
price_steps: 20
budgets: {uniform: [0.40, 1.15]}  # shares of the list price
opening: 0.25
paces: [[60, 85, 100], [35, 70, 100], [10, 45, 100]]
shades: [40, 60, 80]
