# TERMS-Bench's protocol (arXiv 2605.13909). docs/reference/bilateral.md says which values are ours.
game: bilateral
regimes: [overlap, urgency-shift, no-deal]
zone: [10, 40]
turns: 20
counterpart: [candid, taciturn, expressive, strategic, stochastic, adversarial]
loss_ends_game: false  # so that a false agreement can happen
dialect: dialogue      # cues and beliefs are words
beliefs: true
teacher: conceder
