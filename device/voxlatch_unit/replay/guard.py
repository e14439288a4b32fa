"""Listens beside the verifier, and judges any try that the voice passes or nearly passes."""

from array import array

from ..compat import TYPE_CHECKING
from ..storage import fingerprints
from .peaks import Peaks

if TYPE_CHECKING:
    from ..speech import Verifier


class Guard:
    """For each try: begin(), then hear() in place of the verifier's, then look at `replayed`.

    With `hides`, or for a replay, it listens on after a pass until any refusal would have come.
    """

    def __init__(self, scratch: memoryview, ring: memoryview) -> None:
        self.peaks = Peaks(scratch, ring)
        self._unsaved: list[bytearray] = []  # a write would be heard as a pause, so these wait
        self.speaking = self.replayed = self._passed = False

    def begin(self, verifier: "Verifier", path: str) -> None:
        """`path` is the customer's file. With none, the verifier listens alone."""
        self._verifier, self._path = verifier, path
        self._unsaved = self.hand_over()
        self.speaking = self.replayed = self.hides = self._decided = False
        self._missed: bytearray | None = None
        if path:
            self.peaks.begin()

    def go_on(self) -> None:
        """The try has a second answer, of digits alone."""
        self._path = ""
        self.speaking = self._decided = False

    def hear(self, block: array, upper: "array | None") -> bool:
        listener = self._verifier.listener
        if self._decided:
            listener.hear(block)
        else:
            answer = self._verifier.answer
            if self._path and not (answer and answer.past_phrase):
                self.peaks.hear(block)
            self._decided = self._verifier.hear(block, upper)
            if self._decided and self._path:
                self._judge()
            elif self._decided and self._missed and self._verifier.verdict().accepted:
                self._missed[0] = fingerprints.PASSED  # after all, with more digits
        self.speaking = listener.speaking
        if self.hides or self.replayed:
            return listener.endpointer.finished
        return self._decided

    def _judge(self) -> None:
        verifier = self._verifier
        verdict = verifier.verdict()
        # A try that helps the next one must be new too, or one near miss played thrice would pass.
        least = verdict.threshold + verifier.model.margins[0]
        near = verdict.carry > 0 or (verdict.score is not None and verdict.score >= least)
        if verifier.answer.evidence.recognised if verifier.answer else near:
            self.replayed = self._heard_before()
            self._passed = verdict.accepted and not self.replayed
            if not (verdict.accepted or self.replayed):
                self._missed = self.peaks.fingerprint(fingerprints.NEAR_MISS)
                self._unsaved.append(self._missed)

    def hand_over(self) -> list[bytearray]:
        """The fingerprints of the visit that is over, to be stored."""
        fresh, self._unsaved = self._unsaved, []
        if self._passed:  # made only now, so that the door does not wait for it
            fresh.append(self.peaks.fingerprint(fingerprints.PASSED))
        self._passed = False
        return fresh

    def _heard_before(self) -> bool:
        peaks = self.peaks
        peaks.index()
        with open(self._path, "rb") as file:
            for _ in range(fingerprints.seek_first(file)[0]):
                file.readinto(peaks.spare)
                if peaks.copy_of(peaks.spare):
                    return True
        return any(map(peaks.copy_of, self._unsaved))
