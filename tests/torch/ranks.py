"""Runs a function on several ranks. They are forked, which saves each the seconds that importing takes."""

import multiprocessing
import tempfile
import time
import traceback
from datetime import timedelta
from functools import partial

import plait.torch  # noqa: F401
import torch
import torch.distributed as dist

SECONDS = 120
# Before this version the backend takes the place of the whole process group.
IS_ATTACHED = torch.__version__ >= "2.16"

if not hasattr(dist, "all_gather_single"):
    dist.all_gather_single = dist.all_gather_into_tensor
    dist.reduce_scatter_single = dist.reduce_scatter_tensor


def serve(body, rank, size, folder, backend, timeout):
    torch.set_num_threads(1)
    if backend:
        store = f"file://{folder}/store"
        dist.init_process_group(backend, store, timedelta(seconds=timeout), size, rank)
    try:
        body(rank, size)
    except BaseException:
        traceback.print_exc()
        raise SystemExit(1) from None
    if dist.is_initialized():
        dist.destroy_process_group()


def run(body, size, backend="plait", timeout=60, statuses=None):
    with tempfile.TemporaryDirectory() as folder:
        context = multiprocessing.get_context("fork")
        processes = [
            context.Process(target=serve, args=(body, rank, size, folder, backend, timeout))
            for rank in range(size)
        ]
        deadline = time.monotonic() + SECONDS
        try:
            for process in processes:
                process.start()
            for process in processes:
                process.join(max(deadline - time.monotonic(), 0))
            assert [process.exitcode for process in processes] == (statuses or [0] * size)
        finally:
            for process in processes:
                process.kill()


def on_ranks(*sizes, **options):
    """Makes a test of a function of (rank, size)."""

    def decorate(body):
        def test():
            for size in sizes:
                run(body, size, **options)

        return test

    return decorate


same = partial(torch.testing.assert_close, rtol=0, atol=0)
