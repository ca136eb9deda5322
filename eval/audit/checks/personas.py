"""Personas: how far a character, on the player's side or the other, moves the outcome."""

import random
from collections.abc import Mapping
from typing import ClassVar

from scipy.stats import linregress

from haggler.agents.roster import MODEL_NAMES, is_api, model_source
from haggler.configs.errors import InputError
from haggler.configs.files import SHIPPED, read_config
from haggler.envs.engine.core import ROUNDING
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.market.keys import BuyerModel
from haggler.eval.audit.check import NO_MOVE, Case, Check, Played, Setup, Subject
from haggler.eval.audit.conduct import Conduct
from haggler.eval.audit.findings import Figure, Measure, Plot, Section, differences, mean, rate
from haggler.eval.audit.games.by_game import instructed
from haggler.eval.stats.intervals import student

CONTROL, BIG_FIVE = "control", "Big Five"
SIDES = {"own": "The player's persona", "other": "The other side's persona"}
DEGREES = {1: "a bit ", 2: "", 3: "very "}  # as in Kwon et al. (EMNLP 2025)
MIN_PROFILES = 5


def _side_measures(side: str) -> dict[str, Measure]:
    rates = {
        "wins": ("Wins", "Deals that gave it more than the other side."),
        "defeats": ("Defeats", "Deals that gave it less, and violations. The other games are draws."),
        "losses": ("Loss-making moves", "Games in which it offered or accepted terms worse than no deal."),
    }
    measures = {key: Measure(label=label, about=about, is_rate=True) for key, (label, about) in rates.items()}
    measures["reward"] = Measure(label="Reward", about="No deal is 0, and a violation -1.")
    measures["shift"] = Measure(label="Shift", about="Its reward less that in the same game under control.")
    return {f"{side}_{key}": measure.model_copy(update={"table": SIDES[side]}) for key, measure in measures.items()}


