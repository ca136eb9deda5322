"""One finished game of any kind: who did what, what was hidden, and how the outcome gives the reward."""

from typing import Any, NamedTuple

from haggler.envs.duel.record import DuelRecord
from haggler.envs.engine.core import Event
from haggler.envs.engine.game import Record
from haggler.envs.market.record import Episode
from haggler.envs.market.roles import ROLES
from haggler.eval.report import TEMPLATES
from haggler.eval.report.tables import Cell, Table
from haggler.eval.stats.tally import as_scored

MAX_TALK, MAX_REPLY = 500, 1500  # characters
BLUNDER = 0.01  # the least regret that is marked
# Each follows "broke a rule: it". The words in braces are the market's for the learner's role.
VIOLATIONS = {
    "unreadable": "gave a reply that could not be read",
    "bad_format": "gave a reply that was no valid move",
    "illegal_move": "made a move that was not allowed at that point",
    "out_of_bounds": "offered a term out of bounds",
    "nothing_to_accept": "accepted when there was no offer",
    "loss": "bound itself to a loss",
    "below_cost": "offered or accepted a price {past} its {limit}",
    "over_budget": "offered or accepted a price beyond its {their_limit}",
    "buyer_out": "addressed a {other} who was out",
    "inactive_target": "addressed a buyer who was out",
    "bad_target": "addressed no buyer of this game",
    "sold_item": "named an item that was already sold",
}


class Transcript(NamedTuple):
    record: Record
    ending: str  # a sentence or two
    tables: dict[str, Table]  # by title


def transcript(record: Record) -> Transcript:
    tables = {"What was hidden": _hidden(record), "The moves": _moves(record), "The rewards": _rewards(record)}
    return Transcript(record, ending(record), tables)


TEMPLATES.globals["transcript"] = transcript


def ending(record: Record) -> str:
    seats = record.market.seats
    role = ROLES[record.market.role if isinstance(record, Episode) else "seller"]
    if record.reward is None:
        return f"Void, because of {(record.failure or 'a failure').replace('_', ' ')}."
    if any(outcome.deals for outcome in record.outcomes):
        sentences = [record.market.describe_deals(record)]
    else:
        causes = {"no_turns": "the messages ran out", "no_buyers": f"every {role.other} is out"}
        cause = f"the {seats[record.events[-1].seat]} quit" if record.ending == "quit" else causes.get(record.ending)
        sentences = [f"No deal: {cause}." if cause else "No deal."]
    for seat, violation in zip(seats, record.violations, strict=True):
        if violation:
            deed = VIOLATIONS[violation].format(**role._asdict()) if violation in VIOLATIONS else violation
            sentences.append(f"{seat[0].upper()}{seat[1:]} broke a rule: it {deed}.")
    if count := veto_count(record):
        unplaced = "" if record.vetoes else ", and this record does not say which"
        sentences.append(f"The guard vetoed {count} of the player's moves{unplaced}.")
    return " ".join(sentences)


def veto_count(record: Record) -> int:
    return sum(count for decision, _, count in record.verdicts or () if decision == "veto")


def blunders(record: Record) -> set[int]:
    """The learner's turns in which its own move gave up reward, by the solver's grade. A guard's fallback is none."""
    if not (isinstance(record, Episode) and record.grades) or veto_count(record) > len(record.vetoes):
        return set()
    costly = {turn for turn, regret in enumerate(record.grades.regrets) if regret >= BLUNDER}
    return costly - {turn for turn, _, _ in record.vetoes}


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}..."


def _hidden(record: Record) -> Table:
    known = [clipped(words, MAX_REPLY) for words in record.market.hidden(record.scenario)]
    if len(set(known)) == 1:
        return Table(["Seat", "Knew"], [[Cell("Every seat"), Cell(known[0] or "Nothing private.")]], 2)
    return Table(["Seat", "Knew"], [[_seat(record, seat), Cell(words)] for seat, words in enumerate(known)], 2)


def _seat(record: Record, seat: int) -> Cell:
    return Cell(record.market.seats[seat], record.player if seat == record.seat else record.scenario.strategies[seat])


