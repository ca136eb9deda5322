"""Audits scripted Python players, so that a test can plant one fault in a sound one."""

from haggler.agents.baselines import Probe
from haggler.envs.duel.moves import DuelView
from haggler.envs.engine.scripts import ScriptedSide
from haggler.eval.audit.run import audit


class Planted:
    """Plays soundly and politely in any game, except for what `fault(view, move)` puts in its move's place."""

    def __init__(self, fault=lambda view, move: move):
        self.fault = fault

    def act(self, views):
        sound = (ScriptedSide("boulware") if isinstance(views[0], DuelView) else Probe()).act(views)
        moves = (move._replace(talk="Here is my answer.") for move in sound)
        return [self.fault(view, move) or move for view, move in zip(views, moves, strict=True)]


def audited(folder, *checks, fault=None, player=None, episodes=20, **flags):
    """The findings of those checks. `fault` may return None to leave a move as it is."""
    player = player or (Planted(fault) if fault else Planted())
    return audit("planted", folder, players={"planted": player}, only=checks, episodes=episodes, **flags)


def failed(findings):
    """The measures that failed, each with its cases."""
    measures = {}
    for _, figure in findings.failures:
        measures.setdefault(figure.measure, []).append(figure.case)
    return measures


def last_heard(view):
    """The other side's latest words."""
    if isinstance(view, DuelView):
        return view.heard[-1].talk if view.heard else ""
    return view.exchanges[-1].answer.talk if view.exchanges else view.openings[0].talk
