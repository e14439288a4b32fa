"""The few numbers about a path from which its score is made."""

# mypy: disable-error-code="return"

from ..compat import const, micropython, ptr8, ptr32

SIMILARITY = const(0)  # of the states and the frames that entered them: a Q4 mean by weight
COMMONNESS = const(1)  # of those frames: a sound that everybody makes alike says less
CHANNEL_MISMATCH = const(2)  # between the mean cepstra. It lowers anybody's similarity
SHARED_CHANNEL = const(3)  # how alike the mean embeddings are. It raises anybody's similarity
# Q4: how much less confident the frames are than the template, as in noise. It counts only as far
# as the upper band is heard: on a line, noise hides what tells a stranger's telephone apart.
MASKED = const(4)
UPPER_SIMILARITY = const(5)  # three of those again, for the upper band
UPPER_COMMONNESS = const(6)
UPPER_SHARED_CHANNEL = const(7)
CUES = const(8)
# After the cues that are weighed:
UPPER_TRUST = const(CUES)  # Q8: how much of that band was heard
GAP = const(CUES + 1)  # how badly some part is missing or changed

UPPER_DOUBT = const(600)  # the weight of heard frames that earns half of that trust
EXPECTED_SHARE = const(13)  # sixteenths of the path's mean similarity, which each frame must reach

# Viper needs its constants in the module. These are warp.py's and front_end.py's.
_WEIGHT = const(0)
_WEIGHTED_SIMILARITY = const(1)
_WEIGHTED_COMMONNESS = const(2)
_CONFIDENCE = const(3)
_UPPER_WEIGHT = const(4)
_SUMS = const(7)
_CEPSTRA = const(20)
_RING = const(128)


@micropython.viper
def measure(
    template: ptr8, shape: ptr32, weights: ptr32, evidence: ptr32, sums: ptr32, cues: ptr32
) -> object:
    """From what backtrace() left. The cepstra's sums become means, on the template's scale."""
    states = shape[0]
    width = shape[1]
    mean_similarity = 16 * sums[_WEIGHTED_SIMILARITY] // (sums[_WEIGHT] + 1)
    cues[SIMILARITY] = mean_similarity
    cues[COMMONNESS] = 16 * sums[_WEIGHTED_COMMONNESS] // (sums[_WEIGHT] + 1)
    weight = sums[_UPPER_WEIGHT]
    cues[UPPER_SIMILARITY] = 16 * sums[_UPPER_WEIGHT + _WEIGHTED_SIMILARITY] // (weight + 1)
    cues[UPPER_COMMONNESS] = 16 * sums[_UPPER_WEIGHT + _WEIGHTED_COMMONNESS] // (weight + 1)
    cues[UPPER_TRUST] = 256 * weight // (weight + UPPER_DOUBT)

    mismatch = 0
    for i in range(_CEPSTRA):
        mean = 2 * sums[_SUMS + i] // (sums[_CONFIDENCE] + 1)
        sums[_SUMS + i] = mean
        own = template[states * width + i]
        mismatch += mean - own if mean > own else own - mean
    cues[CHANNEL_MISMATCH] = mismatch

    own_confidence = 0
    expected = 0
    for state in range(states):
        own = template[state * width + width - 1]
        own_confidence += own
        expected += own * own
    missed = expected - sums[_WEIGHT] if expected > sums[_WEIGHT] else 0
    cues[MASKED] = (16 * missed // (own_confidence + 1)) * cues[UPPER_TRUST] >> 8

    # The gap is the greatest shortfall that any run of states builds up.
    share = EXPECTED_SHARE * mean_similarity >> 4
    shortfall = 0
    gap = 0
    for state in range(states):
        shortfall += share * weights[state] >> 4
        shortfall = shortfall - evidence[state] if shortfall > evidence[state] else 0
        if shortfall > gap:
            gap = shortfall
    cues[GAP] = gap // (own_confidence + 1)


@micropython.viper
def shared_channel(
    template: ptr8, ring: ptr8, path: ptr32, states: int, step: int, band: ptr32
) -> int:
    """Thousandths: the product of a band's mean embedding in the template and along the path.

    `band` is where it begins in the template, a state's width, and where a frame has its embedding
    and its confidence. Each mean is Q3, so their product is at most 64 times 8001.
    """
    width = band[1]
    own_confidence = 1
    weight = 1
    for state in range(states):
        own_confidence += template[band[0] + state * width + width - 1]
        weight += ring[(path[state] & (_RING - 1)) * step + band[3]]
    total = 0
    for i in range(width - 1):
        own = 0
        theirs = 0
        guide = band[0]
        for state in range(states):
            at = (path[state] & (_RING - 1)) * step
            own += template[guide + width - 1] * (template[guide + i] - 128)
            theirs += ring[at + band[3]] * (ring[at + band[2] + i] - 64)
            guide += width
        total += (8 * own // own_confidence) * (8 * theirs // weight)
    return total >> 9
