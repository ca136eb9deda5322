"""A match: one player's duels against the market's scripts, or against another player."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import product

from haggler.agents.api.player import ApiPlayer, in_threads, with_calls
from haggler.envs.catalog.products import Product
from haggler.envs.duel.game import DuelGame, DuelScenario, Side, draw_duel, play_duels
from haggler.envs.duel.record import DuelRecord, duel_record
from haggler.envs.duel.rules import Duel, DuelView, Message
from haggler.envs.duel.scripts import ScriptedSide
from haggler.envs.market.scenario import derive_seed
from haggler.eval.play.batches import BATCH_SIZE, reseed
from haggler.eval.play.records import Key

SEATINGS = tuple(product((0, 1), (0, 1)))  # the player's seat, and the opener's


@dataclass(frozen=True)
class Match:
    """It holds seeds, and draws a game only to play it."""

    market: Duel
    products: Sequence[Product]
    seeds: Sequence[int]
    player: str
    opponent: str = ""  # in cross-play, where each draw is played in every seating

    def __len__(self) -> int:
        return len(self.seeds) * (len(SEATINGS) if self.opponent else 1)

    @property
    def players(self) -> list[str]:
        return [self.player, self.opponent] if self.opponent else [self.player]

    @property
    def name(self) -> str:
        return " against ".join(self.players)

    def scenario(self, place: int) -> DuelScenario:
        if not self.opponent:
            return draw_duel(self.market, self.products, self.seeds[place])
        draw, seating = divmod(place, len(SEATINGS))
        seat, opener = SEATINGS[seating]
        drawn = draw_duel(self.market, self.products, self.seeds[draw])
        return drawn._replace(seat=seat, opener=opener, strategy=self.opponent)

    def record_keys(self) -> list[Key]:
        name, market = self.name, self.market.name
        if not self.opponent:
            return [(name, market, seed) for seed in self.seeds]
        return [(name, market, derive_seed(seed, *seating)) for seed in self.seeds for seating in SEATINGS]


def cross_key(record: DuelRecord) -> Key:
    game = derive_seed(record.seed, record.seat, record.opener)
    return f"{record.player} against {record.opponent}", record.market.name, game


def play_match(match: Match, places: Sequence[int], player: Side, opponent: Side) -> Generator[DuelRecord, None, None]:
    return play_scenarios(match.player, match.scenario, places, player, opponent)


def play_scenarios(
    name: str, scenario: Callable[[int], DuelScenario], places: Sequence[int], player: Side, opponent: Side
) -> Generator[DuelRecord, None, None]:
    """Yields records, not always in order. Games go in batches, unless only APIs and scripts play."""
    sides = player, opponent
    remote = [side for side in sides if isinstance(side, ApiPlayer)]

    def play(batch: Sequence[int]) -> list[DuelRecord]:
        games = [DuelGame(scenario(place)) for place in batch]
        seated = [_ApiSeats(s, games, n) if isinstance(s, ApiPlayer) else s for n, s in enumerate(sides)]
        for number, side in enumerate(sides):
            reseed(side, derive_seed(games[0].scenario.seed, number))
        play_duels(games, *seated)
        return [
            with_calls(duel_record(game, name), [s.seats[n] for s in seated if isinstance(s, _ApiSeats)])
            for n, game in enumerate(games)
        ]

    if remote and all(isinstance(side, ApiPlayer | ScriptedSide) for side in sides):
        yield from in_threads(lambda place: play([place])[0], places, remote)
        return
    with ExitStack() as stack:
        for api in remote:
            stack.callback(api.client.finish)
        for start in range(0, len(places), BATCH_SIZE):
            yield from play(places[start : start + BATCH_SIZE])


class _ApiSeats:
    """An API model in several games at once, with a seat in each, so that each has its own cache and account."""

    def __init__(self, player: ApiPlayer, games: Sequence[DuelGame], side: int) -> None:
        self.games, self.is_learner, self.concurrency = games, side == 0, player.client.concurrency
        self.seats = [player.in_game(game.scenario.seed) for game in games]

    def act(self, views: Sequence[DuelView]) -> list[Message | None]:
        if len(self.seats) == 1:
            return self.seats[0].act(views)
        waiting = [
            seat
            for seat, game in zip(self.seats, self.games, strict=True)
            if not game.ending and game.learner_to_move == self.is_learner
        ]
        with ThreadPoolExecutor(self.concurrency) as pool:
            return list(pool.map(lambda seat, view: seat.act([view])[0], waiting, views))
