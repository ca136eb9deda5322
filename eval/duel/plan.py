"""An evaluation in a two-sided game: each player against the market's scripts, and then against each other."""

import hashlib
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any

from haggler.agents.api.spending import Stopped
from haggler.agents.loaded_players import LoadedPlayers
from haggler.agents.players import NEED_THE_SOLVER, Makers, Roster, is_api, model_source
from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product, Split, products_in
from haggler.envs.duel.record import DuelRecord
from haggler.envs.duel.rules import Duel
from haggler.envs.duel.scripts import ScriptedSide
from haggler.envs.market.scenario import derive_seed
from haggler.eval.duel.cross_play import CROSS_NAME, CROSS_PLAN_NAME, cross_draws
from haggler.eval.duel.humans import read_corpus, save_humans
from haggler.eval.duel.matches import Match, cross_key, play_match
from haggler.eval.play.batches import BATCH_SIZE
from haggler.eval.play.held_out import are_draws_held_out
from haggler.eval.play.lineup import stamp, training_record
from haggler.eval.play.progress import counted, status_console
from haggler.eval.play.records import Records

CROSS_EPISODES = 25  # draws for each pair


@dataclass
class DuelPlan:
    roster: Roster
    players: list[str]
    markets: list[Duel]  # the one named, and perhaps its twin without talk
    products: Sequence[Product]
    split: Split
    episodes: int
    cross_episodes: int  # 0 for no cross-play
    humans: list[DuelRecord]
    notes: list[str]
    max_cost: float | None

    def matches(self) -> list[Match]:
        seeds = self._seeds(self.episodes)
        return [Match(market, self.products, seeds, player) for player in self.players for market in self.markets]

    def cross_matches(self) -> list[Match]:
        """A pair is in the order of its names, so that naming the players in another order replays nothing."""
        seeds, pairs = self._seeds(self.cross_episodes), combinations(sorted(self.players), 2)
        return [Match(market, self.products, seeds, *pair) for pair in pairs for market in self.markets if seeds]

    def _seeds(self, count: int) -> list[int]:
        return [derive_seed(self.split, self.roster.seed, index) for index in range(count)]


def plan_duels(
    names: Sequence[str],
    market: Duel,
    roster: Roster,
    split: Split,
    episodes: int,
    cross_episodes: int,
    without_talk: bool,
    humans: str | Path | None,
    max_cost: float | None,
) -> DuelPlan:
    left_out = [name for name in names if name in NEED_THE_SOLVER and not market.script(name)]
    notes = [f"Each player meets the same {episodes} {split} draws, against {', '.join(dict(market.counterpart))}."]
    notes += [f"{name} is left out, because no solver applies to a two-sided game." for name in left_out]
    if not (players := [name for name in names if name not in left_out]):
        raise InputError(f"{' '.join(notes[1:]) or 'No players are named.'} Try {', '.join(market.script_names())}")
    markets = [market, market.without_talk()] if without_talk and market.talk else [market]
    people = [] if humans is None else read_corpus(market, Path(humans))
    products = products_in(roster.catalog, split)
    return DuelPlan(roster, players, markets, products, split, episodes, cross_episodes, people, notes, max_cost)


def play_duel_plan(plan: DuelPlan, makers: Makers, roster: Roster, out: Path, overwrite: bool) -> str:
    """Plays the games that are missing. Returns why a player had to stop, if one did."""
    matches, earlier_draws = plan.matches(), cross_draws(out)
    if 0 < plan.cross_episodes < earlier_draws and not overwrite:
        raise InputError(
            f"{out} holds cross-play on {earlier_draws} draws; give --cross-episodes {earlier_draws} to keep them all, "
            "or add --overwrite"
        )
    games = _digest(matches)
    scored = Records(out, _identity(games, matches, roster), _context(plan, matches), overwrite)
    files, work = [(matches, scored)], [(match, scored) for match in matches]
    # Earlier cross-play is kept even when none is asked for, but only as far as it still applies.
    draws = plan.cross_episodes or earlier_draws
    if (pairs := replace(plan, cross_episodes=draws).cross_matches()) or earlier_draws:
        names = CROSS_NAME, CROSS_PLAN_NAME
        crossed = Records(out, _identity(games, pairs, roster), {"draws": draws}, overwrite, names, cross_key)
        files.append((pairs, crossed))
        work += [(match, crossed) for match in pairs if plan.cross_episodes]
    save_humans(out, plan.humans)
    for note in plan.notes:
        status_console().print(note)
    players, stopped = LoadedPlayers(makers, roster), ""
    for match, records in sorted(work, key=lambda job: _turn(job[0], plan.players)):
        try:
            _play_missing(match, players, records)
        except Stopped as reason:
            stopped = str(reason)
    for played, records in files:
        records.put_in_order(key for match in played for key in match.record_keys())
    return stopped


def _turn(match: Match, players: list[str]) -> list[int]:
    """Each local model in turn plays the one before it, which is still loaded, then the earlier ones, then the rest."""
    latest, earlier, *_ = [*sorted((players.index(n) for n in match.players if model_source(n)), reverse=True), -1, -1]
    return [latest, -earlier]


def _play_missing(match: Match, players: LoadedPlayers, records: Records) -> None:
    one_by_one = any(map(is_api, match.players)) and not any(map(model_source, match.players))
    if not (places := records.missing(match.record_keys(), 1 if one_by_one else BATCH_SIZE)):
        return
    player, *opponent = players.get(match.players)
    with closing(play_match(match, places, player.player, opponent[0].player if opponent else ScriptedSide())) as games:
        for record in counted(games, f"{match.name} in {match.market.name}", len(match), len(match) - len(places)):
            records.add(replace(record, setup=player.setup))


def _digest(matches: Sequence[Match]) -> str:
    digest = hashlib.sha256()
    for match in {match.market.name: match for match in matches}.values():
        # Without the defaults, so that a key added by a later release changes nothing.
        digest.update(match.market.model_dump_json(exclude_defaults=True).encode())
        for place in range(len(match)):
            digest.update(repr(match.scenario(place)[1:]).encode())
    return digest.hexdigest()


def _identity(games: str, matches: Sequence[Match], roster: Roster) -> dict[str, Any]:
    stamps = {name: stamp(name, roster) for name in {name for match in matches for name in match.players}}
    players = {match.name: ", ".join(stamps[name] for name in match.players) for match in matches}
    return {"games": games, "players": players}


def _context(plan: DuelPlan, matches: Sequence[Match]) -> dict[str, Any]:
    training = {name: training_record(name) for name in plan.players}
    sample = [matches[0].scenario(place) for place in range(min(plan.episodes, 100))]
    return {
        "notes": plan.notes,
        "games": {name: {market.name: plan.episodes for market in plan.markets} for name in plan.players},
        "training": {name: [stage.model_dump() for stage in stages] for name, stages in training.items()},
        "held_out": {
            name: are_draws_held_out(sample, plan.products, plan.split, stages) for name, stages in training.items()
        },
    }
