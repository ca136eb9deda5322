"""The interview: aims, trade-offs, the other side's view, and then what the party would do without a deal."""

import json
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, TypeAdapter, ValidationError

from haggler.agents.brief.interviewer import Interviewer
from haggler.agents.brief.preferences import Estimator, TradeOff
from haggler.configs.errors import InputError, describe
from haggler.configs.saving import save_text
from haggler.envs.engine.dialect import as_text
from haggler.envs.games.multi_issue.game import MultiIssue, worths

QUESTIONS = 12
MAX_ANSWER_CHARACTERS = 2000
TRUST_IN_WORDS = 0.3  # a model's reading of an open answer counts for far less than a choice
CHOICES = {"1": 1.0, "2": 0.0, "=": 0.5}
AIMS = "What do you need from this deal, and why?"
THEIR_VIEW = "What do you think matters most to the other side, and what would they find hard to accept?"
ELSEWHERE = "Without this deal, could you get one elsewhere? (yes or no)"
_SETUP = TypeAdapter(tuple[MultiIssue, bool, int])
Reader = Callable[[str], str]  # gives an answer's standard form, or raises ValueError with advice


class Answers(BaseModel):
    """An interview so far. Its questions follow from its answers, so these are enough to resume it."""

    format: Literal[1] = 1
    setup: str  # JSON: the market's keys, whether a model took part, and the number of questions
    answers: list[str] = []


class AnswerLog:
    """Gives back the answers that a file holds, and then saves each new one at once."""

    def __init__(self, path: Path, market: MultiIssue, with_model: bool, questions: int) -> None:
        self.path, self._place = path, 0
        self.stored = Answers(setup=json.dumps([market.model_dump(mode="json"), with_model, questions]))
        if not path.exists():
            return
        try:
            self.stored = Answers.model_validate_json(path.read_bytes())
            setup = _SETUP.validate_json(self.stored.setup)
        except ValidationError as error:
            raise InputError(f"{path}: {describe(error)}") from None
        if setup != (market, with_model, questions):
            raise InputError(f"{path} is from an interview with other settings; choose another --out")

    def next(self, get: Callable[[], str], fits: Callable[[str], bool]) -> str:
        """The next stored answer, or else what `get` gives."""
        answers = self.stored.answers
        if self._place == len(answers):
            answers.append(get())
            save_text(self.path, self.stored.model_dump_json())
        self._place += 1
        if not fits(answer := answers[self._place - 1]):
            raise InputError(f"{self.path}: answer {self._place} does not fit its question; delete from there on")
        return answer

    def check_all_used(self) -> None:
        if self._place < len(self.stored.answers):
            raise InputError(f"{self.path}: no question is left for answer {self._place + 1}; delete from there on")


@dataclass
class Findings:
    estimator: Estimator
    said: dict[str, str] = field(default_factory=dict)  # by open question
    choices: int = 0
    alternative: dict[str, int] = field(default_factory=dict)  # the terms that it has without this deal; may be empty
    worst: dict[str, int] = field(default_factory=dict)  # the worst value that it can accept, for issues that have one

    @property
    def so_far(self) -> str:
        return "\n".join(
            f"Asked: {asked}\nThey said: <said>{as_text(said)}</said>" for asked, said in self.said.items()
        )


