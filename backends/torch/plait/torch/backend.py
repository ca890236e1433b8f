"""The backend that torch.distributed attaches to a process group."""

from datetime import timedelta
from typing import Any

from torch._C._distributed_c10d import Backend as TorchBackend
from torch.distributed import DistBackendError, Store

from plait.torch.calls import Calls
from plait.torch.group import Group
from plait.torch.plan import Plan
from plait.torch.rendezvous import to_seconds
from plait.torch.work import Work

NAME = "plait"


class Member(Calls):
    """What a backend does, whichever of PyTorch's classes carries it."""

    def _attach(self, group: Group, store: Store, rank: int, size: int) -> None:
        self._group, self._store, self._rank, self._size = group, store, rank, size
        self._timeout = to_seconds(group.first_timeout)
        self._monitored_barriers = 0

    def getBackendName(self) -> str:  # noqa: N802
        return NAME

    def set_timeout(self, timeout: timedelta) -> None:
        if timeout < timedelta():
            raise ValueError(f"A timeout cannot be negative, as {timeout.total_seconds():g} s is.")
        self._timeout = to_seconds(timeout)

    def monitored_barrier(self, opts: Any, wait_all_ranks: bool = False) -> None:
        """It always names all the ranks that are absent."""
        self._monitored_barriers += 1
        key, arrival = "monitored_barrier/{}", str(self._monitored_barriers)

        def has_arrived(rank: int) -> bool:
            return (
                self._store.check([key.format(rank)])
                and self._store.get(key.format(rank)) == arrival.encode()
            )

        self._store.set(key.format(self._rank), arrival)
        try:
            self.barrier(opts).wait()
        except DistBackendError as error:
            absent = [rank for rank in range(self._size) if not has_arrived(rank)]
            raise DistBackendError(f"Ranks {absent} did not reach monitored_barrier. {error}") from None

    def _set_sequence_number_for_group(self) -> None:
        """Every rank counts from 0."""

    def _get_sequence_number_for_group(self) -> int:
        return self._group.collectives_started

    def abort(self) -> None:
        self._group.abort()
        self._group.close()

    def shutdown(self) -> None:
        self._group.close()

    def _start(self, plan: Plan, options: Any) -> Work:
        is_collective = options is not None
        has_own_timeout = is_collective and options.timeout > timedelta()
        seconds = to_seconds(options.timeout) if has_own_timeout else self._timeout
        return Work(self._group.start(plan, is_collective, seconds))


class Backend(Member, TorchBackend):
    def __init__(self, group: Group, store: Store, rank: int, size: int) -> None:
        TorchBackend.__init__(self, rank, size)
        self._attach(group, store, rank, size)
        self._options = TorchBackend.Options(NAME, group.first_timeout)

    def set_timeout(self, timeout: timedelta) -> None:
        super().set_timeout(timeout)
        self._options._timeout = timeout

    @property
    def options(self) -> TorchBackend.Options:
        return self._options

    @property
    def supports_splitting(self) -> bool:
        return True

    def split(self, store: Store, ranks: list[int], opts: Any) -> "Backend | None":
        if self._rank not in ranks:
            return None
        return Backend(self._group.subgroup(ranks, opts._timeout), store, ranks.index(self._rank), len(ranks))

    def perform_nocolor_split(self, _device: Any) -> None:
        """Only members take part in making a group."""
