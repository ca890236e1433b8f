"""Turns finished races into Markdown and JSON."""

import statistics
from collections.abc import Callable
from dataclasses import asdict

from .links import Link
from .plan import Entrant, Race, Role
from .results import Result, results_of
from .rows import MIB, TITLES, format_size
from .targets import verdicts
from .text import describe_processor, format_table, format_time

JSON_FORMAT = 1

Figure = Callable[[Result], float | None]
FIGURES: dict[str, Figure] = {
    "Ratio": Result.ratio,
    "Over limit": lambda result: result.over(Role.LIMIT),
    "Over forced": lambda result: result.over(Role.FORCED),
}


def geometric_mean(figure: Figure, results: list[Result]) -> float | None:
    figures = [value for value in map(figure, results) if value]
    return statistics.geometric_mean(figures) if figures else None


def format_figure(figure: float | None) -> str:
    return f"{figure:.2f}" if figure else "-"


def time_cell(result: Result, entrant: Entrant) -> str:
    time = result.time(entrant)
    if not time:
        return entrant.failure or "-"

    rounds = entrant.times(result.row)
    text = format_time(time) + ("*" if len(rounds) < result.race.rounds else "")
    # Each job's QPs hash onto the paths anew, so the spread is part of the result.
    if result.link.fabric:
        return f"{text} ({format_time(min(rounds))} to {format_time(max(rounds))})"
    if entrant.role == Role.VARIANT and (cost := result.cost(entrant)):
        return f"{text} ({cost:.2f}x)"
    return text


def memory_cell(result: Result, entrant: Entrant) -> str:
    memory = result.extra_memory(entrant)
    return "-" if memory is None else f"{memory / MIB:.1f} MiB"


def program_columns(results: list[Result], cell: Callable[[Result, Entrant], str]) -> list[list[str]]:
    return [
        ["Size", *(format_size(result.row.bytes) for result in results)],
        *([each.title, *(cell(result, each) for result in results)] for each in results[0].race.entrants),
    ]


def figure_columns(results: list[Result]) -> list[list[str]]:
    # A fabric's programs are mostly Plait's own, so its targets take the place of the ratio.
    if results[0].link.fabric:
        return []
    return [
        ["Choice", *(result.choice() or "-" for result in results)],
        *([title, *(format_figure(figure(each)) for each in results)] for title, figure in FIGURES.items()),
    ]


def table(results: list[Result], columns: list[list[str]]) -> list[str]:
    if len({result.row.collective for result in results}) > 1:
        columns = [["Collective", *(TITLES[result.row.collective] for result in results)], *columns]
    filled = [column for column in columns if set(column[1:]) != {"-"}]
    return ["", *format_table([list(row) for row in zip(*filled, strict=True)]), ""]


def race_markdown(race: Race, link: Link, *, shows_memory: bool) -> str:
    results = results_of(race, link)
    collectives = list(dict.fromkeys(row.collective for row in race.rows))
    lines = [
        f"{TITLES[collectives[0]] if len(collectives) == 1 else 'Collectives'} of float32 {link.title}, "
        f"{race.ranks} ranks on {len(race.cpus)} CPUs: the time of a call, as the {link.statistic_name} of "
        f"{race.rounds} {'round' if race.rounds == 1 else 'rounds'}.",
        *table(results, program_columns(results, time_cell) + figure_columns(results)),
    ]
    if shows_memory:
        lines += ["A rank's peak memory so far, beyond its two buffers:"]
        lines += table(results, program_columns(results, memory_cell))
    return "\n".join(lines)


def describe_means(results: list[Result]) -> list[str]:
    lines = []
    if mean := geometric_mean(Result.ratio, results):
        lines.append(f"The ratio is the best peer's time over Plait's. Geometric mean: {mean:.2f}.")

    by_collective = [
        f"{title.lower()} {mean:.2f}"
        for name, title in TITLES.items()
        if (mean := geometric_mean(Result.ratio, [each for each in results if each.row.collective == name]))
    ]
    if len(by_collective) > 1:
        lines.append(f"By collective: {', '.join(by_collective)}.")

    costs: dict[str, list[float]] = {}
    for result in results:
        for entrant in result.race.in_role(Role.VARIANT):
            if cost := result.cost(entrant):
                costs.setdefault(entrant.name, []).append(cost)
    return lines + [
        f"`{name}` takes {statistics.geometric_mean(each):.2f} times Plait's time in the geometric mean."
        for name, each in costs.items()
    ]


def summary_markdown(races: list[Race], link: Link, *, judges: bool) -> str:
    results = [result for race in races for result in results_of(race, link)]
    lines = [] if link.fabric else describe_means(results)
    if judges:
        lines += [f"- {text}" for text in verdicts(link, results)]
    lines.append("")
    if any(
        0 < len(each.times(result.row)) < result.race.rounds
        for result in results
        for each in result.race.entrants
    ):
        lines.append("A time with * is of fewer rounds, since it was far from the best.")
    versions = dict.fromkeys(entrant.version for race in races for entrant in race.entrants)
    lines.append(f"Measured on {describe_processor()} with {', '.join(versions)}.")
    return "\n".join(lines)


def describe(result: Result) -> dict[str, object]:
    return {
        "collective": result.row.collective,
        "ranks": result.race.ranks,
        "bytes": result.row.bytes,
        "seconds": {entrant.name: result.time(entrant) for entrant in result.race.entrants},
        "extra_memory": {entrant.name: result.extra_memory(entrant) for entrant in result.race.entrants},
        "choice": result.choice() or None,
        **{title.lower().replace(" ", "_"): figure(result) for title, figure in FIGURES.items()},
    }


def report_json(races: list[Race], link: Link, *, judges: bool) -> dict[str, object]:
    results = [result for race in races for result in results_of(race, link)]
    return {
        "command": "bench/compare",
        "format": JSON_FORMAT,
        "link": link.name,
        "statistic": link.statistic_name,
        "processor": describe_processor(),
        "results": [describe(result) for result in results],
        "geometric_mean": geometric_mean(Result.ratio, results),
        "targets": list(verdicts(link, results)) if judges else [],
        "races": [asdict(race) for race in races],
    }
