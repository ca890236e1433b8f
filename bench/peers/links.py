"""The links that programs are compared on: where each runs, and how its rounds are summed up."""

import os
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .fabrics import FABRICS, Fabric
from .tools import REPOSITORY

GUEST_DEVICE = "rxe0"
GUEST_CPUS = [0, 1]
FABRIC_COMMANDS = REPOSITORY / "tests/fabric"


@dataclass(frozen=True)
class Link:
    name: str
    title: str
    sizes: str
    budget_milliseconds: int  # For the timed calls of a size. With 0 there are three, after three untimed.
    limit_seconds: int
    statistic_name: str
    statistic: Callable[[Sequence[float]], float]
    device: str | None = None  # Matches the guest's RDMA devices that must carry the data.
    rounds: int = 9
    fabric: Fabric | None = None

    @property
    def kind(self) -> str:
        """What a program's settings are listed under."""
        return "fabric" if self.fabric else self.name

    @property
    def pattern(self) -> str:
        return self.fabric.pattern if self.fabric else "allreduce"

    def rank_wrapper(self) -> list[str]:
        return [str(FABRIC_COMMANDS / "on-host")] if self.fabric else []

    def preparation(self) -> list[str]:
        """A command to run in the enclosure before the first round, or nothing."""
        if not self.fabric:
            return []
        return [str(FABRIC_COMMANDS / "hosts"), str(self.fabric.hosts), *self.fabric.options.split()]

    def cpus(self) -> list[int]:
        return GUEST_CPUS if self.device else host_cpus()

    def enclosure(self, folder: Path, seconds: int, memory_bytes: int) -> list[str]:
        """The start of a command that runs the rest of it with no way out to a network."""
        if self.device:
            return [
                str(REPOSITORY / "scripts/guest"),
                f"--cpus={len(GUEST_CPUS)}",
                f"--memory={2048 + (memory_bytes >> 20)}M",
                f"--timeout={seconds}",
                f"--share={folder}",
            ]
        user = [] if os.geteuid() == 0 else ["--map-root-user"]
        return ["unshare", "--net", *user, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def host_cpus() -> list[int]:
    """The CPUs that this process may use, with second threads of a core last."""

    def thread_number(cpu: int) -> int:
        mask = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings").read_text()
        return (int(mask.replace(",", ""), 16) & ((1 << cpu) - 1)).bit_count()

    return sorted(sorted(os.sched_getaffinity(0)), key=thread_number)


def lower_quartile(times: Sequence[float]) -> float:
    return sorted(times)[(len(times) - 1) // 4]


def fabric_link(name: str, fabric: Fabric) -> Link:
    return Link(
        name=name,
        title=f"{fabric.title}, on Soft-RoCE",
        sizes=fabric.size,
        budget_milliseconds=0,
        limit_seconds=120,
        statistic_name="median",
        statistic=statistics.median,
        device="rxe_host*",
        rounds=5,
        fabric=fabric,
    )


LINKS = {
    link.name: link
    for link in (
        # Virtual cores drift between sharing a cache and not, which makes the slower rounds noise.
        Link(
            name="shm",
            title="on one host",
            sizes="8,1K,64K,1M,25M,128M",
            budget_milliseconds=200,
            limit_seconds=60,
            statistic_name="lower quartile",
            statistic=lower_quartile,
        ),
        Link(
            name="tcp",
            title="over TCP on loopback",
            sizes="8,1K,64K,1M,8M,25M",
            budget_milliseconds=200,
            limit_seconds=60,
            statistic_name="lower quartile",
            statistic=lower_quartile,
        ),
        Link(
            name="rc",
            title="over RC on Soft-RoCE",
            sizes="8,64K,1M,8M",
            budget_milliseconds=400,
            limit_seconds=120,
            statistic_name="median",
            statistic=statistics.median,
            device=GUEST_DEVICE,
        ),
        *(fabric_link(name, fabric) for name, fabric in FABRICS.items()),
    )
}
