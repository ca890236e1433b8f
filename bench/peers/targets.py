"""What is expected of Plait on each link, and the verdicts. These speak only of the rows that were run."""

import statistics
from collections.abc import Container, Iterator
from dataclasses import dataclass

from .fabrics import Target
from .links import Link
from .plan import Role
from .results import Result
from .rows import GIB, KIB, MIB, OTHER_COLLECTIVES, TITLES, format_size, parse_sizes
from .text import format_time

# The sizes are the ends of each target's range, and some in between that are no powers of two.
BRIEFLY = "--prune --rounds 5 --budget 40"
TARGET_ARGUMENTS = {
    "pair": "--sizes 8,100,1K,6000,40K,64K,300K,1M,6M,25M,128M --prune --budget 100",
    "crowd": f"--ranks 3,4,5,6,7,8 --cpus 2 --sizes 1K,20K,256K,1M,3M,25M {BRIEFLY}",
    "others": f"--collective others --ranks 2,4 --sizes 1K,1M,25M {BRIEFLY}",
    "growth": "--sizes 128M,400M,1280M --programs plait,limit --memory --rounds 3",
    "variants": "--sizes 8,1K,64K,1M,25M --programs plait,plait-reproducible,plait-alloc,plait-registered",
    "choice": f"--collective all --ranks 2,5 --sizes 1K,40K,1M,6M --programs plait,forced {BRIEFLY}",
    "rc": "--link rc --sizes 8,1000,64K,300K,1M,8M --prune --rounds 5 --budget 200",
    "tcp": "--link tcp --sizes 8,100,1K,6000,64K,300K,1M,8M,25M --budget 100",
}

FORCED_TOLERANCE = 1.1
LIMIT_TOLERANCE = 1.25
GROWTH_FROM = 128 * MIB
GROWTH_TOLERANCE = 1.25  # In the time of a byte.
GROWTH_MEMORY = MIB


@dataclass(frozen=True)
class RatioTarget:
    """Bounds on the best peer's time over Plait's, for each row in a range and for their geometric mean."""

    title: str
    ranks: Container[int]
    smallest: int
    largest: int
    each: float
    mean: float | None = None
    collectives: tuple[str, ...] = ("allreduce",)
    cpus: int | None = None

    def covers(self, result: Result) -> bool:
        return (
            result.row.collective in self.collectives
            and self.smallest <= result.row.bytes <= self.largest
            and result.race.ranks in self.ranks
            and self.cpus in (None, len(result.race.cpus))
        )


CROWD = range(3, 9)
RATIO_TARGETS = {
    "shm": (
        RatioTarget("All-reduce, 2 ranks, 8 B to under 64 KiB", [2], 8, 64 * KIB - 1, 1.0),
        RatioTarget("All-reduce, 2 ranks, 64 KiB to 128 MiB", [2], 64 * KIB, 128 * MIB, 2.0),
        RatioTarget(
            "All-reduce, 3 to 8 ranks, 1 KiB to under 256 KiB", CROWD, KIB, 256 * KIB - 1, 1.0, cpus=2
        ),
        RatioTarget(
            "All-reduce, 3 to 8 ranks, 256 KiB to under 1 MiB", CROWD, 256 * KIB, MIB - 1, 1.2, cpus=2
        ),
        RatioTarget("All-reduce, 3 to 8 ranks, 1 MiB to 25 MiB", CROWD, MIB, 25 * MIB, 1.5, cpus=2),
        RatioTarget(
            "The others, 2 and 4 ranks, 1 KiB to 25 MiB", [2, 4], KIB, 25 * MIB, 1.0, 1.3, OTHER_COLLECTIVES
        ),
    ),
    "rc": (RatioTarget("All-reduce, 8 B to 8 MiB", [2], 8, 8 * MIB, 0.8, 1.0),),
    "tcp": (RatioTarget("All-reduce", [2], 4, 2 * GIB, 0.8, 1.0),),
}


def verdict(claim: str, met: bool) -> str:
    return f"{claim} is the target: {'met' if met else 'MISSED'}."


