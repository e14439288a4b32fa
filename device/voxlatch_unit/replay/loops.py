"""The loops, in portable form. On the chip, loops_thumb.py does the same in a fifth of the RAM.

The ring has eight slots for each of 128 frames. A slot holds a peak as level * 256 + bin, or 0.
`sines` is a quarter turn in 256 steps, in Q7.
"""

# mypy: disable-error-code="return"

from ..compat import SPARE_BITS, const, micropython, ptr8, ptr16, ptr32

# With a neighbour at each end, the bins of 550 to 3200 Hz. A steady speaker repeats the lower
# harmonics too well, and a phone cannot play them.
_LOWEST = const(34)
_BINS = const(172)
_SLOTS = const(1024)
_FILLING = const(5)  # frames until the window and the levels hold only this try
_OVER_BACKGROUND = const(8)  # 3 dB: a steady whine has peaks too, and the same ones every day
_OWN_SPEED = const(1024)
_SPEED_STEP = const(7)  # at 2.3 kHz, one bin
_SPEED_RANGE = const(7 * _SPEED_STEP)  # 4.8%
_OTHER_SPEEDS = const(4)  # their handicap, as there are 14 of them to be lucky at
_OFFSETS = const(400)
_NO_OFFSET = const(268)  # leaves room for the frames of a damaged fingerprint
_GRACE = const(2)  # peaks that a copy may lose at the start
_HEAD_START = const(8)  # votes: the own speed is the likeliest, so it is dropped later
_LEAST_HABIT = const(8)


@micropython.viper
def fold(history: ptr16, sines: ptr8, points: ptr32) -> object:
    """Write z[n] = (x[n] - j x[n + 256]) exp(-j pi n / 512), in bit-reversed order.

    x is the first difference of 513 samples under a Hann window, so sum|z| < 2^24. The transform
    of z gives x's spectrum at (m + 1/2) * 15.625 Hz, with no untangling afterwards.
    """
    at = 0
    for n in range(256):
        sine, cosine = sines[n], sines[256 - n]
        # Offset binary, whether the load was signed or not
        early = (history[n + 1] + 0x8000 & 0xFFFF) - (history[n] + 0x8000 & 0xFFFF)
        late = (history[n + 257] + 0x8000 & 0xFFFF) - (history[n + 256] + 0x8000 & 0xFFFF)
        early, late = early * sine * sine >> 7, late * cosine * cosine >> 7
        points[at] = early * cosine - late * sine >> 14
        points[at + 1] = 0 - early * sine - late * cosine >> 14
        bit = 256
        while at & bit:
            at ^= bit
            bit >>= 1
        at |= bit


@micropython.viper
def transform(points: ptr32, sines: ptr8) -> object:
    """The FFT of 256 (real, imaginary) pairs that are in bit-reversed order, in place.

    Nothing is scaled. Each half transform is under 2^23, so its product with Q7 fits a word.
    """
    pad = int(SPARE_BITS)
    span = 2
    while span < 512:
        for first in range(0, span, 2):
            angle = first * 512 // span
            sine = sines[angle] if angle < 256 else sines[512 - angle]
            cosine = sines[256 - angle] if angle < 256 else 0 - sines[angle - 256]
            top = first
            while top < 512:
                low = top + span
                a, b = points[low] << pad >> pad, points[low + 1] << pad >> pad
                real, imaginary = a * cosine + b * sine >> 7, b * cosine - a * sine >> 7
                a, b = points[top], points[top + 1]
                points[top], points[top + 1] = a + real, b + imaginary
                points[low], points[low + 1] = a - real, b - imaginary
                top = low + span
        span *= 2


@micropython.viper
def measure(points: ptr32, levels: ptr8) -> object:
    """Write the last of each bin's three levels, in eight steps to a doubling of power.

    A sine of one count is about 16, and 255 is the most.
    """
    pad = int(SPARE_BITS)
    for i in range(_BINS):
        at = _LOWEST + i
        if at & 1:
            at = 511 - at  # the odd bins come out mirrored
        real, imaginary = points[at] << pad >> pad, points[at + 1] << pad >> pad
        level = 0
        while (real + 0x4000 | imaginary + 0x4000) >> 15:
            real >>= 2
            imaginary >>= 2
            level += 32
        power = real * real + imaginary * imaginary >> 10
        while power >> 4:
            power >>= 1
            level += 8
        level += power
        levels[3 * i + 2] = level if level < 255 else 255


