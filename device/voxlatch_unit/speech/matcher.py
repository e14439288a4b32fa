"""Warps frames to a reference as they arrive, and adapts the reference to them."""

# mypy: disable-error-code="return"

import struct
from array import array

from ..compat import const, micropython, ptr8
from .analyser import zeros
from .cues import CUES, SHARED, UPPER_SHARED, measure, resemblance
from .front_end import HEADS, TONE
from .hot import project
from .model import Model
from .reference import ADAPTATION_HEADER, MOST_ROWS, Reference
from .scorer import Scorer
from .upper_band import UPPER, UPPER_WIDTH
from .warp import MOVES, NO_PATH, RING, SUMS, advance, follow, follow_upper

_SURE_ENOUGH = const(19)  # of a frame, to learn from it
_SQUARED_LENGTH = const(61)  # sixty-fourths of the enrolled row's


@micropython.viper
def _remember(frame: ptr8, count: int, ring: ptr8, at: int) -> object:
    for i in range(count):
        ring[at + i] = frame[i]


@micropython.viper
def _blend(template: ptr8, enrolled: ptr8, row: int, ring: ptr8, at: int, count: int) -> object:
    """Seven parts of the row's direction, and one of the frame's, whose radius is half.

    A blend is shorter than its parts, which would lower every score. So it is stretched, but to a
    little less than the enrolled row's length: the mean of more tries is nearer to strangers too.
    """
    wanted = 0
    squares = 0
    for i in range(count):
        value = 7 * (template[row + i] - 128) + 2 * (ring[at + i] - 64)
        squares += value * value
        wanted += (enrolled[row + i] - 128) * (enrolled[row + i] - 128)
    wanted = wanted * _SQUARED_LENGTH >> 6
    gain = (wanted << 9) // (wanted + (squares >> 6) + 1)  # Q8
    for i in range(count):
        value = 7 * (template[row + i] - 128) + 2 * (ring[at + i] - 64)
        template[row + i] = (value * gain + (257 << 10)) >> 11


class Matcher(Scorer):
    def __init__(self, model: Model, lent: "memoryview | None" = None) -> None:
        super().__init__(model)
        width, header = model.features, struct.calcsize(ADAPTATION_HEADER)
        self._step = width + HEADS + TONE + UPPER
        self._ring, self._moves = bytearray(RING * self._step), bytearray(RING * MOVES)
        # A copy, since project() needs it aligned. It is stored from here once it has adapted.
        size = header + MOST_ROWS * (width + UPPER_WIDTH) + TONE
        self._adaptation = lent[(len(lent) - size) & ~3 :] if lent else memoryview(bytearray(size))
        self._template = self._adaptation[header:]
        self._shape = array("i", [0, width])
        self._lower_band = array("i", [0, width, 0, width])
        self._upper_band = array("i", [0, UPPER_WIDTH, self._step - UPPER, self._step - 2])
        self._origin = bytearray(b"\x40" * (width - 1) + b"\0")  # a frame with no direction
        self._products, self._offsets = zeros("i", MOST_ROWS), zeros("i", MOST_ROWS)
        self._totals, self._path = zeros("i", MOST_ROWS), zeros("i", MOST_ROWS)
        self._weights, self._evidence = zeros("i", MOST_ROWS), zeros("i", MOST_ROWS)
        self._sums, self.cues = zeros("i", SUMS + TONE), zeros("i", CUES + 2)

    def begin(self, reference: "bytes | memoryview", adaptation: "bytes | memoryview") -> int:
        """Returns the customer's threshold."""
        own = self._reference = Reference(self.model, reference, adaptation)
        self._template[: len(own.template)] = own.template
        self._shape[0] = own.rows
        project(self._template, self._origin, self._offsets, self._shape)
        for row in range(own.rows):
            self._totals[row] = NO_PATH
        self.restart(own.rows, own.bias)
        self._upper_band[0], self.cues[UPPER_SHARED] = own.upper_at, 0
        return own.threshold

    def recall(self, row: int, frame: bytearray) -> None:
        """Fill `frame` from the one at which the path last scored came to that row."""
        at = self._path[row] % RING * self._step
        frame[:] = self._ring[at : at + len(frame)]

    def adapt(self, ago: int = 0, words: bool = True) -> "memoryview | None":
        """Move the template an eighth of the way to the path that was scored `ago` frames back.

        Only if it passed clearly, and passes the enrolled template too: so no run of tries can
        lead the template away to another voice. Without `words`, only the voice is judged.
        """
        own, template, width = self._reference, self._template, self.model.features
        end = self._now - 2 - ago
        if self._measure(end) < max(self._now - RING, 0):
            return None
        if self._score() + self.forfeit * (not words) < own.threshold + self.model.clear_margin:
            return None
        self._follow(own.enrolled, end)
        if self._score() + self.forfeit * (not words) < own.threshold:
            return None
        for row in range(own.rows):
            at = self._path[row] % RING * self._step
            if self._ring[at + width] >= _SURE_ENOUGH:
                _blend(template, own.enrolled, row * width, self._ring, at, width - 1)
            at += self._step - UPPER
            if own.wideband and self._ring[at + UPPER_WIDTH - 1] >= _SURE_ENOUGH:
                upper = own.upper_at + row * UPPER_WIDTH
                _blend(template, own.enrolled, upper, self._ring, at, UPPER_WIDTH - 1)
        for i in range(TONE):
            at = own.rows * width + i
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
        return self._follow(self._template, end)

    @micropython.native
    def _follow(self, template: memoryview, end: int) -> int:
        # Three at a time: MicroPython would allocate a tuple for four.
        shape, sums, ring = self._shape, self._sums, self._ring
        weights, evidence, path = self._weights, self._evidence, self._path
        cues, step = self.cues, self._step
        first = follow(template, shape, ring, self._moves, end, path, weights, evidence, sums)
        if first < 0:
            return first
        cues[SHARED] = resemblance(template, ring, path, shape[0], step, self._lower_band)
        if self._reference.wideband:
            follow_upper(template, shape, ring, path, sums)
            cues[UPPER_SHARED] = resemblance(template, ring, path, shape[0], step, self._upper_band)
        measure(template, shape, weights, evidence, sums, cues)
        return first
