"""What an evaluation's API calls would cost, worked out with no key and no call."""

from typing import NamedTuple

from haggler.agents.api_answers import estimated_tokens
from haggler.agents.api_player import prompt
from haggler.agents.baselines import Probe
from haggler.agents.players import TOLD, is_api
from haggler.envs.episodes import record
from haggler.envs.market import MarketGame, play_out
from haggler.envs.scripted_buyers import ScriptedBuyers
from haggler.eval.evaluation import Plan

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


def quote(plan: Plan) -> list[Quote]:
    """`probe` stands in for the model. Answers that are already cached are not taken off."""
    quotes, dialect = [], plan.roster.api_dialect
    for name, rows in plan.rows.items():
        if not is_api(name):
            continue
        endpoint, calls, input_tokens = plan.roster.endpoint(name), 0.0, 0.0
        for row in rows:
            games = [MarketGame(game) for game in row.scenarios[:: max(1, len(row.scenarios) // SAMPLE_GAMES)]]
            play_out(games, Probe(), ScriptedBuyers())
            views, scale = [view for game in games for view in record(game).views()], len(row.scenarios) / len(games)
            calls += scale * len(views)
            for view in views:
                sent = estimated_tokens(prompt(view, dialect, told=name.endswith(TOLD)))
                input_tokens += scale * (sent + LONGER_REPLY_TOKENS[dialect] * len(view.exchanges))
        output_tokens = calls * min(endpoint.expected_output_tokens, endpoint.max_output_tokens)
        costs = (endpoint.cost(input_tokens, tokens) for tokens in (output_tokens, calls * endpoint.max_output_tokens))
        quotes.append(Quote(name, sum(len(row.scenarios) for row in rows), calls, input_tokens, output_tokens, *costs))
    return quotes
