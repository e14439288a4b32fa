"""A customer's file: their digit file, their phrase's reference, or both in that order.

Each is a record from the site, and may be followed by one with what the unit has learnt since. Both
of those begin with the id of the enrolment. The fingerprints of what has been heard come last.
"""

from ..compat import TYPE_CHECKING
from . import fingerprints, flash, records

if TYPE_CHECKING:
    from typing import Iterable, Iterator  # noqa: UP035

    from .records import Bytes

ENROLMENT_SIZE = 8
FIXED = bytes(ENROLMENT_SIZE - 1)  # an id that begins so has no room for an adaptation
FILE_LIMIT = 8188  # of a record and its adaptation: what two littlefs blocks hold
DIGIT_FILE_MARK = b"VXD1"  # begins a digit file, after the id

_ID_END = records.HEADER_SIZE + ENROLMENT_SIZE


def path_of(customer: int) -> str:
    return f"voices/{customer:08x}"


class Voice:
    """A view of a digit file or reference, which must be whole, and of its adaptation."""

    def __init__(self, data: memoryview) -> None:
        body = records.unseal("reference", data)
        self.site_record = data[: records.extent(body)]
        self.enrolment = bytes(body[:ENROLMENT_SIZE])
        self.reference = body[ENROLMENT_SIZE:]
        self.adaptation = data[:0]
        try:
            learnt = records.unseal("adaptation", data[len(self.site_record) :])
        except records.RecordError:
            return  # nothing learnt, or damaged: the reference alone still serves
        if bytes(learnt[:ENROLMENT_SIZE]) == self.enrolment:
            self.adaptation = learnt[ENROLMENT_SIZE:]


def _parts(path: str) -> list[list]:
    """For each of the site's records: its id, whether it is a digit file, its start and its end.

    Last is the end of its adaptation, or its own again.
    """
    found: list[list] = []
    at, size = 0, flash.size(path)
    if size is None:
        return found
    with open(path, "rb") as file:
        while (
            len(start := file.read(_ID_END + len(DIGIT_FILE_MARK))) >= _ID_END
            and start[:2] == b"VL"
        ):
            enrolment = start[records.HEADER_SIZE : _ID_END]
            end = min(at + records.stated_extent(start), size)
            if found and found[-1][0] == enrolment and found[-1][3] == at:
                found[-1][4] = end
            else:
                found.append([enrolment, start[_ID_END:] == DIGIT_FILE_MARK, at, end, end])
            at = file.seek(end)
    return found


def load(path: str, buffer: memoryview, digit_file: bool = False) -> "Voice | None":
    """The reference, or else the digit file if there is one. Raises RecordError."""
    for _, is_digit_file, start, _, end in _parts(path):
        if is_digit_file == digit_file:
            with open(path, "rb") as file:
                file.seek(start)
                return Voice(buffer[: file.readinto(buffer[: end - start])])
    if digit_file:
        return None
    raise records.RecordError("missing" if flash.size(path) is None else "damaged")


def _copy(path: str, start: int, end: int) -> "Iterator[bytes]":
    with open(path, "rb") as file:
        file.seek(start)
        for at in range(start, end, fingerprints.SIZE):
            yield file.read(min(end - at, fingerprints.SIZE))


def _learnt(path: str) -> "dict[bytes, Iterable[Bytes]]":
    return {part[0]: _copy(path, part[3], part[4]) for part in _parts(path) if part[4] > part[3]}


def pieces(path: str, learnt: "dict[bytes, Iterable[Bytes]]", fresh: list) -> "Iterator[Bytes]":
    """That file, with only the adaptations given by id, and with fresh fingerprints."""
    for enrolment, _, start, end, _ in _parts(path):
        yield from _copy(path, start, end)
        yield from learnt.get(enrolment, ())
    yield from fingerprints.pieces(path, fresh)


def save(path: str, adaptations: "dict[bytes, Bytes]", fresh: list) -> None:
    """Add fingerprints, and replace the adaptations of those ids."""
    learnt = _learnt(path)
    for enrolment, adaptation in adaptations.items():
        learnt[enrolment] = records.pieces("adaptation", enrolment, adaptation)
    flash.write(path, pieces(path, learnt, fresh))


def carry_over_adaptations(old: str, new: str) -> None:
    """An adaptation is kept when the threshold changes, but not after a new enrolment."""
    learnt = _learnt(old)
    if any(part[0] in learnt for part in _parts(new)):
        flash.write(new, pieces(new, learnt, []))
