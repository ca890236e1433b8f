"""Turns tensors into the plain buffers that Plait takes, and copies only those that are not plain."""

from bisect import bisect
from collections.abc import Callable, Sequence
from ctypes import Array, c_size_t
from typing import Any

import torch
from torch import Tensor
from torch.distributed import ReduceOp

from plait import _library as c

TYPES = {
    torch.int8: c.I8,
    torch.uint8: c.U8,
    torch.bool: c.U8,
    torch.int32: c.I32,
    torch.uint32: c.U32,
    torch.int64: c.I64,
    torch.uint64: c.U64,
    torch.float16: c.F16,
    torch.bfloat16: c.BF16,
    torch.float32: c.F32,
    torch.float64: c.F64,
}
OPERATORS = {
    ReduceOp.SUM: c.SUM,
    ReduceOp.PRODUCT: c.PROD,
    ReduceOp.MIN: c.MIN,
    ReduceOp.MAX: c.MAX,
    ReduceOp.AVG: c.AVG,
    ReduceOp.BAND: c.BAND,
    ReduceOp.BOR: c.BOR,
    ReduceOp.BXOR: c.BXOR,
    ReduceOp.PREMUL_SUM: c.SCALED_SUM,
}
# A true must stay 1.
BOOLEAN_OPERATORS = {c.SUM: c.MAX, c.PROD: c.MIN}

Parts = tuple[int, Array[c_size_t], Array[c_size_t]]


def sizes(values: Sequence[int]) -> Array[c_size_t]:
    return (c_size_t * len(values))(*values)


def check_tensor(tensor: Tensor) -> None:
    if not tensor.is_cpu:
        raise ValueError(
            f"The plait backend takes CPU tensors, and this one is on {tensor.device}. For GPU tensors use "
            "NCCL, and put it on Plait with the plugin: NCCL_NET_PLUGIN=plait. From PyTorch 2.16, "
            'the backend "cpu:plait,cuda:nccl" takes both kinds.'
        )
    if tensor.layout != torch.strided:
        raise ValueError(f"The plait backend cannot take a {tensor.layout} tensor in this call.")


def is_plain(tensor: Tensor) -> bool:
    check_tensor(tensor)
    return tensor.is_contiguous() and not tensor.is_conj() and not tensor.is_neg()


def overlap(one: Tensor, other: Tensor) -> bool:
    start, other_start = one.data_ptr(), other.data_ptr()
    return max(start, other_start) < min(start + one.nbytes, other_start + other.nbytes)


def moved(tensor: Tensor) -> tuple[int, int]:
    """The count and type that move the tensor. Its own type makes a mismatch between ranks an error."""
    kind = TYPES.get(tensor.dtype)
    return (tensor.nbytes, c.U8) if kind is None else (tensor.numel(), kind)


def parts(buffers: Sequence[Tensor]) -> Parts:
    """Separate buffers as the parts of one: its start, and their counts and offsets in bytes."""
    start = min((buffer.data_ptr() for buffer in buffers if buffer.nbytes), default=0)
    offsets = [buffer.data_ptr() - start if buffer.nbytes else 0 for buffer in buffers]
    return start, sizes([buffer.nbytes for buffer in buffers]), sizes(offsets)


class Reduction:
    """How Plait reduces one of PyTorch's types: in which of its own, and with which operator."""

    def __init__(self, dtype: torch.dtype, operator: Any) -> None:
        self.op = OPERATORS[operator.op]
        # Older versions show the factor only in their pickled state.
        self.scale = float(operator.__getstate__()[1]) if self.op == c.SCALED_SUM else None
        self.dtype = dtype
        self.lanes = 1

        if dtype.is_complex and self.op in (c.SUM, c.AVG, c.SCALED_SUM):
            self.lanes = 2
        elif dtype in (torch.int16, torch.uint16):
            self.dtype = torch.int32
        elif dtype.is_floating_point and dtype.itemsize == 1:
            self.dtype = torch.float32
        elif dtype == torch.bool and self.op != c.AVG:
            self.op = BOOLEAN_OPERATORS.get(self.op, self.op)
        elif dtype not in TYPES or dtype == torch.bool:
            raise ValueError(f"The plait backend cannot reduce {dtype} with {operator.op.name}.")
        self.type = TYPES[dtype.to_real() if self.lanes == 2 else self.dtype]

    def count(self, tensor: Tensor) -> int:
        return tensor.numel() * self.lanes


