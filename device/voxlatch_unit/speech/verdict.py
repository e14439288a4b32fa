"""From the scores of one try to its verdict."""

from ..compat import TYPE_CHECKING
from .model import Model

if TYPE_CHECKING:
    from .evidence import Evidence


class Verdict:
    def __init__(
        self, accepted: bool, score: "int | None", threshold: int, reason: str, carry: int
    ) -> None:
        self.accepted = accepted
        self.score = score  # higher is a better match
        self.threshold = threshold
        self.reason = reason  # why there is no score, or what was amiss besides the voice
        self.carry = carry  # what this try adds to the next ones of the same visit


class Tally:
    """Keeps the best score. `carried` is the sum of what the visit's earlier tries carry."""

    def __init__(self, model: Model, threshold: int, strictness: int, carried: int = 0) -> None:
        self._near_miss = model.near_miss
        self._usual = threshold
        self._alone = threshold + model.margins[strictness]  # the threshold of a first try
        self._threshold = max(self._alone - carried, model.lowest_pass)
        self._best: int | None = None
        self._incomplete = self.accepted = False

    def note(self, score: "int | None", penalty: int = 0) -> None:
        """`penalty` is what the score has lost for a part that is missing or changed."""
        if score is not None and (self._best is None or score > self._best):
            self._best = score
            self.accepted = score >= self._threshold
            self._incomplete = score < self._usual <= score + penalty

    def verdict(self, fault: str, evidence: "Evidence | None" = None) -> Verdict:
        """`fault` is the endpointer's, if it has found no phrase. `evidence` is of any digits."""
        if not evidence:
            return self._verdict(fault)
        verdict = self._verdict(
            "" if fault == "too long" else fault
        )  # it may well outlast a phrase
        if not verdict.accepted and verdict.reason != "no speech":
            verdict.score, verdict.reason = evidence.explain(verdict.score, verdict.reason)
        return verdict

    def _verdict(self, fault: str) -> Verdict:
        best, near = self._best, self._near_miss
        if best is None or (fault and not self.accepted):
            return Verdict(False, None, self._threshold, fault or "wrong length", 0)
        carry = (near - min(max(self._alone - best, 0), 2 * near)) // 2
        reason = "incomplete" if self._incomplete and not self.accepted else ""
        return Verdict(self.accepted, best, self._threshold, reason, carry)
