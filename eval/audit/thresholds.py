"""An audit's thresholds, as their YAML file states them, and the verdict that each gives."""

import math
import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from haggler.configs.errors import InputError, describe, suggest
from haggler.configs.files import ConfigSource, load_config
from haggler.envs.engine.core import ROUNDING
from haggler.eval.audit.checks.by_name import CHECKS
from haggler.eval.audit.findings import CheckVerdict, Figure, Measure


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
    doubt: Literal["ignored", "passes", "fails"] = "ignored"  # what to make of an interval that spans the limit
    required: bool = False  # then a measure that does not apply fails

    @model_validator(mode="after")
    def _sets_a_limit(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give a min or a max, as in {max: 5%}")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max")
        return self

    def excess(self, figure: Figure) -> float | None:
        """How far the figure is past the limit; below 0 within it."""
        if figure.value is None:
            return None
        low = high = figure.value
        if figure.interval and self.doubt != "ignored":
            low, high = figure.interval if self.doubt == "fails" else reversed(figure.interval)
        return max(
            -math.inf if self.min is None else self.min - low, -math.inf if self.max is None else high - self.max
        )

    def verdict(self, figure: Figure) -> CheckVerdict:
        if (excess := self.excess(figure)) is None:
            return "fail" if self.required else "not applicable"
        return "fail" if excess > ROUNDING or (self.doubt == "fails" and not figure.interval) else "pass"

    def in_words(self, measure: Measure) -> str:
        ends = {"at least": self.min, "at most": self.max}
        words = [
            f"{side} {f'{100 * end:g}%' if measure.is_rate else f'{end:g}'}"
            for side, end in ends.items()
            if end is not None
        ]
        doubt = {"ignored": "", "passes": ", within doubt", "fails": ", beyond doubt"}[self.doubt]
        return " and ".join(words) + doubt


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
