"""Turns each kind of JSON report into pictures."""

import json
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from peers.rows import TITLES, format_size

from .pictures import Chart, Matrix, Picture

Report = dict[str, Any]

JSON_FORMAT = 1
FILE_BYTES_MAX = 256 << 20
PANELS_MAX = 48
COMMANDS = ["bench/compare", "plait bench COLLECTIVE", "plait bench scale", "plait bench qp", "plait check"]


class ReportError(Exception):
    """The file cannot be drawn. The message is for the user."""


def size_chart(title: str, y_label: str, *, is_linear: bool = True) -> Chart:
    return Chart(title, "Size", y_label, x_is_bytes=True, is_linear=is_linear)


def of_comparison(report: Report) -> Iterator[Picture]:
    entrants = {each["name"]: each for race in report["races"] for each in race["entrants"]}
    limits = {each["title"] for each in entrants.values() if each["role"] == "limit"}
    charts: dict[str, Chart] = {}
    times: dict[str, Chart] = {}
    for row in report["results"]:
        title = f"{TITLES[row['collective']]}, {row['ranks']} ranks"
        chart = charts.setdefault(title, size_chart(title, "Bandwidth: size over time (GB/s)"))
        time = times.setdefault(title, size_chart(title, "Time of a call (µs)", is_linear=False))
        chart.bounds = time.bounds = limits
        for name, seconds in row["seconds"].items():
            time.add(entrants[name]["title"], row["bytes"], seconds and seconds * 1e6)
            chart.add(entrants[name]["title"], row["bytes"], seconds and row["bytes"] / seconds / 1e9)

    is_emulated = any(race["device"] for race in report["races"])
    place = f"Soft-RoCE under emulation ({report['link']})" if is_emulated else f"one host ({report['link']})"
    yield Picture("bandwidth", f"Bandwidth by size on {place}\n{report['processor']}", list(charts.values()))
    # Small sizes have no bandwidth to see.
    yield Picture("time", f"Time by size on {place}\n{report['processor']}", list(times.values()))


def of_collective(report: Report) -> Iterator[Picture]:
    charts: dict[str, Chart] = {}
    for row in report["results"]:
        words = [row["type"], row["redop"], f"root {row['root']}"]
        title = ", ".join(word for word in words if word not in ("none", "root -1"))
        chart = charts.setdefault(title, size_chart(title, "Bus bandwidth (GB/s)"))
        for line in ("out of place", "in place"):
            measurement = row[line.replace(" ", "_")]
            chart.add(line, row["size"], measurement and measurement["busbw"])

    title = f"{report['collective']} on {report['ranks']} ranks"
    yield Picture("bandwidth", title, list(charts.values()))
    if speeds := report.get("learned_bytes_per_second"):
        ranks = [str(rank) for rank in range(len(speeds))]
        yield Picture("links", f"Speeds learned by {title}", [matrix_of("", ranks, speeds)])


def matrix_of(title: str, ranks: list[str], bytes_per_second: list[list[float | None]]) -> Matrix:
    if [len(row) for row in bytes_per_second] != [len(ranks)] * len(ranks):
        raise ValueError("a matrix is not square")
    rates = [[math.nan if rate is None else rate * 8 / 1e6 for rate in row] for row in bytes_per_second]
    return Matrix(title, ranks, rates)


def of_check(report: Report) -> Iterator[Picture]:
    ranks = [f"{each['rank']} on {each['host']}" for each in report["ranks"]]
    matrices = []
    for sheet in report["matrices"]:
        matrices.append(matrix_of(f"Over {sheet['name']}", ranks, sheet["bytes_per_second"]))
        matrices[-1].troubles = {
            (sender, receiver): str(trouble)
            for sender in range(len(ranks))
            for receiver in range(len(ranks))
            if (trouble := sheet["trouble"][sender][receiver])
        }

    kinds = ", ".join(dict.fromkeys(fault["kind"] for fault in report["faults"]))
    yield Picture(
        "links", f"plait check: unhealthy ({kinds})" if kinds else "plait check: no fault", matrices
    )


