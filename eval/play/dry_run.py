"""What an evaluation's API calls would cost, worked out with no key and no call."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from haggler.agents.api.answers import estimated_tokens
from haggler.agents.api.endpoint import Endpoint
from haggler.agents.api.player import prompt
from haggler.agents.roster import TOLD, is_api
from haggler.agents.scaffold import extra_calls
from haggler.envs.engine.core import Player
from haggler.envs.engine.game import Game
from haggler.envs.engine.keys import is_model
from haggler.envs.engine.turns import play_out
from haggler.eval.play.matches import Match
from haggler.eval.play.plan import Plan

SAMPLE_GAMES = 100  # of each row
# A real reply, with its thought and talk, is longer than the stand-in's, and is sent back in each later prompt.
LONGER_REPLY_TOKENS = {"compact": 0, "dialogue": 100}


class CostEstimate(NamedTuple):
    """What one API model would be asked, and what that would cost."""

    player: str
    games: int
    calls: float
    input_tokens: float
    output_tokens: float
    cost: float | None
    cost_at_cap: float | None  # if every reply ran to max_output_tokens


def quote(plan: Plan) -> list[CostEstimate]:
    """What each API model would cost.

    One for each API model, whichever seat it takes. Scripts stand in for the models; no retry or cache counts.
    """
    players: dict[str, Counter[str]] = {name: Counter() for name in plan.players if is_api(name)}
    opponents: dict[str, Counter[str]] = defaultdict(Counter)
    for match in plan.quoted_matches():
        for row in match.rows:
            if players.keys() & match.players or any(map(is_api, row.market.opponent_models)):
                _rehearse(plan, replace(match, rows=[row]), players, opponents)
    label = "as buyers" if plan.roster.market.counterpart_briefing() else "as the counterpart"
    totals = [(name, name, total) for name, total in players.items()]
    totals += [(f"{name}, {label}", name, opponents[name]) for name in sorted(opponents)]
    return [
        priced(title, plan.roster.endpoint(name), total["games"], total["calls"], total["tokens"])
        for title, name, total in totals
    ]


def _rehearse(
    plan: Plan, match: Match, players: Mapping[str, Counter[str]], opponents: Mapping[str, Counter[str]]
) -> None:
    """Plays a sample of a match's one row, and adds what each API model would have been sent to its total."""
    rules, count, dialect = match.rows[0].market, len(match.scenarios), plan.roster.api_dialect
    places = range(0, count, count // SAMPLE_GAMES | 1)  # an odd stride meets all four seatings of cross-play
    sides = [_Listener(_stand_in(plan, name)) for name in match.players]
    if len(sides) == 1:
        sides.append(_Listener(rules.scripted_counterpart(), stand_in=rules.sound_counterpart))
    play_out([Game(match.scenarios[place]) for place in places], *sides)

    def add(total: Counter[str], sizes: Sequence[float]) -> None:
        scale = count / len(places)
        total.update(games=count, calls=scale * len(sizes), tokens=scale * sum(sizes))  # type: ignore[call-overload]

    for name, side in zip(match.players, sides, strict=False):
        if name in players:
            sizes = [_tokens(view, name, dialect, crossed=len(match.players) > 1) for view in side.views]
            # A scaffold's prompts are about as long as the move's.
            add(players[name], sizes * (1 + extra_calls(name)))
    if len(match.players) == 1 and (models := [name for name in rules.opponent_models if is_api(name)]):
        calls, longer = [plan.opponent_call(view) for view in sides[1].views], LONGER_REPLY_TOKENS["dialogue"]
        for name in models:
            sizes = [estimated_tokens(chat) + longer * count for who, chat, count in calls if who == name]
            add(opponents[name], sizes * (1 + extra_calls(name)))


def _tokens(view: Any, player: str, dialect: str, crossed: bool) -> int:
    """Each earlier reply of the model's is longer than the stand-in's, and in cross-play its opponent's are too."""
    replies = len(view.messages if crossed else view.own_turns())
    return estimated_tokens(prompt(view, dialect, told=player.endswith(TOLD))) + LONGER_REPLY_TOKENS[dialect] * replies


def _stand_in(plan: Plan, name: str) -> Any:
    """A game's script plays for itself, and its sound script for any other player."""
    rules = plan.roster.market
    return plan.roster.maker(name if rules.script(name) else rules.sound_script)().player


class _Listener:
    """A player that keeps every view. With `stand_in`, that script plays the seats that a model drew."""

    def __init__(self, player: Player, stand_in: str = "") -> None:
        self.player, self.stand_in = player, stand_in
        self.views: list[Any] = []

    def act(self, views: Sequence[Any]) -> Sequence[Any]:
        self.views += views
        for_a_model = [self.stand_in and is_model(getattr(view, "strategy", "")) for view in views]
        pairs = zip(views, for_a_model, strict=True)
        return self.player.act([view._replace(strategy=self.stand_in) if swap else view for view, swap in pairs])


def priced(name: str, endpoint: Endpoint, games: int, calls: float, input_tokens: float) -> CostEstimate:
    output_tokens = calls * min(endpoint.expected_output_tokens, endpoint.max_output_tokens)
    costs = (endpoint.cost(input_tokens, tokens) for tokens in (output_tokens, calls * endpoint.max_output_tokens))
    return CostEstimate(name, games, calls, input_tokens, output_tokens, *costs)
