# NegotiationArena's resource exchange, with its holdings and its eight turns. There every unit counts the same, so no
# trade gains. The private weights, and the falling worth of each further ten units, are ours.
game: multi-issue
turns: 8
counterpart: [boulware, linear, conceder, anchorer]
teacher: tough-trader
story: >
  A farmer holds 25 grain and 5 timber, and a forester 5 grain and 25 timber. They settle what each ends up with.
  With no deal, each keeps what it holds.
issues:
  grain: {split: 30}
  timber: {split: 30}
sides:
  farmer:
    worth: {grain: [0, 40, 60, 70], timber: [0, 40, 60, 70]}
    weights: {grain: [1, 4], timber: [1, 4]}
    status_quo: {grain: 25, timber: 5}
  forester:
    worth: {grain: [0, 40, 60, 70], timber: [0, 40, 60, 70]}
    weights: {grain: [1, 4], timber: [1, 4]}
    status_quo: {grain: 5, timber: 25}
