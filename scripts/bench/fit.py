"""What a fit costs against knowing the truth: python -m haggler.scripts.bench.fit FOLDER

The shop's rule sells to a planted population at random thresholds. One network learns the fit of that log, another
learns the planted market, and both then play the planted market.
"""

import sys
from pathlib import Path
from typing import Any

import yaml

from haggler.agents.roster import Roster
from haggler.envs.catalog.load import load_catalog
from haggler.envs.catalog.products import Split, products_in
from haggler.envs.market.offers import LoggedOffer, Thread
from haggler.envs.market.offers.load import write_log
from haggler.envs.market.rules import load_market
from haggler.eval.playing import draw_games, play_games
from haggler.eval.stats.tally import Tally
from haggler.train.fit import fit

PLANTED: dict[str, Any] = {
    "buyers": 1,
    "turns": 3,
    "price_steps": 100,
    "budgets": {"uniform": [0.6, 1.1]},
    "population": {
        "opening": [0.55, 0.85],
        "pace": [0.3, 0.7],
        "shade": [0.4, 0.8],
        "leaving": 0.25,
        "hesitating": 0.1,
    },
}
THRESHOLDS, BUYERS_EACH, GAMES, MINUTES = (70, 80, 90, 100), 125, 5000, 0.5


def thread_of(record: Any) -> Thread:
    """A game with one buyer, as a shop would have logged it."""
    offers = [LoggedOffer("buyer", record.openings[0].price)]
    for move, answer in record.exchanges:
        offers += [LoggedOffer("seller", move.price)] if move.kind == "offer" else []
        offers += [LoggedOffer("buyer", answer.price)] if answer and answer.kind == "offer" else []
    return Thread(str(record.seed), record.product.sku, record.product.list_price, tuple(offers), record.price)


def play(player: str, split: Split, games: int, seed: int) -> list[Any]:
    market, catalog = load_market(PLANTED), load_catalog()
    scenarios = draw_games(market, products_in(catalog, split), split, games, seed)
    return list(play_games(player, Roster(market, catalog).maker(player)(), scenarios))


def main(folder: Path) -> None:
    from haggler.train.qnet import train

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "truth.yaml").write_text(yaml.safe_dump(PLANTED))
    records = [
        record for percent in THRESHOLDS for record in play(f"threshold:{percent}", "train", BUYERS_EACH, percent)
    ]
    write_log(folder / "log.csv", list(map(thread_of, records)))
    print(
        fit(folder / "log.csv", folder / "fit.yaml", cautious=False, overwrite=True)
        .market_file.read_text()
        .partition("  fitted_on")[0]
    )
    players = []
    for name in ("fit", "truth"):
        keys: dict[str, Any] = {
            "market": str(folder / f"{name}.yaml"),
            "output_dir": str(folder / name),
            "max_minutes": MINUTES,
        }
        keys |= {"informed": 0, "games": 96}  # the fit is what is tested, and no planted buyer is informed
        players.append(f"qnet:{train(keys | {'resume_from_checkpoint': True})}")
    for player in (*players, "best-threshold"):
        print(player, Tally(play(player, "held-out", GAMES, 0)).estimates()["reward"][:2])


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__))
