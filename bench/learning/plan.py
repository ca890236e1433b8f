"""What is measured: the programs, the parts of the benchmark, and the record of each job."""

import statistics
from dataclasses import dataclass, field
from enum import StrEnum

from peers.programs import PLAIT_RC, UCX_FABRIC_RC, WITH_UCC, YIELDING, Environment

HOSTS = 8
BYTES = 512 * 1024
LEARNING_CALLS = 20
TIMED_CALLS = 5
CALLS_AFTER_REDRAW = 20
LATE_RANK = 3
LATE_SECONDS = 2.0


class Kind(StrEnum):
    LEARNER = "learner"
    FIXED = "fixed"
    PEER = "peer"
    BASELINE = "baseline"


@dataclass(frozen=True)
class Arm:
    kind: Kind
    library: str
    settings: Environment
    learning_calls: int = LEARNING_CALLS


def plait(kind: Kind, algorithm: str) -> Arm:
    return Arm(kind, "plait", PLAIT_RC | {"PLAIT_ALGO": algorithm})


# Those that are likely to win come first, so that the others can be stopped early.
FIXED_BROADCASTS = ("relay", "binary", "chain", "tree", "pairwise")
# Doubling is left out: it sends more than halving on each of the same pairs.
FIXED_ALLREDUCES = ("ring", "binary", "halving")
# Both run under Open MPI, whose own uct transport finishes no call between these hosts.
PEERS = ("ucx", "ucc")

ARMS = {
    "adaptive": plait(Kind.LEARNER, "adaptive"),
    # It remembers only five calls.
    "tsengine": Arm(Kind.LEARNER, "plait", PLAIT_RC | {"PLAIT_ALGO": "tsengine"}, learning_calls=7),
    **{name: plait(Kind.FIXED, name) for name in FIXED_BROADCASTS + FIXED_ALLREDUCES},
    "auto": plait(Kind.BASELINE, "auto"),
    "in-turn": Arm(Kind.BASELINE, "plait", PLAIT_RC | {"COMPARE_IN_TURN": "1"}),
    "ucx": Arm(Kind.PEER, "mpi", UCX_FABRIC_RC | YIELDING),
    "ucc": Arm(Kind.PEER, "mpi", UCX_FABRIC_RC | WITH_UCC | YIELDING),
}


@dataclass(frozen=True)
class Part:
    title: str
    fabric: str  # For tests/fabric/pairs.
    collective: str
    arms: tuple[str, ...]
    draws: int = 5
    redraws: int = 0  # On so many of its draws, a learner then meets new rates.
    has_late_rank: bool = False


PARTS = {
    "A": Part(
        "Broadcast on A", "A", "broadcast", ("adaptive", *FIXED_BROADCASTS, "tsengine", "in-turn", *PEERS)
    ),
    "B": Part("Broadcast on B", "B", "broadcast", ("adaptive", *FIXED_BROADCASTS, *PEERS), redraws=3),
    "allreduce": Part("All-reduce on B", "B", "allreduce", ("adaptive", *FIXED_ALLREDUCES)),
    "even": Part("Broadcast on even links", "even", "broadcast", ("adaptive", *FIXED_BROADCASTS), 1),
    "late": Part(
        "Reduce on even links, from a late rank's arrival",
        "even",
        "reduce",
        ("adaptive", "tsengine", "auto"),
        1,
        has_late_rank=True,
    ),
}


@dataclass
class Run:
    """One program on one draw. Times are in seconds, one for each call."""

    untimed: list[float] = field(default_factory=list)
    timed: list[float] = field(default_factory=list)
    after_redraw: list[float] = field(default_factory=list)
    over: float | None = None  # The limit that a call passed, which ended the run.
    stopped_early: bool = False
    failure: str = ""

    def seconds(self) -> float | None:
        """A run that was cut short is credited with its fastest call. With none, this is a lower bound."""
        if self.failure:
            return None
        if self.over or self.stopped_early:
            return min(self.untimed + self.timed, default=self.over)
        return statistics.median(self.timed)

    def is_lower_bound(self) -> bool:
        return bool(self.over) and not self.untimed


@dataclass
class Draw:
    part: str
    seed: int
    is_redrawn: bool
    runs: dict[str, Run] = field(default_factory=dict)  # By arm, once finished.
    rates: list[list[int]] = field(default_factory=list)  # From, to and kb/s.


@dataclass
class Work:
    """What the guest is given."""

    draws: list[Draw]
    arms: list[str]
    commands: dict[str, tuple[list[str], str]]  # By library: the launcher and the program.
    limit_seconds: int
    is_verbose: bool
