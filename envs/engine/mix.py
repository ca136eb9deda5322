"""A distribution of markets to train on: a weighted list of parts, each with ranges for some of its keys."""

import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from haggler.configs import user_code
from haggler.configs.errors import InputError, describe
from haggler.configs.files import load_config
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Rules, Scenario
from haggler.envs.engine.keys import Real, Weight, in_order
from haggler.envs.engine.registry import MIX_KEY, RulesSource, StoredRules, checked_rules, load_rules
from haggler.envs.engine.seeds import derive_seed

MAX_PARTS = 100
REDRAWS = 200  # ranges may overlap, so that some draws make no market
VALID_DRAWS = 20  # of that many, when a mix is loaded; a later game then all but surely finds one
_Share = Annotated[Real, Field(ge=0, lt=1)]
CostRange = Annotated[tuple[_Share, _Share], AfterValidator(in_order)]
Pick = Callable[[Any, Any], Any]  # a number from the two ends of a range


class Part(BaseModel):
    """One market of a mix. Its keys at their defaults are left out of dumps, which are a stored format."""

    market: StoredRules
    weight: Weight = Field(default=1.0, exclude_if=lambda weight: weight == 1)
    # Shaped like the market's keys, with [low, high] in place of each number.
    ranges: dict[str, Any] = Field(default={}, exclude_if=lambda ranges: not ranges)
    cost: CostRange | None = Field(default=None, exclude_if=lambda cost: cost is None)

    @property
    def varies(self) -> bool:
        return bool(self.ranges or self.cost)

    def draw(self, products: Sequence[Product], seed: int) -> tuple[Rules, Sequence[Product]]:
        """Rules from within the ranges, and the products that a game under them may draw."""
        if not self.varies:
            return self.market, products
        rng = random.Random(derive_seed("part", seed))
        if not self.cost:
            return self._draw_rules(rng), products
        stock = [_with_cost(rng.choice(products), rng.uniform(*self.cost))]
        rules = self._draw_rules(rng)
        if (count := min(rules.products_in_a_game(), len(products))) > 1:
            others = [product for product in rng.sample(products, count) if product.sku != stock[0].sku]
            stock += [_with_cost(product, rng.uniform(*self.cost)) for product in others[: count - 1]]
        return rules, stock

    def check_ranges(self) -> None:
        """Raises InputError now, where a draw might otherwise fail in the middle of a run."""
        for end in (min, max):
            try:
                self._rules_with(end)
            except ValidationError as error:
                for fault in error.errors():
                    if fault["type"] in ("greater_than_equal", "less_than_equal"):
                        key = ".".join(map(str, fault["loc"]))
                        raise InputError(f"ranges.{key}: {fault['msg'].lower()} (got {fault['input']})") from None
        rng = random.Random(0)
        self._draw_rules(rng)
        if len(list(islice(self._valid_draws(rng), VALID_DRAWS))) < VALID_DRAWS:
            raise InputError(f"ranges: fewer than 1 in {REDRAWS // VALID_DRAWS} draws make a valid market; narrow them")

    def could_draw(self, rules: Rules, keys: Sequence[str] | None = None) -> bool:
        """Whether some draw would agree with `rules` on those keys, or on all but the name."""
        own, other = (market.model_dump(mode="json", exclude={"name"}) for market in (self.market, rules))
        return all(_within(other.get(key), own.get(key), self.ranges.get(key)) for key in keys or {*own, *other})

    def _draw_rules(self, rng: random.Random) -> Rules:
        if not self.ranges:
            return self.market
        for rules in self._valid_draws(rng):
            return rules
        return checked_rules(self._keys_with(partial(_uniform, rng)), "ranges")  # which says what is wrong

    def _valid_draws(self, rng: random.Random) -> Iterator[Rules]:
        for _ in range(REDRAWS):
            with suppress(ValidationError):
                yield self._rules_with(partial(_uniform, rng))

    def _rules_with(self, pick: Pick) -> Rules:
        return type(self.market).model_validate(self._keys_with(pick))

    def _keys_with(self, pick: Pick) -> Any:
        return _drawn(self.market.model_dump(exclude_none=True), self.ranges, pick)


@dataclass(frozen=True)
class Mix:
    """Markets of one game and dialect. A single market is a mix of one part."""

    parts: tuple[Part, ...]

    @property
    def markets(self) -> list[Rules]:
        return [part.market for part in self.parts]

    @property
    def varies(self) -> bool:
        return len(self.parts) > 1 or self.parts[0].varies

    def draw(self, products: Sequence[Product], seed: int) -> tuple[Rules, Sequence[Product]]:
        if len(self.parts) == 1:
            return self.parts[0].draw(products, seed)
        rng = random.Random(derive_seed("mix", seed))
        return rng.choices(self.parts, [part.weight for part in self.parts])[0].draw(products, seed)

    def draw_scenario(self, products: Sequence[Product], seed: int) -> Scenario:
        rules, stock = self.draw(products, seed)
        return rules.draw_scenario(stock, seed)

    def samples(self, product: Product) -> Iterator[Rules]:
        """Enough of its markets to size a context or an array by."""
        for part in self.parts:
            yield from (part.draw([product], seed)[0] for seed in range(REDRAWS if part.ranges else 1))

    def with_each(self, change: Callable[[Rules], Rules]) -> "Mix":
        return Mix(tuple(part.model_copy(update={"market": change(part.market)}) for part in self.parts))


