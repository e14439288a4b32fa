"""The unit's warp in NumPy, for many takes at once, under the unit's own Scorer.

Floats hold its sums exactly. Rounding down as it does gives its scores to the bit, and not
rounding gives the float reference.
"""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxlatch_unit.speech import warp
from voxlatch_unit.speech.cues import EXPECTED_SHARE, UPPER_DOUBT
from voxlatch_unit.speech.model import Model
from voxlatch_unit.speech.scorer import Scorer
from voxlatch_unit.speech.upper_band import UPPER

from ..paper import Path
from ..phrase import Floats, Scored

Rounding = Callable[[Any], Any]

_BATCH = 64


class Band(NamedTuple):
    """What the network says of one band: an item for each frame."""

    embeddings: Floats  # around 0
    confidences: Floats
    commonnesses: Floats


@dataclass(frozen=True)
class Template:
    embeddings: Floats  # one for each state, around 0
    confidences: Floats
    mean_cepstrum: Floats  # twice the frames' mean
    bias: int = 0
    threshold: int = 0
    upper: Floats | None = None  # one for each state: an embedding around 0, then a confidence


def split(model: Model, frames: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Embeddings around 0, confidences, commonnesses and cepstra."""
    at = model.features
    return (
        frames[..., : at - 1] - 64,
        frames[..., at],
        frames[..., at + 1],
        frames[..., at + 2 : -UPPER],
    )


def lower_band(model: Model, frames: Floats) -> Band:
    return Band(*split(model, frames)[:3])


def upper_band(model: Model, frames: Floats) -> Band:
    return Band(frames[..., -UPPER:-2] - 64, frames[..., -2], frames[..., -1])


class Warp(Scorer):
    """One take's warp, done beforehand. The unit's scorer reads it off a frame at a time."""

    def __init__(
        self,
        model: Model,
        template: Template,
        frames: Floats,
        tables: tuple[Floats, NDArray[np.int8], Floats],
        down: Rounding,
    ) -> None:
        self.model, self._template, self._down = model, template, down
        self._frames = frames.astype(np.float64)
        self.restart(len(template.embeddings), template.bias)
        self._similarity, self._moves, self._totals = (table[: len(frames)] for table in tables)

    def scores(self, settling: Container[int] = ()) -> Iterator[Scored]:
        """Call it once. At the frames in `settling`, it waits for no rising path."""
        for now, total in enumerate(self._totals.tolist()):
            score = self.push(total)
            if score is None and now in settling:
                score = self.settle()
            yield None if score is None else int(score), int(self.penalty)

    def best_path(self) -> Path:
        """The frame that enters each state."""
        return self.trace(int(self._totals.argmax()))[0]

    def best_score(self) -> float:
        """Of that path, even if the take ends with it."""
        if self._measure(int(self._totals.argmax())) < 0:
            return -np.inf
        return self._score()

    def trace(self, end: int) -> tuple[Path, Path]:
        """The frame that entered each state, and the state of each frame from the path's first."""
        entered: list[int] = []
        states, state, move = [], len(self._template.embeddings) - 1, self._moves.item
        while state >= 0 and end >= 0:
            states.append(state)
            step = int(move(end, state))
            entered += [end] * step
            state, end = state - step, end - 1
        entered += [0] * (state + 1)  # of a take too short to reach every state
        return np.array(entered[::-1]), np.array(states[::-1])

    def _advance(self, frame: Any) -> int:
        return frame  # scores() gives the total in its place

    def _measure(self, end: int) -> int:
        entered, states = self.trace(end)
        if len(states) >= warp.RING:
            return -1
        template, down = self._template, self._down
        frames = np.arange(entered[0], end + 1)
        embeddings, confidence, commonness, cepstra = split(self.model, self._frames)
        mean = down(2 * confidence[frames] @ cepstra[frames] / (confidence[frames].sum() + 1))
        own = template.confidences
        weight = own * confidence[entered]
        similarity = self._similarity[entered, np.arange(len(own))]
        mean_similarity = down(16 * (weight @ similarity) / (weight.sum() + 1))

        stayed = (frames != entered[states]) & (states >= warp.OPENING)
        frames, states = frames[stayed], states[stayed]
        entering, staying = weight + warp.ENTRY_WEIGHT * own, own[states] * confidence[frames]
        weights = entering + np.bincount(states, staying, len(own))
        evidence = entering * similarity
        evidence += np.bincount(states, staying * self._similarity[frames, states], len(own))
        expected = down(down(EXPECTED_SHARE * mean_similarity / 16) * weights / 16)
        short = np.cumsum(np.r_[0, expected - evidence])
        masked = down(16 * max(own @ own - weight.sum(), 0) / (own.sum() + 1))
        upper = self._upper_cues(entered)
        self.cues = [
            mean_similarity,
            down(16 * (weight @ commonness[entered]) / (weight.sum() + 1)),
            np.abs(mean - template.mean_cepstrum).sum(),
            _shared_channel(
                template.embeddings, own, embeddings[entered], confidence[entered], down
            ),
            down(masked * upper[-1] / 256),
            *upper,
            down((short - np.minimum.accumulate(short)).max() / (own.sum() + 1)),
        ]
        return int(entered[0])

    def _upper_cues(self, entered: Path) -> list[float]:
        states, down = self._template.upper, self._down
        if states is None:
            return [0, 0, 0, 0]
        embeddings, confidence, commonness = upper_band(self.model, self._frames[entered])
        weight = states[:, -1] * confidence
        similarity = _similarity(np.vecdot(states[:, :-1], embeddings), down)
        means = [
            down(16 * (weight @ each) / (weight.sum() + 1)) for each in (similarity, commonness)
        ]
        shared = _shared_channel(states[:, :-1], states[:, -1], embeddings, confidence, down)
        return [*means, shared, down(256 * weight.sum() / (weight.sum() + UPPER_DOUBT))]


def _shared_channel(
    states: Floats, own: Floats, embeddings: Floats, confidence: Floats, down: Rounding
) -> float:
    mean = down(8 * (own @ states) / (own.sum() + 1))
    return down(mean @ down(8 * (confidence @ embeddings) / (confidence.sum() + 1)) / 512)


def _similarity(products: Floats, down: Rounding) -> Floats:
    """The unit's shift loses half a step on average, and the model is calibrated with that."""
    steps = (products - warp.SIMILARITY_FLOOR) / 2**warp.SIMILARITY_SHIFT
    return np.maximum(np.floor(steps) if down is np.floor else steps - 0.5, 0)


def warps(
    model: Model, template: Template, takes: Sequence[Floats], down: Rounding = np.asarray
) -> Iterator[Warp]:
    """Of each take's frames."""
    for first in range(0, len(takes), _BATCH):
        batch = takes[first : first + _BATCH]
        frames = np.zeros((max(map(len, batch)), len(batch), batch[0].shape[1]))
        for number, own in enumerate(batch):
            frames[: len(own), number] = own
        similarity, moves, totals = _tables(model, template, frames, down)
        for number, own in enumerate(batch):
            tables = similarity[:, number], moves[:, number], totals[:, number]
            yield Warp(model, template, own, tables, down)


def _tables(
    model: Model, template: Template, frames: Floats, down: Rounding
) -> tuple[Floats, NDArray[np.int8], Floats]:
    """By frame and take: each state's similarity, each state's move, and the last state's total."""
    embeddings, confidence, _, _ = split(model, frames)
    own, confidence = template.confidences, confidence[..., None]
    products = np.tensordot(embeddings, template.embeddings.T, 1)
    similarity = _similarity(products, down)
    gains = own * confidence * (similarity + warp.ENTERING)
    staying = -warp.STAYING * confidence * (warp.SELF_SIMILARITY - similarity) - warp.WAITING
    entering = 2 * gains
    skipping = entering + np.roll(gains - warp.SKIPPING * own, 1, axis=-1)

    totals = np.full((len(frames) + 1, frames.shape[1], len(own) + 2), float(warp.NO_PATH))
    totals[..., 0], totals[..., 1] = -np.inf, 0
    for stay, enter, skip, before, now in zip(
        staying, entering, skipping, totals, totals[1:], strict=False
    ):
        stay += before[:, 2:]
        enter += before[:, 1:-1]
        skip += before[:, :-2]
        np.maximum(np.maximum(stay, enter), skip, out=now[:, 2:])
    best = totals[1:, :, 2:]
    moves = (best > staying) * (1 + (best > entering).astype(np.int8))
    return similarity, moves, best[..., -1]
