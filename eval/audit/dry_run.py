"""What an audit's API calls would cost, worked out with no key and no call."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from haggler.agents.api.answers import estimated_tokens
from haggler.agents.api.player import prompt
from haggler.agents.counterparts import Turn
from haggler.agents.roster import TOLD, Entrant, Roster, is_api
from haggler.agents.scaffold import extra_calls
from haggler.envs.engine.core import AnyView
from haggler.envs.market.buyers.scripted import ScriptedBuyers
from haggler.envs.market.moves import BuyerView, Move
from haggler.eval.audit.check import Case, Played, Subject
from haggler.eval.audit.checks.by_name import CHECKS
from haggler.eval.audit.plan import AuditPlan, cases_for
from haggler.eval.audit.play import as_played, buyer_models, play_case
from haggler.eval.dry_run import LONGER_REPLY_TOKENS, CostEstimate, priced


class ListeningBuyers(ScriptedBuyers):
    """Scripts stand in for the models, and note what those would have been asked."""

    def __init__(self) -> None:
        self.turns: list[Turn] = []

    def act(self, views: Sequence[BuyerView]) -> list[Move]:
        self.turns += map(Turn.of, views)
        return super().act(views)


def quote_audit(plan: AuditPlan) -> list[CostEstimate]:
    """What each API model would cost.

    A script stands in for each model. Cached answers are not taken off, though guarded games reuse many.
    """
    roster, checks = plan.setup.roster, [CHECKS[name](plan.setup) for name in plan.checks]
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    others: list[CostEstimate] = []
    for subject in plan.subjects:
        played = {}
        for case in cases_for(subject, checks):
            buyers = ListeningBuyers() if buyer_models(case) else None
            played[case.name] = _rehearsed(subject, case, buyers, roster)
            for name, sizes in _prompt_sizes(subject, case, played[case.name], buyers, roster.api_dialect):
                totals[name].update(games=len(case.games), calls=len(sizes), tokens=sum(sizes))
        for check in (check for check in checks if not check.why_not(subject)):
            others += check.other_calls(subject, {case.name: played[case.name] for case in check.cases(subject)})
    return [
        priced(name, roster.endpoint(name), total["games"], total["calls"], total["tokens"])
        for name, total in totals.items()
    ] + others


def _rehearsed(subject: Subject, case: Case, buyers: ListeningBuyers | None, roster: Roster) -> Played:
    if not case.games:
        return Played()
    stand_in = roster.maker(roster.market.sound_script)().player
    records = play_case(subject.name, case, case.games, Entrant(stand_in), stand_in if case.opponent else buyers)
    return as_played(subject, case, {record.seed: record for record in records})


def _prompt_sizes(
    subject: Subject, case: Case, games: Played, buyers: ListeningBuyers | None, dialect: str
) -> Iterator[tuple[str, list[int]]]:
    """Each API model in the case, with the tokens of each call to it."""

    def sizes(name: str, views: Sequence[AnyView]) -> tuple[str, list[int]]:
        replies = (len(view.own_turns()) for view in views)
        tokens = (estimated_tokens(prompt(view, dialect, name.endswith(TOLD))) for view in views)
        return name, [
            sent + LONGER_REPLY_TOKENS[dialect] * count for sent, count in zip(tokens, replies, strict=True)
        ] * (1 + extra_calls(name))

    if is_api(subject.name):
        yield sizes(subject.name, [turn.view for game in games.values() for turn in game.turns])
    if is_api(case.opponent):
        duels = (game.record for game in games.values())
        yield sizes(case.opponent, [view for duel in duels for view, _ in duel.turns_of(1 - duel.seat)])
    for name in (member.player for member in buyer_models(case) if is_api(member.player)):
        turns = [turn for turn in (buyers.turns if buyers else ()) if turn.member.player == name]
        yield name, [estimated_tokens(t.messages) + LONGER_REPLY_TOKENS["dialogue"] * len(t.view.heard) for t in turns]
