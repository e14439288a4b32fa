"""Wideband sound, held as the two bands of 8 kHz that a door splits it into.

It has an item for each 8 kHz sample, so it is measured, cut and joined as narrowband sound is.
voxlatch_unit.speech.bands states the arithmetic; here the bands have no delay.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxlatch_unit import RATE, WIDE_RATE

Samples = NDArray[Any]  # 16-bit integers at 8 kHz, or WIDEBAND
WIDEBAND = np.dtype([("lower", "<i2"), ("upper", "<i2")])
_HALF_TAPS = [-22, 52, -97, 164, -268, 441, -821, 2599]  # Q12, as in the unit's lift()


def lower(samples: Samples) -> Samples:
    """What a line would hear."""
    return samples["lower"] if samples.dtype == WIDEBAND else samples


def upper(samples: Samples) -> Samples | None:
    """From 4 to 8 kHz, moved down by 4 kHz."""
    return samples["upper"] if samples.dtype == WIDEBAND else None


def paired(low: Samples, high: Samples | None) -> Samples:
    if high is None:
        return low
    return np.stack([low, high], axis=-1).astype("<i2").view(WIDEBAND)[..., 0]


def split(sound: NDArray[np.int16]) -> Samples:
    """The bands of 16 kHz sound."""
    even, odd = sound[: len(sound) // 2 * 2].reshape(-1, 2).astype(np.int64).T
    details = -(_prediction(even) - (odd << 12) + 4096 >> 13).clip(-32767, 32767)
    return paired((even + _update(details)).clip(-32767, 32767), _mirrored(details))


def join(samples: Samples) -> NDArray[np.int16]:
    """The 16 kHz sound that splits into these bands, unless it would clip."""
    high = upper(samples)
    details = np.zeros(len(samples), np.int64) if high is None else _mirrored(high.astype(np.int64))
    even = (lower(samples) - _update(details)).clip(-32768, 32767)
    odd = 2 * details + (_prediction(even) + 2048 >> 12)
    return np.column_stack([even, odd]).ravel().clip(-32768, 32767).astype(np.int16)


def to_pcm(samples: Samples) -> tuple[NDArray[np.int16], int]:
    """Plain samples, and their rate."""
    wide = samples.dtype == WIDEBAND
    return (join(samples) if wide else samples).astype("<i2"), WIDE_RATE if wide else RATE


def from_pcm(sound: NDArray[np.int16] | bytes, rate: int) -> Samples:
    samples = np.frombuffer(sound, "<i2") if isinstance(sound, bytes) else sound
    return split(samples) if rate == WIDE_RATE else samples


def _prediction(even: NDArray[np.int64]) -> NDArray[np.int64]:
    """Of the odd samples, in Q12."""
    return _interpolated(np.r_[even[:1].repeat(7), even, even[-1:].repeat(8)], len(even))


def _update(details: NDArray[np.int64]) -> NDArray[np.int64]:
    return _interpolated(np.pad(details, (8, 7)), len(details)) + 2047 >> 12


def _interpolated(values: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    taps = _HALF_TAPS + _HALF_TAPS[::-1]
    sums = np.correlate(values.astype(np.float64), taps)[:count] if count else values[:0]
    return sums.astype(np.int64)


def _mirrored(details: NDArray[np.int64]) -> NDArray[np.int64]:
    return details * (np.arange(len(details)) % 2 * 2 - 1)
