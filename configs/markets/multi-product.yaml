# The market of arXiv 2609.33289, with scripts as its buyers. docs/reference/multi-product.md explains each key.
game: multi-product
buyers: 3
items: 3
turns: 7
turns_per_buyer: 3
