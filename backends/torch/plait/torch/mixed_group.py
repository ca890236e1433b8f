"""For older PyTorch: a group that has other backends for some devices, as in "cpu:plait,cuda:nccl".

PyTorch makes a group's backends in order, and drops them all when one turns out to be a whole group. So ours
is made last, and adopts the group that holds the others.
"""

from collections.abc import Callable, Iterable
from datetime import timedelta
from functools import wraps
from typing import Any

import torch
from torch._C import _distributed_c10d as c10d
from torch.distributed import distributed_c10d

from plait.torch.backend import NAME
from plait.torch.calls import Calls
from plait.torch.group import Group
from plait.torch.whole_group import WholeGroup


def device_of(arguments: Iterable[Any]) -> torch.device | None:
    """That of the first tensor, or of a barrier's options."""
    for argument in arguments:
        is_list = isinstance(argument, list | tuple)
        device = device_of(argument) if is_list else getattr(argument, "device", None)
        if device is not None:
            return device
    return None


class MixedGroup(WholeGroup):
    def __init__(
        self, group: Group, store: c10d.Store, rank: int, size: int, others: Any, names: dict[str, str]
    ) -> None:
        """`names` has each device's backend, and `others` is a plain group with all but ours."""
        super().__init__(group, store, rank, size)
        self._others = others
        self._names = names
        self._backends = {device.type: others._get_backend(device) for device in others._device_types}

        if others.bound_device_id is not None:
            self.bound_device_id = others.bound_device_id
        # For the C++ methods that Python cannot override, such as those of coalescing.
        for device, backend in self._backends.items():
            kind = distributed_c10d.Backend.backend_type_map[names[device]]
            self._register_backend(torch.device(device), kind, backend)

    @property
    def _device_types(self) -> list[torch.device]:
        return [torch.device(device) for device in self._names]

    def _get_backend(self, device: torch.device) -> Any:
        return self._backends.get(device.type, self)

    def _set_group_name(self, name: str) -> None:
        super()._set_group_name(name)
        self._others._set_group_name(name)

    def _set_group_desc(self, description: str) -> None:
        super()._set_group_desc(description)
        self._others._set_group_desc(description)

    def set_timeout(self, timeout: timedelta) -> None:
        super().set_timeout(timeout)
        if hasattr(self._others, "set_timeout"):
            self._others.set_timeout(timeout)
            return
        for backend in self._backends.values():
            if hasattr(backend, "_set_default_timeout"):
                backend._set_default_timeout(timeout)

    def abort(self) -> None:
        self._others.abort()
        super().abort()

    def shutdown(self) -> None:
        self._others.shutdown()
        super().shutdown()


def by_device(name: str) -> Callable[..., Any]:
    def call(self: MixedGroup, *arguments: Any, **keywords: Any) -> Any:
        device = device_of([*arguments, *keywords.values()])

        if device is not None and device.type in self._backends:
            return getattr(self._others, name)(*arguments, **keywords)
        return getattr(WholeGroup, name)(self, *arguments, **keywords)

    return call


for _name in [*(name for name in vars(Calls) if not name.startswith("_")), *WholeGroup.OLD_NAMES]:
    if hasattr(c10d.ProcessGroup, _name):
        setattr(MixedGroup, _name, by_device(_name))


def adapt_pytorch() -> None:
    """Changes two of PyTorch's functions, in ways that concern only groups of ours."""
    backend_map = distributed_c10d.BackendConfig.get_device_backend_map
    set_timeout = distributed_c10d._set_pg_timeout

    @wraps(backend_map)
    def with_ours_last(config: Any) -> dict[str, Any]:
        return dict(sorted(backend_map(config).items(), key=lambda pair: pair[1] == NAME))

    # PyTorch's own passes over every backend but Gloo and NCCL.
    @wraps(set_timeout)
    def set_ours_too(timeout: timedelta, group: Any = None) -> None:
        chosen = distributed_c10d._get_default_group() if group is None else group

        if isinstance(chosen, WholeGroup):
            chosen.set_timeout(timeout)
        else:
            set_timeout(timeout, group)

    distributed_c10d.BackendConfig.get_device_backend_map = with_ours_last
    distributed_c10d._set_pg_timeout = set_ours_too
