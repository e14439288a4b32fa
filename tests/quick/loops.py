"""Quicker forms of the firmware's slowest loops on CPython. Each replaces the one of its name."""

import sys
from array import array
from operator import mul


def _numpy():
    """Imported late, since only a unit that hears something needs it."""
    if "numpy" not in sys.modules:  # its import needs this computer's `os`, and not the Pico's
        standin = sys.modules["os"]
        sys.modules["os"] = standin.path.os
        __import__("numpy")
        sys.modules["os"] = standin
    return sys.modules["numpy"]


def _receive(poll, read, byte, buffer):
    outside = sys.modules["wire"].Outside
    data = outside.usb[outside.usb_taken :][: len(buffer)]
    buffer[: len(data)] = data
    outside.usb_taken += len(data)
    return len(data)


def _fill(words, start, end, level):
    size = len(words)
    while start < end:
        at = start % size
        count = min(end - start, size - at)
        words[at : at + count] = array("H", [level]) * count
        start += count


def from_microphone(halves, start, block):
    words = memoryview(halves).cast("B").cast("I")
    first = words[start & 2047 :][: len(block)].tolist()
    samples = [((w ^ 0x800000) >> 5) - 0x40000 for w in first + words[: 320 - len(first)].tolist()]
    if not -32768 <= min(samples) <= max(samples) <= 32767:
        samples = [min(max(sample, -32768), 32767) for sample in samples]
    block[:320] = array("h", samples)


def emphasise(samples, signal, count, emphasis):
    np = _numpy()
    values = np.asarray(samples)[: count + 31].astype(np.int64)
    passed = 31 * values[15:-15] - np.correlate(values, np.ones(31, np.int64))
    np.asarray(signal)[:count] = (passed[1:] << 6) - emphasis * passed[:-1] >> 8


def taper(signal, window, frame, first):
    np = _numpy()
    values = np.asarray(signal)[first : first + 240].astype(np.int64) * window >> 8
    sizes = values ^ values >> 31
    shift = max(int(sizes.max()).bit_length() + int(sizes.sum()).bit_length() - 29 >> 1, 0)
    np.asarray(frame)[:240] = values + (1 << shift >> 1) >> shift
    return shift


def correlate(frame, lags, count, length):
    np = _numpy()
    values = np.asarray(frame).astype(np.int64)
    np.asarray(lags)[:count] = np.correlate(values[: length + count - 1], values[:length])


def predict(lattice, predictor, order):
    backward, forward, found = lattice[: 2 * order : 2].tolist(), lattice[1 : 2 * order : 2], []
    for _ in range(order):
        size = (abs(forward[0]) << 15) // backward[0] if abs(forward[0]) < backward[0] else 0
        k = -size if forward[0] > 0 else size
        pairs = list(zip(backward, forward, strict=False))
        backward = [b + (f * k >> 15) for b, f in pairs]
        forward = [f + (b * k >> 15) for b, f in pairs[1:]]
        found = [a + (b * k >> 15) for a, b in zip(found, found[::-1], strict=True)] + [k << 1]
    predictor[:order] = array("i", found)


def cepstrum(predictor, order, scaled, cepstra, at, count):
    rounded, latest_first = [a + 4 >> 3 for a in predictor[:order]], []
    predictor[:order] = array("i", rounded)
    for n in range(1, count + 1):
        own = n * rounded[n - 1] << 13 if n <= order else 0
        total = 4096 - own - sum(map(mul, rounded, latest_first)) >> 13
        latest_first.insert(0, total)
        cepstra[at + n - 1] = (total + 2 * n) // (4 * n)


def mix(source, taps, target, job):
    np = _numpy()
    at, step, tap_step, count, to, to_step, rows = job
    places = at + step * np.arange(rows)[:, None] + tap_step * np.arange(count)
    totals = np.asarray(source)[places].astype(np.int64) @ np.asarray(taps)[:count]
    np.asarray(target)[to::to_step][:rows] = totals + 2048 >> 12


def window_low_band(low, window, frame):
    np = _numpy()
    values = np.asarray(low).astype(np.int64) * window >> 11
    np.asarray(frame)[: len(values)] = values
    return int(abs(values).max())


def project(matrix, vector, sums, shape):
    np = _numpy()
    rows, columns = shape
    weights = np.frombuffer(matrix, np.uint8, rows * columns).reshape(rows, columns)
    values = np.frombuffer(vector, np.uint8, columns).astype(np.float32)  # exact below 2^24
    np.asarray(sums)[:rows] = weights.astype(np.float32) @ values - 128 * values.sum()


def rectify(sums, biases, count, share, hidden):
    np = _numpy()
    values = np.minimum(np.maximum(np.add(sums, biases) >> 7, 0), 127)
    units = np.asarray(hidden)
    units[:] = values + share * (units + 1) >> share
