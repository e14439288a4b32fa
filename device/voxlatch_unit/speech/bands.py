"""Splits 16 kHz sound at 4 kHz into two bands of 8 kHz each, which the same kernels serve.

By lifting, where P interpolates halfway between samples:

    upper = (odd - P(even)) / 2;  lower = even + P(upper)

So the split can be undone, and sound that was interpolated from 8 kHz comes out as it was, with
no upper band. The lower is flat within 1 dB up to 4 kHz, and 28 dB down from 4.6 kHz.
"""

# mypy: disable-error-code="return"

from array import array

from .. import BLOCK
from ..compat import ALL, SPARE_BITS, const, micropython, ptr16, zeros
from .hot import mix

# 4/9 of P in Q12, so that no sum leaves 16 bits: a half-band filter under a Kaiser window (3.5).
_HALF = [-10, 23, -43, 73, -119, 196, -365, 1155]
TAPS = array("i", _HALF + _HALF[::-1])
DELAY = const(15)  # of both bands, in their samples
_BLOCK = const(160)


@micropython.viper
def _predict(sound: ptr16, mixed: ptr16, details: ptr16) -> object:
    """What interpolation misses of each odd sample. It saturates."""
    short = int(SPARE_BITS) + 16
    for i in range(_BLOCK):
        odd = sound[2 * i + DELAY] << short >> short
        value = (odd >> 1) - ((mixed[i] << short >> short) * 9 >> 3)
        details[DELAY + i] = 32767 if value > 32767 else value if value > -32767 else -32767


@micropython.viper
def _update(sound: ptr16, mixed: ptr16, details: ptr16, upper: ptr16) -> object:
    """Makes `mixed` the lower band. Negating every other detail puts 4 kHz at the upper's 0 Hz."""
    short = int(SPARE_BITS) + 16
    for i in range(_BLOCK):
        value = (sound[2 * i] << short >> short) + ((mixed[i] << short >> short) * 9 >> 2)
        mixed[i] = 32767 if value > 32767 else value if value > -32768 else -32768
        value = details[i + 8] << short >> short
        upper[i] = 0 - value if i & 1 else value


class Splitter:
    """Put two blocks' worth of samples in `fresh`, and split() makes a block of each band.

    After a break in the sound, the first block has some of what came before it.
    """

    def __init__(self) -> None:
        # Each stream is the end of its past, then what is new.
        self._samples = samples = memoryview(zeros("h", 2 * (DELAY + BLOCK)))
        self._old_samples, self._last_samples = samples[: 2 * DELAY], samples[2 * BLOCK :]
        self.fresh = samples[2 * DELAY :]
        self._signal = details = memoryview(zeros("h", DELAY + BLOCK))
        self._old_signal, self._last_signal = details[:DELAY], details[BLOCK:]
        self._first_shape = array("i", [0, 2, 2, len(TAPS), 0, 1, BLOCK])
        self._second_shape = array("i", [0, 1, 1, len(TAPS), 0, 1, BLOCK])
        self.upper = zeros("h", BLOCK)

    def split(self, lower: array) -> None:
        samples, details = self._samples, self._signal
        mix(samples, TAPS, lower, self._first_shape)
        _predict(samples, lower, details)
        mix(details, TAPS, lower, self._second_shape)
        _update(samples, lower, details, self.upper)
        self._old_samples[ALL] = self._last_samples
        self._old_signal[ALL] = self._last_signal
