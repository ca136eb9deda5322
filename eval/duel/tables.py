"""Cross-play as rows of text, for the terminal and the report alike."""

from typing import Any

from haggler.eval.report.tables import Cell, Table, figure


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


def cross_play_tables(cross: dict[str, Any], roles: list[str]) -> dict[str, Table]:
    """Cross-play's tables for the terminal, by title."""
    title = f"Cross-play in {cross['market']}"
    return {
        f"{title}: the row's share of the pie against the column, and the deals": shares_table(cross),
        f"{title}: the ranking, where walking away or a violation forfeits": ranking_table(cross),
        f"{title}: what the ranking allows for": advantages_table(cross, roles),
    }
