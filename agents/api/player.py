"""A model behind an API, as a player in any game, or as a voice."""

import math
import re
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from multiprocessing.pool import ThreadPool
from typing import TYPE_CHECKING, Any, TypeVar

from haggler.agents.api.answers import Answer
from haggler.agents.api.client import ApiClient, Readable
from haggler.agents.scaffold import Messages, Scaffold
from haggler.configs.errors import InputError
from haggler.envs.duel.moves import DuelView
from haggler.envs.engine.core import ROUNDING, AnyView, Failure, chat_of, dialect_of
from haggler.envs.engine.dialect import CUT_OFF, REFUSED
from haggler.envs.engine.game import Calls, Game, Record
from haggler.envs.engine.translation import in_language
from haggler.envs.engine.turns import Agent, Ask
from haggler.envs.market.keys import BuyerModel

if TYPE_CHECKING:
    from haggler.agents.counterparts import Prompt

Draw = TypeVar("Draw")
Played = TypeVar("Played", bound=Record)
AGAIN = "That reply could not be read: {}. Give your move again, in the form that the rules ask for."


def prompt(view: AnyView, dialect: str, told: bool, with_gains: bool = True) -> Messages:
    """The chat to send. With `told`, its instructions also say how the counterparts are drawn."""
    messages = chat_of(view, dialect)
    if told and (habits := view.market.counterpart_briefing()):
        messages[0]["content"] += f"\n\n{habits}"
    if with_gains and dialect == "dialogue" and isinstance(view, DuelView):
        # The compact dialect works out what an offer would gain, so an adapter's rival is told as much.
        views = [*(earlier for earlier, _ in view.own_turns()), view]
        for seen, message in zip(views, messages[1::2], strict=True):
            if seen.standing is not None:
                gain = in_language(view.market, f"{math.floor(seen.surplus(seen.standing) + ROUNDING):+}")
                message["content"] += f"\n<your-gain>{gain}</your-gain>"
    return messages


@dataclass
class ApiPlayer:
    """A chat model behind an API, in any seat that a dialect can put into words."""

    client: ApiClient
    dialect: str
    told: bool  # how the buyers are drawn
    game: int | None = None  # its seed; answers are cached only within a known game
    answers: list[Answer | None] = field(default_factory=list)  # in that game
    scaffold: Scaffold | None = None
    asks_again: bool = True  # once, after a reply that cannot be read
    with_gains: bool = True

    def act(self, views: Sequence[AnyView]) -> list[Any]:
        """A move for each view, or None where `move` gives a failure."""
        return [None if isinstance(move, Failure) else move for move in moves_at_once([self] * len(views), views)]

    def in_game(self, seed: int) -> "ApiPlayer":
        """A seat that caches its answers and keeps them for `with_calls`."""
        return replace(self, game=seed, answers=[])

    def move(self, view: AnyView) -> Any:
        """The model's move, or the `Failure` that kept it from making one."""
        messages = prompt(view, self.dialect, self.told, self.with_gains)
        # Only a game that forgives replies can do without the tag.
        if not (self.client.endpoint.ask_for_thought or getattr(view.market, "strict_replies", True)):
            messages[0]["content"] = re.sub(r"(?m)^<thought>.*</thought>\n", "", messages[0]["content"])
        if self.scaffold:
            (prefaced,) = self.scaffold.prefaced([messages], lambda chats: [self._note(chats[0], view)], self.game)
            if isinstance(prefaced, Failure):
                return prefaced
            messages = prefaced
        move = self._read(messages, view)
        if self.asks_again and _is_slip(move):
            slip = {"role": "assistant", "content": move.reply.strip() or "(nothing)"}
            return self._read([*messages, slip, {"role": "user", "content": AGAIN.format(move.problem)}], view)
        return move

    def _read(self, messages: Messages, view: AnyView) -> Any:
        dialect = dialect_of(view, self.dialect)
        answer = self._ask(messages, view, lambda reply: dialect.read(reply, view).kind != "unreadable")
        if isinstance(answer, Failure):
            return answer
        if answer.outcome == "refused":
            return view.market.unreadable(answer.text, REFUSED)
        if answer.outcome == "cut_off":
            return dialect.read_cut_off(answer.text, view)
        return dialect.read(answer.text, view)

    def _note(self, messages: Messages, view: AnyView) -> str | Failure:
        answer = self._ask(messages, view)
        return answer if isinstance(answer, Failure) else "" if answer.outcome == "refused" else answer.text

    def _ask(self, messages: Messages, view: AnyView, readable: Readable = bool) -> Answer | Failure:
        answer = self.client.ask(messages, self.game, readable=readable)
        if self.game is not None:
            self.answers.append(answer)
        if answer and answer.outcome == "too_long" and len(messages) <= 2 and not view.own_turns():
            raise InputError(
                f"{self.client.endpoint.name}: its context cannot hold even the first turn and a reply, or the server "
                "cut the prompt; "
                "lower max_output_tokens in --api-config, or give the server a longer context"
            )
        if answer is None:
            return Failure.OUTAGE
        return Failure.OVERFLOW if answer.outcome == "too_long" else answer


