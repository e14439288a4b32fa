"""Changes the rate of sound that arrives in pieces."""

from math import ceil, gcd

import numpy as np
from numpy.typing import NDArray

from ..errors import VoxlatchError

_REACH_S = 0.004  # of the filter, at each side: it falls by 80 dB within 630 Hz
_KAISER_BETA = 7.9
_RATE_STEP = 25  # divides every usual rate, and so bounds the table of phases
_RATES = range(8000, 384_001, _RATE_STEP)


class Resampler:
    """A windowed sinc. However the sound is cut into pieces, the result is the same."""

    def __init__(self, rate: int, wanted: int) -> None:
        if rate not in _RATES:
            raise VoxlatchError(f"Sound at {rate} Hz cannot be used: choose 44,100 or 48,000 Hz.")
        self.rate = rate
        self._up, self._down = wanted // gcd(rate, wanted), rate // gcd(rate, wanted)
        reach = ceil(_REACH_S * rate)
        lags = np.arange(1 - reach, reach + 1) - np.arange(self._up)[:, None] / self._up
        window = np.i0(_KAISER_BETA * np.sqrt(1 - (lags / reach) ** 2))
        taps = np.sinc(lags * min(1, wanted / rate)) * window
        self._taps = taps / taps.sum(axis=1, keepdims=True)  # a row for each phase
        self._held = np.zeros(reach - 1)
        self._at = 0  # the next output's place in what is held, in steps of 1 / up

    def push(self, sound: NDArray[np.int16]) -> NDArray[np.int16]:
        held, width = np.concatenate([self._held, sound]), self._taps.shape[1]
        places = np.arange(self._at, (len(held) - width + 1) * self._up, self._down)
        starts, phases = np.divmod(places, self._up)
        result = np.vecdot(held[starts[:, None] + np.arange(width)], self._taps[phases])
        used, self._at = divmod(self._at + len(places) * self._down, self._up)
        self._held = held[used:]
        return np.rint(result).clip(-32768, 32767).astype(np.int16)
