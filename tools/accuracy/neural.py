"""Resemblyzer, a 17 MB neural speaker encoder, as a system for the bench.

It comes with the `benchmark` extra.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from voxlatch.audio import Samples, bands
from voxlatch.evaluation.systems import Verdict
from voxlatch.speech.phrase import Floats


@cache
def _encoder() -> Any:
    from resemblyzer import VoiceEncoder

    return VoiceEncoder("cpu", verbose=False)


@dataclass(frozen=True)
class Resemblyzer:
    """The cosine to the mean of the takes' embeddings. It has no threshold, so only EERs count."""

    def analyse(self, samples: Samples) -> Floats:
        from resemblyzer import preprocess_wav

        sound, rate = bands.to_pcm(samples)
        return _encoder().embed_utterance(preprocess_wav(sound / np.float32(32768), rate))

    def enrol(self, takes: Sequence[Floats], others: Sequence[Sequence[Floats]]) -> Floats:
        mean = np.mean(takes, axis=0)
        return mean / np.linalg.norm(mean)

    def score(self, reference: Floats, takes: Sequence[Floats]) -> Sequence[Verdict]:
        return [Verdict(False, float(reference @ take), 1) for take in takes]
