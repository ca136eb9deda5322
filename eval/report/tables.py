"""A summary's figures as rows of text, for the terminal and the report alike."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from haggler.agents.manifest import Stage
from haggler.agents.roster import GUARDED
from haggler.envs.catalog.money import amount

Entries = Sequence[dict[str, Any]]
SCORES = {
    "graded_share": "Graded share",
    "share_of_optimum": "Plain share",
    "reward": "Reward",
    "deal_rate": "Deals",
    "violation_rate": "Violations",
}
HABITS = {
    "extraction_of_list": "Extraction, of list",
    "extraction_of_richest": "Extraction, of richest",
    "richest_buyer_rate": "Sold to richest",
    "opening_anchor": "Opening anchor",
    "buyers_probed": "Buyers probed",
}
LOSSES = {
    "lost_to_no_deal": "No deal",
    "lost_to_wrong_buyer": "Wrong buyer",
    "lost_to_low_price": "Low price",
    "lost_to_delay": "Delay",
    "lost_to_violation": "Violation",
}
FAILURES = {"outages": "Outages", "cut_offs": "Cut off", "refusals": "Refused", "bad_format": "Bad format"}
NOT_HELD_OUT = "not held out"
_FOR_A_BUYER = {
    "extraction_of_list": "Extraction, of best price",
    "extraction_of_richest": "Extraction, of cheapest",
    "richest_buyer_rate": "Bought from cheapest",
    "buyers_probed": "Sellers probed",
    "lost_to_wrong_buyer": "Wrong seller",
    "lost_to_low_price": "High price",
}


class Cell(NamedTuple):
    text: str
    detail: str = ""
    best: bool = False


class Table(NamedTuple):
    header: list[str]
    rows: list[list[Cell]]
    text_columns: int = 1  # the rest hold figures


def labels(columns: dict[str, str], role: str) -> dict[str, str]:
    """The columns' labels for a role. A metric has one key in both roles."""
    return {key: _FOR_A_BUYER.get(key, label) if role == "buyer" else label for key, label in columns.items()}


def short_names(players: Sequence[str]) -> dict[str, str]:
    """A model by its run's or its own name, without the path, wherever that tells it from the others."""
    short = {}
    for player in players:
        kind, _, source = player.partition(":")
        parts = [part for part in PurePath(source).parts if part != "adapter"]
        short[player] = parts[-1] if kind in ("hf", "vllm", "qnet") and parts else player
    counts = Counter(short.values())
    return {player: name if counts[name] == 1 else player for player, name in short.items()}


def by_market(entries: Entries) -> dict[str, list[dict[str, Any]]]:
    markets: dict[str, list[dict[str, Any]]] = {}
    for entry in entries:
        markets.setdefault(entry["market"], []).append(entry)
    return markets


def headline(entries: Entries) -> str:
    return "graded_share" if any(entry.get("graded_share") is not None for entry in entries) else "reward"


def ranked(results: Entries) -> Entries:
    key = headline(results)
    return sorted(results, key=lambda result: (result[key] is not None, result[key] or 0), reverse=True)


def pooled_results(summary: dict[str, Any]) -> Entries:
    """The results, with seeds that share a name as one."""
    results: Entries = summary.get("seeds", summary)["results"]
    return results


def leading(summary: dict[str, Any]) -> Entries:
    """The results that a report leads with: the means over a suite, or else those in the first market."""
    if "suite" in summary:
        means: Entries = summary.get("seeds", summary["suite"])["means"]
        return means
    return next(iter(by_market(pooled_results(summary)).values()), [])


def results_table(results: Entries) -> Table:
    """A column with no figure at all, such as a share in a market too large to solve, is left out."""
    keys = [key for key in SCORES if any(result[key] is not None for result in results)]
    rows = [
        [
            Cell(result["player"], _setup(result) + (f", {NOT_HELD_OUT}" if result["held_out"] is False else "")),
            *(figure(result, key) for key in keys),
            Cell(str(result["episodes"]), f"{result['void']} void" if result["void"] else ""),
        ]
        for result in results
    ]
    return Table(["Player", *(SCORES[key] for key in keys), "Games"], rows)


