"""Turns the draws into figures, judges them, and prints both."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from peers.text import describe_processor, format_table

from .plan import (
    BYTES,
    FIXED_ALLREDUCES,
    FIXED_BROADCASTS,
    HOSTS,
    LEARNING_CALLS,
    PARTS,
    PEERS,
    TIMED_CALLS,
    Draw,
    Run,
)

RECOVERED_FACTOR = 1.5
RECOVERED_CALLS = 3


@dataclass(frozen=True)
class Value:
    number: float
    is_lower_bound: bool = False

    def __str__(self) -> str:
        return ("over " if self.is_lower_bound else "") + f"{self.number:.3g}"


Reading = Callable[[Draw], Value | None]


@dataclass(frozen=True)
class Measure:
    title: str
    part: str
    read: Reading
    is_ratio: bool = False  # More is then better.
    target: float | None = None
    holds_on_every_draw: bool = False


def time_of(run: Run | None) -> Value | None:
    return Value(seconds, run.is_lower_bound()) if run and (seconds := run.seconds()) else None


def of_adaptive(read: Callable[[Run], float]) -> Reading:
    """A job that did not finish counts as endlessly slow."""

    def reading(draw: Draw) -> Value | None:
        run = draw.runs.get("adaptive")
        return Value(math.inf if run.over or run.failure else read(run)) if run else None

    return reading


own_time = of_adaptive(lambda run: statistics.median(run.timed))
learning_time = of_adaptive(lambda run: sum(run.untimed))


def against(*rivals: str) -> Reading:
    """How many times as fast as the best of them, if all were run."""

    def reading(draw: Draw) -> Value | None:
        own = own_time(draw)
        times = [time for name in rivals if (time := time_of(draw.runs.get(name)))]
        if not own or not times or not draw.runs.keys() >= set(rivals):
            return None
        best = min(times, key=lambda time: time.number)
        return Value(best.number / own.number, best.is_lower_bound)

    return reading


def after_redraw(read: Callable[[Run], float]) -> Reading:
    return lambda draw: of_adaptive(read)(draw) if draw.is_redrawn else None


def settled_time(run: Run) -> float:
    return statistics.median(run.after_redraw[-TIMED_CALLS:])


def calls_to_recover(run: Run) -> int:
    """The calls before the first few in a row that are near the time at which the job settles."""
    is_near = [seconds <= RECOVERED_FACTOR * settled_time(run) for seconds in run.after_redraw]
    starts = range(len(is_near) - RECOVERED_CALLS + 1)
    return next((first for first in starts if all(is_near[first : first + RECOVERED_CALLS])), len(is_near))


def recovery_time(run: Run) -> float:
    return sum(run.after_redraw[: calls_to_recover(run)])


def ratio(
    part: str, title: str, rivals: Sequence[str], target: float | None = None, *, always: bool = False
) -> Measure:
    return Measure(f"{title} (times)", part, against(*rivals), True, target, always)


def learning(part: str, title: str) -> Measure:
    return Measure(f"{title}, {LEARNING_CALLS} calls of learning (s)", part, learning_time, False, 120, True)


MEASURES = (
    Measure("A, a broadcast (s)", "A", own_time),
    ratio("A", "A, against the best peer", PEERS, 2),
    ratio("A", "A, against a root that sends in turn", ["in-turn"], 2.5),
    ratio("A", "A, against a binomial tree", ["tree"], 1.3),
    ratio("A", "A, against tsengine", ["tsengine"], 1.3),
    ratio("A", "A, against the best fixed algorithm", FIXED_BROADCASTS, 0.85),
    learning("A", "A"),
    Measure("B, a broadcast (s)", "B", own_time, target=1.5, holds_on_every_draw=True),
    ratio("B", "B, against the best peer", PEERS, 2, always=True),
    ratio("B", "B, against the best fixed algorithm", FIXED_BROADCASTS, 2),
    learning("B", "B"),
    Measure("B, an all-reduce (s)", "allreduce", own_time),
    ratio("allreduce", "B, all-reduce against the best fixed algorithm", FIXED_ALLREDUCES, 1.5),
    learning("allreduce", "B, all-reduce"),
    Measure("B drawn again, calls to recover", "B", after_redraw(calls_to_recover)),
    Measure("B drawn again, those calls in all (s)", "B", after_redraw(recovery_time)),
    Measure("B drawn again, a broadcast at the end (s)", "B", after_redraw(settled_time)),
    Measure("Even links, a broadcast (s)", "even", own_time),
    ratio("even", "Even links, against the best fixed algorithm", FIXED_BROADCASTS),
    Measure("A late rank, a reduce from its arrival (s)", "late", own_time),
    ratio("late", "A late rank, against tsengine", ["tsengine"]),
    ratio("late", "A late rank, against auto", ["auto"]),
)


@dataclass(frozen=True)
class Figure:
    measure: str
    draws: int
    median: Value
    worst: Value
    target: str
    verdict: str


def median_of(values: list[Value]) -> Value:
    """A bound below the middle may hide a value above it."""
    ordered = sorted(values, key=lambda value: value.number)
    is_bound = any(value.is_lower_bound for value in ordered[: len(ordered) // 2 + 1])
    return Value(statistics.median(value.number for value in ordered), is_bound)


def judge(measure: Measure, values: list[Value]) -> Figure:
    median = median_of(values)
    worst = (min if measure.is_ratio else max)(values, key=lambda value: value.number)
    target = verdict = ""
    if measure.target is not None:
        judged = worst if measure.holds_on_every_draw else median
        is_met = judged.number >= measure.target if measure.is_ratio else judged.number <= measure.target
        target = f"{'at least' if measure.is_ratio else 'at most'} {measure.target:g}"
        target += ", on every draw" if measure.holds_on_every_draw else ""
        verdict = "met" if is_met else "raise --limit" if judged.is_lower_bound else "MISSED"
    return Figure(measure.title, len(values), median, worst, target, verdict)


def figures_of(draws: list[Draw]) -> list[Figure]:
    return [
        judge(measure, values)
        for measure in MEASURES
        if (
            values := [value for draw in draws if draw.part == measure.part and (value := measure.read(draw))]
        )
    ]


def is_cut_short(run: Run) -> bool:
    return run.stopped_early or bool(run.over and run.untimed)


def cell(run: Run | None) -> str:
    if not run:
        return "not run"
    return "failed" if run.failure else str(time_of(run)) + ("*" if is_cut_short(run) else "")


def part_table(draws: list[Draw]) -> list[str]:
    names = dict.fromkeys(name for draw in draws for name in draw.runs)
    rows = [["Seed", *names], *([str(draw.seed), *(cell(draw.runs.get(n)) for n in names)] for draw in draws)]
    return [f"{PARTS[draws[0].part].title}, in seconds:", "", *format_table(rows), ""]


def markdown(draws: list[Draw]) -> str:
    lines = [f"{BYTES // 1024} KiB on {HOSTS} hosts, on Soft-RoCE, emulated on {describe_processor()}.", ""]
    for part in dict.fromkeys(draw.part for draw in draws):
        lines += part_table([draw for draw in draws if draw.part == part])
    if any(is_cut_short(run) for draw in draws for run in draw.runs.values()):
        lines += [
            "* The fastest call of a program that was stopped: over the limit, or far behind its kind.",
            "",
        ]

    if rows := [list(map(str, vars(figure).values())) for figure in figures_of(draws)]:
        lines += format_table([["adaptive", "Draws", "Median", "Worst", "Target", "Verdict"], *rows])
    return "\n".join(lines)
