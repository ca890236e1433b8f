"""Importing this registers the torch.distributed backend "plait"."""

import sys
from ctypes import byref, c_uint64
from typing import Any

import torch
import torch.distributed as dist

from plait._library import library
from plait.torch.backend import NAME, Backend
from plait.torch.errors import check
from plait.torch.group import Group, open_groups
from plait.torch.mixed_group import MixedGroup, adapt_pytorch
from plait.torch.rendezvous import join_job
from plait.torch.whole_group import WholeGroup

__all__ = ["counter", "register"]

IS_ATTACHED = torch.__version__ >= "2.16.0a0"


def create(request: Any, _backend_options: object) -> Backend | WholeGroup:
    ranks = request.global_ranks_in_group  # Empty for the default group.
    place = request.store, request.group_rank, request.group_size
    world = next((group for group in reversed(open_groups) if group.is_default), None)

    if ranks and world:
        group = world.subgroup(ranks, request.timeout)
    else:
        group = Group(join_job(*place, request.timeout), request.timeout, is_job=True)
        group.is_default = not ranks
    if IS_ATTACHED:
        return Backend(group, *place)

    # These versions do not tell a backend of the others, so we look in _new_process_group_helper.
    caller = sys._getframe(1).f_locals
    if not caller["pg"]._device_types:
        return WholeGroup(group, *place)
    return MixedGroup(group, *place, caller["pg"], caller["backend_config"].device_backend_map)


def register() -> None:
    # With "cuda" listed a GPU tensor reaches the backend, whose refusal says what to use.
    dist.Backend.register_backend(NAME, create, extended_api=True, devices=["cpu", "cuda"])


def counter(name: str) -> int:
    """Reads one of the process's counters, as plait_process_counter does."""
    value = c_uint64()
    check(library.plait_process_counter(name.encode(), byref(value)))
    return value.value


if not IS_ATTACHED:
    adapt_pytorch()
register()
