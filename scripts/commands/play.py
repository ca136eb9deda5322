"""`haggler play`: one game at the terminal, and then its transcript."""

import random
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from haggler.agents.counterparts import ModelOpponents
from haggler.agents.guard.gate import load_guard
from haggler.agents.person import Person
from haggler.agents.roster import Roster, from_other_seats
from haggler.agents.solver.grading import graded
from haggler.agents.voice import Voiced, with_own_speaker
from haggler.configs.errors import InputError
from haggler.envs.catalog.columns import with_skipping
from haggler.envs.catalog.load import load_catalog
from haggler.envs.engine.core import Rules
from haggler.envs.engine.game import Game
from haggler.envs.engine.registry import changed_rules, load_rules, with_role
from haggler.envs.engine.turns import play_out
from haggler.envs.market.roles import ROLES
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import SELLER
from haggler.eval.lineup import buyer_counts, check_seat, facing, one_player, own_market, rules_to_play
from haggler.eval.playing import play_games
from haggler.eval.report.transcript import transcript
from haggler.scripts.commands import options
from haggler.scripts.commands.terminal import make_console, print_table, printable
from haggler.scripts.customer import Customer

YOU = "you"


def play_command(
    market: options.OwnMarketOption = None,
    catalog: options.CatalogOption = "demo",
    seed: Annotated[int | None, Option(help="Chooses the product and the other side.")] = None,
    columns: options.ColumnsOption = None,
    role: Annotated[str | None, Option(help="Your role. By default the market's, or drawn.")] = None,
    against: Annotated[
        str | None, Option(help="A player to haggle with, such as a run's folder. In the market you are its customer.")
    ] = None,
    guard: Annotated[str, Option(help="The guard of the seller whom you haggle with: default, or a file.")] = "default",
    api_config: options.ApiConfigOption = None,
    skip_bad_rows: options.SkipOption = False,
) -> None:
    """Take a seat, then see what the other side hid, and the optimal moves or the benchmarks."""
    products, console = load_catalog(catalog, with_skipping(columns, skip_bad_rows)), make_console()
    opponent = one_player(against) if against else ""
    rules = own_market([opponent]) if market is None else load_rules(market)
    is_customer = bool(opponent) and isinstance(rules, Market) and rules.seat == SELLER and not rules.script(opponent)
    if is_customer:
        rules = _sellers_market(rules, opponent, role, is_named=market is not None)
    else:
        rules = _own_seat(rules_to_play([opponent], market), opponent, role)
    rules.check_catalog(products)
    seed = random.randrange(10**6) if seed is None else seed
    roster = Roster(rules, products, seed, api_config=api_config)

    def say(text: str) -> None:
        console.print(printable(text))

    if is_customer:
        record = _haggle(roster, opponent, guard, say, console.input, has_full_purse=market is None)
    else:
        game = Game(rules.draw_scenario(products, seed))
        person = Person(say, console.input)
        if isinstance(rules, Market) and rules.seat != SELLER:
            person = Customer(say, console.input, game.scenario.facts[SELLER], None)
        play_out([game], person, roster.counterpart())
        record = graded(game.record(YOU))
    told = transcript(record)
    say(f"\n{told.ending}")
    for title, table in told.tables.items():
        say(f"\n{title}:")
        print_table(console, table)
    say(f"\nAdd --seed {seed} to play this game again.")


def _own_seat(rules: Rules, opponent: str, role: str | None) -> Rules:
    """The rules with the person as the learner, and any opponent in the other seats."""
    if not opponent:
        return with_role(rules, role)
    if not (isinstance(rules, Market) and rules.seat == SELLER):  # there the opponent is a buyer's script
        rules = from_other_seats(rules)
    rules = with_role(rules, role)
    check_seat(opponent, from_other_seats(rules))
    return facing(rules, opponent)


def _sellers_market(rules: Rules, seller: str, role: str | None, is_named: bool) -> Rules:
    """Unless a market is named, the person is alone with the seller, as a shop's customer is."""
    if role and role not in ROLES:
        raise InputError(f"--role: expected {' or '.join(ROLES)}, not {role!r}")
    rules = with_role(rules, ROLES[role].other if role else None)
    check_seat(seller, rules)
    if is_named:
        return rules
    keys = rules.counterpart_keys("reference")
    can_be_alone = isinstance(rules, Market) and not rules.budgets.bands and 1 in (buyer_counts(seller) or {1})
    return changed_rules(rules, keys | {"buyers": 1} if can_be_alone else keys, rules.name)


def _haggle(
    roster: Roster, seller: str, guard: str, say: Callable[[str], None], ask: Callable[[str], str], has_full_purse: bool
) -> Any:
    """The record of one game, in which the seller plays as it would be served, and the person is the first buyer."""
    scenario: Any = roster.market.draw_scenario(roster.catalog, roster.seed)
    own, *rivals = scenario.buyers
    if has_full_purse:  # the richest that the market has, so that a drawn budget does not rule out every deal
        own = own._replace(budget=max(steps[-1] for steps in scenario.market.budget_steps))
    gate = load_guard(guard)
    gate.check_fit(roster.market, roster.catalog)
    entrant = roster.maker(with_own_speaker(seller))()
    voice = entrant.player.voice if isinstance(entrant.player, Voiced) else None
    buyers = ModelOpponents({YOU: lambda: Customer(say, ask, scenario.product, voice)}, roster.counterpart())
    games = [scenario.with_buyers([own._replace(strategy=YOU), *rivals])]
    (record,) = play_games(seller, entrant, games, buyers, gate, grade=False)
    return record
