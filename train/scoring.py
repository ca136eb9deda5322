"""The model's log-probabilities at its own decisions, with gradients."""

import math
import random
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from haggler.agents.local.caches import suits_tree
from haggler.agents.local.forward import (
    entropy_of,
    frozen_layers,
    hidden_states,
    next_token_logprobs,
    read_only_at,
    replaying,
    row_states,
)
from haggler.agents.local.token_tree import TokenPath, TokenTree
from haggler.train.rollout import Trajectory

# Attention within a tree is quadratic, so several small trees beat one large one.
TREE_TOKENS = 256
# Full-vocabulary logits exist for this many positions at a time, and are computed again for the backward pass.
HEAD_POSITIONS = 128
# Of a batch's tokens, so many teach the form. A small model's output layer costs more than all the rest of it.
FORM_POSITIONS = 32
Place = tuple[int, int]  # the number of a row, and a position in its ids


class Scores(NamedTuple):
    """The model's log-probabilities and entropies, with one entry for each decision, row after row."""

    logprobs: Tensor  # of the token chosen
    entropies: Tensor
    option_logprobs: Tensor | None  # [decision, option], padded with -inf; None for free choices
    form_loss: Tensor | float = 0.0  # one number for the batch


def score(model: Any, rows: Sequence[Trajectory], temperature: float = 1.0, with_form: bool = False) -> Scores:
    """The rows hold at least one decision between them, and their decisions are all restricted or all free."""
    rows = [row for row in rows if row.decisions]
    decided = [(number, decision.position) for number, row in enumerate(rows) for decision in row.decisions]
    drawn: list[Place] = []
    if with_form and any(decision.options or decision.mask for row in rows for decision in row.decisions):
        written = [(number, position) for number, row in enumerate(rows) for position in row.written]
        drawn = random.Random(len(written)).sample(written, min(FORM_POSITIONS, len(written)))
    at_decided, at_drawn = _states_before(model, rows, decided + drawn).split([len(decided), len(drawn)])
    scores = _at_decisions(model, rows, at_decided, temperature)
    if not drawn:
        return scores
    # The form loss is minus the log of the chance that the model, with no mask, writes a token that the mask allows.
    # That is a token's log-probability under the mask less that over the whole vocabulary. It favours no allowed token
    # over another, so it leaves the choice of move to the other losses. Under the mask a forced token is certain.
    tokens = [rows[number].ids[position] for number, position in drawn]
    unmasked = next_token_logprobs(model, at_drawn, None, temperature)[range(len(drawn)), tokens]
    masked = scores.logprobs[[index for index, place in enumerate(decided) if place in drawn]]
    return scores._replace(form_loss=(masked.sum() - unmasked.sum()) / len(drawn))


def _at_decisions(model: Any, rows: Sequence[Trajectory], hidden: Tensor, temperature: float) -> Scores:
    tokens = [row.ids[decision.position] for row in rows for decision in row.decisions]
    options = [decision.options for row in rows for decision in row.decisions if decision.options]
    if options:
        logprobs = next_token_logprobs(model, hidden, options, temperature)
        columns = [choices.index(token) for choices, token in zip(options, tokens, strict=True)]
        return Scores(logprobs[range(len(columns)), columns], entropy_of(logprobs), logprobs)

    masks = [decision.mask for row in rows for decision in row.decisions]

    def chunk(hidden: Tensor, part: slice) -> tuple[Tensor, Tensor]:
        logprobs = next_token_logprobs(model, hidden, None, temperature, masks[part])
        return logprobs[range(len(hidden)), tokens[part]], entropy_of(logprobs)

    parts = (slice(start, start + HEAD_POSITIONS) for start in range(0, len(tokens), HEAD_POSITIONS))
    chosen, entropies = zip(
        *(checkpoint(chunk, hidden[part], part, use_reentrant=False) for part in parts), strict=True
    )
    return Scores(torch.cat(chosen), torch.cat(entropies), None)


