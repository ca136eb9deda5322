"""`report.html`: one file that opens offline, with the results and each adapter's learning curve."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from haggler.agents.manifest import Stage
from haggler.eval.plots import leaderboard, learning_curve
from haggler.eval.tables import differences_table, results_table


def write_report(path: Path, summary: dict[str, Any], histories: dict[str, list[Stage]]) -> None:
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    results = summary["results"]
    page = templates.get_template("report.html.jinja").render(
        markets=sorted({result["market"] for result in results}),
        notes=summary.get("notes", []),
        graded=any(result["graded_share"] is not None for result in results),
        results=results_table(summary),
        differences=differences_table(summary),
        leaderboard=leaderboard(results),
        curves={name: learning_curve(stages) for name, stages in histories.items() if any(s.curve for s in stages)},
    )
    path.write_text(page, encoding="utf-8")
