"""A duel's summary as rows of text, for the terminal and the report alike."""

from typing import Any

from haggler.eval.report.tables import Cell, Entries, Table, by_market, figure, results_table

Measures = dict[str, dict[str, Any]]
PLAYERS_ACROSS = 6  # in one table at the terminal


def measures_table(results: Entries, measures: Measures, role: str | None = None) -> Table:
    """A row for each measure that has a figure, and a column for each player."""
    columns = {result["player"]: result["by_role"].get(role) if role else result for result in results}
    entries = {name: entry for name, entry in columns.items() if entry}
    rows = [
        [Cell(measure["label"], measure["about"] * (role is None))]
        + [
            figure(entry, key, ".1%" if measure["is_rate"] else "z.3f") if key in entry else Cell("n/a")
            for entry in entries.values()
        ]
        for key, measure in measures.items()
        if any(entry.get(key) is not None for entry in entries.values())
    ]
    rows.append([Cell("Games"), *(Cell(str(entry["episodes"])) for entry in entries.values())])
    return Table(["Measure", *entries], rows if entries else [])


def ranking_table(cross: dict[str, Any]) -> Table:
    ranking, rows = cross["ranking"], []
    verdicts = {(pair["player"], pair["minus"]): pair["verdict"] for pair in cross["differences"]}
    for place, entry in enumerate(ranking, 1):
        following = ranking[place]["player"] if place < len(ranking) else ""
        unranked = Cell("unranked", "no deal links it" if entry["deals"] else "no deals")
        rows.append(
            [
                Cell(f"({place}) {entry['player']}"),
                unranked if entry["strength"] is None else figure(entry, "strength", "+z.2f"),
                Cell(verdicts.get((entry["player"], following), "")),
                figure(entry, "reward"),
                *(Cell(str(entry[key])) for key in ("deals", "walk_aways", "violations")),
                Cell(str(entry["episodes"]), f"{entry['void']} void" if entry["void"] else ""),
            ]
        )
    return Table(
        ["Player", "Strength", "Against the next", "Reward", "Deals", "Walked away", "Violations", "Games"], rows
    )


def advantages_table(cross: dict[str, Any], roles: list[str]) -> Table:
    names = {"first_mover": "Speaking first", "role": f"Being the {roles[0]}"}
    rows = [[Cell(name), figure(cross, key, "+z.2f")] for key, name in names.items() if cross[key] is not None]
    return Table(["Advantage", "Strength"], rows)


def pair_grid(cross: dict[str, Any]) -> tuple[list[str], list[list[dict[str, Any] | None]]]:
    """The players in order of rank, and each one's entry against each."""
    players = [entry["player"] for entry in cross["ranking"]]
    pairs = {(pair["player"], pair["opponent"]): pair for pair in cross["pairs"]}
    return players, [[pairs.get((player, opponent)) for opponent in players] for player in players]


def shares_table(cross: dict[str, Any]) -> Table:
    def cell(pair: dict[str, Any] | None) -> Cell:
        if pair is None:
            return Cell("")
        return Cell(figure(pair, "share", "z.0%").text, f"{pair['deals']} of {pair['episodes']}")

    players, grid = pair_grid(cross)
    rows = [[Cell(f"({n + 1}) {players[n]}"), *map(cell, pairs)] for n, pairs in enumerate(grid)]
    return Table(["Player", *(f"({n + 1})" for n in range(len(players)))], rows)


def for_terminal(summary: dict[str, Any]) -> dict[str, Table]:
    """By title."""
    shown, crossed = {}, {cross["market"]: cross for cross in summary["cross_play"]}
    for name, results in by_market(summary["results"]).items():
        market = summary["markets"][name]
        for start in range(0, len(results), PLAYERS_ACROSS):
            header, rows, _ = measures_table(results[start : start + PLAYERS_ACROSS], market["measures"])
            title = f"Measures in {name}" + f", from player {start + 1}" * bool(start)
            shown[title] = Table(header, [[Cell(cell.text) for cell in row] for row in rows[:-1]])
        if cross := crossed.get(name):
            shown[f"Cross-play in {name}: the row's share of the pie against the column, and the deals"] = shares_table(
                cross
            )
            shown[f"Cross-play in {name}: the ranking, where walking away or a violation forfeits"] = ranking_table(
                cross
            )
            shown[f"Cross-play in {name}: what the ranking allows for"] = advantages_table(cross, market["roles"])
        shown[f"Scores against the scripts of {name}, with 95% intervals"] = results_table(results)
    return shown
