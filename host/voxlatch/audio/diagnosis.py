"""What sound says about the microphone or the line input that it came through."""

import math
from dataclasses import dataclass

import numpy as np

from voxlatch_unit import BLOCK, RATE, WIDE_RATE

from .bands import Samples, lower

_FULL_SCALE = 32768
_GARBAGE_DB = -15  # a floating data wire gives random words; no room is this loud throughout
_NOISY_DB = -35
_SILENT_DB = -80  # quieter than any open microphone
_SPEECH_DB, _SPEECH_OVER_NOISE_DB = -55, 20
_CLIPPED_LEVEL, _MOST_CLIPPED = 32000, 40  # samples
_UPPER_FROM = 4500  # Hz
_NO_UPPER_DB = -45  # against the loudest sound. No take of `studio` has less than -31

SILENT = "The microphone is silent: check that it is not muted, and that it is the right one."
CLIPPING = "The microphone is clipping: speak from further away, or turn its input level down."
NARROW = (
    "This microphone gives only telephone bandwidth, as Bluetooth headsets do. A door hears twice "
    "as much, and tells voices apart better: use the computer's own microphone, or a wired one."
)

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


def microphone_trouble(sound: Samples) -> str | None:
    """What is wrong with a computer's microphone, from its sound at 16 kHz. None if too early."""
    size = 2 * BLOCK
    blocks = sound[: len(sound) // size * size].reshape(-1, size).astype(float)
    if len(blocks) < WIDE_RATE // size:
        return None
    levels = np.array([level_db(block) for block in blocks])
    if levels.max() < _SILENT_DB:
        return SILENT
    if np.count_nonzero(np.abs(blocks) >= _CLIPPED_LEVEL) > _MOST_CLIPPED:
        return CLIPPING
    if levels.max() < max(_SPEECH_DB, np.percentile(levels, 10) + _SPEECH_OVER_NOISE_DB):
        return None
    blocks -= blocks.mean(axis=1, keepdims=True)
    powers = np.abs(np.fft.rfft(blocks * np.blackman(size))) ** 2
    upper = powers[:, _UPPER_FROM * size // WIDE_RATE :].sum(axis=1)
    lasting = np.sort(upper)[-5]  # a click has every frequency
    return NARROW if lasting < powers.sum(axis=1).max() * 10 ** (_NO_UPPER_DB / 10) else ""
