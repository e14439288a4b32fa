"""The unit's spectrum in NumPy, over a whole recording at once, equal to it to the bit."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from voxlatch_unit import BLOCK
from voxlatch_unit.replay.peaks import SINES

from ...audio import Samples

Words = NDArray[np.int32]

BINS = range(34, 206)
_SINES = np.frombuffer(SINES, np.uint8).astype(np.int32)
_REVERSED = [int(f"{n:08b}"[::-1], 2) for n in range(256)]
_ORDER = [(511 - m if m % 2 else m) // 2 for m in BINS]


def levels(samples: Samples) -> NDArray[np.uint8]:
    """A row for each whole block, as if silence came before the first."""
    sound = np.pad(samples, (513 - BLOCK, 0)).astype(np.int32)
    steps: Words = sound[1:] - sound[:-1]
    windows = sliding_window_view(steps, 512)[::BLOCK].T
    real, imaginary = _transform(*_fold(windows))
    return _measure(real[_ORDER], imaginary[_ORDER]).T


def _fold(windows: Words) -> tuple[Words, Words]:
    sine, cosine = _SINES[:-1, None], _SINES[:0:-1, None]
    early, late = windows[:256] * sine**2 >> 7, windows[256:] * cosine**2 >> 7
    real, imaginary = early * cosine - late * sine >> 14, -early * sine - late * cosine >> 14
    return real[_REVERSED], imaginary[_REVERSED]


def _transform(real: Words, imaginary: Words) -> tuple[Words, Words]:
    sines, cosines = np.r_[_SINES, _SINES[-2:0:-1]], np.r_[_SINES[::-1], -_SINES[1:-1]]
    for half in 2 ** np.arange(8):
        sine, cosine = sines[:: 512 // half, None], cosines[:: 512 // half, None]
        x, y = (part.reshape(-1, 2, half, part.shape[1]) for part in (real, imaginary))
        a, b = x[:, 1], y[:, 1]
        for part, turned in ((x, a * cosine + b * sine >> 7), (y, b * cosine - a * sine >> 7)):
            part[:, 1] = part[:, 0] - turned
            part[:, 0] += turned
    return real, imaginary


def _measure(real: Words, imaginary: Words) -> NDArray[np.uint8]:
    bits = np.frexp(real ^ real >> 31 | imaginary ^ imaginary >> 31)[1]
    shifts = np.maximum(bits - 13, 0) & ~1
    power = (real >> shifts) ** 2 + (imaginary >> shifts) ** 2 >> 10
    halvings = np.maximum(np.frexp(power)[1] - 4, 0)
    return np.minimum(16 * shifts + 8 * halvings + (power >> halvings), 255).astype(np.uint8)
