"""Decides, as the audio arrives, whether it is the customer saying their phrase.

block -> front end -> frame -> matcher -> score -> verdict

With prompted digits, an Answer takes the frames and gives the scores, and works the matcher itself.
"""

from array import array

from ..compat import TYPE_CHECKING
from .listener import Listener
from .model import Model
from .verdict import Tally, Verdict

if TYPE_CHECKING:
    from typing import Any

    from .answer import Answer


def _method(model: Model, lent: "memoryview | None") -> "tuple[Any, Any]":
    """Its front end and its matcher. Code takes RAM, so only theirs is imported."""
    if model.method == "cepstrum":
        from . import cepstrum

        return cepstrum.FrontEnd(model), cepstrum.Matcher(model)
    from .front_end import FrontEnd
    from .matcher import Matcher

    return FrontEnd(model), Matcher(model, lent)


class Verifier:
    """Allocates all its buffers at once. For each try: begin(), hear() until True, verdict().

    The first score that passes is accepted at once. A refusal waits for the endpointer, so its
    moment says nothing of the reference, or of whether there is one.
    """

    def __init__(self, model: Model, lent: "memoryview | None" = None) -> None:
        """`lent` may be the aligned buffer that holds each reference and, after it, its adaptation.

        The matcher then works in the end of it, so begin() spoils that copy of the adaptation.
        """
        self.model = model
        self.front_end, self.matcher = _method(model, lent)
        self.listener = Listener(self.front_end)
        self.answer: Answer | None = None
        self.begin(None, b"", 0)

    def begin(
        self,
        reference: "bytes | memoryview | None",
        adaptation: "bytes | memoryview",
        strictness: int,
        carried: int = 0,
    ) -> int:
        """Gives the reference's threshold. ValueError if it does not fit the model.

        Without a reference, listens just the same.
        """
        self._start(None, Tally(self.model, 0, strictness))
        if reference is None:
            return 0
        threshold = self.matcher.begin(reference, adaptation)
        self._stage, self._tally = self.matcher, Tally(self.model, threshold, strictness, carried)
        return threshold

    def begin_answer(self, answer: "Answer", strictness: int, carried: int) -> None:
        self._start(answer, Tally(self.model, answer.evidence.threshold(), strictness, carried))
        self.answer = answer

    def _start(self, stage: "Any", tally: Tally) -> None:
        self._stage, self._tally = stage, tally
        self.answer = None
        self.speaking = self._phrase_heard = False
        self.listener.begin()

    def hear(self, block: array, upper: "array | None") -> bool:
        """Take the next block of each band. True at a verdict. Waits for speech for ever."""
        endpointer, tally = self.listener.endpointer, self._tally
        if tally.accepted or endpointer.finished:
            return True
        self.listener.hear(block)
        self.speaking = endpointer.speaking
        self._phrase_heard |= endpointer.paused
        frame = self.front_end.describe(endpointer, upper)
        if frame is not None and self._stage:
            tally.note(self._stage.push(frame), self._stage.penalty)
        return tally.accepted or endpointer.finished

    def verdict(self) -> Verdict:
        """On what has been heard so far."""
        fault = "" if self._phrase_heard else self.listener.endpointer.fault
        return self._tally.verdict(fault, self.answer.evidence if self.answer else None)

    def adapt(self) -> "memoryview | None":
        """The adaptation to store after an accepted first try, if it is safe to learn from."""
        return self._stage.adapt() if self._tally.accepted else None
