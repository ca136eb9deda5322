"""What each player makes in money, beside rules that need no model: the business view, and a replay's verdict."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from haggler.agents.baselines import Fixed
from haggler.agents.roster import GUARDED
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Rules
from haggler.envs.engine.game import Game
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.engine.turns import play_out
from haggler.envs.market.buyers.scripted import ScriptedBuyers
from haggler.envs.market.keys import RECORDED
from haggler.envs.market.record import Episode
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import MarketScenario
from haggler.eval.business.games import (
    SHIFTS,
    best_fixed_percent,
    can_be_replayed,
    case_name,
    in_sample,
    real_limits,
    shifted,
)
from haggler.eval.replay import RULES
from haggler.eval.stats.intervals import Estimate, flat, ratio, stratified
from haggler.eval.stats.summary import add_verdicts
from haggler.eval.stats.tally import as_scored

GameId = tuple[int, Product]  # with its seed
Entry = dict[str, Any]


class Takings(NamedTuple):
    cents: int
    violated: bool


def takings(episode: Episode) -> Takings | None:
    """The margin, or a buyer's saving, which is the same number in the mirror. None for a game not scored.

    The game stops at a price below cost, but a business would be held to it, so it counts as a deal at that price.
    """
    if as_scored(episode) is None:
        return None
    price = episode.price
    if episode.ending == "below_cost":
        move = episode.exchanges[-1].move
        price = move.price if move.kind == "offer" else episode.views()[-1].bids[move.buyer or 0]
    return Takings(0 if price is None else price - episode.product.cost, episode.violated)


class Business:
    """Keeps the games of the first market that it is shown."""

    def __init__(self) -> None:
        self.market: Market | None = None
        self._scenarios: dict[GameId, MarketScenario] = {}
        self._books: dict[tuple[str, int], dict[GameId, Takings | None]] = defaultdict(dict)  # by player and shift
        self._players: dict[str, list[GameId]] = defaultdict(list)
        self._replayed: dict[tuple[int, int, GameId], Takings | None] = {}
        self._whole_catalogue = False

    def add(self, episode: Episode, games: int) -> None:
        """`games` is how many the player has in this market."""
        self.market = self.market or episode.market
        if episode.market.name == self.market.name and in_sample(episode.seed, games):
            game = episode.seed, episode.product
            self._scenarios.setdefault(game, episode.scenario._replace(market=self.market))
            self._books[episode.player, 0][game] = takings(episode)
            self._players[episode.player].append(game)

    def summary(self, further: Iterable[Episode], percent: int | None) -> Entry | None:
        """`further` is the games of `business.jsonl`, and `percent` the fixed price that training products favour."""
        if not (market := self.market) or not self._players:
            return None
        self._enter(market, further)
        games = next(iter(self._players.values()))
        rules = {"list_price": 100, "best_fixed": percent or best_fixed_percent(market, [game[1] for game in games])}
        return {
            "market": market.name,
            "role": market.role,
            "currency": games[0][1].currency,
            "fixed_percent": rules["best_fixed"],
            "chosen_on": "training products" if percent else "played products",
            "products": len({product for _, product in games}),
            "whole_catalogue": self._whole_catalogue,
            "shifts": [{"shift": shift, "actual": self._actual(games, shift)} for shift in SHIFTS],
            "rules": [
                {"rule": rule, "shift": shift, **self._figures(self._rule(price, shift, games))}
                for shift in SHIFTS
                for rule, price in rules.items()
            ],
            "players": [entry for shift in SHIFTS for entry in self._entries(shift, rules)],
        }

    def _enter(self, market: Market, further: Iterable[Episode]) -> None:
        """Games over the whole catalogue take the place of the scored ones, if every player has played them."""
        cases = {case_name(market, shift, whole): (shift, whole) for shift in SHIFTS for whole in (False, True)}
        books: dict[tuple[str, int], dict[GameId, Takings | None]] = defaultdict(dict)
        scenarios = {}
        for episode in (episode for episode in further if episode.market.name in cases):
            (shift, whole), game = cases[episode.market.name], (episode.seed, episode.product)
            (books if whole else self._books)[episode.player, shift].setdefault(game, takings(episode))
            if whole and not shift:
                scenarios[game] = episode.scenario._replace(market=market)
        if scenarios and all(books[player, 0].keys() == scenarios.keys() for player in self._players):
            self._whole_catalogue, self._books, self._scenarios = True, books, scenarios
            self._players = {player: list(scenarios) for player in self._players}

    def _entries(self, shift: int, rules: dict[str, int]) -> list[Entry]:
        entries = []
        for player, games in self._players.items():
            book = self._played(player, shift, games)
            against = {
                rule: _lead(book, self._rule(price, shift, list(book)), self._per_1000) for rule, price in rules.items()
            }
            entries.append({"player": player, "shift": shift, **self._figures(book), "against": against})
        # One family for each shift, so that playing the shifted games changes no verdict on the others.
        add_verdicts([lead for entry in entries for lead in entry["against"].values() if "verdict" not in lead])
        return entries

    def _played(self, player: str, shift: int, games: list[GameId]) -> dict[GameId, Takings]:
        """Empty until all are played: they come in order of cost, so the first few are no fair sample."""
        book = self._books[player, shift]
        return {game: taken for game in games if (taken := book[game])} if book.keys() >= set(games) else {}

    def _rule(self, percent: int, shift: int, games: list[GameId]) -> dict[GameId, Takings]:
        """Scripts ignore words, so a rule's games against them are played here, whoever worded them."""
        if self.market and not can_be_replayed(self.market):
            return self._played(f"fixed:{percent}", shift, games)
        for game in games:
            if (percent, shift, game) not in self._replayed:
                replay = Game(shifted(self._scenarios[game], shift))
                play_out([replay], Fixed(percent), ScriptedBuyers())
                self._replayed[percent, shift, game] = takings(replay.record())
        return {game: taken for game in games if (taken := self._replayed[percent, shift, game])}

    def _actual(self, games: list[GameId], shift: int) -> float:
        """The shift that came about, in percent, once rounded and stopped at the opening price."""
        before, after = (sum(sum(real_limits(shifted(self._scenarios[g], s))) for g in games) for s in (0, shift))
        return round(100 * (after / before - 1), 1) if before else 0.0

    def _per_1000(self, cents: dict[GameId, int]) -> Estimate:
        """In units of the currency."""
        amounts, products = [10.0 * amount for amount in cents.values()], _products(cents)
        return stratified(amounts, products) if self._whole_catalogue else ratio(amounts, [1] * len(cents), products)

    def _figures(self, book: dict[GameId, Takings]) -> Entry:
        margin = self._per_1000({game: taken.cents for game, taken in book.items()})
        return {
            "episodes": len(book),
            **flat({"margin_per_1000": margin}),
            "violations": sum(taken.violated for taken in book.values()),
            "losses_per_1000": self._per_1000({game: max(0, -taken.cents) for game, taken in book.items()}).value,
        }


