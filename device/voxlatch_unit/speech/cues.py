"""The few numbers about a path from which its score is made."""

# mypy: disable-error-code="return"

from ..compat import const, micropython, ptr8, ptr32

LIKENESS = const(0)  # of the rows and the frames that entered them: a Q4 mean by weight
COMMONNESS = const(1)  # of those frames: a sound that everybody makes alike says less
COLOUR = const(2)  # how far the tone is from the template's, which lowers anybody's likeness
SHARED = const(3)  # how alike the mean directions are: a shared channel raises anybody's likeness
# Q4: how much less confident the frames are than the template, as in noise. It counts only as far
# as the upper band is heard: on a line, noise hides what tells a stranger's telephone apart.
MASKED = const(4)
UPPER_LIKENESS = const(5)  # three of those again, for the upper band
UPPER_COMMONNESS = const(6)
UPPER_SHARED = const(7)
CUES = const(8)
# After the cues that are weighed:
UPPER_TRUST = const(CUES)  # Q8: how much of that band was heard
GAP = const(CUES + 1)  # how badly some part is missing or changed

UPPER_DOUBT = const(600)  # the weight of heard frames that earns half of that trust
EXPECTED_SHARE = const(13)  # sixteenths of the path's mean likeness, which each row must reach

# Viper needs its constants in the module. These are warp.py's and front_end.py's.
_HEARD = const(0)
_HEARD_LIKENESS = const(1)
_HEARD_COMMONNESS = const(2)
_CONFIDENCE = const(3)
_UPPER_HEARD = const(4)
_SUMS = const(7)
_TONE = const(20)
_RING = const(128)


@micropython.viper
def measure(
    template: ptr8, shape: ptr32, weights: ptr32, evidence: ptr32, sums: ptr32, cues: ptr32
) -> object:
    """From what warp.follow() left. The sums of the tone become means, on the template's scale."""
    rows = shape[0]
    width = shape[1]
    whole = 16 * sums[_HEARD_LIKENESS] // (sums[_HEARD] + 1)
    cues[LIKENESS] = whole
    cues[COMMONNESS] = 16 * sums[_HEARD_COMMONNESS] // (sums[_HEARD] + 1)
    heard = sums[_UPPER_HEARD]
    cues[UPPER_LIKENESS] = 16 * sums[_UPPER_HEARD + _HEARD_LIKENESS] // (heard + 1)
    cues[UPPER_COMMONNESS] = 16 * sums[_UPPER_HEARD + _HEARD_COMMONNESS] // (heard + 1)
    cues[UPPER_TRUST] = 256 * heard // (heard + UPPER_DOUBT)

    colour = 0
    for i in range(_TONE):
        tone = 2 * sums[_SUMS + i] // (sums[_CONFIDENCE] + 1)
        sums[_SUMS + i] = tone
        own = template[rows * width + i]
        colour += tone - own if tone > own else own - tone
    cues[COLOUR] = colour

    sure = 0
    expected = 0
    for row in range(rows):
        own = template[row * width + width - 1]
        sure += own
        expected += own * own
    missed = expected - sums[_HEARD] if expected > sums[_HEARD] else 0
    cues[MASKED] = (16 * missed // (sure + 1)) * cues[UPPER_TRUST] >> 8

    # The gap is the greatest shortfall that any run of rows builds up.
    share = EXPECTED_SHARE * whole >> 4
    shortfall = 0
    gap = 0
    for row in range(rows):
        shortfall += share * weights[row] >> 4
        shortfall = shortfall - evidence[row] if shortfall > evidence[row] else 0
        if shortfall > gap:
            gap = shortfall
    cues[GAP] = gap // (sure + 1)


@micropython.viper
def resemblance(template: ptr8, ring: ptr8, path: ptr32, rows: int, step: int, band: ptr32) -> int:
    """Thousandths: the product of a band's mean direction in the template and along the path.

    `band` is where it begins in the template, its rows' width, and where a frame has its direction
    and its confidence. Each mean is Q3, so their product is at most 64 times 8001.
    """
    width = band[1]
    sure = 1
    heard = 1
    for row in range(rows):
        sure += template[band[0] + row * width + width - 1]
        heard += ring[(path[row] & (_RING - 1)) * step + band[3]]
    total = 0
    for i in range(width - 1):
        own = 0
        theirs = 0
        guide = band[0]
        for row in range(rows):
            at = (path[row] & (_RING - 1)) * step
            own += template[guide + width - 1] * (template[guide + i] - 128)
            theirs += ring[at + band[3]] * (ring[at + band[2] + i] - 64)
            guide += width
        total += (8 * own // sure) * (8 * theirs // heard)
    return total >> 9
