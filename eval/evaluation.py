"""An evaluation from start to finish: the same held-out games for every player, saved as they are played."""

import hashlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from haggler.agents.beliefs import TooLargeError
from haggler.agents.manifest import Stage, read_manifest
from haggler.agents.players import Seller, seller_maker
from haggler.agents.solver import solve
from haggler.configs.errors import InputError
from haggler.envs.catalog import CatalogSource, load_catalog
from haggler.envs.episodes import read_episodes
from haggler.envs.products import Product, Split, can_split, products_in
from haggler.envs.rules import Market, MarketSource, load_market
from haggler.envs.scenario import Scenario
from haggler.eval.games import draw_games, play_games
from haggler.eval.report import write_report
from haggler.eval.summary import summarise


def evaluate(
    players: Sequence[str],
    out: Path,
    *,
    market: MarketSource = "market",
    catalog: CatalogSource = "demo",
    episodes: int = 500,
    seed: int = 0,
    split: Split = "held-out",
    restrict: bool = True,
    temperature: float = 0.0,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Writes episodes.jsonl, summary.json and report.html to `out`, and returns the summary.

    Called again with the same settings, it plays only the games that are missing.
    """
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    rules, products = load_market(market), load_catalog(catalog)
    scenarios = draw_games(rules, products, split, episodes, seed)
    makers = {}
    left_out: list[str] = []
    for name in players:
        try:
            makers[name] = seller_maker(name, rules, products, seed, restrict, temperature)
        except TooLargeError:
            if set(players) <= {*left_out, name}:
                raise
            left_out.append(name)
    notes = _notes(rules, products, split, left_out)
    for note in notes:
        console.print(note)

    settings = {
        "games": hashlib.sha256(repr(scenarios).encode()).hexdigest(),
        "players": {name: _model_stamp(name) for name in makers},
        "decoding": [restrict, temperature],
    }
    records = _claim(out, settings, overwrite)
    _play_missing(records, makers, scenarios, console)
    summary = summarise(read_episodes(records)) | {"notes": notes}
    (out / "summary.json").write_text(json.dumps(summary, indent=1))
    write_report(out / "report.html", summary, {name: stages for name in makers if (stages := _stages(name))})
    return summary


def _notes(market: Market, products: Sequence[Product], split: Split, left_out: list[str]) -> list[str]:
    if can_split(products):
        notes = [f"Games are drawn from the {len(products_in(products, split))} {split} products of {len(products)}."]
    else:
        notes = [
            f"The catalogue is too small to split, so all {len(products)} products are played and none is held out."
        ]
    try:
        solve(market, products[0])
    except TooLargeError as error:
        notes.append(f"No shares of the optimum: {error}.")
    return notes + [f"{name} is left out, because it needs the solver." for name in left_out]


def _model_folder(player: str) -> Path | None:
    kind, _, name = player.partition(":")
    return folder if kind == "hf" and (folder := Path(name).expanduser()).is_dir() else None


def _model_stamp(player: str) -> int | None:
    """Changes when a model is trained again under the same name, so that its old games are not taken for new."""
    folder = _model_folder(player)
    return max(file.stat().st_mtime_ns for file in folder.iterdir()) if folder else None


def _stages(player: str) -> list[Stage]:
    folder = _model_folder(player)
    manifest = read_manifest(folder) if folder else None
    return manifest.stages if manifest else []


def _claim(out: Path, settings: dict[str, Any], overwrite: bool) -> Path:
    """The records file, holding the whole lines that an earlier call with these settings left."""
    out.mkdir(parents=True, exist_ok=True)
    records, stamp, text = out / "episodes.jsonl", out / "settings.json", json.dumps(settings, indent=1)
    records.touch()
    if stamp.exists() and stamp.read_text() == text:
        with records.open("rb+") as file:
            file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
        return records
    if records.stat().st_size and not overwrite:
        raise InputError(
            f"{out} holds an evaluation of other players or games; choose another --out, or add --overwrite"
        )
    records.write_text("")
    stamp.write_text(text)
    return records


def _play_missing(
    records: Path, makers: dict[str, Callable[[], Seller]], scenarios: Sequence[Scenario], console: Console
) -> None:
    played = {(episode.player, episode.seed) for episode in read_episodes(records)}
    for name, make in makers.items():
        missing = [scenario for scenario in scenarios if (name, scenario.seed) not in played]
        if not missing:
            continue
        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
        )
        with Progress(*columns, console=console) as progress, records.open("a") as file:
            task = progress.add_task(name, total=len(scenarios), completed=len(scenarios) - len(missing))
            for batch in play_games(name, make(), missing):
                file.writelines(f"{episode.to_json()}\n" for episode in batch)
                file.flush()
                progress.advance(task, len(batch))
