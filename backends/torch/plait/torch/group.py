"""A group of Plait's, and the operations that are in flight on it."""

import atexit
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from ctypes import byref, c_void_p
from datetime import timedelta

from torch.distributed import DistBackendError

from plait._library import library
from plait.torch.crew import Crew
from plait.torch.errors import check
from plait.torch.plan import Plan
from plait.torch.rendezvous import create_group, to_seconds
from plait.torch.work import Operation

WATCH_PERIOD = 0.05

open_groups: list["Group"] = []


class Group:
    def __init__(self, handle: c_void_p, timeout: timedelta, is_job: bool) -> None:
        self.first_timeout = timeout
        self.verdict: Exception | None = None  # Why this side broke the group, if it did.
        self.collectives_started = 0
        self.is_default = False
        self._handle = handle
        self._free = library.plait_finalize if is_job else library.plait_group_free
        self._lock = threading.Lock()  # Never held while waiting for another rank.
        self._refusal = ""
        self._collectives: dict[Operation, None] = {}
        self._messages: dict[Operation, None] = {}
        self._plaits_limit = to_seconds(timeout)
        self._limits: dict[Operation, tuple[float, float]] = {}  # Those that are shorter than Plait's.
        self._is_watching = False
        self._announcements: deque[tuple[Operation, Callable[[], None]]] = deque()
        self._crew = Crew()
        open_groups.append(self)

    def subgroup(self, ranks: Sequence[int], timeout: timedelta) -> "Group":
        with self._lock:
            self._check_open()
            return Group(create_group(self._handle, ranks, timeout), timeout, is_job=False)

    def start(self, plan: Plan, is_collective: bool, seconds: float) -> Operation:
        operation = Operation(self, plan, is_collective)
        pending = self._collectives if is_collective else self._messages

        # A caller may drop its work, whose tensors are then let go of here.
        while (oldest := self._oldest(pending)) and oldest.poll():
            pass

        try:
            with self._lock:
                self._check_open()
                self.collectives_started += is_collective
                operation.number = self.collectives_started
                if seconds != self._plaits_limit:
                    self._move_plaits_limit(seconds)
                self._post(operation)
                pending[operation] = None
                if seconds < self._plaits_limit:
                    self._limit(operation, seconds)
        except BaseException:
            operation.settle()  # Its earlier steps are using its buffers.
            raise
        return operation

    def settle(self, operation: Operation) -> None:
        """Waits for the operation. Earlier collectives are settled too, since they end in order."""
        while not operation.is_settled:
            oldest = self._oldest(self._collectives) if operation.is_collective else None
            (oldest if oldest and oldest.number < operation.number else operation).settle()

    def forget(self, operation: Operation) -> None:
        with self._lock:
            (self._collectives if operation.is_collective else self._messages).pop(operation, None)
            self._limits.pop(operation, None)

    def attend(self, operation: Operation, announce: Callable[[], None]) -> None:
        """Has another thread call `announce` once the operation is settled."""

        def attend_alone() -> None:
            self.settle(operation)
            announce()

        with self._lock:
            queue = self._announcements
            if not operation.is_collective or (queue and queue[-1][0].number > operation.number):
                self._crew.start(attend_alone)
                return
            queue.append((operation, announce))
            if len(queue) == 1:
                self._crew.start(self._attend_to_first)

    def abort(self, verdict: Exception | None = None) -> None:
        with self._lock:
            if self._handle:
                self.verdict = self.verdict or verdict
                library.plait_abort(self._handle)

    def close(self, *, is_patient: bool = True) -> None:
        """If patient, it lets the collectives finish. Whatever else is unfinished is given up."""
        with self._lock:
            if self._refusal:
                return
            self._refusal = "This process group has been destroyed."
            unfinished = [*self._collectives, *self._messages]

        for operation in unfinished:
            if is_patient and operation.is_collective:
                operation.settle()
        if not all(operation.poll() for operation in unfinished):
            self.abort(DistBackendError("The process group was destroyed before this call had finished."))
        for operation in unfinished:
            operation.settle()

        self._crew.dismiss()
        open_groups.remove(self)
        with self._lock:
            handle, self._handle = self._handle, c_void_p()
        check(self._free(handle))

    def disown(self) -> None:
        """For a forked child, in which the threads are gone and the locks may be held."""
        self._lock = threading.Lock()
        self._refusal = "A forked child cannot use its parent's plait process group."
        self._handle = c_void_p()
        self._collectives, self._messages = {}, {}

    def _check_open(self) -> None:
        if self._refusal:
            raise DistBackendError(self._refusal)

    def _oldest(self, pending: dict[Operation, None]) -> Operation | None:
        with self._lock:
            return next(iter(pending), None)

    def _post(self, operation: Operation) -> None:
        for function, arguments, scale in operation.plan.steps:
            request = c_void_p()

            if scale is not None:
                check(library.plait_group_set_scale(self._handle, scale))
            try:
                check(function(self._handle, *arguments, byref(request)))
            finally:
                if request:
                    operation.requests.append(request)

    def _attend_to_first(self) -> None:
        """One thread at a time waits for collectives, since waiting spins."""
        operation, announce = self._announcements[0]

        self.settle(operation)
        with self._lock:
            self._announcements.popleft()
            if self._announcements:
                self._crew.start(self._attend_to_first)
        announce()

    def _move_plaits_limit(self, seconds: float) -> None:
        """Plait has one limit for all calls in flight, so it gets the longest, and we watch the others."""
        in_flight = [*self._collectives, *self._messages]

        if in_flight and seconds < self._plaits_limit:
            return
        for operation in in_flight:
            if operation not in self._limits:
                self._limit(operation, self._plaits_limit)
        check(library.plait_group_set_timeout(self._handle, seconds))
        self._plaits_limit = seconds

    def _limit(self, operation: Operation, seconds: float) -> None:
        self._limits[operation] = time.monotonic() + seconds, seconds
        if not self._is_watching:
            self._is_watching = True
            self._crew.start(self._watch)

    def _watch(self) -> None:
        while True:
            time.sleep(WATCH_PERIOD)
            with self._lock:
                limits = list(self._limits.items())
                self._is_watching = bool(limits)
            if not limits:
                return

            for operation, (due, seconds) in limits:
                if time.monotonic() > due and not operation.poll():
                    self.abort(
                        DistBackendError(f"A call timed out after {seconds:g} s, which ended the group.")
                    )


@atexit.register
def close_all() -> None:
    for group in open_groups[::-1]:
        group.close(is_patient=False)


def disown_all() -> None:
    while open_groups:
        open_groups.pop().disown()


os.register_at_fork(after_in_child=disown_all)
