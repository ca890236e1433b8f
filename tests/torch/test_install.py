"""What pip installed, used from outside the checkout by fresh processes."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/fashion_mnist.py"


@pytest.fixture
def output_of(tmp_path):
    def run(*command):
        return subprocess.run(
            command, cwd=tmp_path, stdout=subprocess.PIPE, text=True, timeout=300, check=True
        ).stdout

    return run


def test_the_command_and_an_exit_with_calls_pending(output_of):
    program = """if True:
        import os, plait.torch, torch, torch.distributed as dist
        rank = int(os.environ["PLAIT_RANK"])
        dist.init_process_group("plait", store=dist.FileStore("store", 2), rank=rank, world_size=2)
        dist.irecv(torch.ones(1), 1 - rank, dist.new_group()).get_future()
        tensor = torch.tensor([rank + 20])
        dist.all_reduce(tensor)
        print(tensor.item())"""

    assert (
        re.findall(r"\d\d", output_of("plait", "run", "-n", "2", sys.executable, "-c", program)) == ["41"] * 2
    )


def test_the_example_reaches_gloos_loss(output_of):
    def loss(backend):
        torchrun = "torchrun", "--standalone", "--local-addr", "127.0.0.1", "--nproc-per-node", "2"
        return float(
            re.search(r"loss ([\d.]+)", output_of(*torchrun, EXAMPLE, "--epochs=1", "--backend", backend))[1]
        )

    assert loss("plait") == pytest.approx(loss("gloo"), abs=1e-4)
