"""A person at the terminal in the seller's seat."""

import re
from collections.abc import Sequence

from rich.console import Console

from haggler.envs.market import violation
from haggler.envs.money import dollars, parse_money
from haggler.envs.moves import LETTERS, Move, SellerView

HELP = '"A 85.50" asks buyer A for $85.50, "A 85%" for 85% of list, "A list" for all of it; "accept A"; "quit".'
_OFFER = re.compile(r"([a-z]) ?(?:(list)|([0-9]{1,3}) ?%|(.+))")


def read_command(line: str, view: SellerView) -> Move:
    """Raises ValueError, with advice, on anything but a move to a buyer who is still in."""
    line, list_price = " ".join(line.lower().split()), view.product.list_price
    if line == "quit":
        return Move("quit")
    if accept := re.fullmatch("accept ([a-z])", line):
        move = Move("accept", LETTERS.index(accept[1].upper()))
    elif (offer := _OFFER.fullmatch(line)) and not (offer[4] or "")[:1].isalpha():
        price = parse_money(offer[4]) if offer[4] else list_price * int(offer[3] or 100) // 100
        move = Move("offer", LETTERS.index(offer[1].upper()), price)
    else:
        raise ValueError(HELP)
    if violation(view, move) == "buyer_out":
        raise ValueError(f"The buyers still in are {', '.join(LETTERS[buyer] for buyer in view.standing_bids)}.")
    return move


class Person:
    """A slip of the keyboard is asked again, where a model's would be a violation. Selling at a loss is not a slip."""

    def __init__(self, console: Console) -> None:
        self.console = console

    def act(self, views: Sequence[SellerView]) -> list[Move]:
        return [self._ask(view) for view in views]

    def _ask(self, view: SellerView) -> Move:
        if view.exchanges and (buyer := view.exchanges[-1].move.buyer) is not None:
            answer = view.exchanges[-1].answer
            said = f" It says: {answer.talk!r}" if answer and answer.talk else ""
            self.console.print(f"{LETTERS[buyer]} refuses{'' if buyer in view.standing_bids else ' and is out'}.{said}")
        bids = ", ".join(
            f"{LETTERS[buyer]} {dollars(bid)} ({view.market.turns_per_buyer - view.messages[buyer]} left)"
            for buyer, bid in view.standing_bids.items()
        )
        self.console.print(f"\nBids: {bids}")
        while True:
            try:
                return read_command(
                    self.console.input(f"Message {len(view.exchanges) + 1} of {view.market.turns}> "), view
                )
            except EOFError:
                return Move("quit")
            except ValueError as advice:
                self.console.print(str(advice))
