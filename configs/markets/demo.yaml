# The markets in which the seller of `make demo` practises. A language model learns from far fewer games than its
# critic, so most of them have the default market's size. The named strategies and the bands are kept for testing.
mix:
  - {name: default, weight: 1}
  - name: budgets
    weight: 1.5
    ranges: {budgets: &budgets {uniform: [[0.20, 0.80], [0.70, 1.50]]}}
  - name: other buyers
    weight: 3
    market: {population: {shade: [0.1, 1.0]}}
    ranges:
      budgets: *budgets
      population: {bluffing: [0.0, 1.0], leaving: [0.0, 0.3], reciprocity: [0.0, 0.5]}
  - name: sizes
    weight: 2
    ranges: &sizes {buyers: [1, 5], turns: [2, 10], budgets: *budgets}
  - name: own openings
    weight: 1.5
    market: {price_steps: 100, population: {opening: [0.2, 0.9], shade: [0.1, 0.8]}}
    ranges:
      <<: *sizes
      population: {pace: [[0.2, 0.9], [0.6, 1.0]], leaving: [0.0, 0.4], hesitating: [0.0, 0.6]}
  - name: one buyer  # who may bid anything, as a shop's customer does. These games are short, and so cheap
    weight: 2.5
    cost: &any-cost [0.05, 0.98]
    market: {buyers: 1, turns: 3, population: {opening: [0.05, 0.9], shade: [0.0, 1.0], hesitating: [0.0, 0.9]}}
  - name: thin margins  # in many of these games no buyer covers the cost
    weight: 1.5
    cost: [0.75, 0.999]
    ranges: {buyers: [1, 4], turns: [2, 9], budgets: *budgets}
  - name: next to list
    weight: 0.4
    cost: [0.96, 0.999]
    ranges: {buyers: [1, 4], turns: [2, 9]}
  - name: many buyers
    weight: 0.3
    cost: *any-cost
    ranges: {buyers: [6, 12], turns: [3, 10], opening: [0.10, 0.40]}
  - {name: crowds, weight: 0.12, ranges: {buyers: [13, 26], turns: [2, 7]}}
  - name: long
    weight: 0.3
    cost: *any-cost
    market: {population: {hesitating: [0.0, 0.3]}}
    ranges: {buyers: [1, 2], turns: [4, 12], turns_per_buyer: [2, 10]}
