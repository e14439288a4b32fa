"""How often each visitor's code that has a limit was used here."""

import json

from ..compat import TYPE_CHECKING
from . import flash
from .records import RecordError

if TYPE_CHECKING:
    from typing import Iterable  # noqa: UP035

    from .roster import Entry

_PATH = "uses"


def _load() -> dict | None:
    try:
        return json.loads(bytes(flash.read_record(_PATH)))
    except RecordError as error:
        return {} if error.args[0] == "missing" else None


def damaged() -> bool:
    return _load() is None


def _count(counts: dict | None, entry: "Entry") -> int:
    """If the file is damaged, every code counts as used up."""
    return entry.uses() if counts is None else counts.get(entry.code_tag.hex(), 0)


def so_far(entry: "Entry") -> int:
    return _count(_load(), entry) if entry.uses() else 0


def spend(entry: "Entry") -> None:
    counts = _load() or {}
    counts[entry.code_tag.hex()] = _count(counts, entry) + 1
    flash.write_record(_PATH, json.dumps(counts).encode())


def keep_only(entries: "Iterable[Entry]") -> None:
    counts = _load()
    kept = {e.code_tag.hex(): _count(counts, e) for e in entries if e.uses() and _count(counts, e)}
    if kept != counts:
        flash.write_record(_PATH, json.dumps(kept).encode())
