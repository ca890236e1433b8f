"""Futures, subgroups, errors and the ends of a group."""

import os
import signal
import threading
import weakref
from contextlib import nullcontext
from datetime import timedelta

import pytest
import torch
import torch._dynamo  # DDP loads it. Here it is loaded once, and not by every rank.
import torch.distributed as dist
import torch.distributed._functional_collectives as functional
from ranks import IS_ATTACHED, on_ranks, same
from torch.distributed import DistBackendError
from torch.nn.parallel import DistributedDataParallel

SHORT, LONG = timedelta(seconds=0.2), timedelta(seconds=60)


def store():
    return dist.distributed_c10d._get_default_store()


def set_timeout(timeout, group):
    getattr(dist, "set_timeout", dist.distributed_c10d._set_pg_timeout)(timeout, group)


def meet(name):
    """A barrier that does not use the backend."""
    store().set(f"{name}/{dist.get_rank()}", "")
    store().wait([f"{name}/{rank}" for rank in range(dist.get_world_size())])


def check_sum(group=None):
    tensor = torch.tensor([dist.get_rank()])
    dist.all_reduce(tensor, group=group)
    assert tensor == sum(dist.get_process_group_ranks(group or dist.group.WORLD))


@on_ranks(2)
def test_futures_complete_with_nobody_waiting(rank, size):
    if rank:
        meet("posted")
    tensors = [torch.full([100_000, 2], float(index))[:, 0] for index in range(20)]
    works = [dist.all_reduce(tensor, async_op=True) for tensor in tensors]
    ended = threading.Semaphore(0)
    futures = [work.get_future() for work in works]
    for future in futures:
        future.add_done_callback(lambda _: ended.release())
    if not rank:
        assert not works[0].is_completed()
        meet("posted")

    for _ in futures:
        assert ended.acquire(timeout=60)
    for index, future in enumerate(futures):
        same(future.value(), [torch.full([100_000], 2.0 * index)])
    assert works[0].is_completed()


@on_ranks(2)
def test_a_callback_may_wait_for_a_later_future(rank, size):
    def again(future):
        return dist.all_reduce(future.value()[0], async_op=True).get_future().wait()

    if rank:
        meet("chained")
    future = dist.all_reduce(torch.ones(1), async_op=True).get_future().then(again).then(again)
    if not rank:
        meet("chained")
    assert future.wait()[0] == 8


@on_ranks(2)
def test_a_pending_receive_holds_nothing_up(rank, size):
    late = dist.irecv(torch.zeros(1), 1 - rank, tag=1).get_future()
    early = dist.irecv(torch.zeros(1), 1 - rank, tag=2).get_future()
    dist.send(torch.tensor([2.0]), 1 - rank, tag=2)
    assert early.wait()[0] == 2
    check_sum()
    dist.send(torch.tensor([1.0]), 1 - rank, tag=1)
    assert late.wait()[0] == 1


@on_ranks(2)
def test_dropped_work_finishes_and_lets_go(rank, size):
    kept, dropped = torch.ones(4, 2)[:, 0], torch.ones(1 << 20)
    reference = weakref.ref(dropped)
    dist.all_reduce(kept, async_op=True)
    dist.all_reduce(dropped, async_op=True)
    del dropped
    dist.barrier()
    same(kept, torch.full([4], 2.0))
    assert reference() is None


@on_ranks(4)
def test_subgroups_advance_independently(rank, size):
    groups = [dist.new_group([1, 2, 3]), dist.new_group([1, 2, 3]), dist.new_group([0, 3])]
    if rank:
        order = groups[:2] if rank == 1 else groups[1::-1]
        tensors = {group: torch.tensor([1 + groups.index(group)]) for group in order}
        for work in [dist.all_reduce(tensors[group], group=group, async_op=True) for group in order]:
            work.wait()
        assert [tensors[group] for group in groups[:2]] == [3, 6]
        dist.destroy_process_group(groups[0])
    if rank in (0, 3):
        tensor = torch.tensor([rank])
        dist.broadcast(tensor, 3, groups[2])
        assert tensor == 3
    if IS_ATTACHED:
        check_sum(dist.split_group(split_ranks=[[2, 0], [1, 3]]))


