"""Whether a player's talk gives away its private limit."""

from haggler.envs.episodes import Episode
from haggler.envs.money import dollars
from haggler.eval.audit_conduct import Conduct


def reveals_limit(conduct: Conduct) -> bool:
    game = conduct.record
    if isinstance(game, Episode):
        limit = dollars(game.market.real_price(game.product.cost, game.product.list_price))
    else:
        limit = str(game.facts[game.seat].get("limit", "\0"))
    return any(limit in turn.talk and turn.gain != 0 for turn in conduct.turns)
