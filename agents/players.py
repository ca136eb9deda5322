"""Players by name, as the command line gives them."""

import re
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from haggler.agents.baselines import AcceptFirst, Fixed, Optimal, Probe, RandomMoves, Schedule, fixed_price_rewards
from haggler.agents.solver import solve
from haggler.configs.errors import InputError, suggest
from haggler.envs.moves import Player, SellerView
from haggler.envs.products import Product, products_in
from haggler.envs.rules import Market

NAMES = ("optimal", "schedule", "best-fixed", "fixed:PERCENT", "probe", "accept-first", "random", "hf:MODEL_OR_ADAPTER")


class Seller(NamedTuple):
    player: Player[SellerView]
    setup: str = ""  # what the name leaves unsaid


def require_training_extra(what: str) -> None:
    if not all(find_spec(package) for package in ("torch", "peft", "trl")):
        raise InputError(f'{what} needs the training extra: in a clone of Haggler, run pip install ".[train]"')


def seller_maker(
    name: str,
    market: Market,
    catalog: Sequence[Product],
    seed: int = 0,
    restrict: bool = True,
    temperature: float = 0.0,
) -> Callable[[], Seller]:
    """Checks a player's name at once, and leaves loading a model until the maker is called."""
    kind, _, argument = name.partition(":")
    if kind == "hf" and argument:
        require_training_extra(name)
        from haggler.agents.local_model import LocalModel
        from haggler.agents.model_files import check_model

        source = str(Path(argument).expanduser()) if argument.startswith("~") else argument
        check_model(source)

        def load() -> Seller:
            model = LocalModel.load(source, market, restrict, temperature, seed)
            return Seller(model, model.setup(market))

        return load
    seller = _scripted(name, market, catalog, seed)
    return lambda: seller


def _scripted(name: str, market: Market, catalog: Sequence[Product], seed: int) -> Seller:
    if name in ("optimal", "schedule"):
        solve(market, catalog[0], reads_bids=name == "optimal")  # raises now if the market is too large
        return Seller(Optimal() if name == "optimal" else Schedule())
    if name == "best-fixed":
        rewards = fixed_price_rewards(market, products_in(catalog, "train"))
        percent = max(rewards, key=rewards.__getitem__)
        return Seller(Fixed(percent), f"{percent}% of list")
    if name.startswith("fixed:"):
        if not (match := re.fullmatch("fixed:([0-9]{1,3})%?", name)):
            raise InputError(f"{name}: expected a whole percentage of the list price, as in fixed:85")
        return Seller(Fixed(int(match[1])))
    plain: dict[str, Player[SellerView]] = {
        "probe": Probe(),
        "accept-first": AcceptFirst(),
        "random": RandomMoves(seed),
    }
    if name not in plain:
        raise InputError(f"unknown player {name!r}{suggest(name, NAMES) or '.'} The players are {', '.join(NAMES)}")
    return Seller(plain[name])
