"""Makes Plait's groups: a job through PyTorch's store, or a part of one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import byref, c_int, c_void_p, memmove, string_at
from datetime import timedelta
from typing import Any

from torch.distributed import Store

from plait._library import ERROR_SYSTEM, ERROR_TIMEOUT, OK, StoreGet, StoreSet, library
from plait.torch.errors import check

SHORTEST_TIMEOUT, LONGEST_TIMEOUT = 1e-3, 1e7


def to_seconds(timeout: timedelta) -> float:
    """The nearest that Plait takes. To PyTorch 0 means no limit."""
    seconds = timeout.total_seconds() or LONGEST_TIMEOUT
    return min(max(seconds, SHORTEST_TIMEOUT), LONGEST_TIMEOUT) if seconds > 0 else seconds


@contextmanager
def configure(timeout: timedelta) -> Iterator[c_void_p]:
    config = c_void_p()
    seconds = to_seconds(timeout)

    check(library.plait_config_create(byref(config)))
    try:
        check(library.plait_config_set(config, b"PLAIT_TIMEOUT", f"{seconds:.3f}".encode()))
        yield config
    finally:
        library.plait_config_free(config)


def join_job(store: Store, rank: int, size: int, timeout: timedelta) -> c_void_p:
    # An exception cannot pass through C.
    failures: list[BaseException] = []

    def put(_user: int, key: bytes, value: int, length: int) -> int:
        try:
            store.set(key.decode(), string_at(value, length))
        except BaseException as failure:
            failures.append(failure)
            return ERROR_SYSTEM
        return OK

    def get(_user: int, key: bytes, value: int, capacity: int, length: Any, _seconds: float) -> int:
        try:
            if not store.check([key.decode()]):
                return ERROR_TIMEOUT
            found = store.get(key.decode())
        except BaseException as failure:
            failures.append(failure)
            return ERROR_SYSTEM
        memmove(value, found, min(len(found), capacity))
        length[0] = len(found)
        return OK

    world = c_void_p()
    callbacks = StoreSet(put), StoreGet(get)

    with configure(timeout) as config:
        check(library.plait_config_set_store(config, rank, size, *callbacks, None))
        status = library.plait_init(config, byref(world))
    if status and failures:
        raise failures[0]
    check(status)
    return world


def create_group(parent: c_void_p, ranks: Sequence[int], timeout: timedelta) -> c_void_p:
    group = c_void_p()

    with configure(timeout) as config:
        members = (c_int * len(ranks))(*ranks)
        check(library.plait_group_create(parent, members, len(ranks), config, byref(group)))
    return group