def _is_slip(move: Any) -> bool:
    """Whether a reply failed in its form alone, which a restricted model's cannot."""
    return not isinstance(move, Failure) and move.kind == "unreadable" and move.problem not in (CUT_OFF, REFUSED)


class ApiSeats(Agent):
    """An API model in several games at once, with a seat in each, so that each has its own cache and account."""

    def __init__(self, player: ApiPlayer, games: Sequence[Game]) -> None:
        self.seats = [player.in_game(game.scenario.seed) for game in games]

    def answer(self, asks: Sequence[Ask]) -> list[Any]:
        return moves_at_once([self.seats[ask.game] for ask in asks], [ask.view for ask in asks])

    def annotated(self, record: Record, game: int) -> Record:
        return with_calls(record, [self.seats[game]])


def moves_at_once(seats: Sequence[ApiPlayer], views: Sequence[AnyView]) -> list[Any]:
    """Each seat's move at its view, with the calls in flight together."""
    if len(views) <= 1:
        return list(map(ApiPlayer.move, seats, views))
    with ThreadPoolExecutor(seats[0].client.concurrency) as pool:
        return list(pool.map(ApiPlayer.move, seats, views))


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
    """The record, with what its game asked of these seats added to its `calls`."""
    if not seats:
        return record
    answers = [answer for seat in seats for answer in seat.answers]
    paid = [part for part in (record.calls, *answers) if part]
    calls = Calls(
        next((part.model for part in paid if part.model), ""),
        sum(part.input_tokens for part in paid),
        sum(part.output_tokens for part in paid),
    )
    return replace(record, calls=calls, outage=record.outage or None in answers)


class ApiBackend:
    """A model that answers chats outside a player's seat: for buyers, a judge or an interviewer."""

    def __init__(self, client: ApiClient) -> None:
        self.client = client

    def __call__(self, prompts: Sequence["Prompt"], member: BuyerModel) -> list[str | None]:
        # The big providers' reasoning models refuse a temperature and think past a short cap, so they keep the
        # settings of the API config.
        own_server = member.player.startswith("api:")
        settings = {"temperature": member.temperature, self.client.endpoint.cap_name: member.max_tokens}

        def ask(prompt: "Prompt") -> str | None:
            # Equal questions wait for each other's answer, which is worth it only if that answer is kept.
            game = prompt.seed if self.client.cache.path else None
            answer = self.client.ask(prompt.messages, game, settings if own_server else None)
            if answer is None or answer.outcome == "too_long":
                return None
            return "" if answer.outcome == "refused" else answer.text

        with ThreadPool(min(len(prompts), self.client.concurrency)) as pool:
            return pool.map(ask, prompts, chunksize=1)
