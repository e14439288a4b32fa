"""The default front end: blocks of samples in, and a frame out for every two.

A frame is the network's embedding, a zero, its confidence and commonness, the standardised cepstra,
and UPPER bytes for the upper band.
"""

from array import array

from ..compat import const, micropython
from .analyser import ALL, AVERAGED, Analyser, zeros
from .endpointer import Endpointer
from .hot import amplify, correlate, mix, project, window_low_band
from .inputs import (
    CEPSTRA,
    CONTEXT,
    INPUTS,
    REACH,
    SMOOTHED,
    UNDER_PEAK,
    code_level,
    code_pitch,
    code_spectrum,
    standardise,
)
from .model import Model
from .network import describe, rectify
from .pitch import DECIMATION, FRESH, LAGS, PEAK, SPAN, find_pitch
from .upper_band import UPPER, UpperBand

HEADS = const(2)  # the confidence and the commonness


class FrontEnd(Analyser):
    def __init__(self, model: Model) -> None:
        self._past_levels = zeros("H", CONTEXT)
        self._pitches = zeros("i", CONTEXT)
        self._low = memoryview(zeros("h", SPAN))
        self._old_low, self._last_low = self._low[: SPAN - FRESH], self._low[FRESH:]
        taps = len(model.pitch_filter)
        first = AVERAGED + DECIMATION - taps
        self._filtering = array("i", [first, DECIMATION, 1, taps, SPAN - FRESH, 1, FRESH])
        self._span, self._lags = zeros("i", SPAN + LAGS), zeros("i", LAGS)

        hidden, outputs = len(model.hidden_biases), len(model.output_biases)
        self._inputs, self._values = zeros("i", INPUTS), memoryview(bytearray(2 * INPUTS))
        self._sums, self._hidden = zeros("i", hidden), bytearray(hidden)
        self._first_shape = array("i", [hidden, INPUTS])
        self._second_shape = array("i", [outputs, hidden])
        self._second_weights = model.weights[hidden * INPUTS :]
        self._frame = frame = memoryview(bytearray(model.features + HEADS + CEPSTRA + UPPER))
        self._frame_cepstra, self._upper_frame = frame[-CEPSTRA - UPPER : -UPPER], frame[-UPPER:]
        self._latest_cepstra = self._values[SMOOTHED:UNDER_PEAK]
        self.upper = UpperBand(model, self._second_weights[outputs * hidden :], self._values)
        super().__init__(model, 1, CONTEXT)

    def begin(self) -> None:
        super().begin()
        self.upper.begin()
        self._block = self._peak = 0
        for i in range(SPAN):
            self._low[i] = 0

    @micropython.native  # as bytecode, its many locals would come from the heap at each call
    def describe(self, endpointer: Endpointer, upper: "array | None") -> "memoryview | None":
        """Call it after each block. A frame needs REACH blocks at each side of its own two."""
        model, inputs, sums = self.model, self._inputs, self._sums
        block = self._block
        self._block = block + 1
        self._past_levels[block % CONTEXT] = self.levels[0]
        self._pitches[block % CONTEXT] = self._pitch()
        if upper:
            self.upper.hear(upper)
        centre = block - REACH
        if centre < REACH:
            return None
        code_pitch(self._pitches[centre % CONTEXT], model.pitch_knots, inputs)
        code_spectrum(self.cepstra, centre, inputs)
        self._peak = code_level(self._past_levels, centre, self._peak, endpointer.floor, inputs)
        standardise(inputs, model.input_means, model.input_gains, self._values)
        project(model.weights, self._values, sums, self._first_shape)
        second = (centre - REACH) & 1
        rectify(sums, model.hidden_biases, len(sums), second, self._hidden)
        if not second:
            return None
        frame, width = self._frame, model.features
        project(self._second_weights, self._hidden, sums, self._second_shape)
        describe(sums, model.output_biases, width - 1, frame, width)
        self._frame_cepstra[ALL] = self._latest_cepstra
        self.upper.describe(self._past_levels[centre % CONTEXT], self._upper_frame)
        return frame

    def _pitch(self) -> int:
        model, span = self.model, self._span
        self._old_low[ALL] = self._last_low
        mix(self._samples, model.pitch_filter, self._low, self._filtering)
        peak = window_low_band(self._low, model.pitch_window, span)
        amplify(span, (PEAK << 12) // (peak or 1))
        correlate(span, self._lags, LAGS, SPAN)
        return find_pitch(self._lags, model.pitch_boost)