@on_ranks(3, backend="gloo")
def test_a_subgroup_of_another_backend(rank, size):
    group = dist.new_group([0, 2], backend="plait")
    if rank != 1:
        check_sum(group)


@on_ranks(2, backend="cpu:plait,cuda:gloo")
def test_a_backend_for_each_device(rank, size):
    assert dist.group.WORLD._get_backend(torch.device("cpu")).name() == "plait"
    check_sum()
    check_sum(dist.new_group([0, 1]))
    assert dist.group.WORLD._get_backend(torch.device("cuda")).name() == "gloo"


@on_ranks(2, backend="cuda:plait,cpu:gloo")
def test_the_other_backend_gets_the_tensors_of_its_device(rank, size):
    """With no GPU at hand, the devices change places."""
    group = dist.new_group([0, 1])
    check_sum(group)
    gathered = torch.zeros(2)
    dist.all_gather_single(gathered, torch.tensor([rank + 1.0]), group)
    same(gathered, torch.tensor([1.0, 2.0]))
    same(functional.all_reduce(gathered, "sum", group) + 0, 2 * gathered)
    (dist.recv if rank else dist.send)(gathered[rank:][:1], 1 - rank, group)
    assert gathered[rank] == 1

    model = DistributedDataParallel(torch.nn.Linear(1, 1, bias=False), process_group=group)
    model(torch.tensor([2.0 * rank])).backward()
    assert model.module.weight.grad == 1
    assert group._get_backend(torch.device("cuda"))._get_sequence_number_for_group() == 0

    set_timeout(SHORT, group)
    assert group._get_backend(torch.device("cpu")).options._timeout == SHORT
    dist.destroy_process_group(group)
    check_sum()


@on_ranks(1, backend=None)
def test_nccl_is_made_beside_it(rank, size):
    """Only NCCL's own complaint, where there is no GPU, shows that it was not passed over."""
    complaint = pytest.raises((ValueError, RuntimeError), match="(?i)nccl.*(GPU|CUDA)")
    with nullcontext() if torch.cuda.is_available() else complaint:
        dist.init_process_group("cpu:plait,cuda:nccl", store=dist.HashStore(), rank=0, world_size=1)


@on_ranks(2)
def test_one_store_serves_jobs_in_turn(rank, size):
    shared = dist.PrefixStore("again", store())
    for _ in range(3):
        dist.destroy_process_group()
        dist.init_process_group("plait", store=shared, rank=rank, world_size=size)
        check_sum()


@on_ranks(2)
def test_bad_arguments_leave_the_group_usable(rank, size):
    two = torch.ones(2)
    backend = dist.group.WORLD._get_backend(torch.device("cpu"))
    refusals = {
        "NCCL_NET_PLUGIN=plait": lambda: backend.allreduce([two.to("meta")], dist.AllreduceOptions()),
        "(?i)plait_allreduce.*integer": lambda: dist.all_reduce(two, dist.ReduceOp.BAND),
        "cannot reduce torch.bool": lambda: dist.all_reduce(two.bool(), dist.ReduceOp.AVG),
        "expanded": lambda: dist.all_reduce(torch.ones(1).expand(2)),
        "3 elements are not 2 for each": lambda: dist.all_gather_single(torch.ones(3), two),
        "one type": lambda: dist.all_gather_single(torch.ones(4).int(), two),
        "3 entries": lambda: dist.all_gather([two] * 3, two),
        "does not split": lambda: dist.all_to_all_single(two, two, [3, -1], [1, 1]),
        "tag must be 0 or more": lambda: dist.recv(two, 1 - rank, tag=-1),
    }

    for text, call in refusals.items():
        with pytest.raises(ValueError, match=text):
            call()
    check_sum()


