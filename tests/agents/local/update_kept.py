"""Trains with vLLM, and prints how much of the update it then plays: update_kept.py random|nearest FLAGS..."""

import sys
from contextlib import nullcontext

import torch
from trl import GRPOConfig
from vllm import SamplingParams

from haggler.train import grpo, vllm_rollouts
from haggler.train.recipe import GrpoRecipe
from haggler.train.run import read_run

if sys.argv[1] == "nearest":  # as TRL does it
    vllm_rollouts.rounded_stochastically = torch.Tensor.bfloat16
trainer = grpo.make_trainer(read_run(GrpoRecipe, GRPOConfig, sys.argv[2:]))
prompts = torch.randint(3, 500, (256, 8), generator=torch.Generator().manual_seed(0))
OPTIONS = list(range(100, 120))


def in_vllm():
    trainer.policy.vllm.sync()
    outputs = trainer.policy.vllm.generation.llm.generate(
        [{"prompt_token_ids": ids} for ids in prompts.tolist()],
        SamplingParams(max_tokens=1, allowed_token_ids=OPTIONS, logprobs=len(OPTIONS), detokenize=False),
    )
    return torch.tensor([[out.outputs[0].logprobs[0][token].logprob for token in OPTIONS] for out in outputs])


@torch.no_grad()
def in_float32(model, context):
    with context:
        return model(prompts.to(model.device)).logits[:, -1, OPTIONS].log_softmax(-1).cpu()


before = in_vllm()
trainer.train()
played, exact = in_vllm() - before, trainer.policy.model.float().eval()
true = in_float32(exact, nullcontext()) - in_float32(exact, exact.disable_adapter())
kept = (played * true).sum() / true.square().sum()
print("kept", kept.item(), "with a standard error of", ((played - kept * true).std() / true.norm()).item())
