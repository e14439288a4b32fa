"""A stage before the matcher, for a try with digits. Its code is loaded on request.

A customer's book is its terms, then a reference with ROWS rows for each digit, of which a short one
leaves some blank. The prompted digits' rows, joined, are a reference like any other, and the
matcher scores the voice. But to it one voice's digits are much alike. So the frames that met a
digit's rows are compared with the whole book too, to see by what margin that digit fits best.

The digit asked for is held to its rows in their order, while any other takes its nearest row for
each frame. So the tail of one digit cannot stand for the next, though it may be like a part of it.
"""

# mypy: disable-error-code="return"

import gc
import struct
from array import array

from ..compat import ALL, SPARE_BITS, TYPE_CHECKING, const, micropython, ptr32, zeros
from .cues import GAP
from .evidence import ALONE, LEAST_VOICE, TERMS, Evidence
from .hot import project
from .reference import ADAPTATION_HEADER, Reference
from .upper_band import UPPER_WIDTH

if TYPE_CHECKING:
    from typing import Callable  # noqa: UP035

    from .matcher import Matcher
    from .model import Model

ROWS = const(8)
PATIENCE = const(80)  # blocks of quiet that end an answer: people stop to think between digits
UNSURE = const(9)  # a frame with less confidence is a pause, and a digit with less is missing
PAUSE_KEPT = const(3)  # frames; the matcher is spared the rest, as it remembers only so many
UNLIKE = const(2800)  # a frame and a row with less than this product are simply unlike
LIKENESS_SHIFT = const(5)
LEAST_SOUND = const(9)  # sure frames, before which a path is only through a breath or an echo
NO_MARGIN = const(-120)  # of a missing digit, and where it is not measured
MOST_MARGIN = const(16)  # so that one clear answer cannot make up for a wrong one

_ROW_COUNT = const(12)  # where a reference's header has it
_SLOTS = const(18)  # the frames that Evidence waits for, and two while the book is opened
_STILL_NEEDED = const(4000)  # bytes of heap in one piece, for the digits and for opening files
_CATCHING_UP = const(4)  # frames at a time, as the microphone's buffer is short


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


class Book:
    """A view of one. Raises ValueError unless it is whole and for the model."""

    def __init__(self, model: "Model", data: memoryview) -> None:
        whole = data[struct.calcsize(TERMS) :]
        own = Reference(model, whole, b"")
        if own.rows != 10 * ROWS:
            raise ValueError("damaged")
        self._header, self.template = whole[: -len(own.template)], own.template
        self._width, self._upper_at = model.features, own.upper_at

    def rows(self, digit: str) -> range:
        first = end = int(digit) * ROWS
        while end < first + ROWS and self.template[(end + 1) * self._width - 1]:
            end += 1
        return range(first, end)

    def pieces(self, digits: str) -> "list[memoryview]":
        """Of the template: each of those digits' rows, the tone, and any rows of the upper band."""
        template, spans = self.template, [self.rows(digit) for digit in digits]

        def band(at: int, width: int) -> "list[memoryview]":
            return [template[at + rows[0] * width : at + (rows[-1] + 1) * width] for rows in spans]

        tone = template[10 * ROWS * self._width : self._upper_at]
        return band(0, self._width) + [tone] + band(self._upper_at, UPPER_WIDTH)

    def join(self, digits: str, header: "memoryview | None" = None) -> memoryview:
        """The reference for those digits, or their template under another header."""
        pieces = [header or self._header] + self.pieces(digits)
        joined, at = memoryview(bytearray(sum(map(len, pieces)))), 0
        for piece in pieces:
            joined[at : at + len(piece)] = piece
            at += len(piece)
        if not header:
            struct.pack_into("<H", joined, _ROW_COUNT, sum(len(self.rows(d)) for d in digits))
        return joined


