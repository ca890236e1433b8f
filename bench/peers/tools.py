"""Runs the tools that prepare a comparison."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from .progress import enclosed_environment

REPOSITORY = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "plait"


class CompareError(Exception):
    """The comparison cannot go on. The message is for the user."""


def run(*command: str | Path, seconds: int = 1800) -> str:
    """Returns the command's output. Its errors go to the user."""
    try:
        return subprocess.run(command, check=True, timeout=seconds, stdout=subprocess.PIPE, text=True).stdout
    except (OSError, subprocess.SubprocessError) as error:
        raise CompareError(str(error)) from error


def run_enclosed(enclosure: list[str], module: str, file: Path) -> None:
    """Runs a module of bench/ in a guest or namespace. `file` brings its work, and takes back the results."""
    command = [*enclosure, sys.executable, "-m", module, str(file)]
    with subprocess.Popen(command, cwd=REPOSITORY / "bench", env=enclosed_environment()) as process:
        try:
            if process.wait() != 0:
                raise CompareError(f"the rounds could not be run in {command[0]}.")
        finally:
            process.terminate()


def script_function(*call: str | Path) -> None:
    """Calls one of the functions that the scripts share."""
    run("bash", "-c", 'source "$1"; "${@:2}"', "compare", REPOSITORY / "scripts/support/common.sh", *call)


def exit_on_signals() -> None:
    """Makes the first signal unwind the stack, so that children are ended and folders removed."""
    numbers = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)

    def unwind(received: int, _frame: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)
        sys.exit(128 + received)

    for number in numbers:
        signal.signal(number, unwind)
