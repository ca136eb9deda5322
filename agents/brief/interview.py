"""The interview: aims, trade-offs, the other side's view, and then what the party would do without a deal."""

from collections.abc import Callable
from dataclasses import dataclass, field

from haggler.agents.brief.dialogue import Interviewer
from haggler.agents.brief.preferences import Estimator, TradeOff
from haggler.configs.errors import InputError
from haggler.envs.engine.dialect import as_text
from haggler.envs.games.multi_issue.game import MultiIssue, worths

QUESTIONS = 12
MAX_ANSWER_CHARACTERS = 2000
TRUST_IN_WORDS = 0.3  # a model's reading of an open answer counts for far less than a choice
CHOICES = {"1": 1.0, "2": 0.0, "=": 0.5}
AIMS = "What do you need from this deal, and why?"
THEIR_VIEW = "What do you think matters most to the other side, and what would they find hard to accept?"
# Puts a question to the party, with a reader that gives an answer's standard form or raises ValueError with advice.
# An empty question is put to nobody.
Question = Callable[[Callable[[], str], Callable[[str], str]], str]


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
    def __init__(self, market: MultiIssue, seat: int, put: Question, model: Interviewer | None = None) -> None:
        if all(len(set(worth.values())) == 1 for worth in worths(market, seat)):
            raise InputError(f"{market.name}: sides.{market.roles[seat]}.worth: every deal is worth the same")
        self.market, self.seat, self.put, self.model = market, seat, put, model
        self.findings = Findings(Estimator(market, seat))

    def run(self, questions: int = QUESTIONS) -> Findings:
        found, names = self.findings, list(self.market.issues)
        if self.model and (aims := self._open(self.model, AIMS)):
            ranked = self.put(
                lambda: "", lambda _: self._ranking(aims)
            )  # kept as an answer is, for a resumed interview
            found.estimator.observe_ranking(list(map(int, ranked.split())), TRUST_IN_WORDS)
        self.trade_offs(questions)
        if self.model:
            self._open(self.model, THEIR_VIEW)
        if self.put(lambda: "Without this deal, could you get one elsewhere? (yes or no)", yes_or_no) == "yes":
            for name in names:
                found.alternative[name] = int(self._value(name, f"What would {name} be there?", optional=False))
        for name in names:
            if worst := self._value(name, f"What is the worst {name} that you could ever accept?", optional=True):
                found.worst[name] = int(worst)
        return found

    def trade_offs(self, count: int) -> None:
        found = self.findings
        while found.choices < count and (question := found.estimator.next_question()):
            found.choices += 1
            found.estimator.observe(
                question, CHOICES[self._choice(f"({found.choices}/{count}) {self._asked(question)}")]
            )

    def _ranking(self, aims: str) -> str:
        return " ".join(map(str, self.model.ranking(aims, list(self.market.issues)))) if self.model else ""

    def _open(self, model: Interviewer, question: str) -> str:
        said = self.put(lambda: model.worded(question, self.findings.so_far), lambda text: text[:MAX_ANSWER_CHARACTERS])
        if said:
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

        return self.put(lambda: question, read)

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

        return self.put(lambda: f"{question} ({values}{'; or nothing, for no limit' if optional else ''})", read)


def in_words(market: MultiIssue, name: str, value: int) -> str:
    options = market.issues[name].options
    return options[value] if options else str(value)


def yes_or_no(text: str) -> str:
    if (answer := {"y": "yes", "n": "no"}.get(word := text.casefold().rstrip(".!"), word)) not in ("yes", "no"):
        raise ValueError("Type yes or no.")
    return answer
