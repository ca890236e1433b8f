"""The collectives and sizes that make a table's rows."""

import argparse
import re

from .plan import Row

TITLES = {
    "allreduce": "All-reduce",
    "reduce": "Reduce",
    "broadcast": "Broadcast",
    "reduce_scatter": "Reduce-scatter",
    "allgather": "All-gather",
    "gather": "Gather",
    "scatter": "Scatter",
    "alltoall": "All-to-all",
    "incast": "Incast to rank 0",
}
COLLECTIVES = tuple(name for name in TITLES if name != "incast")
OTHER_COLLECTIVES = COLLECTIVES[1:]
WITH_PARTS = ("reduce_scatter", "allgather", "gather", "scatter", "alltoall")

ELEMENT_BYTES = 4
KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
UNITS = {"": 1, "K": KIB, "M": MIB, "G": GIB}


def parse_sizes(text: str) -> list[int]:
    sizes = []
    for word in text.split(","):
        match = re.fullmatch(r"(\d+)([KMG]?)", word.upper())
        size = int(match[1]) * UNITS[match[2]] if match else 0
        if not 0 < size < 2 * GIB or size % ELEMENT_BYTES:
            raise argparse.ArgumentTypeError(
                f"'{word}' is not a multiple of 4 from 4 to under 2G, such as 64K"
            )
        sizes.append(size)
    return sorted(set(sizes))


def parse_collectives(text: str) -> list[str]:
    words: dict[str, tuple[str, ...]] = {name: (name,) for name in COLLECTIVES}
    words |= {"others": OTHER_COLLECTIVES, "all": COLLECTIVES}
    names: list[str] = []
    for word in text.split(","):
        if word not in words:
            raise argparse.ArgumentTypeError(f"'{word}' is not one of {', '.join(words)}")
        names += words[word]
    return list(dict.fromkeys(names))


def format_size(size: int) -> str:
    for unit, scale in (("GiB", GIB), ("MiB", MIB), ("KiB", KIB)):
        if size % scale == 0:
            return f"{size // scale} {unit}"
    return f"{size} B"


def make_rows(collectives: list[str], sizes: list[int], ranks: int) -> list[Row]:
    """Leaves out those in which a rank's part would be empty."""
    return [
        Row(collective, size)
        for collective in collectives
        for size in sizes
        if collective not in WITH_PARTS or size >= ELEMENT_BYTES * ranks
    ]