class Answer:
    """One try. It takes frames as a matcher does, and the matcher hears the phrase and then digits.

    `fetch` is called when they begin, since the book takes the place of the phrase's reference. It
    gives the book, aligned, and its adaptation, or else nothing.
    """

    forfeit = 0

    def __init__(
        self,
        matcher: "Matcher",
        evidence: Evidence,
        digits: str,
        fetch: "Callable[[], tuple[memoryview, memoryview] | None]",
    ) -> None:
        self._matcher, self.evidence, self._fetch = matcher, evidence, fetch
        self.learnt: bytes | None = None  # the phrase's adaptation, should the try pass
        self.past_phrase = False  # what is said now is no part of it
        self._in_phrase, self._ago = evidence.form != ALONE, 0
        self.rest()
        self._products, self._offsets = zeros("i", 10 * ROWS), zeros("i", 10 * ROWS)
        self._expect(digits)

    def _expect(self, digits: str) -> None:
        self._digits, self._unsure, self._sound = digits, 0, 0
        self._book: Book | None = None
        self._taken = self._kept = 0  # frames out of the ring, and into it

    def rest(self) -> None:
        """While nothing is heard, the ring of waiting frames gives its memory to the prompts."""
        self._waiting = memoryview(b"")

    def go_on(self, digits: str) -> None:
        """Listen for more digits. Only for a try whose phrase was recognised."""
        self._in_phrase = False
        self.evidence.go_on()
        self._expect(digits)

    def push(self, frame: memoryview) -> "int | None":
        if not self._waiting:
            self._waiting = memoryview(bytearray(_SLOTS * (len(frame) + 3 & ~3)))
        sure = frame[self._matcher.model.features] >= UNSURE
        self._unsure = 0 if sure else self._unsure + 1
        if self._in_phrase:
            self._hear_phrase(frame, sure)
            return None
        self._keep(frame)
        if not self._book:
            self._open()
            return None
        for _ in range(min(self._kept - self._taken, _CATCHING_UP)):
            oldest = self._slot(self._taken, len(frame))
            self._taken += 1
            self._sound += oldest[self._shape[1]] >= UNSURE
            score = self._matcher.push(oldest)
            if score is not None and self._sound >= LEAST_SOUND:
                voice = score + self._matcher.forfeit
                margin = self._margin(self._book) if voice >= LEAST_VOICE else NO_MARGIN
                return self.evidence.weigh((voice, margin, self._matcher.cues[GAP]))
        return None

    def _slot(self, number: int, size: int) -> memoryview:
        at = number % _SLOTS * (len(self._waiting) // _SLOTS)
        return self._waiting[at : at + size]

    def _keep(self, frame: memoryview) -> None:
        if self._unsure <= PAUSE_KEPT:
            self._slot(self._kept, len(frame))[ALL] = frame
            self._kept += 1

    def _hear_phrase(self, frame: memoryview, sure: bool) -> None:
        matcher, evidence = self._matcher, self.evidence
        best = evidence.phrase
        over = evidence.hear_phrase(matcher.push(frame), sure, matcher.rising)
        self._ago = self._ago + 1 if evidence.phrase == best else 0
        self.past_phrase = over or (evidence.phrase or 0) >= matcher.model.lowest_pass
        if evidence.waited <= 1:
            self._kept = 0
        if evidence.waited:
            self._keep(frame)
        if over:
            self._in_phrase = False
            gc.collect()  # or what the digits keep would lie scattered, and break up the heap
            try:
                learnt = bytes(matcher.adapt(self._ago) or b"")
                bytearray(_STILL_NEEDED)
                self.learnt = learnt
            except MemoryError:
                pass  # the try matters more than what it teaches

    def _open(self) -> None:
        found = self._digits and self._fetch()
        if not found:
            self._digits = ""
            return
        model, (data, adaptation) = self._matcher.model, found
        book = Book(model, data)
        enrolled, adapted = book.join(self._digits), adaptation[:0]
        if len(adaptation) == len(book.template):
            book.template[:] = adaptation
            checksum = Reference(model, enrolled, b"").checksum
            adapted = book.join(self._digits, memoryview(struct.pack(ADAPTATION_HEADER, checksum)))
        self._matcher.begin(enrolled, adapted)
        self._shape = array("i", [10 * ROWS, model.features])
        origin = bytearray(b"\x40" * (model.features - 1) + b"\0")  # a frame with no direction
        project(book.template, origin, self._offsets, self._shape)
        self._book = book

    def _margin(self, book: Book) -> int:
        width, template = self._shape[1], book.template
        frame = bytearray(width + 1)  # a copy, since project() needs it aligned
        margin, met = MOST_MARGIN, 0
        for digit in self._digits:
            fits, heard, sure = zeros("i", 10), 0, 0
            for row in book.rows(digit):
                self._matcher.recall(met, frame)
                met += 1
                own = template[row * width + width - 1]
                heard += own * frame[width]
                sure += own
                project(template, frame, self._products, self._shape)
                _add(self._products, self._offsets, row, own * frame[width], fits)
            fit, fits[int(digit)] = fits[int(digit)], 0
            ahead = (fit - max(fits)) // heard if heard > UNSURE * sure else NO_MARGIN
            margin = min(margin, ahead)
            if margin <= NO_MARGIN:
                return NO_MARGIN
        return margin

    def adapt(self) -> "memoryview | None":
        """The book's adaptation, with the digits just said moved as the matcher would a phrase."""
        book, adapted = self._book, self._matcher.adapt(words=False)
        if not (book and adapted):
            return None
        at = struct.calcsize(ADAPTATION_HEADER)
        for piece in book.pieces(self._digits):
            piece[:] = adapted[at : at + len(piece)]
            at += len(piece)
        return book.template