MixSource = RulesSource | Sequence[RulesSource] | Mix


class _PartKeys(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    name: str = ""
    market: str | dict[str, Any] = "market"
    weight: Weight = 1.0
    ranges: dict[str, Any] = {}
    cost: CostRange | None = None


class _MixFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    mix: list[_PartKeys] = Field(min_length=1, max_length=MAX_PARTS)


def load_mix(source: MixSource) -> Mix:
    """The mix in a file or dict with a `mix` key; or one market; or a list of either, each with an equal share."""
    if isinstance(source, Mix):
        return source
    if isinstance(source, Sequence) and not isinstance(source, str):
        mixes = [load_mix(one).parts for one in source]
        if len(mixes) == 1:
            return Mix(mixes[0])
        shares = [(part, part.weight / sum(other.weight for other in parts)) for parts in mixes for part in parts]
        return _checked([part.model_copy(update={"weight": share}) for part, share in shares], "market")
    is_code = isinstance(source, str) and (user_code.is_code(source) or source.endswith(".py"))
    keys, place = ({}, Path()) if isinstance(source, Rules) or is_code else load_config("markets", source)
    if MIX_KEY not in keys:
        return Mix((Part(market=load_rules(source)),))
    try:
        listed = _MixFile.model_validate(keys).mix
    except ValidationError as error:
        raise InputError(f"{place}: {describe(error, [MIX_KEY, *_PartKeys.model_fields])}") from None
    file = None if isinstance(source, Mapping) else place
    return _checked([_part(part, place, file, number) for number, part in enumerate(listed, 1)], place)


def _part(keys: _PartKeys, place: Path, file: Path | None, number: int) -> Part:
    beside = place.parent / keys.market if isinstance(keys.market, str) else None
    try:
        rules = load_rules(beside if beside and beside.is_file() else keys.market, named_in=file)
        named = rules.model_copy(update={"name": keys.name or rules.name})
        part = Part(market=named, weight=keys.weight, ranges=keys.ranges, cost=keys.cost)
        if part.ranges:
            part.check_ranges()
    except InputError as error:
        raise InputError(f"{place}, part {number}: {error}") from None
    return part


def _checked(parts: list[Part], place: str | Path) -> Mix:
    if len(kinds := {f"{part.market.game} in {part.market.dialect}" for part in parts}) != 1:
        raise InputError(f"{place}: a mix is of one game in one dialect, not {' and '.join(sorted(kinds)) or 'none'}")
    names = [part.market.name for part in parts]
    for number, part in enumerate(parts, 1):
        if names.count(part.market.name) > 1:  # validation reports each part by its name
            part.market = part.market.model_copy(update={"name": f"{part.market.name} {number}"})
    return Mix(tuple(parts))


def _with_cost(product: Product, share: float) -> Product:
    return replace(product, cost=min(math.ceil(share * product.list_price), product.list_price - 1))


def _uniform(rng: random.Random, low: float, high: float) -> float:
    if isinstance(low, int) and isinstance(high, int):
        return rng.randint(low, high)
    return round(rng.uniform(low, high), 3)


def _is_range(value: object) -> bool:
    return isinstance(value, list | tuple) and len(value) == 2 and all(type(end) in (int, float) for end in value)


def _drawn(fixed: Any, ranges: Any, pick: Pick, key: str = "ranges") -> Any:
    """`fixed`, with a number drawn in place of each range."""
    if isinstance(ranges, Mapping):
        fixed = fixed if isinstance(fixed, dict) else {}
        return fixed | {name: _drawn(fixed.get(name), part, pick, f"{key}.{name}") for name, part in ranges.items()}
    if _is_range(ranges) and ranges[0] <= ranges[1] and all(map(math.isfinite, ranges)):
        return pick(*ranges)
    if isinstance(ranges, list | tuple) and not _is_range(ranges):
        return [_drawn(None, part, pick, key) for part in ranges]
    raise InputError(f"{key}: expected a range, as [low, high] (got {repr(ranges)[:60]})")


def _within(value: Any, fixed: Any, ranges: Any) -> bool:
    """Whether `_drawn` could give `value`."""
    if ranges is None:
        return bool(value == fixed)
    if isinstance(ranges, Mapping):
        fixed, value = fixed or {}, value or {}
        return all(_within(value.get(key), fixed.get(key), ranges.get(key)) for key in {*value, *fixed, *ranges})
    if _is_range(ranges):
        return all(type(one) in (int, float) and ranges[0] <= one <= ranges[1] for one in _numbers(value))
    pairs = zip(value, ranges, strict=True) if isinstance(value, list) and len(value) == len(ranges) else None
    return pairs is not None and all(_within(one, None, part) for one, part in pairs)


def _numbers(value: Any) -> list[Any]:
    """Some keys take one number and keep it as a range of no width."""
    return value if isinstance(value, list) else [value]
