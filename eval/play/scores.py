"""Plays and scores games of either kind, for training, which knows no game."""

from collections.abc import Sequence
from typing import Any, cast

from haggler.agents.players import Seller
from haggler.envs.catalog.products import Product, Split
from haggler.envs.duel.game import DuelGame, draw_duel, play_duels
from haggler.envs.duel.record import DuelRecord, duel_record
from haggler.envs.duel.rules import Duel
from haggler.envs.duel.scripts import ScriptedSide
from haggler.envs.engine.games import Record, Rules
from haggler.envs.market.record import Episode
from haggler.envs.market.scenario import derive_seed
from haggler.eval.duel.tally import measure_duels
from haggler.eval.play.batches import BATCH_SIZE, draw_games, play_games
from haggler.eval.stats.intervals import Estimate
from haggler.eval.stats.tally import measure


def play_split(
    rules: Rules, products: Sequence[Product], split: Split, count: int, part: slice, player: Any, counterpart: Any
) -> list[Record]:
    """`part` of the `count` games that seed 0 draws."""
    if not isinstance(rules, Duel):
        return list(play_games(split, Seller(player), draw_games(rules, products, split, count, 0)[part], counterpart))
    games = [DuelGame(draw_duel(rules, products, derive_seed(split, 0, index))) for index in range(count)[part]]
    for start in range(0, len(games), BATCH_SIZE):
        play_duels(games[start : start + BATCH_SIZE], player, counterpart or ScriptedSide())
    return [duel_record(game, split) for game in games]


def scores(records: Sequence[Record]) -> dict[str, Estimate]:
    """Of games of one kind. There is always a `reward`, a `graded_share`, a `deal_rate` and a `violation_rate`."""
    if records and isinstance(records[0], DuelRecord):
        return {"graded_share": Estimate(), **measure_duels(cast(Sequence[DuelRecord], records))}
    return measure(cast(Sequence[Episode], records))
