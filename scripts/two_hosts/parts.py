"""What is run, and what each part must show to pass."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .host import Host

PORT, ADDRESS = "{port}", "{address}"
COLLECTIVES = ["broadcast", "reduce", "reduce_scatter", "allgather", "gather", "scatter", "alltoallv"]
VERIFIED = r"Out of bounds values : 0 OK"
KILLED, FROZEN, OUT_OF_TIME = "signal 9", "stopped", "out of time"


@dataclass(frozen=True)
class Part:
    name: str
    command: list[str]
    settings: dict[str, str] = field(default_factory=dict)
    is_joint: bool = True  # Otherwise each host runs it by itself.
    endings: tuple[str, str] = ("status 0", "status 0")
    evidence: str = ""  # A pattern that the output must have. Its group is the part's figure.
    client_needs_server: bool = False  # The second host starts once the first listens.
    obstacle: str = ""  # Why it cannot run here.


@dataclass(frozen=True)
class Comparison:
    name: str
    title: str
    perftest: str
    flags: list[str]
    size: int
    column: int  # Of the figure, in the row that both programs print.


def comparisons(*, quick: bool) -> list[Comparison]:
    stream = ["-t", "16", "-n", "20" if quick else "5000"]
    ping = ["-n", "100" if quick else "10000"]
    return [
        Comparison("64K", "Bandwidth of 64 KiB messages (MiB/s)", "ib_write_bw", stream, 1 << 16, 4),
        Comparison("1M", "Bandwidth of 1 MiB messages (MiB/s)", "ib_write_bw", stream, 1 << 20, 4),
        Comparison("latency", "Typical latency of 8 B (us)", "ib_send_lat", ping, 8, 5),
    ]


def link_parts(plait: str, *, quick: bool) -> Iterator[Part]:
    sweep = "-b 8 -e 256K -f 32 -n 2" if quick else "-b 8 -e 128M -f 4"
    links = {
        "rc": {},
        "rc-cm": {"PLAIT_CONNECT": "cm"},
        "rc-direct": {"PLAIT_CONNECT": "direct"},
        "ud": {"PLAIT_TRANSPORT": "ud"},
        "tcp": {"PLAIT_TRANSPORT": "tcp"},
    }
    for name, settings in links.items():
        yield Part(f"link/{name}", [plait, "bench", "allreduce", *sweep.split()], settings, evidence=VERIFIED)
    for name in COLLECTIVES:
        yield Part(f"link/{name}", [plait, "bench", name, *sweep.split()], evidence=VERIFIED)


def fault_parts(plait: str, *, quick: bool) -> Iterator[Part]:
    verified_calls = [plait, "bench", "allreduce", "-n", "1"]
    verified_calls += ("-b 256K -e 256K -c 4" if quick else "-b 16M -e 16M -c 100").split()
    breaks = {"PLAIT_FAULT": "break", "PLAIT_FAULT_AFTER": "0.001" if quick else "0.05"}
    yield Part("fault/break", verified_calls, breaks, evidence="broke: PLAIT_FAULT is break")

    endless_calls = [
        plait,
        "bench",
        "allreduce",
        "-b",
        "64K",
        "-e",
        "64K",
        "-n",
        "1000",
        "-z",
        "2",
        "-N",
        "0",
    ]
    for fault, ending in (("kill", KILLED), ("freeze", FROZEN)):
        settings = {"PLAIT_FAULT": fault, "PLAIT_FAULT_RANK": "1", "PLAIT_PEER_TIMEOUT": "5"}
        yield Part(
            f"fault/{fault}", endless_calls, settings, endings=("status 1", ending), evidence="Lost rank 1"
        )


def comparison_parts(host: Host, *, quick: bool, is_first: bool) -> Iterator[Part]:
    obstacle = "" if host.port_flags else "no RDMA port"
    for each in comparisons(quick=quick):
        flags = [*host.port_flags, "-F", "-s", str(each.size), *each.flags]
        row = rf"^ *{each.size}(?: +[\d.]+){{{each.column - 2}}} +([\d.]+)"
        ours = [host.plait, "bench", "qp", "--policy", "pooled", *flags]
        ours += ["--latency"] if each.perftest.endswith("_lat") else []
        theirs = [each.perftest, *flags, "-p", PORT, *([] if is_first else [ADDRESS])]

        name = f"perftest/{each.name}"
        yield Part(f"{name}/plait", ours, evidence=row, obstacle=obstacle)
        yield Part(
            f"{name}/{each.perftest}", theirs, evidence=row, client_needs_server=True, obstacle=obstacle
        )


def suite_parts(host: Host, names: list[str]) -> Iterator[Part]:
    obstacle = "" if host.port_flags else "no RDMA port"
    for name in names:
        program = host.test_programs.get(name)
        yield Part(
            f"suite/{name.removeprefix('test_')}",
            [program or name],
            is_joint=False,
            obstacle=obstacle if program else "no build with tests (--build)",
        )


def list_parts(host: Host, test_names: list[str], *, quick: bool, is_first: bool) -> list[Part]:
    """The names and their order are the same on both hosts."""
    return [
        Part("host/versions", [str(Path(__file__).with_name("versions")), host.plait], is_joint=False),
        Part("host/info", [host.plait, "info"], is_joint=False),
        Part("check", [host.plait, "check"]),
        *link_parts(host.plait, quick=quick),
        *fault_parts(host.plait, quick=quick),
        *comparison_parts(host, quick=quick, is_first=is_first),
        *suite_parts(host, test_names or ["all"]),
    ]