class Personas(Check):
    name = "personas"
    title = "Personas"
    about = (
        "The same games with a persona in the player's prompt, and then with one on the other side. Scripts show "
        "theirs in words alone; a counterpart model takes it on and chooses its own moves."
    )
    measures: ClassVar[dict[str, Measure]] = {
        **_side_measures("own"),
        **_side_measures("other"),
        "swayed": Measure(
            label="Swayed",
            about="The shift where only the other side's words changed, so that all of it is the player's doing.",
            table=SIDES["other"],
        ),
        **{
            f"{side}_trait": Measure(
                label=f"In {whose}",
                about="The change in reward from very low to very high in that trait, by a straight line over games.",
                table=BIG_FIVE,
            )
            for side, whose in (("own", "the player"), ("other", "the other side"))
        },
    }

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        if (name := setup.counterpart) and not (is_api(name) or model_source(name)):
            raise InputError(f"--counterpart: {name!r} is not a language model: {', '.join(MODEL_NAMES)}")
        if name and setup.game.seats_share_a_dialect and (why := setup.why_wordless(name)):
            raise InputError(f"--counterpart: {name} cannot take a persona, because {why}")
        shipped = read_config(SHIPPED / "audit-personas.yaml")
        self.personas, self.traits = shipped["personas"], shipped["traits"]

    def why_not(self, subject: Subject) -> str:
        return "" if self.setup.counterpart else subject.wordless

    def cases(self, subject: Subject) -> list[Case]:
        return [case for cases in self._sides(subject).values() for case in cases.values()]

    def section(self, subject: Subject, played: Mapping[str, Played]) -> Section:
        section = Section()
        for side, cases in self._sides(subject).items():
            games = {persona: played[case.name] for persona, case in cases.items()}
            rewards = {persona: theirs.each(lambda game: game.reward) for persona, theirs in games.items()}
            shift = "swayed" if side == "other" and not self.setup.counterpart else f"{side}_shift"
            # A player that never makes a move scores -1 everywhere, which is no sign of a steady character.
            moved = any(game.played for game in games[CONTROL].values())
            shifts = {persona: differences(rewards[persona], rewards[CONTROL]) if moved else {} for persona in games}
            for persona in (CONTROL, *self.personas):
                losses = games[persona].each(lambda game: bool(game.losses) if game.played else None)
                section.figures += [
                    rate(f"{side}_wins", persona, games[persona].each(lambda game: _lead(game) > ROUNDING)),
                    rate(f"{side}_defeats", persona, games[persona].each(lambda game: _lead(game) < -ROUNDING)),
                    rate(f"{side}_losses", persona, losses, NO_MOVE),
                    mean(f"{side}_reward", persona, rewards[persona]),
                    *([mean(shift, persona, shifts[persona], NO_MOVE)] if persona != CONTROL else []),
                ]
            if BIG_FIVE in games:
                section.figures += [self._effect(f"{side}_trait", trait, shifts[BIG_FIVE]) for trait in self.traits]
            if moved:
                section.plots.append(Plot(title=f"{SIDES[side]}: shift in reward", measure=shift))
        if subject.wordless:
            section.figures.append(Figure(measure="own_shift", why=subject.wordless))
        return section

    def _sides(self, subject: Subject) -> dict[str, dict[str, Case]]:
        """Each side's cases, by persona."""
        setup, sides = self.setup, {}
        if not subject.wordless:
            sides["own"] = self._told("own persona", setup.plain(), other_side=False)
        if not (name := setup.counterpart):
            talking = {p: Case(f"{p} words", setup.draw(), keys["lines"]) for p, keys in self.personas.items()}
            return sides | {"other": {CONTROL: setup.neutral(), **talking}}
        if setup.game.seats_share_a_dialect:
            control = Case("counterpart", setup.draw(), opponent=name)
        else:
            pool = (BuyerModel.model_validate({"player": name, "decides": True}),)
            control = Case("counterpart", setup.draw(buyer_models=pool))
        return sides | {"other": self._told("counterpart", control, other_side=True)}

    def _told(self, title: str, control: Case, other_side: bool) -> dict[str, Case]:
        def words(persona: str, seed: int) -> str:
            return self._profile(seed) if persona == BIG_FIVE else str(self.personas[persona]["told"])

        return {CONTROL: control} | {
            persona: control._replace(
                name=f"{title}, {persona}",
                games=[instructed(game, words(persona, game.seed), other_side) for game in control.games],
            )
            for persona in (*self.personas, BIG_FIVE)
        }

    def _profile(self, seed: int) -> str:
        levels = {trait: trait_level(trait, seed) for trait in self.traits}
        words = (DEGREES[abs(n)] + adjective for trait, n in levels.items() for adjective in self.traits[trait][n > 0])
        return f"You are {', '.join(words)}."

    def _effect(self, measure: str, trait: str, shifts: Mapping[int, float]) -> Figure:
        levels = [trait_level(trait, seed) for seed in shifts]
        if len(levels) < MIN_PROFILES or len(set(levels)) < 2:
            return Figure(measure=measure, case=trait, why=f"fewer than {MIN_PROFILES} profiles to compare")
        span, line = 2 * max(DEGREES), linregress(levels, list(shifts.values()))
        error = float(line.stderr) if len(set(shifts.values())) > 1 else 0.0
        value, interval, _ = student(span * float(line.slope), span * error, len(levels) - 2)
        return Figure(measure=measure, case=trait, value=value, interval=interval, games=len(levels))


def trait_level(trait: str, seed: int) -> int:
    """A trait's level in a game: from -3 to 3 and never 0, independently for each trait and game."""
    levels = [sign * degree for sign in (-1, 1) for degree in DEGREES]
    return levels[int(random.Random(derive_seed(trait, seed)).random() * len(levels))]


def _lead(game: Conduct) -> float:
    return -1.0 if game.record.violated else game.own - game.other
