"""Dynamic time warping with open ends, a frame at a time.

A path starts at any frame. At each frame it stays on its row of the template, enters the next, or
enters the next two. It gains for each row that it enters, by how alike the two sounds are and how
sure the network is of both, so a pause or a masked frame is no evidence either way.
"""

# mypy: disable-error-code="return"

from ..compat import SPARE_BITS, const, micropython, ptr8, ptr32

RING = const(128)  # frames that are remembered, and so the longest path
MOVES = const(20)  # bytes for a frame's moves, at two bits for each row
NO_PATH = const(-(1 << 29))

# A row's direction is at most 127 long, and a frame's is 63, so their product is at most 8001.
UNLIKE = const(2800)  # two sounds with less than this product are simply unlike
LIKENESS_SHIFT = const(5)
ALIKE = const(166)  # the likeness of a sound to itself
ENTERING = const(25)  # added to the likeness, so that a path prefers speech to silence
SKIPPING = const(78)  # the cost of the first of two rows, for each step of its confidence
STAYING = const(2)  # and of staying, for each step of the frame's confidence and of unlikeness
WAITING = const(500)  # and of staying at all

# As in front_end.py and upper_band.py, but viper needs its constants in the module.
_TONE = const(20)
_UPPER_WIDTH = const(16)
_AFTER = const(2 + _TONE + _UPPER_WIDTH + 1)  # bytes of a frame after its direction

# What follow() sums, before the tone.
HEARD = const(0)  # over the rows: the weight, which is the product of both confidences
HEARD_LIKENESS = const(1)  # their likeness, by weight
HEARD_COMMONNESS = const(2)
CONFIDENCE = const(3)  # over the path's frames: their own, which weighs their tone
UPPER_HEARD = const(4)  # and follow_upper() the first three again, for the upper band
SUMS = const(7)
DUE = const(31)  # added to a frame's confidence as it enters a row: silence must not hide a row
# Any onset is like the first rows, so a path may begin at a cough and wait there for the phrase.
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
    """Extend the best path to each row by a frame. Returns the total of the one to the last row.

    A row's product is products[row] - offsets[row]. A gain is below 2^18, and a total 2^26.
    """
    pad = int(SPARE_BITS)
    width = shape[1]
    at = (frame & (RING - 1)) * MOVES
    above = 0  # the totals of the two rows before, as they stood at the frame before
    two_above = NO_PATH
    skipped = 0  # what the row before would give a path that passes over it
    packed = 0
    best = 0
    for row in range(shape[0]):
        likeness = ((products[row] - offsets[row]) << pad >> pad) - UNLIKE
        likeness = likeness >> LIKENESS_SHIFT if likeness > 0 else 0
        sure = template[row * width + width - 1]
        gain = sure * confidence * (likeness + ENTERING)
        here = totals[row] << pad >> pad
        best = here - STAYING * confidence * (ALIKE - likeness) - WAITING
        move = 0
        if above + 2 * gain > best:
            best = above + 2 * gain
            move = 1
        if two_above + skipped + 2 * gain > best:
            best = two_above + skipped + 2 * gain
            move = 2
        totals[row] = best
        two_above = above
        above = here
        skipped = gain - SKIPPING * sure
        packed = packed | move << 2 * (row & 3) if row & 3 else move
        moves[at + (row >> 2)] = packed
    return best


@micropython.viper
def follow(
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

    For each row, notes the frame that entered it. `weights` and `evidence` get, for each row, the
    weight of its frames and their likeness by weight, less those that stay on an opening row.
    """
    width = shape[1]
    for i in range(SUMS + _TONE):
        sums[i] = 0
    row = shape[0] - 1
    for i in range(shape[0]):
        weights[i] = 0
        evidence[i] = 0
    frame = end
    entering = 0  # rows that this frame entered, and that are yet to be noted
    while row >= 0:
        if end - frame >= RING - 1:
            return -1
        at = (frame & (RING - 1)) * (width + _AFTER)
        guide = row * width
        likeness = 0 - UNLIKE
        for i in range(width - 1):
            likeness += (template[guide + i] - 128) * (ring[at + i] - 64)
        likeness = likeness >> LIKENESS_SHIFT if likeness > 0 else 0
        confidence = ring[at + width]
        sure = template[guide + width - 1]
        weight = sure * confidence
        if not entering:
            entering = moves[(frame & (RING - 1)) * MOVES + (row >> 2)] >> 2 * (row & 3) & 3
            sums[CONFIDENCE] += confidence
            for i in range(_TONE):
                sums[SUMS + i] += confidence * ring[at + width + 2 + i]
        if entering or row >= OPENING:
            weights[row] += weight
            evidence[row] += weight * likeness
        if entering:
            path[row] = frame
            sums[HEARD] += weight
            sums[HEARD_LIKENESS] += weight * likeness
            sums[HEARD_COMMONNESS] += weight * ring[at + width + 1]
            weights[row] += sure * DUE
            evidence[row] += sure * DUE * likeness
            row -= 1
            entering -= 1
        if not entering:
            frame -= 1
    return frame + 1


@micropython.viper
def follow_upper(template: ptr8, shape: ptr32, ring: ptr8, path: ptr32, sums: ptr32) -> object:
    """Compare the upper band along the path that follow() has noted."""
    step = shape[1] + _AFTER
    guide = shape[0] * shape[1] + _TONE
    for row in range(shape[0]):
        at = ((path[row] & (RING - 1)) + 1) * step - _UPPER_WIDTH - 1
        likeness = 0 - UNLIKE
        for i in range(_UPPER_WIDTH - 1):
            likeness += (template[guide + i] - 128) * (ring[at + i] - 64)
        weight = template[guide + _UPPER_WIDTH - 1] * ring[at + _UPPER_WIDTH - 1]
        sums[UPPER_HEARD] += weight
        if likeness > 0:
            sums[UPPER_HEARD + HEARD_LIKENESS] += weight * (likeness >> LIKENESS_SHIFT)
        sums[UPPER_HEARD + HEARD_COMMONNESS] += weight * ring[at + _UPPER_WIDTH]
        guide += _UPPER_WIDTH
