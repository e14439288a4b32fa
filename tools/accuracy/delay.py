"""How long after a phrase's last sound the matcher has heard enough to accept it."""

from collections.abc import Iterator

import numpy as np

from voxlatch import audio
from voxlatch.audio import Samples, bands
from voxlatch.evaluation import Corpus, Protocol
from voxlatch.evaluation.result import Table
from voxlatch.speech import model_file
from voxlatch.speech.default import Default
from voxlatch_unit import BLOCK, RATE
from voxlatch_unit.speech.inputs import REACH

from .study import Study

_STEP = RATE // 100


def last_sound_ms(samples: Samples) -> int:
    """The end of the last 10 ms within 30 dB of the loudest."""
    lower = bands.lower(samples)
    levels = lower[: len(lower) // _STEP * _STEP].reshape(-1, _STEP).std(axis=1)
    return 10 * int(np.flatnonzero(levels > levels.max() / 32)[-1] + 1)


def _delays(corpus: Corpus, protocol: Protocol) -> Iterator[int]:
    """Of each customer's try that is accepted."""
    method = Default(model_file("default"))
    for claim in protocol.plan(corpus).claims:
        takes = [method.analyse(audio.read(take.path, wideband=True)) for take in claim.enrolment]
        reference = method.enrol(takes).reference
        for take in claim.tests:
            if take.speaker == claim.enrolment[0].speaker:
                samples = audio.read(take.path, wideband=True)
                frames = method.frames_until_accepted(reference, method.analyse(samples))
                if frames is not None:
                    yield 2 * (frames + REACH) * BLOCK * 1000 // RATE - last_sound_ms(samples)


def table(study: Study) -> Table:
    sets = {"studio": study.studio, **study.sets}
    rows: list[list[str | float]] = []
    for name, corpus in sets.items():
        delays = [*_delays(corpus, Protocol(rotate=name == "studio"))]
        rows.append([f"`{name}`", len(delays), *map(round, np.percentile(delays, [50, 75, 90]))])
    return Table("", ["ms", "Accepted tries", "Median", "75% are within", "90%"], rows)
