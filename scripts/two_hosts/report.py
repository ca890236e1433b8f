"""The report, as Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .parts import comparisons
from .running import FAILED, NOT_RUN, PASSED, Result

FORMAT = 1


def tally(results: list[Result]) -> str:
    verdicts = [result.verdict for result in results]
    return ", ".join(f"{verdicts.count(each)} {each.lower()}" for each in (PASSED, FAILED, NOT_RUN))


def fenced(text: str) -> str:
    """No text can end the block, or act on a terminal."""
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    printable = "".join(letter if letter.isprintable() or letter in "\n\t" else "?" for letter in text)
    return f"{fence}\n{printable.rstrip()}\n{fence}\n"


def table(headings: list[str], rows: list[list[str]]) -> Iterator[str]:
    for row in [headings, ["---"] * len(headings), *rows]:
        yield "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"
    yield ""


def comparison_rows(results: list[Result], *, quick: bool) -> Iterator[list[str]]:
    figures = {result.name: result.figure for result in results}
    for each in comparisons(quick=quick):
        ours, theirs = (figures.get(f"perftest/{each.name}/{name}") for name in ("plait", each.perftest))
        ratio = f"{float(ours) / float(theirs):.2f}" if ours and theirs and float(theirs) else "-"
        yield [each.title, ours or "-", f"{theirs or '-'} (`{each.perftest}`)", ratio]


def markdown(results: list[Result], started: str, *, quick: bool) -> str:
    lines = [
        "# Plait on two hosts\n",
        f"From scripts/first-hosts{' --quick' if quick else ''}, format {FORMAT}, started {started}.\n",
        f"**{tally(results)}**\n",
        *table(
            ["Part", "Verdict", "Seconds", "Remark"],
            [[each.name, each.verdict, f"{each.seconds:.1f}", each.remark] for each in results],
        ),
        "## Beside perftest\n\nOne run each, with one QP.\n",
        *table(["Measure", "Plait", "perftest", "Ratio"], list(comparison_rows(results, quick=quick))),
    ]
    for result in results:
        if result.outcomes:
            lines.append(f"## {result.name}: {result.verdict}\n")
        for index, outcome in enumerate(result.outcomes):
            lines.append(f"{'Second' if index else 'First'} host, {outcome.ending}:\n")
            lines.append(fenced(f"$ {outcome.command}\n{outcome.output}"))
    return "\n".join(lines)
