"""Threads for tasks that may wait for each other."""

import threading
from collections.abc import Callable
from queue import SimpleQueue

Inbox = SimpleQueue[Callable[[], None] | None]


class Crew:
    """A task never waits for a free thread: a future's callback may itself wait for a later future."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[Inbox] = []
        self._threads: list[threading.Thread] = []
        self._is_dismissed = False

    def start(self, task: Callable[[], None]) -> None:
        with self._lock:
            if not self._idle:
                self._idle.append(Inbox())
                # Python would join any other kind before atexit, where unfinished calls are given up.
                thread = threading.Thread(target=self._serve, args=self._idle[:], name="plait", daemon=True)
                thread.start()
                self._threads.append(thread)
            self._idle.pop().put(task)

    def dismiss(self) -> None:
        """Waits for the tasks, and for any that they start."""
        with self._lock:
            self._is_dismissed = True
            while self._idle:
                self._idle.pop().put(None)

        for thread in self._threads:
            if thread is not threading.current_thread():
                thread.join()

    def _serve(self, inbox: Inbox) -> None:
        while task := inbox.get():
            task()
            del task  # It holds tensors.
            with self._lock:
                if self._is_dismissed:
                    return
                self._idle.append(inbox)
