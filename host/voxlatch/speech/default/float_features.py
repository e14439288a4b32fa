"""The default method's frames in floats. It shares only the model's tables with the unit."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from voxlatch_unit.speech.inputs import DECAY, DEEPEST, REACH, SLOPES, SMOOTHED, UNDER_PEAK, VOICING
from voxlatch_unit.speech.model import Model
from voxlatch_unit.speech.network import HIDDEN_SHIFT, MOST_CONFIDENCE, OUTPUT_SHIFT, RADIUS
from voxlatch_unit.speech.pitch import DECIMATION, FRESH, LAGS, LONG_PENALTY, SHORTEST, SPAN
from voxlatch_unit.speech.spectrum import DB
from voxlatch_unit.speech.upper_band import SILENCE

from ..models import matrices
from ..phrase import Floats


def pitch(model: Model, samples: Floats) -> tuple[Floats, Floats]:
    """Each block's period in samples at 2 kHz, and the correlation at that period.

    Dividing by the window's own autocorrelation, as Boersma does, makes the peaks comparable.
    """
    taps = np.array(model.pitch_filter) / 4096
    edged = np.pad(samples, (len(taps) - DECIMATION, 0), mode="edge")
    low = np.correlate(edged, taps)[::DECIMATION]
    spans = sliding_window_view(np.pad(low, (SPAN - FRESH, 0)), SPAN)[::FRESH] * model.pitch_window
    lags = np.stack([np.vecdot(spans[:, : SPAN - k], spans[:, k:]) for k in range(LAGS)], 1)
    lags = lags / (lags[:, :1] + 1) * model.pitch_boost / 256

    lag, here = np.arange(SHORTEST, LAGS - 1), lags[:, SHORTEST:-1]
    rise, fall = here - lags[:, SHORTEST - 1 : -2], here - lags[:, SHORTEST + 1 :]
    offset = (rise - fall) / np.maximum(2 * (rise + fall), 1e-9)
    height = here + offset * (rise - fall) / 4
    merit = np.where((rise > 0) & (fall >= 0), height - LONG_PENALTY / 4096 * lag, 0)
    best = np.arange(len(lags)), merit.argmax(axis=1)
    found = merit[best] > 0
    return (lag + offset)[best] * found, np.minimum(height[best], 1) * found


def code_pitch(model: Model, periods: Floats, voicing: Floats) -> Floats:
    """A triangle around each knot, as high as the voicing's square; then the voicing."""
    knots = np.arange(len(model.pitch_knots))
    places = np.interp(256 * periods, model.pitch_knots, knots)
    triangles = np.maximum(1 - np.abs(places[:, None] - knots), 0)
    return np.column_stack([triangles * voicing[:, None] ** 2, voicing])


def code_spectrum(decibels: Floats, cepstra: Floats, floors: Floats) -> Floats:
    """The inputs other than pitch, for all but the first and last REACH blocks.

    They are the slopes of the level and of the first cepstra over 100 ms, the cepstra over 60 ms,
    and the level under a decaying peak and over the noise floor.
    """
    liftered = cepstra * (np.arange(1, cepstra.shape[1] + 1) + 2) / 8
    spans = sliding_window_view(np.column_stack([decibels / 128, liftered]), 2 * REACH + 1, axis=0)
    slopes, smoothed = spans @ [-1, -2, 0, 2, 1], spans @ [0, 1, 2, 1, 0]
    levels = decibels[REACH:-REACH]
    rising = levels + DECAY / DB * np.arange(len(levels))
    depths = np.column_stack([np.maximum.accumulate(rising) - rising, levels - floors[2 * REACH :]])
    return np.hstack([slopes[:, : SLOPES + 1], smoothed[:, 1:], depths.clip(0, DEEPEST / DB) / 16])


def inputs(
    model: Model, samples: Floats, decibels: Floats, cepstra: Floats, floors: Floats
) -> Floats:
    coded = code_pitch(model, *pitch(model, samples))[REACH : len(decibels) - REACH]
    return np.hstack([coded, code_spectrum(decibels, cepstra, floors)])


def upper_inputs(
    lower_decibels: Floats, decibels: Floats, cepstra: Floats, floors: Floats | None = None
) -> Floats:
    """The level over the lower band's, the level itself, zeros, and then as for the lower band.

    Unless it is given, the floor is the lowest level so far, rising by 6 dB a second.
    """
    levels = decibels[REACH:-REACH]
    if floors is None:
        rises = np.arange(len(levels)) / (2 * DB)
        floors = np.pad(np.minimum.accumulate(levels - rises) + rises, (2 * REACH, 0))
    coded = np.zeros((len(levels), VOICING + 1))
    coded[:, 0], coded[:, 1] = (levels - lower_decibels[REACH:-REACH]) / 16, levels * DB / 1024
    return np.hstack([coded, code_spectrum(decibels, cepstra, floors)])


def frames(model: Model, coded: Floats, upper: Floats | None) -> Floats:
    """On the scale of the unit's bytes, and in their order."""
    first, second, upper_first, upper_second = matrices(model)
    values = _standardised(coded[: len(coded) // 2 * 2], model.input_means, model.input_gains)
    hidden = _rectified(values @ first.T + model.hidden_biases)
    lower = _described((hidden[::2] + hidden[1::2]) / 2 @ second.T + model.output_biases)
    above = np.tile(list(SILENCE), (len(lower), 1))
    if upper is not None:
        own = _standardised(upper[1::2], model.upper_means, model.upper_gains)
        hidden = _rectified(
            np.hstack([values[1::2], own]) @ upper_first.T + model.upper_hidden_biases
        )
        described = _described(hidden @ upper_second.T + model.upper_output_biases)
        above = np.where(upper[1::2, 1:2] > 0, described, above)
    return np.hstack([np.insert(lower, -2, 0, axis=1), values[1::2, SMOOTHED:UNDER_PEAK], above])


def _standardised(coded: Floats, means: ArrayLike, gains: ArrayLike) -> Floats:
    return ((1024 * coded - np.asarray(means)) * np.asarray(gains) / 4096 + 64).clip(0, 127)


# The biases hold half a step, which makes the unit's shifts round to the nearest.


def _rectified(sums: Floats) -> Floats:
    return (sums / 2**HIDDEN_SHIFT - 0.5).clip(0, 127)


def _described(sums: Floats) -> Floats:
    outputs = sums / 2**OUTPUT_SHIFT - 0.5
    embedding = RADIUS * outputs[:, :-2] / np.linalg.norm(outputs[:, :-2], axis=1, keepdims=True)
    confidence, commonness = outputs[:, -2:].clip(0, (MOST_CONFIDENCE, 255)).T
    # Less the shift's mean loss.
    flattened = np.maximum(confidence * (2 * MOST_CONFIDENCE + 1 - confidence) / 32 - 0.4, 0)
    return np.column_stack([embedding + 64, flattened, commonness])
