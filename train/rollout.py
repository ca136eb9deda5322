"""Plays whole games through a vector environment, keeps each as one trajectory of token ids, and pays it."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

from gymnasium.vector import VectorEnv
from torch import Tensor

from haggler.agents.advice import regret_of
from haggler.agents.local.chat_tokens import ChatTokens
from haggler.agents.local.forward import Options
from haggler.agents.local.guide import Mask, reply_trie
from haggler.agents.local.sampler import Reply, Request
from haggler.agents.solver.beliefs import Floats
from haggler.envs.engine.core import Failure, dialect_of
from haggler.envs.engine.dialect import emptied
from haggler.envs.engine.game import Record
from haggler.envs.engine.seeds import derive_seed
from haggler.rewards.outcome import Outcome
from haggler.rewards.weighting import GAME_REWARD, RewardPart

Env = VectorEnv[Any, Any, Any]
Info = dict[str, Any]
GenerationBackend = Callable[[Sequence[Request], Sequence[Info]], Sequence[Reply | None]]
LEARNER_MAY_CAUSE = (Failure.OVERFLOW, Failure.GARBLED, Failure.BROKEN_RULE)


class Decision(NamedTuple):
    """One token that the learner chose. These are the only positions that any loss touches."""

    position: int  # in the row's ids
    turn: int
    options: Options | None  # None for a free choice over the vocabulary
    regrets: Floats | None  # of each option, where a critic grades the game
    logprob: float
    entropy: float
    shares: Floats | None = None  # of the well-formed replies that go through each option
    mask: Mask | None = None  # the tokens that a guide allowed in a free choice


@dataclass
class Trajectory:
    """One game as one row of a batch: its token ids, and which of them the learner chose."""

    ids: list[int]
    prompt_length: int
    decisions: list[Decision] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)  # one for each turn
    regrets: list[float] = field(default_factory=list)  # one for each turn of free text that a critic graded
    states: list[Tensor] = field(default_factory=list)  # the hidden state before each turn
    void: bool = False  # as after an outage: the game says nothing about the learner, and is masked
    record: Record | None = None
    outcome: Outcome | None = None
    replies: list[list[int]] = field(default_factory=list)  # the ids that the learner wrote, for each turn
    written: list[int] = field(default_factory=list)  # their positions, with those of tokens that a mask forced
    cut_short: int = 0  # replies in which the guide closed a free text before the model did
    frozen_states: Tensor | None = None  # what the layers below the adapter gave the sampler for these ids
    # It ended on a failure that the learner may have caused, and pays as no deal. To mask it would be a way out of
    # any game that was going badly.
    forfeited: bool = False

    @classmethod
    def blank(cls, token: int) -> "Trajectory":
        """The shortest row that can be scored."""
        return cls([token, token], 1, [Decision(1, 0, (token,), None, 0.0, 0.0)])

    @property
    def reward(self) -> float | None:
        return None if self.void else sum(self.rewards)

    @property
    def failed(self) -> bool:
        return self.void or self.forfeited

    def fail(self, failure: Failure | None) -> None:
        self.forfeited = failure in LEARNER_MAY_CAUSE and bool(self.replies)
        self.void = not self.forfeited

    def add_reply(self, reply: Reply, chat: ChatTokens, reply_regrets: Floats | None = None) -> None:
        turn = self.decisions[-1].turn + 1 if self.decisions else 0
        for (offset, trie, logprob, entropy), mask in zip_longest(reply.choices, reply.masks):
            regrets = trie.option_regrets(reply_regrets) if trie and reply_regrets is not None else None
            options, shares = (trie.options, trie.shares) if trie else (None, None)
            position = len(self.ids) + offset
            self.decisions.append(Decision(position, turn, options, regrets, logprob, entropy, shares, mask))
        self.written += range(len(self.ids), len(self.ids) + len(reply.ids))
        self.ids += chat.closed(reply.ids)
        self.replies.append(reply.ids)
        self.cut_short += reply.cut_short
        self.frozen_states = reply.frozen_states
        if reply.state is not None:
            self.states.append(reply.state)


def roll_out(
    env: Env,
    seeds: Sequence[int],
    chat: ChatTokens,
    write: GenerationBackend,
    *,
    restrict: bool = True,
    sampling_seed: int = 0,
    product_seeds: Sequence[int] | None = None,
    branch_turns: int = 0,
    guided: bool = False,
    empty_tags: Sequence[str] = (),
) -> list[Trajectory]:
    """One row for each seed, in order. With `restrict`, replies keep to the grammar that the environment gives.
    Where there is none and `guided` is on, they keep to the dialect's form, with nothing in the `empty_tags`.

    With `branch_turns`, games of one seed share their random draws, and so their moves, until each branches off
    at a turn below that number.
    """
    observations, info = env.reset(seed=list(seeds), options={"product_seeds": product_seeds})  # type: ignore[arg-type]
    instructions = info["instructions"]
    openings = [chat.opening(*texts) for texts in zip(instructions, observations, strict=True)]
    rows = [Trajectory(ids, len(ids)) for ids in openings]
    rngs = [random.Random(derive_seed(sampling_seed, index)) for index in range(len(rows))]
    branches = [rng.randrange(branch_turns) if branch_turns else 0 for rng in rngs]
    for row, record in zip(rows, info.get("record", ()), strict=False):
        if record is not None:  # the game ended before the learner's first move
            row.void, row.record = True, record

    def rng_of(index: int) -> random.Random:
        turn = len(rows[index].replies)
        return random.Random(derive_seed(sampling_seed, seeds[index], turn)) if turn < branches[index] else rngs[index]

    def request(index: int, game: Info) -> Request:
        if restrict and game.get("grammar"):
            return Request(rows[index].ids, reply_trie(game["grammar"], chat), rng_of(index))
        form = dialect_of(game["view"]).form(game["view"]) if guided else None
        if form:
            form = tuple(emptied(pattern, empty_tags) for pattern in form)
        return Request(rows[index].ids, None, rng_of(index), form)

    while running := [index for index, row in enumerate(rows) if not (row.failed or row.record)]:
        # In self-play a side is told nothing while the other moves.
        due = {index: _info_of(info, index) for index in running if observations[index]}
        requests = [request(index, game) for index, game in due.items()]
        actions = [""] * len(rows)
        for (index, game), reply in zip(due.items(), write(requests, list(due.values())), strict=True):
            if reply is None:
                rows[index].fail(Failure.OVERFLOW)
            else:
                rows[index].add_reply(reply, chat, game.get("regrets"))
                rows[index].rewards.append(0.0)
                actions[index] = _action(reply, chat, game)
                if game.get("regrets") is not None and rows[index].decisions[-1].options is None:
                    move = dialect_of(game["view"]).read(actions[index], game["view"])
                    rows[index].regrets.append(regret_of(move, game["view"], game["regrets"]))

        observations, rewards, terminated, truncated, info = env.step(actions)
        for index in running:
            row = rows[index]
            if row.failed:
                continue
            if row.rewards:
                row.rewards[-1] += float(rewards[index])
            if terminated[index] or truncated[index]:
                row.record = record = info["record"][index]
                if truncated[index] or not row.rewards:
                    row.fail(record.failure)
                row.outcome = info["outcome"][index] if "outcome" in info else None
            elif observations[index] and row.replies:
                row.ids += chat.after_reply(observations[index])
            elif observations[index]:
                row.ids = chat.opening(instructions[index], observations[index])
                row.prompt_length = len(row.ids)
    return rows


def _action(reply: Reply, chat: ChatTokens, game: Info) -> str:
    """The environment cannot see that a reply was cut off, so it is given none of one that must not bind."""
    text = chat.text_of(reply.ids)
    if reply.ids[-1] in chat.stop_ids:
        return text
    view, dialect = game["view"], dialect_of(game["view"])
    return text if dialect.read(text, view).kind == dialect.read_cut_off(text, view).kind else ""


def _info_of(info: Info, index: int) -> Info:
    return {key: values[index] for key, values in info.items() if key[0] != "_" and info[f"_{key}"][index]}


def reward_values(
    parts: Sequence[RewardPart], rows: Sequence[Trajectory], chat: ChatTokens, **extra: Any
) -> dict[str, list[float | None]]:
    """Each part's value for each trajectory, by its label. No function sees an unfinished game, which gets None."""
    played = [row for row in rows if not row.failed]
    if [part.name for part in parts] == [GAME_REWARD]:  # which needs no text decoded
        return {GAME_REWARD: [row.reward for row in rows]}
    columns = {
        "prompts": [chat.tokenizer.decode(row.ids[: row.prompt_length]) for row in played],
        "completions": ["\n".join(map(chat.text_of, row.replies)) for row in played],
        "completion_ids": [[token for reply in row.replies for token in reply] for row in played],
        "records": [row.record for row in played],
        "outcomes": [row.outcome for row in played],
    }
    values = {}
    for part in parts:
        if part.name == GAME_REWARD:  # the environment's, which a wrapper may have changed
            values[part.label] = [row.reward for row in rows]
            continue
        found = iter(part.values(len(played), **columns, **extra) if played else ())
        values[part.label] = [None if row.failed else next(found) for row in rows]
    return values


def shaped_turn_rewards(
    parts: Sequence[RewardPart], values: Mapping[str, Sequence[float | None]], rows: Sequence[Trajectory]
) -> list[list[float]]:
    """Each trajectory's reward for each turn, weighted. The further rewards are paid at its last turn."""
    own_weight = next(part.weight for part in parts if part.name == GAME_REWARD)
    further = [part for part in parts if part.name != GAME_REWARD]
    shaped = [[own_weight * reward for reward in row.rewards] for row in rows]
    for index, turns in enumerate(shaped):
        if turns:
            turns[-1] += sum(part.weight * (values[part.label][index] or 0.0) for part in further)
    return shaped
