"""Chooses the recorded games that a warm start may imitate."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product, Split, can_split, products_in
from haggler.envs.engine.game import Record
from haggler.envs.engine.records import read_records
from haggler.envs.engine.seeds import derive_seed
from haggler.eval.store import RECORDS_NAME, read_plan
from haggler.train.prepare.recipe import SftRecipe
from haggler.train.prepare.run import Run

RESERVED: tuple[Split, ...] = ("validation", "held-out")


def records_to_imitate(run: Run[SftRecipe]) -> list[Record]:
    """One player's sound games, shuffled, without any that would leak into a validation or an evaluation."""
    path, wanted = Path(run.recipe.teacher), run.recipe.teacher_player
    records = list(read_records(path))
    if other := next((record.market for record in records if record.market.game != run.market.game), None):
        raise InputError(f"{path}: holds games of {other.name!r}, and this run plays {run.market.name!r}; see --market")
    players = sorted({record.player for record in records})
    if (wanted not in players) if wanted else len(players) > 1:
        raise InputError(f"{path}: choose --teacher_player from those in the file: {', '.join(players)}")
    theirs = [record for record in records if wanted in (None, record.player)]
    sound = [r for r in theirs if r.reward is not None and not r.violated and r.turns_of(r.seat)]
    is_reserved = _reserved_test(run, len(theirs), path)
    usable = [record for record in sound if not is_reserved(record)]
    counts = (
        f"{len(theirs) - len(sound)} are void or violations, or have no move, "
        f"{len(sound) - len(usable)} are on held-out or validation products or draws"
    )
    if not usable:
        raise InputError(f"{path}: no games to imitate: {counts}. Record some with haggler eval --split train")
    print(f"Imitating {len(usable)} of {len(theirs)} games; {counts}.")
    random.Random(run.args.seed).shuffle(usable)
    return usable


def _reserved_test(run: Run[SftRecipe], games: int, path: Path) -> Callable[[Record], bool]:
    """Tells whether a record is of a game that scores are measured on."""
    parts = [products_in(run.catalog, split) for split in RESERVED] if can_split(run.catalog) else []
    skus, training_part = {product.sku for part in parts for product in part}, products_in(run.catalog, "train")
    default_seeds = {derive_seed(split, 0, index) for split in RESERVED for index in range(games)}
    of_an_evaluation = path.name == RECORDS_NAME and read_plan(path.parent).get("split") in RESERVED

    def drawn_from(products: Sequence[Product], record: Record) -> bool:
        return bool(cast(Any, record.market.draw_scenario(products, record.seed)).facts == record.drawn)

    def is_reserved(record: Record) -> bool:
        if record.products:
            return any(product.sku in skus or run.recipe.holds_out(product.category) for product in record.products)
        # This record names no product, so its folder or its seed must show where it came from.
        on_reserved_product = not drawn_from(training_part, record) and any(drawn_from(p, record) for p in parts)
        return of_an_evaluation or on_reserved_product or record.seed in default_seeds

    return is_reserved