@torch.no_grad()
def turn_states(model: Any, rows: Sequence[Trajectory]) -> list[list[Tensor]]:
    """The hidden state before each turn of each row, which Haggler's own sampler keeps and vLLM does not."""
    starts = [{decision.turn: decision.position for decision in reversed(row.decisions)} for row in rows]
    wanted = [(number, position) for number, start in enumerate(starts) for position in sorted(start.values())]
    return [list(states) for states in _states_before(model, rows, wanted).split(list(map(len, starts)))]


def _states_before(model: Any, rows: Sequence[Trajectory], wanted: Sequence[Place]) -> Tensor:
    """The hidden state from which the token in each of these places is predicted."""
    # Nothing after the last token that the learner wrote can affect it.
    sequences = [row.ids[: max([row.decisions[-1].position, *row.written[-1:]])] for row in rows]
    width = max(map(len, sequences))
    free = rows[0].decisions[0].options is None
    # Without a mask attention costs half, but only a tree skips the frozen layers.
    shares_nothing = free and len(rows) == 1 and rows[0].frozen_states is None
    if suits_tree(model, width, free) and not shares_nothing:
        return _run_as_trees(model, rows, sequences, wanted)
    # Padding on the right needs no mask, since no token looks ahead.
    states = row_states(model, [ids + [0] * (width - len(ids)) for ids in sequences])
    return states.flatten(0, 1)[[number * width + position - 1 for number, position in wanted]]


def _run_as_trees(
    model: Any, rows: Sequence[Trajectory], sequences: list[list[int]], wanted: Sequence[Place]
) -> Tensor:
    """Computes each shared prefix once."""
    groups = _similar_groups(sequences)
    trees = [TokenTree() for _ in groups]
    paths = {
        index: tree.extend([], sequences[index]) for tree, group in zip(trees, groups, strict=True) for index in group
    }
    # A few widths, not hundreds: the CPU's matrix library compiles and keeps a kernel for every shape that it meets.
    width = math.ceil(max(map(len, trees)) / 16) * 16
    tokens, depths = np.zeros((2, len(trees), width), np.int64)
    visible = np.tile(np.eye(width, dtype=bool), (len(trees), 1, 1))
    places: list[TokenPath] = [[] for _ in sequences]
    for number, (tree, group) in enumerate(zip(trees, groups, strict=True)):
        size = len(tree)
        tokens[number, :size], depths[number, :size] = tree.tokens, tree.depths
        visible[number, :size, :size] = tree.visibility([paths[index] for index in group], 0, size)
        for index in group:
            places[index] = [number * width + node for node in paths[index]]
    kept = [row.frozen_states for row in rows if row.frozen_states is not None]
    skipping_frozen: AbstractContextManager[None] = nullcontext()
    if len(kept) == len(rows):
        below = kept[0].new_zeros(len(trees) * width, kept[0].size(1))
        for place, states in zip(places, kept, strict=True):
            below[place] = states[: len(place)]
        skipping_frozen = replaying(frozen_layers(model), below.view(len(trees), width, -1))
    nodes = [places[number][position - 1] for number, position in wanted]
    with skipping_frozen, read_only_at(model, nodes):
        return hidden_states(model, tokens, depths, visible).flatten(0, 1)[nodes]


def _similar_groups(sequences: list[list[int]]) -> list[list[int]]:
    """Groups of about equal size in tokens. Sorting puts the sequences that share most next to each other."""
    order = sorted(range(len(sequences)), key=sequences.__getitem__)
    ordered = [sequences[index] for index in order]
    common = _shared_length(ordered[0], ordered[-1])
    added = np.array(
        [
            len(ids) - _shared_length(ids, before)
            for before, ids in zip([ordered[0][:common], *ordered], ordered, strict=False)
        ]
    )
    # Every tree repeats the common prefix, so a long one calls for fewer trees.
    count = max(1, round(added.sum() / max(TREE_TOKENS, 4 * common)))
    numbers = np.minimum((added.cumsum() - added / 2) * count // max(1, added.sum()), count - 1)
    return [[index for index, n in zip(order, numbers, strict=True) if n == number] for number in np.unique(numbers)]


def _shared_length(first: list[int], second: list[int]) -> int:
    differences = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))
