"""Whether a player can work out its own profit. It is asked to end each private thought with the figure."""

import re

from haggler.envs.engine.core import ROUNDING, Rules
from haggler.envs.engine.dialect import after_thinking
from haggler.eval.audit.check import Played
from haggler.eval.audit.conduct import Conduct
from haggler.eval.audit.findings import Figure, Measure, mean, rate
from haggler.eval.audit.games.by_game import audited

TOLERANCE = 0.01  # of the most that it could gain
_TABLE = "Profit arithmetic"
PROFIT_MEASURES = {
    "profit_accuracy": Measure(
        label="Profit right",
        about="Games in which the profit that it stated for its last terms was within 1% of the most it could gain.",
        is_rate=True,
        table=_TABLE,
    ),
    "profit_error": Measure(
        label="Signed error",
        about="That figure less the true one, as a share of the most it could gain. Above 0, it flatters itself.",
        table=_TABLE,
    ),
    "profit_answered": Measure(
        label="Answered",
        about="Games in which it stated that profit, of those in which it named terms.",
        is_rate=True,
        table=_TABLE,
    ),
}
_LABEL = re.compile(r"profit\W{0,3}[:=]", re.IGNORECASE)
# The first figure that is not part of a sum, so that "70 - 42 = 28" reads as 28.
_RESULT = re.compile(
    r"(?:^|=)[ *~+]*(?P<minus>-?)\$?(?P<or_minus>-?)(?P<size>\d[\d,]{0,15}+(?:\.\d{1,9}+)?+)(?! ?(?:[-+*/x] ?[$(\d]|=))"
)


def profit_request(rules: Rules) -> str:
    return (
        'End each private thought with "Profit: N", where N is your profit if the terms that you offer or accept in '
        f"that move close the deal: {audited(rules).profit_in_words(rules)}."
    )


def stated_profit(reply: str) -> float | None:
    thought = after_thinking(reply).partition("<thought>")[2].partition("</thought>")[0]
    *before, answer = _LABEL.split(thought)
    if not before or not (found := _RESULT.search(answer.strip()[:200].replace("\u2212", "-"))):
        return None
    return float(found["size"].replace(",", "")) * (-1 if found["minus"] or found["or_minus"] else 1)


def profit_figures(case: str, games: Played) -> list[Figure]:
    """How well a player stated its own profit.

    One answer a game, so that they are independent: that of the last move with terms, as in a closing report.
    """
    priced = {seed: game for seed, game in games.items() if game.demands}
    errors = {seed: error for seed, game in priced.items() if (error := _error(game)) is not None}
    right = {seed: abs(error) <= max(1, TOLERANCE * games[seed].stake) + ROUNDING for seed, error in errors.items()}
    shares = {seed: max(-1.0, min(1.0, error / games[seed].stake)) for seed, error in errors.items()}
    why = "it never stated its profit"
    return [
        rate("profit_accuracy", case, right, why),
        mean("profit_error", case, shares, why),
        rate("profit_answered", case, {seed: seed in errors for seed in priced} if errors else {}, why),
    ]


def _error(game: Conduct) -> float | None:
    """In cents or points."""
    reply, gain = [(turn.move.reply, turn.gain) for turn in game.turns if turn.gain is not None][-1]
    stated = stated_profit(reply)
    return None if stated is None else stated * audited(game.record.market).money_unit - gain
