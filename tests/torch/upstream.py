"""PyTorch's own distributed_test.py: what it would run on Gloo, on the backend that BACKEND names."""

import multiprocessing
import os
import unittest

import plait.torch  # noqa: F401
import torch
import torch._dynamo  # Optimizers load it. Here it is loaded once, and not by every rank.
import torch.distributed as dist
from torch.testing._internal import common_utils

BACKEND = os.environ.get("BACKEND", "plait")
WORDING = "It expects the words of Gloo's error"
# Tests that cannot pass on another backend than Gloo.
TIED_TO_GLOO = {
    "test_ddp_logging_data_cpu": 'DDP logs the name of every backend from outside PyTorch as "custom"',
    "test_monitored_barrier_failure_order": WORDING,
    "test_monitored_barrier_gloo": WORDING,
    "test_monitored_barrier_gloo_rank_0_timeout": WORDING,
    "test_monitored_barrier_gloo_subgroup": WORDING,
    "test_monitored_barrier_wait_all_ranks": WORDING,
}

# The module picks its tests by these as it loads, and passes over most for a name that it does not know.
os.environ["BACKEND"] = "gloo"
os.environ.setdefault("WORLD_SIZE", "4")

from torch.testing._internal.distributed import distributed_test  # noqa: E402

os.environ["BACKEND"] = distributed_test.BACKEND = BACKEND
common_utils.SEED = 1234
torch.set_num_threads(1)


def refuse_gloo(*_):
    raise unittest.SkipTest("It makes a Gloo group by name")


if BACKEND != "gloo":
    # Such a test would otherwise pass without the backend's help.
    dist.Backend.register_backend("gloo", refuse_gloo, devices=["cpu"])


class TestUpstream(distributed_test.TestDistBackend, distributed_test.DistributedTest._DistTestBase):
    def setUp(self):
        if BACKEND != "gloo" and self._testMethodName in TIED_TO_GLOO:
            self.skipTest(TIED_TO_GLOO[self._testMethodName])
        super().setUp()
        # Spawned ranks would each import PyTorch, which takes longer than the tests.
        self._start_processes(multiprocessing.get_context("fork").Process)

    def run_test(self, test_name, parent_pipe):
        # These take a model for the CPU only under this name. The group is already made.
        if test_name.startswith("test_accumulate_gradients"):
            distributed_test.BACKEND = "gloo"
        super().run_test(test_name, parent_pipe)
