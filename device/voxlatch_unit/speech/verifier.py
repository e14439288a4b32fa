"""Decides, as the audio arrives, whether it is the customer saying their phrase.

block -> front end -> frame -> matcher -> score -> verdict
"""

from array import array

from ..compat import TYPE_CHECKING
from .listener import Listener
from .model import Model
from .verdict import Tally, Verdict

if TYPE_CHECKING:
    from typing import Any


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
        self.begin(None, b"", 0)

    def begin(
        self,
        reference: "bytes | memoryview | None",
        adaptation: "bytes | memoryview",
        strictness: int,
        carried: int = 0,
    ) -> None:
        """Without a reference, listens just the same. ValueError if it does not fit the model."""
        self.speaking = self._matching = self._phrase_heard = False
        self._tally = Tally(self.model, 0, strictness)
        self.listener.begin()
        self.push, self.matcher.checks_words = self.matcher.push, True  # digits.py changes these
        if reference is not None:
            threshold = self.matcher.begin(reference, adaptation)
            self._tally = Tally(self.model, threshold, strictness, carried)
            self._matching = True

    def hear(self, block: array, upper: "array | None") -> bool:
        """Take the next block of each band. True at a verdict. Waits for speech for ever."""
        endpointer, tally = self.listener.endpointer, self._tally
        if tally.accepted or endpointer.finished:
            return True
        self.listener.hear(block)
        self.speaking = endpointer.speaking
        self._phrase_heard |= endpointer.paused
        frame = self.front_end.describe(endpointer, upper)
        if frame is not None and self._matching:
            tally.note(self.push(frame), self.matcher.forfeit)
        return tally.accepted or endpointer.finished

    def verdict(self) -> Verdict:
        """On what has been heard so far."""
        return self._tally.verdict("" if self._phrase_heard else self.listener.endpointer.fault)

    def adapt(self) -> "memoryview | None":
        """The adaptation to store after an accepted first try, if it is safe to learn from."""
        return self.matcher.adapt() if self._tally.accepted else None
