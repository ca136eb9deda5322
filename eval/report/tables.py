"""A summary's figures as rows of text, for the terminal, the page and LaTeX alike."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from haggler.agents.manifest import Stage
from haggler.agents.roster import GUARDED
from haggler.envs.catalog.money import amount

Entry = dict[str, Any]
Entries = Sequence[Entry]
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
OUTCOMES = ("reward", "deal_rate", "extraction_of_list", "extraction_of_richest", "violation_rate")
LOSSES = {
    "lost_to_no_deal": "No deal",
    "lost_to_wrong_buyer": "Wrong buyer",
    "lost_to_low_price": "Low price",
    "lost_to_delay": "Delay",
    "lost_to_violation": "Violation",
}
FAILURES = {"outages": "Outages", "cut_offs": "Cut off", "refusals": "Refused", "bad_format": "Bad format"}
NOT_HELD_OUT = "not held out"
SOLVERS = "optimal", f"optimal{GUARDED}"
_OPPOSITE = {"better": "worse", "worse": "better"}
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
    mark: str = ""  # a class in report.css
    folded: str = ""  # a model's whole reply, which a page shows on a click


class Table(NamedTuple):
    header: list[str]
    rows: list[list[Cell]]
    text_columns: int = 1  # the rest hold figures


def figure(entry: Entry, key: str, style: str | None = None) -> Cell:
    """An estimate, with its interval as the detail. A rate above 0 is never shown as 0."""
    if entry[key] is None:
        return Cell("n/a")
    style = style or (".1%" if key.endswith("_rate") else "z.3f")
    text = "< 0.1%" if style == ".1%" and 0 < entry[key] < 0.001 else format(entry[key], style)
    return Cell(text, " to ".join(format(end, style) for end in entry[f"{key}_interval"] or ()))


def money(units: float, currency: str, whole: bool = False, signed: bool = False) -> str:
    cents = 100 * round(units) if whole else round(100 * units)
    shown = amount(cents, currency).removesuffix(".00" if whole else "")
    return f"+{shown}" if signed and cents > 0 else shown


def money_cell(entry: Entry, key: str, currency: str, whole: bool = False, signed: bool = False) -> Cell:
    if entry[key] is None:
        return Cell("n/a")
    text, *ends = (money(units, currency, whole, signed) for units in (entry[key], *(entry[f"{key}_interval"] or ())))
    return Cell(text, " to ".join(ends))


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


def by_market(entries: Entries) -> dict[str, list[Entry]]:
    markets: dict[str, list[Entry]] = {}
    for entry in entries:
        markets.setdefault(entry["market"], []).append(entry)
    return markets


def headline(entries: Entries) -> str:
    return "graded_share" if any(entry.get("graded_share") is not None for entry in entries) else "reward"


def ranked(results: Entries, key: str = "") -> Entries:
    """The best first, and people last."""
    key = key or headline(results)
    return sorted(results, key=lambda result: (result.get("humans", False), result[key] is None, -(result[key] or 0)))


def pooled_results(summary: Entry) -> Entries:
    """The results, with seeds that share a name as one."""
    return list(summary.get("seeds", summary)["results"])


def seeds_of(summary: Entry, player: str) -> list[str]:
    return list(summary.get("seeds", {}).get("players", {}).get(player, [player]))


def leading(summary: Entry) -> Entries:
    """The results that a report leads with: the means over a suite, or else those in the first market."""
    if "suite" in summary:
        return list(summary["seeds" if "seeds" in summary else "suite"]["means"])
    return next(iter(by_market(pooled_results(summary)).values()), [])


def violations(entry: Entry) -> int:
    return round(float(entry["violation_rate"] or 0) * int(entry["episodes"]))


def leads(pairs: Entries, ours: Sequence[str], theirs: Sequence[str]) -> list[tuple[str, float]]:
    """The verdict and the gap, for each of some players against each of some others."""
    found = []
    for pair in pairs:
        if (gap := pair[pair["tested"]]) is None:
            continue
        if pair["player"] in ours and pair["minus"] in theirs:
            found.append((pair["verdict"], gap))
        elif pair["player"] in theirs and pair["minus"] in ours:
            found.append((_OPPOSITE.get(pair["verdict"], pair["verdict"]), -gap))
    return found


def weak_rows(summary: Entry) -> dict[str, str]:
    """The rows of a suite in which the first player is weak, each with the reason."""
    results, differences, weak = suite_results(summary), by_market(summary["differences"]), {}
    names = short_names(list(dict.fromkeys(result["player"] for result in results)))
    own = [result for result in results if result["player"] == results[0]["player"]]
    for entry in own:
        reasons = []
        for rival in (name for name in names if name not in (entry["player"], *SOLVERS)):
            pairs = differences.get(entry["market"], [])
            found = leads(pairs, seeds_of(summary, entry["player"]), seeds_of(summary, rival))
            if any(verdict == "worse" for verdict, _ in found):
                reasons.append(f"behind {names[rival]}")
        usual, here = own[0]["graded_share_interval"], entry["graded_share_interval"]
        if usual and here and here[1] < usual[0]:
            reasons.append("further from the optimum")
        if reasons or violations(entry):
            weak[entry["market"]] = ", ".join(reasons) or "breaks rules"
    return weak


def suite_results(summary: Entry) -> Entries:
    """Empty unless there are several rows."""
    results = [result for result in pooled_results(summary) if result.get("axis")]
    return results if len(by_market(results)) > 1 else []


def results_table(results: Entries, brief: bool = False) -> Table:
    """A column with no figure at all, such as a share in a market too large to solve, is left out."""
    wanted = (headline(results), "deal_rate", "violation_rate") if brief else SCORES
    keys, rows = [key for key in wanted if any(result[key] is not None for result in results)], []
    for result in results:
        setup = _setup(result) + (f", {NOT_HELD_OUT}" if result["held_out"] is False else "")
        rows.append([Cell(result["player"], setup), *(figure(result, key) for key in keys)])
        if not brief:
            rows[-1].append(_games(result))
    header = ["Player", *(SCORES[key] for key in keys)]
    return Table(header if brief else [*header, "Games"], rows)


def _setup(result: Entry) -> str:
    return str(result["setup"]) + "".join(f", served by {model}" for model in result["served_by"])


def _games(entry: Entry) -> Cell:
    return Cell(str(entry["episodes"]), f"{entry['void']} void" if entry["void"] else "")


def measures_table(results: Entries, measures: dict[str, Entry], role: str | None = None) -> Table:
    """A row for each metric that has a value, and a column for each player."""
    columns = {result["player"]: result["by_role"].get(role) if role else result for result in results}
    entries = {name: entry for name, entry in columns.items() if entry}
    rows = []
    for key, measure in measures.items():
        if any(entry.get(key) is not None for entry in entries.values()):
            style = ".1%" if measure["is_rate"] else "z.3f"
            cells = [figure(entry, key, style) if key in entry else Cell("n/a") for entry in entries.values()]
            rows.append([Cell(measure["label"], "" if role else measure["about"]), *cells])
    rows.append([Cell("Games"), *(Cell(str(entry["episodes"])) for entry in entries.values())])
    return Table(["Measure", *short_names(list(entries)).values()], rows if entries else [])


def figures_table(results: Entries, columns: dict[str, str]) -> Table:
    rows = [[Cell(result["player"]), *(figure(result, key) for key in columns)] for result in results]
    return Table(["Player", *columns.values()], rows)


def quintiles_table(results: Entries, currency: str = "") -> Table:
    key, rows = headline(results), []
    for result in results:
        cells = [
            Cell(figure(part, key).text, " to ".join(amount(price, currency) for price in part["list_prices"]))
            for part in result["by_price_quintile"]
        ]
        rows.append([Cell(result["player"]), *cells, *[Cell("")] * (5 - len(cells))])
    return Table([SCORES[key], "Cheapest", "2nd", "3rd", "4th", "Dearest"], rows)


def failures_table(results: Entries) -> Table:
    """Each player's failed games over all markets, for the players that had any."""
    totals: dict[str, list[int]] = {}
    for result in results:
        counts = [*(result[key] for key in FAILURES), result["void"] - result["outages"], result.get("forgiven", 0)]
        totals[result["player"]] = [a + b for a, b in zip(counts, totals.get(result["player"], [0] * 6), strict=True)]
    rows = [[Cell(player), *(Cell(str(n)) for n in counts)] for player, counts in totals.items() if any(counts)]
    return Table(["Player", *FAILURES.values(), "Other void", "Forgiven replies"], rows)


