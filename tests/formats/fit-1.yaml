# Fitted to 14 buyers, as a replay shows them.
format: 1
buyers: 1
dialect: compact
turns: 3
turns_per_buyer: 3
discount: 1.0
price_steps: 100
budgets:
  uniform: [0.5, 0.95]
opening: 0.0
population:
  logged:
  - [50]
  - [51, 81]
  - [52]
  - [53, 83]
  - [54]
  - [55, 85]
  - [56]
  - [57, 87]
  - [58]
  - [59, 89]
  - [62]
  - [63, 93]
  - [64]
  - [65, 95]
