"""One finished duel in words and tables, with nothing hidden. For the report and for `haggler play`."""

from haggler.envs.duel.dialects import show_deal
from haggler.envs.duel.moves import Message
from haggler.envs.duel.record import DuelRecord
from haggler.eval.report.showcase import MAX_REPLY, MAX_TALK, clipped
from haggler.eval.report.tables import Cell, Table

FAULTS = {
    "unreadable": "gave an unreadable reply",
    "out_of_bounds": "offered a term out of bounds",
    "nothing_to_accept": "accepted when there was no offer",
    "loss": "offered or accepted a loss",
}


def outcome(record: DuelRecord) -> str:
    """How a duel ended, in a sentence or two. Its deal is as the player reads it."""
    roles = record.market.roles
    endings = {
        "quit": f"No deal: the {roles[record.events[-1].seat]} quit.",
        "no_turns": "No deal: the messages ran out.",
        "violation": "No deal.",
        "void": "Void: a model failed to answer.",
    }
    ending = f"Deal: {show_deal(record.market, record.seat, record.deal)}." if record.deal else endings[record.ending]
    faults = (f"The {role} {FAULTS[fault]}." for role, fault in zip(roles, record.faults, strict=True) if fault)
    return " ".join([ending, *faults])


def briefs_table(record: DuelRecord) -> Table:
    rows = [
        [Cell(record.market.roles[seat], name), Cell(clipped(record.market.brief(seat, record.facts[seat]), MAX_REPLY))]
        for seat, name in ((record.seat, record.player), (1 - record.seat, record.opponent))
    ]
    return Table(["Side", "Was told, in private"], rows, 2)


def payoffs_table(record: DuelRecord) -> Table:
    market, seats = record.market, (record.seat, 1 - record.seat)
    lines = {
        "Surplus": [record.surplus(seat) for seat in (0, 1)],
        "Surplus after delay": [record.surplus(seat, after_delay=True) for seat in (0, 1)],
        "Equilibrium, if both knew everything": list(market.equilibrium(record.facts, record.opener)),
    }
    if lines["Surplus after delay"] == lines["Surplus"]:
        del lines["Surplus after delay"]
    rows = [
        [Cell(name), *(Cell(_amount(n)) for n in (*(two[s] for s in seats), sum(two)))] for name, two in lines.items()
    ]
    rows.append([Cell("First best"), Cell(""), Cell(""), Cell(_amount(market.first_best(record.facts)))])
    rewards = (Cell("n/a" if (reward := record.rewards[seat]) is None else f"{reward:z.3f}") for seat in seats)
    rows.append([Cell("Reward"), *rewards, Cell("")])
    return Table(["", *(market.roles[seat] for seat in seats), "together"], rows)


def messages_table(record: DuelRecord) -> Table:
    market, seats, rows = record.market, (record.seat, 1 - record.seat), []
    for turn, message in enumerate(record.messages):
        move, gains = str(message.kind), [Cell(""), Cell("")]
        if (deal := message.deal) is not None and len(deal) == len(market.terms):
            move += f" {show_deal(market, record.seat, deal)}"
            if all(value in term.values for value, term in zip(deal, market.terms, strict=True)):
                gains = [Cell(_amount(market.surplus(seat, record.facts[seat], deal))) for seat in seats]
        speaker = market.roles[record.events[turn].seat]
        rows.append([Cell(f"{turn + 1}. {speaker}"), Cell(move, _words(message)), *gains])
    return Table(["Message", "Move", *(f"Worth to {market.roles[seat]}" for seat in seats)], rows, 2)


def _words(message: Message) -> str:
    lines = [f"\u201c{clipped(message.talk, MAX_TALK)}\u201d"] if message.talk else []
    lines += [f"Private {tag}: {clipped(note, MAX_TALK)}" for tag, note in message.notes if note]
    if message.kind == "unreadable":
        lines += [message.problem, clipped(message.reply, MAX_REPLY)]
    return "\n".join(lines)


def _amount(surplus: float) -> str:
    return f"{surplus:z,.2f}".removesuffix(".00")
