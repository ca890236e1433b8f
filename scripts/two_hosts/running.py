"""Runs one part, in step with the other host."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from .line import Line
from .parts import ADDRESS, FROZEN, OUT_OF_TIME, PORT, Part

GRACE_SECONDS = 30  # For one end, once the other is over.
POLL_SECONDS = 0.05
OUTPUT_BYTES_MAX = 1 << 15
PASSED, FAILED, NOT_RUN = "passed", "FAILED", "not run"


@dataclass(frozen=True)
class Outcome:
    """Of one host."""

    command: str
    ending: str
    output: str


@dataclass(frozen=True)
class Result:
    name: str
    verdict: str
    remark: str = ""
    seconds: float = 0
    figure: str | None = None
    outcomes: list[Outcome] = field(default_factory=list)


def read_ends(file: IO[bytes]) -> str:
    size = os.fstat(file.fileno()).st_size
    half = OUTPUT_BYTES_MAX // 2
    content = os.pread(file.fileno(), OUTPUT_BYTES_MAX, 0)
    if size > OUTPUT_BYTES_MAX:
        content = content[:half] + b"\n[...]\n" + os.pread(file.fileno(), half, size - half)
    return content.decode(errors="replace")


def ending_of(process: subprocess.Popen[bytes]) -> str | None:
    """Leaves the process unreaped, so that its group can still be named."""
    state = os.waitid(os.P_PID, process.pid, os.WEXITED | os.WSTOPPED | os.WNOHANG | os.WNOWAIT)
    if not state:
        return None
    if state.si_code == os.CLD_STOPPED:
        return FROZEN
    return f"{'status' if state.si_code == os.CLD_EXITED else 'signal'} {state.si_status}"


def end(process: subprocess.Popen[bytes]) -> None:
    os.killpg(process.pid, signal.SIGKILL)
    # A process can be stuck in a driver.
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(GRACE_SECONDS)


def await_listener(process: subprocess.Popen[bytes], port: int) -> None:
    """perftest takes its first caller for the client, so calling would not do."""
    deadline = time.monotonic() + GRACE_SECONDS
    while not ending_of(process) and time.monotonic() < deadline:
        if any(
            re.search(f":{port:04X} 0+:0000 0A", table.read_text())
            for table in Path("/proc/net").glob("tcp*")
        ):
            return
        time.sleep(POLL_SECONDS)


def judge(part: Part, outcomes: list[Outcome], seconds: float) -> Result:
    problems = [
        f"{which} host: {outcome.ending}, not {wanted}"
        for which, outcome, wanted in zip(("first", "second"), outcomes, part.endings)  # noqa: B905
        if outcome.ending != wanted
    ]
    evidence = re.search(part.evidence, "\n".join(each.output for each in outcomes), re.MULTILINE)
    if problems or not evidence:
        remark = "; ".join(problems) or f"the output lacks `{part.evidence}`"
        return Result(part.name, FAILED, remark, seconds, None, outcomes)
    return Result(part.name, PASSED, "", seconds, evidence[1] if evidence.groups() else None, outcomes)


class Runner:
    def __init__(self, line: Line, limit_seconds: int) -> None:
        self.line = line
        self.limit_seconds = limit_seconds
        self.patience = limit_seconds + 3 * GRACE_SECONDS

    def settings(self, part: Part, port: int) -> dict[str, str]:
        # With auto, a job would pass over TCP or shared memory.
        settings = {} if part.name.startswith("host/") else {"PLAIT_TRANSPORT": "rc"}
        if part.is_joint:
            address = self.line.first_address
            settings |= {
                "PLAIT_RANK": "0" if self.line.is_first else "1",
                "PLAIT_SIZE": "2",
                "PLAIT_ROOT": f"[{address}]:{port}" if ":" in address else f"{address}:{port}",
                "PLAIT_TIMEOUT": str(max(1, self.limit_seconds // 2)),
            }
        return settings | part.settings

    def await_ending(self, part: Part, process: subprocess.Popen[bytes]) -> tuple[str, Any]:
        """Also returns the other host's outcome, if that came first."""
        deadline = time.monotonic() + self.limit_seconds
        theirs = None
        while not (ending := ending_of(process)) and time.monotonic() < deadline:
            if self.line.has_message(POLL_SECONDS) and theirs:
                self.line.receive(GRACE_SECONDS)  # It waits for us, so it has hung up.
            elif self.line.has_message(0):
                theirs = self.line.receive(GRACE_SECONDS)
                if part.is_joint:
                    deadline = min(deadline, time.monotonic() + GRACE_SECONDS)
        return ending or OUT_OF_TIME, theirs

    def run_both(self, part: Part, port: int) -> list[Outcome]:
        line = self.line
        command = [{PORT: str(port), ADDRESS: line.first_address}.get(word, word) for word in part.command]
        settings = self.settings(part, port)
        environment = os.environ | settings | ({"PLAIT_TOKEN": line.job_token} if part.is_joint else {})
        shown = shlex.join([*map("=".join, settings.items()), *command])

        if not line.is_first:
            line.receive(self.patience)
        with tempfile.TemporaryFile() as output, contextlib.ExitStack() as cleanup:
            process = subprocess.Popen(
                command,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            cleanup.callback(end, process)
            if line.is_first and part.client_needs_server:
                await_listener(process, port)
            if line.is_first:
                line.send("started")

            # A frozen process stays until the other has noticed it.
            ending, theirs = self.await_ending(part, process)
            ours = Outcome(shown, ending, read_ends(output).replace(line.job_token, "(hidden)"))
            line.send(vars(ours))
            other = Outcome(**(theirs or line.receive(self.patience)))
        return [ours, other] if line.is_first else [other, ours]

    def run(self, part: Part) -> Result:
        obstacle = part.obstacle or ("" if shutil.which(part.command[0]) else f"no {part.command[0]}")

        # Plait and perftest bind with SO_REUSEADDR, so they can take the port that this keeps from others.
        with socket.socket(self.line.connection.family) as reservation:
            reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            reservation.bind(("", 0))
            offer = {"port": reservation.getsockname()[1], "obstacle": obstacle}
            first, second = self.line.trade(offer, self.patience)
            for which, each in (("first", first), ("second", second)):
                if each["obstacle"]:
                    return Result(part.name, NOT_RUN, f"{which} host: {each['obstacle']}")

            start = time.monotonic()
            outcomes = self.run_both(part, int(first["port"]))
        return judge(part, outcomes, time.monotonic() - start)
