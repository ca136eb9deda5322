# A quantity and a payment, with private demand and a cost of delay. docs/reference/supply.md explains each key.
game: supply
turns: 11                # ten offers, and an answer to the last
retail_price: 60
unit_cost: 30
low_demand: 40
high_demand: 80
high_chance: 0.5
spread: 20               # demand is uniform within this of its mean
patience: [[0.9, 0.9], [0.7, 0.9], [0.4, 0.9], [0.9, 0.4]]   # [buyer, seller]; each game draws one pair
patience_told: true
loss_ends_game: false
counterpart: [even-split, linear, conceder]
teacher: even-split
