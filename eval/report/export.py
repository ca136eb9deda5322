"""What a report writes for other programs: spreadsheets, and a paper's figures and LaTeX tables."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from haggler.configs.errors import printable
from haggler.configs.saving import replacing, save_text
from haggler.envs.catalog.money import decimal
from haggler.envs.duel.dialects import show_deal
from haggler.envs.duel.record import DuelRecord
from haggler.envs.engine.core import Rules
from haggler.envs.engine.game import Record
from haggler.envs.market.metrics import losses
from haggler.envs.market.record import Episode
from haggler.envs.market.rules import Market
from haggler.eval.audit.report import overview
from haggler.eval.business.takings import is_replay
from haggler.eval.report import plots, tables
from haggler.eval.report.merging import Merged
from haggler.eval.report.tables import Cell, Entries, Entry, Table
from haggler.eval.stats.summary import is_sellers_game

MAX_COLUMNS = 4  # of figures in one `tabular`; more go on in another below it
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
_LATEX = (
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | {letter: rf"$\{name}$" for letter, name in zip("αβγδεζηθικλμνξπρστφχψω", _GREEK.split(), strict=True)}
    | {letter: letter for letter in "àáâãäåæçèéêëìíîïñòóôõöøùúûüýßÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝ£€¥"}
)


@contextmanager
def sheet(path: Path, renamed: Mapping[str, str]) -> Iterator[Callable[[Entry], None]]:
    """Gives a function that adds a line. The first line's keys are the columns, and `renamed` has other names for some.

    The byte-order mark tells Excel that the text is UTF-8.
    """
    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8-sig", errors="replace") as file:
        writer, columns = csv.writer(file), list[str]()

        def add(line: Entry) -> None:
            if not columns:
                columns.extend(line)
                writer.writerow(renamed.get(column, column) for column in columns)
            writer.writerow(_inert(line.get(column)) for column in columns)

        yield add


def _inert(cell: object) -> object:
    """Text that no spreadsheet takes for a formula. Some split on semicolons and tabs, which would start a new cell."""
    if not isinstance(cell, str):
        return cell
    text = " ".join(cell.split()).replace(";", ",")
    return f"'{text}" if text.startswith(tuple("=+-@\uff1d\uff0b\uff0d\uff20")) else text


def write_results(path: Path, results: Entries) -> None:
    """A line for each player, and one for each of its roles where it had several."""
    lines = []
    for result in results:
        names = {"player": result["player"], "market": result["market"]}
        lines.append(_flat(names | {"role": "all"} | result if "by_role" in result else result))
        lines += [_flat(names | {"role": role} | metrics) for role, metrics in result.get("by_role", {}).items()]
    columns = dict.fromkeys(key for line in lines for key in line)
    with sheet(path, {}) as add:
        for line in lines:
            add(columns | line)


def _flat(result: Entry) -> Entry:
    line = {}
    for key, value in result.items():
        if key.endswith("_interval"):
            line[key.replace("interval", "low")], line[key.replace("interval", "high")] = value or (None, None)
        elif key not in ("by_price_quintile", "by_role"):
            line[key] = " ".join(value) if key == "served_by" else value
    return line


def game_line(record: Record, crossed: bool) -> Entry:
    """A line of `games.csv`. Amounts in the market are real money."""
    rules, seat, seed = record.market, record.seat, str(record.seed)
    opponent = ", ".join(dict.fromkeys(filter(None, record.scenario.strategies)))
    if isinstance(record, DuelRecord):
        line: Entry = {"player": record.player, "opponent": opponent, "market": rules.name, "cross_play": crossed}
        line |= {"seed": seed, "role": rules.seats[seat], "opener": rules.seats[record.opener], "ending": record.ending}
        line |= {"deal": record.deal and show_deal(record.market, seat, record.deal), "messages": len(record.events)}
        line |= {"fault": record.violations[seat], "reward": record.reward, "opponent_reward": record.rewards[1 - seat]}
        line |= {"surplus": record.surplus(seat), "opponent_surplus": record.surplus(1 - seat)}
        return line | {"first_best": record.outcome.first_best}
    line = {"player": record.player, "market": rules.name, "seed": seed}
    if isinstance(record, Episode):
        line |= _market_line(record)
    else:
        line |= {"role": rules.seats[seat], "ending": record.ending, "messages": record.outcome.messages}
    return line | {"reward": record.reward, "opponent": opponent, "cross_play": crossed}


def _market_line(episode: Episode) -> Entry:
    market, product, grades, price = episode.market, episode.product, episode.grades, episode.real_price
    line: Entry = {"sku": product.sku, "title": product.title, "category": product.category}
    amounts = {"list_price": product.list_price, "cost": product.cost, "richest_budget": max(episode.scenario.budgets)}
    line |= {name: decimal(market.real_price(cents, product.list_price)) for name, cents in amounts.items()}
    line |= {"ending": market.ending_name(episode.ending), "price": price and decimal(price)}
    line |= {"turns": len(episode.exchanges), "reward": episode.reward}
    line |= {"optimum": grades and grades.optimum, "regret": grades and sum(grades.regrets)}
    scored = episode.reward is not None and is_sellers_game(episode)
    line |= {f"lost_to_{cause}": lost if scored else None for cause, lost in losses(episode)._asdict().items()}
    return line | {"role": market.seats[episode.seat], "currency": product.currency}


def renamed_columns(markets: Iterable[Rules]) -> dict[str, str]:
    """What the market's amounts are in these games. Games of several kinds give each name, as in `cost/budget`."""
    columns, kinds = ("list_price", "cost", "richest_budget"), []
    for market in markets:
        if isinstance(market, Market) and market.role == "buyer":
            kinds.append(("best_price", "budget", "lowest_cost"))
        else:
            kinds.insert(0, ("list_price", "cost", "highest_logged_bid") if is_replay(market) else columns)
    return {column: "/".join(dict.fromkeys(kind[place] for kind in kinds)) for place, column in enumerate(columns)}


