"""What is measured. As `python3 -m pooling.experiments FILE` it runs the rounds inside the guest."""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from peers.links import FABRIC_COMMANDS, GUEST_DEVICE
from peers.progress import progress
from peers.tools import CompareError, exit_on_signals, run

RUN_SECONDS_MOST = 240
MIB = 1 << 20
STREAM_FLAGS = ["-d", GUEST_DEVICE, "-x", "1", "-F", "-s", str(MIB), "-n", "48", "-t", "16"]
CONNECTIONS = 1024
# With 64 KiB on each of 1,024 QPs, an emulated device queues for longer than RC retries.
CONNECTION_FLAGS = ["-s", "4096", "-n", "4", "-t", "1"]
BULK_SIZES = [MIB, 10 * MIB]

Sample = dict[str, float]
Samples = dict[str, dict[str, list[Sample]]]  # By experiment and arm: a sample for each round.


@dataclass(frozen=True)
class Experiment:
    rounds: int
    arms: dict[str, Callable[[str], Sample]]  # Each is given the plait command.


def run_pair(plait: str, *command: str | Path) -> Sample:
    """Returns the one row of a benchmark's JSON. The benchmark fails if any byte is wrong."""
    report = json.loads(run(plait, "run", "-n", "2", *command, seconds=RUN_SECONDS_MOST))
    row: Sample = report["results"][0]
    return row


def run_qp(plait: str, *flags: str) -> Sample:
    return run_pair(plait, plait, "bench", "qp", *flags, "--out_json_file", "-")


def stream_plait(plait: str) -> Sample:
    return run_qp(plait, "--policy", "pooled", *STREAM_FLAGS)


def stream_nccl(plait: str) -> Sample:
    driver = Path(plait).parent.parent / "tests/nccl/bandwidth"
    settings = ["CK_VERBOSITY=silent", "PLAIT_TRANSPORT=rc", f"NCCL_IB_HCA=={GUEST_DEVICE}"]
    return {"BW_average": float(run("env", *settings, driver, seconds=RUN_SECONDS_MOST))}


def await_listener(server: subprocess.Popen[bytes], port: int) -> None:
    """perftest takes its first caller for the client, so calling would not do."""
    deadline = time.monotonic() + RUN_SECONDS_MOST
    while f":{port:04X} 00000000:0000 0A" not in Path("/proc/net/tcp").read_text():
        if server.poll() is not None or time.monotonic() > deadline:
            raise CompareError("the server of ib_write_bw did not start.")


def stream_perftest(_plait: str) -> Sample:
    # perftest binds with SO_REUSEADDR, so it can take the port that this socket keeps from all others.
    with socket.socket() as reservation:
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind(("127.0.0.1", 0))
        port = reservation.getsockname()[1]
        command = ["ib_write_bw", *STREAM_FLAGS, "-p", str(port), "--output=bandwidth"]

        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
            try:
                await_listener(server, port)
                return {"BW_average": float(run(*command, "127.0.0.1", seconds=RUN_SECONDS_MOST))}
            finally:
                server.kill()


def connections(policy: str, plait: str) -> Sample:
    return run_qp(plait, "-d", GUEST_DEVICE, "--policy", policy, "-q", str(CONNECTIONS), *CONNECTION_FLAGS)


@cache
def make_slow_link() -> None:
    run(FABRIC_COMMANDS / "hosts", "2", "--rate", "40mbit")


def fairness(size: int, plait: str) -> Sample:
    make_slow_link()
    return run_pair(plait, FABRIC_COMMANDS / "on-host", plait, "bench", "fairness", f"-s{size}", "-D5", "-J-")


EXPERIMENTS = {
    "stream": Experiment(9, {"plait": stream_plait, "ib_write_bw": stream_perftest}),
    "nccl": Experiment(9, {"plugin": stream_nccl, "ib_write_bw": stream_perftest}),
    "connections": Experiment(3, {name: partial(connections, name) for name in ("pooled", "dedicated")}),
    "fairness": Experiment(3, {f"{size // MIB} MiB": partial(fairness, size) for size in BULK_SIZES}),
}


def run_rounds(name: str, rounds: int, plait: str) -> dict[str, list[Sample]]:
    arms = list(EXPERIMENTS[name].arms.items())
    samples: dict[str, list[Sample]] = {arm: [] for arm, _ in arms}

    for number in range(rounds):
        # The order turns, so that no arm always runs first.
        first = number % len(arms)
        for done, (arm, measure) in enumerate(arms[first:] + arms[:first], number * len(arms)):
            with progress(done, rounds * len(arms), f"{name}, round {number + 1} of {rounds}: {arm}"):
                samples[arm].append(measure(plait))
    return samples


def main(file: Path) -> None:
    plan = json.loads(file.read_text())
    samples = {name: run_rounds(name, rounds, plan["plait"]) for name, rounds in plan["rounds"].items()}
    file.write_text(json.dumps(samples))


if __name__ == "__main__":
    exit_on_signals()
    try:
        main(Path(sys.argv[1]))
    except CompareError as error:
        sys.exit(f"pool: {error}")
