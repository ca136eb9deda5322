"""An adapter's README: what it was trained on, how it scored, how to use it, and its limits."""

import json
import re
from pathlib import Path
from typing import Any

import jinja2

from haggler.agents.manifest import Manifest, Stage, is_path
from haggler.configs import user_code
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import chat_of
from haggler.eval.audit import tables as audit_tables
from haggler.eval.audit.findings import Findings
from haggler.eval.report.tables import Table

# Made up, because a real product would show its cost.
EXAMPLE = Product("example", "Desk lamp", 10000, 4000)


def model_card(
    repo: str,
    base: str,
    manifest: Manifest,
    results: list[dict[str, Any]],
    audit: Findings | None = None,
    licence: str | None = None,
    published: bool = True,
) -> str:
    """`repo` is its folder, for an adapter that is not `published`."""
    market = manifest.market
    pages = jinja2.Environment(trim_blocks=True, undefined=jinja2.StrictUndefined, keep_trailing_newline=True)
    pages.filters |= {"text": _text, "figure": _figure, "table": _table, "rewards": _rewards}
    return pages.from_string(Path(__file__).with_name("model_card.md.jinja").read_text()).render(
        repo=repo,
        licence=licence,
        published=published,
        base=None if is_path(base) else base,
        market=market,
        own_game=bool(user_code.class_digest(type(market))),
        manifest=manifest,
        results=results,
        audit=audit,
        audit_tables=audit_tables,
        validation=next(reversed(manifest.stages[-1].curve), None),
        messages=json.dumps(chat_of(market.longest_game(EXAMPLE)[0]), indent=4),
    )


def _text(words: object) -> str:
    """A name from a user's file must not become Markdown or HTML."""
    return re.sub(r"([\\`*_\[\]<>|&!#])", r"\\\1", " ".join(str(words).split()))


def _rewards(stage: Stage) -> str:
    if stage.trainer == "sft":
        return "none"
    return ", ".join(name if weight == 1 else f"{weight:g} x {name}" for name, weight in stage.rewards.items())


def _table(table: Table) -> str:
    cells = (
        [_text(cell.text) + (f" ({_text(cell.detail)})" if cell.detail else "") for cell in row] for row in table.rows
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in (table.header, ["---"] * len(table.header), *cells))


def _figure(scores: dict[str, Any], name: str) -> str:
    value, interval = scores.get(name), scores.get(f"{name}_interval")
    if value is None:
        return "n/a"
    if name.endswith("_rate"):
        return f"{value:.1%}"
    return f"{value:.3f}" + (f" ({interval[0]:.3f} to {interval[1]:.3f})" if interval else "")
