"""One call of PyTorch's, from its start to its outcome."""

import threading
from collections import deque
from copy import copy
from ctypes import byref, c_int, c_void_p
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from torch import Tensor
from torch.distributed import DistBackendError
from torch.distributed import Work as TorchWork
from torch.futures import Future

from plait._library import library
from plait.torch.errors import error_of
from plait.torch.plan import Plan

if TYPE_CHECKING:
    from plait.torch.group import Group

INTERRUPTED = DistBackendError("The wait for this call was interrupted, so its outcome is unknown.")


class Operation:
    """Plait advances it unattended. Whichever thread first needs the outcome waits for it."""

    def __init__(self, group: "Group", plan: Plan, is_collective: bool) -> None:
        self.group = group
        self.plan = plan
        self.is_collective = is_collective
        self.number = 0
        self.requests: deque[c_void_p] = deque()
        self.error: Exception | None = None
        self.is_settled = False
        self._lock = threading.Lock()

    def settle(self) -> None:
        with self._lock:
            self._settle()

    def poll(self) -> bool:
        """Settles it if that takes no waiting."""
        if not self.is_settled and self._lock.acquire(blocking=False):
            try:
                done = c_int(1)
                if self.requests:
                    library.plait_test(self.requests[-1], byref(done))
                if done:
                    self._settle()
            finally:
                self._lock.release()
        return self.is_settled

    def _settle(self) -> None:
        if self.is_settled:
            return

        while self.requests:
            # A KeyboardInterrupt can take the status away, and that must not pass for success.
            earlier, self.error = self.error, self.error or INTERRUPTED
            status = library.plait_wait(self.requests.popleft())
            self.error = earlier or ((self.group.verdict or error_of(status)) if status else None)

        if not self.error:
            try:
                self.plan.deliver()
            except RuntimeError as error:
                self.error = error
        self.plan.release()
        self.group.forget(self)
        self.is_settled = True


class Work(TorchWork):
    def __init__(self, operation: Operation) -> None:
        super().__init__()
        self._operation = operation
        self._future: Future[list[Tensor]] | None = None

    def wait(self, timeout: timedelta | None = None) -> bool:
        operation = self._operation

        if timeout and timeout.total_seconds() > 0 and not self.is_completed():
            ended = threading.Event()
            self.get_future().add_done_callback(lambda _: ended.set())
            if not ended.wait(timeout.total_seconds()):
                raise DistBackendError(
                    f"The wait timed out after {timeout.total_seconds():g} s. The call goes on."
                )

        operation.group.settle(operation)
        if operation.error:
            raise copy(operation.error)
        return True

    def is_completed(self) -> bool:
        return self._operation.poll()

    def get_future(self) -> Future[list[Tensor]]:
        if self._future is None:
            operation = self._operation
            outcome: Future[Any] = Future()

            def announce() -> None:
                outcome.set_result(None)

            def value(_: Future[Any]) -> list[Tensor]:
                if operation.error:
                    raise copy(operation.error)
                return operation.plan.results

            # Only a callback's exception is an error that C++ callers, DDP among them, see in every version.
            self._future = outcome.then(value)
            if self.is_completed():
                announce()
            else:
                operation.group.attend(operation, announce)
        return self._future

    def result(self) -> list[Tensor]:
        self.wait()
        return self._operation.plan.results

    def source_rank(self) -> int:
        envelope = self._operation.plan.envelope

        if envelope is None:
            raise ValueError("Only a receive has a source rank.")
        self.wait()
        return int(envelope.source)

    _source_rank = source_rank
