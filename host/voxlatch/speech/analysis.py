"""A recording's levels, cepstra and endpoints, in the unit's fixed point or in floats."""

from array import array
from dataclasses import dataclass

import numpy as np

from voxlatch_unit import BLOCK, RATE
from voxlatch_unit.speech.analyser import Analyser
from voxlatch_unit.speech.endpointer import GIVE_UP, Endpointer
from voxlatch_unit.speech.model import Model
from voxlatch_unit.speech.spectrum import DB

from ..audio import Samples, bands, padded
from . import kernels, paper
from .kernels import Integers, integers
from .phrase import Floats

ONE = 1 << 11  # of the unit's cepstra
PAPER_RATE = RATE * 5 / 6
TELEPHONE_BAND = (300, 3200)

_SIGNAL_ONE = 8 * 31 / 32  # Q3, and the high-pass filter's gain


@dataclass(frozen=True)
class Analysis:
    """Of the padded recording. The unit's values are exact, on the floats' scale."""

    samples: Samples
    signal: Floats
    decibels: Floats  # a frame
    cepstra: Floats  # a row a frame
    upper: "Analysis | None" = None  # of that band, where there is one and the method uses it


@dataclass(frozen=True)
class Endpoints:
    floors: Integers  # after each block, until the unit would stop listening
    phrases: list[tuple[range, Integers]]  # at each pause: its blocks, and those that are kept
    fault: str | None


class _BulkAnalyser(Analyser):
    def _transform(self) -> None:
        model = self.model
        np.asarray(self._new_signal)[:] = kernels.emphasise(integers(self._samples), model.emphasis)
        frames, shifts = kernels.taper(integers(self.signal), integers(model.window), model.hop)
        lags = kernels.correlate(frames, model.order + 1)
        predictor = kernels.predict(kernels.condition(lags, shifts, model.white_bits))
        np.asarray(self.levels)[:] = kernels.level(lags, shifts, integers(model.level_weights))
        np.asarray(self.cepstra)[:] = kernels.cepstrum(predictor, model.cepstra).ravel()


def in_fixed_point(model: Model, samples: Samples) -> Analysis:
    whole = padded(bands.lower(samples))
    analyser = _BulkAnalyser(model, len(whole) // BLOCK, len(whole) // BLOCK)
    analyser.analyse(array("h", whole.tobytes()))
    return Analysis(
        whole,
        np.asarray(analyser.signal)[-len(whole) :] / _SIGNAL_ONE,
        np.asarray(analyser.levels) / DB,
        np.reshape(analyser.cepstra, (-1, model.cepstra)) / ONE,
    )


def in_floats(model: Model, samples: Samples, paper_rate: bool = False) -> Analysis:
    """With `paper_rate`, the cepstra are taken at 6.67 kHz and in the telephone band."""
    whole = padded(bands.lower(samples))
    ends = np.arange(model.hop, len(whole) + 1, model.hop) / RATE
    signal = paper.emphasise(whole.astype(np.float64), model.emphasis / 64)
    lags = paper.autocorrelate(signal, RATE, ends, model.order)
    decibels = paper.decibels(model, lags)
    if paper_rate:
        from scipy.signal import butter, resample_poly, sosfilt

        band = butter(4, TELEPHONE_BAND, "bandpass", fs=RATE, output="sos")
        narrow = resample_poly(sosfilt(band, signal), 5, 6)
        lags = paper.autocorrelate(narrow, PAPER_RATE, ends, model.order)
    cepstra = paper.cepstrum(paper.predict(lags, 2.0**-model.white_bits), model.cepstra)
    return Analysis(whole, signal, decibels, cepstra)


def block_levels(model: Model, analysis: Analysis) -> list[int]:
    """As the endpointer takes them."""
    step = model.frames_per_block
    return integers(analysis.decibels[step - 1 :: step] * DB).tolist()


def endpoints(
    model: Model, analysis: Analysis, margin: int = 0, patience: int = GIVE_UP
) -> Endpoints:
    """By the unit's own endpointer. Of a pause within a phrase, `margin` blocks a side are kept."""
    endpointer, floors, phrases = Endpointer(model), [], []
    endpointer.patience = patience
    for level in block_levels(model, analysis):
        endpointer.hear(level)
        floors.append(endpointer.floor)
        if endpointer.paused:
            count = endpointer.keep(margin)
            kept = endpointer.start + integers(endpointer.kept[:count])
            phrases.append((range(endpointer.start, endpointer.end), kept))
        if endpointer.finished:
            break
    whole = phrases and endpointer.fault != "too long"
    return Endpoints(integers(floors), phrases, None if whole else endpointer.fault)