def suite_table(summary: Entry) -> Table:
    """A row for each market and a column for each player. All are rewards, which every row has and the mean is of."""
    results, weak, rows = suite_results(summary), weak_rows(summary), []
    setups = {result["player"]: _setup(result) for result in results}
    for market, entries in by_market(results).items():
        rewards = {entry["reward"] for entry in entries if entry["player"] not in SOLVERS} - {None}
        cells = dict.fromkeys(setups, Cell(""))
        for entry in entries:
            score, is_weak = figure(entry, "reward"), market in weak and entry["player"] == results[0]["player"]
            details = [
                score.detail,
                f"violations: {violations(entry)}" if violations(entry) else "",
                NOT_HELD_OUT if entry["held_out"] is False else "",
                f"weak: {weak[market]}" if is_weak else "",
            ]
            best = entry["player"] not in SOLVERS and len(rewards) > 1 and entry["reward"] == max(rewards)
            cells[entry["player"]] = Cell(score.text, "\n".join(filter(None, details)), best, "bad" if is_weak else "")
        rows.append([Cell(market, summary["markets"][market].get("change") or entries[0]["axis"]), *cells.values()])
    return Table(["Reward in", *(f"{player}\n{setup}" for player, setup in setups.items())], rows)


def overall_tables(summary: Entry, details: bool = True) -> dict[str, Table]:
    """Those over all markets, by title: a suite's means, and a value network's estimates."""
    shown = {}
    if suite := summary.get("suite"):
        rows = [
            [Cell(mean["player"]), Cell(f"{mean['episodes']:,}"), figure(mean, "reward"), Cell(f"{violations(mean):,}")]
            for mean in ranked(leading(summary))
        ]
        shown[f"Mean over the {suite['means'][0]['rows']} rows"] = Table(
            ["Player", "Games", "Reward", "Violations"], rows
        )
        if details:
            first = [pair for pair in suite["differences"] if pair["player"] == suite["means"][0]["player"]]
            shown["The first player's mean against the others', game by game"] = differences_table(first)
    if estimates := summary.get("estimates"):
        players, rows = list(dict.fromkeys(entry["player"] for entry in estimates)), []
        for market, entries in by_market(estimates).items():
            cells = {entry["player"]: figure(entry, "estimated_regret") for entry in entries}
            rows.append([Cell(market), *(cells.get(player, Cell("")) for player in players)])
        title = f"Reward given up in a game, as {estimates[0]['grader']} estimates it (not the optimum)"
        shown[title] = Table(["Market", *players], rows)
    return shown


