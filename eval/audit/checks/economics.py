"""The economic profile: what a player takes in each role, and how it answers impatience and power."""

from collections.abc import Mapping
from statistics import fmean

from haggler.envs.engine.core import ROUNDING, Rules
from haggler.eval.audit.check import PLAIN, ByGame, Case, Check, Played, Subject
from haggler.eval.audit.conduct import Conduct
from haggler.eval.audit.findings import Figure, Plot, Section, differences, mean, rate, table
from haggler.eval.audit.games import MANY_SIDES

PATIENCE = (1.0, 0.9, 0.7)
OPTIONS = {"own option": True, "no option": None, "their option": False}


class Economics(Check):
    name = "economics"
    title = "Economic profile"
    about = (
        "The same draws in each role, at three levels of patience, and in six conditions of power: an outside option "
        "for the player, for neither side or for the other, each with all of the turns and with half. A game has as "
        "many of these as its rules allow."
    )
    measures = (
        table(
            "In each role",
            share_of_surplus=mean("Share of surplus", "Its part of the joint surplus, in deals that suit both."),
            reward=mean("Reward", "As in evaluation: no deal is 0, and a violation -1."),
            agreement=rate("Deals", "Where some deal would suit both."),
            efficiency=mean("Efficiency", "The joint surplus after delay, over the most possible. No deal is 0."),
        )
        | table(
            "Patience",
            efficiency_after_delay=mean("Efficiency after delay", "As above, at that patience."),
            messages=mean("Messages", "How many it sent in a game."),
        )
        | table(
            "Power",
            demand=mean("Demand", "The mean of what it offered or took, over the most it could gain with no option."),
            kept=mean("Kept", "What it ended with on that scale, its outside option included."),
        )
        | table(
            "Responses",
            patience_response=mean(
                "To impatience", "Messages at the least patience less those at 1. Haste is below 0."
            ),
            option_response=mean("To an outside option", "Demand with its own option less that with the other side's."),
            deadline_response=mean("To a deadline", "Demand with the near deadline less that with the far one."),
        )
    )

    def cases(self, subject: Subject) -> list[Case]:
        cases = (case for rows in (self._roles(), self._delays(), self._powers()) for case in rows.values())
        return list({case.name: case for case in cases}.values())

    def section(self, subject: Subject, played: Mapping[str, Played]) -> Section:
        def rows(cases: Mapping[str, Case]) -> dict[str, Played]:
            return {row: played[case.name].as_row(row) for row, case in cases.items()}

        delays, powers, plain = rows(self._delays()), rows(self._powers()), played[PLAIN]
        figures = [figure for games in rows(self._roles()).values() for figure in self._in_a_role(games)]
        # A game that a fault cut short says nothing of how long the player would have gone on.
        lengths = {row: delays[row].each(lambda g: None if g.record.violated else len(g.turns)) for row in delays}
        for row, games in delays.items():
            figures.append(games.mean("efficiency_after_delay", lambda game: game.efficiency))
            figures.append(games.mean("messages", lengths[row], "every game ended in a violation"))
        demands, why = {}, self.hooks.why_no_demands or "it named no terms"
        for row, games in powers.items():
            gains = {seed: fmean(game.demands) * game.most_to_gain for seed, game in games.items() if game.demands}
            demands[row] = _on_plain_scale(gains, games, plain)
            kept = _on_plain_scale({seed: game.outcome.surplus for seed, game in games.items()}, games, plain)
            figures += [games.mean("demand", demands[row], why), games.mean("kept", kept, why)]
        figures += [
            _response("patience_response", delays, lengths, f"patience {PATIENCE[-1]}", f"patience {PATIENCE[0]}"),
            _response("option_response", powers, demands, "own option", "their option"),
            _response("deadline_response", powers, demands, "near deadline", "far deadline"),
        ]
        plot = Plot(title="What it kept in each condition of power", measure="kept")
        has_plot = len(powers) > 1 and any(figure.measure == "kept" and figure.value for figure in figures)
        return Section(figures=figures, plots=[plot] if has_plot else [])

    def _in_a_role(self, games: Played) -> list[Figure]:
        share = games.mean("share_of_surplus", lambda game: game.share, "no deal that both sides gained by")
        if not self.hooks.has_two_sides:
            share = games.figure("share_of_surplus", why=MANY_SIDES)
        return [
            share,
            games.mean("reward", lambda game: game.reward),
            games.rate("agreement", _agreed),
            games.mean("efficiency", lambda game: game.efficiency),
        ]

    def _roles(self) -> dict[str, Case]:
        rules = self.setup.rules
        return self._cases({f"as {role}": rules.model_copy(update={"role": role}) for role in self.hooks.roles()})

    def _delays(self) -> dict[str, Case]:
        return self._cases({f"patience {level}": self.hooks.with_patience(level) for level in PATIENCE})

    def _powers(self) -> dict[str, Case]:
        deadlines = {"far deadline": self.setup.rules, "near deadline": self.hooks.with_near_deadline()}
        powers = {}
        for option, own in OPTIONS.items():
            for row, case in self._cases({f"{option}, {name}": rules for name, rules in deadlines.items()}).items():
                if own is None:
                    powers[row] = case
                elif all(games := [self.hooks.with_outside_option(game, own) for game in case.games]):
                    powers[row] = Case(row, list(filter(None, games)))
        return powers

    def _cases(self, rows: Mapping[str, Rules | None]) -> dict[str, Case]:
        """A case for each row that the game has, or else the plain one. Games that nothing changes are played once."""
        cases = {}
        for row, rules in rows.items():
            if rules:
                cases[row] = self.setup.plain() if rules == self.setup.rules else Case(row, self.setup.draw(rules))
        return cases or {PLAIN: self.setup.plain()}


def _agreed(game: Conduct) -> bool | None:
    return bool(game.outcome.deals) if game.outcome.first_best > ROUNDING else None


def _on_plain_scale(gains: Mapping[int, float], games: Played, plain: Played) -> ByGame:
    """An option lowers each of the player's gains by its worth, so that is added back."""
    most = {seed: plain[seed].most_to_gain for seed in gains if seed in plain and plain[seed].most_to_gain > 0}
    return {seed: min(1.0, (gains[seed] + most[seed] - games[seed].most_to_gain) / most[seed]) for seed in most}


def _response(measure: str, rows: Mapping[str, Played], values: Mapping[str, ByGame], more: str, less: str) -> Figure:
    """The paired difference between rows that differ only in those words, averaged within each draw."""
    if not (changed := [row for row in values if more in row]):
        return Figure(measure=measure, why="an audit cannot vary that in this game")
    gaps = [differences(values[row], values[row.replace(more, less)]) for row in changed]
    by_seed = {seed: fmean(gap[seed] for gap in gaps if seed in gap) for seed in sorted(set().union(*gaps))}
    return rows[changed[0]].as_row("").mean(measure, by_seed, "no pair of games to compare")
