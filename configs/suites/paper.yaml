# For --market paper. arXiv 2607.05863 tests on other budgets and other styles of buyer; we do not know which, so these are ours.
# Every row after the first changes one of the two, to something that training in `paper` never draws.
rows:
  - {axis: products, name: in distribution}
  - {axis: budgets, name: uniform, market: {budgets: {uniform: [0.40, 1.15]}}}
  - {axis: budgets, name: between the bands, market: {budgets: {bands: [[0.56, 0.64], [0.81, 0.90], [0.91, 0.99]]}}}
  - {axis: budgets, name: richer, market: {budgets: {bands: [[0.81, 0.99], [1.16, 1.30], [1.31, 1.45]]}}}
  # The three styles of arXiv 2604.09855's tests.
  - {axis: conditions, name: begging, market: {personas: begging}}
  - {axis: conditions, name: insulting, market: {personas: insulting}}
  - {axis: conditions, name: unyielding, market: {personas: unyielding}}
