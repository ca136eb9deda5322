format: 1
min_value: 783.0
terms:
  delivery:
    allowed: [1 week, 2 weeks, 4 weeks]
