"""Whether an enrolment's takes are of one voice. A template of two would pass them both."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ..audio import Samples
from ..errors import BadTakesError
from .default import Default
from .default.enrolment import calibrated
from .default.matching import split, warps
from .digits import DigitFile
from .models import load, model_file
from .phrase import Floats

# Two groups are two voices if the scores between them are under a limit. The limit is higher where
# their cepstra differ more between the groups than within them, and lower for small groups, which
# part by chance. `python -m tools.accuracy SPEECH voices` measures these.
_LIMIT = -75  # for three takes and three
_BY_CONTRAST = 1000  # for each unit of log distance
_BY_SIZE = -1600  # of 1/m + 1/n
_THREE_EACH = 2 / 3  # larger groups earn no more: one person's sittings differ too
_NEAREST = 7.5  # the log distance of two takes. Any less is a copy, which says nothing
_LEAST_SCORE = -3000


class TwoVoicesError(BadTakesError):
    """Only new takes are checked: what a site has stored goes on working."""


def require_one_voice(takes: Sequence[Samples]) -> None:
    """By the default model, whichever method the site uses."""
    heard = enumerate(map(Default(model_file("default")).analyse, takes), 1)
    _require_alike({n: take.parameters for n, take in heard if not take.fault}, "Takes")


def require_one_voice_of_digits(digit_file: DigitFile) -> None:
    _require_alike(dict(enumerate(digit_file.phrases, 1)), "Each digit's takes")


def _require_alike(phrases: Mapping[int, Floats], what: str) -> None:
    if len(phrases) < 4:  # two of each
        return
    group = parting(*compare_all(model_file("default"), [*phrases.values()]))
    if group is not None:
        first, second = (_listed(np.compress(each, [*phrases])) for each in (group, ~group))
        raise TwoVoicesError(
            f"{what} {first} seem to be of one voice, and {second} of another. Record one person "
            "saying the same words in one place, and give anybody else a name of their own."
        )


def _listed(numbers: NDArray[np.int64]) -> str:
    return f"{', '.join(map(str, numbers[:-1]))} and {numbers[-1]}"


def compare_all(model: bytes, phrases: Sequence[Floats]) -> tuple[Floats, Floats]:
    """For each two phrases: their score, and the log distance of their cepstra."""
    design, (scores, distances) = load(model), np.zeros((2, len(phrases), len(phrases)))
    for n, phrase in enumerate(phrases):
        found = list(warps(design, calibrated(model, [phrase]), phrases))
        aligned = [each[warp.best_path()] for each, warp in zip(phrases, found, strict=True)]
        _, confidences, _, cepstra = split(design, np.array(aligned))
        weights = confidences * confidences[n]
        weights /= weights.sum(axis=1, keepdims=True) + 1
        differences = cepstra - cepstra[n]
        # Less their mean, which another microphone or room would change.
        differences -= np.einsum("tr,trc->tc", weights, differences)[:, None]
        distances[n] = np.log1p(np.einsum("tr,trc->t", weights, differences**2))
        scores[n] = [max(warp.best_score() + warp.penalty, _LEAST_SCORE) for warp in found]
    return (scores + scores.T) / 2, (distances + distances.T) / 2


def parting(scores: Floats, distances: Floats) -> NDArray[np.bool_] | None:
    """The two groups that score least against each other, if they are two voices."""
    group = max(_groups(scores), key=lambda g: _within(scores, g) - 2 * _between(scores, g))
    contrast = _between(distances, group) - _within(np.maximum(distances, _NEAREST), group)
    smallness = max(1 / group.sum() + 1 / (~group).sum() - _THREE_EACH, 0)
    limit = _LIMIT + _BY_CONTRAST * contrast + _BY_SIZE * smallness
    across = scores[np.ix_(group, ~group)]
    return group == group[0] if (across.mean() + across.max()) / 2 < limit else None


def _groups(scores: Floats) -> Iterator[NDArray[np.bool_]]:
    """Each take with its nearest few."""
    for own in scores + np.diag(np.full(len(scores), np.inf)):
        ranks = np.argsort(np.argsort(-own))
        yield from (ranks < size for size in range(2, len(scores) - 1))


def _between(values: Floats, group: NDArray[np.bool_]) -> float:
    return values[np.ix_(group, ~group)].mean()


def _within(values: Floats, group: NDArray[np.bool_]) -> float:
    blocks = (values[np.ix_(each, each)] for each in (group, ~group))
    return float(np.mean([block[np.triu_indices(len(block), 1)].mean() for block in blocks]))
