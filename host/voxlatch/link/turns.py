"""Lets two threads share a link: one with slow work, and one with what cannot wait for that."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class GaveWayError(Exception):
    """The turn went to the other thread, so the work must begin again."""


class Turns:
    def __init__(self) -> None:
        self._queue, self._link = threading.Lock(), threading.Lock()  # a lock alone is not fair
        self._holder: int | None = None
        self._pressed = False

    @property
    def mine(self) -> bool:
        return self._holder == threading.get_ident()

    @contextmanager
    def take(self, urgent: bool = False, seconds: float = -1) -> Iterator[None]:
        """Have the link alone. An `urgent` turn ends the other's at its next `give_way`."""
        if self.mine:
            yield
            return
        with self._queue:
            self._pressed = urgent
            try:
                if not self._link.acquire(timeout=seconds):
                    raise GaveWayError
            finally:
                self._pressed = False
        try:
            self._holder = threading.get_ident()
            yield
        finally:
            self._holder = None
            self._link.release()

    def give_way(self) -> None:
        if self._pressed:
            raise GaveWayError
