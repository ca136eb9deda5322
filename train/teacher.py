"""Games to imitate: those that the critic plays, or recorded ones."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

from haggler.agents.local.chat_tokens import ChatTokens
from haggler.agents.local.guide import Guide, ReplyTrie, reply_trie
from haggler.agents.local.sampler import Choice, Reply, Request, append_token
from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product, Split, can_split, products_in
from haggler.envs.engine.dialect import Dialect, emptied
from haggler.envs.engine.game import Record
from haggler.envs.engine.records import read_records
from haggler.envs.engine.seeds import derive_seed
from haggler.eval.store import RECORDS_NAME, read_plan
from haggler.train.losses import soft_targets
from haggler.train.model import Policy, in_lockstep
from haggler.train.recipe import SftRecipe
from haggler.train.rollout import Env, Info, Trajectory, roll_out
from haggler.train.run import Run

RESERVED: tuple[Split, ...] = ("validation", "held-out")


def critics_games(run: Run[SftRecipe], policy: Policy, env: Env, numbers: Sequence[int]) -> list[Trajectory]:
    """The games with these numbers, as the environment's critic plays them."""
    seeds = [derive_seed("warm start", run.args.seed, number) for number in numbers]
    with in_lockstep(policy.model):  # it may be the buyers' model too
        return roll_out(
            env,
            seeds,
            policy.tokens,
            CriticTeacher(policy.tokens, run.recipe.teacher_temperature, run.recipe.empty_tags, run.max_reply_tokens),
            product_seeds=run.product_seeds(numbers),
            sampling_seed=derive_seed("teacher", *seeds),
            restrict=run.recipe.restrict_moves,
            guided=run.recipe.guides,
            empty_tags=run.recipe.empty_tags,
        )


def recorded_games(
    run: Run[SftRecipe], policy: Policy, records: Sequence[Record], numbers: Sequence[int]
) -> list[Trajectory]:
    """The records with these numbers, counted round and round."""
    dialect, recipe = run.market.dialect_for(), run.recipe
    picked = [records[number % len(records)] for number in numbers]
    return [
        recorded_trajectory(one, dialect, policy.tokens, recipe.restrict_moves, recipe.empty_tags) for one in picked
    ]


class CriticTeacher:
    """Writes the learner's replies from the critic's advice in `info`.

    Under a grammar it draws each token with a chance proportional to exp(-regret / temperature). Many moves tie or
    nearly tie, so this shows the student the states that its own small mistakes will lead to.
    """

    def __init__(
        self, chat: ChatTokens, temperature: float, empty_tags: Sequence[str] = (), max_reply_tokens: int = 400
    ) -> None:
        self.chat, self.temperature = chat, temperature
        self.empty_tags, self.max_reply_tokens = empty_tags, max_reply_tokens

    def __call__(self, requests: Sequence[Request], infos: Sequence[Info]) -> list[Reply]:
        return [self._reply(request, info) for request, info in zip(requests, infos, strict=True)]

    def _reply(self, request: Request, info: Info) -> Reply:
        trie = request.trie
        if trie is None:
            text = emptied(info["best_reply"], self.empty_tags)
            guide = request.guide(self.chat, self.max_reply_tokens)
            return (guide and _along_guide(self.chat.reply(text), guide)) or dictated(text, self.chat, None)
        reply = Reply()
        while trie and trie.options:
            weights = soft_targets(trie.option_regrets(info["regrets"]), self.temperature)
            reply.choices.append(Choice(len(reply.ids), trie))
            trie = append_token(reply, request.rng.choices(trie.options, weights.tolist())[0], trie)
        return reply


def _along_guide(ids: list[int], guide: Guide) -> Reply | None:
    """A given reply in which the tokens that the form forces are no choices. They are most of it, and each choice
    costs a pass through the output layer. None if the guide would split the text into other tokens, or cut it short.
    """
    reply = Reply()
    while len(reply.ids) < len(ids):
        token = ids[len(reply.ids)]
        if not guide.allows(token):
            return None
        reply.choices.append(Choice(len(reply.ids), None))
        reply.ids.append(token)
        reply.follow(guide)
        if reply.ids != ids[: len(reply.ids)]:
            return None
    return reply


