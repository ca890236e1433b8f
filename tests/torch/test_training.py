"""Parallel training against one process that trains on the whole batch."""

import pytest
import torch
import torch._dynamo  # Optimizers load it. Here it is loaded once, and not by every rank.
import torch.distributed as dist
from ranks import on_ranks
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import Replicate, Shard, distribute_tensor
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader

DATA = torch.arange(3 * 12 * 16.0).sin().view(3, 12, 16)


def make_model(seed=0):
    torch.manual_seed(seed)
    return nn.Sequential(nn.Linear(16, 301), nn.Tanh(), nn.Linear(301, 257), nn.Tanh(), nn.Linear(257, 1))


def train(model, batches):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
    for batch in batches:
        optimizer.zero_grad()
        (model(batch) - batch[:, :1]).square().mean().backward()
        optimizer.step()
    return list(model.parameters())


def check(parameters):
    torch.testing.assert_close(parameters, train(make_model(), DATA))


@on_ranks(3)
def test_ddp_with_a_forked_loader(rank, size):
    for options in {"bucket_cap_mb": 0.01}, {"find_unused_parameters": True, "gradient_as_bucket_view": True}:
        model = DistributedDataParallel(make_model(seed=rank), **options)
        loader = DataLoader(DATA[:, rank::size], None, num_workers=2, multiprocessing_context="fork")
        check(train(model, loader))


@on_ranks(2)
def test_ddp_raises_plaits_error(rank, size):
    model = DistributedDataParallel(make_model())
    store = dist.distributed_c10d._get_default_store()
    if rank:
        store.wait(["built"])
        dist.group.WORLD.abort()
    else:
        store.set("built", "")
        with pytest.raises(RuntimeError, match=r"rank 1 .*plait_abort"):
            train(model, DATA)


@on_ranks(4)
def test_fsdp2_whole_and_hybrid(rank, size):
    for shape, names in ((4,), ("shard",)), ((2, 2), ("replicate", "shard")):
        mesh = init_device_mesh("cpu", shape, mesh_dim_names=names)
        model = make_model()
        for module in model[0], model[2], model:
            fully_shard(module, mesh=mesh)
        check([parameter.full_tensor() for parameter in train(model, DATA[:, rank::size])])


@on_ranks(4)
def test_dtensor_on_a_mesh(rank, size):
    mesh = init_device_mesh("cpu", (2, 2))
    left = distribute_tensor(DATA[0], mesh, [Shard(0), Shard(1)])
    right = distribute_tensor(DATA[1].t(), mesh, [Replicate(), Shard(0)])
    product = (left @ right).redistribute(mesh, [Shard(1), Shard(0)])
    torch.testing.assert_close(product.full_tensor(), DATA[0] @ DATA[1].t())
