"""Starts the ranks of bench/peers/calls.c, and times their calls one by one."""

import contextlib
import os
import select
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from peers.links import FABRIC_COMMANDS
from peers.race import end

from .plan import BYTES, HOSTS, LATE_RANK, Arm

START_SECONDS = 90
NOTICE_SECONDS = 0.02  # For an order to reach every rank before its call is due.


class JobError(Exception):
    """A rank has ended, or done something else than it should."""


def bytes_sent() -> int:
    return sum(int(Path(f"/sys/class/net/host{n}/statistics/tx_bytes").read_text()) for n in range(HOSTS))


@dataclass
class Job:
    ranks: list[socket.socket]
    algorithm: str | None  # What every call must report.
    finishes: list[float] = field(default_factory=list)  # Of each rank in the latest call, from its start.
    answers: dict[socket.socket, list[str]] = field(default_factory=dict)  # To the latest orders.

    def await_answers(self, deadline: float) -> list[list[str]]:
        while waiting := [rank for rank in self.ranks if rank not in self.answers]:
            ready, _, _ = select.select(waiting, [], [], max(0, deadline - time.monotonic()))
            if not ready:
                raise TimeoutError
            for rank in ready:
                with contextlib.suppress(ConnectionError):
                    self.answers[rank] = rank.recv(256).decode().split()
                if not self.answers.get(rank):
                    raise JobError("a rank ended")
        return [self.answers[rank] for rank in self.ranks]

    def ask(self, orders: list[str], deadline: float) -> list[list[str]]:
        self.answers = {}
        try:
            for rank, order in zip(self.ranks, orders, strict=True):
                rank.send(order.encode())
        except ConnectionError as error:
            raise JobError("a rank ended") from error
        return self.await_answers(deadline)

    def tell_all(self, order: str) -> None:
        try:
            self.ask([order] * HOSTS, time.monotonic() + START_SECONDS)
        except TimeoutError as error:
            raise JobError("a rank hung between calls") from error

    def call(self, limit: float, lateness: float = 0) -> float:
        """The seconds from the last rank's start to the last return. Past `limit` it raises TimeoutError."""
        self.tell_all("fill")
        sent_before = bytes_sent()
        first = time.monotonic() + NOTICE_SECONDS
        last = first + lateness
        answers = self.ask([f"{last if n == LATE_RANK else first:.6f}" for n in range(HOSTS)], last + limit)
        self.tell_all("check")

        # A library that quietly took shared memory would win.
        if bytes_sent() - sent_before < (HOSTS - 1) * BYTES:
            raise JobError("the data did not cross the fabric")
        if self.algorithm and any(answer[1:] != [self.algorithm] for answer in answers):
            raise JobError(f"a rank did not use {self.algorithm}")
        self.finishes = [float(answer[0]) - last for answer in answers]
        return max(self.finishes)


def accept_ranks(
    listener: socket.socket, launcher: subprocess.Popen[bytes], cleanup: contextlib.ExitStack
) -> list[socket.socket]:
    ranks: dict[int, socket.socket] = {}
    deadline = time.monotonic() + START_SECONDS
    while len(ranks) < HOSTS:
        if launcher.poll() is not None or time.monotonic() > deadline:
            raise JobError("it did not start")
        if select.select([listener], [], [], 1)[0]:
            rank = cleanup.enter_context(listener.accept()[0])
            ranks[int(rank.recv(256))] = rank
    return [ranks[number] for number in range(HOSTS)]


@contextlib.contextmanager
def start_job(arm: Arm, command: tuple[list[str], str], collective: str, output: IO[bytes]) -> Iterator[Job]:
    launcher, program = command
    with contextlib.ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory())
        listener = cleanup.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
        listener.bind(f"{folder}/orders")
        listener.listen(HOSTS)

        arguments = [str(HOSTS), f"{folder}/orders", collective, str(BYTES)]
        process = subprocess.Popen(
            [*launcher, str(FABRIC_COMMANDS / "on-host"), program, *arguments],
            env=os.environ | arm.settings | {"TMPDIR": folder},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        cleanup.callback(end, process)

        algorithm = arm.settings.get("PLAIT_ALGO")
        yield Job(accept_ranks(listener, process, cleanup), None if algorithm == "auto" else algorithm)
