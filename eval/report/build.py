"""From records alone to `summary.json`, the spreadsheets, and `report.html`: one file that opens offline."""

import base64
import hashlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from haggler.envs.market.record import Episode
from haggler.envs.market.roles import ROLES
from haggler.eval.audit.page import audits_html
from haggler.eval.duel.report import report_duels
from haggler.eval.market.business.takings import Business
from haggler.eval.market.business.words import BusinessWords
from haggler.eval.market.viewer import Showcase
from haggler.eval.play.progress import counted
from haggler.eval.report import plots, tables
from haggler.eval.report.merging import Merged
from haggler.eval.report.pages import HERE, MAX_COMPARISONS, TEMPLATES
from haggler.eval.report.spreadsheets import game_columns, game_line, sheet, write_results
from haggler.eval.stats.summary import summarise


def build_report(folders: Sequence[Path], out: Path) -> dict[str, Any]:
    """Writes the files to `out`, and returns the summary. That is empty where the folders hold only audits."""
    merged = Merged(folders)
    out.mkdir(parents=True, exist_ok=True)
    summary: dict[str, Any] = {}
    if merged.audits and not merged.renamed:
        page = TEMPLATES.get_template("report/page.html.jinja").render(title="audit", audits=audits_html(merged.audits))
    else:
        summary, page = (report_duels if merged.of_duels else _report_markets)(merged, out)
        (out / "summary.json").write_text(json.dumps(summary, indent=1))
    (out / "report.html").write_text(page, encoding="utf-8", errors="replace")
    return summary


def _report_markets(merged: Merged, out: Path) -> tuple[dict[str, Any], str]:
    showcase, business = Showcase(), Business()
    with sheet(out / "games.csv", game_columns(market.role for market in merged.markets.values())) as add_line:

        def episodes() -> Iterator[Episode]:
            for episode in counted(merged, "report", merged.count):
                add_line(game_line(episode))
                showcase.add(episode)
                business.add(episode, merged.counts[episode.player, episode.market.name])
                yield episode

        summary = summarise(episodes())
    percent = merged.fixed_percents.get(business.market.name) if business.market else None
    if view := business.summary(merged.business_games(), percent):
        view["findings"] = BusinessWords(view).findings()
    summary["business"], summary["notes"] = view, merged.notes
    write_results(out / "results.csv", summary["results"])
    return summary, _page(summary, merged, showcase)


def _page(summary: dict[str, Any], merged: Merged, showcase: Showcase) -> str:
    results, differences = summary["results"], tables.by_market(summary["differences"])
    markets = {
        name: _sections(entries, differences.get(name, []), **summary["markets"][name])
        for name, entries in tables.by_market(results).items()
    }
    first = next(iter(tables.by_market(results).values()), None)
    role = summary["markets"][first[0]["market"]]["role"] if first else "seller"
    script, cards = (HERE / "market/viewer.js").read_text(), showcase.cards()
    return TEMPLATES.get_template("market/report.html.jinja").render(
        notes=summary["notes"],
        markets=markets,
        graded=tables.headline(results) == "graded_share",
        leaderboard=first and plots.leaderboard(first),
        losses=first and plots.losses(first, role),
        role=ROLES[role],
        roles={name: words._asdict() for name, words in ROLES.items()},
        business=summary["business"] and BusinessWords(summary["business"]),
        guard=tables.guard_table(summary["guard_effects"], results),
        suite=tables.suite_table(results),
        failures=tables.failures_table(results),
        talk=tables.differences_table(summary["talk_effects"], against="Against itself in"),
        curves=plots.learning_curves(merged.training),
        audits=audits_html(merged.audits),
        cards=cards,
        played=showcase.seen,
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _sections(
    results: tables.Entries, differences: tables.Entries, role: str, currency: str
) -> dict[str, tables.Table]:
    ranked = tables.ranked(results)
    return {
        "scores": tables.results_table(ranked),
        "losses": tables.losses_table(ranked, role),
        "habits": tables.figures_table(ranked, tables.labels(tables.HABITS, role)),
        "quintiles": tables.quintiles_table(ranked, currency),
        "differences": tables.differences_table(differences[:MAX_COMPARISONS]),
    }
