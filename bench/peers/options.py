"""The command line of bench/compare."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from .links import LINKS, Link
from .plan import Row
from .programs import GROUPS, PROGRAMS, Program
from .rows import COLLECTIVES, ELEMENT_BYTES, make_rows, parse_collectives, parse_sizes
from .targets import TARGET_ARGUMENTS

DESCRIPTION = """Times the same loop of collectives on Plait and its peers, in interleaved rounds, and prints
a Markdown table. It fails if a program does. docs/testing.md gives the method."""


def number_between(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"'{text}' is not a number from {low} to {high}")
        return int(text)

    return parse


def absolute_path(text: str) -> Path:
    return Path(text).resolve()


def parse_ranks(text: str) -> list[int]:
    return sorted(set(map(number_between(2, 256), text.split(","))))


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="bench/compare", description=DESCRIPTION)
    add = parser.add_argument
    add("--target", choices=TARGET_ARGUMENTS, help="the flags that measure it; any others override them")
    add("--link", choices=LINKS, default="shm", help="one host, TCP, RC on Soft-RoCE, or a fabric (shm)")
    add("--collective", type=parse_collectives, help=f"{', '.join(COLLECTIVES)}, others, all (allreduce)")
    add("--sizes", type=parse_sizes, help="a rank's largest buffer, such as 8,64K,1M (the link's own list)")
    add("--ranks", type=parse_ranks, help="processes, such as 2,4 (2, or one for each host of a fabric)")
    add("--cpus", type=number_between(1, 256), help="the most CPUs that the ranks share (one each)")
    add(
        "--programs", help=f"some of {', '.join([*GROUPS, *PROGRAMS])} (plait,peers,limit, or a fabric's own)"
    )
    add("--rounds", type=number_between(1, 999), help="runs of each program (9, on a fabric 5)")
    add(
        "--budget", type=number_between(1, 60000), metavar="MS", help="of timed calls for a row (200, rc 400)"
    )
    add(
        "--prune",
        action=argparse.BooleanOptionalAction,
        help="stop running a peer on the rows where it is far from the best",
    )
    add("--memory", action="store_true", help="also show a rank's peak memory beyond its two buffers")
    add("--self-check", action="store_true", help="race the first program against itself")
    add("--limit", type=number_between(1, 3600), metavar="SECONDS", help="for one run (shm 60, else 120)")
    add("--json", type=absolute_path, metavar="FILE", help="also write the results and every round here")
    add("--peers", type=absolute_path, metavar="PREFIX", help="Open MPI, UCX and UCC (made with micromamba)")
    add("--build", type=absolute_path, metavar="DIR", help="a finished build of Plait (builds its own)")
    return parser


def choose_programs(parser: argparse.ArgumentParser, link: Link, text: str | None) -> list[Program]:
    available = {name: program for name, program in PROGRAMS.items() if link.kind in program.settings}
    names = []
    for word in (text or (link.fabric.programs if link.fabric else "plait,peers,limit")).split(","):
        if word not in available and word not in GROUPS:
            parser.error(
                f"--programs: '{word}' is not one of {', '.join([*GROUPS, *available])} (on {link.name})"
            )
        names += [name for name, each in available.items() if word == name or each.role == GROUPS.get(word)]
    if not names:
        parser.error(f"--programs: there is no {text} on {link.name}")
    return [available[name] for name in dict.fromkeys(names)]


def choose_rows(parser: argparse.ArgumentParser, options: argparse.Namespace) -> dict[int, list[Row]]:
    """By the number of ranks."""
    link = options.link
    collectives = options.collective or [link.pattern]
    sizes = options.sizes or parse_sizes(link.sizes)
    usual_ranks = [link.fabric.hosts if link.fabric else 2]
    rows = {ranks: make_rows(collectives, sizes, ranks) for ranks in options.ranks or usual_ranks}
    if not all(rows.values()):
        parser.error(
            f"--sizes: a buffer with a part for each rank needs {ELEMENT_BYTES} bytes a rank or more"
        )
    return rows


def parse_options() -> argparse.Namespace:
    parser = make_parser()
    options = parser.parse_args()
    if options.target:
        options = parser.parse_args(TARGET_ARGUMENTS[options.target].split() + sys.argv[1:])

    link = options.link = LINKS[options.link]
    options.limit = options.limit or link.limit_seconds
    options.rounds = options.rounds or link.rounds
    options.budget = options.budget or link.budget_milliseconds
    options.programs = choose_programs(parser, link, options.programs)
    options.rows = choose_rows(parser, options)

    if options.json and (options.json.is_dir() or not options.json.parent.is_dir()):
        parser.error(f"--json: {options.json} is not a file in a folder that exists")
    return options
