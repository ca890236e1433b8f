"""Plait's statuses as exceptions."""

from torch.distributed import DistBackendError

from plait._library import ERROR_ARGUMENT, ERROR_TIMEOUT, last_error


def error_of(status: int) -> Exception:
    """For this thread's latest failed call. A ValueError leaves the group usable."""
    if status == ERROR_TIMEOUT:
        return DistBackendError(f"{last_error()} Here PyTorch's timeout takes the place of PLAIT_TIMEOUT.")
    return (ValueError if status == ERROR_ARGUMENT else DistBackendError)(last_error())


def check(status: int) -> None:
    if status:
        raise error_of(status)
