"""What every method deals in: takes, enrolments and decisions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..errors import BadTakesError

Floats = NDArray[np.float64]
R = TypeVar("R")
Scored = tuple[int | None, int]  # what a matcher gives for a frame, and its forfeit

FEW_REJECTS = 20  # per cent of tries, in a good enrolment
UNLIKE_FAULT = "unlike the others"
SHORT_PHRASE = "The phrase is short, and so easier to imitate: three words are safer."


@dataclass(frozen=True)
class Take:
    """A recording, analysed once for any number of trials."""

    frames: Any  # all that the front end hands the matcher, in order
    parameters: Floats  # of the phrase as it stood at the last pause, a row a frame; may be empty
    fault: str | None  # why the take holds no whole phrase, if it does not
    loudness: float  # of the loudest frame in dB, where full scale is about 105
    clarity: float  # that frame over the noise, in dB
    voicing: float = 1  # the mean over the phrase, from 0 to 1, if the method measures it
    source: Any = field(default=None, repr=False)  # what enrolment needs to hear it again


@dataclass(frozen=True)
class Enrolment(Generic[R]):
    reference: R
    warnings: list[str]
    used: set[int]  # the other customers whose takes shaped the reference or its threshold
    confusable: set[int]  # those whom it would accept
    rejects: float | None = None  # per cent of their tries in quiet, if the method can predict it


@dataclass(frozen=True)
class Decision:
    accepted: bool
    score: int | None  # higher is a better match
    threshold: int
    reason: str  # why there is no score, or "incomplete" if the voice alone would pass
    carry: int = field(default=0, repr=False, compare=False)  # to a visit's later tries


def good_phrases(takes: Sequence[Take]) -> list[Floats]:
    return [take.parameters for take in takes if not take.fault]


def usable(takes: Sequence[Take]) -> tuple[list[Floats], list[str]]:
    """The phrases to enrol with, and a warning for each take left out. Raises if too few."""
    own = good_phrases(takes)
    if len(own) < 2:
        faults = ", ".join(sorted({take.fault for take in takes if take.fault}))
        raise BadTakesError(
            f"Enrolment needs two good takes{f' ({faults})' if faults else ''}: record more."
        )
    return own, [f"Take {n} was left out: {t.fault}." for n, t in enumerate(takes, 1) if t.fault]
