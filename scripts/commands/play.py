"""`haggler play`: one game at the terminal, and then its transcript."""

import random
from typing import Annotated

from typer import Option

from haggler.agents.person import Person
from haggler.agents.roster import Roster, from_other_seats
from haggler.agents.solver.grading import graded
from haggler.envs.catalog.columns import with_skipping
from haggler.envs.catalog.load import load_catalog
from haggler.envs.engine.game import Game
from haggler.envs.engine.registry import with_role
from haggler.envs.engine.turns import play_out
from haggler.eval.lineup import check_seat, facing, one_player, rules_to_play
from haggler.eval.report.transcript import transcript
from haggler.scripts.commands import options
from haggler.scripts.commands.terminal import make_console, print_table, printable


def play_command(
    market: options.OwnMarketOption = None,
    catalog: options.CatalogOption = "demo",
    seed: Annotated[int | None, Option(help="Chooses the product and the other side.")] = None,
    columns: options.ColumnsOption = None,
    role: Annotated[str | None, Option(help="Your role. By default the market's, or drawn.")] = None,
    against: Annotated[str | None, Option(help="This player takes the learner's seat, and you another.")] = None,
    api_config: options.ApiConfigOption = None,
    skip_bad_rows: options.SkipOption = False,
) -> None:
    """Take a seat, then see what the other side hid, and the optimal moves or the benchmarks."""
    products, console = load_catalog(catalog, with_skipping(columns, skip_bad_rows)), make_console()
    opponent = one_player(against) if against else ""
    rules = rules_to_play([opponent], market)
    rules = with_role(from_other_seats(rules) if opponent else rules, role)
    if opponent:
        check_seat(opponent, from_other_seats(rules))
        rules = facing(rules, opponent)
    rules.check_catalog(products)
    seed = random.randrange(10**6) if seed is None else seed
    roster, game = Roster(rules, products, seed, api_config=api_config), Game(rules.draw_scenario(products, seed))

    def say(text: str) -> None:
        console.print(printable(text))

    play_out([game], Person(say, console.input), roster.counterpart())
    told = transcript(graded(game.record("you")))
    say(f"\n{told.ending}")
    for title, table in told.tables.items():
        say(f"\n{title}:")
        print_table(console, table)
    say(f"\nAdd --seed {seed} to play this game again.")
