"""Every call against values that each rank works out alone."""

import itertools
from functools import reduce

import pytest
import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as functional
from ranks import on_ranks, same
from torch.distributed import ReduceOp

INTEGERS = [torch.int8, torch.uint8, torch.int16, torch.int32, torch.int64]
UNSIGNED = [torch.uint16, torch.uint32, torch.uint64]
FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
TYPES = [*INTEGERS, *UNSIGNED, *FLOATS, torch.bool, torch.complex64, torch.complex128]


def sliced(tensor):
    return tensor.new_zeros(len(tensor), 2 * tensor.shape[1])[:, 1::2].copy_(tensor)


LAYOUTS = [torch.clone, sliced, lambda tensor: tensor.t().contiguous().t()]
# The last is long enough for the algorithms that take bulk.
CASES = [
    *itertools.product(TYPES, LAYOUTS[:1], [2]),
    *itertools.product([torch.float32, torch.int16], LAYOUTS, [0, 3]),
    (torch.float32, torch.clone, 50_000),
]


def values(seed, rows, dtype):
    generator = torch.Generator().manual_seed(seed)
    whole = torch.randint(0, 2 if dtype == torch.bool else 5, (2, rows, 3), generator=generator)
    return (whole[0] + 1j * whole[1] if dtype.is_complex else whole[0]).to(dtype)


def total(tensors):
    dtype = tensors[0].dtype
    return sum(each if dtype.is_complex else each.double() for each in tensors).to(dtype)


def in_every_case(check):
    @on_ranks(1, 3)
    def test(rank, size):
        for dtype, layout, rows in CASES:

            def make(seed, parts=1, dtype=dtype, layout=layout, rows=rows):
                return layout(values(seed, parts * rows, dtype))

            check(rank, size, make)

    return test


@in_every_case
def test_broadcast_and_reductions(rank, size, make):
    expected = total([make(each) for each in range(size)])

    tensor = make(rank)
    dist.broadcast(tensor, size - 1)
    same(tensor, make(size - 1))

    tensor = make(rank)
    dist.all_reduce(tensor)
    same(tensor, expected)

    tensor = make(rank)
    dist.reduce(tensor, size - 1)
    same(tensor, expected if rank == size - 1 else make(rank))

    tensors = [make(rank), torch.ones(5), make(rank)]
    dist.group.WORLD.allreduce_coalesced(tensors).wait()
    same(tensors, [expected, torch.full([5], float(size)), expected])


@in_every_case
def test_gathers_and_scatters(rank, size, make):
    root = size - 1
    uneven = [make(each, each) for each in range(size)]
    even = [make(each) for each in range(size)]

    outputs = [make(99, each) for each in range(size)]
    dist.all_gather(outputs, uneven[rank])
    same(outputs, uneven)

    output = make(99, size)
    dist.all_gather_single(output, even[rank])
    same(output, torch.cat(even))

    outputs = [make(99) for _ in range(size)]
    dist.gather(even[rank], outputs if rank == root else None, root)
    same(outputs, even if rank == root else [make(99)] * size)

    output = make(99)
    dist.scatter(output, even if rank == root else None, root)
    same(output, even[rank])

    if hasattr(dist, "gather_single") and not output.is_complex():
        output = make(99, size)
        dist.gather_single(even[rank], output if rank == root else None, root)
        same(output, torch.cat(even) if rank == root else make(99, size))


@in_every_case
def test_reduce_scatter_and_all_to_all(rank, size, make):
    ranks = range(size)

    output = make(99, rank)
    dist.reduce_scatter(output, [make(10 * rank + each, each) for each in ranks])
    same(output, total([make(10 * each + rank, rank) for each in ranks]))

    output = make(99)
    own_parts = [make(each, size).tensor_split(size)[rank] for each in ranks]
    dist.reduce_scatter_single(output, make(rank, size))
    same(output, total(own_parts))

    output = make(99, size)
    dist.all_to_all_single(output, make(rank, size))
    same(output, torch.cat(own_parts))

    sent = [make(10 * rank + each, (rank + 2 * each) % 3) for each in ranks]
    expected = [make(10 * each + rank, (each + 2 * rank) % 3) for each in ranks]
    outputs = [make(99, (each + 2 * rank) % 3) for each in ranks]
    dist.all_to_all(outputs, sent)
    same(outputs, expected)

    output = torch.zeros_like(torch.cat(expected))
    dist.all_to_all_single(output, torch.cat(sent), [*map(len, expected)], [*map(len, sent)])
    same(output, torch.cat(expected))


@in_every_case
def test_a_ring_of_messages(rank, size, make):
    if size > 1:
        received = make(99)
        ring = [
            dist.P2POp(dist.isend, make(rank), (rank + 1) % size),
            dist.P2POp(dist.irecv, received, (rank - 1) % size),
        ]
        for work in dist.batch_isend_irecv(ring):
            work.wait()
        same(received, make((rank - 1) % size))


