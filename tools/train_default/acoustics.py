"""Synthetic microphones, lines, rooms and noises, so that no recorded one is trained on.

Sounds are spectra, a row each, so filtering is circular: a word's echo comes round to its start,
as the echo of the word before it would.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft, signal

from voxlatch_unit import RATE as NARROW_RATE
from voxlatch_unit import WIDE_RATE as RATE

Random = np.random.Generator
Singles = NDArray[np.float32]
Spectra = NDArray[np.complex64]
Decibels = NDArray[np.float64]  # at each of HERTZ

HERTZ = np.linspace(0, RATE / 2, 257)
RIPPLES = np.cos(np.pi * np.arange(1, 9)[:, None] * np.log1p(HERTZ / 1000) / np.log(5))
UPPER_RIPPLES = np.cos(np.pi * np.arange(6)[:, None] * (HERTZ / 4000 - 1))
UPPER_RIPPLES *= np.interp(HERTZ, (3000, 4500), (0, 1))

_ROOMS = 200
_CLATTER = RATE // 20
_NEAR = 80  # samples within which a reflection colours a sound, and makes no echo


@dataclass(frozen=True)
class Places:
    """How likely each trouble is where a sound is made."""

    echo: float
    echo_db: tuple[float, float]  # under the direct sound
    reflections: float
    noise: float
    movements: tuple[float, ...] = (0.2, 3)  # how much reflections change from take to take


DESK = Places(echo=0.15, echo_db=(6, 20), reflections=0.1, noise=0.15)
DOOR = Places(echo=0.45, echo_db=(0, 15), reflections=0.35, noise=0.5)
# The same, where nothing near the microphone changes between enrolment and try.
QUIET_DAY = Places(echo=0.15, echo_db=(6, 20), reflections=0, noise=0.15)
ANY_DAY = Places(echo=0.45, echo_db=(2, 15), reflections=0, noise=0.45)
# Where people enrol at the door itself, its sound makes a stranger seem more like them.
BOTH = Places(echo=0.6, echo_db=(0, 15), reflections=0.7, noise=0.3, movements=(0, 0.2, 3))


def channel_response(random: Random, depth: float) -> Decibels:
    """A smooth response, such as a microphone has."""
    lower = (4 * random.normal(size=8) / np.arange(1, 9) ** 0.7) @ RIPPLES
    return depth * (lower + (3 * random.normal(size=6) / np.arange(1, 7)) @ UPPER_RIPPLES)


def low_pass(hertz: float, order: float) -> Decibels:
    return -10 * np.log10(1 + (HERTZ / hertz) ** (2 * order))


NARROWBAND = low_pass(3950, 100)


def telephone(random: Random) -> Decibels:
    """Or else a file of 8 kHz, which is flat up to its edge."""
    if random.random() < 0.3:
        return NARROWBAND
    low = (random.uniform(100, 380) / (HERTZ + 1)) ** random.choice([4, 8])
    high = low_pass(random.uniform(3200, 4000), random.choice([8, 20]))
    return NARROWBAND + high - 10 * np.log10(1 + low)


def gains(response: Decibels, size: int) -> Singles:
    hertz = np.linspace(0, RATE / 2, size // 2 + 1)
    return np.interp(hertz, HERTZ, 10 ** (response.clip(-120) / 20)).astype(np.float32)


def hasten(sound: NDArray, speed: float, size: int) -> tuple[Spectra, float]:
    """The spectrum of `size` samples of the sound played at about that speed, and the speed."""
    taken = fft.next_fast_len(round(size * speed))
    spectrum = fft.rfft(sound.astype(np.float32), taken)[: size // 2 + 1]
    return np.pad(spectrum, (0, size // 2 + 1 - len(spectrum))), taken / size


def whisper(random: Random, sounds: Singles, rate: int = RATE) -> Singles:
    """Each moment's spectral envelope, on noise in place of the voice."""
    size, kept = 192 * rate // NARROW_RATE, 18 * rate // NARROW_RATE
    cepstra = fft.irfft(np.log(np.abs(signal.stft(sounds, nperseg=size)[2]) + 1e-3), axis=-2)
    cepstra[..., kept : 1 - kept, :] = 0
    hiss = signal.stft(random.standard_normal(sounds.shape, np.float32), nperseg=size)[2]
    spectra = np.exp(fft.rfft(cepstra, axis=-2).real) * hiss
    return signal.istft(spectra, nperseg=size)[1][..., : sounds.shape[-1]]


