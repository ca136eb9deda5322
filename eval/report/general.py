"""The report of any game: a leaderboard, its metrics and some of its games. A game's own subclass adds to it."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from haggler.envs.engine.core import Record
from haggler.eval.audit.page import audits_html
from haggler.eval.play.progress import counted
from haggler.eval.report import plots, tables
from haggler.eval.report.merging import Merged
from haggler.eval.report.pages import MAX_COMPARISONS, TEMPLATES
from haggler.eval.report.showcase import MAX_REPLY, Showcase, clipped
from haggler.eval.report.spreadsheets import sheet, write_results
from haggler.eval.report.tables import Cell, Table
from haggler.eval.stats.estimated_regret import EstimatedRegret
from haggler.eval.stats.summary import Summariser

KEPT = 5  # of each player's worst games, and as many drawn by lot
PLAYERS_ACROSS = 6  # in one table at the terminal


class Report:
    """A report in the making. One pass over the records gives the summary, the spreadsheets and the page."""

    template = "report/report.html.jinja"

    def __init__(self, merged: Merged) -> None:
        self.merged, self.showcase = merged, Showcase()

    def write(self, out: Path, grader: EstimatedRegret | None = None) -> tuple[dict[str, Any], str]:
        """Writes the spreadsheets, and returns the summary and the page."""
        with sheet(out / "games.csv", self.game_columns()) as self.add_line:
            summary = self.summarise(self._noted(grader))
        if grader:
            summary["estimates"] = grader.summary()
        summary["notes"] = self.merged.notes
        write_results(out / "results.csv", list(_result_lines(summary["results"])))
        results = summary["results"]
        page = TEMPLATES.get_template(self.template).render(
            notes=summary["notes"],
            markets={name: self.sections(summary, name, theirs) for name, theirs in tables.by_market(results).items()},
            suite=tables.suite_table([result for result in results if "axis" in result]),
            failures=tables.failures_table(results),
            talk=tables.differences_table(summary["talk_effects"], against="Against itself in"),
            curves=plots.learning_curves(self.merged.training),
            teaching=tables.teaching_table(self.merged.training),
            overall=tables.suite_tables(summary) | tables.estimates_tables(summary),
            audits=audits_html(self.merged.audits),
            **self.page_parts(summary),
        )
        return summary, page

    def summarise(self, records: Iterable[Any]) -> dict[str, Any]:
        return Summariser().summarise(records)

    def game_columns(self) -> Sequence[str]:
        return "player", "market", "seed", "role", "ending", "messages", "reward"

    def note(self, record: Any) -> None:
        """Gives a scored game its line in `games.csv`, and its chance to be shown."""
        role, messages = record.market.seats[record.seat], len(record.turns_of(record.seat))
        self.add_line(
            [record.player, record.market.name, str(record.seed), role, record.ending, messages, record.reward]
        )
        self.show(f"{record.player}, in {record.market.name}", record, -(record.reward or 0), KEPT)

    def show(self, group: str, record: Record, shortfall: float, kept: int) -> None:
        def card() -> str:
            return json.dumps([group, record.reward or 0, self.game_html(record)])

        self.showcase.consider(group, shortfall, record.seed, card, kept)

    def game_html(self, record: Any) -> str:
        """A game as its player read it."""
        dialect, rows = record.market.dialect_for(), []
        for view, move in record.turns_of(record.seat):
            texts = dialect.observation(view), move.reply or dialect.write(move, view)
            rows.append([Cell(clipped(text, MAX_REPLY)) for text in texts])
        return TEMPLATES.get_template("report/game.html.jinja").render(
            game=record, told=f"Ending: {record.ending}.", tables=[Table(["It was told", "It replied"], rows, 2)]
        )

    def sections(self, summary: dict[str, Any], name: str, results: tables.Entries) -> dict[str, Any]:
        """What the page shows of one market."""
        market = summary["markets"][name]
        ranked = sorted(tables.ranked(results), key=lambda result: result.get("humans", False))
        by_role = {role: tables.measures_table(ranked, market["measures"], role) for role in market["roles"]}
        setting = getattr(self.merged.markets.get(name), "setting", None)
        return {
            "setting": setting and setting(),
            "leaderboard": plots.leaderboard([result for result in ranked if not result.get("humans")]),
            "scores": tables.results_table(ranked),
            "humans": any(result.get("humans") for result in ranked),
            "differences": differences_in(summary, name),
            "measures": tables.measures_table(ranked, market["measures"]),
            "by_role": by_role if all(table.rows for table in by_role.values()) else {},
        }

    def page_parts(self, summary: dict[str, Any]) -> dict[str, Any]:
        """What else the template needs."""
        games = defaultdict(list)
        for group, reward, page in map(json.loads, self.showcase.cards()):
            games[group].append((reward, page))
        return {"games": games}

    @classmethod
    def terminal_tables(cls, summary: dict[str, Any]) -> dict[str, Table]:
        """The tables that end a command's output, by title."""
        shown, markets = {}, tables.by_market(summary["results"])
        in_a_suite = [result for result in summary["results"] if result.get("axis")]
        if len(tables.by_market(in_a_suite)) > 1:
            return {"Scores, with 95% intervals": tables.suite_table(in_a_suite)}
        for name, results in markets.items():
            for start in range(0, len(results), PLAYERS_ACROSS):
                some = results[start : start + PLAYERS_ACROSS]
                header, rows, _ = tables.measures_table(some, summary["markets"][name]["measures"])
                title = f"Measures in {name}, from player {start + 1}" if start else f"Measures in {name}"
                shown[title] = Table(header, [[Cell(cell.text) for cell in row] for row in rows[:-1]])
            shown |= cls.further_tables(summary, name)
            shown[f"Scores against the counterparts of {name}, with 95% intervals"] = tables.results_table(results)
        return shown

    @classmethod
    def further_tables(cls, summary: dict[str, Any], name: str) -> dict[str, Table]:
        return {}

    def _noted(self, grader: EstimatedRegret | None) -> Iterator[Record]:
        for record in counted(self.merged, "report", self.merged.count):
            self.note(record)
            if grader:
                grader.add(record)
            yield record


def differences_in(summary: dict[str, Any], market: str) -> Table:
    return tables.differences_table(tables.by_market(summary["differences"]).get(market, [])[:MAX_COMPARISONS])


def _result_lines(results: tables.Entries) -> Iterator[dict[str, Any]]:
    """A line for each player, and one for each of its roles where it had several."""
    for result in results:
        if "by_role" not in result:
            yield result
            continue
        names = {key: result[key] for key in ("player", "market")}
        yield names | {"role": "all"} | result
        yield from (names | {"role": role} | metrics for role, metrics in result["by_role"].items())
