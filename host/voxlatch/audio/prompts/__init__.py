"""What a unit says, as the raw G.711 mu-law at 8 kHz that it plays."""

import io
from functools import cache
from importlib.resources import files

import numpy as np
import soundfile
from numpy.typing import NDArray

from voxlatch.errors import VoxlatchError
from voxlatch_unit import BLOCK, RATE

NAMES = ("enter-code", "speak", "again", "accepted", "refused", "wait", "beep", "hold")
FOR_A_LINE = ("enter-code", "hold")
FOR_DIGITS = ("phrase-then", "repeat", *(f"digit-{digit}" for digit in range(10)))

_LEVEL = 10 ** (-18 / 20)  # RMS of the audible part, over full scale
_PEAK = 0.9
_AUDIBLE = 10 ** (-40 / 20)  # RMS of a block, over that of the loudest
_SILENT = 10 ** (-60 / 20)


@cache
def shipped(name: str) -> bytes:
    """The prompt that a unit plays unless its site has recorded another."""
    with (files(__name__) / f"{name}.wav").open("rb") as file:
        return _mu_law(soundfile.read(file, dtype="int16")[0])


def encode(samples: NDArray[np.int16]) -> bytes:
    """A recording as a prompt, trimmed and as loud as the shipped ones."""
    return _mu_law(tidy(samples))


def tidy(samples: NDArray[np.int16]) -> NDArray[np.int16]:
    """Set the level and cut the quiet ends: the unit listens only once a prompt is over."""
    blocks = np.pad(samples / 32768, (0, -len(samples) % BLOCK), "edge").reshape(-1, BLOCK)
    levels = blocks.std(axis=1)
    if levels.max(initial=0) < _SILENT:
        raise VoxlatchError("The prompt is silent: record it again, closer to the microphone.")
    audible = np.flatnonzero(levels > _AUDIBLE * levels.max())
    sound = blocks[audible[0] : audible[-1] + 1].ravel()
    sound -= sound.mean()
    gain = min(_LEVEL / np.sqrt(np.mean(levels[audible] ** 2)), _PEAK / np.abs(sound).max())
    return np.round(sound * gain * 32768).astype(np.int16)


def _mu_law(samples: NDArray[np.int16]) -> bytes:
    encoded = io.BytesIO()
    soundfile.write(encoded, samples, RATE, format="RAW", subtype="ULAW")
    return encoded.getvalue()
