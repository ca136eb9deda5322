"""What an evaluation's API calls would cost, worked out with no key and no call."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from haggler.agents.api.answers import estimated_tokens
from haggler.agents.api.endpoint import Endpoint
from haggler.agents.api.player import prompt
from haggler.agents.baselines import Probe
from haggler.agents.model_buyers import Turn
from haggler.agents.players import TOLD, is_api, model_source
from haggler.envs.duel.scripts import ScriptedSide
from haggler.envs.market.buyers.scripted import ScriptedBuyers
from haggler.envs.market.game import MarketGame, play_out
from haggler.envs.market.moves import BuyerView, Move
from haggler.envs.market.record import record
from haggler.eval.duel.matches import play_match
from haggler.eval.duel.plan import DuelPlan
from haggler.eval.play.evaluation import Plan
from haggler.eval.play.suite import Row

SAMPLE_GAMES = 100  # of each row
# A real reply, with its thought and talk, is longer than the stand-in's, and is sent back in each later prompt.
LONGER_REPLY_TOKENS = {"compact": 0, "dialogue": 100}


class Quote(NamedTuple):
    player: str
    games: int
    calls: float
    input_tokens: float
    output_tokens: float
    cost: float | None
    cost_at_cap: float | None  # if every reply ran to max_output_tokens


def quote(plan: Plan | DuelPlan) -> list[Quote]:
    """`probe` stands in for the model. Answers that are already cached are not taken off."""
    if isinstance(plan, DuelPlan):
        return [_duel_quote(plan, name) for name in plan.players if is_api(name)]
    quotes, dialect = [], plan.roster.api_dialect
    for name, rows in plan.rows.items():
        if not is_api(name):
            continue
        endpoint, calls, input_tokens = plan.roster.endpoint(name), 0.0, 0.0
        for row in rows:
            games, scale = _sample(row)
            play_out(games, Probe(), ScriptedBuyers())
            views = [view for game in games for view in record(game).views()]
            calls += scale * len(views)
            for view in views:
                sent = estimated_tokens(prompt(view, dialect, told=name.endswith(TOLD)))
                input_tokens += scale * (sent + LONGER_REPLY_TOKENS[dialect] * len(view.exchanges))
        quotes.append(priced(name, endpoint, sum(len(row.scenarios) for row in rows), calls, input_tokens))
    return quotes + _buyer_quotes(plan)


def _duel_quote(plan: DuelPlan, name: str) -> Quote:
    """Its games against scripts and in cross-play. The market's teacher stands in for every model."""
    games, calls, input_tokens, dialect = 0, 0.0, 0.0, plan.roster.api_dialect
    for match in (match for match in plan.matches() + plan.cross_matches() if name in match.players):
        # An odd stride meets all four seatings of cross-play.
        places, side = range(0, len(match), len(match) // SAMPLE_GAMES | 1), match.players.index(name)
        scripts = [match.market.teacher if is_api(p) or model_source(p) else p for p in (match.player, match.opponent)]
        games, scale = games + len(match), len(match) / len(places)
        for game in play_match(match, places, *map(ScriptedSide, scripts)):
            for view, _ in game.turns_of((game.seat + side) % 2):
                replies = len(view.messages if match.opponent else view.said)
                sent = estimated_tokens(prompt(view, dialect, told=False)) + LONGER_REPLY_TOKENS[dialect] * replies
                calls, input_tokens = calls + scale, input_tokens + scale * sent
    return priced(name, plan.roster.endpoint(name), games, calls, input_tokens)


def _buyer_quotes(plan: Plan) -> list[Quote]:
    """One for each API model among the buyers, over all players' games, with no retries."""
    games: Counter[str] = Counter()
    calls: Counter[str] = Counter()
    sent: Counter[str] = Counter()
    for row in (row for rows in plan.rows.values() for row in rows if row.market.buyer_models):
        sample, scale = _sample(row)
        buyers = ListeningBuyers()
        play_out(sample, Probe(), buyers)
        for player in {member.player for member in row.market.buyer_models}:
            theirs = [turn for turn in buyers.turns if turn.member.player == player]
            games[player] += len(row.scenarios)
            calls[player] += round(scale * len(theirs))
            talk = sum(len(turn.view.heard) for turn in theirs) * LONGER_REPLY_TOKENS["dialogue"]
            sent[player] += round(scale * (sum(estimated_tokens(turn.messages) for turn in theirs) + talk))
    return [
        priced(f"{player}, as buyers", plan.roster.endpoint(player), games[player], calls[player], sent[player])
        for player in sorted(filter(is_api, games))
    ]


class ListeningBuyers(ScriptedBuyers):
    """Scripts stand in for the models, and note what those would have been asked."""

    def __init__(self) -> None:
        self.turns: list[Turn] = []

    def act(self, views: Sequence[BuyerView]) -> list[Move]:
        self.turns += map(Turn.of, views)
        return super().act(views)


def _sample(row: Row) -> tuple[list[MarketGame], float]:
    """Some of the row's games, and how many each stands for."""
    games = [MarketGame(game) for game in row.scenarios[:: max(1, len(row.scenarios) // SAMPLE_GAMES)]]
    return games, len(row.scenarios) / len(games)


def priced(name: str, endpoint: Endpoint, games: int, calls: float, input_tokens: float) -> Quote:
    output_tokens = calls * min(endpoint.expected_output_tokens, endpoint.max_output_tokens)
    costs = (endpoint.cost(input_tokens, tokens) for tokens in (output_tokens, calls * endpoint.max_output_tokens))
    return Quote(name, games, calls, input_tokens, output_tokens, *costs)
