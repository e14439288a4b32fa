"""A stage before the matcher, for a try with digits. Its code is loaded on request.

A digit file is a calibration, each state's duration, and a reference of ten templates, each
zero-padded to 8 states. The prompted digits' states, repeated for their durations, are a reference
like any other, and the matcher scores the voice. But to it one voice's digits are much alike. So
the frames that were aligned with a digit are compared with all ten too, to see by what margin that
digit fits best.

The digit asked for is held to its states in their order, while any other takes its nearest state
for each frame. So the tail of one digit cannot stand for the next, though it resemble part of it.
"""

# mypy: disable-error-code="return"

import gc
import struct
from array import array

from ..compat import ALL, SPARE_BITS, TYPE_CHECKING, const, micropython, ptr32, zeros
from .cues import GAP
from .evidence import ALONE, CALIBRATION, LEAST_VOICE, Evidence
from .hot import project
from .inputs import CEPSTRA
from .reference import ADAPTATION_HEADER, Reference
from .upper_band import UPPER_WIDTH

if TYPE_CHECKING:
    from typing import Callable, Iterator  # noqa: UP035

    from .matcher import Matcher
    from .model import Model

DIGIT_STATES = const(8)
PATIENCE = const(80)  # blocks of quiet that end an answer: people stop to think between digits
SPEECH_CONFIDENCE = const(9)  # a frame with less is a pause, and a digit with less is missing
PAUSE_KEPT = const(3)  # frames; the matcher is spared the rest, as it remembers only so many
SIMILARITY_FLOOR = const(2800)  # as in warp.py
SIMILARITY_SHIFT = const(5)
LEAST_SOUND = const(9)  # frames of speech, before which a path is only through a breath or an echo
NO_MARGIN = const(-120)  # of a missing digit, and where it is not measured
MOST_MARGIN = const(16)  # so that one clear answer cannot make up for a wrong one

_STATE_COUNT_AT = const(12)  # where a reference's header has it
_SLOTS = const(18)  # the frames that Evidence waits for, and two while the digit file is opened
_STILL_NEEDED = const(5400)  # bytes of heap in one piece, for the digits and for opening files
_CATCHING_UP = const(4)  # frames at a time, as the microphone's buffer is short


@micropython.viper
def _add(products: ptr32, offsets: ptr32, own: int, weight: int, fits: ptr32) -> object:
    """Add a frame's similarity to each digit: to state `own` if it has that, or its nearest."""
    pad = int(SPARE_BITS)
    for digit in range(10):
        first = digit * DIGIT_STATES
        end = first + DIGIT_STATES
        if own >= first and own < end:
            first = own
            end = own + 1
        best = SIMILARITY_FLOOR
        for state in range(first, end):
            product = (products[state] - offsets[state]) << pad >> pad
            if product > best:
                best = product
        fits[digit] += weight * ((best - SIMILARITY_FLOOR) >> SIMILARITY_SHIFT)


class DigitFile:
    """A view of one. Raises ValueError unless it is whole and for the model."""

    def __init__(self, model: "Model", data: memoryview) -> None:
        first = struct.calcsize(CALIBRATION)
        self._durations = data[first : first + 10 * DIGIT_STATES]  # in frames
        whole = data[first + 10 * DIGIT_STATES :]
        own = Reference(model, whole, b"")
        if own.states != 10 * DIGIT_STATES:
            raise ValueError("damaged")
        self._header, self.template = whole[: -len(own.template)], own.template
        self._width, self._upper_at = model.features, own.upper_at
        self._upper_width = UPPER_WIDTH * own.wideband

    def states(self, digits: str) -> list[int]:
        """For each frame of those digits."""
        found = []
        for digit in digits:
            for state in range(int(digit) * DIGIT_STATES, (int(digit) + 1) * DIGIT_STATES):
                found += [state] * self._durations[state]
        return found

    def pieces(self, digits: str) -> "Iterator[memoryview]":
        """Of the template: those digits' frames, the mean cepstrum, and their upper band's."""
        template, width, states = self.template, self._width, self.states(digits)
        for state in states:
            yield template[state * width : (state + 1) * width]
        at, width = self._upper_at, self._upper_width
        yield template[at - CEPSTRA : at]
        for state in states:
            yield template[at + state * width : at + (state + 1) * width]

    def join(self, digits: str, header: "memoryview | None" = None) -> memoryview:
        """The reference for those digits, or their template under another header."""
        count, at = len(self.states(digits)), len(header or self._header)
        joined = memoryview(bytearray(at + count * (self._width + self._upper_width) + CEPSTRA))
        joined[:at] = header or self._header
        for piece in self.pieces(digits):
            joined[at : at + len(piece)] = piece
            at += len(piece)
        if not header:
            struct.pack_into("<H", joined, _STATE_COUNT_AT, count)
        return joined


