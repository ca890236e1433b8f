"""Prints the man page of the `plait` command that is given, from its own help and its table of settings."""

import re
import subprocess
import sys
from collections.abc import Iterator

WRITTEN = "2026-12-30"
ENDING = """\
.SH EXIT STATUS
.TP
0
Success.
.TP
1
A call failed, a result was wrong, or a check found a fault.
.TP
2
A bad flag, value, setting or file.
.PP
.B plait run
exits with the status of the first rank that fails.
.SH EXAMPLES
.EX
plait info
plait run \\-n 4 plait bench allreduce \\-b 8 \\-e 128M \\-f 4
srun \\-N 8 plait check
.EE
.SH SEE ALSO
.BR ibv_devinfo (1),
.BR rdma (8),
and the manual in the docs folder of Plait's source."""


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=60).stdout


def roff(text: str) -> str:
    escaped = " ".join(text.split()).replace("\\", "\\e").replace("-", "\\-")
    return "\\&" + re.sub(r"`([^`]*)`", r"\\fB\1\\fP", escaped)


def entries(listing: str) -> list[tuple[str, str]]:
    """An entry starts near the margin, and its text follows two spaces or a line break."""
    found = re.split(r"\n {2,6}(?=\S)", listing)[1:]
    return [(term, text) for term, text in (re.split(r"\s{2,}", entry, maxsplit=1) for entry in found)]


def tagged(pairs: list[tuple[str, str]]) -> Iterator[str]:
    for term, text in pairs:
        yield from (".TP", f"\\fB{roff(term)}\\fP", roff(text))


def describe(plait: str, words: list[str], first_with: dict[str, str]) -> Iterator[str]:
    """A section for the command, then those of the commands under it."""
    usage, description, *listings = output_of(plait, *words, "--help").split("\n\n")
    name = " ".join(["plait", *words])
    first = first_with.setdefault(description + listings[0], name)

    # The collectives' benchmarks all have the same flags.
    if first != name:
        return

    synopsis = roff(usage.removeprefix("Usage: "))
    yield from (f".SS {synopsis}",) if words else (".SH SYNOPSIS", synopsis, ".SH DESCRIPTION")
    yield roff(description)
    for listing in listings:
        yield from tagged([entry for entry in entries(listing) if not words or entry[0] != "-h, --help"])

    if listings[0].startswith("Commands:"):
        for command, _ in entries(listings[0]):
            yield from describe(plait, [*words, command], first_with)


def settings(plait: str) -> list[tuple[str, str]]:
    rows = [row.strip("| ").split(" | ") for row in output_of(plait, "info", "--markdown").splitlines()[2:]]
    return [
        (name.strip("`"), f"{meaning} Allowed: {allowed}. Default: {default}.")
        for name, default, allowed, _, meaning in rows
    ]


def page(plait: str) -> Iterator[str]:
    yield f'.TH PLAIT 1 {WRITTEN} "{output_of(plait, "--version").strip()}"'
    yield from (".SH NAME", "plait \\- start, measure and diagnose jobs that use Plait")
    yield from describe(plait, [], {})
    yield ".SH ENVIRONMENT"
    yield from tagged(settings(plait))
    yield ENDING


if __name__ == "__main__":
    print("\n".join(page(sys.argv[1])))
