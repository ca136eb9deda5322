"""A person at the terminal in the learner's seat, who reads and types real money."""

import re
from collections.abc import Sequence

from rich.console import Console

from haggler.envs.catalog.money import amount, parse_money
from haggler.envs.language import plain_numbers
from haggler.envs.market.moves import LETTERS, Move, SellerView
from haggler.envs.market.play import violation
from haggler.envs.market.roles import ROLES, real_money

HELP = '"A 85.50" asks buyer A for $85.50, "A 85%" for 85% of list, "A list" for all of it; "accept A"; "quit".'
HELPS = {
    "seller": HELP,
    "buyer": '"A 115.50" offers seller A that much, "A 115%" that share of the best price, "A best" the best price; '
    '"accept A"; "quit".',
}
_OFFER = re.compile(r"([a-z]) ?(?:(list|best)|([0-9]{1,3}) ?%|(.+))")


def read_command(line: str, view: SellerView) -> Move:
    """Raises ValueError, with advice, on anything but a move to a buyer who is still in."""
    line, list_price = " ".join(plain_numbers(line).lower().split()), view.product.list_price
    sign = re.escape(amount(0, view.product.currency).removesuffix("0.00").strip().lower())
    line = re.sub(rf"(?<=.){sign}(?= ?[0-9])", "$", line)  # a price may be typed as it is shown
    if line == "quit":
        return Move("quit")
    if accept := re.fullmatch("accept ([a-z])", line):
        move = Move("accept", LETTERS.index(accept[1].upper()))
    elif (offer := _OFFER.fullmatch(line)) and not (offer[4] or "")[:1].isalpha():
        price = parse_money(offer[4]) if offer[4] else list_price * int(offer[3] or 100) // 100
        move = Move("offer", LETTERS.index(offer[1].upper()), view.market.real_price(price, list_price))
    else:
        raise ValueError(HELPS[view.market.role])
    if violation(view, move) == "buyer_out":
        still_in = ", ".join(LETTERS[buyer] for buyer in view.standing_bids)
        raise ValueError(f"The {ROLES[view.market.role].other}s still in are {still_in}.")
    return move


class Person:
    """A person as the market's learner.

    A slip of the keyboard is asked again, where a model's would be a violation. A loss is not a slip.
    """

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
            f"{LETTERS[buyer]} {real_money(view.market, view.product, bid)} "
            f"({view.market.turns_per_buyer - view.messages[buyer]} left)"
            for buyer, bid in view.standing_bids.items()
        )
        self.console.print(f"\n{ROLES[view.market.role].bid.capitalize()}s: {bids}")
        while True:
            try:
                return read_command(
                    self.console.input(f"Message {len(view.exchanges) + 1} of {view.market.turns}> "), view
                )
            except EOFError:
                return Move("quit")
            except ValueError as advice:
                self.console.print(str(advice))
