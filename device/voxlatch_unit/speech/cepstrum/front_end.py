"""From the cepstra of a phrase to its contours, at each pause."""

from array import array

from ..analyser import Analyser, zeros
from ..endpointer import LONGEST, REMEMBERED, Endpointer
from ..hot import mix
from ..model import Model
from .contours import centre, extend, gather


class Contours:
    """A phrase: so many frames of parameters."""

    def __init__(self, rows: memoryview, frames: int) -> None:
        self.rows = rows
        self.frames = frames


class FrontEnd(Analyser):
    STAGES = (  # for probe.py
        ("contours", "front_end", "_padded"),
        ("features", "matcher", "_features"),
        ("warp", "matcher", "_cells"),
    )

    def __init__(self, model: Model) -> None:
        super().__init__(model, 1, REMEMBERED)
        most = LONGEST * model.frames_per_block
        self._padded = zeros("h", (most + 2 * model.reach) * model.parameters)
        self._rows = memoryview(self._padded)[model.reach * model.parameters :]
        self._contours = Contours(self._rows, 0)
        self._polynomials = [array("i", taps) for taps in model.polynomials]
        self._job = zeros("i", 7)

    def describe(self, endpointer: Endpointer, upper: "array | None") -> "Contours | None":
        """The phrase, if the endpointer has paused. This method has no use for an upper band."""
        if not endpointer.paused:
            return None
        model = self.model
        blocks = endpointer.keep(model.pause_kept)
        frames = self._contours.frames = blocks * model.frames_per_block
        gather(
            self.cepstra,
            REMEMBERED,
            endpointer.start,
            endpointer.kept,
            blocks,
            model.frames_per_block,
            model.cepstra,
            self._rows,
            model.parameters,
        )
        self._expand(frames)
        return self._contours

    def _expand(self, frames: int) -> None:
        model, job = self.model, self._job
        cepstra, width = model.cepstra, model.parameters
        centre(self._rows, frames, cepstra, width, model.mean_share)
        extend(self._padded, frames, cepstra, width, model.reach)
        job[1] = job[2] = job[5] = width
        job[3] = 2 * model.reach + 1
        job[6] = frames
        for parameter in range(cepstra, width):
            job[0] = parameter % cepstra
            job[4] = model.reach * width + parameter
            mix(self._padded, self._polynomials[parameter // cepstra - 1], self._padded, job)