@on_ranks(3)
def test_operators(rank, size):
    ordinary = {ReduceOp.PRODUCT: torch.mul, ReduceOp.MIN: torch.minimum, ReduceOp.MAX: torch.maximum}
    bitwise = {
        ReduceOp.BAND: torch.bitwise_and,
        ReduceOp.BOR: torch.bitwise_or,
        ReduceOp.BXOR: torch.bitwise_xor,
    }

    for dtype in [*INTEGERS, *FLOATS, torch.bool]:
        inputs = [values(each, 20, dtype) for each in range(size)]
        for op, combine in (ordinary if dtype in FLOATS else ordinary | bitwise).items():
            tensor = inputs[rank].clone()
            dist.all_reduce(tensor, op)
            same(tensor, reduce(combine, inputs))

    for dtype in [*FLOATS, torch.int16, torch.float8_e4m3fn]:
        tensor = torch.tensor([2 * rank, 4]).to(dtype)
        dist.all_reduce(tensor, ReduceOp.AVG)
        assert tensor.float().tolist() == [2, 4]

    tensor = torch.ones(3)
    dist.all_reduce(tensor, dist._make_nccl_premul_sum(0.5 * (rank + 1)))
    same(tensor, torch.full([3], 3.0))


@on_ranks(3)
def test_tensors_that_share_memory(rank, size):
    ranks = torch.arange(float(size))

    for place in rank, 0:
        whole = torch.full([size], float(rank))
        dist.all_gather_single(whole, whole[place : place + 1])
        same(whole, ranks)

        whole = torch.full([size], float(rank))
        dist.all_gather(list(whole.split(1)), whole[place : place + 1])
        same(whole, ranks)

        whole = ranks.clone()
        dist.reduce_scatter_single(whole[place : place + 1], whole)
        assert whole[place] == size * rank

    whole = 10 * rank + ranks
    dist.all_to_all_single(whole, whole)
    same(whole, 10 * ranks + rank)
    dist.all_to_all(list(whole.split(1)), list(whole.split(1)))
    same(whole, 10 * rank + ranks)

    repeated = torch.zeros(1)
    dist.all_gather([repeated] * size, torch.ones(1))
    assert repeated == 1

    whole = torch.zeros(2 * size)
    dist.all_gather_single(whole, ranks[rank].expand(2))
    same(whole, ranks.repeat_interleave(2))


@on_ranks(2)
def test_tensors_with_autograd_or_inference(rank, size):
    leaf = torch.ones(2, 3).t().requires_grad_()
    dist.all_reduce(leaf)
    same(leaf.detach(), torch.full([3, 2], 2.0))

    with torch.inference_mode():
        tensor = torch.ones(2, 3).t()
        dist.all_reduce(tensor, async_op=True).get_future().wait()
    same(tensor, torch.full([3, 2], 2.0))


@on_ranks(3)
def test_sparse_tensors(rank, size):
    dense = [values(each, 6, torch.float32) * (torch.arange(6) < 2 * each)[:, None] for each in range(size)]
    tensor = dense[rank].to_sparse(1)
    dist.all_reduce(tensor)
    same(tensor.to_dense(), total(dense))

    with pytest.raises(ValueError, match="differ in shape"):
        dist.all_reduce(torch.ones(1 + rank).to_sparse())


@on_ranks(3)
def test_objects(rank, size):
    objects = [{"rank": each, "text": "é" * each} for each in range(size)]

    gathered = [None] * size
    dist.all_gather_object(gathered, objects[rank])
    assert gathered == objects

    gathered = [None] * size if rank == 1 else None
    dist.gather_object(objects[rank], gathered, 1)
    assert gathered == (objects if rank == 1 else None)

    shared = objects[:] if rank == 2 else [None] * size
    dist.broadcast_object_list(shared, 2)
    assert shared == objects

    own = [None]
    dist.scatter_object_list(own, objects, 0)
    assert own == [objects[rank]]


@on_ranks(3)
def test_functional_collectives(rank, size):
    world, ranks = dist.group.WORLD, torch.arange(float(size))
    same(functional.all_reduce(ranks, "avg", world) + 0, ranks)
    same(functional.all_gather_tensor(ranks[rank : rank + 1], 0, world) + 0, ranks)
    same(functional.reduce_scatter_tensor(ranks, "sum", 0, world) + 0, size * ranks[rank : rank + 1])


@on_ranks(3)
def test_tags_and_any_source(rank, size):
    if rank:
        for work in [dist.isend(torch.tensor([10 * rank + tag]), 0, tag=tag) for tag in (1, 2)]:
            work.wait()
        return

    tensor = torch.tensor([0])
    for tag in 2, 1:
        sources = set()
        for _ in range(size - 1):
            source = dist.recv(tensor, tag=tag)
            assert tensor == 10 * source + tag
            sources.add(source)
        assert sources == {1, 2}
