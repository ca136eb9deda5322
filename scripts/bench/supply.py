"""Checks the supply contract's Bayesian equilibrium against every deviation, and plays it in every cell.

python scripts/bench/supply.py [MARKET]
"""

import itertools
import sys

from haggler.configs.errors import InputError
from haggler.envs.duel.record import efficiency
from haggler.envs.engine.core import Scenario
from haggler.envs.engine.game import Game
from haggler.envs.engine.registry import load_rules, only
from haggler.envs.engine.scripts import ScriptedSide
from haggler.envs.engine.turns import play_out
from haggler.envs.games.supply.deviations import flaws
from haggler.envs.games.supply.game import Supply
from haggler.eval.stats.tally import scores

MAX_DEALS = 10_000_000  # the check holds about 150 bytes for each


def main(market: str = "supply") -> None:
    rules = only(Supply, load_rules(market))
    if (deals := len(rules.terms[0].values) * len(rules.terms[1].values)) > MAX_DEALS:
        raise InputError(f"{market}: it has {deals:,} legal deals, and the check takes up to {MAX_DEALS:,}")
    side, records = ScriptedSide("bayesian"), []
    openers = [seat for seat, role in enumerate(rules.roles) if rules.opener in (role, "either")]
    for pair, opener in itertools.product(rules.patience, openers):
        if not (claimed := rules.bayesian(pair, opener)):
            raise InputError(f"{market}: no separating equilibrium at patience {list(pair)}, or that is withheld")
        if found := flaws(rules, pair, opener, claimed):
            sys.exit(f"Not an equilibrium at patience {list(pair)}: {found}")
        for demand in (rules.low_demand, rules.high_demand):
            game = Game(Scenario(rules, 0, rules.facts(demand, pair), 0, ("", "bayesian"), opener))
            play_out([game], side, side)
            records.append(record := game.record())
            print(
                f"patience {list(pair)}, {rules.roles[opener]} opens, demand {demand}:",
                ", ".join(str(message.deal or message.kind) for message in record.messages),
                f"{efficiency(record, after_delay=True):.1%}",
            )
    print(f"No side gains by any of {deals:,} offers, or by any answer, at any turn. Means of {len(records)} cells:")
    metrics = scores(records)
    for name in ("deal_rate", "rounds", "efficiency", "discounted_efficiency"):
        print(f"{name}: {metrics[name].value:.4f}")
    for pair in rules.patience:
        cells = [record for record in records if (record.facts[1]["patience"], record.facts[0]["patience"]) == pair]
        print(f"buyer_share at patience {list(pair)}: {scores(cells)['buyer_share'].value:.4f}")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:2])
    except InputError as error:
        sys.exit(str(error))
