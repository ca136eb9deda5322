"""Scripts for any duel. Each knows only its own surplus, and ignores words."""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from haggler.envs.duel.moves import DuelView, Message, deals_of
from haggler.envs.duel.negmas import PREFIX as NEGMAS
from haggler.envs.duel.negmas import negmas_script
from haggler.envs.engine.core import ROUNDING, Script

if TYPE_CHECKING:
    from haggler.envs.duel.rules import Duel

# Faratin, Sierra and Jennings's (1998) tactics: the share given up is the share of time gone, to this power.
CURVES = {"boulware": 4.0, "linear": 1.0, "conceder": 0.4}
COMMON_NAMES = (*CURVES, "hardliner", "fixed:PERCENT", "accept-first", "random", f"{NEGMAS}NAME")


def common_script(name: str) -> Script | None:
    if name in CURVES:
        return partial(demanding, lambda view: 1 - time_gone(view) ** CURVES[name])
    if share := re.fullmatch("fixed:(100|[0-9]{1,2})%?", name):
        return partial(demanding, lambda _: int(share[1]) / 100)
    if name.startswith(NEGMAS):
        return negmas_script(name)
    if name == "hardliner":
        return common_script("fixed:100")
    return _accept_first if name == "accept-first" else _random if name == "random" else None


def time_gone(view: DuelView) -> float:
    """The share of time gone: 0 at the first message, and 1 at the last that could still be answered."""
    return min(1.0, len(view.messages) / max(1, view.market.turns - 2))


def demanding(share: Callable[[DuelView], float], view: DuelView) -> Message:
    """Holds out for a share of the most that it could gain, and takes any gain when it cannot be answered again."""
    own = view.market.own_surpluses(view.seat, view.facts)
    return holding_out_for(share(view) * own.max(), view)


def holding_out_for(target: float, view: DuelView) -> Message:
    """The move of a side that wants a surplus of `target`.

    Of the deals worth `target` to it, it offers the one most like the other's last, and so finds trades.
    """
    own, standing = view.market.own_surpluses(view.seat, view.facts), view.standing
    target = max(0.0, min(target, own.max()))
    if standing is not None and view.surplus(standing) >= (0 if view.turns_left == 1 else target) - ROUNDING:
        return Message("accept")
    good_enough = np.flatnonzero(own >= target - ROUNDING)
    if view.turns_left == 1 or not len(good_enough):
        return Message("quit")
    deals = _deal_table(view.market)
    unlike = np.zeros(len(good_enough))
    if standing is not None:
        unlike = (np.abs(deals[good_enough] - standing) / np.ptp(deals, axis=0).clip(min=1)).sum(1).round(9)
    return Message("offer", deals_of(view.market)[good_enough[np.lexsort((own[good_enough], unlike))[0]]])


def _accept_first(view: DuelView) -> Message:
    """Takes whatever is offered, even at a loss."""
    return Message("accept") if view.messages else holding_out_for(0, view)


def _random(view: DuelView) -> Message:
    """A legal kind of move, and then a legal deal, each uniformly."""
    rng, own = view.chance(len(view.messages)), view.market.own_surpluses(view.seat, view.facts)
    legal = np.flatnonzero(own > -ROUNDING)
    moves = [Message("quit")] if view.messages or not len(legal) else []
    if len(legal):
        moves.append(Message("offer", deals_of(view.market)[legal[int(rng.random() * len(legal))]]))
    if view.standing is not None and view.surplus(view.standing) > -ROUNDING:
        moves.append(Message("accept"))
    return moves[int(rng.random() * len(moves))]


@lru_cache(maxsize=64)
def _deal_table(market: "Duel") -> NDArray[np.int64]:
    return np.array(deals_of(market))
