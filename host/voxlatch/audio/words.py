"""Makes one utterance of words that were recorded apart."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxlatch_unit import BLOCK, RATE

from . import bands
from .bands import Samples

_ROOM_TONE = 3 * RATE // 10


def joined(words: Sequence[Samples], pauses: Iterable[float] = ()) -> Samples:
    """Words that were cut out closely, in a faint hiss, with those seconds between them."""
    if upper := [band for word in words if (band := bands.upper(word)) is not None]:
        gaps = list(pauses)
        lower = joined([bands.lower(word) for word in words], gaps)
        return bands.paired(lower, joined(upper, gaps)) if len(upper) == len(words) else lower
    quietest = np.median([block_levels(word).min() for word in words])
    level = min(quietest, max(np.abs(word.astype(int)).max(initial=0) for word in words) / 300)
    random, left = np.random.default_rng(0), iter(pauses)
    parts: list[Any] = [random.normal(0, level, _ROOM_TONE)]
    for word in words:
        parts += [word, random.normal(0, level, round(next(left, 0) * RATE))]
    return np.rint(np.concatenate([*parts, random.normal(0, level, _ROOM_TONE)])).astype(np.int16)


def trimmed(samples: Samples) -> Samples:
    """Without the room tone at each end."""
    levels = block_levels(bands.lower(samples))
    loud = np.flatnonzero(levels >= levels.max() / 50)
    return samples[max(loud[0] - 4, 0) * BLOCK : (loud[-1] + 5) * BLOCK]


def block_levels(samples: Samples) -> NDArray[np.float64]:
    blocks = np.resize(samples, (max(len(samples) // BLOCK, 1), BLOCK))
    return blocks.std(axis=1)
