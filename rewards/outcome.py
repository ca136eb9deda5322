"""What a game tells `rewards/` about one seat. Games say what happened, and never what it pays."""

from typing import NamedTuple


class Outcome(NamedTuple):
    """How a finished game went for one seat. Amounts are in the game's own units, such as cents or points."""

    surplus: float = 0.0  # its gain over walking away, summed over its deals, before any cost of delay
    stake: float = 0.0  # the surplus that earns a reward of 1
    deals: int = 0
    patience: float = 1.0  # multiplies the reward once for each step of `delay`
    delay: int = 0
    violated: bool = False  # this seat broke a rule
    spoiled: bool = False  # another seat broke one
    void: bool = False  # a player failed to answer, so the game says nothing about anyone
    messages: int = 0  # that this seat sent
    joint_surplus: float = 0.0  # of all seats together
    first_best: float = 0.0  # the most that all seats could have gained together
    may_lose: bool = False  # others can leave this seat with a loss, which then pays less than no deal
