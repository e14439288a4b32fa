"""The 1980 method's kernels in NumPy, equal to the unit's to the bit."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxlatch_unit.speech.cepstrum.warp import FAR

from ..kernels import Integers


def centre(cepstra: Integers, share: int) -> Integers:
    mean = (cepstra.sum(axis=0) + len(cepstra) // 2) // len(cepstra)
    return cepstra - ((mean * share + 128) >> 8)


def expand(cepstra: Integers, taps: Integers) -> Integers:
    """extend(), then mix() along time."""
    reach = len(taps) // 2
    edged = cepstra[np.arange(-reach, len(cepstra) + reach).clip(0, len(cepstra) - 1)]
    return (sliding_window_view(edged, len(taps), axis=0) @ taps + 2048) >> 12


def weigh(rows: Integers, selection: Integers, gains: Integers) -> Integers:
    return ((rows[:, selection] * gains + (257 << 14)) >> 15).clip(0, 255)


def warp(template: Integers, features: Integers, reach: int, tolerance: int) -> int:
    guide, test = template.astype(np.float32), features.astype(np.float32)
    products = (-2 * guide) @ test.T
    products += np.vecdot(test, test)
    products += np.vecdot(guide, guide)[:, None]
    costs = products.astype(np.int32)

    rows, columns = costs.shape
    middle = np.arange(rows) * (columns - 1) // (rows - 1)
    firsts = np.maximum(middle - reach, 0).tolist()
    stops = np.minimum(middle + reach + 1, columns).tolist()
    best = np.full(columns + 2, FAR, np.int32)
    moved = np.full(columns, FAR, np.int32)
    best[2 : tolerance + 3] = moved[: tolerance + 1] = costs[0, : tolerance + 1]
    for cost, first, stop in zip(costs[1:], firsts[1:], stops[1:], strict=True):
        band = cost[first:stop]
        arriving = np.minimum(best[first:stop], best[first + 1 : stop + 1])
        np.add(np.minimum(arriving, moved[first:stop]), band, out=best[first + 2 : stop + 2])
        np.add(arriving, band, out=moved[first:stop])
        best[first] = best[first + 1] = FAR
    return min(int(best[-1 - tolerance :].min()), FAR)
