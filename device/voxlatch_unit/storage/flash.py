"""Files that a power cut leaves either old or new."""

import os
from errno import EEXIST, ENOENT
from hashlib import sha256

from ..compat import MICROPYTHON, TYPE_CHECKING
from . import records

if TYPE_CHECKING:
    from typing import Iterable  # noqa: UP035

    from .records import Bytes

FOLDERS = ("log", "prompts", "voices")
LOCKDOWN = "lockdown"  # empty: only its existence counts, so damage cannot end it
INCOMING = "incoming"  # a file on its way from the host
_UNFINISHED = "unfinished"

# The loader's names. A file is staged beside the one that it will replace, and a list of such
# files takes effect together: at the next boot, or when the firmware among them is confirmed.
STAGED = ".new"
SWITCH, TRIAL, TRIED = "switch", "trial", "tried"
FAULT = "fault"
LOGGED_FAULT = "fault.logged"

on_trial = False  # then a staged file is read in place of the old one


def prepare() -> None:
    """Make the folders, and clear away what a power cut left half written.

    This comes before any reading. After a cut in a rename between folders, littlefs may leave a
    name out of a listing until an attempt to write, even one that fails, completes the rename.
    """
    global on_trial
    for folder in FOLDERS:
        try:
            os.mkdir(folder)
        except OSError as error:
            if error.errno != EEXIST:
                raise
    remove(INCOMING)
    remove(_UNFINISHED)
    on_trial = size(TRIED) is not None


def size(path: str) -> int | None:
    try:
        return os.stat(path)[6]
    except OSError as error:
        if error.errno != ENOENT:
            raise
        return None


def _in_force(path: str) -> str:
    return path + STAGED if on_trial and size(path + STAGED) is not None else path


def read(path: str) -> bytearray:
    path = _in_force(path)
    expected = size(path)
    if expected is None:
        raise records.RecordError("missing")
    data = bytearray(expected)
    with open(path, "rb") as file:
        file.readinto(data)
    return data


def read_into(path: str, buffer: memoryview) -> memoryview:
    """As much of the file as fits, with no large allocation."""
    path = _in_force(path)
    if size(path) is None:
        raise records.RecordError("missing")
    with open(path, "rb") as file:
        return buffer[: file.readinto(buffer)]


def read_record(path: str) -> memoryview:
    return records.unseal(path, read(path))


def read_kind() -> str:
    """If the file is lost, the link must still run, for `host install` to mend it."""
    return "line" if size("kind") and bytes(read("kind")) == b"line" else "door"


def write(path: str, pieces: "Iterable[Bytes]") -> None:
    try:
        with open(_UNFINISHED, "wb") as file:
            for piece in pieces:
                file.write(piece)
    except OSError:
        remove(_UNFINISHED)
        raise
    os.rename(_UNFINISHED, path)


def write_record(path: str, body: "Bytes") -> None:
    write(path, records.pieces(path, body))


def remove(path: str) -> None:
    if size(path) is not None:
        os.remove(path)


def paths(folder: str, first: int = 0, most: int = 255) -> list[str]:
    """Ask for the voices a few at a time: all their names together may not fit the heap."""
    listed = os.ilistdir(folder) if MICROPYTHON else zip(sorted(os.listdir(folder)))
    return sorted(folder + "/" + file[0] for n, file in enumerate(listed) if 0 <= n - first < most)


def digest(path: str) -> bytes:
    hashed = sha256()
    with open(path, "rb") as file:
        while chunk := file.read(1024):
            hashed.update(chunk)
    return hashed.digest()
