"""Dynamic time warping in a band, with relaxed endpoints."""

from ...compat import const, micropython, ptr32
from .hot import advance, distances

FAR = const(1 << 29)  # the sum of a path that does not exist


@micropython.viper
def warp(
    template: object,
    rows: int,
    features: object,
    columns: int,
    reach: int,
    tolerance: int,
    costs: object,
    cells: object,
    row: object,
) -> int:
    """The least sum of distances over the template's frames, or FAR if there is no path.

    A path stays within `reach` frames of the diagonal, and may skip `tolerance` at either end.
    row[3] holds the bytes in a frame. 512 costs below 2^21, added to FAR, stay below 2^31.
    """
    sums = ptr32(cells)
    job = ptr32(row)
    for at in range(2 * (columns + 2)):
        sums[at] = FAR
    for column in range(tolerance + 1):  # as if the path had just moved from the column before
        sums[2 * (column + 1)] = 0

    for frame in range(rows):
        middle = frame * (columns - 1) // (rows - 1)
        first = middle - reach if middle > reach else 0
        stop = middle + reach + 1 if middle + reach < columns else columns
        if frame == 0:
            stop = tolerance + 1
        job[0] = frame
        job[1] = first
        job[2] = stop - first
        distances(template, features, costs, row)
        advance(costs, cells, first, stop - first)
        sums[2 * first] = FAR  # the band has left these two columns behind
        sums[2 * first + 2] = FAR

    best = FAR
    for column in range(columns - 1 - tolerance, columns):
        if sums[2 * (column + 2)] < best:
            best = sums[2 * (column + 2)]
    return best
