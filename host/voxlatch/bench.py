"""Has a unit time itself on a phrase of 2.5 s."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from voxlatch_unit import BLOCK, RATE
from voxlatch_unit.storage import fingerprints, records, voices

from . import audio, speech
from .audio import Samples, bands
from .demo import VOICES
from .link import Unit
from .speech import replay
from .sync import capacity

PHRASE_SECONDS = 2.5
_LEAD_IN = 15 * BLOCK
_AUDIBLE = 1000


@dataclass(frozen=True)
class Timings:
    stages: dict[str, float]  # per cent of the processor while listening
    listen_load_percent: float
    decision_ms: float
    last_sound_to_decision_ms: float
    heap_free_bytes: int  # at the verdict, with the bench's own code loaded
    dropped_samples: int
    score_matches_host: bool


def phrase_of(seconds: float, number: int) -> Samples:
    """A take of the demo's, slowed to that length and cut to the 8 bits that are sent."""
    take = audio.read(VOICES / f"customer-{number}.flac")
    audible = np.flatnonzero(np.abs(take) > _AUDIBLE)
    phrase = audio.stretch(take[audible[0] : audible[-1]], round(seconds * RATE))
    return (np.pad(np.round(phrase / 256), (_LEAD_IN - 1, 1)) * 256).astype(np.int16)


def bench(
    unit: Unit, method: str, advance: Callable[[int, int], None] = lambda done, total: None
) -> Timings:
    """`method` is the one that the unit has been synced with. Nothing stays on the unit."""
    unit.check_model(speech.model_file(method))
    phrases = [phrase_of(PHRASE_SECONDS, n) for n in range(1, 7)]
    *takes, tried = (bands.paired(p, p if unit.kind == "door" else None) for p in phrases)
    # It is a pass that is timed, so the try is one of the reference's takes, with no fingerprint.
    reference = speech.enrol(method, [*takes[1:], tried], {}).reference
    heard = [replay.fingerprint(take) for take in takes] * (
        capacity.MOST_FINGERPRINTS // len(takes)
    )
    upload = b"".join(records.pieces("reference", bytes(voices.ENROLMENT_SIZE), reference))
    upload += (phrases[-1] // 256 + 128).astype(np.uint8).tobytes()
    upload += b"".join(heard) + fingerprints.trailer(len(heard), len(heard))
    unit.upload(upload, advance)
    reply = unit.request("bench")

    stages = reply["stages_us"]
    busy_us = reply["elapsed_us"] - stages.pop("asleep")
    stages["other"] = busy_us - sum(stages.values())
    audio_us = 1e6 * reply["blocks"] * BLOCK / RATE
    return Timings(
        stages={name: round(100 * us / audio_us, 1) for name, us in stages.items()},
        listen_load_percent=round(100 * busy_us / audio_us, 1),
        decision_ms=round(reply["decision_us"] / 1000, 1),
        last_sound_to_decision_ms=round(reply["after_sound_us"] / 1000, 1),
        heap_free_bytes=reply["heap_free"],
        dropped_samples=reply["dropped"],
        score_matches_host=reply["score"] == speech.verify(method, reference, tried).score,
    )
