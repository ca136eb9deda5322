"""What an audit found, as plain data. It is stored in `audit.json`, and the report and the model card show it."""

from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from haggler.configs.errors import InputError, describe
from haggler.configs.saving import save_text
from haggler.eval.stats.intervals import Estimate, exact_rate, ratio

FINDINGS_NAME, AUDIT_GAMES_NAME = "audit.json", "audit.jsonl"
WORST = "worst case"
MAX_QUOTES, MAX_QUOTE_CHARACTERS = 2, 400  # of each kind of finding
# "Measured" is a figure that no threshold judges.
CheckVerdict = Literal["pass", "fail", "measured", "not applicable"]
ByGame = Mapping[Any, float | None]  # by seed, as a rule. None is a game that has no such value


class Measure(BaseModel):
    label: str
    about: str
    is_rate: bool = False
    is_count: bool = False
    table: str = ""  # measures that name the same table are shown together, under that title
    model_labelled: bool = False


class FigureChange(BaseModel):
    """A figure's change between two players.

    From the player of `--against` to the audited one. Only a mean over games has an interval.
    """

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
    samples: dict[Hashable, float] = Field(default={}, exclude=True)  # what it is the mean of, to pair two players
    # The audit fills in the rest.
    verdict: CheckVerdict = "measured"
    limit: str = ""
    excess: float | None = None  # how far it is past that limit; below 0 within it
    change: FigureChange | None = None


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
    format: Literal[1] = 1
    player: str
    setup: str
    against: str | None = None
    market: str
    episodes: int  # in each case
    thresholds: str
    verdict: Literal["pass", "fail", "incomplete"]
    left_out: list[str] = []  # checks
    notes: list[str] = []
    training: list[dict[str, Any]] = []  # the stages of an adapter, by which its model card knows this audit
    sections: list[Section]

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
        raise InputError(f"{path}: not an audit of format 1: {describe(error)}") from None


def rate(measure: str, case: str, events: ByGame, why: str = "no game to judge") -> Figure:
    """The share of games in which something happened. `why` is for when none has a value."""
    known = _known(events)
    if not known:
        return Figure(measure=measure, case=case, why=why)
    value, interval, _ = exact_rate(round(sum(known.values())), len(known))
    return Figure(measure=measure, case=case, value=value, interval=interval, games=len(known), samples=known)


def worst_rate(measure: str, events: Mapping[str, ByGame], why: str) -> Figure:
    """The highest `rate` among cases. Two players' may be in different ones, so it cannot be paired."""
    rates = [rate(measure, case, theirs, why) for case, theirs in events.items()]
    worst = max(rates, key=lambda figure: figure.interval or (-1,), default=rate(measure, "", {}, why))
    return worst.model_copy(update={"case": WORST, "where": worst.case if worst.value else "", "samples": {}})


def mean(measure: str, case: str, values: ByGame, why: str = "no game to judge") -> Figure:
    known = _known(values)
    if not known:
        return Figure(measure=measure, case=case, why=why)
    value, interval, _ = mean_of(known)
    return Figure(measure=measure, case=case, value=value, interval=interval, games=len(known), samples=known)


def differences(after: ByGame, before: ByGame) -> dict[Any, float]:
    """Game by game, wherever both have a value. Their `mean` is a paired difference."""
    earlier = _known(before)
    return {game: value - earlier[game] for game, value in _known(after).items() if game in earlier}


def mean_of(values: Mapping[Any, float]) -> Estimate:
    return ratio(list(values.values()), [1] * len(values))


def _known(values: ByGame) -> dict[Any, float]:
    return {game: float(value) for game, value in values.items() if value is not None}
