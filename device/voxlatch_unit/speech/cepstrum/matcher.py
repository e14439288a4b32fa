"""Scores a phrase's contours against a reference, by dynamic time warping."""

import struct
from array import array

from ..analyser import zeros
from ..endpointer import LONGEST
from ..model import REFERENCE_HEADER, Model, reference_header
from .contours import weigh
from .front_end import Contours
from .warp import FAR, warp


def comparable(frames: int, other_frames: int) -> bool:
    """Whether two lengths could be those of one phrase."""
    return 5 * min(frames, other_frames) >= 3 * max(frames, other_frames)


class Reference:
    """A view of a customer's reference. Raises ValueError unless it is whole and for the model."""

    def __init__(self, model: Model, data: "bytes | memoryview") -> None:
        self.threshold, self.frames = reference_header(model, data)
        width, gains = model.features, struct.calcsize(REFERENCE_HEADER)
        selection = gains + 2 * width
        template = selection + width
        if len(data) != template + self.frames * width:
            raise ValueError("damaged")
        self.gains = array("H", struct.unpack_from(f"<{width}H", data, gains))
        self.selection = bytes(data[selection:template])
        self.template = memoryview(data)[template:]
        if max(self.selection) >= model.parameters:
            raise ValueError("damaged")


class Matcher:
    penalty = 0  # this method takes nothing off for a missing part

    def __init__(self, model: Model) -> None:
        self.model = model
        most = LONGEST * model.frames_per_block
        self._features = bytearray(most * model.features)
        self._costs = zeros("i", most)
        self._cells = zeros("i", 2 * (most + 2))
        self._row = array("i", [0, 0, 0, model.features])

    def begin(self, reference: "bytes | memoryview", adaptation: "bytes | memoryview") -> int:
        """Returns the customer's threshold."""
        self.reference = Reference(self.model, reference)
        return self.reference.threshold

    def push(self, phrase: Contours) -> "int | None":
        """Minus four times the mean squared difference of a feature, along the best path.

        None if their lengths are too unlike.
        """
        model, frames, length = self.model, phrase.frames, self.reference.frames
        if not comparable(frames, length):
            return None
        total = self._warp(phrase.rows, frames, model.end_tolerance + (frames * model.band >> 8))
        return None if total >= FAR else -(total // length * 4 // model.features)

    def adapt(self) -> None:
        """The paper's method learns nothing on the unit."""

    def _warp(self, rows: memoryview, frames: int, reach: int) -> int:
        model, reference, features = self.model, self.reference, self._features
        selection, gains = reference.selection, reference.gains
        weigh(rows, frames, model.parameters, selection, gains, model.features, features)
        return warp(
            reference.template,
            reference.frames,
            features,
            frames,
            reach,
            model.end_tolerance,
            self._costs,
            self._cells,
            self._row,
        )
