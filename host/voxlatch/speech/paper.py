"""Furui and Rosenberg (1980) in floats, step by step. It shares no arithmetic with the unit.

The paper leaves these open, and the choices are ours: the endpointer, the high-pass filter, the
white floors, cutting long pauses, the path's band, and its endpoint tolerance.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from voxlatch_unit.speech.model import Model

from .phrase import Floats

Path = NDArray[np.intp]  # the test's frame for each frame of the reference

FRAME_SECONDS = 0.030
HISS = 17  # a frame's energy of white noise with an RMS of 0.4 counts


def emphasise(samples: Floats, emphasis: float) -> Floats:
    """Take away a 31-sample moving average, then apply 1 - emphasis/z."""
    high_pass = np.eye(31)[15] - 1 / 31
    taps = np.convolve(high_pass, [1, -emphasis])
    return np.convolve(np.pad(samples, (len(taps) - 1, 0), mode="edge"), taps, mode="valid")


def autocorrelate(signal: Floats, rate: float, ends: Floats, order: int) -> Floats:
    """Lags 0 to `order` of the Hamming-windowed frames that end at these times, a row each."""
    size = round(FRAME_SECONDS * rate)
    spans = sliding_window_view(np.pad(signal, (size, 1)), size)
    frames = spans[np.rint(ends * rate).astype(int)] * np.hamming(size)
    return np.stack([np.vecdot(frames[:, : size - k], frames[:, k:]) for k in range(order + 1)], 1)


def decibels(model: Model, lags: Floats) -> Floats:
    """Each frame's energy in the speech band, on the unit's scale."""
    energy = lags[:, : len(model.level_weights)] @ [*model.level_weights] / 256
    return 10 * np.log10(np.maximum(energy * 1.1, 1))


def predict(lags: Floats, white: float) -> Floats:
    """The coefficients of A(z) = 1 + a1/z + ..., by Levinson and Durbin's recursion."""
    error = (lags[:, 0] + HISS) * (1 + white)
    a = np.zeros((len(lags), 0))
    for m in range(1, lags.shape[1]):
        k = -(lags[:, m] + np.vecdot(a, lags[:, m - 1 : 0 : -1])) / error
        a = np.column_stack([a + k[:, None] * a[:, ::-1], k])
        error = error * (1 - k**2)
    return a


def cepstrum(a: Floats, count: int) -> Floats:
    """c[n] = -a[n] - sum over k < n of (k/n) c[k] a[n-k]."""
    a = np.pad(a, ((0, 0), (1, count)))
    c = np.zeros((len(a), count + 1))
    for n in range(1, count + 1):
        k = np.arange(1, n)
        c[:, n] = -a[:, n] - (c[:, k] * a[:, n - k]) @ k / n
    return c[:, 1:]


def polynomials(reach: int) -> Floats:
    """The orthonormal polynomials of order 1 and 2 over 2 * reach + 1 frames."""
    time = np.arange(-reach, reach + 1.0)
    basis = np.array([time, time**2 - np.mean(time**2)])
    return basis / np.linalg.norm(basis, axis=1, keepdims=True)


def expand(model: Model, cepstra: Floats) -> Floats:
    """A phrase's parameters: its cepstra less their mean, their slopes, and their curvatures."""
    normalised = cepstra - cepstra.mean(axis=0) * model.mean_share / 256
    reach = model.reach
    edged = np.pad(normalised, ((reach, reach), (0, 0)), mode="edge")
    spans = sliding_window_view(edged, 2 * reach + 1, axis=0)
    terms = [spans @ polynomial for polynomial in polynomials(reach)]
    return np.hstack([normalised, *terms])[:, : model.parameters]


def _accumulate(
    model: Model, reference: Floats, test: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """The least sums of equation 1 to each point: of all paths, and of those that just moved.

    A path moves on by 0, 1 or 2 frames of the test, never 0 twice running. Both tables have two
    columns of padding on the left.
    """
    r, t = reference * np.sqrt(weights), test * np.sqrt(weights)
    local = np.vecdot(r, r)[:, None] + np.vecdot(t, t) - 2 * r @ t.T  # equation 2
    rows, columns = local.shape
    diagonal = np.arange(rows) * (columns - 1) // (rows - 1)
    reach = model.end_tolerance + columns * model.band // 256
    local[np.abs(np.arange(columns) - diagonal[:, None]) > reach] = np.inf
    local[0, model.end_tolerance + 1 :] = np.inf

    best, moved = np.full((2, rows, columns + 2), np.inf)
    best[0, 2:] = moved[0, 2:] = local[0]
    for n in range(1, rows):
        moved[n, 2:] = local[n] + np.minimum(best[n - 1, 1:-1], best[n - 1, :-2])
        best[n, 2:] = np.minimum(moved[n, 2:], local[n] + moved[n - 1, 2:])
    return best, moved


def distance(model: Model, reference: Floats, test: Floats, weights: Floats) -> float:
    """Equation 1, per frame and selected parameter. Infinite if no path joins the two."""
    best, _ = _accumulate(model, reference, test, weights)
    return float(
        best[-1, -1 - model.end_tolerance :].min() / len(reference) / np.count_nonzero(weights)
    )


def register(model: Model, reference: Floats, test: Floats, weights: Floats) -> Path:
    """The best path, or a straight one if the lengths are too unlike for any."""
    best, moved = _accumulate(model, reference, test, weights)
    ends = best[-1, -1 - model.end_tolerance :]
    if np.isinf(ends.min()):
        return np.linspace(0, len(test) - 1, len(reference)).round().astype(np.intp)
    m = len(test) + 1 - model.end_tolerance + int(ends.argmin())
    path, must_move = [m], False
    for n in range(len(reference) - 1, 0, -1):
        must_move = not must_move and best[n, m] < moved[n, m]
        if not must_move:
            m -= 1 if best[n - 1, m - 1] <= best[n - 1, m - 2] else 2
        path.append(m)
    return np.array(path[::-1]) - 2


def template(model: Model, takes: Sequence[Floats], weights: Floats) -> Floats:
    """Register each take in turn to the average of those before it, and add it to that average."""
    average = takes[0]
    for count, take in enumerate(takes[1:], 2):
        average = average + (take[register(model, average, take, weights)] - average) / count
    return average


def variability(model: Model, pairs: Iterable[Sequence[Floats]], weights: Floats) -> Floats:
    """Each parameter's mean squared difference between the two registered takes of a pair.

    Pairs by one speaker give the within-speaker variability; pairs by two, the between.
    """
    differences = [a - b[register(model, a, b, weights)] for a, b in pairs]
    return np.mean([np.mean(difference**2, axis=0) for difference in differences], axis=0)


def select(within: Floats, between: Floats, count: int) -> Floats:
    """Equation 2's weights for the parameters of best between-to-within ratio; 0 for the rest."""
    weights = np.zeros_like(within)
    chosen = np.argsort(within / between, kind="stable")[:count]
    weights[chosen] = 1 / within[chosen]
    return weights


def threshold(impostor_distances: Sequence[float], a: float, b: float) -> float:
    """Equation 3."""
    return float(a * (np.mean(impostor_distances) - np.std(impostor_distances)) + b)
