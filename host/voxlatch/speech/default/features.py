"""The unit's default front end in NumPy, over a whole recording at once, equal to it to the bit.

voxlatch_unit.speech states the formulas and number formats.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from voxlatch_unit.speech.inputs import (
    DECAY,
    DEEPEST,
    LIMIT,
    REACH,
    SLOPES,
    SMOOTHED,
    UNDER_PEAK,
    VOICING,
)
from voxlatch_unit.speech.model import Model
from voxlatch_unit.speech.network import HIDDEN_SHIFT, MOST_CONFIDENCE, OUTPUT_SHIFT, RADIUS
from voxlatch_unit.speech.pitch import DECIMATION, FRESH, LAGS, LONG_PENALTY, PEAK, SHORTEST, SPAN
from voxlatch_unit.speech.upper_band import SILENCE

from ..kernels import Integers, correlate, integers
from ..models import matrices


def pitch(model: Model, samples: Integers) -> tuple[Integers, Integers]:
    """Each block's period and voicing."""
    taps = integers(model.pitch_filter)
    edged = np.pad(samples, (len(taps) - DECIMATION, 0), mode="edge")
    low = (sliding_window_view(edged, len(taps))[::DECIMATION] @ taps + 2048) >> 12
    spans = sliding_window_view(np.pad(low, (SPAN - FRESH, 0)), SPAN)[::FRESH]
    spans = spans * integers(model.pitch_window) >> 11
    gains = (PEAK << 12) // np.abs(spans).max(axis=1, initial=1, keepdims=True)
    lags = correlate(spans * gains >> 12, LAGS).T
    lags = lags // ((lags[:, :1] >> 12) + 1) * integers(model.pitch_boost) >> 8

    lag, here = np.arange(SHORTEST, LAGS - 1), lags[:, SHORTEST:-1]
    rise, fall = here - lags[:, SHORTEST - 1 : -2], here - lags[:, SHORTEST + 1 :]
    offset = ((rise - fall) << 7) // np.maximum(rise + fall, 1)
    height = here + (offset * (rise - fall) >> 10)
    merit = np.where((rise > 0) & (fall >= 0), height - LONG_PENALTY * lag, 0)
    best = np.arange(len(lags)), merit.argmax(axis=1)
    found = merit[best] > 0
    return ((lag << 8) + offset)[best] * found, np.minimum(height[best] >> 2, 1024) * found


def code_pitch(model: Model, periods: Integers, voicing: Integers) -> Integers:
    knots = integers(model.pitch_knots)
    periods, strength = periods.clip(knots[0], knots[-1]), voicing**2 >> 10
    upper = np.maximum(np.searchsorted(knots, periods), 1)
    share = strength * (periods - knots[upper - 1]) // (knots[upper] - knots[upper - 1])
    coded, frames = np.zeros((len(periods), len(knots)), np.int64), np.arange(len(periods))
    coded[frames, upper], coded[frames, upper - 1] = share, strength - share
    return np.column_stack([coded, voicing])


def code_spectrum(levels: Integers, cepstra: Integers, floors: Integers) -> Integers:
    """The inputs other than pitch, for all but the first and last REACH blocks."""
    spans = sliding_window_view(np.column_stack([levels, cepstra]), 2 * REACH + 1, axis=0)
    slopes, smoothed = spans @ [-1, -2, 0, 2, 1], spans[:, 1:] @ [0, 1, 2, 1, 0]
    scales = np.r_[32, np.arange(cepstra.shape[1]) + 3]
    coded = np.hstack([(slopes * scales)[:, : SLOPES + 1], smoothed * scales[1:]]) >> 4
    centres = levels[REACH:-REACH]
    rising = centres + DECAY * np.arange(len(centres))
    depths = np.maximum.accumulate(rising) - rising, centres - floors[2 * REACH :]
    return np.hstack([coded, 16 * np.column_stack(depths).clip(0, DEEPEST)])


def inputs(
    model: Model, samples: Integers, levels: Integers, cepstra: Integers, floors: Integers
) -> Integers:
    coded = code_pitch(model, *pitch(model, samples))[REACH : len(levels) - REACH]
    return np.hstack([coded, code_spectrum(levels, cepstra, floors)])


def upper_inputs(lower_levels: Integers, levels: Integers, cepstra: Integers) -> Integers:
    """With the level itself in the second place, which the network gives no weight."""
    centres = levels[REACH:-REACH]
    rises = np.arange(REACH + 1, REACH + 1 + len(centres)) // 2
    floors = np.minimum.accumulate(centres - rises) + rises
    coded = np.zeros((len(centres), VOICING + 1), np.int64)
    coded[:, 0], coded[:, 1] = 16 * (centres - lower_levels[REACH:-REACH]), centres
    return np.hstack([coded, code_spectrum(levels, cepstra, np.pad(floors, (2 * REACH, 0)))])


def frames(model: Model, coded: Integers, upper: Integers | None) -> Integers:
    first, second, upper_first, upper_second = matrices(model)
    values = _standardised(coded[: len(coded) // 2 * 2], model.input_means, model.input_gains)
    hidden = _rectified(values @ first.T + model.hidden_biases)
    lower = _described((hidden[::2] + hidden[1::2] + 1 >> 1) @ second.T + model.output_biases)
    above = np.tile(list(SILENCE), (len(lower), 1))
    if upper is not None:
        own = _standardised(upper[1::2], model.upper_means, model.upper_gains)
        hidden = _rectified(
            np.hstack([values[1::2], own]) @ upper_first.T + model.upper_hidden_biases
        )
        described = _described(hidden @ upper_second.T + model.upper_output_biases)
        above = np.where(upper[1::2, 1:2] > 0, described, above)
    return np.hstack([np.insert(lower, -2, 0, axis=1), values[1::2, SMOOTHED:UNDER_PEAK], above])


def _standardised(coded: Integers, means: ArrayLike, gains: ArrayLike) -> Integers:
    centred = (coded - integers(means)).clip(-LIMIT, LIMIT)
    return (centred * integers(gains) + (129 << 11) >> 12).clip(0, 127)


def _rectified(sums: ArrayLike) -> Integers:
    return (integers(sums) >> HIDDEN_SHIFT).clip(0, 127)


def _described(sums: ArrayLike) -> Integers:
    """An embedding, a confidence and a commonness."""
    outputs = integers(sums) >> OUTPUT_SHIFT
    raw = outputs[:, :-2]
    bits = np.frexp((raw ^ raw >> 63).max(axis=1, initial=1, keepdims=True))[1]
    scaled = raw << 15 - bits >> 4
    roots = np.ceil(np.sqrt(1 + (scaled**2).sum(axis=1, keepdims=True)))
    embedding = scaled * ((RADIUS << 19) // integers(roots)) + (2 * RADIUS + 3 << 18) >> 19
    confidence, commonness = outputs[:, -2:].clip(0, (MOST_CONFIDENCE, 255)).T
    return np.column_stack(
        [embedding, confidence * (2 * MOST_CONFIDENCE + 1 - confidence) >> 5, commonness]
    )
