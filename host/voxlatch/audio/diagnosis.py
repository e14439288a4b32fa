"""What a second of the unit's audio says about its microphone or line input."""

import math
from dataclasses import dataclass

import numpy as np

from voxlatch_unit import BLOCK, RATE

from .bands import Samples, lower

_FULL_SCALE = 32768
_GARBAGE_DB = -15  # a floating data wire gives random words; no room is this loud throughout
_NOISY_DB = -35

_DEAD = {
    "door": "The microphone sends no sound: check its power, its SCK, WS and SD wires, "
    "and that its L/R pin is grounded. It must be an INMP441, ICS-43434 or ICS-43432.",
    "line": "The line input does not move: check its wire and its bias at half the supply.",
}
_GARBAGE = {
    "door": "The microphone sends garbage: look for a loose SD wire, or SCK and WS swapped.",
    "line": "The line input is overloaded with no call: check its ground and its bias.",
}


@dataclass(frozen=True)
class Diagnosis:
    works: bool
    level_db: float | None  # of the loudest 20 ms, below full scale
    noise_db: float | None  # of the quietest fifth
    advice: str


def level_db(samples: Samples) -> float:
    return 20 * math.log10(max(float(lower(samples).std()), 0.1) / _FULL_SCALE)


def quality(take: Samples) -> str:
    """How loud, clear and long a take is, in words for the technician."""
    blocks = lower(take)[: len(take) // BLOCK * BLOCK].reshape(-1, BLOCK)
    levels = np.array([level_db(block) for block in blocks])
    sounding = levels[blocks.min(axis=1) < blocks.max(axis=1)]  # digital silence is not noise
    level, noise = levels.max(), np.percentile(sounding, 10)
    spoken = np.flatnonzero(levels >= max(level - 30, (level + noise) / 2))
    seconds = (spoken[-1] + 1 - spoken[0]) * BLOCK / RATE
    return f"{seconds:.1f} s, at {level:.0f} dBFS, {level - noise:.0f} dB above the noise"


def diagnose(samples: Samples, kind: str) -> Diagnosis:
    samples = lower(samples)
    if len(samples) < BLOCK or samples.min() == samples.max():
        return Diagnosis(False, None, None, _DEAD[kind])
    levels = [level_db(block) for block in samples.reshape(-1, BLOCK)]
    level, noise = round(max(levels), 1), round(float(np.percentile(levels, 20)), 1)
    if noise > _GARBAGE_DB:
        return Diagnosis(False, level, noise, _GARBAGE[kind])
    if noise > _NOISY_DB:
        return Diagnosis(
            True, level, noise, "It is noisy here: expect customers to need more tries."
        )
    return Diagnosis(True, level, noise, "The audio input works.")
