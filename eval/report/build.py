"""From records alone to `summary.json`, the spreadsheets, and `report.html`: one file that opens offline."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from haggler.configs.saving import save_text
from haggler.envs.engine.registry import game_class
from haggler.eval.audit.page import audits_html
from haggler.eval.by_game import parts_for
from haggler.eval.report.export import export
from haggler.eval.report.merging import Merged
from haggler.eval.report.pages import TEMPLATES
from haggler.eval.report.tables import Table, estimates_tables, suite_tables
from haggler.eval.stats.estimated_regret import EstimatedRegret


def build_report(
    folders: Sequence[Path],
    out: Path,
    grader: str | None = None,
    names: Mapping[str, str] | None = None,
    figures: Path | None = None,
) -> dict[str, Any]:
    """Writes the files to `out`, and returns the summary. That is empty where the folders hold only audits."""
    merged = Merged(folders, names)
    out.mkdir(parents=True, exist_ok=True)
    summary: dict[str, Any] = {}
    if merged.audits and not merged.renamed:
        page = TEMPLATES.get_template("report/page.html.jinja").render(title="audit", audits=audits_html(merged.audits))
    else:
        summary, page = parts_for(merged.kind).report(merged).write(out, EstimatedRegret(grader) if grader else None)
        save_text(out / "summary.json", json.dumps(summary, indent=1))
        if figures:
            export(summary, merged, figures)
    save_text(out / "report.html", page)
    return summary


def terminal_tables(summary: dict[str, Any], details: bool = True) -> dict[str, Table]:
    """The tables of scores that a summary's game shows at the terminal, by title."""
    first: dict[str, Any] = next(iter(summary["markets"].values()), {})
    own = parts_for(game_class(first.get("game", "market"))).report.terminal_tables(summary, details)
    return suite_tables(summary, details) | own | estimates_tables(summary)
