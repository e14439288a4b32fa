"""The arithmetic around a network's two matrix products, which loops.project() does.

The lower band's first layer sees every block. Its outputs for two blocks are averaged, and the
second layer makes one frame of them. Weights are bytes that stand for -128 to 127.
"""

# mypy: disable-error-code="return"

from array import array

from ..compat import SPARE_BITS, const, micropython, ptr8, ptr32

HIDDEN_SHIFT = const(7)
OUTPUT_SHIFT = const(7)
MOST_CONFIDENCE = const(31)  # the greatest confidence
RADIUS = const(63)  # of the sphere, around 64, on which a frame's embedding lies


@micropython.viper
def rectify(sums: ptr32, biases: ptr32, count: int, share: int, hidden: ptr8) -> object:
    """Hold each unit from 0 to 127. With a `share` of 1, average it with the one before."""
    pad = int(SPARE_BITS)
    for i in range(count):
        value = (sums[i] + biases[i]) << pad >> pad >> HIDDEN_SHIFT
        value = 0 if value < 0 else value if value < 127 else 127
        hidden[i] = (value + share * (hidden[i] + 1)) >> share


@micropython.viper
def _finish(sums: ptr32, biases: ptr32, count: int) -> object:
    """The outputs, in place. Of 256 hidden units, they fit 16 bits, with their sign."""
    pad = int(SPARE_BITS)
    for i in range(count):
        sums[i] = (sums[i] + biases[i]) << pad >> pad >> OUTPUT_SHIFT


@micropython.viper
def _normalise(values: ptr32, count: int, embedding: ptr8) -> object:
    """Write at most 64 values of 16 bits at a length of RADIUS, around 64. Uses them up."""
    pad = int(SPARE_BITS)
    peak = 1
    for i in range(count):
        value = values[i] << pad >> pad
        peak |= value ^ value >> 31
    shift = 0
    while peak << shift < 1 << 14:
        shift += 1
    squares = 1
    for i in range(count):
        value = values[i] << pad >> pad << shift >> 4  # 12 bits, so the squares sum to 2^28 at most
        values[i] = value
        squares += value * value
    root = 1 << 15
    for bit in range(15):  # the least root whose square is at least that
        lower = root - (1 << (14 - bit))
        if lower * lower >= squares:
            root = lower
    gain = (RADIUS << 19) // root
    for i in range(count):
        embedding[i] = ((values[i] << pad >> pad) * gain + ((2 * RADIUS + 3) << 18)) >> 19


@micropython.native  # as bytecode, so many arguments would come from the heap at each call
def describe(sums: array, biases: array, count: int, frame: memoryview, at: int) -> None:
    """From the second layer's sums: an embedding of `count` bytes, and from `at` the two heads."""
    _finish(sums, biases, count + 2)
    _normalise(sums, count, frame)
    confidence = min(max(sums[count], 0), MOST_CONFIDENCE)
    # Flattened, or a few vowels would outweigh the rest.
    frame[at] = confidence * (2 * MOST_CONFIDENCE + 1 - confidence) >> 5
    frame[at + 1] = min(max(sums[count + 1], 0), 255)
