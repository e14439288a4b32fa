"""What fixed point costs: one recording through both pipelines, stage by stage."""

from dataclasses import dataclass

import numpy as np

from voxlatch_unit import RATE
from voxlatch_unit.speech.model import Model
from voxlatch_unit.speech.spectrum import DB

from ..audio import Samples, bands
from ..errors import VoxlatchError
from . import paper
from .analysis import ONE, Analysis
from .method import TRUNCATES, Method
from .methods import method_of
from .phrase import Floats, good_phrases

_SHARED = {"signal": (4 / 31, TRUNCATES), "energy": (1 / DB, 0.65), "cepstra": (1 / ONE, 1.35)}


@dataclass(frozen=True)
class Stage:
    """The values have a row for each of the phrase's frames, and are all on the floats' scale."""

    fixed: Floats
    floats: Floats
    own_errors: Floats  # in steps, against floats that are given the unit's signal or cepstra
    tolerance: float  # for the median of those
    fills: Floats  # what it has to hold, as shares of its range: from 1 up, they saturate

    @property
    def power(self) -> float:
        return float(np.sum(self.floats**2))

    @property
    def noise(self) -> float:
        return float(np.sum((self.fixed - self.floats) ** 2))

    @property
    def own_error(self) -> float:
        """Zeros are exact in any arithmetic, so they do not count."""
        return float(np.median(self.own_errors[self.fixed != 0])) if self.fixed.any() else 0


@dataclass(frozen=True)
class Comparison:
    frame_seconds: float
    levels: Floats  # the energy of every frame of the recording, in dB, as the unit has it
    endpoints: tuple[int, int]  # the phrase's first frame, and the one after its last
    stages: dict[str, Stage]
    paths: list[paper.Path]  # to the other take, if it holds a phrase: in fixed point and in floats

    def snr_db(self, stage: str) -> float:
        return decibels(self.stages[stage].power, self.stages[stage].noise)


def decibels(power: float, noise: float) -> float:
    return float(10 * np.log10((power + 1e-12) / (noise + 1e-12)))


def compare(model: bytes, samples: Samples, other: Samples | None = None) -> Comparison:
    """Raises VoxlatchError if there is no phrase.

    Both pipelines take the unit's endpoints, so that only their arithmetic differs.
    """
    unit, exact = method_of(model), method_of(model, floats=True)
    design, spectra = unit.design, unit.spectra(samples)
    found = unit.endpoints(spectra)
    if found.fault:
        raise VoxlatchError(f"No phrase was found ({found.fault}): give a whole phrase.")

    def values(method: Method, shown: Analysis, given: Analysis) -> dict[str, Floats]:
        frames, own = method.stages(given, found)
        shared = shown.signal.reshape(-1, design.hop), shown.decibels[:, None], shown.cepstra
        return {name: rows[frames] for name, rows in zip(_SHARED, shared, strict=True)} | own

    unrounded = exact.spectra(samples)
    fixed, floats = values(unit, spectra, spectra), values(exact, unrounded, unrounded)
    alone = values(exact, _from_signal(design, spectra, unrounded), spectra)
    fills = _fills(unit, samples, fixed, alone)
    stages = {}
    for name, rows in fixed.items():
        step, tolerance = _SHARED.get(name) or unit.precision(name)
        errors = np.abs(rows - alone[name]) / step
        stages[name] = Stage(rows, floats[name], errors, tolerance, fills[name])

    blocks, per_block = found.phrases[-1][0], design.frames_per_block
    return Comparison(
        design.hop / RATE,
        spectra.decibels[: len(samples) // design.hop],
        (blocks.start * per_block, blocks.stop * per_block),
        stages,
        [] if other is None else _paths([unit, exact], samples, other),
    )


def _from_signal(design: Model, fixed: Analysis, floats: Analysis) -> Analysis:
    """The signal in floats, and the levels and cepstra that floats make of the unit's signal."""
    ends = np.arange(1, len(fixed.cepstra) + 1) * design.hop / RATE
    lags = paper.autocorrelate(fixed.signal, RATE, ends, design.order)
    cepstra = paper.cepstrum(paper.predict(lags, 2.0**-design.white_bits), design.cepstra)
    return Analysis(floats.samples, floats.signal, paper.decibels(design, lags), cepstra)


def _fills(
    method: Method, samples: Samples, fixed: dict[str, Floats], unbounded: dict[str, Floats]
) -> dict[str, Floats]:
    """Levels and cepstra have 16 bits. The signal cannot overflow, so it stands for its samples."""
    fills = {name: np.abs(rows) * ONE / 32767 for name, rows in fixed.items()}
    fills |= {
        "signal": np.abs(bands.lower(samples) / 32767),
        "energy": fixed["energy"] * DB / 32767,
    }
    own = {name: rows for name, rows in fixed.items() if name not in _SHARED}
    return fills | method.fills(own, unbounded)


def _paths(methods: list[Method], samples: Samples, other: Samples) -> list[paper.Path]:
    pairs = [good_phrases([method.analyse(samples), method.analyse(other)]) for method in methods]
    if any(len(pair) < 2 for pair in pairs):
        return []
    return [method.register(*pair) for method, pair in zip(methods, pairs, strict=True)]
