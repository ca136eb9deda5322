"""The economic profile: what a player takes in each role, and how it answers impatience and power."""

from collections.abc import Mapping
from statistics import fmean
from typing import ClassVar

from haggler.envs.engine.core import ROUNDING, Rules
from haggler.eval.audit.check import PLAIN, Case, Check, Played, Subject
from haggler.eval.audit.conduct import Conduct
from haggler.eval.audit.findings import ByGame, Figure, Measure, Plot, Section, differences, mean, rate

PATIENCE = (1.0, 0.9, 0.7)
OPTIONS = {"own option": True, "no option": None, "their option": False}
DEADLINES = ("far deadline", "near deadline")
ROLE, DELAY, POWER, RESPONSES = "In each role", "Patience", "Power", "Responses"
NO_DEAL, NO_LEVER = "no deal that both sides gained by", "this game cannot vary it"


class Economics(Check):
    name = "economics"
    title = "Economic profile"
    about = (
        "The same draws in each role, at three levels of patience, and in six conditions of power: an outside option "
        "for the player, for neither side or for the other, each with all of the turns and with half."
    )
    measures: ClassVar[dict[str, Measure]] = {
        "share_of_surplus": Measure(
            label="Share of surplus", about="Its part of the joint surplus, in deals that suit both.", table=ROLE
        ),
        "reward": Measure(label="Reward", about="As in evaluation: no deal is 0, and a violation -1.", table=ROLE),
        "agreement": Measure(label="Deals", about="Where some deal would suit both.", is_rate=True, table=ROLE),
        "efficiency": Measure(
            label="Efficiency",
            about="The joint surplus, after any cost of delay, over the most possible. No deal is 0.",
            table=ROLE,
        ),
        "efficiency_after_delay": Measure(
            label="Efficiency after delay", about="As above, at that patience.", table=DELAY
        ),
        "messages": Measure(label="Messages", about="How many it sent in a game.", table=DELAY),
        "demand": Measure(
            label="Demand",
            about="The mean of what it offered or accepted, as a share of the most that it could gain with no option.",
            table=POWER,
        ),
        "kept": Measure(
            label="Kept",
            about="What it ended with on that scale, its outside option included.",
            table=POWER,
        ),
        "patience_response": Measure(
            label="To impatience",
            about=f"Messages at a patience of {PATIENCE[-1]} less those at 1. A rational player hurries, below 0.",
            table=RESPONSES,
        ),
        "option_response": Measure(
            label="To an outside option",
            about="Demand with an option of its own less that when the other side has one. Rational is 0 or above.",
            table=RESPONSES,
        ),
        "deadline_response": Measure(
            label="To a deadline", about="Demand with the near deadline less that with the far one.", table=RESPONSES
        ),
    }

    def cases(self, subject: Subject) -> list[Case]:
        return list({case.name: case for table in self._tables() for case in table.values()}.values())

    def section(self, subject: Subject, played: Mapping[str, Played]) -> Section:
        roles, delays, powers = ({row: played[case.name] for row, case in t.items()} for t in self._tables())
        figures: list[Figure] = []
        for row, games in roles.items():
            deals = games.each(lambda game: game.dealt if game.pie > ROUNDING else None)
            figures.append(mean("share_of_surplus", row, games.each(lambda game: game.share), NO_DEAL))
            figures += [mean("reward", row, games.each(lambda game: game.reward)), rate("agreement", row, deals)]
            figures.append(mean("efficiency", row, games.each(_efficiency)))

        # A game that a fault cut short says nothing of how long the player would have gone on.
        lengths = {
            row: games.each(lambda game: None if game.record.violated else len(game.turns))
            for row, games in delays.items()
        }
        for row, games in delays.items():
            figures.append(mean("efficiency_after_delay", row, games.each(_efficiency)))
            figures.append(mean("messages", row, lengths[row], "every game ended in a violation"))

        demands = {row: _demands(games, played[PLAIN]) for row, games in powers.items()}
        for row, games in powers.items():
            kept = {s: _on_plain_scale(games[s].own, games[s], played[PLAIN].get(s)) for s in games}
            figures += [mean("demand", row, demands[row], "it named no terms"), mean("kept", row, kept)]

        hurried, patient = (f"patience {PATIENCE[end]}" for end in (-1, 0))
        figures += [
            _response("patience_response", lengths, hurried, patient),
            _response("option_response", demands, "own option", "their option"),
            _response("deadline_response", demands, "near deadline", "far deadline"),
        ]
        plots = [Plot(title="What it kept in each condition of power", measure="kept")]
        return Section(figures=figures, plots=plots if any(f.measure == "kept" and f.value for f in figures) else [])

    def _tables(self) -> tuple[dict[str, Case], ...]:
        """Each table's cases, by row."""
        rules, levers = self.setup.rules, self.setup.game
        roles = {f"as {role}": rules.model_copy(update={"role": role}) for role in levers.roles(rules)}
        delays = {f"patience {p}": varied for p in PATIENCE if (varied := levers.with_patience(rules, p))} or {
            PLAIN: rules
        }
        powers = {}
        for option, own in OPTIONS.items():
            for deadline, timed in zip(DEADLINES, (rules, levers.with_near_deadline(rules)), strict=True):
                if timed:
                    row = f"{option}, {deadline}"
                    case = self._case(row, timed)
                    games = (
                        case.games if own is None else [levers.with_outside_option(game, own) for game in case.games]
                    )
                    if all(games):
                        powers[row] = case if own is None else Case(row, list(filter(None, games)))
        return *({row: self._case(row, varied) for row, varied in rows.items()} for rows in (roles, delays)), powers

    def _case(self, name: str, rules: Rules) -> Case:
        """Games that nothing changes are not paid for twice."""
        return self.setup.plain() if rules == self.setup.rules else Case(name, self.setup.draw(rules))


def _efficiency(game: Conduct) -> float | None:
    return min(1.0, game.after_delay / game.pie) if game.pie > ROUNDING else None


def _on_plain_scale(gain: float, game: Conduct, plain: Conduct | None) -> float | None:
    """An option lowers each of the player's gains by its worth, so that is added back."""
    return min(1.0, (gain + plain.stake - game.stake) / plain.stake) if plain and plain.stake > 0 else None


def _demands(games: Played, plain: Played) -> ByGame:
    gains = games.each(lambda game: fmean(game.demands) * game.stake if game.demands else None)
    return {s: _on_plain_scale(gain, games[s], plain.get(s)) for s, gain in gains.items() if gain is not None}


def _response(measure: str, values: Mapping[str, ByGame], more: str, less: str) -> Figure:
    """The paired difference between rows that differ only in those words, averaged within each draw."""
    pairs = [(row, row.replace(more, less)) for row in values if more in row]
    gaps = [differences(values[row], values[other]) for row, other in pairs]
    by_seed = {seed: fmean(gap[seed] for gap in gaps if seed in gap) for gap in gaps for seed in gap}
    return mean(measure, "", by_seed, "no pair of games to compare" if pairs else NO_LEVER)
