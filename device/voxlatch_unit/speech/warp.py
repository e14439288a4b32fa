"""Dynamic time warping with open ends, a frame at a time.

Each frame of the template is a state of a left-to-right model. A path starts at any frame of the
try, and at each it stays in its state, enters the next, or enters the next two. Entering gains the
two frames' similarity times both confidences, so a pause or a masked frame is no evidence.
"""

# mypy: disable-error-code="return"

from ..compat import SPARE_BITS, const, micropython, ptr8, ptr32

RING = const(128)  # frames that are remembered, and so the longest path
MOVES = const(20)  # bytes for a frame's moves, at two bits for each state
NO_PATH = const(-(1 << 29))

# A state's embedding is at most 127 long, and a frame's is 63, so their product is at most 8001.
SIMILARITY_FLOOR = const(2800)  # two sounds with a smaller product have no similarity
SIMILARITY_SHIFT = const(5)
SELF_SIMILARITY = const(166)  # the similarity of a sound to itself
ENTERING = const(25)  # added to the similarity, so that a path prefers speech to silence
SKIPPING = const(78)  # the cost of the first of two states, for each step of its confidence
STAYING = const(2)  # and of staying, for each step of the frame's confidence and of dissimilarity
WAITING = const(500)  # and of staying at all

# As in front_end.py and upper_band.py, but viper needs its constants in the module.
_CEPSTRA = const(20)
_UPPER_WIDTH = const(16)
_AFTER = const(2 + _CEPSTRA + _UPPER_WIDTH + 1)  # bytes of a frame after its embedding

# What backtrace() sums, before the cepstra.
WEIGHT = const(0)  # over the states: the weight, which is the product of both confidences
WEIGHTED_SIMILARITY = const(1)  # their similarity, by weight
WEIGHTED_COMMONNESS = const(2)
CONFIDENCE = const(3)  # over the path's frames: their own, which weighs their cepstra
UPPER_WEIGHT = const(4)  # and backtrace_upper() the first three again, for the upper band
SUMS = const(7)
ENTRY_WEIGHT = const(31)  # added to a frame's confidence, so that silence cannot hide a state
# Any onset is like the first states, so a path may begin at a cough and wait there for the phrase.
OPENING = const(4)


@micropython.viper
def advance(
    products: ptr32,
    offsets: ptr32,
    template: ptr8,
    shape: ptr32,
    confidence: int,
    totals: ptr32,
    moves: ptr8,
    frame: int,
) -> int:
    """Extend the best path to each state by a frame. Returns the total at the last state.

    A state's product is products[state] - offsets[state]. A gain is below 2^18, and a total 2^26.
    """
    pad = int(SPARE_BITS)
    width = shape[1]
    at = (frame & (RING - 1)) * MOVES
    above = 0  # the totals of the two states before, as they stood at the frame before
    two_above = NO_PATH
    skipped = 0  # what the state before would give a path that passes over it
    packed = 0
    best = 0
    for state in range(shape[0]):
        similarity = ((products[state] - offsets[state]) << pad >> pad) - SIMILARITY_FLOOR
        similarity = similarity >> SIMILARITY_SHIFT if similarity > 0 else 0
        own_confidence = template[state * width + width - 1]
        gain = own_confidence * confidence * (similarity + ENTERING)
        here = totals[state] << pad >> pad
        best = here - STAYING * confidence * (SELF_SIMILARITY - similarity) - WAITING
        move = 0
        if above + 2 * gain > best:
            best = above + 2 * gain
            move = 1
        if two_above + skipped + 2 * gain > best:
            best = two_above + skipped + 2 * gain
            move = 2
        totals[state] = best
        two_above = above
        above = here
        skipped = gain - SKIPPING * own_confidence
        packed = packed | move << 2 * (state & 3) if state & 3 else move
        moves[at + (state >> 2)] = packed
    return best


@micropython.viper
def backtrace(
    template: ptr8,
    shape: ptr32,
    ring: ptr8,
    moves: ptr8,
    end: int,
    path: ptr32,
    weights: ptr32,
    evidence: ptr32,
    sums: ptr32,
) -> int:
    """Go back along the path that ends at that frame. Returns its first, or -1 if it is forgotten.

    Notes the frame that entered each state. `weights` and `evidence` get, for each, the weight of
    its frames and their similarity by weight, less those that stay in an opening state.
    """
    width = shape[1]
    for i in range(SUMS + _CEPSTRA):
        sums[i] = 0
    state = shape[0] - 1
    for i in range(shape[0]):
        weights[i] = 0
        evidence[i] = 0
    frame = end
    entering = 0  # states that this frame entered, and that are yet to be noted
    while state >= 0:
        if end - frame >= RING - 1:
            return -1
        at = (frame & (RING - 1)) * (width + _AFTER)
        own_at = state * width
        similarity = 0 - SIMILARITY_FLOOR
        for i in range(width - 1):
            similarity += (template[own_at + i] - 128) * (ring[at + i] - 64)
        similarity = similarity >> SIMILARITY_SHIFT if similarity > 0 else 0
        confidence = ring[at + width]
        own_confidence = template[own_at + width - 1]
        weight = own_confidence * confidence
        if not entering:
            entering = moves[(frame & (RING - 1)) * MOVES + (state >> 2)] >> 2 * (state & 3) & 3
            sums[CONFIDENCE] += confidence
            for i in range(_CEPSTRA):
                sums[SUMS + i] += confidence * ring[at + width + 2 + i]
        if entering or state >= OPENING:
            weights[state] += weight
            evidence[state] += weight * similarity
        if entering:
            path[state] = frame
            sums[WEIGHT] += weight
            sums[WEIGHTED_SIMILARITY] += weight * similarity
            sums[WEIGHTED_COMMONNESS] += weight * ring[at + width + 1]
            weights[state] += own_confidence * ENTRY_WEIGHT
            evidence[state] += own_confidence * ENTRY_WEIGHT * similarity
            state -= 1
            entering -= 1
        if not entering:
            frame -= 1
    return frame + 1


@micropython.viper
def backtrace_upper(template: ptr8, shape: ptr32, ring: ptr8, path: ptr32, sums: ptr32) -> object:
    """Compare the upper band along the path that backtrace() has noted."""
    step = shape[1] + _AFTER
    own_at = shape[0] * shape[1] + _CEPSTRA
    for state in range(shape[0]):
        at = ((path[state] & (RING - 1)) + 1) * step - _UPPER_WIDTH - 1
        similarity = 0 - SIMILARITY_FLOOR
        for i in range(_UPPER_WIDTH - 1):
            similarity += (template[own_at + i] - 128) * (ring[at + i] - 64)
        weight = template[own_at + _UPPER_WIDTH - 1] * ring[at + _UPPER_WIDTH - 1]
        sums[UPPER_WEIGHT] += weight
        if similarity > 0:
            sums[UPPER_WEIGHT + WEIGHTED_SIMILARITY] += weight * (similarity >> SIMILARITY_SHIFT)
        sums[UPPER_WEIGHT + WEIGHTED_COMMONNESS] += weight * ring[at + _UPPER_WIDTH]
        own_at += _UPPER_WIDTH
