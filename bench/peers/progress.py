"""The line of tools/progress.h: how far a long run has come, on a terminal only."""

import contextlib
import os
import sys
from collections.abc import Iterator

BAR_WIDTH = 20
USUAL_COLUMNS = 80
ERASE_REST_OF_LINE = "\033[K"
# In a guest stderr is a pipe, wherever it ends.
COLUMNS_VARIABLE = "BENCH_PROGRESS_COLUMNS"


def terminal_columns() -> int:
    """0 if stderr cannot redraw a line."""
    if COLUMNS_VARIABLE in os.environ:
        return int(os.environ[COLUMNS_VARIABLE])
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        return 0
    return os.get_terminal_size(sys.stderr.fileno()).columns or USUAL_COLUMNS


def enclosed_environment() -> dict[str, str]:
    """For a process whose stderr is relayed to ours."""
    return os.environ | {COLUMNS_VARIABLE: str(terminal_columns())}


@contextlib.contextmanager
def progress(done: int, total: int, text: str) -> Iterator[None]:
    """Shows that `done` of `total` steps are over, while the one that the text names runs."""
    columns = terminal_columns()
    if not columns:
        yield
        return

    line = f"[{'#' * (BAR_WIDTH * done // total):.<{BAR_WIDTH}}] {done}/{total} {text}"
    print(f"\r{line[: columns - 1]}{ERASE_REST_OF_LINE}", end="\r", file=sys.stderr, flush=True)
    try:
        yield
    finally:
        print(f"\r{ERASE_REST_OF_LINE}", end="", file=sys.stderr, flush=True)
