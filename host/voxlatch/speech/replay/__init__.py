"""Fingerprints of recordings, made with the unit's own code."""

import numpy as np

from voxlatch_unit.replay.peaks import Peaks
from voxlatch_unit.storage.fingerprints import TAKE

from ...audio import Samples, bands, padded
from .kernels import levels

_AUDIBLE = 66  # 25 dB under the loudest
_AFTER = 6  # blocks from the last sound until its peaks are in


def new_peaks() -> Peaks:
    return Peaks(*(memoryview(bytearray(size)).cast("H") for size in (4096, 2048)))


def peaks_of(samples: Samples) -> Peaks:
    """What a unit holds as the recording's last sound ends."""
    rows = levels(padded(bands.lower(samples)))
    loudest = rows.max(axis=1).astype(int)
    blocks = int(np.flatnonzero(loudest > loudest.max() - _AUDIBLE)[-1]) + _AFTER
    peaks = new_peaks()
    for row in rows[:blocks]:
        peaks.levels[2::3] = row.tobytes()
        peaks.advance()
    return peaks


def fingerprint(take: Samples) -> bytes:
    return bytes(peaks_of(take).fingerprint(TAKE))
