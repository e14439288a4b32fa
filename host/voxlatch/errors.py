"""What goes wrong that a user can mend, and checks of what a program passes to the API."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any


class VoxlatchError(Exception):
    """An error that the user can correct. Its message is one sentence that says how."""


class BadTakesError(VoxlatchError):
    """The takes make no reference under this model."""


def expect(value: object, kind: Any, what: str, wanted: str) -> None:
    """Refuse an argument of another type. The value is not shown, since it may be a code."""
    if not isinstance(value, kind):
        raise VoxlatchError(f"{what} cannot be of type {type(value).__name__}: give {wanted}.")


def as_path(path: str | PathLike[str]) -> Path:
    expect(path, str | PathLike, "A path", "text or a Path")
    return Path(path)


@contextmanager
def file_errors() -> Iterator[None]:
    """Turns an error from the operating system into a VoxlatchError."""
    try:
        yield
    except OSError as error:
        raise VoxlatchError(
            f"Cannot use {error.filename or 'a file'} ({error.strerror or error}): "
            "mend that and try again."
        ) from error
