"""One lifting step of the band split. On the chip, lifting_thumb.py does this, bit for bit."""

# mypy: disable-error-code="return"

from ..compat import SPARE_BITS, const, micropython, ptr16

_BLOCK = const(160)


@micropython.viper
def lift(samples: ptr16, first: int, shift: int) -> object:
    """Replace every other sample by what interpolating its neighbours gives, less itself.

        x[n] = (t1 (x[n-1] + x[n+1]) + t2 (x[n-3] + x[n+3]) + ... + t8 (...) - 2^12 x[n]) / 2^shift

    n starts at first + 15. The taps are Q12: a half-band filter under a Kaiser window (3.5). The
    sum is below 2^29, and the result is rounded and held to +-32767, so that it can be negated.
    """
    pad = int(SPARE_BITS) + 16
    for n in range(first + 15, first + 15 + 2 * _BLOCK, 2):
        total = (1 << (shift - 1)) - ((samples[n] << pad >> pad) << 12)
        total += 2599 * ((samples[n - 1] << pad >> pad) + (samples[n + 1] << pad >> pad))
        total -= 821 * ((samples[n - 3] << pad >> pad) + (samples[n + 3] << pad >> pad))
        total += 441 * ((samples[n - 5] << pad >> pad) + (samples[n + 5] << pad >> pad))
        total -= 268 * ((samples[n - 7] << pad >> pad) + (samples[n + 7] << pad >> pad))
        total += 164 * ((samples[n - 9] << pad >> pad) + (samples[n + 9] << pad >> pad))
        total -= 97 * ((samples[n - 11] << pad >> pad) + (samples[n + 11] << pad >> pad))
        total += 52 * ((samples[n - 13] << pad >> pad) + (samples[n + 13] << pad >> pad))
        total -= 22 * ((samples[n - 15] << pad >> pad) + (samples[n + 15] << pad >> pad))
        total >>= shift
        samples[n] = 32767 if total > 32767 else total if total > -32767 else -32767
