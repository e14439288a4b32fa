"""Chooses which paths to score, and makes a score of their cues. The host shares this.

A score is a log-likelihood ratio in hundredths of a nat: the customer against somebody else who
says their phrase. It is the reference's bias plus a weighted sum of the cues. The upper band's
evidence only ever adds to that, so nobody gains by muffling or masking it.

The customer saying something else is a second alternative, with a ratio of its own. Against both
together, the lesser of the two ratios decides.
"""

from ..compat import TYPE_CHECKING, const, micropython
from .cues import CUES, GAP, SIMILARITY, UPPER_TRUST
from .model import Model

if TYPE_CHECKING:
    from typing import Any

_LEAST_GAIN = const(6000)  # for each state: a path with less has heard next to nothing
_LEAST_SIMILARITY = const(450)  # of the phrase: allowances alone can lift a path through silence
_NEVER = const(1 << 29)


class Scorer:
    """A subclass does the warping."""

    cues: "Any"
    penalty = 0  # what the last score lost for a part that is missing or changed

    def __init__(self, model: Model) -> None:
        self.model = model

    def restart(self, states: int, bias: int) -> None:
        self._now = 0
        self.end = 0  # the frame at which the path last scored ended
        self._bias = bias
        self._best = _LEAST_GAIN * states
        self.rising = False  # a better path than any so far is still growing
        self._latest_start = _NEVER

    def push(self, frame: "Any") -> "int | None":
        """A score, if the best path so far through the whole template ended at the frame before.

        Once the phrase has been recognised, no later start counts: one try is one chance.
        """
        total = self._advance(frame)
        self._now += 1
        if total > self._best:
            self._best, self.rising = total, True
            return None
        return self.settle(1)

    def settle(self, ago: int = 0) -> "int | None":
        """Score any path that was still rising so many frames ago, as if it ended there."""
        if not self.rising:
            return None
        self.rising = False
        end = self.end = self._now - 1 - ago
        if not 0 <= self._measure(end) <= self._latest_start:
            return None
        score = self._score()
        if score >= self.model.recognised and self.cues[SIMILARITY] >= _LEAST_SIMILARITY:
            self._latest_start = min(self._latest_start, end)
        return score

    def _advance(self, frame: "Any") -> int:
        """The total of the best path that ends at this frame."""
        raise NotImplementedError

    def _measure(self, end: int) -> int:
        """Set `cues` for the path that ends at that frame. Returns its first, or else -1."""
        raise NotImplementedError

    @micropython.native  # as bytecode, its many locals would come from the heap at each call
    def _score(self) -> int:
        model, lower, upper = self.model, 0, 0
        for i in range(CUES):
            least, most = model.cue_limits[i]
            value = min(max(self.cues[i], least), most) - least
            lower += value * model.cue_weights[i]
            upper += value * model.upper_weights[i]
        added = max(model.upper_bias + upper // 256, 0) * self.cues[UPPER_TRUST] // 256
        voice = self._bias + lower // 256 + added
        bias, by_voice, by_gap = model.completeness
        whole = bias + (by_voice * voice + by_gap * self.cues[GAP]) // 256
        self.penalty = max(voice - whole, 0)
        return voice - self.penalty