def dictated(text: str, chat: ChatTokens, trie: ReplyTrie | None) -> Reply:
    """A given reply, as though the model had chosen it. KeyError if it lies outside the grammar."""
    reply = Reply(chat.reply(text))
    for offset, token in enumerate(reply.ids):
        if trie is None or len(trie.options) > 1:
            reply.choices.append(Choice(offset, trie))
        trie = trie.children[token] if trie else None
    return reply


def recorded_trajectory(
    record: Record, dialect: Dialect, chat: ChatTokens, restrict: bool, empty_tags: Sequence[str] = ()
) -> Trajectory:
    """A recorded game in `dialect`. A reply stays word for word where that dialect reads the same move in it."""
    grammar = dialect.grammar(record.market) if restrict else None
    turns = record.turns_of(record.seat)
    ids = chat.opening(dialect.instructions(record.market), dialect.observation(turns[0][0]))
    row = Trajectory(ids, len(ids), record=record)
    for turn, (view, move) in enumerate(turns):
        if turn:
            row.ids += chat.after_reply(dialect.observation(view))
        text = move.reply if dialect.read(move.reply, view) == move and not grammar else dialect.demonstrate(move, view)
        text = emptied(text, empty_tags)
        if grammar and text not in grammar:
            # A move outside the grammar, such as an offer above list, stays in the context and teaches nothing.
            row.ids += chat.reply(text)
        else:
            row.add_reply(dictated(text, chat, reply_trie(grammar, chat) if grammar else None), chat)
    return row


def records_to_imitate(run: Run[SftRecipe]) -> list[Record]:
    """One player's sound games, shuffled, without any that would leak into a validation or an evaluation."""
    path, wanted = Path(run.recipe.teacher), run.recipe.teacher_player
    records = list(read_records(path))
    if other := next((record.market for record in records if record.market.game != run.market.game), None):
        raise InputError(f"{path}: holds games of {other.name!r}, and this run plays {run.market.name!r}; see --market")
    players = sorted({record.player for record in records})
    if (wanted not in players) if wanted else len(players) > 1:
        raise InputError(f"{path}: choose --teacher_player from those in the file: {', '.join(players)}")
    theirs = [record for record in records if wanted in (None, record.player)]
    sound = [r for r in theirs if r.reward is not None and not r.violated and r.turns_of(r.seat)]
    is_reserved = _reserved_test(run, len(theirs), path)
    usable = [record for record in sound if not is_reserved(record)]
    counts = (
        f"{len(theirs) - len(sound)} are void or violations, or have no move, "
        f"{len(sound) - len(usable)} are on held-out or validation products or draws"
    )
    if not usable:
        raise InputError(f"{path}: no games to imitate: {counts}. Record some with haggler eval --split train")
    print(f"Imitating {len(usable)} of {len(theirs)} games; {counts}.")
    random.Random(run.args.seed).shuffle(usable)
    return usable


def _reserved_test(run: Run[SftRecipe], games: int, path: Path) -> Callable[[Record], bool]:
    """Tells whether a record is of a game that scores are measured on."""
    parts = [products_in(run.catalog, split) for split in RESERVED] if can_split(run.catalog) else []
    training_part = products_in(run.catalog, "train")
    parts = [part for part in parts if part != training_part]  # the paper's split validates on training products
    skus = {product.sku for part in parts for product in part}
    default_seeds = {derive_seed(split, 0, index) for split in RESERVED for index in range(games)}
    of_an_evaluation = path.name == RECORDS_NAME and read_plan(path.parent).get("split") in RESERVED

    def drawn_from(products: Sequence[Product], record: Record) -> bool:
        return bool(cast(Any, record.market.draw_scenario(products, record.seed)).facts == record.drawn)

    def is_reserved(record: Record) -> bool:
        if record.products:
            return any(product.sku in skus or run.recipe.holds_out(product.category) for product in record.products)
        # This record names no product, so its folder or its seed must show where it came from.
        on_reserved_product = not drawn_from(training_part, record) and any(drawn_from(p, record) for p in parts)
        return of_an_evaluation or on_reserved_product or record.seed in default_seeds

    return is_reserved
