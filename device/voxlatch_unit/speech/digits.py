"""Checks an answer to five prompted digits. Only units that ask for digits import this.

A customer's book is a slack, then a reference with ROWS rows for each digit, of which a short one
leaves some blank. The prompted digits' rows, joined, are a reference like any other, and the
matcher scores the voice. But to it one voice's digits are much alike. So the frames that met a
digit's rows are compared with the whole book too, and no other digit may fit them far better.

The digit asked for is held to its rows in their order, while any other takes its nearest row for
each frame. So the tail of one digit cannot stand for the next, though it may be like a part of it.
"""

# mypy: disable-error-code="return"

import struct
from array import array

from ..compat import SPARE_BITS, TYPE_CHECKING, const, micropython, ptr32, view, zeros
from .hot import project
from .reference import Reference

if TYPE_CHECKING:
    from .model import Model
    from .verifier import Verifier

ASKED = const(5)
ROWS = const(8)
SLACK = "<i"  # the likeness by which another digit may fit better
PATIENCE = const(80)  # blocks of quiet that end an answer: people stop to think between digits
UNSURE = const(5)  # a frame with less confidence is a pause, and a digit with less is missing
PAUSE_KEPT = const(3)  # frames; the matcher is spared the rest, as it remembers only so many
UNLIKE = const(2800)  # a frame and a row with less than this product are simply unlike
LIKENESS_SHIFT = const(5)

_ROW_COUNT = const(12)  # where a reference's header has it


@micropython.viper
def _add(products: ptr32, offsets: ptr32, own: int, weight: int, fits: ptr32) -> object:
    """Add a frame's likeness to each digit: to its nearest row, or to row `own` if it has that."""
    pad = int(SPARE_BITS)
    for digit in range(10):
        first = digit * ROWS
        end = first + ROWS
        if own >= first and own < end:
            first = own
            end = own + 1
        best = UNLIKE
        for row in range(first, end):
            product = (products[row] - offsets[row]) << pad >> pad
            if product > best:
                best = product
        fits[digit] += weight * ((best - UNLIKE) >> LIKENESS_SHIFT)


def join(model: "Model", book: memoryview, digits: str, room: memoryview) -> tuple:
    """Put the reference for those digits in the end of `room`. ValueError if the book is unfit.

    Gives that reference, the book's rows and slack, and which of the rows each digit asked has.
    """
    whole, width = book[struct.calcsize(SLACK) :], model.features
    own = Reference(model, whole, b"")
    if own.rows != 10 * ROWS:
        raise ValueError("damaged")
    rows, pieces, parts = own.template, [whole[: -len(own.template)]], []
    for digit in digits:
        first = end = int(digit) * ROWS
        while end < first + ROWS and rows[end * width + width - 1]:
            end += 1
        pieces.append(rows[first * width : end * width])
        parts.append(range(first, end))
    pieces.append(rows[own.rows * width :])
    joined, at = room[-sum(map(len, pieces)) :], 0
    for piece in pieces:
        joined[at : at + len(piece)] = piece
        at += len(piece)
    struct.pack_into("<H", joined, _ROW_COUNT, sum(map(len, parts)))
    return joined, rows, struct.unpack_from(SLACK, book)[0], parts


class Answer:
    """Stands between a verifier's front end and its matcher, from begin() to the try's end."""

    def __init__(self, verifier: "Verifier", spare: memoryview) -> None:
        """`spare` is 320 aligned halves or more, which nothing else uses during a try."""
        self._verifier = verifier
        self._products, self._offsets = view("i", spare[:160]), view("i", spare[160:320])
        self._shape = array("i", [10 * ROWS, verifier.model.features])
        self.misspoken = False  # the voice might have passed, but not those digits

    def begin(
        self, book: memoryview, digits: str, room: memoryview, strictness: int, carried: int = 0
    ) -> None:
        """In the verifier's stead. The book must be aligned, and stay where it is."""
        verifier = self._verifier
        joined, self._book, self._slack, self._parts = join(verifier.model, book, digits, room)
        verifier.begin(joined, b"", strictness, carried)
        verifier.push, verifier.matcher.checks_words = self._push, False
        origin = bytearray(b"\x40" * (self._shape[1] - 1) + b"\0")  # a frame with no direction
        project(self._book, origin, self._offsets, self._shape)
        self._unsure = 0
        self.misspoken = False

    def _push(self, frame: memoryview) -> "int | None":
        self._unsure = self._unsure + 1 if frame[self._shape[1]] < UNSURE else 0
        if self._unsure > PAUSE_KEPT:
            return None
        score, lowest = self._verifier.matcher.push(frame), self._verifier.model.lowest_pass
        if score is None or score < lowest:
            return score
        self.misspoken = not self._as_asked()
        return lowest - 1 if self.misspoken else score

    def _as_asked(self) -> bool:
        width, met = self._shape[1], 0
        frame = bytearray(width + 1)  # a copy, since project() needs it aligned
        for rows in self._parts:
            fits, heard, least = zeros("i", 10), 0, 0
            for row in rows:
                self._verifier.matcher.recall(met, frame)
                sure = self._book[row * width + width - 1]
                project(self._book, frame, self._products, self._shape)
                _add(self._products, self._offsets, row, sure * frame[width], fits)
                heard += sure * frame[width]
                least += sure * UNSURE
                met += 1
            if heard <= least or (max(fits) - fits[rows[0] // ROWS]) // heard > self._slack:
                return False
        return True