def heard(random: Random, spectra: Spectra, places: Places, talk: Singles) -> Singles:
    """The sounds in one of those places, which they all share. `talk` is for making babble."""
    count, size = len(spectra), 2 * (spectra.shape[1] - 1)
    if random.random() < places.echo:
        level = 10 ** (-float(random.uniform(*places.echo_db)) / 20)
        spectra = spectra * (1 + level * _echo(int(random.integers(_ROOMS)), size))
    if random.random() < places.reflections:
        spectra = spectra * fft.rfft(_reflections(random, count, places.movements), size)
    snr_db = random.uniform(6, 24) if random.random() < places.noise else random.uniform(22, 55)
    # About half of each sound is pause, in which the noise goes on.
    levels = 10 ** ((random.normal(3 - snr_db, 2, (count, 1))) / 20)
    noise = _noise(random, talk, count, size)
    return fft.irfft(_evened(spectra) + _evened(noise) * levels.astype(np.float32))


def _evened(spectra: Spectra) -> Spectra:
    """With unit energy in the telephone band."""
    low, high = (2 * hertz * spectra.shape[1] // RATE for hertz in (300, 3200))
    return spectra / (np.linalg.norm(spectra[:, low:high], axis=1, keepdims=True) + 1e-6)


@cache
def _echo(room: int, size: int) -> Spectra:
    """A response without the direct sound, of unit energy: single reflections, then a tail."""
    random = np.random.default_rng(room)
    times, seconds = np.arange(size) / RATE, np.exp(random.uniform(np.log(0.15), np.log(1.8)))
    density = np.minimum(0.01 + (times / random.uniform(0.01, 0.15)) ** 2, 1)
    arrivals = random.normal(size=size) * (random.random(size) < density) / np.sqrt(density)
    arrivals[: random.integers(16, 160)] = 0
    low, high = (fft.rfft(arrivals * 1e-3 ** (times / seconds / k)) for k in (1, 0.6))
    spectrum = low + np.linspace(0, 2, len(low)).clip(0, 1) * (high - low)  # high notes die first
    spectrum *= gains(channel_response(random, 0.8), size)
    return (spectrum / np.sqrt(np.mean(np.abs(spectrum) ** 2))).astype(np.complex64)


def _reflections(random: Random, count: int, movements: tuple[float, ...]) -> Singles:
    """Responses of a wall or a panel close by, which change as people stand."""
    present = random.random(_NEAR) < random.uniform(0.1, 1)
    taps = random.normal(size=_NEAR) + random.normal(size=(count, _NEAR)) * random.choice(movements)
    taps *= present * np.exp(-np.arange(_NEAR) / random.uniform(10, 80))
    taps *= random.uniform(0.3, 1.3) / (np.linalg.norm(taps, axis=1, keepdims=True) + 1e-9)
    return np.column_stack([np.ones(count), taps]).astype(np.float32)


def _noise(random: Random, talk: Singles, count: int, size: int) -> Spectra:
    """Stretches of one babble, or of one rumble or hiss that swells, fades and clatters."""
    whole = size + 3 * RATE
    if random.random() < 1 / 3:
        sound = np.zeros(whole, np.float32)
        for _ in range(random.integers(3, 12)):  # each at its own speed, and so its own voice
            times = np.arange(whole) * random.uniform(0.8, 1.3) + random.integers(len(talk))
            sound += talk.take(times.astype(int), mode="wrap")
        response = channel_response(random, 1)
    else:
        swell = random.lognormal(0, random.uniform(0, 0.4), random.integers(6, 100))
        envelope = np.interp(np.arange(whole), np.linspace(0, whole, len(swell)), swell)
        for at in random.integers(whole - _CLATTER, size=random.choice([0, 0, 6, 40])):
            envelope[at : at + _CLATTER] += random.exponential(2) * np.geomspace(1, 1e-3, _CLATTER)
        sound = (random.normal(size=whole) * envelope).astype(np.float32)
        response = channel_response(random, 1.3) - random.uniform(0, 9) * np.log2(HERTZ / 100 + 1)
    stretches = [sound[at : at + size] for at in random.integers(whole - size, size=count)]
    return fft.rfft(stretches) * gains(response, size)
