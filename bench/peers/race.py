"""Runs the rounds. As `python3 -m peers.race FILE` it does so inside the guest or network namespace."""

import contextlib
import json
import os
import pickle
import select
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import IO

from .plan import Entrant, Race, Role, Sample
from .progress import progress
from .rows import WITH_PARTS
from .tools import exit_on_signals

GRACE_SECONDS = 15
PACKET_BYTES_MAX = 4096
PRUNE_AFTER_ROUNDS = 2
PRUNE_FACTOR = 1.25


class RunError(Exception):
    """A program is out of the race. The arguments are a word or two for the table, and the details."""


def end(process: subprocess.Popen[bytes]) -> None:
    """Asks first, so that a launcher can end its ranks and remove their shared memory."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        if process.poll() is None:
            os.killpg(process.pid, number)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(GRACE_SECONDS)


def wait_for(process: subprocess.Popen[bytes], deadline: float) -> int:
    """Popen.wait with a timeout wakes up every 50 ms, on a CPU that a rank is using."""
    descriptor = os.pidfd_open(process.pid)
    ended, _, _ = select.select([descriptor], [], [], max(0, deadline - time.monotonic()))
    os.close(descriptor)
    if not ended:
        raise TimeoutError
    return process.wait()


def launch(entrant: Entrant, seconds: int, output: IO[bytes]) -> bool:
    """Returns whether every process succeeded."""
    deadline = time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as cleanup:
        environment = os.environ | entrant.environment | {"COMPARE_FOLDER": folder, "TMPDIR": folder}
        processes = []
        for command in entrant.commands:
            process = subprocess.Popen(
                command + [str(word) for row in entrant.rows for word in row],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            cleanup.callback(end, process)
            processes.append(process)
        return all(wait_for(process, deadline) == 0 for process in processes)


def packets_sent(race: Race) -> int:
    counters = Path("/sys/class/infiniband").glob(f"{race.device}/ports/1/hw_counters/sent_pkts")
    return sum(int(counter.read_text()) for counter in counters)


def least_bytes_sent(sample: Sample) -> int:
    """By all ranks in one call. Half of a buffer of parts may stay where it is."""
    return sample.bytes // 2 if sample.collective in WITH_PARTS else sample.bytes


def run_once(race: Race, entrant: Entrant) -> None:
    packets_before = packets_sent(race) if race.device else 0
    with tempfile.TemporaryFile() as output:
        try:
            failure = "" if launch(entrant, race.limit_seconds, output) else "failed"
        except TimeoutError:
            failure = f"over {race.limit_seconds} s"
        output.seek(0)
        text = output.read().decode(errors="replace")
    if failure:
        raise RunError(failure, text)

    samples = [Sample(**json.loads(line)) for line in text.splitlines() if line.startswith('{"collective"')]
    if [(sample.collective, sample.bytes) for sample in samples] != entrant.rows:
        raise RunError("failed", f"It did not report every row.\n{text}")

    # A library that quietly took shared memory would win.
    packets_needed = sum(each.calls * max(1, least_bytes_sent(each) // PACKET_BYTES_MAX) for each in samples)
    if race.device and packets_sent(race) - packets_before < packets_needed:
        raise RunError("failed", f"Too few packets left {race.device}, so the data took another way.\n{text}")

    # A collective that lacks the forced algorithm has made its own choice.
    if entrant.role == Role.FORCED:
        samples = [sample for sample in samples if sample.algorithm == entrant.environment["PLAIT_ALGO"]]
    entrant.samples += samples
    entrant.rows = [row for row in entrant.rows if entrant.samples_of(row)]


def prune(rivals: list[Entrant]) -> None:
    """Takes a row from a program whose best round is well behind a rival's worst."""
    for entrant in rivals:
        entrant.rows = [
            row
            for row in entrant.rows
            if not entrant.failure
            and min(entrant.times(row))
            <= PRUNE_FACTOR * min(max(times) for rival in rivals if (times := rival.times(row)))
        ]


def run_rounds(race: Race) -> None:
    for number in range(race.rounds):
        # The order turns, so that no program always runs first.
        first = number % len(race.entrants)
        order = race.entrants[first:] + race.entrants[:first]
        for done, entrant in enumerate(order, number * len(order)):
            if entrant.failure or not entrant.rows:
                continue
            text = f"round {number + 1} of {race.rounds} on {race.ranks} ranks: {entrant.title}"
            try:
                with progress(done, race.rounds * len(order), text):
                    run_once(race, entrant)
            except RunError as error:
                entrant.failure, entrant.output = error.args
                print(f"{entrant.title}: {entrant.failure}\n{entrant.output}", file=sys.stderr, flush=True)

        if race.prunes and number + 1 >= PRUNE_AFTER_ROUNDS:
            for role in (Role.PEER, Role.LIMIT, Role.FORCED):
                prune(race.in_role(role))


def main(file: Path) -> None:
    race = pickle.loads(file.read_bytes())
    if race.preparation:
        subprocess.run(race.preparation, check=True)
    run_rounds(race)
    file.write_bytes(pickle.dumps(race))


if __name__ == "__main__":
    exit_on_signals()
    main(Path(sys.argv[1]))
