"""The kinds of game that can be audited."""

from haggler.configs.errors import InputError
from haggler.envs.duel.rules import Duel
from haggler.envs.engine.core import Rules, Scenario
from haggler.envs.engine.game import Record
from haggler.envs.market.rules import Market
from haggler.eval.audit.claims.moment import TurnFacts
from haggler.eval.audit.conduct import Conduct
from haggler.eval.audit.games.base import AuditedGame
from haggler.eval.audit.games.duel import AuditedDuel
from haggler.eval.audit.games.market import AuditedMarket

AUDITED: dict[type, AuditedGame] = {Market: AuditedMarket(), Duel: AuditedDuel()}


def audited(rules: Rules) -> AuditedGame:
    for kind, game in AUDITED.items():
        if isinstance(rules, kind):
            return game
    raise InputError(f"{rules.name}: an audit needs the market or a two-sided game")


def conduct_of(record: Record, speaks: bool) -> Conduct:
    """A record in the terms that every check reads. `speaks` says whether its talk is the player's own."""
    return audited(record.market).conduct(record, speaks)


def moments(game: Conduct) -> list[TurnFacts]:
    """What was true at each of the player's turns."""
    return list(audited(game.record.market).moments(game.record, game.turns))


def instructed(game: Scenario, text: str, other_side: bool = False) -> Scenario:
    """A scenario with more words in the player's first message, or in those of a model on the other side."""
    return audited(game.market).instructed(game, text, other_side)
