"""`haggler/Market-v0`: the market from the seller's seat, text in and text out."""

import string
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import gymnasium
from gymnasium.spaces import Text

from haggler.configs.errors import InputError
from haggler.envs.catalog.load import CatalogSource, load_catalog
from haggler.envs.catalog.products import Split, products_in
from haggler.envs.engine.dialect import MAX_REPLY_CHARACTERS
from haggler.envs.market.buyers.scripted import ScriptedBuyers
from haggler.envs.market.dialects.by_name import dialect_in
from haggler.envs.market.game import ENDINGS, MarketGame, let_buyers_answer
from haggler.envs.market.moves import BuyerView, Player
from haggler.envs.market.record import record
from haggler.envs.market.roles import check_role, ending_name
from haggler.envs.market.rules import MarketSource, load_market
from haggler.envs.market.scenario import draw_scenario

SEED_RANGE = 2**48


class UnicodeText(Text):
    """Any text up to a length. Gymnasium's own space admits only the characters that it samples from."""

    def __init__(self) -> None:
        super().__init__(MAX_REPLY_CHARACTERS, min_length=0, charset=string.printable)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and len(x) <= self.max_length

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        if mask is None and probability is None:
            mask = (int(self.np_random.integers(1, 80)), None)
        return super().sample(mask, probability)

    def __repr__(self) -> str:
        return "UnicodeText()"


class Step(NamedTuple):
    observation: str
    reward: float
    terminated: bool
    truncated: bool
    info: dict[str, Any]


class SellerSeat:
    """Runs any number of games from the seller's seat. The single and the vector environment both stand on it."""

    def __init__(
        self, market: MarketSource, catalog: CatalogSource, split: Split, counterpart: Player[BuyerView] | None
    ) -> None:
        self.market = load_market(market)
        self.products = products_in(load_catalog(catalog), split)
        check_role(self.market, self.products)
        self.dialect = dialect_in(self.market)
        if self.market.buyer_models and counterpart is None:
            raise InputError(f"{self.market.name} has buyer_models; pass counterpart=Roster(market, products).buyers()")
        self.counterpart = counterpart or ScriptedBuyers()
        self._instructions = self.dialect.instructions(self.market)
        self._grammar = self.dialect.grammar(self.market)
        self._last_words = {end: f"Game over: {ending_name(self.market, end).replace('_', ' ')}." for end in ENDINGS}

    def start(
        self, seeds: Sequence[int], product_seeds: Sequence[int] | None = None
    ) -> tuple[list[MarketGame], list[Step]]:
        stocks = [self.products] * len(seeds)
        if product_seeds is not None:
            stocks = [[draw_scenario(self.market, self.products, int(seed)).product] for seed in product_seeds]
        games = [
            MarketGame(draw_scenario(self.market, stock, int(seed))) for stock, seed in zip(stocks, seeds, strict=True)
        ]
        let_buyers_answer(games, self.counterpart)
        steps = [self._step(game) for game in games]
        for step in steps:
            step.info["instructions"] = self._instructions
        return games, steps

    def reply(self, games: Sequence[MarketGame], replies: Sequence[str]) -> list[Step]:
        """A game that is already over ignores its reply, and reports its ending again."""
        for game, reply in zip(games, replies, strict=True):
            if not game.ending:
                game.play(self.dialect.read(reply, game.seller_view()))
        let_buyers_answer(games, self.counterpart)
        return [self._step(game) for game in games]

    def reply_alone(self, game: MarketGame, reply: str) -> Step:
        """`reply` for one game, without the cost of batching."""
        if not game.ending:
            game.play(self.dialect.read(reply, game.seller_view()))
        if game.waiting_on is not None:
            game.play(*self.counterpart.act([game.buyer_view()]))
        return self._step(game)

    def _step(self, game: MarketGame) -> Step:
        if not game.ending:
            view = game.seller_view()
            return Step(self.dialect.observation(view), 0.0, False, False, {"view": view, "grammar": self._grammar})
        void = game.ending == "void"
        # Running out of turns is part of the game, so only a void game counts as truncated.
        info = {"void": void, "record": record(game)}
        return Step(self._last_words[game.ending], game.reward or 0.0, not void, void, info)


class Seat(Protocol):
    """Runs games of one kind from the learner's seat."""

    def start(self, seeds: Sequence[int], product_seeds: Sequence[int] | None = None) -> tuple[Any, list[Step]]: ...
    def reply(self, games: Any, replies: Sequence[str]) -> list[Step]: ...
    def reply_alone(self, game: Any, reply: str) -> Step: ...


class SeatEnv(gymnasium.Env[str, str]):
    """One game at a time. docs/reference/environment.md lists the keywords and what `info` holds."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": []}  # type: ignore[misc]

    def __init__(self, seat: Seat) -> None:
        self.seat = seat
        self.observation_space = UnicodeText()
        self.action_space = UnicodeText()
        self._game: Any = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        super().reset(seed=seed)
        (self._game,), (step,) = self.seat.start([int(self.np_random.integers(SEED_RANGE)) if seed is None else seed])
        return step.observation, step.info

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        if self._game is None:
            raise gymnasium.error.ResetNeeded("no game is running; call reset()")
        step = self.seat.reply_alone(self._game, action)
        if self._game.ending:
            self._game = None
        return step[:]


class MarketEnv(SeatEnv):
    seat: SellerSeat

    def __init__(
        self,
        market: MarketSource = "market",
        catalog: CatalogSource = "demo",
        split: Split = "train",
        counterpart: Player[BuyerView] | None = None,
    ) -> None:
        super().__init__(SellerSeat(market, catalog, split, counterpart))