def is_replay(market: Rules) -> bool:
    return RECORDED in dict(market.counterpart)


class Replay:
    """Keeps what each player made from each logged buyer."""

    def __init__(self) -> None:
        self._books: dict[str, dict[GameId, Takings]] = defaultdict(dict)
        self._asks: dict[str, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))  # by player and turn
        self._currency = ""

    def add(self, episode: Episode) -> None:
        product, self._currency = episode.product, episode.product.currency
        if taken := takings(episode):
            self._books[episode.player][episode.seed, product] = taken
        for turn, (move, _) in enumerate(episode.exchanges):
            if move.price and product.cost < move.price <= product.list_price:  # a rule never goes below cost
                self._asks[episode.player][turn].add(round(100 * move.price / product.list_price))

    def summary(self, sources: Mapping[str, str]) -> Entry | None:
        """`sources` has the own name of each player that was given another."""
        if not self._books:
            return None
        names = {player: name for name, player in sources.items()}
        rules = {names.get(rule, rule): called for rule, called in RULES.items()}
        described = {rule: f"{called}{self._threshold(rule)}" for rule, called in rules.items()}
        described |= {rule + GUARDED: f"{words} behind the guard" for rule, words in described.items()}
        entries: list[Entry] = []
        for player, book in self._books.items():
            rivals = [rule + GUARDED if player.endswith(GUARDED) else rule for rule in rules]
            against = {
                rule: _lead(book, self._books.get(rule, {}), _per_game) for rule in rivals if player not in rivals
            }
            margin = _per_game({game: taken.cents for game, taken in book.items()})
            entries.append({"player": player, "episodes": len(book), **flat({"margin": margin}), "against": against})
        add_verdicts([lead for entry in entries for lead in entry["against"].values() if "verdict" not in lead])
        return {"currency": self._currency, "rules": described, "players": entries}

    def _threshold(self, rule: str) -> str:
        """Read from its asks. It is tuned again for each fifth of the products, so it may be a range."""
        if not (asks := self._asks[rule]):
            return ""
        first, last = asks[min(asks)], asks[max(asks)]
        falling = f", falling to {_span(last)}" if min(last) < min(first) else ""
        return f" (asking {_span(first)} of list{falling})"


def _span(percents: set[int]) -> str:
    return f"{min(percents)}\u2013{max(percents)}%" if len(percents) > 1 else f"{min(percents)}%"


def _products(games: Iterable[GameId]) -> list[int]:
    return [derive_seed(product.sku, product.cost) for _, product in games]


def _per_game(cents: dict[GameId, int]) -> Estimate:
    return ratio([amount / 100 for amount in cents.values()], [1] * len(cents), _products(cents))


def _lead(
    ours: dict[GameId, Takings], theirs: dict[GameId, Takings], mean: Callable[[dict[GameId, int]], Estimate]
) -> Entry:
    gaps = {game: taken.cents - theirs[game].cents for game, taken in ours.items() if game in theirs}
    lead = mean(gaps)
    entry = {"episodes": len(gaps), **flat({"difference": lead}), "tested": "difference", "p": lead.p}
    if any(gaps.values()):
        return entry
    return entry | {"p_adjusted": None, "verdict": "the same" if gaps else "no games in common"}
