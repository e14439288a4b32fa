"""What the unit would decide of those tries, by its own code, under some calibration."""

from collections.abc import Callable, Sequence
from math import perm

import numpy as np

from voxlatch.speech.digits import Calibration, Digits
from voxlatch_unit.dialogue.digits import AFTER_PHRASE
from voxlatch_unit.speech import STRICTNESS

from .trials import GENUINE, ONE_OFF, OTHER_DIGITS, SECOND_RIGHT, Try, Visits

PROMPTS = perm(10, AFTER_PHRASE)
_ONE_OFF_PROMPTS = AFTER_PHRASE * (10 - AFTER_PHRASE)
_NORMAL = STRICTNESS.index("normal")


class Judge:
    def __init__(self, method: Digits, calibration: Calibration) -> None:
        self._method, self._calibration = method, calibration.pack()

    def answers(self, visit: Sequence[Try]) -> int:
        """How many it takes to pass, or else 0."""
        carried = 0
        for number, (first, more) in enumerate(visit):
            evidence, carry = first.evidence(self._calibration), 0
            for count, paths in enumerate([first.paths, more][: 1 + first.recognised], 1):
                verdict = self._method.tally(evidence, paths, _NORMAL, carried).verdict("")
                if verdict.accepted:
                    return 2 * number + count
                carry = carry if verdict.score is None else verdict.carry
                evidence.go_on()
            carried += carry
        return 0

    def share(self, visits: Sequence[Sequence[Try]], counts: Callable[[int], bool] = bool) -> float:
        """The per cent that pass, or else whose number of answers `counts`."""
        return 100 * float(np.mean([counts(self.answers(visit)) for visit in visits]))

    def recorded(self, found: Visits) -> float:
        """The per cent of tries in which a recording with digits passes, whatever the prompt."""
        weights = {
            ONE_OFF: _ONE_OFF_PROMPTS,
            SECOND_RIGHT: 1,
            OTHER_DIGITS: PROMPTS - _ONE_OFF_PROMPTS - 2,
        }
        by_chance = self.share([[each] for visit in found[GENUINE] for each in visit], (1).__eq__)
        wrong = sum(n * self.share(found[kind]) for kind, n in weights.items())
        return (by_chance + wrong) / PROMPTS
