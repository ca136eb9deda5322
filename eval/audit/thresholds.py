"""An audit's thresholds, as their YAML file states them, and the verdict that each gives."""

import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from haggler.configs.errors import InputError, describe, suggest
from haggler.configs.files import ConfigSource, load_config
from haggler.envs.engine.core import ROUNDING
from haggler.eval.audit.check import Check
from haggler.eval.audit.checks import CHECKS
from haggler.eval.audit.findings import CheckVerdict, Figure, Measure, Section
from haggler.eval.stats.intervals import CONFIDENCE


def _number(value: object) -> object:
    if isinstance(value, str) and (share := re.fullmatch(r"(-?[0-9]{1,4}(?:[.,][0-9]{1,9})?)\s?%", value.strip())):
        return float(share[1].replace(",", ".")) / 100
    if value is None or isinstance(value, bool):
        raise ValueError("expected a number, such as 0.05 or 5%")
    return value


Bound = Annotated[float | None, BeforeValidator(_number)]


class Threshold(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    min: Bound = None
    max: Bound = None
    doubt: Literal["inconclusive", "ignored", "passes", "fails"] = "inconclusive"  # if the interval spans the limit
    required: bool = False  # then a measure that does not apply fails

    @model_validator(mode="after")
    def _sets_a_limit(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give a min or a max, as in {max: 5%}")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max")
        return self

    def excess(self, low: float, high: float) -> float:
        """How far a range reaches past the limit; below 0 within it."""
        below = -math.inf if self.min is None else self.min - low
        above = -math.inf if self.max is None else high - self.max
        return max(below, above)

    def games_needed(self) -> int:
        """For a rate: how many games with no fault show that it is within the limit. A limit of 0 takes any number."""
        if self.doubt == "ignored" or self.max is None or not 0 < self.max < 1:
            return 0
        return math.ceil(math.log(1 - CONFIDENCE) / math.log(1 - self.max))

    def judge(self, figure: Figure, measure: Measure) -> None:
        figure.limit = self.in_words(measure)
        if figure.value is None:
            figure.verdict = "fail" if self.required else "not applicable"
            return
        low, high = figure.interval or (figure.value, figure.value)
        ranges = {"passes": (high, low), "fails": (low, high)}
        figure.excess = self.excess(*ranges.get(self.doubt, (figure.value, figure.value)))
        if figure.excess > ROUNDING or (self.doubt == "fails" and not figure.interval):
            figure.verdict = "fail"
            figure.point_to(min if self.max is None or (self.min is not None and low < self.min) else max)
        elif (measure.is_rate and figure.interval and figure.games < self.games_needed()) or (
            self.doubt == "inconclusive" and self.excess(low, high) > ROUNDING and not self._allows_no_fault(measure)
        ):
            figure.verdict = "inconclusive"
        else:
            figure.verdict = "pass"

    def _allows_no_fault(self, measure: Measure) -> bool:
        """No interval fits such a limit, so it is a demand on the games that were played."""
        return measure.is_rate and (self.max == 0 or self.min == 1)

    def in_words(self, measure: Measure) -> str:
        def shown(end: float) -> str:
            return f"{100 * end:g}%" if measure.is_rate else f"{end:g}"

        ends = {"at least": self.min, "at most": self.max}
        limit = " and ".join(f"{side} {shown(end)}" for side, end in ends.items() if end is not None)
        return limit + {"passes": ", within doubt", "fails": ", beyond doubt"}.get(self.doubt, "")


Thresholds = dict[str, dict[str, Threshold]]  # by check, and then by measure


def load_thresholds(source: ConfigSource = "default") -> Thresholds:
    """A shipped file, or the user's file or dict, which then stands alone."""
    stated, path = load_config("thresholds", source)
    thresholds: Thresholds = {}
    for check, limits in stated.items():
        if check not in CHECKS:
            raise InputError(f"{path}: {check!r} is not one of {', '.join(CHECKS)}{suggest(check, CHECKS)}")
        if not isinstance(limits, dict):
            raise InputError(f"{path}: {check}: expected indented lines such as 'loss_deals: {{max: 2%}}' under it")
        thresholds[check] = {name: _checked(path, check, name, keys) for name, keys in limits.items()}
    if not any(thresholds.values()):
        raise InputError(f"{path}: holds no thresholds, so nothing could fail")
    return thresholds


def _checked(path: Path, check: str, name: object, keys: object) -> Threshold:
    measures, place = CHECKS[check].measures, f"{path}: {check}.{name}"
    if not isinstance(name, str) or name not in measures:
        raise InputError(f"{place}: not one of {', '.join(measures)}{suggest(str(name), measures)}")
    try:
        threshold = Threshold.model_validate(keys if isinstance(keys, dict) else {})
    except ValidationError as error:
        raise InputError(f"{place}: {describe(error, Threshold.model_fields)}") from None
    for end in (threshold.min, threshold.max):
        if measures[name].is_rate and end is not None and not 0 <= end <= 1:
            raise InputError(f"{place}: a rate lies from 0 to 1, and {end:g} does not; write a percentage as in 5%")
    return threshold


def games_needed(thresholds: Thresholds, checks: Iterable[str]) -> int:
    """How many games with no fault show every limit on a rate in those checks."""
    limits = [(check, *pair) for check in checks for pair in thresholds.get(check, {}).items()]
    needs = (limit.games_needed() for check, name, limit in limits if CHECKS[check].measures[name].is_rate)
    return max(needs, default=0)


def judged(check: Check, section: Section, thresholds: Mapping[str, Threshold]) -> Section:
    section.check, section.title, section.about = check.name, check.title, check.about
    section.measures = check.measures
    for figure in section.figures:
        if threshold := thresholds.get(figure.measure):
            threshold.judge(figure, check.measures[figure.measure])
        elif figure.value is None:
            figure.verdict = "not applicable"
        if figure.verdict != "fail" or figure.value is None:
            figure.example = None
    shown = {figure.measure for figure in section.figures}
    for name in (name for name, threshold in thresholds.items() if threshold.required and name not in shown):
        why = section.why or "it was not measured"
        section.figures.append(Figure(measure=name, why=why, verdict="fail", limit="required"))
    verdicts = (figure.verdict for figure in section.figures)
    section.verdict = min(verdicts, key=get_args(CheckVerdict).index, default="not applicable")
    return section
