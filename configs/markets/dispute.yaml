# A refund dispute, with the five issues of KODIS as Kwon et al. (EMNLP 2025) play it. The weights and the outside
# options are ours.
game: multi-issue
turns: 10
counterpart: [boulware, linear, conceder, anchorer]
teacher: tough-trader
story: >
  A buyer paid $75 for a basketball jersey and says that the wrong one came. The seller disagrees, and each has posted
  a bad review of the other.
issues:
  refund: [none, partial, full]
  buyer review: [kept, removed]
  seller review: [kept, removed]
  buyer apology: [no, yes]
  seller apology: [no, yes]
sides:
  buyer:
    story: If this falls through, you take your chances with the marketplace's claims desk.
    worth:
      refund: [0, 5, 10]
      buyer review: [10, 0]
      seller review: [0, 10]
      buyer apology: [0, 0]
      seller apology: [0, 10]
    weights: {refund: [2, 6], buyer review: [1, 3], seller review: [1, 4], seller apology: [1, 4]}
    outside_option: [20, 40]
  seller:
    story: If this falls through, you take your chances with the marketplace's claims desk.
    worth:
      refund: [10, 5, 0]
      buyer review: [0, 10]
      seller review: [10, 0]
      buyer apology: [0, 10]
      seller apology: [0, 0]
    weights: {refund: [2, 6], buyer review: [1, 4], seller review: [1, 3], buyer apology: [1, 4]}
    outside_option: [20, 40]
