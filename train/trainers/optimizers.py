"""Optimisers that transformers lacks. A step's cost is the model's, so a dearer optimiser is nearly free."""

from typing import Any

import torch


def optimizer_class(name: str, betas: tuple[float, float]) -> tuple[type[Any], dict[str, Any]]:
    """The class, and its settings besides the rate and the weight decay."""
    if name == "muon":
        return torch.optim.Muon, {"adjust_lr_fn": "match_rms_adamw"}  # so that AdamW's rates carry over
    from pytorch_optimizer import SOAP

    # A 135M model's hidden size fits this. Preconditioning its wider layers too would double a step's time.
    return SOAP, {"betas": betas, "max_precondition_dim": 1024}
