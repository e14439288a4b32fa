"""What happens to a take before it is heard: a room, then noise, then a channel."""

import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy import signal

from voxlatch_unit import RATE, WIDE_RATE

from .. import audio
from ..audio import Samples, bands
from ..errors import VoxlatchError
from ..speech.phrase import Floats
from .channels import CHANNELS, to_samples
from .corpus import Take
from .pitch import HOP, gain_db, speech_span

LONGEST_NOISE_SECONDS = 600
_DIRECT_SECONDS = 0.0025  # at each side of a response's peak


@dataclass(frozen=True)
class Condition:
    channel: str = "clear"
    noises: tuple[Path, ...] = ()  # each take gets a random stretch of one of them
    snr_db: float = 15
    rooms: tuple[Path, ...] = ()  # impulse responses, of which each take gets one
    direct_db: float | None = None  # the direct sound over the echoes, if not as recorded
    narrowband: bool = False  # cut to 8 kHz, as any channel but `clear` does too

    def __post_init__(self) -> None:
        """Refuses a bad file now, and not after the enrolments."""
        for path in (*self.noises, *self.rooms):
            recording(path)

    def __str__(self) -> str:
        ratio = "" if self.direct_db is None else f" at {self.direct_db:g} dB"
        parts = [f"room {' or '.join(r.name for r in self.rooms)}{ratio}"] if self.rooms else []
        if self.noises:
            parts.append(f"{' or '.join(n.name for n in self.noises)} at {self.snr_db:g} dB")
        return ", ".join([*parts, *["8 kHz"] * self.narrowband, f"{self.channel} channel"])

    @property
    def wideband(self) -> bool:
        return self.channel == "clear" and not self.narrowband

    def hear(self, take: Take) -> Samples:
        """The same samples for the same take, in any process and on any run."""
        return self.apply(audio.read(take.path, wideband=self.wideband), take.name)

    def apply(self, samples: Samples, name: str) -> Samples:
        pcm, rate = bands.to_pcm(samples if self.wideband else bands.lower(samples))
        if not pcm.any() or self == Condition():
            return samples
        sound = pcm.astype(float)
        seed = zlib.crc32(name.encode(errors="replace"))
        if self.rooms:
            response = _response(self.rooms[seed % len(self.rooms)], rate)
            sound = reverberate(sound, response, self.direct_db, rate)
        if self.noises:
            random = np.random.default_rng(seed)
            noise = recording(self.noises[random.integers(len(self.noises))], rate)
            stretch = np.arange(len(sound)) + random.integers(max(len(noise) - len(sound), 1))
            sound = add_noise(sound, noise.take(stretch, mode="wrap"), self.snr_db, rate)
        return bands.from_pcm(to_samples(CHANNELS[self.channel](sound)), rate)


def reverberate(
    sound: Floats, response: Floats, direct_db: float | None = None, rate: int = RATE
) -> Floats:
    """The sound in the room, with the same energy."""
    if direct_db is not None:
        near = (
            np.abs(np.arange(len(response)) - np.abs(response).argmax()) <= _DIRECT_SECONDS * rate
        )
        direct, echoes = response * near, response * ~near
        gain = np.linalg.norm(direct) / (np.linalg.norm(echoes) or 1) * 10 ** (-direct_db / 20)
        response = direct + gain * echoes
    wet = signal.fftconvolve(sound, response)
    return wet * np.linalg.norm(sound) / np.linalg.norm(wet)


def add_noise(sound: Floats, noise: Floats, snr_db: float, rate: int = RATE) -> Floats:
    """The ratio holds within 300-3200 Hz, from the speech's start to its end."""
    band = signal.butter(4, (300, 3200), "bandpass", fs=rate, output="sos")
    in_band = signal.sosfilt(band, [sound, noise])[:, :: rate // RATE]
    span = speech_span(gain_db(in_band[0]))
    speech_level, noise_level = np.linalg.norm(
        in_band[:, span.start * HOP : span.stop * HOP], axis=1
    )
    if noise_level < 1:
        raise VoxlatchError("The noise has a silence as long as a take: cut that out.")
    return sound + noise * speech_level / noise_level * 10 ** (-snr_db / 20)


def _response(path: Path, rate: int) -> Floats:
    """A narrowband one is mirrored into the upper band, which it would otherwise cut off."""
    if rate == RATE or _loudest(path, True).dtype == bands.WIDEBAND:
        return recording(path, rate)
    return np.outer(recording(path), [1, 0]).ravel()


@lru_cache(maxsize=16)
def recording(path: Path, rate: int = RATE) -> Floats:
    samples = _loudest(path, rate == WIDE_RATE)
    return (samples if rate == RATE else bands.join(samples)).astype(float)


@lru_cache(maxsize=16)
def _loudest(path: Path, wideband: bool) -> Samples:
    channels = audio.channels(path, LONGEST_NOISE_SECONDS, wideband)
    samples = max(channels, key=lambda channel: bands.lower(channel).var())
    if not bands.lower(samples).any():
        raise VoxlatchError(f"{path} is silent: choose another recording.")
    return samples
