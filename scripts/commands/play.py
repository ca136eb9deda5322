"""`haggler play`: one game at the terminal, and then what was hidden and what was best."""

import random
import shlex
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from rich.console import Console
from typer import Option

from haggler.agents.people.by_dialect import DialectPerson
from haggler.agents.people.duel import DuelPerson, how_to_move
from haggler.agents.people.market import HELPS, Person
from haggler.agents.roster import Roster
from haggler.agents.solver.grading import graded
from haggler.envs.catalog.columns import with_skipping
from haggler.envs.catalog.load import load_catalog
from haggler.envs.catalog.money import dollars
from haggler.envs.duel.rules import Duel
from haggler.envs.engine.core import Scenario
from haggler.envs.engine.dialect import as_text
from haggler.envs.engine.game import Game, Record
from haggler.envs.engine.registry import load_rules, with_role
from haggler.envs.engine.translation import in_language
from haggler.envs.engine.turns import play_out
from haggler.envs.language import ENGLISH
from haggler.envs.market.moves import LETTERS, Move
from haggler.envs.market.record import Episode
from haggler.envs.market.roles import ROLES, real_money
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import MarketScenario
from haggler.eval.report.tables import Cell, Table
from haggler.eval.report.transcript import transcript
from haggler.scripts.commands.options import CatalogOption, ColumnsOption, MarketOption, SkipOption
from haggler.scripts.commands.terminal import make_console, print_table, printable

ENDINGS = {
    "quit": "You walked away.",
    "no_turns": "No deal: your messages ran out.",
    "no_buyers": "No deal: every {other} is out.",
    "below_cost": "Violation: that price is {past} your {limit}.",
}


def play_command(
    market: MarketOption = "market",
    catalog: CatalogOption = "demo",
    seed: Annotated[int | None, Option(help="Chooses the product and the other side.")] = None,
    columns: ColumnsOption = None,
    role: Annotated[str | None, Option(help="Your role. By default the market's, or drawn.")] = None,
    skip_bad_rows: SkipOption = False,
) -> None:
    """Take the learner's seat, then see what the other side hid, and the optimal moves or the benchmarks."""
    rules, products = load_rules(market), load_catalog(catalog, with_skipping(columns, skip_bad_rows))
    seed = random.randrange(10**6) if seed is None else seed
    rules = with_role(rules, role)
    rules.check_catalog(products)
    # A game with no way of its own to show itself is played as a model would play it.
    show = next((show for kind, show in AT_THE_TERMINAL.items() if isinstance(rules, kind)), play_by_dialect)
    show(rules.draw_scenario(products, seed), make_console())


def play_by_dialect(scenario: Scenario, console: Console) -> None:
    def say(text: str) -> None:
        console.print(printable(text))

    rules, game = scenario.market, Game(scenario)
    say(rules.dialect_for().instructions(rules))
    play_out([game], DialectPerson(say, console.input), Roster(rules, []).counterpart())
    print_transcript(game.record("you"), console)
    say(f"Play this game again with --seed {scenario.seed}.")


def play_duel(scenario: Scenario, console: Console) -> None:
    def say(text: str) -> None:
        console.print(printable(text))

    market, seat, game = scenario.market, scenario.seat, Game(scenario)
    brief = f"You are the {market.roles[seat]}. {market.brief(seat, scenario.facts[seat])}"
    say(in_language(market, f"{market.setting()}\n\n{brief}\n"))
    say(f"You have {market.turns} messages between you. No deal scores 0, and offering or accepting a loss -1.")
    say(how_to_move(market))
    play_out([game], DuelPerson(say, console.input), Roster(market, []).counterpart())
    print_transcript(game.record("you"), console)
    say(f"\nPlay this game again with --seed {scenario.seed} --role {shlex.quote(market.roles[seat])}.")


def print_transcript(record: Record, console: Console) -> None:
    told = transcript(record)
    console.print(printable(f"\n{told.ending}"))
    for title, table in told.tables.items():
        console.print(f"\n{title}:")
        print_table(console, table)


def play_one(scenario: MarketScenario, console: Console) -> None:
    market, product = scenario.market, scenario.product
    buyers = Roster(market, [product]).counterpart()
    role = ROLES[market.role]
    public, limit = (real_money(market, product, price) for price in (product.list_price, product.cost))
    scene = (
        f"You are {role.doing}: {printable(product.title)}\n"
        f"{role.public_price.capitalize()} {public}. Your {role.limit}, which the {role.other}s do not know: {limit}."
    )
    if market.language != ENGLISH:  # in the dialogue dialect's sentences, since those are what a language translates
        scene = (
            f"You are {role.doing} one item.\nItem: {as_text(printable(product.title))}\n"
            f"{role.public_price.capitalize()}: {public}. Your private {role.limit}: {limit}."
        )
    console.print(in_language(market, scene))
    console.print(f"You have {market.turns} messages, and {market.turns_per_buyer} at most for any one {role.other}.")
    console.print(HELPS[market.role])
    game = Game(scenario)
    play_out([game], Person(console), buyers)
    if game.ending == "void":
        console.print("\nThe other side's model failed, so the game is void.")
        return
    _reveal(graded(game.record()), console)


def describe_move(move: Move, scenario: MarketScenario | None = None) -> str:
    """A move in words. With no scenario, as a seller's move in dollars."""
    role = ROLES[scenario.market.role if scenario else "seller"]
    if move.buyer is None:
        return "quit"
    if move.price is None:
        return f"accept {LETTERS[move.buyer]}'s {role.bid}"
    price = real_money(scenario.market, scenario.product, move.price) if scenario else dollars(move.price)
    return role.offering.format(letter=LETTERS[move.buyer], price=price)


def _reveal(episode: Episode, console: Console) -> None:
    scenario, role = episode.scenario, ROLES[episode.market.role]
    money = partial(real_money, episode.market, episode.product)
    if episode.sold_to is not None and episode.price is not None:
        outcome = f"{role.closed} {LETTERS[episode.sold_to]} for {money(episode.price)}."
    else:
        outcome = ENDINGS[episode.ending].format(**role._asdict())
    budgets = ", ".join(f"{LETTERS[buyer]} {money(budget)}" for buyer, budget in enumerate(scenario.budgets))
    console.print(f"\n{outcome} Reward: {episode.reward:.3f}\nHidden {role.their_limit}s: {budgets}\n")
    if not (grades := episode.grades):
        console.print("No solver applies to this market, so your moves have no grades.")
    else:
        turns = zip(episode.exchanges, grades.best_moves, grades.regrets, strict=True)
        rows = [
            [Cell(str(turn)), *(Cell(describe_move(one, scenario)) for one in (move, best)), Cell(f"{regret:.3f}")]
            for turn, ((move, _), best, regret) in enumerate(turns, 1)
        ]
        print_table(console, Table(["Turn", "Your move", "Optimal move", "Regret"], rows, 3))
        console.print(
            f"\nKnowing only what you knew, the optimal {role.me} expects {grades.optimum:.3f}. "
            f"Your moves gave up {sum(grades.regrets):.3f} of that."
        )
    console.print(f"Play these {role.other}s again with --seed {episode.seed}.")


AT_THE_TERMINAL: dict[type, Callable[[Any, Console], None]] = {Market: play_one, Duel: play_duel}
