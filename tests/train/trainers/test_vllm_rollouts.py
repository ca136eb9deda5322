import pytest
import torch

from haggler.train.trainers.vllm_rollouts import rounded_at_random


@pytest.mark.parametrize("weight", [0.02, -0.02])
def test_an_update_below_bfloat16s_step_survives_on_average(weight):
    torch.manual_seed(0)
    weights = torch.full((100_000,), weight).bfloat16()
    updated = weights.float() + 1e-5
    assert torch.equal(updated.bfloat16(), weights)
    assert (rounded_at_random(updated).double() - weights).mean().item() == pytest.approx(1e-5, rel=0.05)
    assert torch.equal(rounded_at_random(weights.float()), weights)
