"""From a phrase's cepstra to the contours that are matched.

A row of parameters is a frame's cepstrum, then its slopes, then its curvatures if the model has
them, all in Q11. The white floor keeps a cepstral coefficient within about 4 of the 16 that Q11
holds, and the polynomials' taps sum to less than 3 in magnitude.
"""

# mypy: disable-error-code="return"

from ...compat import SPARE_BITS, micropython, ptr8, ptr16


@micropython.viper
def gather(
    ring: ptr16,
    size: int,
    start: int,
    kept: ptr16,
    count: int,
    per_block: int,
    cepstra: int,
    rows: ptr16,
    width: int,
) -> object:
    """Begin a row with each cepstrum of blocks start + kept[i], from a ring of `size` blocks."""
    target = 0
    for i in range(count):
        source = (start + kept[i]) % size * per_block * cepstra
        for _ in range(per_block):
            for n in range(cepstra):
                rows[target + n] = ring[source + n]
            source += cepstra
            target += width


@micropython.viper
def centre(rows: ptr16, count: int, cepstra: int, width: int, share: int) -> object:
    """Subtract `share` (Q8) of each coefficient's mean, and with it the channel's response."""
    pad = int(SPARE_BITS) + 16
    end = count * width
    for n in range(cepstra):
        total = count >> 1
        at = n
        while at < end:
            total += rows[at] << pad >> pad
            at += width
        mean = (total // count * share + 128) >> 8
        at = n
        while at < end:
            rows[at] = (rows[at] << pad >> pad) - mean
            at += width


@micropython.viper
def extend(padded: ptr16, count: int, cepstra: int, width: int, reach: int) -> object:
    """Repeat the first and last cepstra in the `reach` rows either side of the phrase's."""
    first = reach * width
    last = first + (count - 1) * width
    for n in range(cepstra):
        for i in range(1, reach + 1):
            padded[first - i * width + n] = padded[first + n]
            padded[last + i * width + n] = padded[last + n]


@micropython.viper
def weigh(
    rows: ptr16, count: int, width: int, selection: ptr8, gains: ptr16, size: int, features: ptr8
) -> object:
    """Scale the `size` selected parameters of each row to bytes that stand for -128 to 127.

    A gain is the square root of the parameter's weight, in Q4 and below 2^15: the product, in
    Q15, is below 2^30. The result saturates.
    """
    pad = int(SPARE_BITS) + 16
    for n in range(size):
        gain = gains[n]
        source = selection[n]
        for i in range(count):
            value = ((rows[source] << pad >> pad) * gain + (257 << 14)) >> 15
            if value < 0:
                value = 0
            elif value > 255:
                value = 255
            features[i * size + n] = value
            source += width
