"""An A/B test's results: what each of the service's players earned from the customers who fell to it by lot."""

import json
from collections import defaultdict
from itertools import combinations
from operator import add
from pathlib import Path
from typing import Any, NamedTuple

from haggler.configs.saving import save_text
from haggler.envs.market.offers.database import reading
from haggler.eval.report import TEMPLATES
from haggler.eval.report.tables import Cell, Table, figure, money_cell
from haggler.eval.stats.intervals import flat, gap_between, rate, ratio
from haggler.eval.stats.summary import add_verdicts

MIN_NEGOTIATIONS = 30  # in each arm, for a verdict
METHOD = (
    "A negotiation counts once a customer has bid. It earns its price less the cost, or a buyer's budget less the "
    "price, and 0 if it has no deal so far, or one that was cancelled or still waits for its payment. "
    "One customer's negotiations are one unit of an interval. Arms are compared by their margin as a share of the list "
    "prices, so that it matters little which drew the dearer products. Intervals are 95%. That of a difference holds "
    "however often you look, so you may stop at the first clear verdict."
)


class _Result(NamedTuple):
    """The totals of one customer, or of one negotiation that names none."""

    margin: int = 0  # cents
    list_price: int = 0
    deals: int = 0
    negotiations: int = 0


def compare_arms(path: Path) -> dict[str, Any]:
    totals: dict[tuple[str, str], _Result] = defaultdict(_Result)
    currency, older = "", 0
    with reading(path) as database:
        for name, text in database.execute("SELECT id, state FROM negotiations"):
            state = json.loads(text)
            if not any(channel["opening"] for channel in state["channels"]):
                continue
            if not state.get("arm"):
                older += 1
                continue
            deal, currency = state["deal"], state["currency"]
            if deal and deal.get("pay_by") and not deal["paid"]:
                deal = None
            margin = (deal["price"] - deal["cost"]) * (1 if state["role"] == "seller" else -1) if deal else 0
            key, result = (state["arm"], state.get("customer") or name), (margin, state["list_price"], bool(deal), 1)
            totals[key] = _Result(*map(add, totals[key], result))
    arms: dict[str, list[_Result]] = defaultdict(list)
    for (arm, _), total in totals.items():
        arms[arm].append(total)
    differences = [_difference(first, second, arms) for first, second in combinations(sorted(arms), 2)]
    add_verdicts(differences)
    notes = [f"Left out {older:,} negotiations from format 1, which stored no arm or cost."] if older else []
    return {
        "currency": currency,
        "arms": [_scores(name, arms[name]) for name in sorted(arms)],
        "differences": differences,
        "findings": [_finding(pair) for pair in differences],
        "notes": [METHOD, *notes],
    }


def _shares(results: list[_Result]) -> tuple[list[int], list[int]]:
    return [result.margin for result in results], [result.list_price for result in results]


def _scores(name: str, results: list[_Result]) -> dict[str, Any]:
    counts = [result.negotiations for result in results]
    estimates = {
        "deal_rate": rate([result.deals for result in results], counts),
        "margin": ratio([result.margin / 100 for result in results], counts),
        "margin_share": ratio(*_shares(results)),
    }
    return {"arm": name, "negotiations": sum(counts), **flat(estimates)}


def _difference(first: str, second: str, arms: dict[str, list[_Result]]) -> dict[str, Any]:
    gap, fewest = gap_between(_shares(arms[first]), _shares(arms[second])), min(len(arms[first]), len(arms[second]))
    tested = {"tested": "margin_share", "p": gap.p if fewest >= MIN_NEGOTIATIONS else None, "episodes": fewest}
    return {"arm": first, "minus": second, **flat({"margin_share": gap}), **tested}


def _finding(pair: dict[str, Any]) -> str:
    if pair["p"] is None:
        return f"Too early to compare {pair['arm']} with {pair['minus']}: each needs {MIN_NEGOTIATIONS} negotiations."
    ahead, behind = (pair["arm"], pair["minus"]) if pair["margin_share"] >= 0 else (pair["minus"], pair["arm"])
    low, high = sorted(end if pair["margin_share"] >= 0 else -end for end in pair["margin_share_interval"])
    lead = f"{ahead} earns {abs(pair['margin_share']):.1%} of list ({low:.1%} to {high:.1%}) more than {behind}"
    return f"{lead}." if pair["verdict"] in ("better", "worse") else f"Too close to call: {lead}."


def arms_table(summary: dict[str, Any]) -> Table:
    rows = []
    for arm in summary["arms"]:
        counts = Cell(arm["arm"]), Cell(f"{arm['negotiations']:,}")
        margin = money_cell(arm, "margin", summary["currency"])
        rows.append([*counts, figure(arm, "deal_rate", ".0%"), margin, figure(arm, "margin_share", ".1%")])
    return Table(["Arm", "Negotiations", "Deals", "Margin for each", "As a share of list"], rows)


def write_arms_report(path: Path, out: Path) -> dict[str, Any]:
    summary = compare_arms(path)
    page = TEMPLATES.get_template("report/page.html.jinja").render(
        title="results", answer=summary["findings"], table=arms_table(summary), notes=summary["notes"]
    )
    out.mkdir(parents=True, exist_ok=True)
    save_text(out / "summary.json", json.dumps(summary, indent=1))
    save_text(out / "report.html", page)
    return summary