def export(summary: Entry, merged: Merged, folder: Path) -> None:
    """Writes the main figures as SVG and PDF, and the main tables as LaTeX."""
    shown: dict[str, Table] = {}
    figures: dict[str, Any] = {}
    folder.mkdir(parents=True, exist_ok=True)
    if summary:
        figures["scores"] = plots.leaderboard_figure(*plots.scores_to_plot(summary))
        figures["curves"] = plots.curves_figure(merged.training, merged.training_rewards, merged.seeds)
        figures["strategy-by-step"] = plots.strategy_figure(merged.training, merged.seeds, "step")
        figures["strategy-by-time"] = plots.strategy_figure(merged.training, merged.seeds, "minutes")
        _write_validations(folder / "strategy.csv", merged)
        write_results(folder / "outcomes.csv", tables.pooled_results(summary))
        if "suite" in summary:
            shown = {
                "scores": next(iter(tables.overall_tables(summary).values())),
                "suite": tables.suite_table(summary),
            }
        else:
            shown = {"scores": tables.results_table(tables.ranked(tables.leading(summary)), brief=True)}
        if summary["results"]:
            shown["outcomes"] = tables.first_outcomes(summary)[1]
        for name, key in {"methods": "differences", "methods-suite": "mean_differences"}.items():
            if pairs := summary.get("seeds", {}).get(key):
                shown[name] = tables.differences_table(pairs)
    for number, findings in enumerate(merged.audits, 1):
        shown["audit" if number == 1 else f"audit-{number}"] = overview(findings)
    for name, table in shown.items():
        save_text(folder / f"{name}.tex", latex(table))
    for name, figure in figures.items():
        for kind in ("svg", "pdf") if figure else ():
            with replacing(folder / f"{name}.{kind}") as draft:
                draft.write_bytes(plots.rendered(figure, kind))


def _write_validations(path: Path, merged: Merged) -> None:
    method_of = {member: name for name, members in merged.seeds.items() for member in members}
    with sheet(path, {}) as add:
        for player, stages in merged.training.items():
            for point in plots.validations(stages):
                names = {"method": method_of.get(player, player), "player": player, "seed": stages[-1].seed}
                add(names | {key: point.get(key) for key in ("step", "minutes", *plots.STRATEGY)})


def latex(table: Table) -> str:
    """One `tabular` or more, as wide as the line. It needs the booktabs package. A figure has its interval under it."""
    parts = []
    for start in range(1, len(table.header), MAX_COLUMNS):
        places = [0, *range(start, min(start + MAX_COLUMNS, len(table.header)))]
        width = min(0.24, 0.76 / (len(places) - 1))
        widths = [0.995 - width * (len(places) - 1), *[width] * (len(places) - 1)]
        columns = "".join(rf"p{{\dimexpr {share:.3f}\linewidth-2\tabcolsep}}" for share in widths)
        header = [Cell(name.partition("\n")[0]) for name in table.header]
        head, *rows = (
            " & ".join(_cell(row[place], is_figure=place >= table.text_columns) for place in places)
            + r" \tabularnewline"
            for row in (header, *table.rows)
        )
        opening = rf"\noindent{{\setlength{{\tabcolsep}}{{2pt}}\begin{{tabular}}{{{columns}}}"
        parts.append("\n".join([opening, r"\toprule", head, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}}", ""]))
    return "\n\\medskip\n".join(parts)


def _cell(cell: Cell, is_figure: bool) -> str:
    text = rf"\textbf{{{_text(cell.text)}}}" if cell.best else _text(cell.text)
    if not is_figure:
        return rf"\raggedright {text}"
    details = "".join(rf"\par\scriptsize {_text(line)}" for line in cell.detail.splitlines())
    return rf"\raggedleft {text}{details}"


def _text(words: str) -> str:
    """A long name may break anywhere, but rather at a space. A letter that pdflatex lacks is given by its number."""
    escaped = []
    for word in unicodedata.normalize("NFC", printable(words)).split():
        letters = [_LATEX.get(letter, letter if letter.isascii() else f"(U+{ord(letter):04X})") for letter in word]
        is_long = len(word) > 10 or not word.isascii()
        escaped.append((r"\penalty9000{}" if is_long else "").join(letters))
    return re.sub(r"(?<!\S)-(?=\d)", "$-$", " ".join(escaped))
