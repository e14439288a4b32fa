"""Warps frames to a reference as they arrive, and adapts the reference to them."""

# mypy: disable-error-code="return"

import struct
from array import array

from ..compat import const, micropython, ptr8
from .analyser import zeros
from .cues import CUES, SHARED_CHANNEL, UPPER_SHARED_CHANNEL, measure, shared_channel
from .front_end import HEADS
from .hot import project
from .inputs import CEPSTRA
from .model import Model
from .reference import ADAPTATION_HEADER, MOST_STATES, Reference
from .scorer import Scorer
from .upper_band import UPPER, UPPER_WIDTH
from .warp import MOVES, NO_PATH, RING, SUMS, advance, backtrace, backtrace_upper

_LEAST_CONFIDENCE = const(19)  # of a frame, to learn from it
_SQUARED_LENGTH = const(61)  # sixty-fourths of the enrolled state's


@micropython.viper
def _remember(frame: ptr8, count: int, ring: ptr8, at: int) -> object:
    for i in range(count):
        ring[at + i] = frame[i]


@micropython.viper
def _blend(template: ptr8, enrolled: ptr8, state: int, ring: ptr8, at: int, count: int) -> object:
    """Seven parts of the state's embedding, and one of the frame's, whose radius is half.

    A blend is shorter than its parts, which would lower every score. So it is stretched, but to a
    little less than the enrolled state's length: the mean of more tries is nearer to strangers too.
    """
    wanted = 0
    squares = 0
    for i in range(count):
        value = 7 * (template[state + i] - 128) + 2 * (ring[at + i] - 64)
        squares += value * value
        wanted += (enrolled[state + i] - 128) * (enrolled[state + i] - 128)
    wanted = wanted * _SQUARED_LENGTH >> 6
    gain = (wanted << 9) // (wanted + (squares >> 6) + 1)  # Q8
    for i in range(count):
        value = 7 * (template[state + i] - 128) + 2 * (ring[at + i] - 64)
        template[state + i] = (value * gain + (257 << 10)) >> 11


class Matcher(Scorer):
    def __init__(self, model: Model, lent: "memoryview | None" = None) -> None:
        super().__init__(model)
        width, header = model.features, struct.calcsize(ADAPTATION_HEADER)
        self._step = width + HEADS + CEPSTRA + UPPER
        self._ring, self._moves = bytearray(RING * self._step), bytearray(RING * MOVES)
        # A copy, since project() needs it aligned. It is stored from here once it has adapted.
        size = header + MOST_STATES * (width + UPPER_WIDTH) + CEPSTRA
        self._adaptation = lent[(len(lent) - size) & ~3 :] if lent else memoryview(bytearray(size))
        self._template = self._adaptation[header:]
        self._shape = array("i", [0, width])
        self._lower_band = array("i", [0, width, 0, width])
        self._upper_band = array("i", [0, UPPER_WIDTH, self._step - UPPER, self._step - 2])
        self._origin = bytearray(b"\x40" * (width - 1) + b"\0")  # a frame with no embedding
        self._products, self._offsets = zeros("i", MOST_STATES), zeros("i", MOST_STATES)
        self._totals, self._path = zeros("i", MOST_STATES), zeros("i", MOST_STATES)
        self._weights, self._evidence = zeros("i", MOST_STATES), zeros("i", MOST_STATES)
        self._sums, self.cues = zeros("i", SUMS + CEPSTRA), zeros("i", CUES + 2)

    def begin(self, reference: "bytes | memoryview", adaptation: "bytes | memoryview") -> int:
        """Returns the customer's threshold."""
        own = self._reference = Reference(self.model, reference, adaptation)
        self._template[: len(own.template)] = own.template
        self._shape[0] = own.states
        project(self._template, self._origin, self._offsets, self._shape)
        for state in range(own.states):
            self._totals[state] = NO_PATH
        self.restart(own.states, own.bias)
        self._upper_band[0], self.cues[UPPER_SHARED_CHANNEL] = own.upper_at, 0
        return own.threshold

    def recall(self, state: int, frame: bytearray) -> None:
        """Fill `frame` from the one at which the path last scored came to that state."""
        at = self._path[state] % RING * self._step
        frame[:] = self._ring[at : at + len(frame)]

    def adapt(self, end: "int | None" = None, words: bool = True) -> "memoryview | None":
        """Move the template an eighth of the way to the path last scored, or the one to `end`.

        Only if it passed clearly, and passes the enrolled template too: so no run of tries can
        lead the template away to another voice. Without `words`, only the voice is judged.
        """
        own, template, width = self._reference, self._template, self.model.features
        end = self.end if end is None else end
        if self._measure(end) < max(self._now - RING, 0):
            return None
        if self._score() + self.penalty * (not words) < own.threshold + self.model.clear_margin:
            return None
        self._backtrace(own.enrolled, end)
        if self._score() + self.penalty * (not words) < own.threshold:
            return None
        for state in range(own.states):
            at = self._path[state] % RING * self._step
            if self._ring[at + width] >= _LEAST_CONFIDENCE:
                _blend(template, own.enrolled, state * width, self._ring, at, width - 1)
            at += self._step - UPPER
            if own.wideband and self._ring[at + UPPER_WIDTH - 1] >= _LEAST_CONFIDENCE:
                upper = own.upper_at + state * UPPER_WIDTH
                _blend(template, own.enrolled, upper, self._ring, at, UPPER_WIDTH - 1)
        for i in range(CEPSTRA):
            at = own.states * width + i
            template[at] = (7 * template[at] + self._sums[SUMS + i] + 4) >> 3
        struct.pack_into(ADAPTATION_HEADER, self._adaptation, 0, own.checksum)
        return self._adaptation[: struct.calcsize(ADAPTATION_HEADER) + len(own.enrolled)]

    @micropython.native  # as bytecode, so many arguments would come from the heap at each call
    def _advance(self, frame: memoryview) -> int:
        template, shape, products = self._template, self._shape, self._products
        now = self._now
        _remember(frame, self._step, self._ring, now % RING * self._step)
        project(template, frame, products, shape)
        confidence = frame[shape[1]]
        return advance(
            products, self._offsets, template, shape, confidence, self._totals, self._moves, now
        )

    def _measure(self, end: int) -> int:
        return self._backtrace(self._template, end)

    @micropython.native
    def _backtrace(self, template: memoryview, end: int) -> int:
        # Three at a time: MicroPython would allocate a tuple for four.
        shape, sums, ring = self._shape, self._sums, self._ring
        weights, evidence, path = self._weights, self._evidence, self._path
        cues, step = self.cues, self._step
        first = backtrace(template, shape, ring, self._moves, end, path, weights, evidence, sums)
        if first < 0:
            return first
        cues[SHARED_CHANNEL] = shared_channel(
            template, ring, path, shape[0], step, self._lower_band
        )
        if self._reference.wideband:
            backtrace_upper(template, shape, ring, path, sums)
            cues[UPPER_SHARED_CHANNEL] = shared_channel(
                template, ring, path, shape[0], step, self._upper_band
            )
        measure(template, shape, weights, evidence, sums, cues)
        return first