@micropython.viper
def pick(levels: ptr8, background: ptr16, ring: ptr16, frame: int) -> object:
    """Keep the middle frame's eight strongest levels of those that top their eight neighbours.

    `background` follows each bin's level, in Q4, with a time constant of 16 frames.
    """
    first = frame * 8 & _SLOTS - 1
    for slot in range(first, first + 8):
        ring[slot] = 0
    for i in range(1, _BINS - 1):
        at = 3 * i + 1
        level, usual = levels[at], background[i]
        usual = usual + level - (usual >> 4) if frame >= _FILLING else level << 4
        background[i] = usual
        if (
            level > (usual >> 4) + _OVER_BACKGROUND
            and level > levels[at - 4]
            and level > levels[at - 3]
            and level > levels[at - 1]
            and level > levels[at + 2]
            and level >= levels[at - 2]  # of equals, the earlier or the lower wins
            and level >= levels[at + 1]
            and level >= levels[at + 3]
            and level >= levels[at + 4]
        ):
            peak = level << 8 | _LOWEST + i
            for slot in range(first, first + 8):  # they stay sorted, and the weakest drops out
                weaker = ring[slot]
                if weaker < peak:
                    ring[slot] = peak
                    peak = weaker


@micropython.viper
def index(ring: ptr16, oldest: int, links: ptr16, heads: ptr16) -> object:
    """List the slots by bin, as similarity() wants them, counting from the oldest frame."""
    for i in range(256):
        heads[i] = 0
    for slot in range(1, _SLOTS):
        peak = ring[slot + 8 * oldest & _SLOTS - 1]
        if peak:
            links[slot] = heads[peak & 255]
            heads[peak & 255] = slot


@micropython.viper
def take_strongest(ring: ptr16, oldest: int, fingerprint: ptr8) -> object:
    for at in range(2, 256, 2):
        strongest = 0
        for slot in range(_SLOTS):
            if ring[slot] > ring[strongest]:
                strongest = slot
        fingerprint[at] = (strongest >> 3) - oldest & 127
        fingerprint[at + 1] = ring[strongest] & 255
        ring[strongest] = 0


@micropython.viper
def similarity(fingerprint: ptr8, links: ptr16, heads: ptr16, votes: ptr8) -> int:
    """How well its peaks meet the try's, at the best offset and speed. The most is 246.

    Within a pair of frames, a peak earns 2 for meeting one in its own bin, and 1 in the next bin,
    where a copy's often slip. A speaker's habits are then taken off: a steady pitch or a ringing
    room meets in the same bins at every offset, and more than in the next ones.

    The strongest peaks come first, and a copy keeps most of those. So a speed is dropped once fewer
    than a fifth have met in their own bins. That spares most of the work.

    heads[bin] begins a list of the try's slots in that bin, which `links` continues.
    """
    best = 0
    for speed in range(_OWN_SPEED - _SPEED_RANGE, _OWN_SPEED + _SPEED_RANGE + 1, _SPEED_STEP):
        for at in range(_OFFSETS):
            votes[at] = 0
        most, habit = _HEAD_START if speed == _OWN_SPEED else 0, 0
        for turn in range(4):
            side = turn - 2 if turn else 0  # its own bin comes twice
            for n in range(1, 128):
                frame = fingerprint[2 * n] * (2048 - speed) + 512 >> 10
                slot = heads[((2 * fingerprint[2 * n + 1] + 1) * speed >> 11) + side & 255]
                while slot:
                    at = _NO_OFFSET + (slot >> 3) - frame
                    early, late = votes[at] + 1, votes[at + 1] + 1
                    votes[at], votes[at + 1] = early, late
                    if early > most:
                        most = early
                    if late > most:
                        most = late
                    habit += -1 if side else 1
                    slot = links[slot]
                if 5 * most + _GRACE < n:
                    most = 0
                    break
            if not most:
                break
        most -= habit >> 4 if habit >> 4 > _LEAST_HABIT else _LEAST_HABIT
        if speed != _OWN_SPEED:
            most -= _OTHER_SPEEDS
        if most > best:
            best = most
    unused = 0  # a short word in silence has few peaks, so its copy earns less
    while unused < 127 and not fingerprint[255 - 2 * unused]:
        unused += 1
    return best + (unused >> 1)
