"""Runs train/grpo.py in vLLM's server mode, with a stand-in for TRL's client, whose weight sync needs GPUs.

The stand-in samples from a model of its own, which has only the weights that it is sent.
"""

import json
import os
import sys
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM
from trl.generation import vllm_generation

from haggler.train import grpo, preflight
from haggler.train.config import launch
from haggler.train.trainer import GameTrainer

NOTES = Path(os.environ["NOTES"])


def note(**event):
    with (NOTES / f"rank-{os.environ.get('RANK', 0)}.jsonl").open("a") as file:
        print(json.dumps(event), file=file)


class Client:
    def __init__(self, base_url, **_):
        self.model = AutoModelForCausalLM.from_pretrained(sys.argv[sys.argv.index("--model_name_or_path") + 1])
        note(address=base_url)

    def init_communicator(self, device):
        pass

    def reset_prefix_cache(self):
        pass

    def get_server_info(self):
        return {"model_config": {"logprobs_mode": "processed_logprobs", "return_sampling_mask": False}}

    def update_named_params(self, metadata, weights):
        self.model.load_state_dict(dict(weights))

    @torch.no_grad()
    def generate(self, prompts, n, generation_kwargs, **_):
        assert prompts, "a real server answers 400"
        allowed, temperature = generation_kwargs["allowed_token_ids"], generation_kwargs["temperature"]
        ids, logprobs = [], []
        for prompt in prompts * n:
            scores = (self.model(torch.tensor([prompt])).logits[0, -1, allowed] / (temperature or 1)).log_softmax(0)
            choice = torch.multinomial(scores.exp(), 1).item() if temperature else scores.argmax().item()
            ids.append([allowed[choice]])
            logprobs.append([[scores[choice].item()]])
        return {"prompt_ids": prompts, "completion_ids": ids, "logprobs": logprobs}


def play(self, *arguments, real=GameTrainer.play):
    rows = real(self, *arguments)
    note(turns=max(len(row.rewards) for row in rows))
    return rows


vllm_generation.VLLMClient, vllm_generation.is_vllm_available = Client, lambda **_: True
preflight.require_vllm, GameTrainer.play = print, play
launch(grpo.train, sys.argv[1:])
