"""The unit's warp in NumPy, for many takes at once, under the unit's own Scorer.

Floats hold its sums exactly. Rounding down as it does gives its scores to the bit, and not
rounding gives the float reference.
"""

from collections.abc import Callable, Iterator, Sequence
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
    """What the network says of one band: a row for each frame."""

    directions: Floats  # around 0
    confidences: Floats
    commonnesses: Floats


@dataclass(frozen=True)
class Template:
    directions: Floats  # a row each, around 0
    confidences: Floats
    tone: Floats  # twice the frames' mean
    bias: int = 0
    threshold: int = 0
    upper: Floats | None = None  # a row each: a direction around 0, then a confidence


def split(model: Model, frames: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Directions around 0, confidences, commonnesses and tones."""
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
        self.restart(len(template.directions), template.bias)
        self._likeness, self._moves, self._totals = (table[: len(frames)] for table in tables)

    def scores(self) -> Iterator[Scored]:
        """Call it once."""
        for total in self._totals.tolist():
            score = self.push(total)
            yield None if score is None else int(score), int(self.forfeit)

    def best_path(self) -> Path:
        """The frame that enters each row."""
        return self.trace(int(self._totals.argmax()))[0]

    def best_score(self) -> float:
        """Of that path, even if the take ends with it."""
        if self._measure(int(self._totals.argmax())) < 0:
            return -np.inf
        return self._score()

    def trace(self, end: int) -> tuple[Path, Path]:
        """The frame that entered each row, and the row of each frame from the path's first."""
        entered: list[int] = []
        rows, row, move = [], len(self._template.directions) - 1, self._moves.item
        while row >= 0 and end >= 0:
            rows.append(row)
            step = int(move(end, row))
            entered += [end] * step
            row, end = row - step, end - 1
        entered += [0] * (row + 1)  # of a take too short to reach every row
        return np.array(entered[::-1]), np.array(rows[::-1])

    def _advance(self, frame: Any) -> int:
        return frame  # scores() gives the total in its place

    def _measure(self, end: int) -> int:
        entered, rows = self.trace(end)
        if len(rows) >= warp.RING:
            return -1
        template, down = self._template, self._down
        frames = np.arange(entered[0], end + 1)
        directions, confidence, commonness, tone = split(self.model, self._frames)
        tones = down(2 * confidence[frames] @ tone[frames] / (confidence[frames].sum() + 1))
        sure = template.confidences
        heard, likeness = sure * confidence[entered], self._likeness[entered, np.arange(len(sure))]
        whole = down(16 * (heard @ likeness) / (heard.sum() + 1))

        stayed = (frames != entered[rows]) & (rows >= warp.OPENING)
        frames, rows = frames[stayed], rows[stayed]
        entering, staying = heard + warp.DUE * sure, sure[rows] * confidence[frames]
        weights = entering + np.bincount(rows, staying, len(sure))
        evidence = entering * likeness
        evidence += np.bincount(rows, staying * self._likeness[frames, rows], len(sure))
        expected = down(down(EXPECTED_SHARE * whole / 16) * weights / 16)
        short = np.cumsum(np.r_[0, expected - evidence])
        masked = down(16 * max(sure @ sure - heard.sum(), 0) / (sure.sum() + 1))
        upper = self._upper_cues(entered)
        self.cues = [
            whole,
            down(16 * (heard @ commonness[entered]) / (heard.sum() + 1)),
            np.abs(tones - template.tone).sum(),
            _resemblance(template.directions, sure, directions[entered], confidence[entered], down),
            down(masked * upper[-1] / 256),
            *upper,
            down((short - np.minimum.accumulate(short)).max() / (sure.sum() + 1)),
        ]
        return int(entered[0])

    def _upper_cues(self, entered: Path) -> list[float]:
        rows, down = self._template.upper, self._down
        if rows is None:
            return [0, 0, 0, 0]
        directions, confidence, commonness = upper_band(self.model, self._frames[entered])
        heard = rows[:, -1] * confidence
        likeness = _likeness(np.vecdot(rows[:, :-1], directions), down)
        means = [down(16 * (heard @ each) / (heard.sum() + 1)) for each in (likeness, commonness)]
        shared = _resemblance(rows[:, :-1], rows[:, -1], directions, confidence, down)
        return [*means, shared, down(256 * heard.sum() / (heard.sum() + UPPER_DOUBT))]


def _resemblance(
    rows: Floats, sure: Floats, directions: Floats, confidence: Floats, down: Rounding
) -> float:
    own = down(8 * (sure @ rows) / (sure.sum() + 1))
    return down(own @ down(8 * (confidence @ directions) / (confidence.sum() + 1)) / 512)


def _likeness(products: Floats, down: Rounding) -> Floats:
    """The unit's shift loses half a step on average, and the model is calibrated with that."""
    steps = (products - warp.UNLIKE) / 2**warp.LIKENESS_SHIFT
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
        likeness, moves, totals = _tables(model, template, frames, down)
        for number, own in enumerate(batch):
            tables = likeness[:, number], moves[:, number], totals[:, number]
            yield Warp(model, template, own, tables, down)


def _tables(
    model: Model, template: Template, frames: Floats, down: Rounding
) -> tuple[Floats, NDArray[np.int8], Floats]:
    """By frame and take: each row's likeness, each row's move, and the last row's total."""
    directions, confidence, _, _ = split(model, frames)
    sure, confidence = template.confidences, confidence[..., None]
    products = np.tensordot(directions, template.directions.T, 1)
    likeness = _likeness(products, down)
    gains = sure * confidence * (likeness + warp.ENTERING)
    staying = -warp.STAYING * confidence * (warp.ALIKE - likeness) - warp.WAITING
    entering = 2 * gains
    skipping = entering + np.roll(gains - warp.SKIPPING * sure, 1, axis=-1)

    totals = np.full((len(frames) + 1, frames.shape[1], len(sure) + 2), float(warp.NO_PATH))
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
    return likeness, moves, best[..., -1]
