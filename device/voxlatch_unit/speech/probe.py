"""Checksums of every stage's values, to show that two machines compute the same bits.

Imported only when asked. It is the one outsider that reads the stages' own buffers.
"""

from array import array
from binascii import crc32

from .verifier import Verifier

_SHARED = (
    ("signal", "front_end", "signal"),
    ("window", "front_end", "_windowed"),
    ("lags", "front_end", "_correlation"),
    ("energy", "front_end", "levels"),
    ("predictor", "front_end", "_predictor"),
    ("cepstra", "front_end", "cepstra"),
)
_OWN = (  # unless the method's front end names its own
    ("pitch", "front_end", "_pitches"),
    ("inputs", "front_end", "_inputs"),
    ("hidden", "front_end", "_hidden"),
    ("upper", "front_end", "_upper_frame"),
    ("features", "front_end", "_frame"),
    ("warp", "matcher", "_totals"),
    ("cues", "matcher", "cues"),
)


class Probe:
    """Make it before the verifier begins, and have it hear each block in the verifier's place."""

    def __init__(self, verifier: Verifier) -> None:
        self._verifier = verifier
        self._buffers = [
            (stage, getattr(getattr(verifier, part), name))
            for stage, part, name in _SHARED + getattr(verifier.front_end, "STAGES", _OWN)
        ]
        self.checksums = {}
        for stage, buffer in self._buffers:
            self.checksums[stage] = 0
            for i in range(len(buffer)):  # or they would depend on what the last try left
                buffer[i] = 0

    def hear(self, block: array, upper: "array | None") -> bool:
        finished = self._verifier.hear(block, upper)
        for stage, buffer in self._buffers:
            self.checksums[stage] = crc32(buffer, self.checksums[stage])
        return finished
