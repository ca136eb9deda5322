"""TRL's own GRPOTrainer, for a model that calls tools: python examples/frameworks/stock_grpo.py MODEL FOLDER STEPS"""

import sys

import torch
from datasets import Dataset
from peft import LoraConfig
from trl import GRPOConfig, GRPOTrainer

from haggler.api.frameworks.trl import environment_factory

model, folder, steps = sys.argv[1:]
on_gpu = torch.cuda.is_available()
config = GRPOConfig(
    folder,
    max_steps=int(steps),
    per_device_train_batch_size=4,
    num_generations=4,
    max_completion_length=1024,  # for the whole game
    shuffle_dataset=False,
    logging_steps=1,
    use_cpu=not on_gpu,
    bf16=on_gpu,
)
games = Dataset.from_dict({"seed": range(10_000)})
trainer = GRPOTrainer(
    model, args=config, train_dataset=games, peft_config=LoraConfig(), environment_factory=environment_factory("market")
)
trainer.train()
