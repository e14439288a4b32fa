"""The spectral peaks of the last 2.56 s, and the fingerprint made of the strongest.

A frame is 64 ms of sound, and there is one for each block. It keeps its own eight peaks, so no loud
sound hides a later one. A fingerprint is its kind, a zero, and 127 pairs of a frame and a bin, the
strongest first.
"""

import math
import sys
from array import array

from .. import BLOCK
from ..compat import ALL, const, view
from ..storage.fingerprints import SIZE

if sys.platform == "rp2":
    from .loops_thumb import fold, index, measure, pick, similarity, take_strongest, transform
else:
    from .loops import fold, index, measure, pick, similarity, take_strongest, transform

SINES = bytes(round(128 * math.sin(math.pi * n / 512)) for n in range(257))
_BINS = const(172)
_SLOTS = const(1024)
_COPY = const(90)  # the similarity that few fresh takes reach


class Peaks:
    """For each try: begin(), hear() each block, index(), any copy_of(), and last fingerprint()."""

    def __init__(self, scratch: memoryview, ring: memoryview) -> None:
        """Of 2,048 and 1,024 unsigned halves. `scratch` is needed only until the last copy_of()."""
        # Once the hearing is over, the points and the history hold the index.
        self._points, self._links = view("i", scratch[:1024]), scratch[:1024]
        self._history = history = view("h", scratch[1024:1537])
        self._background = scratch[1537 : 1537 + _BINS]
        self._votes = view("B", scratch[1720:1920])
        self.spare = view("B", scratch[-SIZE // 2 :])  # room for a fingerprint
        self._old, self._kept, self._new = history[:-BLOCK], history[BLOCK:], history[-BLOCK:]
        self.levels = levels = memoryview(bytearray(3 * _BINS))  # each bin's last three
        self._earlier, self._later = levels[:-1], levels[1:]
        self._ring = ring
        self._frame = 0

    def begin(self) -> None:
        self._frame = 0
        for slot in range(_SLOTS):
            self._ring[slot] = 0

    def hear(self, block: array) -> None:
        self._old[ALL] = self._kept
        self._new[ALL] = block
        fold(self._history, SINES, self._points)
        transform(self._points, SINES)
        measure(self._points, self.levels)
        self.advance()

    def advance(self) -> None:
        """Take in the frame whose levels have just been written."""
        pick(self.levels, self._background, self._ring, self._frame)
        self._earlier[ALL] = self._later
        self._frame += 1

    def index(self) -> None:
        index(self._ring, self._frame, self._links, self._history)

    def copy_of(self, fingerprint: "bytes | bytearray | memoryview") -> bool:
        return self.similarity(fingerprint) >= _COPY

    def similarity(self, fingerprint: "bytes | bytearray | memoryview") -> int:
        return similarity(fingerprint, self._links, self._history, self._votes)

    def fingerprint(self, kind: int) -> bytearray:
        fingerprint = bytearray(SIZE)
        fingerprint[0] = kind
        take_strongest(self._ring, self._frame, fingerprint)
        return fingerprint
