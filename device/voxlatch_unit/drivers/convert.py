"""A block of samples from an ear's ring. On the chip, convert_thumb.py does this, bit for bit."""

# mypy: disable-error-code="return"

from ..compat import const, micropython, ptr16

_BLOCK = const(160)
_MASK = const(2047)


@micropython.viper
def from_microphone(halves: ptr16, start: int, block: ptr16) -> object:
    """24 bits to 16, with 18 dB of gain: full scale is 102 dB SPL, and louder saturates."""
    for i in range(2 * _BLOCK):
        at = ((start + i) & _MASK) << 1
        sample = ((halves[at + 1] ^ 0x80) << 11 | halves[at] >> 5) - 0x40000
        if sample > 32767:
            sample = 32767
        elif sample < -32768:
            sample = -32768
        block[i] = sample


@micropython.viper
def from_sums(sums: ptr16, start: int, block: ptr16) -> object:
    """The steps of a running sum, which wraps at 16 bits, less their mid-scale."""
    previous = sums[(start - 1) & _MASK]
    for i in range(_BLOCK):
        total = sums[(start + i) & _MASK]
        block[i] = ((total - previous) & 0xFFFF) - 32768
        previous = total
