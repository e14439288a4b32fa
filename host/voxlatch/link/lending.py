"""Lets a command borrow a port from `host serve`, or see that another command has it.

They agree through locks on files in the site's folder, so one that is killed leaves none held.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from ..errors import VoxlatchError
from . import ports

_LOCKS = "locks"
_ASKED = "locks/asked"  # a note for each port that is wanted, so that one look serves for all
_GLANCE_S = 0.5  # longer than `_is_taken` keeps a lock
_HANDOVER_S = 60.0  # the service first ends any sync or enrolment


def canonical(port: str) -> str:
    """One name for a port that has several."""
    if "://" in port:
        return port.replace("://localhost:", "://127.0.0.1:")
    return os.path.realpath(port) if os.path.islink(port) else port


def name_of(port: str) -> str:
    return hashlib.sha256(canonical(port).encode()).hexdigest()[:16]


def _lock(folder: Path, port: str, purpose: str) -> BaseFileLock:
    return FileLock(folder / _LOCKS / f"{name_of(port)}.{purpose}", mode=0o600, is_singleton=True)


@contextmanager
def _taken(lock: BaseFileLock, seconds: float, otherwise: str) -> Iterator[None]:
    try:
        lock.acquire(seconds, poll_interval=0.02)
    except Timeout:
        raise VoxlatchError(otherwise) from None
    try:
        yield
    finally:
        lock.release()


def _is_taken(lock: BaseFileLock) -> bool:
    try:
        with lock.acquire(0):
            return False
    except Timeout:
        return True


@contextmanager
def borrowed(folder: Path, port: str) -> Iterator[None]:
    _make_folders(folder)
    slow = f"`host serve` is busy with the unit on {port}: try again when it has finished."
    with _taken(_lock(folder, port, "wanted"), _GLANCE_S, ports.busy(port)):
        if is_served(folder, port):
            (folder / _ASKED / name_of(port)).touch(0o600)
        with _taken(_lock(folder, port, "open"), _HANDOVER_S, slow):
            yield


def _make_folders(folder: Path) -> None:
    for name in (_LOCKS, _ASKED):
        (folder / name).mkdir(mode=0o700, exist_ok=True)


def is_served(folder: Path, port: str) -> bool:
    return (folder / _LOCKS).is_dir() and _is_taken(_lock(folder, port, "served"))


def is_held(folder: Path, port: str) -> bool:
    return (folder / _LOCKS).is_dir() and _is_taken(_lock(folder, port, "open"))


# The service's side.


@contextmanager
def sole_service(folder: Path) -> Iterator[None]:
    _make_folders(folder)
    second = "Another `host serve` is running on this site: use that one, or stop it."
    with _taken(FileLock(folder / _LOCKS / "service", mode=0o600), 0, second):
        yield


def serving(folder: Path, port: str) -> BaseFileLock:
    return _lock(folder, port, "served")


def keeping_open(folder: Path, port: str) -> BaseFileLock:
    return _lock(folder, port, "open")


def take_askings(folder: Path) -> list[str]:
    """The `name_of` each port that has been asked for since the last look."""
    names = os.listdir(folder / _ASKED)
    for name in names:
        (folder / _ASKED / name).unlink(missing_ok=True)
    return names


def is_wanted(folder: Path, port: str) -> bool:
    return _is_taken(_lock(folder, port, "wanted"))
