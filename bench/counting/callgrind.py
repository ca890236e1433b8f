"""Takes Plait's own instructions from a profile that has the simulator's too."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

COUNTED = "make_counted_calls"
OPTIONS = ("--tool=callgrind", f"--zero-before={COUNTED}", f"--dump-after={COUNTED}", "--compress-strings=no")

# What a waiting caller runs. The simulation also polls plait_test, to learn when to stop.
ENTRIES = ("plait_allreduce", "plait_wait", "engine_progress", "runtime_tick")
CLOCK = "read_clock"
SIMULATOR = re.compile(r"(^|/)(lib/link/sim|bench/sim|bench/counting)/[^/]*$")
LIBRARY = re.compile(r"(^|/)(runtime|coll(/\w+)?|qp|cm|lib(/\w+)+)/[^/]*$")
KERNELS = re.compile(r"(^|/)lib/reduce/[^/]*$")


@dataclass(frozen=True)
class Edge:
    """The calls from one place to one function. The instructions include those of its callees."""

    caller_files: tuple[str, str]  # The function's, and that of the code which is inlined at the place.
    callee_file: str
    callee: str
    calls: int
    instructions: int

    def comes_from(self, folders: re.Pattern[str]) -> bool:
        return any(folders.search(file) for file in self.caller_files)

    @property
    def enters_plait(self) -> bool:
        return self.callee in ENTRIES and self.comes_from(SIMULATOR)

    @property
    def leaves_plait(self) -> bool:
        apart = (SIMULATOR, KERNELS)
        is_own = self.comes_from(LIBRARY) and not any(map(self.comes_from, apart))
        return is_own and any(each.search(self.callee_file) for each in apart)


def read_edges(profile: Path) -> Iterator[Edge]:
    function_file = place_file = callee_file = callee = ""
    lines = iter(profile.read_text().splitlines())
    for line in lines:
        key, _, value = line.partition("=")
        if key == "fl":
            function_file = place_file = value
        elif key in ("fi", "fe"):
            place_file = value
        elif key in ("cfi", "cfl"):
            callee_file = value
        elif key == "cfn":
            callee = value
        elif key == "calls":
            calls, instructions = int(value.split()[0]), int(next(lines).split()[1])
            yield Edge((function_file, place_file), callee_file or place_file, callee, calls, instructions)
            callee_file = ""


def own_costs(profile: Path) -> dict[str, int]:
    """`profile` is the name that callgrind was given. Its first dump has the counted calls."""
    edges = list(read_edges(Path(f"{profile}.1")))
    exits = [edge for edge in edges if edge.leaves_plait]
    entered = sum(edge.instructions for edge in edges if edge.enters_plait)
    return {
        "instructions": entered - sum(edge.instructions for edge in exits),
        "clock_readings": sum(edge.calls for edge in exits if edge.callee == CLOCK),
    }
