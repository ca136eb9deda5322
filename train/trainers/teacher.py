"""Where a warm start's games come from: a teacher's advice, or recorded games."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from haggler.agents.local.chat_tokens import ChatTokens
from haggler.agents.local.reply_trie import ReplyTrie, reply_trie
from haggler.agents.local.sampler import Choice, Reply, Request, append_token
from haggler.agents.solver.beliefs import Floats
from haggler.envs.engine.dialect import Dialect
from haggler.envs.engine.game import Record
from haggler.train.trainers.rollout import Info, Trajectory
from haggler.train.trainers.scoring import option_regrets, padded


def soft_targets(regrets: Floats, temperature: float) -> Floats:
    """A chance for each option, proportional to exp(-regret / temperature).

    Of options that tie exactly, such as buyers not yet spoken to, only the first counts. The student then has one
    opening to learn instead of thousands, and games share their first tokens.
    """
    _, first_of_each = np.unique(regrets.round(9), return_index=True)
    weights = np.zeros_like(regrets)
    weights[first_of_each] = np.exp(-regrets[first_of_each] / temperature)
    return np.asarray(weights / weights.sum())


def imitation_losses(rows: Sequence[Trajectory], option_logprobs: Tensor, temperature: float) -> Tensor:
    """At each decision, the divergence of the model's chances from the solver's soft targets."""
    targets = padded([soft_targets(regrets, temperature) for regrets in option_regrets(rows)], option_logprobs)
    return (targets.xlogy(targets) - targets * option_logprobs.clamp(min=-1e4)).sum(-1)


class SolverTeacher:
    """Writes the seller's replies from the solver's advice in `info`.

    Under a grammar it draws each token with a chance proportional to exp(-regret / temperature). Many moves tie or
    nearly tie, so this shows the student the states that its own small mistakes will lead to.
    """

    def __init__(self, chat: ChatTokens, temperature: float) -> None:
        self.chat, self.temperature = chat, temperature

    def __call__(self, requests: Sequence[Request], infos: Sequence[Info]) -> list[Reply]:
        return [self._reply(request, info) for request, info in zip(requests, infos, strict=True)]

    def _reply(self, request: Request, info: Info) -> Reply:
        trie = request.trie
        if trie is None:
            return dictated(info["best_reply"], self.chat, None)
        reply = Reply()
        while trie and trie.options:
            weights = soft_targets(trie.option_regrets(info["regrets"]), self.temperature)
            reply.choices.append(Choice(len(reply.ids), trie))
            trie = append_token(reply, request.rng.choices(trie.options, weights.tolist())[0], trie)
        return reply


def dictated(text: str, chat: ChatTokens, trie: ReplyTrie | None) -> Reply:
    """A given reply, as though the model had chosen it. KeyError if it lies outside the grammar."""
    reply = Reply(chat.reply(text))
    for offset, token in enumerate(reply.ids):
        if trie is None or len(trie.options) > 1:
            reply.choices.append(Choice(offset, trie))
        trie = trie.children[token] if trie else None
    return reply


def recorded_trajectory(episode: Record, dialect: Dialect, chat: ChatTokens, restrict: bool) -> Trajectory:
    """A recorded game in `dialect`. A reply stays word for word where that dialect reads the same move in it."""
    grammar = dialect.grammar(episode.market) if restrict else None
    turns = episode.turns_of(episode.seat)
    ids = chat.opening(dialect.instructions(episode.market), dialect.observation(turns[0][0]))
    row = Trajectory(ids, len(ids), record=episode)
    for turn, (view, move) in enumerate(turns):
        if turn:
            row.ids += chat.after_reply(dialect.observation(view))
        text = move.reply if dialect.read(move.reply, view) == move and not grammar else dialect.demonstrate(move, view)
        if grammar and text not in grammar:
            # A move outside the grammar, such as an offer above list, stays in the context and teaches nothing.
            row.ids += chat.reply(text)
        else:
            row.add_reply(dictated(text, chat, reply_trie(grammar, chat) if grammar else None), chat)
    return row
