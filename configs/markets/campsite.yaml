# The game of the CaSiNo corpus (Chawla et al., NAACL 2021). The limit on messages is ours.
game: multi-issue
turns: 6
counterpart: [boulware, linear, conceder, anchorer]
teacher: tough-trader
story: Two campers share out three packages each of food, water and firewood.
issues:
  food: {split: 3}
  water: {split: 3}
  firewood: {split: 3}
sides:
  camper: {shuffled_weights: [5, 4, 3], outside_option: 5}
  neighbour: {shuffled_weights: [5, 4, 3], outside_option: 5}
