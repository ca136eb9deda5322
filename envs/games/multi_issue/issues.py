"""The issues and the sides of a multi-issue game, as its market file states them."""

import datetime
import re
from collections.abc import Sequence
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from haggler.configs.errors import suggest
from haggler.envs.duel.moves import Term
from haggler.envs.engine.keys import Real, Whole

MAX_ISSUES = 12
MAX_OPTIONS = 100
MAX_DEALS = 20_000
MAX_STORY_CHARACTERS = 4000
MAX_NUMBER = 10**9
MAX_WEIGHT = 10**6
NEITHER, BOTH = "neither", "both"
OUTSIDE, OWN, THEIRS = "outside option", "weight of ", "their weight of "  # names of facts; an issue's name follows
BELIEF, GIVE_AND_GET = "belief", "give-and-get"
T = TypeVar("T")


class _Frozen(dict[str, Any]):
    """Rules are the keys of caches, so their mappings must hash."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self.items()))


def as_words(value: object) -> object:
    """YAML reads yes, 30 and 2030-01-31 as other things than text."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None:
        raise ValueError("it is empty, or is null without quotes")
    return " ".join(str(value).split()) if isinstance(value, str | int | float | datetime.date) else value


def _checked_name(name: str) -> str:
    if not re.fullmatch(r"[^;=:,<>\[\]]{1,40}", name):
        raise ValueError("a name has 1 to 40 characters, and none of ; = : , < > [ ]")
    return name


def _checked_option(option: str) -> str:
    if not 0 < len(option) <= 80 or re.search(r"[;=]|,.*:|<\S*>", option):
        raise ValueError("an option has 1 to 80 characters, with no ; or =, no <tag>, and no colon after a comma")
    return option


def _as_range(value: object) -> object:
    return value if isinstance(value, list | tuple) else (value, value)


def _checked_range(ends: tuple[int, ...]) -> tuple[int, ...]:
    if len(ends) != 2 or ends[0] > ends[1]:
        raise ValueError("expected [lowest, highest]")
    return ends


Label = Annotated[str, BeforeValidator(as_words), AfterValidator(_checked_name)]
Option = Annotated[str, BeforeValidator(as_words), AfterValidator(_checked_option)]
Story = Annotated[str, Field(max_length=MAX_STORY_CHARACTERS), BeforeValidator(lambda text: as_words(text or ""))]
ByName = Annotated[dict[Label, T], AfterValidator(_Frozen)]
WholeNumber = Annotated[Whole, Field(ge=-MAX_NUMBER, le=MAX_NUMBER)]
IssueWeight = Annotated[Whole, Field(ge=0, le=MAX_WEIGHT)]
Range = Annotated[tuple[T, ...], AfterValidator(_checked_range), BeforeValidator(_as_range)]
Worth = Annotated[tuple[Annotated[Real, Field(ge=-MAX_NUMBER, le=MAX_NUMBER)], ...], Field(max_length=MAX_OPTIONS)]


def repeated(names: Sequence[str]) -> str | None:
    """The first name that a reply could not tell from an earlier one."""
    read = [name.casefold().rstrip(".") for name in names]
    return next((name for place, name in enumerate(names) if read[place] in read[:place]), None)


class Issue(BaseModel):
    """One of three kinds: a choice of `options`, a quantity `between` two ends, or units that the sides `split`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    options: Annotated[tuple[Option, ...], Field(max_length=MAX_OPTIONS)] | None = None
    between: Range[WholeNumber] | None = None
    split: Annotated[WholeNumber, Field(ge=1)] | None = None
    step: Annotated[WholeNumber, Field(ge=1)] = 1

    @property
    def values(self) -> range:
        low, high = self.between or (0, self.split or len(self.options or ()) - 1)
        return range(low, high + 1, self.step)

    def term(self, name: str) -> Term:
        return Term(name, self.values, self.options or ())

    def value_of(self, words: str) -> int | None:
        """An option or a number as a deal holds it, if this issue has it."""
        written = [option.casefold() for option in self.options or map(str, self.values)]
        return self.values[written.index(words.casefold())] if words.casefold() in written else None

    @model_validator(mode="before")
    @classmethod
    def _a_list_is_of_options(cls, value: object) -> object:
        if not isinstance(value, list | dict | Issue):
            raise ValueError("expected a list of options, {between: [lowest, highest]} or {split: units}")
        return {"options": value} if isinstance(value, list) else value

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(kind is not None for kind in (self.options, self.between, self.split)) != 1:
            raise ValueError("give one of options, between and split")
        if self.options and self.step != 1:
            raise ValueError("options have no step")
        if (self.values.stop - 1 - self.values.start) % self.step:
            raise ValueError(f"steps of {self.step} from {self.values.start} miss {self.values.stop - 1}")
        if len(self.values) < 2:
            raise ValueError("an issue needs two values or more")
        if twice := repeated(self.options or ()):
            raise ValueError(f"{twice!r} is there twice. An option with a comma needs quotes")
        return self


class Party(BaseModel):
    """What a deal is worth to one side: for each issue, a private weight times the public worth of its value."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True)

    story: Story = ""
    worth: ByName[Worth] = {}
    weights: ByName[Range[IssueWeight]] = {}
    shuffled_weights: tuple[IssueWeight, ...] = ()
    outside_option: Range[WholeNumber] = (0, 0)
    status_quo: ByName[Option] = {}  # a deal that holds if there is no other; it adds to the outside option

    @model_validator(mode="before")
    @classmethod
    def _is_a_mapping(cls, value: object) -> object:
        if not isinstance(value, dict | Party):
            raise ValueError("expected a side, with its keys indented under its name")
        return value

    def problem(self, issues: dict[str, Issue]) -> str | None:
        """The first way in which this side does not fit the issues, led by its key."""
        for key in ("worth", "weights", "status_quo"):
            for name in getattr(self, key):
                if name not in issues:
                    return f"{key}: {name!r} is not an issue{suggest(name, issues)}"
        if self.shuffled_weights and (self.weights or len(self.shuffled_weights) != len(issues)):
            return f"shuffled_weights: expected one for each of the {len(issues)} issues, and no `weights` beside them"
        for name, issue in issues.items():
            count = len(self.worth.get(name, ()))
            if issue.options and count != len(issue.options):
                return f"worth.{name}: expected a number for each of {' | '.join(issue.options)}, and found {count}"
            if count < 2 and (issue.between or name in self.worth):
                return f"worth.{name}: expected two numbers or more, from the lowest value to the highest"
            if self.status_quo and issue.value_of(self.status_quo.get(name, "")) is None:
                return f"status_quo.{name}: expected one of the issue's values"
        return None
