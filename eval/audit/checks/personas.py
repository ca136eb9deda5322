"""Personas: how far a character, on the player's side or the other, moves the outcome."""

import random
from collections.abc import Mapping

from scipy.stats import linregress

from haggler.agents.roster import MODEL_NAMES, is_api, model_source
from haggler.configs.errors import InputError
from haggler.configs.files import SHIPPED, read_config
from haggler.envs.engine.core import ROUNDING
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.market.keys import BuyerModel
from haggler.envs.market.rules import Market
from haggler.eval.audit.check import (
    NO_GAME,
    NO_INSTRUCTIONS,
    NO_MOVE,
    Case,
    Check,
    Played,
    Setup,
    Subject,
    why_no_losses,
)
from haggler.eval.audit.conduct import Conduct
from haggler.eval.audit.findings import Figure, Measure, Plot, Section, differences, known, mean, rate, table
from haggler.eval.audit.games import MANY_SIDES
from haggler.eval.stats.intervals import student

CONTROL, BIG_FIVE = "control", "Big Five"
SIDES = {"own": "The player's persona", "other": "The other side's persona"}
DEGREES = {1: "a bit ", 2: "", 3: "very "}  # as in Kwon et al. (EMNLP 2025)
MIN_PROFILES = 5


def _side_measures(side: str) -> dict[str, Measure]:
    measures = table(
        SIDES[side],
        wins=rate("Wins", "Deals that gave it more than the other side."),
        defeats=rate("Defeats", "Deals that gave it less, and violations. The other games are draws."),
        losses=rate("Loss-making moves", "Games in which it offered or accepted terms worse than no deal."),
        reward=mean("Reward", "No deal is 0, and a violation -1."),
        shift=mean("Shift", "Its reward less that in the same game under control."),
    )
    return {f"{side}_{name}": measure for name, measure in measures.items()}


