"""A model behind an API in the seller's seat."""

from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from multiprocessing.pool import ThreadPool

from haggler.agents.api_answers import Answer
from haggler.agents.api_client import ApiClient
from haggler.agents.guard import Guard
from haggler.agents.recorded_play import play_recorded
from haggler.configs.errors import InputError
from haggler.envs.briefing import briefing
from haggler.envs.dialect import unreadable
from haggler.envs.dialects import chat, dialect_in
from haggler.envs.episodes import Calls, Episode
from haggler.envs.market import MarketGame
from haggler.envs.moves import CUT_OFF, REFUSED, BuyerView, Move, Player, SellerView
from haggler.envs.scenario import Scenario


def prompt(view: SellerView, dialect: str, told: bool) -> list[dict[str, str]]:
    messages = chat(view, dialect_in(view.market, dialect))
    if told:
        messages[0]["content"] += f"\n\n{briefing(view.market)}"
    return messages


@dataclass
class ApiPlayer:
    client: ApiClient
    dialect: str
    told: bool  # how the buyers are drawn
    game: int | None = None  # its seed; answers are cached only within a known game
    answers: list[Answer | None] = field(default_factory=list)  # in that game

    def act(self, views: Sequence[SellerView]) -> list[Move | None]:
        if len(views) == 1:
            return [self._move(views[0])]
        with ThreadPoolExecutor(self.client.concurrency) as pool:
            return list(pool.map(self._move, views))

    def play(
        self, scenarios: Sequence[Scenario], buyers: Player[BuyerView], guard: Guard | None = None
    ) -> Generator[Episode, None, None]:
        """Records, as games end. Each game has a thread, so that a slow call holds up no other game."""

        def play_one(scenario: Scenario) -> Episode:
            game, seat = MarketGame(scenario), replace(self, game=scenario.seed, answers=[])
            (episode,) = play_recorded([game], seat, buyers, guard)
            paid = [answer for answer in seat.answers if answer]
            calls = Calls(
                next((answer.model for answer in paid if answer.model), ""),
                sum(answer.input_tokens for answer in paid),
                sum(answer.output_tokens for answer in paid),
            )
            return replace(episode, calls=calls, outage=None in seat.answers)

        # Its threads are daemons, so a second Ctrl-C need not wait for a stalled call.
        with ThreadPool(self.client.concurrency) as pool:
            try:
                yield from pool.imap_unordered(play_one, scenarios)
            finally:
                pool.terminate()
                self.client.finish()

    def _move(self, view: SellerView) -> Move | None:
        answer = self.client.ask(prompt(view, self.dialect, self.told), self.game)
        if self.game is not None:
            self.answers.append(answer)
        if answer and answer.outcome == "too_long" and not view.exchanges:
            raise InputError(
                f"{self.client.endpoint.name}: its context cannot hold even the first turn and a reply; "
                "lower max_output_tokens in --api-config, or give the server a longer context"
            )
        if answer is None or answer.outcome == "too_long":
            return None
        if answer.outcome == "refused":
            return unreadable(answer.text, REFUSED)
        move = dialect_in(view.market, self.dialect).read(answer.text, view)
        # Half of "A85" reads as a move too, so a reply that was cut off never binds.
        return unreadable(answer.text, CUT_OFF) if answer.outcome == "cut_off" else move
