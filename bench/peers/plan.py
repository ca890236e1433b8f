"""What is to be run, and what came of it. It travels to the guest or namespace and back as a file."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple


class Role(StrEnum):
    """What a program's time is compared with, and how."""

    SUBJECT = "subject"
    PEER = "peer"
    LIMIT = "limit"
    FORCED = "forced"  # Plait with PLAIT_ALGO.
    VARIANT = "variant"  # Plait with other settings or memory.


class Row(NamedTuple):
    collective: str
    bytes: int


@dataclass(frozen=True)
class Sample:
    """One row of one run, as loop.c prints it."""

    collective: str
    bytes: int
    calls: int
    seconds: float  # Of one call.
    extra_memory: int  # The most that a rank has had so far beyond its two buffers.
    algorithm: str


@dataclass
class Entrant:
    name: str
    title: str
    role: Role
    version: str
    commands: list[list[str]]  # Each is followed by the rows.
    environment: dict[str, str]
    rows: list[Row]  # Those that it still runs.
    samples: list[Sample] = field(default_factory=list)
    failure: str | None = None
    output: str | None = None  # Of the run that failed.

    def samples_of(self, row: Row) -> list[Sample]:
        return [each for each in self.samples if (each.collective, each.bytes) == row and not self.failure]

    def times(self, row: Row) -> list[float]:
        return [sample.seconds for sample in self.samples_of(row)]


@dataclass
class Race:
    entrants: list[Entrant]
    rows: list[Row]
    ranks: int
    cpus: list[int]
    rounds: int
    limit_seconds: int
    prunes: bool
    device: str | None  # Matches the RDMA devices that must carry the data.
    preparation: list[str]  # A command to run before the first round, or nothing.

    def in_role(self, role: Role) -> list[Entrant]:
        return [entrant for entrant in self.entrants if entrant.role == role]
