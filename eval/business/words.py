"""The business view and a replay's money as tables and plain sentences, for the terminal and the report alike."""

from collections.abc import Container

from haggler.envs.market.roles import ROLES
from haggler.eval.replay import RULES
from haggler.eval.report.tables import Cell, Entry, Table, money, money_cell, short_names

RULE_WINS, TOO_CLOSE, TIES, PLAYER_WINS = "worse", "too close to call", "the same", "better"
_ORDER = (RULE_WINS, TOO_CLOSE, TIES, PLAYER_WINS)
_OUTCOMES = {RULE_WINS: "the simple rule wins", TOO_CLOSE: "it is too close to call", TIES: "they tie"}
_VERBS = {"seller": "earns", "buyer": "saves"}


class BusinessWords:
    def __init__(self, view: Entry) -> None:
        """`view` is the summary's `business`."""
        self.view, self.role, off = view, ROLES[view["role"]], 100 - view["fixed_percent"]
        self.title = f"{self.role.gain.capitalize()} per 1,000 negotiations"
        if view.get("whole_catalogue"):
            self.title += f", over {view['products']:,} products of the whole catalogue"
        self.rules = {
            "seller": {"list_price": "always asking list price", "best_fixed": f"a fixed discount of {off}%"},
            "buyer": {"list_price": "always offering the best price", "best_fixed": f"a fixed offer {off}% above best"},
        }[view["role"]]
        self._lines: dict[tuple[str, bool], dict[int, Entry]] = {}  # by name and whether it is a rule, then by shift
        for entry in (*view["players"], *view["rules"]):
            name = entry["player"] if "player" in entry else self.rules[entry["rule"]]
            self._lines.setdefault((name, "rule" in entry), {})[entry["shift"]] = entry

    def findings(self) -> list[str]:
        """A sentence for each player that could be set against the rules."""
        players = (line for (_, is_rule), line in self._lines.items() if not is_rule)
        return [self._finding(line) for line in players if _hardest(line[0])]

    def caveats(self) -> list[str]:
        view, limits, notes = self.view, f"{self.role.their_limit}s", []
        if any(not entry["episodes"] for entry in (*view["players"], *view["rules"])):
            notes.append(
                "For the figures marked n/a, run the evaluation again with --business, which calls models or your code."
            )
        for shift in view["shifts"]:
            if abs(shift["actual"] - shift["shift"]) > 1:
                notes.append(
                    f"Where {limits} should be {_way(shift['shift'])}, they moved by {shift['actual']:+}%: they are "
                    f"whole price steps, and stop at a {self.role.other}'s own opening {self.role.bid}."
                )
        if view["chosen_on"] != "training products":
            notes.append("These records name no training products, so the fixed price was chosen on those played.")
        return notes

    def against_rules(self) -> Table:
        rows, currency = [], self.view["currency"]
        for (name, is_rule), line in self._lines.items():
            entry = line[0]
            leads = [
                Cell("") if is_rule else _lead(entry["against"][rule], currency, whole=True) for rule in self.rules
            ]
            lost = f"losing {self._money(entry['losses_per_1000'])}" if entry["losses_per_1000"] else ""
            broken = Cell(f"{entry['violations']} of {entry['episodes']}", lost)
            rows.append([Cell(name, "simple rule" if is_rule else ""), self._margin(entry), *leads, broken])
        against = (f"Against\n{rule}" for rule in self.rules.values())
        return Table(["Player", self.role.gain.capitalize(), *against, "Violations"], rows)

    def by_shift(self, brief: bool = False) -> Table:
        rows = []
        for (name, is_rule), line in self._lines.items():
            cells = [Cell(name, "simple rule" if is_rule and not brief else "")]
            for entry in line.values():
                margin = self._margin(entry)
                outcome = "" if is_rule or not (rule := _hardest(entry)) else self._outcome(entry, rule)
                detail = f"{margin.detail}\n{outcome.removeprefix('it is ')}".strip()
                cells.append(Cell(margin.text, "" if brief else detail))
            rows.append(cells)
        shifts = (shift["shift"] for shift in self.view["shifts"])
        limits = f"{self.role.their_limit.capitalize()}s"
        return Table(["Player", *(f"{limits} {_way(shift)}" if shift else "As assumed" for shift in shifts)], rows)

    def _finding(self, line: dict[int, Entry]) -> str:
        entry, key, verb = line[0], _hardest(line[0]), _VERBS[self.view["role"]]
        player, rule, lead = entry["player"], self.rules[key], entry["against"][key]
        gap, side = self._money(abs(lead["difference"])), "more" if lead["difference"] >= 0 else "less"
        text = {
            RULE_WINS: f"The simple rule wins: {rule} {verb} {gap} more than {player}.",
            TOO_CLOSE: f"Too close to call: {player} {verb} {gap} {side} than {rule}, which luck could explain.",
            TIES: f"{player} {verb} the same as {rule}, in every game.",
            PLAYER_WINS: f"{player} beats both simple rules, and {verb} {gap} more than {rule}.",
        }[lead["verdict"]]
        hardest = {shift: k for shift, e in line.items() if shift and (k := _hardest(e))}
        others = {shift: self._outcome(line[shift], k) for shift, k in hardest.items()}
        changed = {shift: outcome for shift, outcome in others.items() if outcome != self._outcome(entry, key)}
        limits = f"{self.role.their_limit}s"
        for shift, outcome in changed.items():
            against = f"against {self.rules[hardest[shift]]}, " if outcome in _OUTCOMES.values() else ""
            text += f" With {limits} {_way(shift)}, {against}{outcome}."
        if others and not changed:
            text += f" The verdict holds with {limits} {' or '.join(map(_way, others))}."
        if entry["violations"]:
            text += f" {player} broke a rule in {entry['violations']} of {entry['episodes']} games."
        return text

    def _outcome(self, entry: Entry, rule: str) -> str:
        return _OUTCOMES.get(entry["against"][rule]["verdict"], "it beats both rules")

    def _margin(self, entry: Entry) -> Cell:
        return money_cell(entry, "margin_per_1000", self.view["currency"], whole=True)

    def _money(self, units: float) -> str:
        return money(units, self.view["currency"], whole=True)