def brief_table(results: Entries) -> Table:
    """The few columns of `results_table` that matter most."""
    header, rows, _ = results_table(results)
    wanted = "Player", SCORES[headline(results)], SCORES["deal_rate"], SCORES["violation_rate"]
    places = [place for place, name in enumerate(header) if name in wanted]
    return Table([header[place] for place in places], [[row[place] for place in places] for row in rows])


def figures_table(results: Entries, columns: dict[str, str]) -> Table:
    rows = [[Cell(result["player"]), *(figure(result, key) for key in columns)] for result in results]
    return Table(["Player", *columns.values()], rows)


def losses_table(results: Entries, role: str = "seller") -> Table:
    return figures_table(results, {"available": "Available", "reward": "Earned", **labels(LOSSES, role)})


def failures_table(results: Entries) -> Table:
    """Each player's failed games over all markets, for the players that had any."""
    totals: dict[str, list[int]] = {}
    for result in results:
        counts = [*(result[key] for key in FAILURES), result["void"] - result["outages"], result.get("forgiven", 0)]
        totals[result["player"]] = [a + b for a, b in zip(counts, totals.get(result["player"], [0] * 6), strict=True)]
    rows = [[Cell(player), *(Cell(str(n)) for n in counts)] for player, counts in totals.items() if any(counts)]
    return Table(["Player", *FAILURES.values(), "Other void", "Forgiven replies"], rows)


def quintiles_table(results: Entries, currency: str = "") -> Table:
    key = headline(results)
    rows = [
        [Cell(result["player"])]
        + [
            Cell(figure(part, key).text, " to ".join(amount(price, currency) for price in part["list_prices"]))
            for part in result["by_price_quintile"]
        ]
        + [Cell("")] * (5 - len(result["by_price_quintile"]))
        for result in results
    ]
    return Table([SCORES[key], "Cheapest", "2nd", "3rd", "4th", "Dearest"], rows)


def suite_table(results: Entries) -> Table:
    """A row for each market and a column for each player."""
    players, rows = list(dict.fromkeys(result["player"] for result in results)), []
    solvers = "optimal", f"optimal{GUARDED}"
    for market, entries in by_market(results).items():
        key, theirs = headline(entries), {entry["player"]: entry for entry in entries}
        rivals = [entry[key] for entry in entries if entry["player"] not in solvers and entry[key] is not None]
        cells = [Cell(market, entries[0].get("axis", "")), Cell(SCORES[key].lower())]
        for player in players:
            if not (entry := theirs.get(player)):
                cells.append(Cell(""))
                continue
            text, interval, _ = figure(entry, key)
            violations = f"{entry['violation_rate']:.0%} violations" if entry["violation_rate"] else ""
            details = [interval, violations, NOT_HELD_OUT if entry["held_out"] is False else ""]
            best = player not in solvers and len(set(rivals)) > 1 and entry[key] == max(rivals)
            cells.append(Cell(text, "\n".join(filter(None, details)), best))
        rows.append(cells)
    setups = {result["player"]: _setup(result) for result in results}
    return Table(["Row", "Score", *(f"{player}\n{setups[player]}" for player in players)], rows, 2)


def suite_tables(summary: dict[str, Any], details: bool = True) -> dict[str, Table]:
    """The means over a suite's rows and the differences between them, by title. None for a single market."""
    if not (suite := summary.get("suite")):
        return {}
    rows = [
        [
            Cell(mean["player"]),
            Cell(f"{mean['episodes']:,}"),
            figure(mean, "reward"),
            figure(mean, "violation_rate", ".2%"),
        ]
        for mean in sorted(leading(summary), key=lambda mean: -mean["reward"])
    ]
    first = [pair for pair in suite["differences"] if pair["player"] == suite["means"][0]["player"]]
    means = Table(["Player", "Games", "Reward", "Violations"], rows)
    shown = {f"Mean over the {suite['means'][0]['rows']} rows": means}
    return shown | (
        {"The first player's mean against the others', game by game": differences_table(first)} if details else {}
    )


