"""PyTorch's own distributed_test.py, on the backend that BACKEND names."""

import multiprocessing
import os

import plait.torch  # noqa: F401
import torch
import torch._dynamo  # Optimizers load it. Here it is loaded once, and not by every rank.
from torch.testing._internal import common_utils
from torch.testing._internal.common_distributed import DistTestCases

# The module reads these as it loads. Its subgroups need three ranks.
os.environ.setdefault("BACKEND", "plait")
os.environ.setdefault("WORLD_SIZE", "3")
for feature in "plugin", "ddp", "subgroup":
    DistTestCases.backend_feature[feature].add("plait")

from torch.testing._internal.distributed import distributed_test  # noqa: E402

common_utils.SEED = 1234
torch.set_num_threads(1)


class TestUpstream(distributed_test.TestDistBackend, distributed_test.DistributedTest._DistTestBase):
    def setUp(self):
        super().setUp()
        # Spawned ranks would each import PyTorch, which takes longer than the tests.
        self._start_processes(multiprocessing.get_context("fork").Process)