def replay_findings(view: Entry, players: Container[str] | None = None) -> list[str]:
    """A sentence for each of those players and each rule, on which earns more. `view` is the summary's `replay`."""
    names, sentences = short_names([entry["player"] for entry in view["players"]]), []
    for entry in (entry for entry in view["players"] if players is None or entry["player"] in players):
        for rule, lead in entry["against"].items():
            if lead["difference"] is None:
                continue
            player, called, sign = names[entry["player"]], view["rules"][rule], 1 if lead["difference"] >= 0 else -1
            ends = sorted(sign * end for end in lead["difference_interval"] or ())
            gap = money_cell({"gap": sign * lead["difference"], "gap_interval": ends}, "gap", view["currency"])
            earns = f"earns {gap.text} {'more' if sign > 0 else 'less'} a buyer" + (f" ({gap.detail})" if ends else "")
            luck = ", among so many comparisons" if ends and ends[0] > 0 else ""
            sentence = {
                RULE_WINS: f"{player} loses to {called}: it {earns}.",
                TOO_CLOSE: f"Too close to call{luck}: {player} {earns} than {called}.",
                TIES: f"{player} earns the same as {called}, from every buyer.",
                PLAYER_WINS: f"{player} beats {called}: it {earns}.",
            }
            sentences.append(sentence[lead["verdict"]])
    return sentences


def replay_table(view: Entry) -> Table:
    rows, currency = [], view["currency"]
    for entry in view["players"]:
        leads = [_lead(lead, currency) for lead in entry["against"].values()] or [Cell("")] * len(RULES)
        name = Cell(entry["player"], view["rules"].get(entry["player"], ""))
        rows.append([name, money_cell(entry, "margin", currency), *leads])
    return Table(["Player", "Margin", *(f"Against\n{called}" for called in RULES.values())], rows)


def _lead(lead: Entry, currency: str, whole: bool = False) -> Cell:
    gap = money_cell(lead, "difference", currency, whole, signed=True)
    return Cell(gap.text, f"{gap.detail}\n{lead['verdict']}".strip() if lead["episodes"] else "")


def _hardest(entry: Entry) -> str:
    """The rule against which a player did worst; empty if it met neither."""
    leads: Entry = {rule: lead for rule, lead in entry["against"].items() if lead["episodes"]}
    if len(leads) < len(entry["against"]):
        return ""
    return min(leads, key=lambda rule: (_ORDER.index(leads[rule]["verdict"]), leads[rule]["difference"]))


def _way(shift: int) -> str:
    return f"{abs(shift)}% {'lower' if shift < 0 else 'higher'}"
