#!/usr/bin/env python3
"""Usage: test_progress.py PLAIT. Long runs draw a line on a terminal, erase it, and write none to a pipe."""

import contextlib
import os
import pty
import re
import subprocess
import sys
import termios
import unittest
from pathlib import Path

PLAIT = sys.argv.pop(1)
REPOSITORY = Path(__file__).resolve().parents[2]
ENVIRONMENT = os.environ | {
    "TERM": "xterm",
    "PLAIT_TRANSPORT": "shm",
    "PYTHONPATH": str(REPOSITORY / "bench"),
}
STEPS = """from peers.progress import progress
for done in range(3):
    with progress(done, 3, "x" * 200):
        pass
    print("row", flush=True)"""
# As in a guest, the steps' stderr is a pipe that leads to ours.
RELAYED_STEPS = f"""import os, subprocess, sys
from peers.progress import enclosed_environment
os.write(2, subprocess.check_output([sys.executable, "-c", {STEPS!r}], stderr=subprocess.STDOUT,
                                    env=enclosed_environment()))"""
SHELL_STEPS = 'source "$0"; for done in 0 1 2; do progress $done 3 "$1"; progress; echo row; done'


def bench(arguments):
    return [PLAIT, "bench", *arguments.split()]


def on_two_ranks(arguments):
    return [PLAIT, "run", "-n", "2", *bench(arguments)]


# Each with its number of steps.
RUNS = [
    (on_two_ranks("reduce -b 8 -e 128 -f 4 -n 1 -r all -o all -d u8"), 3 * 2 * 8),
    (on_two_ranks("broadcast -b 8 -e 31 -i 8 -n 1 -N 2"), 3 * 2),
    (on_two_ranks("qp -q 1,2 -s 64 -n 4"), 4),
    (bench("scale -r 3,4 -q 2,none"), 4),
    (bench("fabric -c incast,one-path -a single,rc -r 4 --leaf 2 -s 4K -n 1"), 4),
    (bench("overlay -a auto,ring -c allreduce -f A -r 3 -s 4K -w 1 -n 1 --draws 2"), 4),
    ([sys.executable, "-c", STEPS], 3),
    ([sys.executable, "-c", RELAYED_STEPS], 3),
    (["bash", "-c", SHELL_STEPS, REPOSITORY / "scripts/support/common.sh", "x" * 200], 3),
]


def on_terminal(command, columns=50, **variables):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    written = b""
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=ENVIRONMENT | variables) as process:
        os.close(theirs)
        with contextlib.suppress(OSError):
            while piece := os.read(ours, 4096):
                written += piece
    os.close(ours)
    assert process.returncode == 0, written
    return written.decode()


class Progress(unittest.TestCase):
    def test_a_terminal_sees_each_step_and_keeps_no_trace(self):
        for command, steps in RUNS:
            with self.subTest(command):
                written = on_terminal(command)
                counts = dict.fromkeys(re.findall(r"\r\[[#.]{20}\] (\d+)/(\d+) ", written))
                counts.pop((str(steps), str(steps)), None)
                self.assertEqual(list(counts), [(str(done), str(steps)) for done in range(steps)])

                erased = re.sub(r"(\r\[[^\r]{1,48}\033\[K\r)+\r\033\[K", "", written)
                self.assertNotRegex(erased, r"\033|\r(?!\n)")

    def test_a_pipe_and_a_dumb_terminal_get_only_the_results(self):
        for command, _ in RUNS:
            with self.subTest(command):
                run = subprocess.run(command, capture_output=True, env=ENVIRONMENT, check=True)
                self.assertNotRegex(run.stdout + run.stderr, rb"\033|\r|\d/\d")
                self.assertNotRegex(on_terminal(command, TERM="dumb"), r"\033|\r(?!\n)")


if __name__ == "__main__":
    unittest.main()