def name_of(result: Result) -> str:
    row = result.row
    return f"{TITLES[row.collective].lower()} of {format_size(row.bytes)} on {result.race.ranks} ranks"


def judge_rows(
    title: str, figures: list[tuple[float, Result]], bound: float, *, least: bool
) -> Iterator[str]:
    """Every figure must be at least, or at most, the bound."""
    if not figures:
        return
    worst, result = (min if least else max)(figures, key=lambda pair: pair[0])
    passing = sum(figure >= bound if least else figure <= bound for figure, _ in figures)
    yield verdict(
        f"{title}: {passing} of {len(figures)} rows pass, and the worst is {worst:.2f} ({name_of(result)}); "
        f"at {'least' if least else 'most'} {bound}",
        passing == len(figures),
    )


def judge_ratios(target: RatioTarget, results: list[Result]) -> Iterator[str]:
    ratios = [(ratio, each) for each in results if target.covers(each) and (ratio := each.ratio())]
    yield from judge_rows(target.title, ratios, target.each, least=True)
    if ratios and target.mean:
        mean = statistics.geometric_mean(ratio for ratio, _ in ratios)
        claim = f"{target.title}: the geometric mean is {mean:.2f}; at least {target.mean}"
        yield verdict(claim, mean >= target.mean)


def judge_over(title: str, role: Role, bound: float, results: list[Result]) -> Iterator[str]:
    figures = [(figure, each) for each in results if (figure := each.over(role))]
    return judge_rows(title, figures, bound, least=False)


def judge_growth(small: Result, large: Result) -> Iterator[str]:
    for subject in small.race.in_role(Role.SUBJECT):
        before, after = small.time(subject), large.time(subject)
        if not before or not after:
            continue
        title = f"In the {name_of(large)}, against {format_size(small.row.bytes)}"
        slowing = after / large.row.bytes / (before / small.row.bytes)
        claim = f"{title}, a byte takes {slowing:.2f} times as long; at most {GROWTH_TOLERANCE}"
        yield verdict(claim, slowing <= GROWTH_TOLERANCE)

        growth = (large.extra_memory(subject) or 0) - (small.extra_memory(subject) or 0)
        claim = (
            f"{title}, a rank's own memory grows by {growth // KIB} KiB; at most {format_size(GROWTH_MEMORY)}"
        )
        yield verdict(claim, growth <= GROWTH_MEMORY)


def judge_on_fabric(target: Target, result: Result) -> Iterator[str]:
    times = {each.name: result.time(each) for each in result.race.entrants}
    ours = times.get(target.program)
    if ours and not target.baseline:
        claim = f"`{target.program}` takes {format_time(ours)}; at most {format_time(target.bound)}"
        yield verdict(claim, ours <= target.bound)
    elif ours and target.baseline and (theirs := times.get(target.baseline)):
        claim = f"`{target.program}` is {theirs / ours:.2f} times as fast as `{target.baseline}`"
        yield verdict(f"{claim}; at least {target.bound}", theirs / ours >= target.bound)


def verdicts(link: Link, results: list[Result]) -> Iterator[str]:
    if fabric := link.fabric:
        usual_row = (fabric.pattern, *parse_sizes(fabric.size))
        for result in results:
            if result.race.ranks == fabric.hosts and result.row == usual_row:
                for target in fabric.targets:
                    yield from judge_on_fabric(target, result)

    for ratio_target in RATIO_TARGETS.get(link.name, ()):
        yield from judge_ratios(ratio_target, results)

    bound_by_memory = [each for each in results if 25 * MIB <= each.row.bytes <= 128 * MIB]
    yield from judge_over("Over the limit, 25 MiB to 128 MiB", Role.LIMIT, LIMIT_TOLERANCE, bound_by_memory)
    yield from judge_over("Over the best other algorithm", Role.FORCED, FORCED_TOLERANCE, results)

    for small in (each for each in results if each.row.bytes == GROWTH_FROM):
        alike = [
            each
            for each in results
            if each.race is small.race and each.row.collective == small.row.collective
        ]
        if alike[-1] is not small:
            yield from judge_growth(small, alike[-1])
