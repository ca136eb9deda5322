"""A model behind an API, in a game of any kind."""

from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from multiprocessing.pool import ThreadPool
from typing import Any, TypeVar, cast

from haggler.agents.api.answers import Answer
from haggler.agents.api.client import ApiClient
from haggler.agents.guard.gate import Guard
from haggler.agents.recorded_play import play_recorded
from haggler.configs.errors import InputError
from haggler.envs.duel import dialects as duel_dialects
from haggler.envs.engine.dialect import unreadable
from haggler.envs.engine.games import AnyView, Record, chat_of, dialect_of
from haggler.envs.market.briefing import briefing
from haggler.envs.market.game import MarketGame
from haggler.envs.market.moves import CUT_OFF, REFUSED, BuyerView, Player, SellerView
from haggler.envs.market.record import Calls, Episode
from haggler.envs.market.scenario import Scenario

Draw = TypeVar("Draw")
Played = TypeVar("Played", bound=Record)


def prompt(view: AnyView, dialect: str, told: bool) -> list[dict[str, str]]:
    messages = chat_of(view, dialect)
    if told and isinstance(view, SellerView):
        messages[0]["content"] += f"\n\n{briefing(view.market)}"
    return messages


@dataclass
class ApiPlayer:
    client: ApiClient
    dialect: str
    told: bool  # how the buyers are drawn
    game: int | None = None  # its seed; answers are cached only within a known game
    answers: list[Answer | None] = field(default_factory=list)  # in that game

    def act(self, views: Sequence[AnyView]) -> list[Any]:
        if len(views) == 1:
            return [self._move(views[0])]
        with ThreadPoolExecutor(self.client.concurrency) as pool:
            return list(pool.map(self._move, views))

    def in_game(self, seed: int) -> "ApiPlayer":
        """A seat that caches its answers and keeps them for `with_calls`."""
        return replace(self, game=seed, answers=[])

    def play(
        self, scenarios: Sequence[Scenario], buyers: Player[BuyerView], guard: Guard | None = None
    ) -> Generator[Episode, None, None]:
        def play_one(scenario: Scenario) -> Episode:
            seat = self.in_game(scenario.seed)
            (episode,) = play_recorded([MarketGame(scenario)], seat, buyers, guard)
            return with_calls(episode, [seat])

        return in_threads(play_one, scenarios, [self])

    def _move(self, view: AnyView) -> Any:
        answer = self.client.ask(prompt(view, self.dialect, self.told), self.game)
        so_far = view.exchanges if isinstance(view, SellerView) else view.messages
        if self.game is not None:
            self.answers.append(answer)
        if answer and answer.outcome == "too_long" and not so_far:
            raise InputError(
                f"{self.client.endpoint.name}: its context cannot hold even the first turn and a reply; "
                "lower max_output_tokens in --api-config, or give the server a longer context"
            )
        if answer is None or answer.outcome == "too_long":
            return None
        if answer.outcome == "written":
            return dialect_of(view.market, self.dialect).read(answer.text, view)
        # Half of "A85" reads as a move too, so a reply that was cut off never binds.
        failed = unreadable if isinstance(view, SellerView) else duel_dialects.unreadable
        return failed(answer.text, REFUSED if answer.outcome == "refused" else CUT_OFF)


def in_threads(
    play_one: Callable[[Draw], Played], draws: Iterable[Draw], players: Sequence[ApiPlayer]
) -> Generator[Played, None, None]:
    """Records, as games end. Each game has a thread, so that a slow call holds up no other game."""
    # Its threads are daemons, so a second Ctrl-C need not wait for a stalled call.
    with ThreadPool(players[0].client.concurrency) as pool:
        try:
            yield from pool.imap_unordered(play_one, draws)
        finally:
            pool.terminate()
            for player in players:
                player.client.finish()


def with_calls(record: Played, seats: Sequence[ApiPlayer]) -> Played:
    """Adds what the game asked of these seats."""
    answers = [answer for seat in seats for answer in seat.answers]
    paid = [answer for answer in answers if answer]
    calls = Calls(
        next((answer.model for answer in paid if answer.model), ""),
        sum(answer.input_tokens for answer in paid),
        sum(answer.output_tokens for answer in paid),
    )
    return cast(Played, replace(cast(Record, record), calls=calls, outage=None in answers)) if seats else record
