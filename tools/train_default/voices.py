"""The training recordings, and the ways in which a scene makes new people of their speakers."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from numpy.typing import NDArray
from scipy import fft, ndimage

from voxlatch.audio import Samples
from voxlatch_unit import WIDE_RATE

from . import acoustics
from .acoustics import (
    HERTZ,
    Decibels,
    Random,
    Singles,
    channel_response,
    gains,
    hasten,
    low_pass,
    telephone,
)

Recordings = dict[str, dict[str, list[Samples]]]  # at 16 kHz: by what is said, then by speaker

_ROOM_TONE = int(0.4 * WIDE_RATE)  # at each end of a phrase
_ONE_MICROPHONE = ("an4",)


class Microphone(NamedTuple):
    """A speaker's own, as far as it can be told from their voice."""

    channel_response: Decibels  # how their average spectrum differs from everybody's
    wideband: bool


@dataclass(frozen=True, eq=False)
class Voices:
    """One set's recordings."""

    words: Recordings
    phrases: Recordings
    sentences: dict[str, list[Samples]]  # by speaker, none said twice
    microphones: dict[str, Microphone]
    talk: Singles  # for making babble

    def without(self, speakers: Collection[str]) -> "Voices":
        words, phrases = (
            {
                what: {who: takes for who, takes in said.items() if who not in speakers}
                for what, said in recordings.items()
            }
            for recordings in (self.words, self.phrases)
        )
        return Voices(
            words, phrases, self.sentences, self.microphones, _talk(words or {"": self.sentences})
        )


@cache
def read(corpus: Path, name: str) -> Voices:
    words = _recordings(corpus.glob(f"words/{name}/*/*/*.flac"))
    phrases = _recordings(corpus.glob(f"phrases/{name}/*/*/*.flac"), _ROOM_TONE)
    sentences = _recordings(corpus.glob(f"sentences/{name}/*/*.flac"))
    if not (said := words or sentences):
        raise SystemExit(f"{corpus} has no set {name}: make it with `python -m tools.corpus`.")
    microphones = _microphones(said, name in _ONE_MICROPHONE, bool(phrases))
    return Voices(words, phrases, sentences.get(name, {}), microphones, _talk(said))


class Spoken(NamedTuple):
    spectrum: NDArray[np.complex64]
    speed: float
    wideband: bool


class Cast:
    """The voices of one scene. They share a microphone, as everybody at a door does."""

    def __init__(
        self, voices: Voices, random: Random, mismatch: float, flattened: tuple[float, float]
    ) -> None:
        """`mismatch` is how much the channel changes from take to take.

        Part of a speaker's spectrum is their microphone's, and a share within `flattened` of it
        is taken out.
        """
        self._random, self._own = random, voices.microphones
        self._wideband = random.random() > 0.2
        self.microphone = channel_response(random, 0.7) + low_pass(random.uniform(6000, 9000), 20)
        if not self._wideband:
            self.microphone += telephone(random)
        self._speed = np.exp(random.uniform(-0.13, 0.13))  # moves pitch and formants together
        self._mismatch, self._flattened = mismatch, flattened
        self._people: dict[str, tuple[float, Decibels]] = {}

    def say(self, who: str, take: NDArray, size: int) -> Spoken:
        random, own = self._random, self._own[who]
        if who not in self._people:
            flat = -own.channel_response * random.uniform(*self._flattened)
            flat += 0 if own.wideband else acoustics.NARROWBAND  # its edge would tell who they are
            self._people[who] = self._speed * random.lognormal(0, 0.025), flat
        speed, flat = self._people[who]
        channel = self.microphone + flat + channel_response(random, self._mismatch)
        if on_a_line := random.random() < 0.2 * self._mismatch:
            channel += telephone(random)
        spectrum, speed = hasten(take, speed, size)
        wideband = self._wideband and own.wideband and not on_a_line
        return Spoken(spectrum * gains(channel, size), speed, wideband)


def _recordings(paths: Iterable[Path], trimmed: int = 0) -> Recordings:
    found: Recordings = defaultdict(lambda: defaultdict(list))
    for path in sorted(paths):
        sound, rate = soundfile.read(path, dtype="int16")
        if rate != WIDE_RATE:
            raise SystemExit(f"{path} is not at 16 kHz: make it with `python -m tools.corpus`.")
        found[path.parts[-3]][path.parts[-2]].append(sound[trimmed : len(sound) - trimmed])
    return {what: dict(said) for what, said in found.items()}


def _microphones(words: Recordings, shared: bool, in_detail: bool) -> dict[str, Microphone]:
    """`in_detail` needs everybody to say the same many words, or the detail is the words' own."""
    differences = defaultdict(list)
    for said in words.values():
        spectra = np.array([_average_spectrum(np.concatenate(takes)) for takes in said.values()])
        for who, difference in zip(said, spectra - np.median(spectra, axis=0), strict=True):
            differences[who].append(difference)
    averages = np.array([np.mean(own, axis=0) for own in differences.values()])
    averages -= averages[:, (HERTZ > 250) & (HERTZ < 3400)].mean(axis=1, keepdims=True)
    upper = averages[:, 140:210].reshape(len(averages), -1, 10).mean(axis=2)  # 4.4 to 6.6 kHz
    basis = np.vstack([np.ones(len(HERTZ)), acoustics.RIPPLES[:6], acoustics.UPPER_RIPPLES[:2]])
    inner = (HERTZ > 100) & (HERTZ < 7000)
    fits = np.linalg.lstsq(basis.T[inner], averages.clip(-20, 20).T[inner])[0]
    responses = ndimage.gaussian_filter1d(averages, 3) if in_detail else fits[1:].T @ basis[1:]
    responses = responses.clip(-15, 15) * (not shared)
    return dict(zip(differences, map(Microphone, responses, upper.min(axis=1) > -20), strict=True))


def _average_spectrum(sound: Samples) -> Decibels:
    frames = sound[: len(sound) // 512 * 512].reshape(-1, 512) * np.hanning(512).astype(np.float32)
    power = np.abs(fft.rfft(frames)) ** 2
    loud = power.sum(axis=1) > power.sum(axis=1).max() / 100
    return 10 * np.log10(power[loud] + 1e-3).mean(axis=0)


def _talk(words: Recordings) -> Singles:
    takes = [own[0] for said in words.values() for own in list(said.values())[:30]]
    chosen = np.random.default_rng(0).permutation(len(takes))[:300]
    return np.concatenate([takes[n] / np.abs(takes[n]).max() for n in chosen], dtype=np.float32)
