"""The firmware's slowest loops in NumPy, which only a unit that hears something imports."""

import sys


def _numpy():
    if "numpy" not in sys.modules:  # its import needs this computer's `os`, and not the Pico's
        standin = sys.modules["os"]
        sys.modules["os"] = standin.path.os
        __import__("numpy")
        sys.modules["os"] = standin
    return sys.modules["numpy"]


def correlate(frame, lags, count, length):
    np = _numpy()
    values = np.asarray(frame).astype(np.int64)
    for lag, total in enumerate(np.correlate(values[: length + count - 1], values[:length])):
        lags[lag] = total


def mix(source, taps, target, job):
    np = _numpy()
    at, step, tap_step, count, to, to_step, rows = job
    places = at + step * np.arange(rows)[:, None] + tap_step * np.arange(count)
    totals = np.asarray(source)[places].astype(np.int64) @ np.asarray(taps)[:count]
    for row, total in enumerate(totals.tolist()):
        target[to + row * to_step] = total + 2048 >> 12


def project(matrix, vector, sums, shape):
    np = _numpy()
    rows, columns = shape
    weights = np.frombuffer(matrix, np.uint8, rows * columns).reshape(rows, columns) - np.int64(128)
    np.asarray(sums)[:rows] = weights @ np.frombuffer(vector, np.uint8, columns)
