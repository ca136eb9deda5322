# Drawn games after arXiv 2603.14066, small enough to solve. docs/reference/commitments.md explains each key.
game: commitments
players: 4
actions: 2
goal_count: 6
passes: 3
