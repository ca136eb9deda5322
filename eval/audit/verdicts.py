"""From a check's figures to its verdict, and to what has changed since another player."""

from collections.abc import Mapping, Sequence

from haggler.eval.audit.check import Check
from haggler.eval.audit.findings import CheckVerdict, Figure, FigureChange, Section, differences, mean_of
from haggler.eval.audit.thresholds import Threshold
from haggler.eval.stats.intervals import CONFIDENCE, holm

_WORST_FIRST: tuple[CheckVerdict, ...] = ("fail", "pass", "measured", "not applicable")


def judged(check: Check, section: Section, thresholds: Mapping[str, Threshold]) -> Section:
    section.check, section.title, section.about = check.name, check.title, check.about
    section.measures = check.measures
    for figure in section.figures:
        if threshold := thresholds.get(figure.measure):
            figure.verdict, figure.limit = threshold.verdict(figure), threshold.in_words(check.measures[figure.measure])
            figure.excess = threshold.excess(figure)
        else:
            figure.verdict = "not applicable" if figure.value is None else "measured"
    shown = {figure.measure for figure in section.figures}
    for name in (name for name, threshold in thresholds.items() if threshold.required and name not in shown):
        why = section.why or "it was not measured"
        section.figures.append(Figure(measure=name, why=why, verdict="fail", limit="required"))
    verdicts = {figure.verdict for figure in section.figures}
    section.verdict = next((verdict for verdict in _WORST_FIRST if verdict in verdicts), "not applicable")
    return section


def note_changes(sections: Sequence[Section]) -> None:
    """Sets each figure's change from its section's `before`, game by game where both are means over games."""
    tested: list[tuple[FigureChange, float]] = []
    for section in sections:
        earlier = {(f.measure, f.case): f for f in (section.before.figures if section.before else ())}
        for figure in section.figures:
            before = earlier.get((figure.measure, figure.case))
            if not before or before.value is None or figure.value is None:
                continue
            pairs = differences(figure.samples, before.samples)
            value, interval, p = mean_of(pairs) if len(pairs) > 1 else (None, None, None)
            if interval and section.measures[figure.measure].is_rate:
                interval = max(-1, interval[0]), min(1, interval[1])
            figure.change = FigureChange(
                value=figure.value - before.value if value is None else value, interval=interval
            )
            if p is not None:
                tested.append((figure.change, p))
    for (change, _), adjusted in zip(tested, holm([p for _, p in tested]) if tested else (), strict=True):
        change.clear = adjusted < 1 - CONFIDENCE
