"""What an interview comes to: a summary, the party's side of the market file, and its guard's rules."""

import math
import random
import re
from typing import Any, NamedTuple

import numpy as np

from haggler.agents.brief.interview import Findings, in_words
from haggler.envs.games.multi_issue.game import MultiIssue, worths
from haggler.envs.games.multi_issue.issues import MAX_NUMBER, MAX_WEIGHT, OUTSIDE

POINTS = 1200  # about how many are at stake in all, so that whole weights lose little


class Brief(NamedTuple):
    summary: str  # Markdown
    market: dict[str, Any]
    guard: dict[str, Any]


def brief_from(market: MultiIssue, seat: int, found: Findings, paragraph: str = "") -> Brief:
    role, worth = market.roles[seat], dict(zip(market.issues, worths(market, seat), strict=True))
    spans = np.array([max(own.values()) - min(own.values()) for own in worth.values()])
    # Where worths are large, so is the scale, or the weights would round to 0 and 1.
    weights = found.estimator.priorities * max(POINTS, 100 * spans.max()) / np.where(spans, spans, 1)
    keys = market.model_dump(mode="json", exclude_defaults=True, exclude={"name"})
    side = {key: value for key, value in keys["sides"][role].items() if key in ("story", "worth")}
    side["weights"] = {
        name: min(MAX_WEIGHT, round(weight)) for name, weight in zip(market.issues, weights, strict=True)
    }
    if found.alternative:
        side["status_quo"] = {name: in_words(market, name, value) for name, value in found.alternative.items()}
    else:  # any deal is better than none
        side["outside_option"] = min(
            0, math.floor(sum(side["weights"][name] * min(worth[name].values()) for name in worth))
        )
    # Rewards are shares of both sides' points together, so the other side's grow by as much as this side's have.
    usual = [np.mean(market.party(seat).weights.get(name, market.party(seat).shuffled_weights or 1)) for name in worth]
    other, growth = market.roles[1 - seat], max(1, round(weights @ spans / max(1e-9, usual @ spans)))
    sides = {role: side, other: keys["sides"][other] | _scaled(market, 1 - seat, growth)}
    keys = {"game": market.game} | keys | {"role": role, "sides": keys["sides"] | sides}
    least = float(type(market).model_validate(keys).draw_side(seat, random.Random(0))[OUTSIDE])
    limits = {
        name: [
            in_words(market, name, v) for v, points in worth[name].items() if v == worst or points > worth[name][worst]
        ]
        for name, worst in found.worst.items()
    }
    terms = {name: _as_limit(market, name, allowed) for name, allowed in limits.items()}
    guard = {"format": 1, "min_value": least} | ({"terms": terms} if terms else {})
    return Brief(_summary(market, role, found, paragraph, least), keys, guard)


def _scaled(market: MultiIssue, seat: int, factor: int) -> dict[str, Any]:
    party = market.party(seat)

    def times(numbers: tuple[int, ...], most: int = MAX_WEIGHT) -> list[int]:
        return [max(-most, min(most, factor * number)) for number in numbers]

    outside = {"outside_option": times(party.outside_option, MAX_NUMBER)}
    if party.shuffled_weights:
        return outside | {"shuffled_weights": times(party.shuffled_weights)}
    return outside | {"weights": {name: times(party.weights.get(name, (1, 1))) for name in market.issues}}


def _as_limit(market: MultiIssue, name: str, allowed: list[str]) -> dict[str, Any]:
    issue = market.issues[name]
    if issue.options:
        return {"allowed": allowed}
    numbers = list(map(int, allowed))
    unbroken = numbers == list(range(numbers[0], numbers[-1] + 1, issue.step))
    return {"min": numbers[0], "max": numbers[-1]} if unbroken else {"allowed": numbers}


def _summary(market: MultiIssue, role: str, found: Findings, paragraph: str, least: float) -> str:
    lines = [f"# Brief for the {_plain(role)}", "", "This is private. Keep it from the other side.", ""]
    lines += [f"A model's summary: {_plain(paragraph)}", ""] if paragraph else []
    lines += [f"Priorities are each issue's share of what is at stake, estimated from {found.choices} choices.", ""]
    lines += ["| Issue | Priority | Likely range | Worst acceptable | Without this deal |", "|---|---|---|---|---|"]
    estimates = zip(market.issues, found.estimator.priorities, *found.estimator.interval(), strict=True)
    for name, priority, low, high in sorted(estimates, key=lambda row: -row[1]):
        worst, other = (
            _plain(in_words(market, name, values[name])) if name in values else ""
            for values in (found.worst, found.alternative)
        )
        lines.append(f"| {_plain(name)} | {priority:.0%} | {low:.0%} to {high:.0%} | {worst or 'any'} | {other} |")
    floor = f", or worth less than the deal elsewhere ({least:.12g} points)" if found.alternative else ""
    lines += ["", f"The negotiator will refuse any deal past those limits{floor}."]
    for question, answer in found.said.items():
        lines += ["", f"**{question}**", "", f"> {_plain(answer)}"]
    return "\n".join(lines) + "\n"


def _plain(text: str) -> str:
    """Text that Markdown will show as it is."""
    return re.sub(r"([\\`*_\[\]<>|#&])", r"\\\1", " ".join(text.split()))
