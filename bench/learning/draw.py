"""Runs each program on its draws. As `python3 -m learning.draw FILE` it does so in the guest.

Starting a job under emulation takes longer than measuring it, so one job serves draw after draw."""

import contextlib
import pickle
import sys
import tempfile
import time
from pathlib import Path

from peers.links import FABRIC_COMMANDS
from peers.tools import exit_on_signals, run

from .job import Job, JobError, start_job
from .plan import (
    ARMS,
    CALLS_AFTER_REDRAW,
    HOSTS,
    LATE_SECONDS,
    PARTS,
    TIMED_CALLS,
    Draw,
    Kind,
    Run,
    Work,
)

LONG_LIMIT_SECONDS = 60  # For a program whose time is always wanted.
ADAPTING_SECONDS = 2  # What the first call on new rates may take beyond the limit.
RECOVERY_SECONDS = 15  # For a call that passed its limit to end, on even links.
WARM_UP_SECONDS = 1.5  # These two are for a program that learns nothing.
TIMED_SECONDS = 4
HOPELESS_FACTORS = (2, 1.5)  # After one call, and after more.


def set_rates(fabric: str, seed: int = 1, *options: str) -> list[list[int]]:
    text = run(FABRIC_COMMANDS / "pairs", fabric, "--seed", str(seed), *options)
    return [list(map(int, line.split())) for line in text.splitlines()]


def clear_links() -> None:
    """What a slow pair has queued would otherwise hold up the next run for many seconds."""
    set_rates("even", 1, "--drop")


def is_hopeless(draw: Draw, name: str, times: list[float]) -> bool:
    """Only the best of the fixed algorithms counts, and the best of the peers."""
    kind = ARMS[name].kind
    rivals = [result.seconds() for rival, result in draw.runs.items() if ARMS[rival].kind == kind]
    is_a_baseline_too = name == "tree" and draw.part == "A"
    return (
        kind in (Kind.FIXED, Kind.PEER)
        and not is_a_baseline_too
        and any(seconds and min(times) > HOPELESS_FACTORS[len(times) > 1] * seconds for seconds in rivals)
    )


def make_calls(job: Job, work: Work, draw: Draw, name: str, result: Run) -> None:
    arm, part = ARMS[name], PARTS[draw.part]
    learns = arm.kind == Kind.LEARNER
    is_limited = arm.kind in (Kind.FIXED, Kind.PEER)
    limit = work.limit_seconds if is_limited else LONG_LIMIT_SECONDS

    def call(times: list[float], lateness: float = 0) -> None:
        try:
            times.append(job.call(limit + (0 if result.untimed else ADAPTING_SECONDS), lateness))
        except TimeoutError:
            result.over = limit
            raise
        if work.is_verbose:
            print(f"  {name}, each rank:", *(f"{each:.2f}" for each in job.finishes), file=sys.stderr)

    if learns:
        job.tell_all("forget")
    draw.rates = set_rates(part.fabric, draw.seed)
    while len(result.untimed) < arm.learning_calls and (learns or sum(result.untimed) < WARM_UP_SECONDS):
        call(result.untimed)
        if is_hopeless(draw, name, result.untimed):
            result.stopped_early = True
            return

    while len(result.timed) < TIMED_CALLS and (learns or sum(result.timed) < TIMED_SECONDS):
        call(result.timed, LATE_SECONDS if part.has_late_rank else 0)

    if learns and draw.is_redrawn:
        set_rates(part.fabric, draw.seed + 1)
        for _ in range(CALLS_AFTER_REDRAW):
            call(result.after_redraw)


def record(work: Work, file: Path, draw: Draw, name: str, result: Run) -> None:
    draw.runs[name] = result
    draft = file.with_suffix(".new")
    draft.write_bytes(pickle.dumps(work))
    draft.replace(file)

    outcome = result.failure or f"{'over ' if result.is_lower_bound() else ''}{result.seconds():.3f} s a call"
    print(f"{time.strftime('%X')} {draw.part}, seed {draw.seed}, {name}: {outcome}", file=sys.stderr)


def recovers(job: Job) -> bool:
    clear_links()
    try:
        job.await_answers(time.monotonic() + RECOVERY_SECONDS)
    except (TimeoutError, JobError):
        return False
    return True


def run_job(work: Work, file: Path, name: str, left: list[Draw]) -> None:
    """Takes at least one draw from `left`, and more for as long as the job lasts."""
    arm = ARMS[name]
    clear_links()
    with tempfile.TemporaryFile() as output:
        try:
            with start_job(arm, work.commands[arm.library], PARTS[left[0].part].collective, output) as job:
                job.call(LONG_LIMIT_SECONDS)  # It connects.
                while left:
                    result = Run()
                    with contextlib.suppress(TimeoutError):
                        make_calls(job, work, left[0], name, result)
                    record(work, file, left.pop(0), name, result)
                    if result.over and left and not recovers(job):
                        return
        except (JobError, TimeoutError) as error:
            output.seek(0)
            print(output.read().decode(errors="replace"), end="", file=sys.stderr)
            record(work, file, left.pop(0), name, Run(failure=str(error) or "it did not connect"))


def main(file: Path) -> None:
    work: Work = pickle.loads(file.read_bytes())
    jobs: dict[tuple[str, str], list[Draw]] = {}
    for draw in work.draws:
        for name in PARTS[draw.part].arms:
            if name in work.arms:
                jobs.setdefault((PARTS[draw.part].collective, name), []).append(draw)

    run(FABRIC_COMMANDS / "hosts", str(HOSTS))
    for (_, name), left in jobs.items():
        while left:
            run_job(work, file, name, left)


if __name__ == "__main__":
    exit_on_signals()
    main(Path(sys.argv[1]))
