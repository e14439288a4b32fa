"""The NumPy kernels against the unit's own."""

import numpy as np
import pytest

from tests import voices
from voxlatch import audio
from voxlatch.speech import analysis, models
from voxlatch.speech.cepstrum import kernels, training
from voxlatch_unit.speech import Model
from voxlatch_unit.speech.analyser import Analyser, zeros
from voxlatch_unit.speech.cepstrum.warp import warp

WIDEST = {"order": 16, "cepstra": 24, "white_bits": 16, "hop": 160, "emphasis": 63}


@pytest.mark.parametrize("changes", [{}, WIDEST])
def test_front_end(changes):
    """On CPython, a store that would overflow on the chip raises."""
    model = models.pack_model(training.design() | changes)
    samples = voices.pcm(voices.extremes(), voices.demo("customer-1")[:8000] + 900.0)
    bulk = analysis.in_fixed_point(Model(model), samples)
    unit, levels = Analyser(Model(model), 1, len(bulk.samples) // 160), []
    for block, _ in audio.blocks(samples):
        unit.analyse(block)
        levels += unit.levels
    assert levels == (4 * bulk.decibels).tolist()
    assert unit.cepstra.tolist() == (analysis.ONE * bulk.cepstra).ravel().tolist()


@pytest.mark.parametrize("seed", range(30))
def test_warp(seed):
    random = np.random.default_rng(seed)
    rows, columns, width, end_tolerance, band = random.integers(
        (8, 8, 1, 0, 0), (40, 40, 33, 4, 9)
    ).tolist()
    template, features = (random.integers(0, 256, (n, width), np.uint8) for n in (rows, columns))
    buffers = zeros("i", columns), zeros("i", 2 * columns + 4), zeros("i", 4)
    buffers[2][3] = width
    unit = warp(
        template.tobytes(),
        rows,
        features.tobytes(),
        columns,
        end_tolerance + band,
        end_tolerance,
        *buffers,
    )
    assert kernels.warp(template, features, end_tolerance + band, end_tolerance) == unit
