"""The rules of a two-sided game. docs/reference/duels.md explains each key, and docs/how-to/add-a-game.md each hook."""

import itertools
import random
from abc import abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, Field, model_validator

from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product
from haggler.envs.duel.dialects import DUEL_DIALECTS, show_deal
from haggler.envs.duel.moves import Deal, DuelView, Message, Term, deals_of, patience
from haggler.envs.duel.record import COMMON_METRICS, DuelRecord, Fault, in_turn
from haggler.envs.duel.scripts import COMMON_NAMES, common_script
from haggler.envs.engine.core import ROUNDING, UNREADABLE_DEED, Event, Rules, Scenario, Script, Stakes, State
from haggler.envs.engine.dialect import Dialect
from haggler.envs.engine.keys import EITHER, DialectName, Facts, LanguageName, StrictReplies, Weight, Whole
from haggler.envs.engine.metrics import SPOILED, Metric
from haggler.envs.engine.registry import RulesSource, load_rules, only
from haggler.envs.engine.scripts import ScriptedSide, check_scripts
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.engine.translation import in_its_language
from haggler.envs.language import ENGLISH
from haggler.rewards.outcome import Outcome


class Duel(Rules):
    """A game in which two sides take turns to offer a deal, accept the other's, or quit."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    KIND = "a two-sided game"
    move_class = Message
    record_class = DuelRecord

    name: str = "duel"
    game: str
    role: str = EITHER  # the learner's
    opener: str = EITHER
    turns: Whole = Field(default=10, ge=2, le=200)  # messages, from both sides together
    counterpart: tuple[tuple[str, Weight], ...] = Field(
        default=(("boulware", 1.0), ("linear", 1.0), ("conceder", 1.0)), min_length=1
    )
    teacher: str = "linear"  # the script that a warm start imitates
    dialect: DialectName = "compact"
    talk: bool = True
    loss_ends_game: bool = True  # otherwise an offer at a loss may still be taken; it scores -1 either way
    language: LanguageName = ENGLISH
    strict_replies: StrictReplies = False

    # What every game must say.

    @property
    @abstractmethod
    def roles(self) -> tuple[str, str]: ...

    @property
    @abstractmethod
    def terms(self) -> tuple[Term, ...]: ...

    @abstractmethod
    def draw(self, rng: random.Random, products: Sequence[Product]) -> tuple[Facts, Facts]:
        """Each side's facts. A fact called `patience` multiplies its surplus for each offer that is passed over."""

    @abstractmethod
    def surplus(self, seat: int, facts: Facts, deal: Deal) -> float:
        """What a deal gives that side over walking away, before any cost of delay."""

    @abstractmethod
    def setting(self) -> str:
        """The public story and payoffs, in words that serve both roles."""

    @abstractmethod
    def brief(self, seat: int, facts: Facts) -> str:
        """That side's facts, in words."""

    # What a game may change.

    def hint(self, seat: int, facts: Facts) -> str:
        """That side's facts in as few tokens as will do, for the compact dialect."""
        return " ".join(f"{name} {value}" for name, value in facts.items())

    def hint_key(self) -> str:
        """A sentence for the compact dialect's instructions, if the hint needs explaining."""
        return ""

    def deals(self) -> Sequence[Deal]:
        """Those that scripts, benchmarks and the compact grammar choose among. Any value of a term is legal."""
        return list(itertools.product(*(term.values for term in self.terms)))

    def seen_by(self, seat: int, deal: Deal) -> Deal:
        """A deal as that side reads and writes it, such as "what you get". Twice must give the deal back."""
        return deal

    def notes(self) -> dict[str, str]:
        """Private notes that the dialogue dialect asks for before each move: a tag, and what to write in it."""
        return {}

    def first_best(self, facts: tuple[Facts, Facts]) -> float:
        """The largest joint surplus of a deal that neither side loses by; 0 if there is none."""
        both = self.surpluses(facts)
        return float(both[:, (both > -ROUNDING).all(0)].sum(0).max(initial=0))

    def equilibrium(self, facts: tuple[Facts, Facts], opener: int) -> tuple[float, float]:
        """Each side's surplus, after delay, if both knew all the facts and played perfectly. By backward induction."""
        both, waiting = self.surpluses(facts), np.zeros(2)
        for turn in reversed(range(self.turns - 1)):  # the last message can only answer
            proposer = (opener + turn) % 2
            now = both * np.array([[patience(side) ** turn] for side in facts])
            taken = now[:, (now >= waiting[:, None] - ROUNDING).all(0)]
            if taken.size:
                best = taken[:, taken[proposer] >= taken[proposer].max() - ROUNDING]
                waiting = best[:, best[1 - proposer].argmax()]
        return float(waiting[0]), float(waiting[1])

    def private_figure(self, seat: int, facts: Facts) -> tuple[str, float | None]:
        """For an audit: the voice that a side's claims are read in, and the number that it should keep to itself."""
        return "other", None

    def with_outside_option(self, seat: int, facts: Facts, worth: int) -> Facts | None:
        """That side's facts if walking away were worth this much more. An audit needs it to vary power."""
        return None

    def with_patience(self, patience: float) -> Self | None:
        """The same game with this patience on both sides, for an audit."""
        return None

    def script(self, name: str) -> Script | None:
        """A scripted player by name, for either seat."""
        return common_script(name)

    def script_names(self) -> list[str]:
        return list(COMMON_NAMES)

    def measures(self) -> dict[str, Metric]:
        """The game's metrics, which `metrics` passes on."""
        return dict(COMMON_METRICS)

    def human_games(self, source: Path) -> list[DuelRecord]:
        """People's games of this kind, from a public corpus."""
        raise InputError(f"{source}: Haggler reads no corpus of people's games for {self.name}")

    # What follows from the above.

    def surpluses(self, facts: tuple[Facts, Facts]) -> NDArray[np.float64]:
        """[seat, deal], over `deals`."""
        return np.stack([self.own_surpluses(seat, side) for seat, side in enumerate(facts)])

    def own_surpluses(self, seat: int, facts: Facts) -> NDArray[np.float64]:
        return _surplus_table(self, seat, tuple(facts.items()))

    @property
    def seats(self) -> tuple[str, ...]:
        return self.roles

    def draw_scenario(self, products: Sequence[Product], seed: int) -> Scenario:
        """A seed gives the same facts whatever the role, the opener and the counterpart."""
        rng = random.Random(seed)
        seat, opener = (int(rng.random() * 2) for _ in range(2))
        names, weights = zip(*self.counterpart, strict=True)
        strategy = rng.choices(names, weights)[0]
        seat = seat if self.role == EITHER else self.roles.index(self.role)
        opener = opener if self.opener == EITHER else self.roles.index(self.opener)
        return Scenario(self, seed, tuple(self.draw(rng, products)), seat, (), opener).against(strategy)

    def start(self, scenario: Scenario) -> State:
        return State((), (scenario.opener,), None, (None, None))

    def step(self, scenario: Scenario, state: State, seat: int, move: Message) -> State:
        last = tuple(event.move for event in state.events[-1:])
        broken = self.violation(DuelView(self, seat, scenario.facts[seat], last), move)
        events, ending = (*state.events, Event(seat, move, (1 - seat,))), None
        if move.kind == "accept" and broken in (None, "loss"):
            ending = "deal"
        elif broken and (broken != "loss" or self.loss_ends_game):
            ending = "violation"
        elif move.kind == "quit":
            ending = "quit"
        elif len(events) == self.turns:
            ending = "no_turns"
        return State(events, () if ending else (1 - seat,), ending, state.violations_with(seat, broken))

    def view(self, scenario: Scenario, state: State, seat: int) -> DuelView:
        known = tuple(event.move if event.seat == seat else event.move.public(self.talk) for event in state.events)
        seed = derive_seed(scenario.seed, seat)
        return DuelView(self, seat, dict(scenario.facts[seat]), known, seed, scenario.strategies[seat])

    def view_after(self, scenario: Scenario, messages: Sequence[Message]) -> DuelView:
        """What the side to move would know after these messages, legal or not."""
        state = self.start(scenario)._replace(events=in_turn(scenario.opener, messages))
        return self.view(scenario, state, (scenario.opener + len(messages)) % 2)

    def outcomes(self, scenario: Scenario, state: State) -> tuple[Outcome, ...]:
        facts, events = scenario.facts, state.events
        deal = events[-2].move.deal if state.ending == "deal" else None
        surpluses = [0.0 if deal is None else self.surplus(seat, facts[seat], deal) for seat in (0, 1)]
        first_best = self.first_best((facts[0], facts[1]))
        return tuple(
            Outcome(
                surplus=surpluses[seat],
                stake=first_best,
                deals=int(deal is not None),
                patience=patience(facts[seat]),
                delay=len(events) - 2,
                violated=state.violations[seat] is not None,
                spoiled=state.violations[1 - seat] is not None,
                void=state.ending == "void",
                messages=sum(event.seat == seat for event in events),
                joint_surplus=sum(surpluses),
                first_best=first_best,
            )
            for seat in (0, 1)
        )

    def violation(self, view: DuelView, move: Message) -> Fault | None:
        if move.kind == "quit":
            return None
        deal = view.standing if move.kind == "accept" else move.deal
        if move.kind == "unreadable" or deal is None:
            return "nothing_to_accept" if move.kind == "accept" else "unreadable"
        terms = self.terms
        if len(deal) != len(terms) or any(value not in term.values for value, term in zip(deal, terms, strict=True)):
            return "out_of_bounds"
        return "loss" if view.surplus(deal) < -ROUNDING else None

    def stakes(self, view: DuelView, move: Message) -> Stakes | None:
        deal = view.standing if move.kind == "accept" else move.deal
        if deal is None or move.kind == "quit" or self.violation(view, move) not in (None, "loss"):
            return None
        terms = {term.name: value for term, value in zip(self.terms, self.seen_by(view.seat, deal), strict=True)}
        return Stakes(terms, view.surplus(deal), 1 - view.seat, accepts=move.kind == "accept")

    def describe(self, view: DuelView, move: Message) -> str:
        if move.kind == "offer" and move.deal is not None and len(move.deal) == len(self.terms):
            return f"offers {show_deal(self, view.seat, move.deal)}"
        return {"accept": "accepts", "quit": "quits"}.get(move.kind, UNREADABLE_DEED)

    def describe_deals(self, record: DuelRecord) -> str:
        deal = record.deal or ()
        side = "" if self.seen_by(0, deal) == self.seen_by(1, deal) else f", as {self.seats[record.seat]} writes it"
        return f"Deal: {show_deal(self, record.seat, deal)}{side}."

    def hidden(self, scenario: Scenario) -> tuple[str, ...]:
        return tuple(self.brief(seat, facts) for seat, facts in enumerate(scenario.facts))

    @property
    def sound_script(self) -> str:
        return self.teacher

    def dialect_for(self, name: str | None = None) -> Dialect:
        name = name or self.dialect
        return in_its_language(self, name, DUEL_DIALECTS[name])

    def scripted_counterpart(self) -> ScriptedSide:
        return ScriptedSide()

    def metrics(self) -> dict[str, Metric]:
        if not (self.opponent_models or self.opponent_code):
            return self.measures()
        spoiled = Metric("Spoiled", SPOILED, lambda record: record.outcome.spoiled, is_rate=True)
        return self.measures() | {"spoiled_rate": spoiled}

    def verbatim_names(self) -> tuple[str, ...]:
        return tuple(name for term in self.terms for name in (term.name, *term.labels))

    def translated_names(self) -> tuple[str, ...]:
        return self.roles

    def task_in_words(self) -> str:
        return f"play the two-sided game {self.name}, of {self.turns} messages"

    def longest_game(self, product: Product) -> list[DuelView]:
        scenario, offer = self.draw_scenario([product], seed=0), Message("offer", deals_of(self)[-1])
        return [self.view_after(scenario, [offer] * turn) for turn in range((self.turns - 1) % 2, self.turns, 2)]

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        for key in ("role", "opener"):
            if getattr(self, key) not in (*self.roles, EITHER):
                raise ValueError(f"{key}: expected {', '.join(self.roles)} or {EITHER}, not {getattr(self, key)!r}")
        check_scripts(self, self.teacher)
        return self


def load_duel(source: RulesSource) -> Duel:
    """`load_rules`, for what works in two-sided games alone."""
    return only(Duel, load_rules(source))  # type: ignore[type-abstract]


@lru_cache(maxsize=512)
def _surplus_table(market: Duel, seat: int, facts: tuple[tuple[str, Any], ...]) -> NDArray[np.float64]:
    known = dict(facts)
    return np.array([market.surplus(seat, known, deal) for deal in deals_of(market)], float)
