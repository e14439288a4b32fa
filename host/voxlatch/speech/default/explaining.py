"""Why a try got its score: the path that was scored, and what each cue added."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np

from voxlatch_unit import BLOCK, RATE
from voxlatch_unit.speech import cues, warp
from voxlatch_unit.speech.inputs import REACH
from voxlatch_unit.speech.model import Model

from ..paper import Path
from ..phrase import Floats
from .matching import Template, Warp, split, warps

FRAME_S = 2 * BLOCK / RATE
# For people, and in the order shown. Cues with the same words are shown as one.
WORDS = {
    cues.SIMILARITY: "Similarity of the sounds",
    cues.COMMONNESS: "How telling they are",
    cues.CHANNEL_MISMATCH: "Allowance for another channel",
    cues.SHARED_CHANNEL: "Allowance for the same channel",
    cues.MASKED: "Allowance for noise",
    cues.UPPER_SIMILARITY: "Sound above 4 kHz",
    cues.UPPER_COMMONNESS: "Sound above 4 kHz",
    cues.UPPER_SHARED_CHANNEL: "Sound above 4 kHz",
    cues.UPPER_TRUST: "Sound above 4 kHz",
}
START, COMPLETENESS = "The enrolled takes", "Doubt that it is whole"


@dataclass(frozen=True)
class Match:
    """A template laid along a try. Each array has an item for each of its states."""

    seconds: Floats  # when the try came to that state
    similarity: Floats  # from 0 to 1
    weight: Floats  # from 0 to 1: a pause, or a sound that noise has masked, counts for nothing
    shares: dict[str, int]  # which add up to the score


def match(
    model: Model,
    template: Template,
    frames: Floats,
    score: int,
    enrolled: Sequence[Floats] = (),
    numbers: Path | None = None,
) -> Match | None:
    """The path that got that score, or else the best, beside the frames of the enrolled takes.

    `numbers` are the frames' own in the try, if the matcher was not given all from the first.
    """
    steps = np.diff([] if numbers is None else numbers, append=np.inf)
    before_gaps = np.flatnonzero(steps > 1).tolist()
    if not (found := _path(model, template, frames, score, before_gaps)):
        return None
    warped, entered = found
    usual = [path[0].cues for take in enrolled if (path := _path(model, template, take, None))]
    weight = template.confidences * split(model, frames.astype(float))[1][entered]
    return Match(
        REACH * BLOCK / RATE + FRAME_S * (entered if numbers is None else numbers[entered]),
        warped._similarity[entered, np.arange(len(entered))] / warp.SELF_SIMILARITY,
        weight / max(weight.max(), 1),
        _shares(warped, np.rint(np.mean(usual or [warped.cues], axis=0)).tolist()),
    )


def _path(
    model: Model,
    template: Template,
    frames: Floats,
    score: int | None,
    settling: Container[int] = (),
) -> tuple[Warp, Path] | None:
    """The warp, holding that path's cues, and the frame that entered each state."""
    [warped] = warps(model, template, [frames], np.floor)
    scored = warped.scores(settling)
    ends = [(found, lost, warped.end) for found, lost in scored if found is not None]
    if not ends:
        return None
    # Digits are scored by their voice alone, with no penalty.
    wanted = [end for found, _, end in ends if found == score]
    wanted += [end for found, lost, end in ends if found + lost == score]
    end = wanted[0] if wanted else max(ends)[2]
    warped._measure(end)
    return warped, warped.trace(end)[0]


def _shares(scorer: Warp, usual: list[float]) -> dict[str, int]:
    """From the unit's own scorer, as each cue in turn moves from its usual value to the try's."""

    def voice() -> int:
        return int(scorer._score() + scorer.penalty)

    measured, scorer.cues = scorer.cues, usual
    shares = {START: voice()}
    for cue, words in WORDS.items():
        scorer.cues[cue] = measured[cue]
        shares[words] = shares.get(words, 0) + voice() - sum(shares.values())
    scorer.cues = measured
    return shares | {COMPLETENESS: int(scorer._score()) - sum(shares.values())}
