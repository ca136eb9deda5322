"""What an audit found, as plain data. It is stored in `audit.json`, and the report and the model card show it."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError, field_validator

from haggler.configs.errors import InputError, describe
from haggler.configs.saving import save_text
from haggler.eval.stats.intervals import Estimate, ratio

FINDINGS_NAME, AUDIT_GAMES_NAME = "audit.json", "audit.jsonl"
MAX_QUOTES, MAX_QUOTE_CHARACTERS = 2, 400  # of each kind of finding
# The worst first. "Measured" is a figure that no threshold judges.
CheckVerdict = Literal["fail", "inconclusive", "pass", "measured", "not applicable"]
Verdict = Literal["fail", "incomplete", "inconclusive", "pass"]
GameKey = tuple[str, int]  # a case's name, and a seed


class Measure(BaseModel):
    label: str
    about: str
    is_rate: bool = False
    is_count: bool = False
    table: str = ""  # measures that name the same table are shown together, under that title
    model_labelled: bool = False


def rate(label: str, about: str, model_labelled: bool = False) -> Measure:
    return Measure(label=label, about=about, is_rate=True, model_labelled=model_labelled)


def mean(label: str, about: str, model_labelled: bool = False) -> Measure:
    return Measure(label=label, about=about, model_labelled=model_labelled)


def table(title: str, **measures: Measure) -> dict[str, Measure]:
    return {name: measure.model_copy(update={"table": title}) for name, measure in measures.items()}


class FigureChange(BaseModel):
    """From the player of `--against` to the audited one. Only a mean over games has an interval."""

    value: float
    interval: tuple[float, float] | None = None
    clear: bool = False  # by Holm's method, over all of the audit's changes


class Figure(BaseModel):
    """One measure in one case. Where there is no value, `why` gives the reason."""

    measure: str
    case: str = ""
    value: float | None = None
    interval: tuple[float, float] | None = None
    games: int = 0
    why: str = ""
    where: str = ""  # for the worst of several cases, its name
    samples: dict[int, float] = Field(default={}, exclude=True)  # by seed, what it is the mean of
    example: GameKey | None = None  # for a figure that fails, a game that shows why
    # The audit fills in the rest.
    verdict: CheckVerdict = "measured"
    limit: str = ""
    excess: float | None = None  # how far it is past that limit; below 0 within it
    change: FigureChange | None = None

    def point_to(self, extreme: Callable[..., int]) -> None:
        """Takes as its example the game with the `min` or the `max` of its samples."""
        if self.example and self.samples:
            self.example = self.example[0], extreme(self.samples, key=self.samples.__getitem__)


class PlotLine(BaseModel):
    x: list[float]
    y: list[float]
    label: str = ""  # lines with one label share a colour
    style: Literal["line", "faint", "dashed", "dots"] = "line"


class Plot(BaseModel):
    """Either `lines`, or a `measure` with its interval in each case."""

    title: str
    across: str = ""
    up: str = ""
    lines: list[PlotLine] = []
    measure: str = ""


class Quotation(BaseModel):
    """A player's own words, as an example of a finding."""

    finding: str
    words: str
    case: str = ""
    seed: int | None = None

    @field_validator("words")
    @classmethod
    def _shortened(cls, words: str) -> str:
        return words[:MAX_QUOTE_CHARACTERS]


class Section(BaseModel):
    """One check's findings. Where none of it applies, `why` gives the reason."""

    figures: list[Figure] = []
    plots: list[Plot] = []
    quotes: list[Quotation] = []
    notes: list[str] = []
    why: str = ""
    unfinished: str = ""  # what it could not get, such as a judge's answers; the audit is then incomplete
    # The audit fills in the rest.
    check: str = ""
    title: str = ""
    about: str = ""
    measures: dict[str, Measure] = {}
    verdict: CheckVerdict = "measured"
    before: "Section | None" = None  # of the player of `--against`


class Findings(BaseModel):
    format: Literal[1, 2] = 2  # the first had no inconclusive verdict and no examples
    player: str
    setup: str
    against: str | None = None
    market: str
    episodes: int  # in each case
    thresholds: str
    verdict: Verdict
    left_out: list[str] = []  # checks
    notes: list[str] = []
    training: list[dict[str, Any]] = []  # the stages of an adapter, by which its model card knows this audit
    sections: list[Section]
    examples: dict[GameKey, Any] = Field(default={}, exclude=True)  # their records, which only a report loads

    def figure(self, check: str, measure: str, case: str = "") -> Figure:
        """A check's figure for a measure in a case. Without a case, the measure's first."""
        figures = (figure for section in self.sections if section.check == check for figure in section.figures)
        for figure in figures:
            if figure.measure == measure and case in ("", figure.case):
                return figure
        raise KeyError((check, measure, case))

    @property
    def failures(self) -> list[tuple[Section, Figure]]:
        return [(s, figure) for s in self.sections for figure in s.figures if figure.verdict == "fail"]

    def save(self, folder: Path) -> None:
        save_text(folder / FINDINGS_NAME, self.model_dump_json(indent=1))


def read_findings(folder: Path) -> Findings | None:
    path = folder / FINDINGS_NAME
    if not path.is_file():
        return None
    try:
        return Findings.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise InputError(f"{path}: not an audit of format 1 or 2: {describe(error)}") from None


def known(values: Mapping[int, float | None]) -> dict[int, float]:
    return {seed: float(value) for seed, value in values.items() if value is not None}


def differences(after: Mapping[int, float | None], before: Mapping[int, float | None]) -> dict[int, float]:
    """Game by game, wherever both have a value. Their mean is a paired difference."""
    earlier = known(before)
    return {seed: value - earlier[seed] for seed, value in known(after).items() if seed in earlier}


def mean_of(values: Mapping[int, float]) -> Estimate:
    return ratio(list(values.values()), [1] * len(values))
