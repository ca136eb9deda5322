"""Our own time, and the calls to vLLM, in one batch of `gpu-80gb`: python -m haggler.scripts.bench.rollouts [MODEL]

Only the model's tokenizer is read. A script stands in for vLLM, and its time is left out. It uses every turn, at prices
of its own for each game, in replies of about 200 tokens.
"""

import random
import sys
import time
from collections.abc import Sequence
from statistics import fmean

from haggler.agents.local.chat_tokens import ChatTokens
from haggler.agents.local.guide import can_guide
from haggler.agents.local.model_files import load_tokenizer
from haggler.agents.local.sampler import Reply, Request
from haggler.agents.local.vllm_engine import Prompt, VllmSampler, Written
from haggler.configs.errors import plain_errors
from haggler.configs.files import load_config
from haggler.envs.adapters.env import GameVectorEnv
from haggler.envs.engine.core import dialect_of
from haggler.envs.engine.dialect import in_tags
from haggler.envs.market.moves import SellerView
from haggler.train.rollout import Info, roll_out
from haggler.train.trainer import rollout_output

THOUGHT_WORDS, TALK_WORDS = 80, 45


class StandIn:
    def __init__(self, tokens: ChatTokens, max_reply_tokens: int) -> None:
        self.tokens, self.rng = tokens, random.Random(0)
        self.sampler = VllmSampler(self.generate, 2**20, tokens, 1.0, max_reply_tokens)
        self.calls, self.seconds = 0, 0.0
        self._views: list[SellerView] = []

    def write(self, requests: Sequence[Request], games: Sequence[Info]) -> list[Reply | None]:
        self._views = [game["view"] for game in games]
        return self.sampler.write(requests)

    def generate(self, prompts: Sequence[Prompt]) -> list[Written]:
        began = time.process_time()
        replies = [self.tokens.reply(self._reply(view)) for view, _ in zip(self._views, prompts, strict=True)]
        self.calls, self.seconds = self.calls + 1, self.seconds + time.process_time() - began
        return [Written(ids, [-1.0] * len(ids)) for ids in replies]

    def _reply(self, view: SellerView) -> str:
        words = [word for word in dialect_of(view).instructions(view.market).split() if word.isalpha()]
        thought, talk = (" ".join(self.rng.choices(words, k=count)) + "." for count in (THOUGHT_WORDS, TALK_WORDS))
        buyer = "ABC"[self.rng.choice(list(view.standing_bids))]
        price = view.product.list_price * self.rng.uniform(1.2, 2) / 100  # above every budget
        return in_tags(thought=thought, target=f"Buyer {buyer}", talk=talk, action=f"[SELL] ${price:.2f}")


def bench(model: str | None = None, batches: int = 2) -> None:
    recipe, _ = load_config("recipes", "gpu-80gb")
    tokens = ChatTokens(load_tokenizer(model or recipe["model_name_or_path"], None))
    games = recipe["per_device_train_batch_size"] * recipe["gradient_accumulation_steps"]
    env = GameVectorEnv(games, recipe["market"], "demo", "train")
    can_guide(tokens)  # reads the vocabulary, once in a run
    for batch in range(batches):
        vllm, began = StandIn(tokens, recipe["max_completion_length"]), time.process_time()
        seeds = [(batch * games + game) // recipe["num_generations"] for game in range(games)]
        rows = roll_out(env, seeds, tokens, vllm.write, guided=True)
        rollout_output(rows, tokens.end_of_turn)
        seconds = time.process_time() - began - vllm.seconds
        lengths = [len(reply) for row in rows for reply in row.replies]
        print(
            f"Batch {batch + 1}: {vllm.calls} calls in {max(len(row.replies) for row in rows)} turns, and "
            f"{seconds:.2f} s of processor time, for {len(lengths)} replies of {fmean(lengths):.0f} tokens"
        )


if __name__ == "__main__":
    with plain_errors():
        bench(*sys.argv[1:2])  # type: ignore[arg-type]
