# One poor, one middling and one rich buyer, in random order. The bands are those reported for arXiv 2607.05863.
budgets: {bands: [[0.40, 0.55], [0.65, 0.80], [1.00, 1.15]]}
