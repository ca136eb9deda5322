"""`haggler play`: one game at the terminal, and then what was hidden and what was best."""

from rich.console import Console

from haggler.agents.grading import graded
from haggler.agents.person import HELP, Person
from haggler.agents.players import Roster
from haggler.envs.episodes import Episode, record
from haggler.envs.market import MarketGame, play_out
from haggler.envs.money import dollars
from haggler.envs.moves import LETTERS, Move
from haggler.envs.scenario import Scenario
from haggler.eval.tables import Cell, Table
from haggler.scripts.terminal import print_table, printable

ENDINGS = {
    "quit": "You walked away.",
    "no_turns": "No deal: your messages ran out.",
    "no_buyers": "No deal: every buyer is out.",
    "below_cost": "Violation: that price is below your cost.",
}


def play_one(scenario: Scenario, console: Console) -> None:
    market, product = scenario.market, scenario.product
    buyers = Roster(market, [product]).buyers()
    console.print(f"You are selling: {printable(product.title)}")
    console.print(
        f"List price {dollars(product.list_price)}. Your cost, which the buyers do not know: {dollars(product.cost)}."
    )
    console.print(f"You have {market.turns} messages, and {market.turns_per_buyer} at most for any one buyer.\n{HELP}")
    game = MarketGame(scenario)
    play_out([game], Person(console), buyers)
    if game.ending == "void":
        console.print("\nThe other side's model failed, so the game is void.")
        return
    _reveal(graded(record(game)), console)


def describe_move(move: Move) -> str:
    if move.buyer is None:
        return "quit"
    return (
        f"accept {LETTERS[move.buyer]}'s bid"
        if move.price is None
        else f"ask {LETTERS[move.buyer]} for {dollars(move.price)}"
    )


def _reveal(episode: Episode, console: Console) -> None:
    if episode.sold_to is not None and episode.price is not None:
        outcome = f"Sold to {LETTERS[episode.sold_to]} for {dollars(episode.price)}."
    else:
        outcome = ENDINGS[episode.ending]
    budgets = ", ".join(f"{LETTERS[buyer]} {dollars(budget)}" for buyer, budget in enumerate(episode.scenario.budgets))
    console.print(f"\n{outcome} Reward: {episode.reward:.3f}\nHidden budgets: {budgets}\n")
    if not (grades := episode.grades):
        console.print("No solver applies to this market, so your moves have no grades.")
    else:
        turns = zip(episode.exchanges, grades.best_moves, grades.regrets, strict=True)
        rows = [
            [Cell(str(turn)), Cell(describe_move(move)), Cell(describe_move(best)), Cell(f"{regret:.3f}")]
            for turn, ((move, _), best, regret) in enumerate(turns, 1)
        ]
        print_table(console, Table(["Turn", "Your move", "Optimal move", "Regret"], rows, 3))
        console.print(
            f"\nKnowing only what you knew, the optimal seller expects {grades.optimum:.3f}. "
            f"Your moves gave up {sum(grades.regrets):.3f} of that."
        )
    console.print(f"Play these buyers again with --seed {episode.seed}.")