class Answer:
    """One try. It takes frames as a matcher does, and the matcher hears the phrase and then digits.

    `fetch` is called when they begin, since the digit file takes the place of the phrase's
    reference. It gives that file, aligned, and its adaptation, or else nothing.
    """

    penalty = 0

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
        self._in_phrase, self._phrase_end = evidence.form != ALONE, 0
        self.rest()
        self._products, self._offsets = zeros("i", 10 * DIGIT_STATES), zeros("i", 10 * DIGIT_STATES)
        self._expect(digits)

    def _expect(self, digits: str) -> None:
        self._digits, self._paused, self._sound = digits, 0, 0
        self._digit_file: DigitFile | None = None
        self._taken = self._kept = 0  # frames out of the ring, and into it
        self._pause_taken = 0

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
        is_speech = frame[self._matcher.model.features] >= SPEECH_CONFIDENCE
        self._paused = 0 if is_speech else self._paused + 1
        if self._in_phrase:
            self._hear_phrase(frame, is_speech)
            return None
        self._keep(frame)
        if not self._digit_file:
            self._open()
            return None
        for _ in range(min(self._kept - self._taken, _CATCHING_UP)):
            oldest = self._slot(self._taken, len(frame))
            self._taken += 1
            is_speech = oldest[self._shape[1]] >= SPEECH_CONFIDENCE
            self._sound += is_speech
            self._pause_taken = 0 if is_speech else self._pause_taken + 1
            score = self._matcher.push(oldest)
            if score is None and self._pause_taken == PAUSE_KEPT:  # no other frame may ever come
                score = self._matcher.settle()
            if score is not None and self._sound >= LEAST_SOUND:
                voice = score + self._matcher.penalty
                margin = self._margin(self._digit_file) if voice >= LEAST_VOICE else NO_MARGIN
                return self.evidence.weigh((voice, margin, self._matcher.cues[GAP]))
        return None

    def _slot(self, number: int, size: int) -> memoryview:
        at = number % _SLOTS * (len(self._waiting) // _SLOTS)
        return self._waiting[at : at + size]

    def _keep(self, frame: memoryview) -> None:
        if self._paused <= PAUSE_KEPT:
            self._slot(self._kept, len(frame))[ALL] = frame
            self._kept += 1

    def _hear_phrase(self, frame: memoryview, is_speech: bool) -> None:
        matcher, evidence = self._matcher, self.evidence
        best = evidence.phrase
        over = evidence.hear_phrase(matcher.push(frame), is_speech, matcher.rising)
        if evidence.phrase != best:
            self._phrase_end = matcher.end
        self.past_phrase = over or (evidence.phrase or 0) >= matcher.model.lowest_pass
        if evidence.waited <= 1:
            self._kept = 0
        if evidence.waited:
            self._keep(frame)
        if over:
            self._in_phrase = False
            gc.collect()  # or what the digits keep would lie scattered, and break up the heap
            try:
                learnt = bytes(matcher.adapt(self._phrase_end) or b"")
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
        digit_file = DigitFile(model, data)
        enrolled, adapted = digit_file.join(self._digits), adaptation[:0]
        if len(adaptation) == len(digit_file.template):
            digit_file.template[:] = adaptation
            checksum = Reference(model, enrolled, b"").checksum
            adapted = digit_file.join(
                self._digits, memoryview(struct.pack(ADAPTATION_HEADER, checksum))
            )
        self._matcher.begin(enrolled, adapted)
        self._shape = array("i", [10 * DIGIT_STATES, model.features])
        origin = bytearray(b"\x40" * (model.features - 1) + b"\0")  # a frame with no embedding
        project(digit_file.template, origin, self._offsets, self._shape)
        self._digit_file = digit_file

    def _margin(self, digit_file: DigitFile) -> int:
        width, template = self._shape[1], digit_file.template
        frame = bytearray(width + 1)  # a copy, since project() needs it aligned
        margin, met = MOST_MARGIN, 0
        for digit in self._digits:
            fits, weight, own_confidence = zeros("i", 10), 0, 0
            for state in digit_file.states(digit):
                self._matcher.recall(met, frame)
                met += 1
                own = template[state * width + width - 1]
                weight += own * frame[width]
                own_confidence += own
                project(template, frame, self._products, self._shape)
                _add(self._products, self._offsets, state, own * frame[width], fits)
            fit, fits[int(digit)] = fits[int(digit)], 0
            spoken = weight > SPEECH_CONFIDENCE * own_confidence
            margin = min(margin, (fit - max(fits)) // weight if spoken else NO_MARGIN)
            if margin <= NO_MARGIN:
                return NO_MARGIN
        return margin

    def adapt(self) -> "memoryview | None":
        """The file's adaptation, in which each state just said has moved as its last frame has."""
        digit_file, adapted = self._digit_file, self._matcher.adapt(words=False)
        if not (digit_file and adapted):
            return None
        at = struct.calcsize(ADAPTATION_HEADER)
        for piece in digit_file.pieces(self._digits):
            piece[:] = adapted[at : at + len(piece)]
            at += len(piece)
        return digit_file.template
