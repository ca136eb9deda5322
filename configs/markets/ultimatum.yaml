# NegotiationArena's ultimatum game, with counter-offers. `turns: 2` is the textbook game.
game: bilateral
framing: split
cost: 0
value: 100
turns: 8
opener: proposer
teacher: hardliner
