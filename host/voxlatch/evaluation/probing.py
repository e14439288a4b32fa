"""Whether a unit computes the same bits as its code does here, and that code the frozen ones."""

from collections.abc import Callable
from dataclasses import dataclass

from ..audio import Samples
from ..link import Unit, listening
from ..speech import Decision, model_file, vectors
from ..speech.vectors import Results

_HEARD_WHOLE = "impostor"  # never passes, so every stage's checksum covers the whole sound


@dataclass(frozen=True)
class Probed:
    """What a unit made of one sound."""

    decision: Decision
    same: dict[str, bool]  # by stage, up to the first moment that any differed


def probe(
    unit: Unit, model: bytes, reference: bytes, samples: Samples, strictness: str = "normal"
) -> Probed:
    decision, theirs = listening.probe(unit, reference, samples, strictness)
    ours = vectors.trace(model, reference, samples, strictness)
    differing = _first_differing(ours, theirs, samples)
    return Probed(decision, {stage: stage not in differing for stage in ours[-1]})


def frozen_on(unit: Unit, method: str, advance: Callable[[int, int], None]) -> list[Probed]:
    """Each of the frozen sounds, against its stored checksums."""
    (reference, frozen), sounds, probed = vectors.frozen(method), vectors.sounds(), []
    for done, (name, sound) in enumerate(sounds.items()):
        advance(done, len(sounds))
        decision, results = listening.probe(unit, reference, sound, "normal")
        differing = vectors.differing(frozen[name], results[-1])
        if differing:  # an earlier or later pass changes all the sums: find the first change
            ours = vectors.trace(model_file(method), reference, sound)
            differing = _first_differing(ours, results, sound) or differing
        probed.append(Probed(decision, {stage: stage not in differing for stage in frozen[name]}))
    return probed


def _first_differing(ours: list[Results], theirs: list[Results], samples: Samples) -> list[str]:
    """Ours are by block, and the unit's by chunk."""
    blocks = listening.chunk_blocks(samples)
    for chunk, results in enumerate(theirs, 1):
        if differing := vectors.differing(ours[: chunk * blocks][-1], results):
            return differing
    return []


def changed_stages(method: str) -> list[str]:
    """The stages of the unit's code that no longer give their frozen checksums on this computer."""
    reference, frozen = vectors.frozen(method)
    results = vectors.results(model_file(method), reference, vectors.sounds()[_HEARD_WHOLE])
    return vectors.differing(frozen[_HEARD_WHOLE], results)
