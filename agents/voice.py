"""Decide, then speak: a player's moves in a language model's words, which are checked before they go out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from haggler.agents.counterparts import ChatBackend, Prompt
from haggler.agents.manifest import SPEAKER_MARK, adapter_folder
from haggler.configs.errors import InputError
from haggler.envs.engine.core import Player, Rules
from haggler.envs.engine.dialect import after_thinking
from haggler.envs.engine.game import Record
from haggler.envs.engine.keys import VOICE, split_voice
from haggler.envs.engine.turns import Agent, Ask, answers_of
from haggler.envs.market.keys import BuyerModel
from haggler.envs.market.moves import Move, SellerView
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import SELLER
from haggler.envs.talk import DEFERRAL, chat_for, cue_for
from haggler.rewards.talk import Cue, read

__all__ = ["Speech", "Voice", "Voiced", "checked", "cue_at", "cue_for", "split_voice", "with_own_speaker"]

MAX_SPEECH_TOKENS = 80
MAX_QUOTES = 2  # so that reading out the whole listing is no answer
MAX_REMEMBERED = 10_000  # replies


class Speech(NamedTuple):
    """Words that are safe to send."""

    text: str
    quotes: tuple[str, ...]  # the whole sentences of the listing that it answers with
    deferred: bool  # it says "I will check", so a person should
    fault: str  # why the model's own words were replaced, if they were

    @property
    def answered(self) -> bool:
        return bool(self.quotes)


def checked(reply: str | None, cue: Cue) -> Speech:
    """What may be said of a model's reply. None is no reply, as in an outage.

    A quotation goes out as its whole sentence, since a part could say the opposite.
    """
    reading = read(after_thinking(reply or ""), cue)
    quotes = tuple(dict.fromkeys(sentence for sentence, _ in reading.quotes))
    fault = "no reply" if reply is None else reading.fault
    if len(quotes) > MAX_QUOTES:
        quotes, fault = (), "it reads out the listing"
    own_words = [] if fault else list(reading.own_words)
    if cue.plain and (fault or not reading.states_move):
        own_words.append(cue.plain)
    may_have_asked = "?" in cue.heard or not own_words
    says_nothing = bool(fault) or not own_words
    deferred = reading.defers or (may_have_asked and says_nothing and not quotes)
    parts = [f'The listing says: "{quote}"' for quote in quotes]
    if deferred:
        parts.append(DEFERRAL)
    return Speech(" ".join([*parts, *own_words]), quotes, deferred, fault)


class Voice:
    """A model that speaks, local or behind an API."""

    def __init__(self, name: str, backend: ChatBackend) -> None:
        self.name, self.backend = name, backend
        self._settings = BuyerModel(player=name, weight=1, temperature=0, max_tokens=MAX_SPEECH_TOKENS)
        # It is greedy, and scripts repeat themselves, so many cues in an evaluation have been answered before.
        self._remembered: dict[Cue, str | None] = {}

    def speak(self, cues: Sequence[Cue]) -> list[Speech]:
        return [checked(reply, cue) for reply, cue in zip(self.drafts(cues), cues, strict=True)]

    def drafts(self, cues: Sequence[Cue]) -> list[str | None]:
        """The model's own replies, unchecked."""
        by_cue = {cue: self._remembered.get(cue) for cue in cues}
        if new := [cue for cue, reply in by_cue.items() if reply is None]:
            replies = self.backend([Prompt(chat_for(cue), 0) for cue in new], self._settings)
            by_cue.update(zip(new, replies, strict=True))
        if len(self._remembered) > MAX_REMEMBERED:
            self._remembered.clear()
        self._remembered.update(by_cue)
        return [by_cue[cue] for cue in cues]


class Voiced(Agent):
    """A player whose moves are put in a voice's words. The voice never changes a move."""

    def __init__(self, player: Player, voice: Voice) -> None:
        self.player, self.voice = player, voice

    def answer(self, asks: Sequence[Ask]) -> list[Any]:
        moves = list(answers_of(self.player, asks))
        cues = {place: cue for place, ask in enumerate(asks) if (cue := cue_at(ask.view, moves[place]))}
        for place, speech in zip(cues, self.voice.speak(list(cues.values())), strict=True):
            moves[place] = moves[place]._replace(talk=speech.text)
        return moves

    def annotated(self, record: Record, game: int) -> Record:
        return self.player.annotated(record, game) if isinstance(self.player, Agent) else record


def cue_at(view: SellerView, move: object) -> Cue | None:
    """What a speaker is shown for a move. None if nobody would hear it."""
    market = view.market
    if not (market.talk and isinstance(move, Move) and move.buyer in view.standing_bids):
        return None
    price = view.standing_bids[move.buyer] if move.kind == "accept" else move.price
    if move.kind not in ("offer", "accept") or type(price) is not int:
        return None
    answers = [answer for own, answer in view.exchanges if answer and own.buyer == move.buyer]
    heard = (answers[-1] if answers else view.openings[move.buyer]).talk
    real = market.real_price(price, view.product.list_price)
    return cue_for(view.product, heard, move.kind, real, buying=market.role == "buyer")


def check_fit(name: str, rules: Rules) -> None:
    if not (isinstance(rules, Market) and rules.seat == SELLER):
        raise InputError(
            f"{name}: a voice speaks for the seat that faces a market's bidders, and {rules.name} has none"
        )


def with_own_speaker(name: str) -> str:
    """A run or a published adapter speaks with the speaker in its folder, unless it is given another voice."""
    kind, _, source = name.partition(":")
    if kind not in ("hf", "vllm"):
        source = name if Path(name).expanduser().is_dir() else ""
    if not source or split_voice(name)[1] or not (folder := adapter_folder(source)):
        return name
    speaker = (folder.parent if folder.name == "adapter" else folder) / "speaker"
    return f"{name}{VOICE}hf:{speaker}" if (speaker / SPEAKER_MARK).is_file() else name
