"""The few numbers about a path from which its score is made."""

# mypy: disable-error-code="return"

from ..compat import const, micropython, ptr8, ptr32

# Likenesses are means by weight, and Q4.
ROW_LIKENESS = const(0)  # over the template's rows
FRAME_LIKENESS = const(1)  # over the frames heard
COMMONNESS = const(2)  # of those frames: a sound that everybody makes alike says less
COLOUR = const(3)  # how far their tone is from the template's, which lowers anybody's likeness
SHARED_COLOUR = const(4)  # how far both lean the same way from the usual, which raises it
WORST_THIRD = const(5)  # the likeness of the least alike third of the rows
WORST_QUARTER = const(6)  # how far a quarter falls below the whole, where it is clearly heard
CUES = const(7)
UNHEARD = const(CUES)  # after the cues that are weighed: 1 if a quarter of the rows met silence

BROAD = const(5)  # the first cepstra, which the network has learnt to look past if both share them
FAINT = const(8)  # a third heard with less confidence than this counts as partly missing
SILENT = const(2)  # and a quarter with less than this, as not said

# Viper needs its constants in the module. These are warp.py's and front_end.py's.
_HEARD = const(0)
_HEARD_LIKENESS = const(1)
_HEARD_COMMONNESS = const(2)
_CONFIDENCE = const(3)
_SUMS = const(4)
_TONE = const(20)
_SURE = const(31)


@micropython.viper
def measure(
    template: ptr8, shape: ptr32, weights: ptr32, evidence: ptr32, sums: ptr32, cues: ptr32
) -> object:
    """From what warp.follow() left. The sums of the tone become means, on the template's scale."""
    rows = shape[0]
    width = shape[1]
    whole = 16 * evidence[0] // (weights[0] + 1)
    cues[ROW_LIKENESS] = whole
    cues[FRAME_LIKENESS] = 16 * sums[_HEARD_LIKENESS] // (sums[_HEARD] + 1)
    cues[COMMONNESS] = 16 * sums[_HEARD_COMMONNESS] // (sums[_HEARD] + 1)

    colour = 0
    shared = 0
    for i in range(_TONE):
        tone = 2 * sums[_SUMS + i] // (sums[_CONFIDENCE] + 1)
        sums[_SUMS + i] = tone
        own = template[rows * width + i]
        colour += tone - own if tone > own else own - tone
        if i >= BROAD:
            shared += (tone - 128) * (own - 128)
    cues[COLOUR] = colour
    cues[SHARED_COLOUR] = shared >> 3

    span = (rows + 2) // 3
    worst = whole
    sure = 0
    for row in range(rows):
        sure += template[row * width + width - 1]
        first = row + 1 - span
        if first >= 0:
            weight = weights[first] - weights[row + 1]
            if weight < FAINT * sure:
                weight = FAINT * sure
            likeness = 16 * (evidence[first] - evidence[row + 1]) // (weight + 1)
            if likeness < worst:
                worst = likeness
            sure -= template[first * width + width - 1]
    cues[WORST_THIRD] = worst

    span = (rows + 3) // 4
    cues[UNHEARD] = 0
    worst = 0
    sure = 0
    for row in range(rows):
        sure += template[row * width + width - 1]
        first = row + 1 - span
        if first >= 0:
            weight = weights[first] - weights[row + 1]
            if weight < SILENT * sure:
                cues[UNHEARD] = 1
            excess = (16 * (evidence[first] - evidence[row + 1]) - whole * weight) // (_SURE * sure)
            if excess < worst:
                worst = excess
            sure -= template[first * width + width - 1]
    cues[WORST_QUARTER] = 0 - worst
