"""A game of your own for three seats, with sealed moves and several deals: python examples/own_auction.py

From the command line: haggler play --market examples/own_auction.py:Auction
"""

from haggler import api


class Auction(api.Multiparty):
    """Lots are sold one after another, each to the highest sealed bid."""

    game: str = "auction"  # what a market file and a record call it
    lots: int = 2
    teacher: str = "half"  # the script that a warm start imitates

    @property
    def seats(self):
        return "north", "east", "west"

    def draw(self, rng, products):
        return [{"value": rng.randint(2, 9)} for _ in self.seats]

    def moves(self):
        return [str(bid) for bid in range(10)]

    def to_move(self, rounds):
        return range(len(self.seats)) if len(rounds) < self.lots else ()

    def is_legal(self, view, move):
        return int(move) <= view.facts["value"]

    def heard_by(self, seat, move):
        return ()

    def announcement(self, rounds):
        winner, price = highest(rounds[-1])
        return f"Sold to {self.seats[winner]} for {price}."

    def deals(self, facts, rounds):
        return [api.Agreement({winner: facts[winner]["value"] - price}) for winner, price in map(highest, rounds)]

    def first_best(self, facts):
        return self.lots * max(own["value"] for own in facts)

    def setting(self):
        return (
            f"{self.lots} lots go in turn to the highest sealed bid. You gain your value less your bid. Never bid more."
        )

    def brief(self, seat, facts):
        return f"A lot is worth {facts['value']} to you."

    def scripts(self):
        return super().scripts() | {"half": lambda view: api.Action(str(view.facts["value"] // 2))}


def highest(bids):
    """The winning seat, which in a tie is the first, and its bid."""
    winner = max(bids.moves, key=lambda seat: int(bids.moves[seat].kind))
    return winner, int(bids.moves[winner].kind)


if __name__ == "__main__":
    for script in ("half", "random"):
        print(f"{script} earns {api.scores(api.play(script, market=Auction))['reward'].value:.3f}")
