"""Runs train/grpo.py, and then says what share of its layers' frozen weights this process holds."""

import sys

from haggler.train import grpo
from haggler.train.monitor.callback import Monitor


def export_adapter(self, real=Monitor.export_adapter):
    real(self)
    frozen = [
        weight for name, weight in self.policy.model.get_decoder().layers.named_parameters() if "lora" not in name
    ]
    held = sum((weight.to_local() if hasattr(weight, "to_local") else weight).numel() for weight in frozen)
    sys.stdout.write(f"holds {held / sum(weight.numel() for weight in frozen):.2f} of them\n")


Monitor.export_adapter = export_adapter
grpo.train(sys.argv[1:])
