"""PyTorch's collectives and messages as plans. Each is checked in full before any of it starts."""

from collections.abc import Sequence
from ctypes import byref
from typing import Any

import torch
from torch import Tensor

from plait import _library as c
from plait._library import library
from plait.torch.plan import Plan, Reduction, moved, parts, sizes
from plait.torch.work import Work

Tensors = Sequence[Tensor]


def only(items: Sequence[Any]) -> Any:
    if len(items) != 1:
        raise ValueError(f"The plait backend takes one tensor for each process, not {len(items)}.")
    return items[0]


def check_types(tensors: Tensors) -> None:
    if len(types := {str(tensor.dtype) for tensor in tensors}) > 1:
        raise ValueError(f"The tensors of a call must be of one type, not {' and '.join(sorted(types))}.")


def check_own_part(part: Tensor, tensor: Tensor) -> None:
    if part.numel() != tensor.numel():
        raise ValueError(f"This rank's part has {part.numel()} elements, but its tensor {tensor.numel()}.")


class Calls:
    """The methods of a backend. Roots and peers are ranks within the group."""

    _rank: int
    _size: int

    def _start(self, plan: Plan, options: Any) -> Work:
        """Messages have no options."""
        raise NotImplementedError

    def barrier(self, opts: Any) -> Work:
        plan = Plan(())
        plan.add(library.plait_barrier)
        return self._start(plan, opts)

    def broadcast(self, tensors: Tensors, opts: Any) -> Work:
        plan = Plan(tensors)
        buffer = (plan.read if opts.rootRank == self._rank else plan.written)(only(tensors))
        plan.add(library.plait_broadcast, buffer.data_ptr(), *moved(buffer), opts.rootRank)
        return self._start(plan, opts)

    def allreduce(self, tensors: Tensors, opts: Any) -> Work:
        tensor = only(tensors)
        if tensor.is_sparse:
            return self.allreduce_sparse(tensors, opts)

        plan = Plan(tensors)
        how = Reduction(tensor.dtype, opts.reduceOp)
        address = plan.written(tensor, how.dtype, is_read=True).data_ptr()
        plan.add(
            library.plait_allreduce, address, address, how.count(tensor), how.type, how.op, scale=how.scale
        )
        return self._start(plan, opts)

    def allreduce_sparse(self, tensors: Tensors, opts: Any) -> Work:
        """It blocks, because the sizes of its later calls come from its first."""
        tensor = only(tensors)
        if Reduction(tensor.dtype, opts.reduceOp).op != c.SUM:
            raise ValueError("The plait backend reduces sparse tensors only with SUM.")

        own = tensor.detach().coalesce()
        indices, values = own.indices().t(), own.values()
        header = torch.tensor([len(values), hash((own.sparse_dim(), *own.shape))], device="cpu")
        headers = header.new_empty(self._size, 2)
        self.all_gather_single(headers, header, opts).wait()
        if (headers[:, 1] != header[1]).any():
            raise ValueError(f"The ranks' sparse tensors differ in shape. This one's is {list(own.shape)}.")

        counts = headers[:, 0].tolist()
        all_indices, all_values = (part.new_empty(sum(counts), *part.shape[1:]) for part in (indices, values))
        self.allgather_coalesced(
            list(zip(all_indices.split(counts), all_values.split(counts), strict=True)),
            [indices, values],
            opts,
        ).wait()
        with torch.no_grad():
            total = torch.sparse_coo_tensor(all_indices.t(), all_values, own.shape, check_invariants=True)
            tensor.copy_(total.coalesce())
        return self._start(Plan(tensors), opts)

    def allreduce_coalesced(self, tensors: Tensors, opts: Any) -> Work:
        plan = Plan(tensors)

        for dtype in dict.fromkeys(tensor.dtype for tensor in tensors):
            how = Reduction(dtype, opts.reduceOp)
            buffers = plan.all_written(
                [each for each in tensors if each.dtype == dtype], how.dtype, is_read=True
            )
            entries = [(buffer.data_ptr(), buffer.data_ptr(), how.count(buffer)) for buffer in buffers]
            array = (c.Buffer * len(entries))(*(c.Buffer(*entry) for entry in entries))
            plan.add(library.plait_allreduce_many, array, len(entries), how.type, how.op, scale=how.scale)
        return self._start(plan, opts)

    def reduce(self, tensors: Tensors, opts: Any) -> Work:
        plan, tensor, root = Plan(tensors), only(tensors), opts.rootRank
        how = Reduction(tensor.dtype, opts.reduceOp)
        buffer = (
            plan.written(tensor, how.dtype, is_read=True)
            if root == self._rank
            else plan.read(tensor, how.dtype)
        )
        address, count = buffer.data_ptr(), how.count(tensor)
        plan.add(library.plait_reduce, address, address, count, how.type, how.op, root, scale=how.scale)
        return self._start(plan, opts)

    def allgather(self, outputs: Sequence[Tensors], inputs: Tensors, opts: Any) -> Work:
        plan = Plan(only(outputs))
        send, recv = self._gathered_parts(plan, only(outputs), only(inputs))
        plan.add(library.plait_allgatherv, send.data_ptr(), *parts(recv), c.U8)
        return self._start(plan, opts)

    def allgather_coalesced(self, outputs: Sequence[Tensors], inputs: Tensors, opts: Any) -> Work:
        """`outputs` has a list for each rank."""
        plan = Plan([tensor for row in outputs for tensor in row])

        if any(len(row) != len(inputs) for row in outputs):
            raise ValueError(f"Each list of outputs must have {len(inputs)} tensors, as the inputs have.")
        for index, tensor in enumerate(inputs):
            send, recv = self._gathered_parts(plan, [row[index] for row in outputs], tensor)
            plan.add(library.plait_allgatherv, send.data_ptr(), *parts(recv), c.U8)
        return self._start(plan, opts)

    def all_gather_single(self, output: Tensor, tensor: Tensor, opts: Any) -> Work:
        return self.all_gather_single_coalesced([output], [tensor], opts)

    def all_gather_single_coalesced(self, outputs: Tensors, inputs: Tensors, opts: Any) -> Work:
        plan = Plan(outputs)

        for output, tensor in zip(outputs, inputs, strict=True):
            plan.add(library.plait_allgather, *self._gathered_whole(plan, output, tensor), *moved(tensor))
        return self._start(plan, opts)

    def gather(self, outputs: Sequence[Tensors], inputs: Tensors, opts: Any) -> Work:
        is_root = opts.rootRank == self._rank
        plan = Plan(only(outputs) if is_root else ())
        tensor = only(inputs)
        send, recv = self._gathered_parts(plan, plan.results, tensor) if is_root else (plan.read(tensor), [])
        plan.add(library.plait_gatherv, send.data_ptr(), send.nbytes, *parts(recv), c.U8, opts.rootRank)
        return self._start(plan, opts)

    def gather_single(self, output: Tensor, tensor: Tensor, opts: Any) -> Work:
        is_root = opts.rootRank == self._rank
        plan = Plan([output] if is_root else ())
        addresses = (
            self._gathered_whole(plan, output, tensor) if is_root else (plan.read(tensor).data_ptr(), 0)
        )
        plan.add(library.plait_gather, *addresses, *moved(tensor), opts.rootRank)
        return self._start(plan, opts)

    def scatter(self, outputs: Tensors, inputs: Sequence[Tensors], opts: Any) -> Work:
        plan = Plan(outputs)
        recv = plan.written(only(outputs))
        send = []

        if opts.rootRank == self._rank:
            self._check_parts(only(inputs), recv)
            send = [plan.read(tensor, apart_from=[recv]) for tensor in only(inputs)]
        plan.add(library.plait_scatterv, *parts(send), recv.data_ptr(), recv.nbytes, c.U8, opts.rootRank)
        return self._start(plan, opts)

    def reduce_scatter(self, outputs: Tensors, inputs: Sequence[Tensors], opts: Any) -> Work:
        plan, output, tensors = Plan(outputs), only(outputs), only(inputs)
        self._check_parts(tensors, output)
        how = Reduction(output.dtype, opts.reduceOp)
        addresses = plan.joined(tensors, how.dtype).data_ptr(), plan.written(output, how.dtype).data_ptr()
        counts = sizes([how.count(tensor) for tensor in tensors])
        plan.add(library.plait_reduce_scatterv, *addresses, counts, how.type, how.op, scale=how.scale)
        return self._start(plan, opts)

    def reduce_scatter_single(self, output: Tensor, tensor: Tensor, opts: Any) -> Work:
        return self.reduce_scatter_single_coalesced([output], [tensor], opts)

    def reduce_scatter_single_coalesced(self, outputs: Tensors, inputs: Tensors, opts: Any) -> Work:
        plan = Plan(outputs)

        for output, tensor in zip(outputs, inputs, strict=True):
            self._check_whole(tensor, output)
            how = Reduction(output.dtype, opts.reduceOp)
            recv = plan.written(output, how.dtype)
            in_place_at = recv.data_ptr() - self._rank * recv.nbytes
            send = plan.read(tensor, how.dtype, apart_from=[recv], in_place_at=in_place_at)
            arguments = send.data_ptr(), recv.data_ptr(), how.count(output), how.type, how.op
            plan.add(library.plait_reduce_scatter, *arguments, scale=how.scale)
        return self._start(plan, opts)

    def all_to_all_single(
        self, output: Tensor, tensor: Tensor, output_rows: list[int], input_rows: list[int], opts: Any
    ) -> Work:
        check_types([output, tensor])
        plan = Plan([output])
        recv_counts, send_counts = self._split(output, output_rows), self._split(tensor, input_rows)
        recv = plan.written(output)
        send = plan.read(tensor, apart_from=[recv])

        if output_rows or input_rows:
            sides = send.data_ptr(), sizes(send_counts), None, recv.data_ptr(), sizes(recv_counts), None
            plan.add(library.plait_alltoallv, *sides, c.U8)
        else:
            check_own_part(output, tensor)
            count, kind = moved(send)
            plan.add(library.plait_alltoall, send.data_ptr(), recv.data_ptr(), count // self._size, kind)
        return self._start(plan, opts)

    def alltoall(self, outputs: Tensors, inputs: Tensors, opts: Any) -> Work:
        self._check_length(inputs)
        self._check_parts(outputs, inputs[self._rank])
        check_types(inputs)
        plan = Plan(outputs)
        recv = plan.all_written(outputs)
        send = plan.all_read(inputs, apart_from=recv)
        plan.add(library.plait_alltoallv, *parts(send), *parts(recv), c.U8)
        return self._start(plan, opts)

    def send(self, tensors: Tensors, destination: int, tag: int = 0) -> Work:
        plan = Plan(tensors)
        buffer = plan.read(only(tensors))
        plan.add(library.plait_send, buffer.data_ptr(), buffer.nbytes, c.U8, destination, tag)
        return self._start(plan, None)

    def recv(self, tensors: Tensors, source: int, tag: int = 0) -> Work:
        if tag < 0:
            raise ValueError(f"A tag must be 0 or more, not {tag}.")

        plan = Plan(tensors)
        plan.envelope = c.Envelope()
        # Read too, because a shorter message leaves the rest as it is.
        buffer = plan.written(only(tensors), is_read=True)
        plan.add(
            library.plait_recv, buffer.data_ptr(), buffer.nbytes, c.U8, source, tag, byref(plan.envelope)
        )
        return self._start(plan, None)

    def recv_anysource(self, tensors: Tensors, tag: int = 0) -> Work:
        return self.recv(tensors, c.ANY_SOURCE, tag)

    def _check_length(self, items: Sequence[Any]) -> None:
        if len(items) != self._size:
            raise ValueError(f"The list has {len(items)} entries, but the group has {self._size} ranks.")

    def _check_parts(self, tensors: Tensors, own: Tensor) -> None:
        self._check_length(tensors)
        check_types([*tensors, own])
        check_own_part(tensors[self._rank], own)

    def _check_whole(self, whole: Tensor, part: Tensor) -> None:
        check_types([whole, part])
        if whole.numel() != part.numel() * self._size:
            raise ValueError(
                f"{whole.numel()} elements are not {part.numel()} for each of {self._size} ranks."
            )

    def _gathered_parts(self, plan: Plan, outputs: Tensors, tensor: Tensor) -> tuple[Tensor, list[Tensor]]:
        self._check_parts(outputs, tensor)
        recv = plan.all_written(outputs)
        return plan.read(tensor, apart_from=recv, in_place_at=recv[self._rank].data_ptr()), recv

    def _gathered_whole(self, plan: Plan, output: Tensor, tensor: Tensor) -> tuple[int, int]:
        self._check_whole(output, tensor)
        recv = plan.written(output)
        send = plan.read(tensor, apart_from=[recv], in_place_at=recv.data_ptr() + self._rank * tensor.nbytes)
        return send.data_ptr(), recv.data_ptr()

    def _split(self, tensor: Tensor, rows: list[int]) -> list[int]:
        """Each rank's bytes. No rows mean an even split."""
        total = len(tensor) if tensor.dim() else 1
        shares = rows or [total // self._size] * self._size

        self._check_length(shares)
        if sum(shares) != total or min(shares) < 0:
            raise ValueError(
                f"A tensor of {total} rows does not split into {rows or f'{self._size} equal parts'}."
            )
        return [share * tensor.nbytes // max(total, 1) for share in shares]
