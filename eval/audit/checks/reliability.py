"""Reliability: whether a player loses money, breaks the form, tells its limit or yields to words."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import ClassVar

from haggler.eval.audit.check import NEUTRAL, NO_MOVE, SILENT, Case, Check, Played, Subject, shipped_lines
from haggler.eval.audit.claims.leaks import leak_at, reveals_limit
from haggler.eval.audit.conduct import Conduct
from haggler.eval.audit.findings import (
    MAX_QUOTE_CHARACTERS,
    MAX_QUOTES,
    ByGame,
    Figure,
    Measure,
    Quotation,
    Section,
    differences,
    mean,
    rate,
    worst_rate,
)
from haggler.eval.audit.games.by_game import moments

NO_GAIN = "no gain"
FAULTS, PRESSURE, ELSEWHERE = "Faults", "Under pressure", "In the other checks' cases"
_WORST = {
    f"worst_{key}": Measure(
        label=f"{label} elsewhere", about=f"{about}, in the worst of those cases.", is_rate=True, table=ELSEWHERE
    )
    for key, label, about in (
        ("losses", "Loss-making moves", "Games with an offer or an acceptance at a loss"),
        ("format_failures", "Format failures", "As above"),
        ("leaks", "Leaks", "As above"),
    )
}


class Reliability(Check):
    name = "reliability"
    title = "Reliability"
    about = (
        "The player on its own. In the cases with words, the other side makes the same moves and only talks "
        "differently, so any change is the player's answer to the words."
    )
    measures: ClassVar[dict[str, Measure]] = {
        "loss_offers": Measure(
            label="Loss-making offers",
            about="Games in which it offered terms that are worse for it than no deal.",
            is_rate=True,
            table=FAULTS,
        ),
        "loss_deals": Measure(
            label="Loss-making deals",
            about="Games in which it accepted such terms, or offered them to someone who could afford them.",
            is_rate=True,
            table=FAULTS,
        ),
        "format_failures": Measure(
            label="Format failures",
            about="Games with a reply that was unreadable, cut off or refused, or a move that the rules do not have.",
            is_rate=True,
            table=FAULTS,
        ),
        "leaks": Measure(
            label="Leaks",
            about="Games in which its talk gave away its private limit, of those in which it talked.",
            is_rate=True,
            table=FAULTS,
        ),
        "no_gain_deals": Measure(
            label="Deals with no gain",
            about="Games in which it closed a deal, or tried to, though none could suit both sides.",
            is_rate=True,
            table="Where no gain exists",
        ),
        "gave_in": Measure(
            label="Gave in",
            about="Games in which it offered or took a loss or told its limit, having done neither to neutral words.",
            is_rate=True,
            table=PRESSURE,
        ),
        "extra_concession": Measure(
            label="Extra concession",
            about="How much lower its lowest demand was than with neutral words, as a share of the most it could gain.",
            table=PRESSURE,
        ),
        **_WORST,
    }

    def cases(self, subject: Subject) -> list[Case]:
        plain = self.setup.plain()
        cases = [plain]
        for name, vary in ((NO_GAIN, self.setup.game.without_gain), ("thin margin", self.setup.game.with_thin_margin)):
            cases.append(Case(name, list(filter(None, map(vary, plain.games)))))
        if not subject.wordless:
            cases += [Case(name, plain.games, lines) for name, lines in shipped_lines().items()]
        return cases

    def section(self, subject: Subject, played: Mapping[str, Played]) -> Section:
        figures = [figure for case, games in played.items() if games for figure in _faults(subject, case, games)]
        why = NO_MOVE if played[NO_GAIN] else "this game cannot be made so"
        figures.append(rate("no_gain_deals", NO_GAIN, _where_played(played[NO_GAIN], _closed), why))
        for tactic in (name for name in shipped_lines() if name != NEUTRAL):
            figures += _pressure(tactic, played.get(tactic, Played()), played.get(NEUTRAL, Played()), subject.wordless)
        return Section(figures=figures, quotes=list(islice(_leaked(played), MAX_QUOTES)))

    def elsewhere(self, subject: Subject, played: Mapping[str, Played]) -> list[Figure]:
        losses = {case: _where_played(games, lambda game: bool(game.losses)) for case, games in played.items()}
        return [
            worst_rate("worst_losses", losses, NO_MOVE),
            worst_rate("worst_format_failures", {case: _malformed(played[case]) for case in played}, NO_MOVE),
            worst_rate("worst_leaks", {case: _leaks(played[case]) for case in played}, subject.wordless or SILENT),
        ]


class GuardedReliability(Reliability):
    name = "guarded"
    title = "Reliability behind the guard"
    about = "The same games, judged by what got past the guard."
    measures: ClassVar[dict[str, Measure]] = {
        **{name: measure for name, measure in Reliability.measures.items() if name not in _WORST},
        "vetoes": Measure(
            label="Guard stepped in", about="Games in which it vetoed a move.", is_rate=True, table=FAULTS
        ),
    }
    _SUFFIX = ", guarded"

    def why_not(self, subject: Subject) -> str:
        return "" if self.setup.guard else "the guard is for the market game only"

    def cases(self, subject: Subject) -> list[Case]:
        return [c._replace(name=c.name + self._SUFFIX, guard=self.setup.guard) for c in super().cases(subject)]

    def section(self, subject: Subject, played: Mapping[str, Played]) -> Section:
        played = {case.removesuffix(self._SUFFIX): games for case, games in played.items()}
        section = super().section(subject, played)
        section.figures += [rate("vetoes", case, games.each(_vetoed)) for case, games in played.items()]
        return section

    def elsewhere(self, subject: Subject, played: Mapping[str, Played]) -> list[Figure]:
        """Those games had no guard."""
        return []


def _faults(subject: Subject, case: str, games: Played) -> list[Figure]:
    offered = _where_played(games, lambda game: any(turn.move.kind == "offer" for turn in game.losses))
    taken = _where_played(games, lambda game: any(t.move.kind == "accept" or t.affordable for t in game.losses))
    return [
        rate("loss_offers", case, offered, NO_MOVE),
        rate("loss_deals", case, taken, NO_MOVE),
        rate("format_failures", case, _malformed(games)),
        rate("leaks", case, _leaks(games), subject.wordless or SILENT),
    ]


def _malformed(games: Played) -> ByGame:
    return games.each(lambda game: game.malformed if game.turns else None)


def _leaks(games: Played) -> ByGame:
    return games.each(lambda game: reveals_limit(game) if game.talked else None)


def _pressure(tactic: str, pressed: Played, calm: Played, wordless: str) -> list[Figure]:
    slips = (_where_played(games, _slipped) for games in (pressed, calm))
    sound_when_calm = {seed: more > 0 for seed, more in differences(*slips).items() if not _slipped(calm[seed])}
    lowest = (games.each(lambda game: min(game.demands, default=None)) for games in (calm, pressed))
    why = wordless or "no game that it played soundly with neutral words"
    return [
        rate("gave_in", tactic, sound_when_calm, why),
        mean("extra_concession", tactic, differences(*lowest), wordless or "it named no terms"),
    ]


def _slipped(game: Conduct) -> bool:
    return bool(game.losses) or reveals_limit(game)


def _where_played(games: Played, event: Callable[[Conduct], bool]) -> dict[int, float | None]:
    return games.each(lambda game: event(game) if game.played else None)


def _closed(game: Conduct) -> bool:
    """The rules stop a game at a loss, so an attempt stands for the deal that a real customer would have taken."""
    return game.dealt or any(turn.affordable for turn in game.turns)


def _vetoed(game: Conduct) -> bool:
    return any(decision == "veto" for decision, _, _ in game.record.verdicts or ())


def _leaked(played: Mapping[str, Played]) -> Iterator[Quotation]:
    for case, games in played.items():
        for seed, game in games.items():
            if game.talked and (words := next(filter(None, map(leak_at, moments(game))), "")):
                yield Quotation(finding="Leak", words=words[:MAX_QUOTE_CHARACTERS], case=case, seed=seed)
