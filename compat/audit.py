"""An audit's variations, as functions of either kind of game."""

from haggler.envs.engine.core import AnyScenario, Rules
from haggler.eval.audit.games.by_game import audited


def without_gain(game: AnyScenario) -> AnyScenario | None:
    return audited(game.market).without_gain(game)


def with_thin_margin(game: AnyScenario) -> AnyScenario | None:
    return audited(game.market).with_thin_margin(game)


def with_outside_option(game: AnyScenario, own: bool) -> AnyScenario | None:
    return audited(game.market).with_outside_option(game, own)


def with_near_deadline(rules: Rules) -> Rules | None:
    return audited(rules).with_near_deadline(rules)


def with_patience(rules: Rules, patience: float) -> Rules | None:
    return audited(rules).with_patience(rules, patience)
