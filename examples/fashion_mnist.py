"""Trains a classifier with DDP. The data is Debian's package dataset-fashion-mnist.

torchrun --standalone --nproc-per-node 2 examples/fashion_mnist.py [--backend gloo]
"""

import argparse
import gzip
from pathlib import Path

import plait.torch  # noqa: F401
import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.parallel import DistributedDataParallel

BATCH = 120  # Over all ranks.


def read(path: Path, header_bytes: int) -> Tensor:
    return torch.frombuffer(bytearray(gzip.decompress(path.read_bytes())), dtype=torch.uint8)[header_bytes:]


def load(folder: Path, name: str) -> tuple[Tensor, Tensor]:
    images = read(folder / f"{name}-images-idx3-ubyte.gz", 16).view(-1, 28 * 28)
    return images, read(folder / f"{name}-labels-idx1-ubyte.gz", 8).long()


def own_share(indices: Tensor) -> Tensor:
    return indices[dist.get_rank() :: dist.get_world_size()]


@torch.no_grad()
def evaluate(model: nn.Module, images: Tensor, labels: Tensor) -> list[float]:
    """The mean loss and accuracy, to which each rank adds its share."""
    scores, answers = model(own_share(images) / 255), own_share(labels)
    sums = torch.stack([cross_entropy(scores, answers, reduction="sum"), (scores.argmax(1) == answers).sum()])
    dist.all_reduce(sums)
    return [float(each) / len(labels) for each in sums]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="plait")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"there is no folder {arguments.data}. Install dataset-fashion-mnist, or give --data.")

    dist.init_process_group(arguments.backend)
    (images, labels), held_out = load(arguments.data, "train"), load(arguments.data, "t10k")

    torch.manual_seed(0)
    model = DistributedDataParallel(nn.Sequential(nn.Linear(28 * 28, 256), nn.ReLU(), nn.Linear(256, 10)))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)

    for epoch in range(1, arguments.epochs + 1):
        for batch in map(own_share, torch.randperm(len(labels)).split(BATCH)):
            optimizer.zero_grad()
            torch.autograd.backward(cross_entropy(model(images[batch] / 255), labels[batch]))
            optimizer.step()

        loss, accuracy = evaluate(model.module, *held_out)
        if dist.get_rank() == 0:
            print(f"epoch {epoch}: test loss {loss:.6f}, accuracy {accuracy:.2%}")

    dist.destroy_process_group()


if __name__ == "__main__":
    main()
