"""Games sampled from a tiny model, and what a plain forward pass says of them."""

import torch

from haggler.agents.local.sampler import Sampler
from haggler.envs.adapters.env import GameVectorEnv
from haggler.envs.catalog.products import Product
from haggler.train.rollout import roll_out

# Few moves are losses, so an untrained model's games last several turns.
BARGAIN = Product("bargain", "Bargain", 10000, 100)


def play(model, tokens, seeds, market="market", restrict=True, temperature=0.8, asked=None, max_reply_tokens=12):
    sampler = Sampler(model, tokens, temperature, max_reply_tokens)

    def write(requests, _):
        replies = sampler.write(requests)
        if asked is not None:
            asked.extend((list(request.context), reply) for request, reply in zip(requests, replies, strict=True))
        return replies

    return roll_out(GameVectorEnv(len(seeds), market, [BARGAIN]), seeds, tokens, write, restrict=restrict)


def plain_logprobs(model, rows, temperature):
    chosen = []
    for row in rows:
        logits = model(torch.tensor([row.ids])).logits[0].float() / temperature
        for decision in row.decisions:
            options = list(decision.options or range(logits.size(1)))
            chosen.append(
                logits[decision.position - 1, options].log_softmax(0)[options.index(row.ids[decision.position])]
            )
    return torch.stack(chosen)
