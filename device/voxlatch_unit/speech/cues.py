"""The few numbers about a path from which its score is made."""

# mypy: disable-error-code="return"

from ..compat import const, micropython, ptr8, ptr32

LIKENESS = const(0)  # of the rows and the frames that entered them: a Q4 mean by weight
COMMONNESS = const(1)  # of those frames: a sound that everybody makes alike says less
COLOUR = const(2)  # how far the tone is from the template's, which lowers anybody's likeness
SHARED_COLOUR = const(3)  # how far both lean the same way from the usual, which raises it
CUES = const(4)
GAP = const(CUES)  # after the cues that are weighed: how badly some part is missing or changed

BROAD = const(5)  # the first cepstra, which the network has learnt to look past if both share them
# A row owes a share of the whole's likeness for each of its frames, and some more if it is unheard.
OWED_SHARE = const(12)  # sixteenths
OWED_ANYWAY = const(25)  # by the row's confidence and the try's mean one

# Viper needs its constants in the module. These are warp.py's and front_end.py's.
_HEARD = const(0)
_HEARD_LIKENESS = const(1)
_HEARD_COMMONNESS = const(2)
_CONFIDENCE = const(3)
_SUMS = const(4)
_TONE = const(20)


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

    # The gap is the greatest debt that any run of rows builds up.
    sure = 0
    for row in range(rows):
        sure += template[row * width + width - 1]
    anyway = OWED_ANYWAY * sums[_HEARD] // (sure + 1)
    share = OWED_SHARE * whole >> 4
    debt = 0
    gap = 0
    for row in range(rows):
        debt += (share * weights[row] >> 4) + anyway * template[row * width + width - 1]
        debt = debt - evidence[row] if debt > evidence[row] else 0
        if debt > gap:
            gap = debt
    cues[GAP] = gap // (sure + 1)