class Interview:
    def __init__(
        self,
        market: MultiIssue,
        seat: int,
        ask: Callable[[str, Reader], str],
        log: AnswerLog,
        model: Interviewer | None,
    ) -> None:
        if all(len(set(worth.values())) == 1 for worth in worths(market, seat)):
            raise InputError(f"{market.name}: sides.{market.roles[seat]}.worth: every deal is worth the same")
        self.market, self.ask, self.log, self.model = market, ask, log, model
        self.findings = Findings(Estimator(market, seat))

    def run(self, questions: int = QUESTIONS) -> Findings:
        found, names = self.findings, list(self.market.issues)
        if self.model and (aims := self._open(self.model, AIMS)):
            found.estimator.observe_ranking(self._ranking(self.model, aims), TRUST_IN_WORDS)
        self.trade_offs(questions)
        if self.model:
            self._open(self.model, THEIR_VIEW)
        if self._one_of(("yes", "no"), ELSEWHERE, yes_or_no) == "yes":
            for name in names:
                found.alternative[name] = int(self._value(name, f"What would {name} be there?", optional=False))
        for name in names:
            if worst := self._value(name, f"What is the worst {name} that you could ever accept?", optional=True):
                found.worst[name] = int(worst)
        self.log.check_all_used()
        return found

    def trade_offs(self, count: int) -> None:
        found = self.findings
        while found.choices < count and (question := found.estimator.next_question()):
            found.choices += 1
            choice = self._choice(f"({found.choices}/{count}) {self._asked(question)}")
            found.estimator.observe(question, CHOICES[choice])

    def _one_of(self, allowed: Container[str], question: str, read: Reader) -> str:
        return self.log.next(lambda: self.ask(question, read), lambda answer: answer in allowed)

    def _ranking(self, model: Interviewer, aims: str) -> list[int]:
        """The model's reading is kept as an answer is, so that a resumed interview asks the same questions."""
        names = list(self.market.issues)
        places = set(map(str, range(len(names))))
        ranked = self.log.next(
            lambda: " ".join(map(str, model.ranking(aims, names))), lambda answer: set(answer.split()) <= places
        )
        return list(map(int, ranked.split()))

    def _open(self, model: Interviewer, question: str) -> str:
        def get() -> str:
            return self.ask(model.worded(question, self.findings.so_far), str)[:MAX_ANSWER_CHARACTERS]

        if said := self.log.next(get, lambda answer: len(answer) <= MAX_ANSWER_CHARACTERS):
            self.findings.said[question] = said
        return said

    def _asked(self, question: TradeOff) -> str:
        """Always in the code's own words, since a model could change a number."""
        names = list(self.market.issues)

        def package(gained: int) -> str:
            values = (
                (names[step.issue], step.better if place == gained else step.worse)
                for place, step in enumerate(question)
            )
            return " and ".join(f"{name} {in_words(self.market, name, value)}" for name, value in values)

        return f"All else equal, which would you rather have?\n  1. {package(0)}\n  2. {package(1)}"

    def _choice(self, question: str) -> str:
        guess = ""  # a model can misread, so the party confirms its reading

        def read(text: str) -> str:
            nonlocal guess
            choice = text.rstrip(".)") if text else guess
            if choice in CHOICES:
                return choice
            guess = self.model.choice(question, text) if self.model and text else ""
            advice = "Type 1 or 2, or = if they are about equal."
            raise ValueError(f"If you mean {guess}, press Enter. {advice}" if guess else advice)

        return self._one_of(CHOICES, question, read)

    def _value(self, name: str, question: str, optional: bool) -> str:
        issue = self.market.issues[name]
        steps = f", in steps of {issue.step}" if issue.step > 1 else ""
        values = " | ".join(issue.options or [f"{issue.values[0]} to {issue.values[-1]}{steps}"])

        def read(text: str) -> str:
            for words in (text, text.removeprefix("$").replace(",", "")):
                if (value := issue.value_of(" ".join(words.split()))) is not None:
                    return str(value)
            if optional and text.casefold() in ("", "any", "none"):
                return ""
            raise ValueError(f"Type one of: {values}.")

        allowed = set(map(str, issue.values))
        if optional:
            return self._one_of(allowed | {""}, f"{question} ({values}; or nothing, for no limit)", read)
        return self._one_of(allowed, f"{question} ({values})", read)


def in_words(market: MultiIssue, name: str, value: int) -> str:
    options = market.issues[name].options
    return options[value] if options else str(value)


def yes_or_no(text: str) -> str:
    if (answer := {"y": "yes", "n": "no"}.get(word := text.casefold().rstrip(".!"), word)) not in ("yes", "no"):
        raise ValueError("Type yes or no.")
    return answer
