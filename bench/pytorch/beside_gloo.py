"""Times all_reduce and DDP's step on Plait and on Gloo, in turns within one job.

torchrun --standalone --nproc-per-node 2 bench/pytorch/beside_gloo.py [--rounds N]
"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial

import plait.torch  # noqa: F401
import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

BACKENDS = "plait", "gloo"
SIZES = {"4 B": 4, "1 MiB": 1 << 20, "25 MiB": 25 << 20}
LAYERS, WIDTH, BATCH = 6, 2048, 16
ROUND_SECONDS = 0.2
FEWEST_REPEATS = 3

Action = Callable[[], object]


def seconds_each(action: Action, repeats: int) -> float:
    """The slowest rank's mean."""
    dist.barrier()
    start = time.perf_counter()
    for _ in range(repeats):
        action()

    elapsed = torch.tensor(time.perf_counter() - start)
    dist.all_reduce(elapsed, dist.ReduceOp.MAX)
    return float(elapsed) / repeats


def compare(name: str, actions: list[Action], rounds: int) -> None:
    for action in actions:
        seconds_each(action, FEWEST_REPEATS)
    repeats = [
        max(int(ROUND_SECONDS / seconds_each(action, FEWEST_REPEATS)), FEWEST_REPEATS) for action in actions
    ]
    times = [list(map(seconds_each, actions, repeats)) for _ in range(rounds)]

    ratios = sorted(gloo / ours for ours, gloo in times)
    ours, gloo = (f"{statistics.median(column) * 1e6:,.1f}" for column in zip(*times, strict=True))
    report(name, ours, gloo, f"{statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})")


def report(name: str, ours: str, gloo: str, ratio: str) -> None:
    if dist.get_rank() == 0:
        print(f"{name:<24}{ours:>12}{gloo:>12}   {ratio}", flush=True)


def all_reduce(group: dist.ProcessGroup, size: int) -> Action:
    tensor, ranks = torch.full([size // 4], dist.get_rank() + 1.0), dist.get_world_size()

    dist.all_reduce(tensor, group=group)
    if (tensor != ranks * (ranks + 1) / 2).any():
        raise RuntimeError(f"{dist.get_backend(group)} gave a wrong sum.")
    # Zeros, since any other sum would overflow.
    return partial(dist.all_reduce, tensor.zero_(), group=group)


def ddp_step(group: dist.ProcessGroup, batch: Tensor) -> Action:
    torch.manual_seed(0)
    layers = nn.Sequential(*(nn.Linear(WIDTH, WIDTH) for _ in range(LAYERS)))
    model = DistributedDataParallel(layers, process_group=group)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

    def step() -> None:
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()

    return step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    rounds = parser.parse_args().rounds
    if rounds < 1:
        parser.error("--rounds must be 1 or more.")

    dist.init_process_group("plait")
    groups = [dist.new_group(backend=backend) for backend in BACKENDS]

    report("median", "plait, us", "gloo, us", "gloo / plait")
    for name, size in SIZES.items():
        compare(f"all_reduce, {name}", [all_reduce(group, size) for group in groups], rounds)

    batch = torch.randn(BATCH, WIDTH)
    megabytes = LAYERS * (WIDTH + 1) * WIDTH * 4 / 1e6
    compare(f"DDP step, {megabytes:.0f} MB", [ddp_step(group, batch) for group in groups], rounds)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
