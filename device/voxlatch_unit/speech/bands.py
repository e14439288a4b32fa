"""Splits 16 kHz sound at 4 kHz into two bands of 8 kHz each, which the same kernels serve.

By lifting, where P interpolates halfway between samples:

    upper = (odd - P(even)) / 2;  lower = even + P(upper)

So the split can be undone, and sound that was interpolated from 8 kHz comes out as it was, with
no upper band. The lower is flat within 1 dB up to 4 kHz, and 28 dB down from 4.6 kHz.
"""

# mypy: disable-error-code="return"

import sys
from array import array

from .. import BLOCK
from ..compat import ALL, const, micropython, ptr16, zeros

if sys.platform == "rp2":
    from .lifting_thumb import lift
else:
    from .lifting import lift

DELAY = const(15)  # of both bands, in their samples
_BLOCK = const(160)
_DONE = const(DELAY + 1)  # the first sample whose lifting this block finishes
_PAST = const(_DONE + 2 * DELAY)


@micropython.viper
def _deal(samples: ptr16, lower: ptr16, upper: ptr16) -> object:
    """Lifting leaves both negated. Negating every other detail puts 4 kHz at the upper's 0 Hz."""
    for i in range(0, _BLOCK, 2):
        at = _DONE + 2 * i
        lower[i] = 0 - samples[at]
        upper[i] = 0 - samples[at + 1]
        lower[i + 1] = 0 - samples[at + 2]
        upper[i + 1] = samples[at + 3]


class Splitter:
    """Put two blocks' worth of samples in `fresh`, and split() makes a block of each band.

    After a break in the sound, the first block has some of what came before it.
    """

    def __init__(self) -> None:
        self._samples = samples = memoryview(zeros("h", _PAST + 2 * BLOCK))
        self._old_samples, self._last_samples = samples[:_PAST], samples[2 * BLOCK :]
        self.fresh = samples[_PAST:]
        self.upper = zeros("h", BLOCK)

    def split(self, lower: array) -> None:
        lift(self._samples, _DONE, 13)
        lift(self._samples, _DONE - DELAY, 12)
        _deal(self._samples, lower, self.upper)
        self._old_samples[ALL] = self._last_samples
