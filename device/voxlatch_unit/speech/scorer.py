"""Chooses which paths to score, and makes a score of their cues. The host shares this.

A score is a log-likelihood ratio in hundredths of a nat: the customer against somebody else who
says their phrase. It is the reference's bias plus a weighted sum of the cues.
"""

from ..compat import TYPE_CHECKING, const
from .cues import CUES, GAP
from .model import Model

if TYPE_CHECKING:
    from typing import Any

_LEAST_GAIN = const(6000)  # a row: a path with less has heard next to nothing
_NEVER = const(1 << 29)


class Scorer:
    """A subclass does the warping."""

    cues: "Any"
    checks_words = True  # unless somebody does that in another way

    def __init__(self, model: Model) -> None:
        self.model = model

    def restart(self, rows: int, bias: int) -> None:
        self._now = 0
        self._bias = bias
        self._best = _LEAST_GAIN * rows
        self._rising = False
        self._latest_start = _NEVER

    def push(self, frame: "Any") -> "int | None":
        """A score, if the best path so far through the whole template ended at the frame before.

        Once the phrase has been recognised, no later start counts: one try is one chance.
        """
        total = self._advance(frame)
        self._now += 1
        if total > self._best:
            self._best, self._rising = total, True
            return None
        if not self._rising:
            return None
        self._rising = False
        end = self._now - 2
        if not 0 <= self._measure(end) <= self._latest_start:
            return None
        score = self._score()
        if score >= self.model.recognised and self.whole():
            self._latest_start = min(self._latest_start, end)
        return score

    def _advance(self, frame: "Any") -> int:
        """The total of the best path that ends at this frame."""
        raise NotImplementedError

    def _measure(self, end: int) -> int:
        """Set `cues` for the path that ends at that frame. Returns its first, or else -1."""
        raise NotImplementedError

    def _score(self) -> int:
        score = self._bias + self._fuse()
        return score if self.whole() else min(score, self.model.lowest_pass - 1)

    def whole(self, slack: int = 0) -> bool:
        """Whether the path last measured has no part missing or changed."""
        return not self.checks_words or self.cues[GAP] <= self.model.widest_gap + slack

    def _fuse(self) -> int:
        total = 0
        for i in range(CUES):
            least, most = self.model.cue_limits[i]
            total += min(max(self.cues[i], least), most) * self.model.cue_weights[i]
        return total // 256
