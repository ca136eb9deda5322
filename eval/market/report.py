"""What the market adds to a report: where the surplus went, the business view, and the viewer of games."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from haggler.envs.engine.game import Record
from haggler.envs.engine.records import records_of
from haggler.envs.market.keys import RECORDED
from haggler.envs.market.record import Episode
from haggler.envs.market.roles import ROLES
from haggler.envs.market.rules import Market
from haggler.eval.market.business.games import BUSINESS_NAME
from haggler.eval.market.business.takings import Business
from haggler.eval.market.business.words import BusinessWords
from haggler.eval.market.replay import verdicts
from haggler.eval.market.spreadsheet import game_columns, game_line
from haggler.eval.market.viewer import KEPT, shortfall, viewer_card
from haggler.eval.report import plots, tables
from haggler.eval.report.general import Report, differences_in, scores_in
from haggler.eval.report.merging import Merged
from haggler.eval.stats.intervals import flat
from haggler.eval.stats.summary import SCORES, Summariser
from haggler.eval.stats.tally import Tally


class MarketSummariser(Summariser):
    """Says who played the buyers, and breaks the scores down by list price."""

    def about_games(self, first: Episode, served_by: list[str]) -> dict[str, Any]:
        return {"buyers": first.market.counterpart_kind, **super().about_games(first, served_by)}

    def breakdown(self, first: Record, tally: Tally) -> dict[str, Any]:
        return {"by_price_quintile": [part | flat(scores) for part, scores in tally.by_price_quintile(SCORES)]}

    def about_market(self, first: Episode) -> dict[str, Any]:
        return {"role": first.market.role, "currency": first.product.currency}


class MarketReport(Report):
    template = "market/report.html.jinja"

    def __init__(self, merged: Merged) -> None:
        super().__init__(merged)
        self.business = Business()

    def summarise(self, records: Iterable[Any]) -> dict[str, Any]:
        summary = MarketSummariser().summarise(records)
        market = self.business.market
        percent = self.merged.fixed_percents.get(market.name) if market else None
        if view := None if self.merged.no_business else self.business.summary(business_games(self.merged), percent):
            view["findings"] = BusinessWords(view).findings()
        if market and RECORDED in dict(market.counterpart):
            names = {player: name for name, player in self.merged.sources.items()}
            summary["replay"] = {"findings": verdicts(summary["differences"], names)}
        return summary | {"business": view}

    def game_columns(self) -> Sequence[str]:
        return game_columns(cast(Market, market).role for market in self.merged.markets.values())

    def note(self, record: Episode) -> None:
        group = record.player, record.market.name
        self.add_line(game_line(record))
        self.showcase.consider(group, shortfall(record), record.seed, partial(viewer_card, record), KEPT)
        self.business.add(record, self.merged.counts[group])

    def sections(self, summary: dict[str, Any], name: str, results: tables.Entries) -> dict[str, Any]:
        ranked, role = tables.ranked(results), summary["markets"][name]["role"]
        return {
            "scores": scores_in(summary, name),
            "losses": tables.losses_table(ranked, role),
            "habits": tables.figures_table(ranked, tables.labels(tables.HABITS, role)),
            "quintiles": tables.quintiles_table(ranked, summary["markets"][name]["currency"]),
            "differences": differences_in(summary, name),
        }

    def page_parts(self, summary: dict[str, Any]) -> dict[str, Any]:
        results = summary["results"]
        first = next(iter(tables.by_market(results).values()), None)
        role = summary["markets"][first[0]["market"]]["role"] if first else "seller"
        script = Path(__file__).with_name("viewer.js").read_text()
        return {
            "graded": tables.headline(results) == "graded_share",
            "losses": first and plots.losses(first, role),
            "role": ROLES[role],
            "roles": {name: words._asdict() for name, words in ROLES.items()},
            "business": summary["business"] and BusinessWords(summary["business"]),
            "replay": summary.get("replay"),
            "guard": tables.guard_table(summary["guard_effects"], results),
            "cards": self.showcase.cards(),
            "played": self.showcase.seen,
            "script": script,
            "script_digest": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        }


def business_games(merged: Merged) -> Iterator[Episode]:
    """The shifted games that the merged folders hold."""
    for path, names in merged.beside(BUSINESS_NAME):
        for episode in records_of(Episode, path, whole_lines=True):
            yield replace(episode, player=names.get(episode.player, episode.player))
