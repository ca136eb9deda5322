"""Runs train/grpo.py, and then says what share of its layers' frozen weights this process holds."""

import sys

from haggler.train import grpo
from haggler.train.tracking.monitor import Monitor


def train(self, trainer, real=Monitor.train):
    real(self, trainer)
    frozen = [weight for name, weight in self.run.model.get_decoder().layers.named_parameters() if "lora" not in name]
    held = sum((weight.to_local() if hasattr(weight, "to_local") else weight).numel() for weight in frozen)
    sys.stdout.write(f"holds {held / sum(weight.numel() for weight in frozen):.2f} of them\n")


Monitor.train = train
grpo.main(sys.argv[1:])
