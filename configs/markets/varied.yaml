# The markets that the critic of `make demo` learns. The named strategies and the bands are kept for testing.
mix:
  - {name: default, weight: 1}
  - name: sizes
    weight: 2
    cost: &any-cost [0.15, 0.98]
    ranges: &sizes {buyers: [1, 5], turns: [2, 10]}
  - name: budgets
    weight: 1.5
    cost: *any-cost
    ranges: &budgets {<<: *sizes, opening: [0.10, 0.40], budgets: {uniform: [[0.20, 0.80], [0.60, 1.50]]}}
  - name: thin margins  # in many of these games no buyer covers the cost
    weight: 1
    cost: [0.75, 0.99]
    ranges: *budgets
  - name: leaving
    weight: 1
    cost: *any-cost
    market: {counterpart: population}
    ranges: {<<: *sizes, population: {leaving: [0.1, 0.6], hesitating: [0.0, 0.2]}}
  - name: bluffing
    weight: 1
    cost: *any-cost
    market: {population: {shade: [0.2, 1.0]}}
    ranges: {<<: *sizes, population: {bluffing: [0.3, 1.0]}}
  - name: reciprocity
    weight: 0.7
    cost: *any-cost
    market: {counterpart: population}
    ranges: {<<: *sizes, population: {reciprocity: [0.3, 0.9]}}
  - name: own openings
    weight: 2
    cost: *any-cost
    market: {price_steps: 100, population: {opening: [0.2, 0.9], shade: [0.1, 0.8]}}
    ranges:
      <<: *budgets
      population: {pace: [[0.2, 0.9], [0.6, 1.0]], leaving: [0.0, 0.4], hesitating: [0.0, 0.6]}
  - name: long
    weight: 0.4
    cost: *any-cost
    market: {population: {hesitating: [0.0, 0.3]}}
    ranges: {buyers: [1, 2], turns: [4, 12], turns_per_buyer: [2, 10]}
