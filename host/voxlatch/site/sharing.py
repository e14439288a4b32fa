"""One connection to the site for hundreds of threads, whose writes reach the disk together.

With a connection each they would find the site busy in turn, sleep, and each wait for the disk.
"""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from sqlite3 import OperationalError, Row
from typing import Any

from .database import BUSY_S, Database

_COMPANY_S = 0.005  # that a write waits for others to join it
_READING = ("SELECT", "WITH", "PRAGMA")


class SharedDatabase(Database):
    """A thread's transaction is a savepoint in a common one, and ends when that is committed."""

    any_thread = True

    def __init__(self, path: Path) -> None:
        self._lock = threading.RLock()
        self._holder: int | None = None  # the thread that is in a transaction
        self._common: Future[None] | None = None
        super().__init__(path)
        self.prepare()

    def run(self, sql: str, *parameters: Any) -> list[Row]:
        with self._lock if sql.lstrip().startswith(_READING) else self.transaction():
            return super().run(sql, *parameters)

    @contextmanager
    def transaction(self, kind: str = "IMMEDIATE") -> Iterator[None]:
        if self._holder == threading.get_ident():
            yield
        elif kind == "DEFERRED":
            with self._lock, self._held(), super().transaction(kind):
                yield
        else:
            common = self._join()
            try:
                with self._held(), self._savepoint():
                    yield
            finally:
                self._lock.release()
                self._commit(common)

    @contextmanager
    def _held(self) -> Iterator[None]:
        self._holder = threading.get_ident()
        try:
            yield
        finally:
            self._holder = self._revision = None

    def _join(self) -> Future[None]:
        """Take the lock, with the common transaction begun. Readers go on while that must wait."""
        deadline = time.monotonic() + BUSY_S
        while True:
            self._lock.acquire()
            try:
                if not self._common:
                    self._begin(last_try=time.monotonic() > deadline)
            finally:
                if not (common := self._common):
                    self._lock.release()
            if common:
                return common
            time.sleep(4 * _COMPANY_S)

    def _begin(self, last_try: bool) -> None:
        self.run("PRAGMA busy_timeout = 0")
        try:
            if last_try:
                super().run("BEGIN IMMEDIATE")  # which says why not
            else:
                self.connection.execute("BEGIN IMMEDIATE")
            self._common = Future()
        except OperationalError:
            pass
        finally:
            self.run(f"PRAGMA busy_timeout = {round(1000 * BUSY_S)}")

    @contextmanager
    def _savepoint(self) -> Iterator[None]:
        try:
            self.run("SAVEPOINT own")
            yield
            self.run("RELEASE own")
        except BaseException as error:
            try:
                self.connection.execute("ROLLBACK TO own")
            except OperationalError:  # a full disk has undone the others' too
                self._end(error)
            raise

    def _commit(self, common: Future[None]) -> None:
        with suppress(TimeoutError):
            common.exception(_COMPANY_S)
        if not common.done():
            with self._lock:
                if not common.done():
                    try:
                        super().run("COMMIT")
                    except Exception as error:
                        self._end(error)
                    else:
                        self._end(None)
        common.result()

    def _end(self, error: BaseException | None) -> None:
        common, self._common = self._common, None
        assert common
        self.connection.rollback()
        if error:
            common.set_exception(error)
        else:
            common.set_result(None)

    def close(self) -> None:
        with self._lock:
            super().close()