class Plan:
    """The calls of Plait that make one of PyTorch's, and the memory that must outlive them."""

    def __init__(self, results: Sequence[Tensor]) -> None:
        self.results = list(results)
        self.steps: list[tuple[Callable[..., int], tuple[Any, ...], float | None]] = []
        self.envelope: c.Envelope | None = None
        self._buffers: list[Tensor] = []
        self._copies: list[tuple[Tensor, Tensor]] = []

    def add(self, function: Callable[..., int], *arguments: Any, scale: float | None = None) -> None:
        """The arguments are those between the group and the request."""
        self.steps.append((function, arguments, scale))

    def written(self, tensor: Tensor, dtype: torch.dtype | None = None, *, is_read: bool = False) -> Tensor:
        if is_plain(tensor) and dtype in (None, tensor.dtype):
            return self._hold(tensor)
        return self._stand_in(tensor, dtype, is_read)

    def all_written(
        self, tensors: Sequence[Tensor], dtype: torch.dtype | None = None, *, is_read: bool = False
    ) -> list[Tensor]:
        """Buffers that lie apart, even if the tensors do not."""
        buffers = [self.written(tensor, dtype, is_read=is_read) for tensor in tensors]
        end = 0

        for index in sorted(range(len(buffers)), key=lambda index: buffers[index].data_ptr()):
            buffer = buffers[index]
            if buffer.data_ptr() < end:
                buffers[index] = self._stand_in(tensors[index], dtype, is_read)
            else:
                end = buffer.data_ptr() + buffer.nbytes
        return buffers

    def read(
        self,
        tensor: Tensor,
        dtype: torch.dtype | None = None,
        *,
        apart_from: Sequence[Tensor] = (),
        in_place_at: int | None = None,
    ) -> Tensor:
        """A buffer that overlaps none of `apart_from`, unless it starts at the address `in_place_at`."""
        if (
            is_plain(tensor)
            and dtype in (None, tensor.dtype)
            and (tensor.data_ptr() == in_place_at or not any(overlap(tensor, other) for other in apart_from))
        ):
            return self._hold(tensor)
        return self._fresh(tensor, dtype).copy_(tensor.detach())

    def all_read(self, tensors: Sequence[Tensor], apart_from: Sequence[Tensor]) -> list[Tensor]:
        """As read, but it compares each tensor only with its neighbours among buffers that lie apart."""
        ordered = sorted((buffer for buffer in apart_from if buffer.nbytes), key=Tensor.data_ptr)
        buffers = []

        for tensor in tensors:
            check_tensor(tensor)
            after = bisect(ordered, tensor.data_ptr(), key=Tensor.data_ptr)
            buffers.append(self.read(tensor, apart_from=ordered[max(after - 1, 0) : after + 1]))
        return buffers

    def joined(self, tensors: Sequence[Tensor], dtype: torch.dtype) -> Tensor:
        for tensor in tensors:
            check_tensor(tensor)
        return self.read(torch.cat([tensor.detach().reshape(-1) for tensor in tensors]), dtype)

    def deliver(self) -> None:
        if self._copies:
            # This may be another thread than the caller's, and the tensors may be for inference only.
            with torch.inference_mode():
                for tensor, buffer in self._copies:
                    tensor.data.copy_(buffer)

    def release(self) -> None:
        self._buffers, self._copies = [], []

    def _hold(self, buffer: Tensor) -> Tensor:
        self._buffers.append(buffer)
        return buffer

    def _fresh(self, like: Tensor, dtype: torch.dtype | None) -> Tensor:
        return self._hold(torch.empty(like.shape, dtype=dtype or like.dtype, device="cpu"))

    def _stand_in(self, tensor: Tensor, dtype: torch.dtype | None, is_read: bool) -> Tensor:
        dimensions = zip(tensor.shape, tensor.stride(), strict=True)

        if tensor.numel() and any(length > 1 and not stride for length, stride in dimensions):
            raise ValueError("The plait backend cannot write to an expanded tensor. Clone it first.")

        buffer = self._fresh(tensor, dtype)
        self._copies.append((tensor, buffer))
        return buffer.copy_(tensor.detach()) if is_read else buffer