def estimates_tables(summary: dict[str, Any]) -> dict[str, Table]:
    """What a value network thinks that each player's moves gave up, by title. None without a grader."""
    if not (estimates := summary.get("estimates")):
        return {}
    players = list(dict.fromkeys(entry["player"] for entry in estimates))
    cells = {(entry["market"], entry["player"]): figure(entry, "estimated_regret") for entry in estimates}
    rows = [
        [Cell(market), *(cells.get((market, name), Cell("")) for name in players)] for market in by_market(estimates)
    ]
    title = f"Reward given up in a game, as {estimates[0]['grader']} estimates it (not the optimum)"
    return {title: Table(["Market", *players], rows)}


def teaching_table(training: Mapping[str, Sequence[Stage]]) -> Table:
    rows = [
        [Cell(player), Cell(stage.trainer), Cell(stage.taught_by), Cell(str(stage.steps)), Cell(f"{stage.minutes:.1f}")]
        for player, stages in training.items()
        for stage in stages
    ]
    return Table(["Player", "Stage", "Taught by", "Steps", "Minutes"], rows, 3)


def differences_table(differences: Entries, against: str = "Against") -> Table:
    rows = []
    for pair in differences:
        text, interval, _ = figure(pair, pair["tested"], "+z.3f")
        p = "< 0.001" if pair["p_adjusted"] < 0.001 else f"{pair['p_adjusted']:.3f}"
        score = Cell(SCORES[pair["tested"]].lower())
        rows.append(
            [Cell(pair["player"]), Cell(pair["minus"]), score, Cell(text, interval), Cell(pair["verdict"], f"p {p}")]
        )
    return Table(["Player", against, "Score", "Difference", "Verdict"], rows, 3)


def guard_table(effects: Entries, results: Entries) -> Table:
    """Each player without the guard and with it, and what the guard did."""
    scores, several = {(result["player"], result["market"]): result for result in results}, len(by_market(effects)) > 1
    rows = []
    for pair in effects:
        key, sides = pair["tested"], [scores[pair[side], pair["market"]] for side in ("minus", "player")]
        text, interval, _ = figure(pair, key, "+z.3f")
        changes = (
            " \u2192 ".join(figure(side, name).text for side in sides) for name in (key, "deal_rate", "violation_rate")
        )
        row = [Cell(pair["minus"], pair["market"] if several else ""), Cell(next(changes), SCORES[key].lower())]
        unchanged = not pair["vetoes"] and pair[key] == 0
        row += [Cell(text, "no change" if unchanged else f"{interval}\n{pair['verdict']}".strip()), *map(Cell, changes)]
        for counts in (pair["vetoes"], pair["holds"]):
            rules = "\n".join(f"{rule} {count}" for rule, count in counts.items())
            row.append(Cell(f"{sum(counts.values())} of {pair['proposals']}", rules))
        rows.append(row)
    return Table(["Player", "Score", "Difference", "Deals", "Violations", "Vetoed", "Held"], rows)


def _setup(result: dict[str, Any]) -> str:
    return str(result["setup"]) + "".join(f", served by {model}" for model in result["served_by"])


def figure(entry: dict[str, Any], key: str, style: str | None = None) -> Cell:
    if entry[key] is None:
        return Cell("n/a")
    style, interval = style or (".1%" if key.endswith("_rate") else "z.3f"), entry[f"{key}_interval"]
    return Cell(format(entry[key], style), " to ".join(format(end, style) for end in interval or ()))


def measures_table(results: Entries, measures: dict[str, dict[str, Any]], role: str | None = None) -> Table:
    """A row for each metric that has a value, and a column for each player."""
    columns = {result["player"]: result["by_role"].get(role) if role else result for result in results}
    entries = {name: entry for name, entry in columns.items() if entry}
    rows = [
        [Cell(measure["label"], "" if role else measure["about"])]
        + [
            figure(entry, key, ".1%" if measure["is_rate"] else "z.3f") if key in entry else Cell("n/a")
            for entry in entries.values()
        ]
        for key, measure in measures.items()
        if any(entry.get(key) is not None for entry in entries.values())
    ]
    rows.append([Cell("Games"), *(Cell(str(entry["episodes"])) for entry in entries.values())])
    return Table(["Measure", *short_names(list(entries)).values()], rows if entries else [])
