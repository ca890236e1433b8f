"""DDP in the Soft-RoCE guest."""

# ruff: noqa: E402
import gc
import os
import sys
from unittest.mock import Mock

gc.disable()  # Under emulation nearly all the time goes to imports, and collecting slows them.

import torch
import torch.distributed as dist
from plait.torch import counter
from ranks import run
from torch import nn
from torch.nn.parallel import DistributedDataParallel


def train(model, batches):
    for batch in batches:
        model.zero_grad()
        model(batch).square().mean().backward()
        for parameter in model.parameters():
            parameter.data -= 0.1 * parameter.grad
    return list(model.parameters())


def make_model(seed):
    torch.manual_seed(seed)
    return nn.Sequential(nn.Linear(256, 512), nn.Tanh(), nn.Linear(512, 1))


def ddp_over_rc(rank, size):
    data = torch.arange(3 * 4 * 256.0).sin().view(3, 4, 256)
    trained = train(DistributedDataParallel(make_model(rank)), data[:, rank::size])
    for parameter, expected in zip(trained, train(make_model(0), data), strict=True):
        assert torch.allclose(parameter, expected, atol=1e-5)

    assert counter("peak_qps") > 0
    created = counter("connects")
    for _ in range(8):
        dist.barrier(dist.new_group())
    assert counter("connects") < created + 8, "subgroups share the pool"


def leave_out_the_compiler():
    """DDP loads it only to switch it off, which would be a third of this run. test_training.py has it."""
    sys.modules["torch._dynamo"] = torch._dynamo = Mock(disable=lambda function, *_, **__: function)


if __name__ == "__main__":
    leave_out_the_compiler()
    run(ddp_over_rc, 2)
    print("DDP over RC matches one process.", flush=True)
    os._exit(0)  # Unloading the modules is slow too.
