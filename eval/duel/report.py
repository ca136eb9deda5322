"""The summary, spreadsheets and page of two-sided games, from their records."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

from haggler.configs.errors import InputError
from haggler.envs.duel.dialects import show_deal
from haggler.envs.duel.record import DuelRecord
from haggler.eval.audit.page import audits_html
from haggler.eval.duel import story as duel_story
from haggler.eval.duel import tables as duel_tables
from haggler.eval.duel.cross_play import CROSS_NAME, cross_draws
from haggler.eval.duel.humans import HUMANS_NAME
from haggler.eval.duel.matches import SEATINGS, cross_key
from haggler.eval.duel.summary import summarise_duels
from haggler.eval.market.viewer import Showcase
from haggler.eval.play.progress import counted
from haggler.eval.play.records import read_records
from haggler.eval.report import plots, tables
from haggler.eval.report.merging import Merged
from haggler.eval.report.pages import MAX_COMPARISONS, TEMPLATES
from haggler.eval.report.spreadsheets import sheet, write_results

KEPT, KEPT_OF_A_PAIR = 5, 2  # of the worst games, and as many drawn by lot
GAME_COLUMNS = [
    *("player", "opponent", "market", "cross_play", "seed", "role", "opener", "ending", "deal", "messages", "fault"),
    *("reward", "opponent_reward", "surplus", "opponent_surplus", "first_best"),
]


def report_duels(merged: Merged, out: Path) -> tuple[dict[str, Any], str]:
    """Writes the spreadsheets, and returns the summary and the page."""
    showcase = Showcase()
    with sheet(out / "games.csv", GAME_COLUMNS) as add_line:

        def noted(records: Iterable[DuelRecord], crossed: bool) -> Iterator[DuelRecord]:
            for record in records:
                add_line(_game_line(record, crossed))
                group = (
                    f"{record.player} against {record.opponent if crossed else 'the scripts'}, in {record.market.name}"
                )
                kept = KEPT_OF_A_PAIR if crossed else KEPT
                showcase.consider(group, _shortfall(record), record.seed, partial(_card, group, record), kept)
                yield record

        scored, crossed = noted(counted(merged, "report", merged.count), False), noted(_cross_games(merged), True)
        summary = summarise_duels(scored, crossed, _human_games(merged), merged.held_out)
    summary["notes"] = merged.notes
    write_results(out / "results.csv", list(_result_lines(summary["results"])))
    return summary, _page(summary, merged, showcase)


def _duels_in(path: Path) -> Iterator[DuelRecord]:
    for record in read_records(path, whole_lines=True):
        if not isinstance(record, DuelRecord):
            raise InputError(f"{path}: holds a game that is not two-sided")
        yield record


def _cross_games(merged: Merged) -> Iterator[DuelRecord]:
    """A pair's games count once, however many folders hold them, and only if all were played."""
    taken: set[tuple[str, ...]] = set()
    for path, names in merged.beside(CROSS_NAME):
        # A void game that was played again has two lines until the evaluation ends, and the later one holds.
        latest = {cross_key(record): line for line, record in enumerate(_duels_in(path))}
        counts, lines = Counter(key[:2] for key in latest), set(latest.values())
        planned = cross_draws(path.parent) * len(SEATINGS)
        unfinished = [pair for pair, count in counts.items() if count < planned]
        merged.notes += [f"{name} has not finished in {market}, and is left out." for name, market in unfinished]
        earlier = taken.copy()
        for line, record in enumerate(counted(_duels_in(path), "report, cross-play", len(latest))):
            player, opponent = (names.get(name, name) for name in (record.player, record.opponent))
            pair = record.market.name, *sorted((player, opponent))
            if line in lines and pair not in earlier and cross_key(record)[:2] not in unfinished:
                taken.add(pair)
                yield replace(record, player=player, opponent=opponent)


def _human_games(merged: Merged) -> Iterator[DuelRecord]:
    """For each market, those of the first folder that has any."""
    homes: dict[str, Path] = {}
    for path, _ in merged.beside(HUMANS_NAME):
        yield from (game for game in _duels_in(path) if homes.setdefault(game.market.name, path) == path)


def _game_line(record: DuelRecord, crossed: bool) -> list[object]:
    market, own, other = record.market, record.seat, 1 - record.seat
    return [
        *(record.player, record.opponent, market.name, crossed, str(record.seed)),
        *(market.roles[own], market.roles[record.opener], record.ending),
        *(record.deal and show_deal(market, own, record.deal), len(record.messages), record.faults[own]),
        *(record.reward, record.rewards[other], record.surplus(own), record.surplus(other)),
        market.first_best(record.facts),
    ]


def _result_lines(results: tables.Entries) -> Iterator[dict[str, Any]]:
    """A line for each player, and one for each of its roles."""
    for result in results:
        names = {key: result[key] for key in ("player", "market")}
        yield names | {"role": "all"} | result
        yield from (names | {"role": role} | figures for role, figures in result["by_role"].items())


def _shortfall(record: DuelRecord) -> float:
    """Earning nothing is no failure where there was nothing to gain."""
    return 0.0 if record.reward is None else (record.market.first_best(record.facts) > 0) - record.reward


def _card(group: str, record: DuelRecord) -> str:
    page = TEMPLATES.get_template("duel/game.html.jinja").render(game=record, story=duel_story)
    return json.dumps([group, record.reward or 0, page])


def _page(summary: dict[str, Any], merged: Merged, showcase: Showcase) -> str:
    games = defaultdict(list)
    for group, reward, page in map(json.loads, showcase.cards()):
        games[group].append((reward, page))
    return TEMPLATES.get_template("report/report.html.jinja").render(
        notes=summary["notes"],
        audits=audits_html(merged.audits),
        markets={
            name: _sections(summary, name, sorted(tables.ranked(results), key=itemgetter("humans")))
            | {"rules": merged.markets.get(name)}
            for name, results in tables.by_market(summary["results"]).items()
        },
        failures=tables.failures_table(summary["results"]),
        talk=tables.differences_table(summary["talk_effects"], against="Against itself in"),
        curves=plots.learning_curves(merged.training),
        games=games,
    )


def _sections(summary: dict[str, Any], name: str, results: tables.Entries) -> dict[str, Any]:
    market = summary["markets"][name]
    by_role = {role: duel_tables.measures_table(results, market["measures"], role) for role in market["roles"]}
    sections = {
        "leaderboard": plots.leaderboard([result for result in results if not result["humans"]]),
        "scores": tables.results_table(results),
        "humans": any(result["humans"] for result in results),
        "differences": tables.differences_table(
            tables.by_market(summary["differences"]).get(name, [])[:MAX_COMPARISONS]
        ),
        "measures": duel_tables.measures_table(results, market["measures"]),
        "by_role": by_role if all(table.rows for table in by_role.values()) else {},
    }
    for cross in tables.by_market(summary["cross_play"]).get(name, []):
        players, grid = duel_tables.pair_grid(cross)
        sections["cross"] = {
            "draws": cross["draws"],
            "map": plots.share_map(players, grid),
            "shares": duel_tables.shares_table(cross),
            "ranking": duel_tables.ranking_table(cross),
            "advantages": duel_tables.advantages_table(cross, market["roles"]),
        }
    return sections
