"""Reads somebody's recordings of digits from a folder."""

from pathlib import Path

from . import audio
from .errors import VoxlatchError, as_path, file_errors
from .speech.digits import DIGITS, Said

MOST_TAKES = 20  # of each digit
_LONGEST_SECONDS = 10
_NOT_TAKES = ("thumbs.db", "desktop.ini")
_LAYOUT = "lay it out as DIR/DIGIT/TAKE, with folders 0 to 9"


@file_errors()
def takes_in(folder: Path | str) -> dict[str, list[Path]]:
    """For each digit, its files in order of name."""
    folder = as_path(folder)
    if not folder.is_dir():
        raise VoxlatchError(f"{folder} is not a folder: {_LAYOUT}.")
    found = {digit: sorted(filter(_is_take, (folder / digit).glob("*"))) for digit in DIGITS}
    if lacking := [digit for digit, files in found.items() if not files]:
        raise VoxlatchError(f"{folder} has no takes of {', '.join(lacking)}: {_LAYOUT}.")
    return found


def _is_take(path: Path) -> bool:
    return path.is_file() and not path.name.startswith(".") and path.name.lower() not in _NOT_TAKES


def read(folder: Path | str, channel: int | None = None) -> list[Said]:
    found = takes_in(folder)
    for digit, files in found.items():
        if len(files) > MOST_TAKES:
            raise VoxlatchError(
                f"{folder} has {len(files)} takes of {digit}: keep {MOST_TAKES} at most; "
                "five is best."
            )
    return [
        Said(digit, audio.read(file, _LONGEST_SECONDS, channel, wideband=True))
        for digit, files in found.items()
        for file in files
    ]