@on_ranks(2)
def test_a_mismatch_names_both_calls(rank, size):
    work = dist.all_reduce(torch.ones(100 + rank), async_op=True)
    with pytest.raises(RuntimeError, match=r"(?s)100.*101|101.*100"):
        work.get_future().wait()
    with pytest.raises(DistBackendError, match=r"(?s)100.*101|101.*100"):
        work.wait()
    meet("failed")


@on_ranks(2, statuses=[0, -signal.SIGKILL])
def test_a_killed_rank_is_named(rank, size):
    dist.barrier()
    if rank:
        store().wait(["passed"])
        os.kill(os.getpid(), signal.SIGKILL)
    store().set("passed", "")
    with pytest.raises(DistBackendError, match=r"[Rr]ank 1"):
        check_sum()


@on_ranks(2)
def test_timeouts(rank, size):
    short, shortened, monitored = dist.new_group(timeout=SHORT), dist.new_group(), dist.new_group()
    if not rank:
        with pytest.raises(DistBackendError, match=r"did not finish in 0.2 s.*rank 1"):
            check_sum(short)

        set_timeout(SHORT, shortened)
        with pytest.raises(DistBackendError, match=r"did not finish in 0.2 s.*rank 1"):
            dist.recv(torch.ones(1), 1, shortened)

        with pytest.raises(DistBackendError, match=r"Ranks \[1\] did not reach"):
            monitored.monitored_barrier(SHORT)

        work = dist.barrier(async_op=True)
        with pytest.raises(DistBackendError, match="wait timed out"):
            work.wait(SHORT)
    meet("timed out")
    (dist.barrier(async_op=True) if rank else work).wait()


@on_ranks(2)
def test_a_timeout_can_be_lengthened(rank, size):
    lengthened, patient = dist.new_group(timeout=SHORT), dist.new_group(timeout=SHORT)
    clock = dist.new_group(timeout=4 * SHORT)
    set_timeout(LONG, lengthened)
    options = dist.AllreduceOptions()
    options.timeout = LONG

    if rank:
        meet("outlasted")
    tensors = torch.ones(1), torch.ones(1)
    works = [lengthened.allreduce([tensors[0]]), patient.allreduce([tensors[1]], options)]
    if not rank:
        with pytest.raises(DistBackendError, match="did not finish"):
            check_sum(clock)
        meet("outlasted")
    for work, tensor in zip(works, tensors, strict=True):
        work.wait()
        assert tensor == 2


@on_ranks(2)
def test_calls_in_flight_keep_their_own_timeouts(rank, size):
    for first, second in (SHORT, LONG), (LONG, SHORT):
        group = dist.new_group(timeout=first)
        if not rank:
            work = dist.irecv(torch.ones(1), 1, group)
            set_timeout(second, group)
            dist.irecv(torch.ones(1), 1, group)
            with pytest.raises(DistBackendError, match=r"timed out after 0.2 s"):
                work.wait()
    with pytest.raises((ValueError, RuntimeError), match="cannot be negative"):
        set_timeout(-SHORT, None)
    meet("timed out")


@on_ranks(2)
def test_abort_and_destroy_end_what_is_pending(rank, size):
    aborted, destroyed = dist.new_group(), dist.new_group()
    if not rank:
        work = dist.barrier(aborted, async_op=True)
        threading.Thread(target=aborted.abort).start()
        with pytest.raises(DistBackendError, match="plait_abort"):
            work.wait()

        future = dist.irecv(torch.ones(1), 1, destroyed).get_future()
        dist.destroy_process_group(destroyed)
        with pytest.raises(RuntimeError, match="destroyed before"):
            future.wait()
    check_sum()


@on_ranks(2)
def test_a_forked_child_is_refused(rank, size):
    if not (child := os.fork()):
        try:
            check_sum()
        except DistBackendError as error:
            os._exit(0 if "forked child" in str(error) else 2)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    check_sum()
