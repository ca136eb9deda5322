"""A summary's figures as rows of text, for the terminal and the report alike."""

from typing import Any, NamedTuple

COLUMNS = {
    "graded_share": "Graded share",
    "share_of_optimum": "Plain share",
    "reward": "Reward",
    "deal_rate": "Deals",
    "violation_rate": "Violations",
}


class Cell(NamedTuple):
    text: str
    detail: str = ""


class Table(NamedTuple):
    header: list[str]
    rows: list[list[Cell]]


def results_table(summary: dict[str, Any]) -> Table:
    """A column with no figure at all, such as a share in a market too large to solve, is left out."""
    results = summary["results"]
    keys = [key for key in COLUMNS if any(result[key] is not None for result in results)]
    rows = [
        [
            Cell(result["player"], result["setup"]),
            *(_figure(result, key, ".1%" if key.endswith("_rate") else "z.3f") for key in keys),
            Cell(str(result["episodes"]), f"{result['void']} void" if result["void"] else ""),
        ]
        for result in results
    ]
    return Table(["Player", *(COLUMNS[key] for key in keys), "Games"], rows)


def differences_table(summary: dict[str, Any]) -> Table:
    differences = summary["differences"]
    key = "graded_share" if all(pair["graded_share"] is not None for pair in differences) else "reward"
    rows = [
        [
            Cell(pair["player"]),
            Cell(pair["minus"]),
            _figure(pair, key, "+z.3f"),
            Cell(_verdict(pair[f"{key}_interval"])),
        ]
        for pair in differences
    ]
    return Table(["Player", "Against", f"Difference in {COLUMNS[key].lower()}", "Verdict"], rows)


def _figure(entry: dict[str, Any], key: str, style: str) -> Cell:
    if entry[key] is None:
        return Cell("n/a")
    interval = entry[f"{key}_interval"]
    return Cell(format(entry[key], style), " to ".join(format(end, style) for end in interval or ()))


def _verdict(interval: tuple[float, float] | None) -> str:
    if interval is None or interval[0] <= 0 <= interval[1]:
        return "too close to call"
    return "better" if interval[0] > 0 else "worse"
