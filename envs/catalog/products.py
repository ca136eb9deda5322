"""Products, and their split into those to train on, to validate on and to hold out."""

import hashlib
import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Literal

from haggler.configs.errors import InputError
from haggler.envs.catalog.money import decimal

Split = Literal["train", "validation", "held-out"]
SPLITS: tuple[Split, ...] = ("train", "validation", "held-out")
MIN_PRODUCTS_TO_SPLIT = 20
PAPER_SPLIT = "split=paper"  # as a --column flag
PAPER_SEED, PAPER_TEST_PRODUCTS = 42, 128


@dataclass(frozen=True)
class Product:
    sku: str
    title: str
    list_price: int  # cents
    cost: int  # cents
    category: str = ""
    description: str = ""
    # None of these is in the repr, by which stored evaluations identify their games.
    currency: str = field(default="", repr=False, compare=False)  # an ISO code or a sign, as the catalogue has it
    to_buy: bool = field(default=False, repr=False)  # from a procurement sheet: the cost is the mirrored budget
    floor: int | None = field(default=None, repr=False, compare=False)  # cents; the guard sells for no less
    stock: int | None = field(default=None, repr=False, compare=False)  # units that the service may sell
    paper_split: Split | None = field(default=None, repr=False, compare=False)  # where it was asked for

    @property
    def split(self) -> Split:
        return self.paper_split or split_of(self.sku)

    def __post_init__(self) -> None:
        for cents in (self.list_price, self.cost, self.floor or 0):
            if not isinstance(cents, int | Integral):
                raise InputError(f"money is in whole cents, so 39.99 is written 3999, and {cents!r} is not")
        if self.cost < 0:
            raise InputError("the cost is negative")
        if self.cost >= self.list_price:
            raise InputError(f"the cost, {decimal(self.cost)}, is not below the list price, {decimal(self.list_price)}")


def split_of(sku: str) -> Split:
    """Depends on the SKU alone, so that editing a catalogue never moves a product from one part to another."""
    percentile = int.from_bytes(hashlib.sha256(sku.encode()).digest()[:8]) % 100
    return "held-out" if percentile < 15 else "validation" if percentile < 25 else "train"


def with_paper_split(products: Sequence[Product]) -> list[Product]:
    """The split of arXiv 2604.09855's code: the products in their files' order are shuffled, and the first held out."""
    if len(products) <= PAPER_TEST_PRODUCTS:
        raise InputError(f"{PAPER_SPLIT} holds out {PAPER_TEST_PRODUCTS} products, and there are only {len(products)}")
    order = list(range(len(products)))
    random.Random(PAPER_SEED).shuffle(order)
    tested = set(order[:PAPER_TEST_PRODUCTS])
    return [
        replace(product, paper_split="held-out" if place in tested else "train")
        for place, product in enumerate(products)
    ]


def can_split(products: Sequence[Product]) -> bool:
    if products and products[0].paper_split:
        return {product.split for product in products} == {"train", "held-out"}
    return len(products) >= MIN_PRODUCTS_TO_SPLIT and {product.split for product in products} == set(SPLITS)


def products_in(products: Sequence[Product], split: Split) -> Sequence[Product]:
    """One part of a catalogue, in SKU order so that row order changes no game. All of it, if too small to split."""
    if split not in SPLITS:
        raise InputError(f"split: {split!r} is not one of {', '.join(SPLITS)}")
    if split == "validation" and products and products[0].paper_split:
        split = "train"  # the paper sets none aside, and its test products must not choose a checkpoint
    part = [product for product in products if product.split == split] if can_split(products) else products
    return sorted(part, key=lambda product: product.sku)