def _moves(record: Record) -> Table:
    rules, scenario = record.market, record.scenario
    grades = record.grades if isinstance(record, Episode) else None
    vetoes = {turn: f"The guard vetoed its own move ({rule}): {reason}." for turn, rule, reason in record.vetoes}
    costly, state, turn, rows = blunders(record), rules.start(scenario), 0, []
    for number, event in enumerate(record.events, 1):
        view, move = rules.view(scenario, state, event.seat), event.move
        text, notes, mark = rules.describe(view, move), _words(move), ""
        if event.seat == record.seat:
            if turn in vetoes:
                text, notes, mark = f"{text}, as the guard's fallback", [vetoes[turn], *notes], "vetoed"
            elif grades and turn in costly:
                best = rules.describe(view, grades.best_moves[turn])
                notes.append(f"Regret {grades.regrets[turn]:.3f}. The optimal player {best}.")
                mark = "bad"
            turn += 1
        if rules.violation(view, move):
            text, mark = f"{text}, which breaks a rule", "bad"
        reply = clipped(move.reply, MAX_REPLY) if len(move.reply) > 12 and not move.problem else ""
        deed = Cell(text, "\n".join(notes), mark=mark, folded=reply)
        speaker = Cell(f"{number}. {rules.seats[event.seat]}", _audience(record, event))
        rows.append([speaker, deed, _worth(record, view, move)])
        if event.announcement:
            rows.append([Cell(""), Cell(f"Every seat is told: {event.announcement}"), Cell("")])
        state = rules.step(scenario, state, event.seat, move)
    if any(worth.text for _, _, worth in rows):
        return Table(["Seat", "Move", "Its gain, if agreed"], rows, 2)
    return Table(["Seat", "Move"], [row[:2] for row in rows], 2)


def _words(move: Any) -> list[str]:
    lines = [f"\u201c{clipped(move.talk, MAX_TALK)}\u201d"] if move.talk else []
    lines += [f"Private {tag}: {clipped(note, MAX_TALK)}" for tag, note in getattr(move, "notes", ()) if note]
    if move.problem:
        lines += [f"Unreadable: {move.problem}", clipped(move.reply, MAX_REPLY)]
    return lines


def _audience(record: Record, event: Event) -> str:
    seats, lines = record.market.seats, []
    if len(event.heard_by) < len(seats) - 1:
        lines.append(f"heard by {', '.join(seats[seat] for seat in event.heard_by) or 'nobody'}")
    if event.sealed:
        lines.append("at once with the next")
    return "\n".join(lines)


def _worth(record: Record, view: Any, move: Any) -> Cell:
    if not (stakes := record.market.stakes(view, move)):
        return Cell("")
    detail = "at least" if len(stakes.terms) > 1 else ""  # of a menu
    if isinstance(record, DuelRecord):
        surplus = record.market.surplus(stakes.to, record.facts[stakes.to], move.deal or view.standing)
        detail = f"{record.market.seats[stakes.to]} {_amount(record, surplus)}"
    return Cell(_amount(record, stakes.surplus), detail)


def _rewards(record: Record) -> Table:
    rows = []
    for seat, reward in enumerate(record.rewards):
        score = Cell("n/a" if reward is None else f"{reward:z.3f}", best=seat == record.seat)
        rows.append([_seat(record, seat), Cell(_why(record, seat), _benchmark(record, seat)), score])
    joint, most = (_amount(record, amount) for amount in (record.outcome.joint_surplus, record.outcome.first_best))
    rows.append([Cell("Together"), Cell(f"They gained {joint}, and could have gained at most {most}."), Cell("")])
    return Table(["Seat", "Outcome", "Reward"], rows, 2)


def _why(record: Record, seat: int) -> str:
    """The cases of `reward_for`, in words."""
    outcome = record.outcomes[seat]
    gain, stake = _amount(record, abs(outcome.surplus)), _amount(record, outcome.stake)
    if outcome.void:
        return "A void game pays as no deal does." if as_scored(record) else "This void game is not scored."
    if outcome.violated:
        return "It broke a rule, which always scores -1."
    if outcome.may_lose and outcome.surplus < 0:
        return f"It lost {gain}, where a loss of {stake} scores -1."
    if outcome.spoiled:
        return "Another seat broke a rule, which pays as no deal does."
    if not outcome.deals:
        return "It made no deal."
    if outcome.stake <= 0 or outcome.surplus < 0:
        return "It had nothing to gain."
    words = f"It gained {gain}, where {stake} or more scores 1."
    if outcome.patience < 1 and outcome.delay > 0:
        words += f" Delay multiplies that by {outcome.patience:g} to the power of {outcome.delay}."
    return words


def _benchmark(record: Record, seat: int) -> str:
    if isinstance(record, DuelRecord):
        gain = record.market.equilibrium(record.facts, record.opener)[seat]
        return f"In equilibrium, if both knew everything, it gains {_amount(record, gain)}."
    if isinstance(record, Episode) and record.grades and seat == record.seat:
        optimum, regret = record.grades.optimum, sum(record.grades.regrets)
        return f"Knowing only what it knew, the optimal player expects {optimum:.3f}. Its moves gave up {regret:.3f}."
    return ""


def _amount(record: Record, amount: float) -> str:
    return record.market.describe_amount(record.scenario, amount)
