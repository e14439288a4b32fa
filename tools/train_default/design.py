"""The default model's settings that are chosen, where the rest are learnt."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.signal import firwin

from voxlatch_unit import BLOCK, RATE
from voxlatch_unit.speech.cues import CUES
from voxlatch_unit.speech.inputs import CEPSTRA, KNOTS
from voxlatch_unit.speech.pitch import LAGS, SPAN
from voxlatch_unit.speech.spectrum import DB

HIDDEN = 256
UPPER_HIDDEN = 128
FEATURES = 32  # an embedding and a confidence


# With these the matcher scores every path that it finds, so that calibration can see their cues.
UNCALIBRATED = {
    "cue_limits": [[0, 0]] * CUES,
    "cue_weights": [0] * CUES,
    "upper_weights": [0] * CUES,
    "upper_bias": 0,
    "recognised": 1,
}


def design() -> dict[str, Any]:
    """In the number formats of voxlatch_unit.speech.model."""
    low_pass = firwin(32, 900, fs=RATE)
    band_pass = low_pass - np.hanning(34)[1:-1] / np.hanning(34).sum()
    taps = np.rint(band_pass * 4000 / np.abs(band_pass).sum()).astype(int)
    taps[15:17] -= taps.sum() // 2  # so that an offset cancels exactly
    window = np.hanning(SPAN + 2)[1:-1]
    overlaps = np.correlate(window, window, "full")[SPAN - 1 :][:LAGS]
    return {
        "method": "default",
        "emphasis": 60,
        "window": whole(2047 * np.hamming(240)),
        "hop": BLOCK,
        "order": 16,
        "white_bits": 9,
        "level_weights": [50, 89, 64, 36, 14, 3],  # peaks near 700 Hz, where voices beat noise
        "gates": [DB * 8, DB * 33, DB * 4, DB * 40],
        "overtime": 3 * RATE // BLOCK,
        "cepstra": CEPSTRA,
        "features": FEATURES,
        "pitch_filter": taps.tolist(),
        "pitch_window": whole(2047 * window),
        "pitch_boost": whole(256 * overlaps[0] / overlaps),
        "pitch_knots": whole(256 * 2000 / np.geomspace(370, 75, KNOTS)),
        "margins": [-60, 0, 120],
        "lowest_pass": 200,
        "near_miss": 100,
        "completeness": [720, 64, -256],  # refuses about 2% of good tries
        "clear_margin": 130,
        "reverb_weight": 0.7,
    }


def whole(values: ArrayLike) -> list[Any]:
    return np.rint(values).astype(int).tolist()
