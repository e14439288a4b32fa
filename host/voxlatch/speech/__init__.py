"""Enrolment and verification of recordings, with the unit's own code.

For many trials, `method_of` gives an object that analyses a take once and scores it
against any reference.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from voxlatch_unit.speech import STRICTNESS

from ..audio import Recording, Samples, as_samples, as_takes, bands
from ..errors import VoxlatchError, expect
from ..methods import METHODS
from .method import Method
from .methods import method_of
from .models import model_file
from .phrase import FEW_REJECTS, UNLIKE_FAULT, Decision, Enrolment, Take, good_phrases
from .splitting import split

__all__ = [
    "FEW_REJECTS",
    "METHODS",
    "UNLIKE_FAULT",
    "Decision",
    "Enrolment",
    "enrol",
    "method_of",
    "model_file",
    "predicted_rejects",
    "split",
    "take_fault",
    "take_faults",
    "verify",
]

_QUIETEST_DB = 45  # a phrase whose peak has an RMS of about 20 counts
_MOST_CLIPPED = 400  # samples at full scale: 50 ms
_COPIES = "A take is a copy of another, so the customer will be refused more often: record each."


def take_fault(method: str, samples: Samples, earlier_takes: Sequence[Samples]) -> str | None:
    """Why a technician should ask for this take again, or None if it will do."""
    chosen = method_of(model_file(method))
    earlier = [chosen.analyse(recording) for recording in earlier_takes]
    return _fault(chosen, samples, chosen.analyse(samples), earlier)


def take_faults(method: str, recordings: Sequence[Samples]) -> list[str | None]:
    """Each one's fault, beside all the others."""
    chosen = method_of(model_file(method))
    takes = [chosen.analyse(samples) for samples in recordings]
    return [
        _fault(chosen, samples, takes[n], takes[:n] + takes[n + 1 :])
        for n, samples in enumerate(recordings)
    ]


def _fault(method: Method, samples: Samples, take: Take, others: Sequence[Take]) -> str | None:
    if take.fault == "no speech" or take.loudness < _QUIETEST_DB:
        return "too quiet"
    if take.fault:
        return take.fault
    if np.count_nonzero(np.abs(bands.lower(samples).astype(int)) >= 32000) > _MOST_CLIPPED:
        return "clipped"
    phrases = good_phrases(others)
    alike = any(method.same_phrase(other, take.parameters) for other in phrases)
    return UNLIKE_FAULT if phrases and not alike else None


def enrol(
    method: str, takes: Sequence[Recording], others: Mapping[int, Sequence[Samples]]
) -> Enrolment[bytes]:
    """`others` are some of the site's other customers by id, whatever their phrases."""
    chosen = method_of(model_file(method))
    own = [take for recording in as_takes(takes) for take in split(method, recording)]
    enrolment = chosen.enrol(
        [chosen.analyse(samples) for samples in own],
        {key: [chosen.analyse(take) for take in said[:2]] for key, said in others.items()},
    )
    if len({samples.tobytes() for samples in own}) < len(own):
        return replace(enrolment, warnings=[*enrolment.warnings, _COPIES], rejects=None)
    return enrolment


def predicted_rejects(method: str, takes: Sequence[Samples]) -> float | None:
    """The per cent of this person's tries in quiet that would be refused, if it can be told."""
    return enrol(method, takes, {}).rejects


def verify(
    method: str, reference: bytes, samples: Recording, strictness: str = "normal"
) -> Decision:
    """What the unit would say of this recording, to the bit."""
    expect(reference, bytes, "A reference", "the `reference` of what `enrol` returned")
    if strictness not in tuple(STRICTNESS):
        raise VoxlatchError(f"There is no strictness {strictness!r}: use {', '.join(STRICTNESS)}.")
    chosen = method_of(model_file(method))
    return chosen.score(reference, [chosen.analyse(as_samples(samples))], strictness)[0]
