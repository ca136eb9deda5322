"""The report of any game: a leaderboard, its metrics and some of its games. A game's own subclass adds to it."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from haggler.envs.engine.game import Record
from haggler.eval.audit.page import audits_html
from haggler.eval.play.progress import counted
from haggler.eval.report import plots, tables
from haggler.eval.report.answer import answer
from haggler.eval.report.curves import curves_figure
from haggler.eval.report.merging import Merged
from haggler.eval.report.pages import MAX_COMPARISONS, TEMPLATES
from haggler.eval.report.showcase import MAX_REPLY, Showcase, clipped
from haggler.eval.report.spreadsheets import sheet, write_results
from haggler.eval.report.tables import Cell, Table
from haggler.eval.stats.estimated_regret import EstimatedRegret
from haggler.eval.stats.seeds import over_seeds
from haggler.eval.stats.summary import Summariser

KEPT = 5  # of each player's worst games, and as many drawn by lot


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
        summary["notes"], seeds = self.merged.notes, self.merged.seeds
        if self.merged.sources:
            summary["names"] = self.merged.sources
        if seeds:
            results, means = summary["results"], summary.get("suite", {}).get("means", [])
            summary["seeds"] = {
                "players": seeds,
                "results": over_seeds(results, seeds),
                "means": over_seeds(means, seeds),
            }
        write_results(out / "results.csv", list(_result_lines(summary["results"])))
        results, leading = summary["results"], [entry for entry in tables.leading(summary) if not entry.get("humans")]
        curves = curves_figure(self.merged.training, self.merged.training_rewards, seeds)
        page = TEMPLATES.get_template(self.template).render(
            answer=answer(summary),
            leading=leading and plots.leaderboard(leading),
            notes=summary["notes"],
            names=self.merged.sources,
            markets={name: self.sections(summary, name, theirs) for name, theirs in tables.by_market(results).items()},
            suite=tables.suite_table([result for result in tables.pooled_results(summary) if "axis" in result]),
            failures=tables.failures_table(results),
            talk=tables.differences_table(summary["talk_effects"], against="Against itself in"),
            curves=curves and plots.data_url(curves),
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
            "scores": scores_in(summary, name),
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
    def terminal_tables(cls, summary: dict[str, Any], details: bool = True) -> dict[str, Table]:
        """The tables of a command's output, by title, with the scores first."""
        shown, pooled = {}, tables.pooled_results(summary)
        if len(tables.by_market(in_a_suite := [result for result in pooled if result.get("axis")])) > 1:
            return (
                {"Scores, with 95% intervals": tables.suite_table(in_a_suite)}
                if details or "suite" not in summary
                else {}
            )
        for name, results in tables.by_market(pooled).items():
            scores = tables.results_table if details else tables.brief_table
            shown[f"Scores in {name}, with 95% intervals"] = scores(results)
            shown |= cls.further_tables(summary, name)
        for name, results in tables.by_market(summary["results"]).items():
            if details and (measures := summary["markets"][name].get("measures")):
                header, rows, _ = tables.measures_table(results, measures)
                shown[f"Measures in {name}"] = Table(header, [[Cell(cell.text) for cell in row] for row in rows[:-1]])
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


def scores_in(summary: dict[str, Any], market: str) -> Table:
    """The best first, and people last."""
    ranked = tables.ranked(tables.by_market(tables.pooled_results(summary))[market])
    return tables.results_table(sorted(ranked, key=lambda result: result.get("humans", False)))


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
