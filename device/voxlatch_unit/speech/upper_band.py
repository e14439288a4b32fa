"""The band from 4 to 8 kHz, which a door hears and a line does not.

It has the lower band's analysis and inputs, with its level against the lower's in place of the
pitch. A second network sees both bands' inputs, and adds UPPER bytes to each frame: an embedding, a
confidence and a commonness.
"""

from array import array

from ..compat import const, micropython
from .analyser import ALL, Analyser, zeros
from .hot import project
from .inputs import CONTEXT, INPUTS, REACH, code_level, code_spectrum, standardise
from .model import Model
from .network import describe, rectify

UPPER_WIDTH = const(16)  # of a template's state: an embedding and a confidence
UPPER = const(UPPER_WIDTH + 1)
_UNKNOWN = const(1 << 10)  # a floor above any level
SILENCE = b"\x40" * (UPPER_WIDTH - 1) + b"\0\0"


class UpperBand(Analyser):
    def __init__(self, model: Model, weights: memoryview, values: memoryview) -> None:
        """`values` has the lower band's inputs, as bytes, and then room for this band's."""
        hidden = len(model.upper_hidden_biases)
        self._past_levels, self._inputs = zeros("H", CONTEXT), zeros("i", INPUTS)
        self._values, self._own_values = values, values[INPUTS:]
        self._sums, self._hidden = zeros("i", hidden), bytearray(hidden)
        self._first_shape = array("i", [hidden, 2 * INPUTS])
        self._second_shape = array("i", [UPPER, hidden])
        self._first_weights, self._second_weights = weights, weights[hidden * 2 * INPUTS :]
        super().__init__(model, 1, CONTEXT)

    def begin(self) -> None:
        super().begin()
        self._block = self._peak = self._level = 0
        self._floor = _UNKNOWN

    @micropython.native  # as bytecode, its many locals would come from the heap at each call
    def hear(self, block: array) -> None:
        self.analyse(block)
        levels, centre = self._past_levels, self._block - REACH
        levels[self._block % CONTEXT] = self.levels[0]
        self._block += 1
        if centre >= REACH:
            self._level = levels[centre % CONTEXT]
            self._floor = min(self._floor + (centre & 1), self._level)  # it rises 6 dB a second
            self._peak = code_level(levels, centre, self._peak, self._floor, self._inputs)

    @micropython.native
    def describe(self, lower_level: int, frame: memoryview) -> None:
        """From the second of a frame's two blocks."""
        if not self._level:
            frame[ALL] = SILENCE
            return
        model, inputs, sums = self.model, self._inputs, self._sums
        inputs[0] = 16 * (self._level - lower_level)
        code_spectrum(self.cepstra, self._block - 1 - REACH, inputs)
        standardise(inputs, model.upper_means, model.upper_gains, self._own_values)
        project(self._first_weights, self._values, sums, self._first_shape)
        rectify(sums, model.upper_hidden_biases, len(sums), 0, self._hidden)
        project(self._second_weights, self._hidden, sums, self._second_shape)
        describe(sums, model.upper_output_biases, UPPER_WIDTH - 1, frame, UPPER_WIDTH - 1)
