"""Trained players and language models in the seats that face the learner."""

import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from haggler.agents.api.player import ApiPlayer, moves_at_once
from haggler.envs.engine.core import Failure, Player
from haggler.envs.engine.dialect import Form, quoted
from haggler.envs.engine.keys import is_model
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.engine.turns import Agent, Ask, answers_of, in_groups
from haggler.envs.market.buyers.scripted import SCRIPTS, ScriptedBuyers
from haggler.envs.market.dialects.buyer import (
    Messages,
    affordable_replies,
    deciding_chat,
    decision_form,
    read_decision,
    read_words,
    wording_chat,
)
from haggler.envs.market.keys import BuyerModel
from haggler.envs.market.moves import BuyerView, Move

ATTEMPTS = 3


class Prompt(NamedTuple):
    messages: Messages
    seed: int  # so that a buyer's luck is its own, whichever games share its batch
    choices: tuple[str, ...] | None = None  # the only replies allowed
    form: Form | None = None  # or else, what a local model's reply is held to


# Answers a batch of prompts as one member of the pool. None is an outage, or a context that is full.
ChatBackend = Callable[[Sequence[Prompt], BuyerModel], Sequence[str | None]]


class Turn(NamedTuple):
    """One buyer's turn to speak."""

    view: BuyerView
    member: BuyerModel
    chosen: Move | None  # by code, which leaves the model only the words
    messages: Messages

    @classmethod
    def of(cls, view: BuyerView) -> "Turn":
        pool, personas = view.market.buyer_models, view.market.personas
        member = view.chance("model").choices(pool, [member.weight for member in pool])[0]
        persona = view.chance("persona").choice(personas)[1] if personas else ""
        if member.decides and view.heard:
            return cls(view, member, None, deciding_chat(view, persona))
        move = _opening_bid(view, member) if member.decides else SCRIPTS[view.draw.strategy].move(view)
        return cls(view, member, move, wording_chat(view, persona, move))

    def prompt(self, attempt: int) -> Prompt:
        choices = affordable_replies(self.view) if self.member.restrict and not self.chosen else None
        form = None if self.chosen or choices else decision_form(self.view)
        return Prompt(self.messages, derive_seed(self.view.draw.luck, len(self.view.heard), attempt), choices, form)

    def read(self, reply: str) -> Move:
        return read_words(reply, self.chosen) if self.chosen else read_decision(reply, self.view)

    def after(self, failure: Move) -> "Turn":
        """The same turn, with a note on what went wrong. The failed reply is not shown, lest it be copied."""
        *earlier, latest = self.messages
        note = f"{latest['content']}\nYour last reply was not sent: {quoted(failure.problem)}."
        return self._replace(messages=[*earlier, latest | {"content": note}])


class ModelBuyers(Agent):
    """The market's counterpart where language models take part.

    Each buyer is the model that it drew from its market's `buyer_models`, or its script if there are none. Code
    holds each to its budget, and one that cannot be read voids the game.
    """

    name = ""
    thread_safe = True

    def __init__(self, talkers: dict[str, ChatBackend]) -> None:
        self.talkers = talkers  # by player

    def answer(self, asks: Sequence[Ask]) -> list[Move | Failure | None]:
        views: list[BuyerView] = [ask.view for ask in asks]
        moves: list[Move | Failure | None] = [None] * len(views)
        by_member: dict[BuyerModel, dict[int, Turn]] = defaultdict(dict)
        for index, view in enumerate(views):
            if not view.market.buyer_models:
                (moves[index],) = ScriptedBuyers().act([view])
            elif (turn := Turn.of(view)).chosen and not view.market.talk:
                moves[index] = turn.chosen  # no one would hear the words
            else:
                by_member[turn.member][index] = turn
        for member, turns in by_member.items():
            for index, move in self._ask(member, turns).items():
                moves[index] = move
        return moves

    def _ask(self, member: BuyerModel, turns: dict[int, Turn]) -> dict[int, Move | Failure]:
        talker = self.talkers[member.player]
        moves: dict[int, Move] = {}
        failures: dict[int, Failure] = {}
        for attempt in range(ATTEMPTS):
            replies = talker([turn.prompt(attempt) for turn in turns.values()], member)
            # A talker has already retried an outage, and a full context stays full.
            read = {i: turns[i].read(reply) for i, reply in zip(turns, replies, strict=True) if reply is not None}
            silence = getattr(talker, "failure", Failure.NO_ANSWER)
            failures |= {index: Failure.GARBLED if index in read else silence for index in turns}
            moves |= {index: move._replace(problem="") for index, move in read.items() if move.kind != "unreadable"}
            if not (turns := {index: turns[index].after(move) for index, move in read.items() if move.problem}):
                break
        return failures | moves


def _opening_bid(view: BuyerView, member: BuyerModel) -> Move:
    """Code picks it, because a model's own first bid would give its budget away."""
    share = view.chance("opening").uniform(*member.opens_within) if member.opens_within else None
    market = view.market
    price = market.price_of(market.opening_step, view.list_price) if share is None else round(share * view.list_price)
    return Move("offer", price=min(price, view.budget))


class ModelOpponents:
    """A counterpart in which each seat is the model or the script that it drew from `counterpart`."""

    name = ""

    def __init__(self, models: Mapping[str, Callable[[], Any]], others: Player) -> None:
        """Each model is loaded when it is first asked. `others` plays the seats that drew none of them."""
        self.others = others
        self.models = {name: cache(load) for name, load in models.items()}
        self.rng = random.Random(0)  # shared by the local ones, so that one seed sets the luck of all

    def act(self, views: Sequence[Any]) -> list[Any]:
        return in_groups(views, lambda view: view.strategy, self._answer)

    def _answer(self, strategy: str, views: list[Any]) -> Sequence[Any]:
        asks = [Ask(place, view.seat, view) for place, view in enumerate(views)]
        if strategy not in self.models:
            return answers_of(self.others, asks)
        model = self.models[strategy]()
        if not isinstance(model, ApiPlayer):
            if is_model(strategy):
                model.rng = self.rng
            return answers_of(model, asks)
        # A seat's luck names its game, so that its answers are cached where there is a cache to keep them.
        return moves_at_once([model.in_game(view.luck) if model.client.cache.path else model for view in views], views)
