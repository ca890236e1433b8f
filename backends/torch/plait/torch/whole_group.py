"""For older PyTorch, where the backend takes the place of the whole process group.

Before 2.16 a Python backend either cannot be attached, or has work that never reports that it is complete.
"""

from datetime import timedelta
from typing import Any

from torch import Tensor
from torch._C import _distributed_c10d as c10d

from plait.torch.backend import Member
from plait.torch.calls import Tensors
from plait.torch.group import Group
from plait.torch.work import Work


def listed(tensors: Tensor | Tensors) -> Tensors:
    return [tensors] if isinstance(tensors, Tensor) else tensors


def options(kind: Any, given: Any, field: str) -> Any:
    """ProcessGroup's methods take the options, or only the chief of them, or nothing."""
    if hasattr(given, field):
        return given

    made = kind()
    if given is not None:
        setattr(made, field, given)
    return made


class WholeGroup(Member, c10d.ProcessGroup):
    supports_splitting = supports_coalescing = False

    def __init__(self, group: Group, store: c10d.Store, rank: int, size: int) -> None:
        c10d.ProcessGroup.__init__(self, rank, size)
        self._attach(group, store, rank, size)

    # ProcessGroup keeps these in its backends, and this one has none.
    group_name: str = ""
    group_desc: str = ""

    def _set_group_name(self, name: str) -> None:
        self.group_name = name

    def _set_group_desc(self, description: str) -> None:
        self.group_desc = description

    def getGroupName(self) -> str:  # noqa: N802
        return self.group_name

    def _get_backend_name(self) -> str:
        return self.getBackendName()

    def _get_backend(self, _device: Any) -> Any:
        return self

    def _set_default_timeout(self, timeout: timedelta) -> None:
        self.set_timeout(timeout)

    def barrier(self, opts: Any = None) -> Work:
        return super().barrier(options(c10d.BarrierOptions, opts, "timeout"))

    def monitored_barrier(self, opts: Any = None, wait_all_ranks: bool = False) -> None:
        super().monitored_barrier(options(c10d.BarrierOptions, opts, "timeout"))

    def broadcast(self, tensors: Tensor | Tensors, opts: Any = None) -> Work:
        return super().broadcast(listed(tensors), options(c10d.BroadcastOptions, opts, "rootRank"))

    def allreduce(self, tensors: Tensor | Tensors, opts: Any = None) -> Work:
        return super().allreduce(listed(tensors), options(c10d.AllreduceOptions, opts, "reduceOp"))

    def allreduce_coalesced(self, tensors: Tensors, opts: Any = None) -> Work:
        return super().allreduce_coalesced(tensors, options(c10d.AllreduceOptions, opts, "reduceOp"))

    def allgather(self, outputs: Any, inputs: Tensor | Tensors, opts: Any = None) -> Work:
        lists = [outputs] if isinstance(inputs, Tensor) else outputs
        return super().allgather(lists, listed(inputs), options(c10d.AllgatherOptions, opts, "timeout"))

    def allgather_coalesced(self, outputs: Any, inputs: Tensors, opts: Any = None) -> Work:
        return super().allgather_coalesced(outputs, inputs, options(c10d.AllgatherOptions, opts, "timeout"))

    def all_gather_single_coalesced(self, outputs: Tensors, inputs: Tensors, opts: Any = None) -> Work:
        given = options(c10d.AllgatherOptions, opts, "timeout")
        return super().all_gather_single_coalesced(outputs, inputs, given)

    # The names before 2.14.
    OLD_NAMES = (
        "_allgather_base",
        "allgather_into_tensor_coalesced",
        "_reduce_scatter_base",
        "reduce_scatter_tensor_coalesced",
        "alltoall_base",
    )
    _allgather_base = Member.all_gather_single
    allgather_into_tensor_coalesced = all_gather_single_coalesced
    _reduce_scatter_base = Member.reduce_scatter_single
    reduce_scatter_tensor_coalesced = Member.reduce_scatter_single_coalesced
    alltoall_base = Member.all_to_all_single
