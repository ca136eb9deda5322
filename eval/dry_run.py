"""What an evaluation's API calls would cost, worked out with no key and no call."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from haggler.agents.api.answers import estimated_tokens
from haggler.agents.api.endpoint import Endpoint
from haggler.agents.api.player import prompt
from haggler.agents.counterparts import Turn
from haggler.agents.roster import TOLD, Roster, is_api
from haggler.agents.scaffold import extra_calls
from haggler.envs.engine.core import Player, chat_of
from haggler.envs.engine.game import Game
from haggler.envs.engine.keys import split_voice
from haggler.envs.engine.turns import play_out
from haggler.envs.market.rules import Market
from haggler.envs.talk import chat_for, cue_for
from haggler.eval.matches import Match
from haggler.eval.plan import Plan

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
    names = (*plan.players, *plan.against)
    players: dict[str, Counter[str]] = {part: Counter() for name in names for part in _api_parts(name)}
    opponents: dict[str, Counter[str]] = defaultdict(Counter)
    for match in [*plan.matches(guarded=False), *plan.cross_matches(plan.cross_draws)]:
        if any(map(_api_parts, match.players)) or any(map(is_api, match.row.market.opponent_models)):
            _rehearse(plan.roster, match, players, opponents)
    label = "as buyers" if plan.roster.market.counterpart_briefing() else "as the counterpart"
    totals = [(name, name, total) for name, total in players.items()]
    totals += [(f"{name}, {label}", name, opponents[name]) for name in sorted(opponents)]
    return [
        priced(title, plan.roster.endpoint(name), total["games"], total["calls"], total["tokens"])
        for title, name, total in totals
    ]


def replays_note(plan: Plan) -> str:
    """What the estimate leaves out, if anything."""
    if (times := (2 if plan.guard else 1) * (3 if plan.options.business else 1)) == 1:
        return ""
    return (
        f"This is for playing each game once. --guard and --business replay them, for up to {times} times as "
        "much; a question that a game has already asked is answered from the cache."
    )


def _rehearse(
    roster: Roster, match: Match, players: Mapping[str, Counter[str]], opponents: Mapping[str, Counter[str]]
) -> None:
    """Plays a sample of a match, and adds what each API model would have been sent to its total."""
    rules, scenarios, dialect = match.row.market, match.row.scenarios, roster.api_dialect
    count = len(scenarios)
    places = range(0, count, count // SAMPLE_GAMES | 1)  # an odd stride meets all four seatings of cross-play
    opposite = roster.opposite()
    sound = opposite.market.sound_script if isinstance(rules, Market) else rules.sound_counterpart
    sides = [_Listener(_stand_in(roster, match.player, rules.sound_script))]
    if match.opponent:
        sides.append(_Listener(_stand_in(opposite, match.opponent, sound)))
    else:
        sides.append(_Listener(rules.scripted_counterpart(), stand_in=opposite.maker(sound)().player))
    play_out([Game(scenarios[place]) for place in places], *sides)

    def add(total: Counter[str], sizes: Sequence[float]) -> None:
        scale = count / len(places)
        total.update(games=count, calls=scale * len(sizes), tokens=scale * sum(sizes))  # type: ignore[call-overload]

    for name, side in zip(match.players, sides, strict=False):
        name, voice = split_voice(name)
        if is_api(voice):
            add(players[voice], [voice_tokens(view) for view in side.views])
        if name in players:
            sizes = [_tokens(view, name, dialect, crossed=bool(match.opponent)) for view in side.views]
            # A scaffold's prompts are about as long as the move's.
            add(players[name], sizes * (1 + extra_calls(name)))
    if not match.opponent and (models := [name for name in rules.opponent_models if is_api(name)]):
        calls, longer = [_counterparts_call(view, dialect) for view in sides[1].views], LONGER_REPLY_TOKENS["dialogue"]
        for name in models:
            sizes = [estimated_tokens(chat) + longer * count for who, chat, count in calls if who == name]
            add(opponents[name], sizes * (1 + extra_calls(name)))


def _api_parts(name: str) -> list[str]:
    """The player and its voice, where they are API models."""
    return [part for part in split_voice(name) if is_api(part)]


def voice_tokens(view: Any) -> int:
    """About how many a voice is sent for one move."""
    return estimated_tokens(chat_for(cue_for(view.product, "", "offer", view.product.list_price)))


def _counterparts_call(view: Any, dialect: str) -> tuple[str, list[dict[str, str]], int]:
    """Who would answer a counterpart's view, the chat to send, and its replies so far."""
    if view.market.model_pool:
        turn = Turn.of(view)
        return turn.member.player, turn.messages, len(view.heard)
    return view.strategy, chat_of(view, dialect), len(view.own_turns())


def _tokens(view: Any, player: str, dialect: str, crossed: bool) -> int:
    """Each earlier reply of the model's is longer than the stand-in's, and in cross-play its opponent's are too."""
    replies = len(view.own_turns()) * (2 if crossed else 1)
    return estimated_tokens(prompt(view, dialect, told=player.endswith(TOLD))) + LONGER_REPLY_TOKENS[dialect] * replies


def _stand_in(roster: Roster, name: str, sound_script: str) -> Any:
    """A game's script plays for itself, and the sound script for any other player."""
    return roster.maker(name if roster.market.script(name) else sound_script)().player


class _Listener:
    """A player that keeps every view. With `stand_in`, that one plays the seats that the game cannot play itself."""

    def __init__(self, player: Player, stand_in: Player | None = None) -> None:
        self.player, self.stand_in = player, stand_in
        self.views: list[Any] = []

    def act(self, views: Sequence[Any]) -> Sequence[Any]:
        self.views += views
        return [self._player_for(view).act([view])[0] for view in views]

    def _player_for(self, view: Any) -> Player:
        return self.stand_in if self.stand_in and view.strategy in view.market.seated_players else self.player


def priced(name: str, endpoint: Endpoint, games: int, calls: float, input_tokens: float) -> CostEstimate:
    output_tokens = calls * min(endpoint.expected_output_tokens, endpoint.max_output_tokens)
    costs = (endpoint.cost(input_tokens, tokens) for tokens in (output_tokens, calls * endpoint.max_output_tokens))
    return CostEstimate(name, games, calls, input_tokens, output_tokens, *costs)