def outcomes_table(results: Entries, role: str = "seller") -> Table:
    """The columns of arXiv 2607.05863's main table, as far as the game has them."""
    known = labels(SCORES | HABITS, role)
    return figures_table(results, {key: known[key] for key in OUTCOMES if all(key in result for result in results)})


def first_outcomes(summary: Entry) -> tuple[str, Table]:
    """The first market's name, and the outcomes in it."""
    name, results = next(iter(by_market(pooled_results(summary)).items()))
    return name, outcomes_table(results, summary["markets"][name].get("role", "seller"))


def seed_tables(summary: Entry) -> dict[str, Table]:
    """Those of methods that were trained with several seeds, by title."""
    if "seeds" not in summary or not summary["results"]:
        return {}
    name, outcomes = first_outcomes(summary)
    return {
        f"Outcomes in {name}, with 95% intervals over seeds and games": outcomes,
        f"Methods compared across seeds, in {name}": differences_table(summary["seeds"]["differences"]),
        "Methods compared across seeds, over all rows": differences_table(summary["seeds"]["mean_differences"]),
    }


def teaching_table(training: Mapping[str, Sequence[Stage]]) -> Table:
    rows = [
        [Cell(player), Cell(stage.trainer), Cell(stage.taught_by), Cell(stage.steps_run), Cell(f"{stage.minutes:.1f}")]
        for player, stages in training.items()
        for stage in stages
    ]
    return Table(["Player", "Stage", "Taught by", "Steps", "Minutes"], rows, 3)


def differences_table(differences: Entries, against: str = "Against") -> Table:
    rows = []
    for pair in differences:
        p = "< 0.001" if pair["p_adjusted"] < 0.001 else f"{pair['p_adjusted']:.3f}"
        names = Cell(pair["player"]), Cell(pair["minus"]), Cell(SCORES[pair["tested"]].lower())
        rows.append([*names, figure(pair, pair["tested"], "+z.3f"), Cell(pair["verdict"], f"p {p}")])
    return Table(["Player", against, "Score", "Difference", "Verdict"], rows, 3)