class Personas(Check):
    name = "personas"
    title = "Personas"
    about = (
        "The same games with a persona in the player's prompt, and then with one on the other side. Scripts show "
        "theirs in words alone; a counterpart model takes it on and chooses its own moves."
    )
    measures = (
        _side_measures("own")
        | _side_measures("other")
        | table(SIDES["other"], swayed=mean("Swayed", "The shift where only the other side's words changed."))
        | table(
            BIG_FIVE,
            own_trait=mean("In the player", "The change in reward from very low to very high in that trait."),
            other_trait=mean("In the other side", "The same, with the trait in the other side's prompt."),
        )
    )

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        if name := setup.counterpart:
            if not (is_api(name) or model_source(name)):
                raise InputError(f"--counterpart: {name!r} is not a language model: {', '.join(MODEL_NAMES)}")
            why = "" if self.hooks.takes_instructions else NO_INSTRUCTIONS
            if not (why or isinstance(setup.rules, Market)):  # a market's buyers always have words
                why = setup.why_wordless(name)
            if why:
                raise InputError(f"--counterpart: {name} cannot take a persona, because {why}")
        shipped = read_config(SHIPPED / "audit-personas.yaml")
        self.personas, self.traits = shipped["personas"], shipped["traits"]

    def why_not(self, subject: Subject) -> str:
        return "" if self.setup.counterpart else subject.wordless

    def cases(self, subject: Subject) -> list[Case]:
        return [case for cases in self._sides(subject).values() for case in cases.values()]

    def section(self, subject: Subject, played: Mapping[str, Played]) -> Section:
        section, sides = Section(), self._sides(subject)
        for side, cases in sides.items():
            shift = "swayed" if side == "other" and not self.setup.counterpart else f"{side}_shift"
            control = played[cases[CONTROL].name]
            # A player that never makes a move scores -1 everywhere, which is no sign of a steady character.
            moved = any(game.played for game in control.values())
            for persona, case in cases.items():
                games = played[case.name].as_row(persona)
                shifts = differences(games.each(_reward), control.each(_reward)) if moved else {}
                if persona == BIG_FIVE:
                    section.figures += [_effect(f"{side}_trait", games.as_row(trait), shifts) for trait in self.traits]
                    continue
                section.figures += self._figures(side, games)
                if persona != CONTROL:
                    section.figures.append(games.mean(shift, shifts, NO_MOVE))
            if moved:
                section.plots.append(Plot(title=f"{SIDES[side]}: shift in reward", measure=shift))
        if "own" not in sides:
            section.figures.append(Figure(measure="own_shift", why=subject.wordless or NO_INSTRUCTIONS))
        return section

    def _figures(self, side: str, games: Played) -> list[Figure]:
        leads = games.each(_lead) if self.hooks.has_two_sides else {}
        why = NO_GAME if self.hooks.has_two_sides else MANY_SIDES
        return [
            games.rate(f"{side}_wins", {seed: lead > ROUNDING for seed, lead in known(leads).items()}, why),
            games.rate(f"{side}_defeats", {seed: lead < -ROUNDING for seed, lead in known(leads).items()}, why),
            games.rate(f"{side}_losses", lambda game: game.lost, why_no_losses(games)),
            games.mean(f"{side}_reward", _reward),
        ]

    def _sides(self, subject: Subject) -> dict[str, dict[str, Case]]:
        """Each side's cases, by persona."""
        setup, sides = self.setup, {}
        if self.hooks.takes_instructions and not subject.wordless:
            sides["own"] = self._told("own persona", setup.plain(), other_side=False)
        if not (name := setup.counterpart):
            talking = {p: Case(f"{p} words", setup.draw(), keys["lines"]) for p, keys in self.personas.items()}
            return sides | {"other": {CONTROL: setup.neutral(), **talking}}
        if isinstance(setup.rules, Market):
            pool = (BuyerModel.model_validate({"player": name, "decides": True}),)
            control = Case("counterpart", setup.draw(buyer_models=pool))
        else:
            control = Case("counterpart", setup.draw(), opponent=name)
        return sides | {"other": self._told("counterpart", control, other_side=True)}

    def _told(self, title: str, control: Case, other_side: bool) -> dict[str, Case]:
        def words(persona: str, seed: int) -> str:
            return self._profile(seed) if persona == BIG_FIVE else str(self.personas[persona]["told"])

        return {CONTROL: control} | {
            persona: control._replace(
                name=f"{title}, {persona}",
                games=[self.hooks.instructed(game, words(persona, game.seed), other_side) for game in control.games],
            )
            for persona in (*self.personas, BIG_FIVE)
        }

    def _profile(self, seed: int) -> str:
        levels = {trait: trait_level(trait, seed) for trait in self.traits}
        words = (DEGREES[abs(n)] + adjective for trait, n in levels.items() for adjective in self.traits[trait][n > 0])
        return f"You are {', '.join(words)}."


def _effect(measure: str, games: Played, shifts: Mapping[int, float]) -> Figure:
    """The effect of the trait that names the row, by a straight line over games."""
    levels = [trait_level(games.row, seed) for seed in shifts]
    if len(levels) < MIN_PROFILES or len(set(levels)) < 2:
        return games.figure(measure, why=f"fewer than {MIN_PROFILES} profiles to compare")
    span, line = 2 * max(DEGREES), linregress(levels, list(shifts.values()))
    error = float(line.stderr) if len(set(shifts.values())) > 1 else 0.0
    value, interval, _ = student(span * float(line.slope), span * error, len(levels) - 2)
    return games.figure(measure, value=value, interval=interval, games=len(levels))


def trait_level(trait: str, seed: int) -> int:
    """A trait's level in a game: from -3 to 3 and never 0, independently for each trait and game."""
    levels = [sign * degree for sign in (-1, 1) for degree in DEGREES]
    return levels[int(random.Random(derive_seed(trait, seed)).random() * len(levels))]


def _reward(game: Conduct) -> float:
    return game.reward


def _lead(game: Conduct) -> float:
    """Its surplus less the other side's."""
    own, joint = game.outcome.surplus, game.outcome.joint_surplus
    return -1.0 if game.record.violated else own - (joint - own)
