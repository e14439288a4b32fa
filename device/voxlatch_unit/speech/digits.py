"""Checks an answer to five prompted digits. Only units that ask for digits import this.

A customer's book is a slack, then a reference with ROWS rows for each digit, of which a short one
leaves some blank. The prompted digits' rows, joined, are a reference like any other, and the
matcher scores the voice. But to it one voice's digits are much alike. So each frame is also
compared with the whole book, and over each digit's part of the path no other may fit far better.
"""

# mypy: disable-error-code="return"

import struct
from array import array

from ..compat import SPARE_BITS, TYPE_CHECKING, const, micropython, ptr8, ptr32, view
from .hot import project
from .reference import Reference

if TYPE_CHECKING:
    from .model import Model
    from .verifier import Verifier

ASKED = const(5)
ROWS = const(8)
SLACK = "<i"  # the likeness by which another digit may fit better
PATIENCE = const(80)  # blocks of quiet that end an answer: people stop to think between digits
UNSURE = const(5)  # a frame with less confidence is a pause
PAUSE_KEPT = const(3)  # frames; the matcher is spared the rest, as it remembers only so many
LEAST_HEARD = const(60)  # per cent of a digit's share of the confidence: with less, it is missing
UNLIKE = const(2800)  # a frame and a row with less than this product are simply unlike
LIKENESS_SHIFT = const(5)

_ROW_COUNT = const(12)  # where a reference's header has it
_FITS = const(11)  # bytes for a frame: its likeness to each digit, then its confidence
_HEARD = const(10)
_RING = const(128)  # as in warp.py, but viper needs its constants in the module


@micropython.viper
def _note(products: ptr32, offsets: ptr32, confidence: int, fits: ptr8, frame: int) -> object:
    """A frame's likeness to a digit is that to the nearest of its rows."""
    pad = int(SPARE_BITS)
    at = (frame & (_RING - 1)) * _FITS
    for digit in range(10):
        best = UNLIKE
        for row in range(digit * ROWS, digit * ROWS + ROWS):
            product = (products[row] - offsets[row]) << pad >> pad
            if product > best:
                best = product
        fits[at + digit] = (best - UNLIKE) >> LIKENESS_SHIFT
    fits[at + _HEARD] = confidence


@micropython.viper
def _total(fits: ptr8, first: int, end: int, digit: int) -> int:
    """Those frames' likeness to a digit, summed by confidence. For _HEARD, the confidence alone."""
    total = 0
    for frame in range(first, end):
        at = (frame & (_RING - 1)) * _FITS
        total += fits[at + _HEARD] * (1 if digit == _HEARD else fits[at + digit])
    return total


def join(model: "Model", book: memoryview, digits: str, room: memoryview) -> tuple:
    """Put the reference for those digits in the end of `room`. ValueError if the book is unfit.

    Gives that reference, the book's rows and slack, and for each digit asked: itself, its first
    row in the reference, and its Q8 share of the rows' confidence.
    """
    whole, width = book[struct.calcsize(SLACK) :], model.features
    own = Reference(model, whole, b"")
    if own.rows != 10 * ROWS:
        raise ValueError("damaged")
    pieces, parts, count = [whole[: -len(own.template)]], [], 0
    for digit in map(int, digits):
        rows = own.template[digit * ROWS * width :]
        sure = [rows[row * width + width - 1] for row in range(ROWS)]
        used = ROWS - sure.count(0)
        pieces.append(rows[: used * width])
        parts.append((digit, count, sum(sure)))
        count += used
    pieces.append(own.template[own.rows * width :])
    total = sum(part[2] for part in parts)
    parts = [(digit, row, 256 * sure // total) for digit, row, sure in parts]
    joined, at = room[-sum(map(len, pieces)) :], 0
    for piece in pieces:
        joined[at : at + len(piece)] = piece
        at += len(piece)
    struct.pack_into("<H", joined, _ROW_COUNT, count)
    return joined, own.template, struct.unpack_from(SLACK, book)[0], parts


class Answer:
    """Stands between a verifier's front end and its matcher, from begin() to the try's end."""

    def __init__(self, verifier: "Verifier", spare: memoryview) -> None:
        """`spare` is 1,024 aligned halves, which nothing else uses during a try."""
        self._verifier = verifier
        self._products, self._offsets = view("i", spare[:160]), view("i", spare[160:320])
        self._fits = view("B", spare[320:])
        self._shape = array("i", [10 * ROWS, verifier.model.features])
        self.misspoken = False  # the voice might have passed, but not those digits

    def begin(
        self, book: memoryview, digits: str, room: memoryview, strictness: int, carried: int = 0
    ) -> None:
        """In the verifier's stead. The book must be aligned, and stay where it is."""
        verifier = self._verifier
        joined, self._book, self._slack, self._parts = join(verifier.model, book, digits, room)
        self._last_row = struct.unpack_from("<H", joined, _ROW_COUNT)[0] - 1
        verifier.begin(joined, b"", strictness, carried)
        verifier.push, verifier.matcher.checks_words = self._push, False
        origin = bytearray(b"\x40" * (self._shape[1] - 1) + b"\0")  # a frame with no direction
        project(self._book, origin, self._offsets, self._shape)
        self._now = self._unsure = 0
        self.misspoken = False

    def _push(self, frame: bytearray) -> "int | None":
        confidence = frame[self._shape[1]]
        self._unsure = self._unsure + 1 if confidence < UNSURE else 0
        if self._unsure > PAUSE_KEPT:
            return None
        project(self._book, frame, self._products, self._shape)
        _note(self._products, self._offsets, confidence, self._fits, self._now)
        self._now += 1
        score, lowest = self._verifier.matcher.push(frame), self._verifier.model.lowest_pass
        if score is None or score < lowest:
            return score
        self.misspoken = not self._as_asked()
        return lowest - 1 if self.misspoken else score

    def _as_asked(self) -> bool:
        matcher, fits = self._verifier.matcher, self._fits
        end = matcher.entered(self._last_row) + 1
        least = LEAST_HEARD * _total(fits, matcher.entered(0), end, _HEARD)
        for digit, row, share in reversed(self._parts):
            first = matcher.entered(row)
            totals = [_total(fits, first, end, each) for each in range(_FITS)]
            heard = totals.pop()
            if 100 * heard <= least * share >> 8:
                return False
            if (max(totals) - totals[digit]) // heard > self._slack:
                return False
            end = first
        return True
