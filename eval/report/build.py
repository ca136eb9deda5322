"""One report for every game: `summary.json`, the spreadsheets, and `report.html`, which opens offline."""

import base64
import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from haggler.configs.saving import save_text
from haggler.envs.engine.game import Record
from haggler.envs.market.roles import ROLES
from haggler.eval.audit.report import audits_html
from haggler.eval.business.takings import Business, Replay, is_replay
from haggler.eval.business.words import BusinessWords, replay_findings, replay_table
from haggler.eval.cross_play import CrossTally, opponent_of
from haggler.eval.playing import counted
from haggler.eval.report import TEMPLATES, plots, tables
from haggler.eval.report.answer import answer
from haggler.eval.report.export import export, game_line, renamed_columns, sheet, write_results
from haggler.eval.report.merging import Merged
from haggler.eval.report.tables import Entry
from haggler.eval.report.viewer import Showcase
from haggler.eval.stats.estimated_regret import EstimatedRegret
from haggler.eval.stats.pooling import between_methods, over_seeds
from haggler.eval.stats.summary import add_verdicts, is_sellers_game, summarise


def build_report(
    folders: Sequence[Path],
    out: Path,
    grader: str | None = None,
    names: Mapping[str, str] | None = None,
    figures: Path | None = None,
) -> Entry:
    """Writes the files to `out`, and returns the summary. That is empty where the folders hold only audits."""
    merged = Merged(folders, names)
    out.mkdir(parents=True, exist_ok=True)
    summary: Entry = {}
    if merged.audits and not merged.renamed:
        page = TEMPLATES.get_template("report/page.html.jinja").render(title="audit", audits=audits_html(merged.audits))
    else:
        showcase = Showcase(len(merged.counts))
        with sheet(out / "games.csv", renamed_columns(merged.markets.values())) as add_line:
            summary = _summary(merged, EstimatedRegret(grader) if grader else None, showcase, add_line)
        write_results(out / "results.csv", summary["results"])
        page = _page(summary, merged, showcase)
        save_text(out / "summary.json", json.dumps(summary, indent=1))
    save_text(out / "report.html", page)
    if figures:
        export(summary, merged, figures)
    return summary


def _summary(
    merged: Merged, grader: EstimatedRegret | None, showcase: Showcase, add_line: Callable[[Entry], None]
) -> Entry:
    """One pass over the records, in which each also gets its line in `games.csv` and its chance to be shown."""
    business, replay = Business(), Replay()

    def scored() -> Iterator[Record]:
        for record in counted(merged, "report", merged.count):
            add_line(game_line(record, crossed=False))
            showcase.consider(record)
            if is_sellers_game(record) and is_replay(record.market):
                replay.add(record)
            elif is_sellers_game(record):
                business.add(record, merged.counts[record.player, record.market.name])
            if grader:
                grader.add(record)
            yield record

    summary = summarise(scored(), merged.human_games())
    crossed: dict[str, CrossTally] = defaultdict(CrossTally)
    for record in merged.cross_games():
        add_line(game_line(record, crossed=True))
        showcase.consider(record, opponent_of(record))
        crossed[record.market.name].add(record)
    summary["cross_play"] = [{"market": name, **tally.summary()} for name, tally in crossed.items()]

    if business.market and not merged.no_business:
        view = business.summary(merged.business_games(), merged.fixed_percents.get(business.market.name))
        summary["business"] = view and view | {"findings": BusinessWords(view).findings()}
    if view := replay.summary(merged.sources):
        summary["replay"] = view | {"findings": replay_findings(view)}
    if grader:
        summary["estimates"] = grader.summary()
    for result in summary["results"]:
        if not result["axis"]:  # a record that is not of a suite leaves this to the plan
            result["held_out"] = merged.held_out.get(result["player"])
    for name, change in merged.changes.items():
        if change and name in summary["markets"]:
            summary["markets"][name]["change"] = change
    summary["notes"] = merged.notes
    if merged.sources:
        summary["names"] = merged.sources
    if seeds := merged.seeds:
        summary["seeds"] = _over_seeds(summary, seeds)
    return summary


def _over_seeds(summary: Entry, seeds: Mapping[str, Sequence[str]]) -> Entry:
    """Methods are tested in the first market, and on their means over a suite."""
    results, suite = summary["results"], summary.get("suite", {"means": [], "differences": []})
    market, entries = next(iter(tables.by_market(results).items()), ("", []))
    tests = {
        "differences": between_methods(entries, tables.by_market(summary["differences"]).get(market, []), seeds),
        "mean_differences": between_methods(suite["means"], suite["differences"], seeds),
    }
    for family in tests.values():
        add_verdicts(family)
    return {
        "players": seeds,
        "results": over_seeds(results, seeds),
        "means": over_seeds(suite["means"], seeds),
        **tests,
    }


def _page(summary: Entry, merged: Merged, showcase: Showcase) -> str:
    curves = plots.curves_figure(merged.training, merged.training_rewards, merged.seeds)
    strategy = plots.strategy_figure(merged.training, merged.seeds, "step") if merged.seeds else None
    script = Path(__file__).with_name("viewer.js").read_text(encoding="utf-8")
    cards, listed = showcase.pages()
    return TEMPLATES.get_template("report/report.html.jinja").render(
        summary=summary,
        tables=tables,
        plots=plots,
        roles=ROLES,
        answer=answer(summary),
        notes=summary["notes"],
        names=merged.sources,
        settings={name: rules.setting() for name, rules in merged.markets.items() if hasattr(rules, "setting")},
        business=summary["business"] and BusinessWords(summary["business"]),
        replay="replay" in summary and replay_table(summary["replay"]),
        teaching=tables.teaching_table(merged.training),
        curves=curves and plots.data_url(curves),
        strategy=strategy and plots.data_url(strategy),
        cards=cards,
        listed=listed,
        played=showcase.seen,
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        audits=audits_html(merged.audits),
    )