def of_scale(report: Report) -> Iterator[Picture]:
    qps = Chart("QPs", "Ranks", "Peak QPs of a rank")
    first = Chart("Set-up", "Ranks", "First call, with its connects (virtual ms)")
    later = Chart("Steady state", "Ranks", "A later call (virtual ms)")
    for row in report["results"]:
        if not row["error"]:
            line = "no budget" if row["budget"] is None else f"budget {row['budget']}"
            qps.add(line, row["ranks"], row["peak_qps"])
            first.add(line, row["ranks"], row["first_virtual_us"] / 1e3)
            later.add(line, row["ranks"], row["later_virtual_us"] and row["later_virtual_us"] / 1e3)

    size = format_size(report["size"])
    title = f"Simulated {report['collective']}, size {size}, profile {report['profile']}"
    yield Picture("scale", title, [qps, first, later])


def of_connections(report: Report) -> Iterator[Picture]:
    rows = report["results"]
    title = f"Connections over {report['transport']}"
    is_latency = report["test"] == "latency"
    key = "t_typical" if is_latency else "BW_average"
    label = "Typical latency (µs)" if is_latency else f"Bandwidth ({report['bandwidth_unit']})"
    sizes = {row["MsgSize"] for row in rows}

    if len(sizes) > 1:
        by_size = size_chart("", label, is_linear=not is_latency)
        for row in rows:
            by_size.add(f"{row['connections']} {row['policy']}", row["MsgSize"], row[key])
        yield Picture("latency" if is_latency else "bandwidth", title, [by_size])

    qps = Chart("QPs", "Connections", "QPs in the kernel")
    setup = Chart("Set-up", "Connections", "Time to connect all (ms)")
    speed = Chart(f"Messages of {format_size(max(sizes, default=0))}", "Connections", label)
    for row in rows:
        if row["MsgSize"] == max(sizes):
            qps.add(row["policy"], row["connections"], row["kernel_qps"] or None)
            setup.add(row["policy"], row["connections"], row["setup_ms"])
            speed.add(row["policy"], row["connections"], row[key])
    yield Picture("connections", title, [qps, setup, speed])


READERS: dict[str, Callable[[Report], Iterator[Picture]]] = {
    "bench/compare": of_comparison,
    "plait bench scale": of_scale,
    "plait bench qp": of_connections,
    "plait check": of_check,
}


def load(file: Path) -> Report:
    with file.open("rb") as stream:
        content = stream.read(FILE_BYTES_MAX + 1)
    if len(content) > FILE_BYTES_MAX:
        raise ReportError(f"it has over {format_size(FILE_BYTES_MAX)}, which no report does.")
    try:
        report = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ReportError(f"it is not JSON: {error}. `-J FILE` or `--json FILE` writes a report.") from error

    if not isinstance(report, dict) or not isinstance(report.get("command"), str):
        raise ReportError('it has no "command", so it is not one of Plait\'s reports.')
    if report.get("format") != JSON_FORMAT:
        raise ReportError(f"its format is {report.get('format')!r}, and this version reads {JSON_FORMAT}.")
    return report


def has_figures(panel: Chart | Matrix) -> bool:
    return bool(panel.lines if isinstance(panel, Chart) else panel.known() or panel.troubles)


def read_report(file: Path) -> list[Picture]:
    report = load(file)
    command = report["command"]
    reader = of_collective if command == f"plait bench {report.get('collective')}" else READERS.get(command)
    if not reader:
        raise ReportError(f"it is from {command!r}. There are pictures for {', '.join(COMMANDS)}.")

    try:
        pictures = list(reader(report))
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise ReportError(f"it is not as {command} writes it: {error!r}.") from error

    for picture in pictures:
        picture.panels = [panel for panel in picture.panels if has_figures(panel)]
        if len(picture.panels) > PANELS_MAX:
            raise ReportError(f"it needs {len(picture.panels)} panels, and a picture has up to {PANELS_MAX}.")
        if report.get("ok") is False and not report.get("faults"):
            picture.title += " (THE RUN FAILED)"
    if not any(picture.panels for picture in pictures):
        raise ReportError("it has no figures to draw.")
    return [picture for picture in pictures if picture.panels]
