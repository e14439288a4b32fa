"""What happens to a take before it is heard: a room, then noise, then a channel."""

import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy import signal

from voxlatch_unit import RATE

from .. import audio
from ..audio import Samples
from ..errors import VoxlatchError
from ..speech.phrase import Floats
from .channels import CHANNELS, to_samples
from .corpus import Take
from .pitch import HOP, gain_db, speech_span

LONGEST_NOISE_SECONDS = 600
_DIRECT = 20  # samples at each side of a response's peak: 2.5 ms
_TELEPHONE_BAND = signal.butter(4, (300, 3200), "bandpass", fs=RATE, output="sos")


@dataclass(frozen=True)
class Condition:
    channel: str = "clear"
    noises: tuple[Path, ...] = ()  # each take gets a random stretch of one of them
    snr_db: float = 15
    rooms: tuple[Path, ...] = ()  # impulse responses, of which each take gets one
    direct_db: float | None = None  # the direct sound over the echoes, if not as recorded

    def __post_init__(self) -> None:
        """Refuses a bad file now, and not after the enrolments."""
        for path in (*self.noises, *self.rooms):
            recording(path)

    def __str__(self) -> str:
        ratio = "" if self.direct_db is None else f" at {self.direct_db:g} dB"
        parts = [f"room {' or '.join(r.name for r in self.rooms)}{ratio}"] if self.rooms else []
        if self.noises:
            parts.append(f"{' or '.join(n.name for n in self.noises)} at {self.snr_db:g} dB")
        return ", ".join([*parts, f"{self.channel} channel"])

    def hear(self, take: Take) -> Samples:
        """The same samples for the same take, in any process and on any run."""
        return self.apply(audio.read(take.path), take.name)

    def apply(self, samples: Samples, name: str) -> Samples:
        sound = samples.astype(float)
        if not sound.any():
            return sound.astype(np.int16)
        seed = zlib.crc32(name.encode(errors="replace"))
        if self.rooms:
            response = recording(self.rooms[seed % len(self.rooms)])
            sound = reverberate(sound, response, self.direct_db)
        if self.noises:
            random = np.random.default_rng(seed)
            noise = recording(self.noises[random.integers(len(self.noises))])
            stretch = np.arange(len(sound)) + random.integers(max(len(noise) - len(sound), 1))
            sound = add_noise(sound, noise.take(stretch, mode="wrap"), self.snr_db)
        return to_samples(CHANNELS[self.channel](sound))


def reverberate(sound: Floats, response: Floats, direct_db: float | None = None) -> Floats:
    """The sound in the room, with the same energy."""
    if direct_db is not None:
        near = np.abs(np.arange(len(response)) - np.abs(response).argmax()) <= _DIRECT
        direct, echoes = response * near, response * ~near
        gain = np.linalg.norm(direct) / (np.linalg.norm(echoes) or 1) * 10 ** (-direct_db / 20)
        response = direct + gain * echoes
    wet = signal.fftconvolve(sound, response)
    return wet * np.linalg.norm(sound) / np.linalg.norm(wet)


def add_noise(sound: Floats, noise: Floats, snr_db: float) -> Floats:
    """The ratio holds within 300-3200 Hz, from the speech's start to its end."""
    in_band = signal.sosfilt(_TELEPHONE_BAND, [sound, noise])
    span = speech_span(gain_db(in_band[0]))
    speech_level, noise_level = np.linalg.norm(
        in_band[:, span.start * HOP : span.stop * HOP], axis=1
    )
    if noise_level < 1:
        raise VoxlatchError("The noise has a silence as long as a take: cut that out.")
    return sound + noise * speech_level / noise_level * 10 ** (-snr_db / 20)


@lru_cache(maxsize=8)
def recording(path: Path) -> Floats:
    sound = max(audio.channels(path, LONGEST_NOISE_SECONDS), key=np.var).astype(float)
    if not sound.any():
        raise VoxlatchError(f"{path} is silent: choose another recording.")
    return sound
