"""The fabrics that Plait's paths, rails and datagrams are measured on, and what is expected of each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    """A bound on a program's time, or with `baseline` on how many times as fast as that it is."""

    program: str
    bound: float
    baseline: str | None = None


@dataclass(frozen=True)
class Fabric:
    title: str
    options: str  # Of tests/fabric/hosts.
    size: str
    programs: str
    targets: tuple[Target, ...]
    hosts: int = 2
    pattern: str = "allreduce"


# A control shows what extra paths cost where they cannot help.
LOSES_LITTLE = (Target("plait-16", 0.9, "plait-1"),)

FABRICS = {
    "ecmp": Fabric(
        "over four ECMP paths of 20 Mb/s",
        "--paths 4 --path-rate 20mbit",
        "2M",
        "plait-16,plait,ucx",
        (Target("plait-16", 0.262), Target("plait-16", 3, "ucx"), Target("plait", 0.45)),
    ),
    "slow-path": Fabric(
        "over ECMP paths of 5, 20, 20 and 20 Mb/s",
        "--paths 4 --path-rate 5mbit,20mbit",
        "2M",
        "plait-16,ucx",
        (Target("plait-16", 0.344),),
    ),
    "rails": Fabric(
        "over two rails of 20 Mb/s",
        "--rails 2 --rate 20mbit",
        "2M",
        "plait,plait-one-rail,ucx",
        (Target("plait", 1.8, "plait-one-rail"),),
    ),
    "loss-1": Fabric(
        "over 40 Mb/s with 1% loss each way",
        "--rate 40mbit --loss 1%",
        "1M",
        "plait-ud,plait-auto,ucx-ud",
        (Target("plait-ud", 2, "ucx-ud"),),
    ),
    "loss-3": Fabric(
        "over 40 Mb/s with 3% loss each way",
        "--rate 40mbit --loss 3%",
        "1M",
        "plait-ud,plait-auto,ucx-ud",
        (Target("plait-ud", 3, "ucx-ud"),),
    ),
    "one-path": Fabric(
        "over a single path of 20 Mb/s",
        "--paths 1 --path-rate 20mbit",
        "1M",
        "plait-16,plait-1,ucx",
        LOSES_LITTLE,
    ),
    "incast": Fabric(
        "through one switch with ports of 20 Mb/s",
        "--rate 20mbit",
        "256K",
        "plait-16,plait-1,plait-ud,ucx",
        LOSES_LITTLE,
        hosts=5,
        pattern="incast",
    ),
}
