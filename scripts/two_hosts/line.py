"""The TCP connection that keeps the two hosts in step. It carries settings and results, never commands."""

from __future__ import annotations

import contextlib
import hmac
import json
import secrets
import select
import socket
import time
from typing import Any

GREETING = b"plait first-hosts 1"
GREETING_SECONDS = 15
NONCE_BYTES = 32
MESSAGE_BYTES_MAX = 1 << 22


class LineError(Exception):
    """The other host is not there, or no longer. The message is for the user."""


class Line:
    def __init__(self, connection: socket.socket, token: str, *, is_first: bool) -> None:
        """Each end proves that it has the token, without sending it."""
        self.connection = connection
        self.is_first = is_first
        connection.settimeout(GREETING_SECONDS)
        self.first_address: str = (connection.getsockname() if is_first else connection.getpeername())[0]

        ours = secrets.token_bytes(NONCE_BYTES)
        connection.sendall(ours)
        theirs = self.read(NONCE_BYTES)

        def sign(purpose: bytes) -> bytes:
            nonces = ours + theirs if is_first else theirs + ours
            return hmac.digest(token.encode(errors="surrogateescape"), GREETING + purpose + nonces, "sha256")

        proofs = [sign(b"first"), sign(b"second")]
        connection.sendall(proofs[not is_first])
        if not hmac.compare_digest(self.read(len(proofs[0])), proofs[is_first]):
            raise ConnectionError("it has another PLAIT_TOKEN, or another version of this script")

        # The jobs get this one, so no program's output can have the user's.
        self.job_token = sign(b"jobs").hex()

    def read(self, count: int) -> bytes:
        content = b""
        while len(content) < count:
            piece = self.connection.recv(count - len(content))
            if not piece:
                raise ConnectionError("it hung up")
            content += piece
        return content

    def send(self, message: object) -> None:
        content = json.dumps(message).encode()
        try:
            self.connection.sendall(len(content).to_bytes(4, "big") + content)
        except OSError as error:
            raise LineError(f"lost the other host: {error}.") from error

    def receive(self, seconds: float) -> Any:
        try:
            self.connection.settimeout(seconds)
            length = int.from_bytes(self.read(4), "big")
            if length > MESSAGE_BYTES_MAX:
                raise ConnectionError("its message is too long")
            return json.loads(self.read(length))
        except (OSError, ValueError) as error:
            raise LineError(f"lost the other host: {error}.") from error

    def trade(self, message: object, seconds: float) -> list[Any]:
        """Returns the first host's message and the second's."""
        self.send(message)
        theirs = self.receive(seconds)
        return [message, theirs] if self.is_first else [theirs, message]

    def has_message(self, seconds: float) -> bool:
        return bool(select.select([self.connection], [], [], seconds)[0])


def listen(address: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        return socket.create_server((address, port), family=family)
    except OSError as error:
        raise LineError(f"cannot listen on port {port}: {error}. --port chooses another.") from error


def await_second(listener: socket.socket, token: str, seconds: float) -> Line:
    deadline = time.monotonic() + seconds
    problem = ""
    while (left := deadline - time.monotonic()) > 0 and select.select([listener], [], [], left)[0]:
        with contextlib.ExitStack() as cleanup:
            try:
                line = Line(cleanup.enter_context(listener.accept()[0]), token, is_first=True)
            except OSError as error:
                problem = f" A caller was dropped: {error}."
                continue
            cleanup.pop_all()
            return line
    raise LineError(f"the second host did not call within {seconds} s.{problem}")


def call_first(host: str, port: int, token: str, seconds: float) -> Line:
    deadline = time.monotonic() + seconds
    while True:
        try:
            return Line(socket.create_connection((host, port), GREETING_SECONDS), token, is_first=False)
        except (OSError, UnicodeError) as error:
            if not isinstance(error, ConnectionRefusedError) or time.monotonic() > deadline:
                raise LineError(f"cannot meet {host} on port {port}: {error}.") from error
        time.sleep(0.2)
