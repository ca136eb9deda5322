# The buyer's game of arXiv 2604.09855, on the catalogue's products. docs/reference/bilateral.md lists where it departs from it.
game: bilateral
role: buyer
opener: buyer
cost: catalog
value: 80  # the budget, as a percentage of the list price
turns: 12
teacher: boulware
