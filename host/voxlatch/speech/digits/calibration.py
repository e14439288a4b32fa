"""How the cues of an answer with digits become a score. Each digit file begins with this."""

import json
import struct
from importlib import resources
from typing import NamedTuple

import numpy as np

from voxlatch_unit.speech.evidence import CALIBRATION
from voxlatch_unit.storage.voices import DIGIT_FILE_MARK

FILE = resources.files(__package__) / "calibration.json"


class Calibration(NamedTuple):
    """What `tools.digits` fits to the model."""

    least_phrase: int  # the score from which the unit goes on to the digits
    learning: int  # a digit file's threshold, by which the matcher judges whether to adapt it
    thresholds: list[int]  # by the answer's form
    ratios: list[list[list[int]]]  # by form and ratio: a bias, and the cues' weights

    def pack(self) -> bytes:
        forms = (np.r_[t, np.ravel(r)] for t, r in zip(self.thresholds, self.ratios, strict=True))
        values = self.least_phrase, *np.concatenate([*forms])
        return struct.pack(CALIBRATION, DIGIT_FILE_MARK, *values)


def shipped_calibration() -> Calibration:
    return Calibration(**json.loads(FILE.read_text()))
