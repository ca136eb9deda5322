"""Runs train/grpo.py against the stand-in for vLLM's server, and notes in NOTES what each process did."""

import json
import os
import sys
from pathlib import Path

import pytest
import stand_in_vllm

from haggler.train import grpo
from haggler.train.config import launch
from haggler.train.trainer import GameTrainer


def play(self, *arguments, real=GameTrainer.play):
    rows, client = real(self, *arguments), getattr(self.vllm_generation, "vllm_client", None)
    with Path(os.environ["NOTES"], f"rank-{os.environ['RANK']}.jsonl").open("a") as file:
        print(json.dumps([client and client.base_url, max(len(row.rewards) for row in rows)]), file=file)
    return rows


stand_in_vllm.install(pytest.MonkeyPatch())
stand_in_vllm.Client.model = sys.argv[sys.argv.index("--model_name_or_path") + 1]
GameTrainer.play = play
launch(grpo.train, sys.argv[1:])
