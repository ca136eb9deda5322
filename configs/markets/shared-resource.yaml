# The game of arXiv 2605.01750, with its study's values. docs/reference/shared-resource.md explains each key.
game: shared-resource
periods: 4
talk_turns: 5
ratios: [0.5, 0.8, 1.0]
