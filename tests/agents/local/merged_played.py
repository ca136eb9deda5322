"""Prints how much of an update vLLM plays from the merged files that are published: merged_played.py FOLDER"""

import sys
from pathlib import Path

import torch
from vllm import LLM, SamplingParams

from haggler.agents.local.model_files import load_model
from haggler.scripts.bench.gpu import update_played

folder = Path(sys.argv[1])
update_played(folder, width=512, rows=1, bf16=False)  # which leaves a base model, an adapter and the merged files
prompts = torch.randint(3, 500, (192, 16), generator=torch.Generator().manual_seed(0))


def in_vllm(name):
    engine = LLM(str(folder / name), max_model_len=64, max_logprobs=-1, enforce_eager=True, gpu_memory_utilization=0.3)
    outputs = engine.generate(
        [{"prompt_token_ids": ids} for ids in prompts.tolist()],
        SamplingParams(max_tokens=1, prompt_logprobs=-1, detokenize=False),
    )
    assert engine.llm_engine.model_config.dtype == torch.bfloat16
    return torch.tensor([[[top[i].logprob for i in sorted(top)] for top in out.prompt_logprobs[1:]] for out in outputs])


@torch.no_grad()
def in_float32(name):
    model, _ = load_model(str(folder / name), torch.float32, False)
    return model.eval()(prompts).logits[:, :-1].log_softmax(-1)


played, true = in_vllm("merged") - in_vllm("model"), in_float32("run/adapter") - in_float32("model")
kept = (played * true).sum() / true.square().sum()
error = ((played - kept * true) * true).sum((1, 2)).norm() / true.square().sum()  # with each prompt as one sample
print("kept", kept.item(), "with a standard error of", error.item())