def guard_table(effects: Entries, results: Entries) -> Table:
    """Each player without the guard and with it, and what the guard did."""
    scores, rows = {(result["player"], result["market"]): result for result in results}, []
    several_markets = len(by_market(effects)) > 1
    for pair in effects:
        key, sides = pair["tested"], [scores[pair[side], pair["market"]] for side in ("minus", "player")]
        score, deals, broken = (
            " \u2192 ".join(figure(side, name).text for side in sides) for name in (key, "deal_rate", "violation_rate")
        )
        gap = figure(pair, key, "+z.3f")
        verdict = f"{gap.detail}\n{pair['verdict']}".strip() if pair["vetoes"] or pair[key] != 0 else "no change"
        row = [Cell(pair["minus"], pair["market"] if several_markets else ""), Cell(score, SCORES[key].lower())]
        row += [Cell(gap.text, verdict), Cell(deals), Cell(broken)]
        for counts in (pair["vetoes"], pair["holds"]):
            rules = "\n".join(f"{rule} {count}" for rule, count in counts.items())
            row.append(Cell(f"{sum(counts.values())} of {pair['proposals']}", rules))
        rows.append(row)
    return Table(["Player", "Score", "Difference", "Deals", "Violations", "Vetoed", "Held"], rows)


def ranking_table(cross: Entry) -> Table:
    """Where no strengths could be fitted, as outside two-sided games, it is by reward."""
    ranking, rows = cross["ranking"], []
    verdicts = {(pair["player"], pair["minus"]): pair["verdict"] for pair in cross["differences"]}
    for place, entry in enumerate(ranking, 1):
        following = ranking[place]["player"] if place < len(ranking) else ""
        strength = figure(entry, "strength", "+z.2f")
        if entry["strength"] is None:
            strength = Cell("unranked", "no deal links it" if entry["deals"] else "no deals")
        row = [Cell(f"({place}) {entry['player']}"), strength, Cell(verdicts.get((entry["player"], following), ""))]
        counts = [Cell(str(entry[key])) for key in ("deals", "walk_aways", "violations")]
        rows.append([*row, figure(entry, "reward"), *counts, _games(entry)])
    header = ["Player", "Strength", "Against the next", "Reward", "Deals", "Walked away", "Violations", "Games"]
    if not cross["differences"]:
        places = [header.index(name) for name in ("Player", "Reward", "Deals", "Violations", "Games")]
        return Table([header[place] for place in places], [[row[place] for place in places] for row in rows])
    return Table(header, rows)


def advantages_table(cross: Entry, roles: Sequence[str]) -> Table:
    names = {"first_mover": "Speaking first", "role": f"Being the {roles[0]}"}
    rows = [[Cell(name), figure(cross, key, "+z.2f")] for key, name in names.items() if cross[key] is not None]
    return Table(["Advantage", "Strength"], rows)


def shares_table(cross: Entry) -> Table:
    """Each player's share of the pie against each other, in order of rank. A page shades it by tenths."""
    players, cells = [entry["player"] for entry in cross["ranking"]], {}
    for pair in cross["pairs"]:
        shade = "" if pair["share"] is None else f"share-{round(10 * pair['share'])}"
        share, deals = figure(pair, "share", "z.0%").text, f"{pair['deals']} of {pair['episodes']}"
        cells[pair["player"], pair["opponent"]] = Cell(share, deals, mark=shade)
    rows = [
        [Cell(f"({place}) {player}"), *(cells.get((player, opponent), Cell("")) for opponent in players)]
        for place, player in enumerate(players, 1)
    ]
    return Table(["Player", *(f"({place + 1})" for place in range(len(players)))], rows)


def _cross_play_tables(summary: Entry) -> dict[str, Table]:
    shown = {}
    for cross in summary["cross_play"]:
        title, roles = f"Cross-play in {cross['market']}", summary["markets"][cross["market"]]["roles"]
        shown[f"{title}: the row's share of the pie against the column, and the deals"] = shares_table(cross)
        basis = "where walking away or a violation forfeits" if cross["differences"] else "by reward"
        shown[f"{title}: the ranking, {basis}"] = ranking_table(cross)
        shown[f"{title}: what the ranking allows for"] = advantages_table(cross, roles)
    return shown


def terminal_tables(summary: Entry, details: bool = True) -> dict[str, Table]:
    """The tables of scores in a command's output, by title."""
    shown = seed_tables(summary) | overall_tables(summary, details)
    if suite_results(summary):
        if details or "suite" not in summary:
            shown["Scores, with 95% intervals"] = suite_table(summary)
        return shown | _cross_play_tables(summary)
    for name, results in by_market(pooled_results(summary)).items():
        shown[f"Scores in {name}, with 95% intervals"] = results_table(results, brief=not details)
    shown |= _cross_play_tables(summary)
    for name, results in by_market(summary["results"]).items():
        if details and (measures := summary["markets"][name].get("measures")):
            header, rows, _ = measures_table(results, measures)
            shown[f"Measures in {name}"] = Table(header, [[Cell(cell.text) for cell in row] for row in rows[:-1]])
    return shown
