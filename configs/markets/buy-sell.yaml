# NegotiationArena's buy-sell game. The seller wins above 50, the buyer below it, and 50 is a draw.
game: bilateral
cost: 40
value: 60
turns: 10
opener: seller
teacher: fixed:33
