"""The command line of bench/compare."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path

from .links import LINKS
from .programs import PROGRAMS

DESCRIPTION = """Times the same all-reduce loop on Plait and its peers, in interleaved rounds, and prints a
Markdown table. It fails if a program does. docs/testing.md gives the method."""

UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}


def parse_sizes(text: str) -> list[int]:
    sizes = []
    for word in text.split(","):
        match = re.fullmatch(r"(\d+)([KMG]?)", word.upper())
        size = int(match[1]) * UNITS[match[2]] if match else 0
        if not 0 < size <= UNITS["G"] or size % 4:
            raise argparse.ArgumentTypeError(f"'{word}' is not a multiple of 4 from 4 to 1G, such as 64K")
        sizes.append(size)
    return sorted(set(sizes))


def number_between(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"'{text}' is not a number from {low} to {high}")
        return int(text)

    return parse


def absolute_path(text: str) -> Path:
    return Path(text).resolve()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/compare", description=DESCRIPTION)
    add = parser.add_argument
    add("--link", choices=LINKS, default="shm", help="one host, TCP, RC on Soft-RoCE, or a fabric (shm)")
    add("--sizes", type=parse_sizes, help="bytes, such as 8,64K,1M (the link's own list)")
    add("--ranks", type=number_between(2, 256), help="processes (2, or one for each host of a fabric)")
    add("--rounds", type=number_between(1, 999), help="runs of each program (9, on a fabric 5)")
    add("--programs", help=f"some of {','.join(PROGRAMS)} (the link's own list)")
    add("--self-check", action="store_true", help="race the first program against itself")
    add("--limit", type=number_between(1, 3600), metavar="SECONDS", help="for one run (shm 60, else 120)")
    add("--json", type=absolute_path, metavar="FILE", help="also write the results and every round here")
    add("--peers", type=absolute_path, metavar="PREFIX", help="Open MPI, UCX and UCC (made with micromamba)")
    add("--build", type=absolute_path, metavar="DIR", help="a finished build of Plait (builds its own)")
    options = parser.parse_args()

    link = options.link = LINKS[options.link]
    options.sizes = options.sizes or parse_sizes(link.sizes)
    options.limit = options.limit or link.limit_seconds
    options.rounds = options.rounds or link.rounds
    options.ranks = options.ranks or (link.fabric.hosts if link.fabric else 2)

    available = [name for name, program in PROGRAMS.items() if link.kind in program.settings]
    usual = link.fabric.programs.split(",") if link.fabric else available
    names = options.programs.split(",") if options.programs else usual
    for name in names:
        if name not in available:
            parser.error(f"--programs: '{name}' is not one of {', '.join(available)} (on {link.name})")
    options.programs = [PROGRAMS[name] for name in dict.fromkeys(names)]

    if options.json and (options.json.is_dir() or not options.json.parent.is_dir()):
        parser.error(f"--json: {options.json} is not a file in a folder that exists")
    return options
