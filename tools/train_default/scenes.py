"""What the network learns from: people of like pitch, each heard once to enrol and once to try."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from voxlatch.audio import bands
from voxlatch.speech import paper
from voxlatch.speech.default import float_features
from voxlatch.speech.models import load, pack_model
from voxlatch.speech.phrase import Floats
from voxlatch_unit import BLOCK, RATE
from voxlatch_unit.speech.inputs import REACH

from .acoustics import ANY_DAY, DESK, DOOR, QUIET_DAY, Random, heard, whisper
from .design import design
from .voices import Cast, Voices

WIDE_BLOCK = 2 * BLOCK

# Of the scenes. Without them the network would tell people apart by their microphones, and with
# only them it would throw away the voice's own spectral tilt too.
_ELSEWHERE = 0.35
_PITCH_JITTER = 0.05  # from take to take: a voice changes more between days than in the sets
_HIGH_VOICE = 10.9  # a period: 184 Hz
_MODEL = load(pack_model(design()))


class Scene(NamedTuple):
    """By side (enrolment, then try), pair and block, as far as each goes."""

    inputs: NDArray[np.float16]  # the lower band's, then the upper's
    spoken: NDArray[np.bool_]
    wideband: NDArray[np.bool_]
    words: NDArray[np.int64]  # by pair alone
    elsewhere: bool  # than where they enrolled
    partners: NDArray[np.float16] | None = None  # the other side's block with the same sound


class Take(NamedTuple):
    who: str
    sound: NDArray
    spoken: NDArray[np.bool_]  # by block
    period: float
    partners: Floats | None = None


def perform(voices: Voices, pairs: list[list[Take]], words: list[int], random: Random) -> Scene:
    """The takes, which are of one length, as a unit hears them."""
    elsewhere, mismatch = random.random() < _ELSEWHERE, random.choice([0.15, 0.5, 1])
    cast = Cast(voices, random, *((mismatch, (0.7, 1)) if elsewhere else (mismatch / 5, (0, 0.4))))
    blocks = np.arange(len(pairs[0][0].spoken))
    size, shape = len(blocks) * WIDE_BLOCK, (2, len(pairs))
    spectra, wideband = np.zeros((*shape, size // 2 + 1), np.complex64), np.zeros(shape, bool)
    spoken, partners = np.zeros((2, *shape, len(blocks)))
    periods = np.zeros(len(pairs))
    for pair, takes in enumerate(pairs):
        for side, take in enumerate(takes):
            spectra[side, pair], speed, wideband[side, pair] = cast.say(take.who, take.sound, size)
            spoken[side, pair] = np.interp(blocks * speed, blocks, take.spoken, right=0)
            periods[pair] = take.period / speed
            if take.partners is not None:
                partners[side, pair] = np.interp(blocks * speed, blocks, take.partners) / speed
    if random.random() < 0.03:
        spectra = fft.rfft(whisper(random, fft.irfft(spectra)))
    sides = zip(spectra, (DESK, DOOR) if elsewhere else (QUIET_DAY, ANY_DAY), strict=True)
    sounds = np.array([heard(random, *side, voices.talk) for side in sides])
    inputs = _inputs(sounds, spoken > 0.5, _pitch_shifts(periods, random), random)
    scene = Scene(inputs.astype(np.float16), spoken > 0.5, wideband, np.array(words), elsewhere)
    return scene._replace(partners=partners.astype(np.float16)) if partners.any() else scene


def nearest_in_pitch(periods: list[float], period: float, random: Random) -> NDArray[np.intp]:
    return np.argsort(
        np.abs(np.log(np.divide(periods, period))) + random.normal(0, 0.12, len(periods))
    )


def examine(sound: NDArray) -> tuple[Floats, Floats, Floats, Floats]:
    """Each block's decibels, cepstrum, period and voicing, in the lower band."""
    lower = bands.lower(bands.split(sound.astype(np.int16))).astype(np.float64)
    return *_analyse(lower), *float_features.pitch(_MODEL, lower)


def _pitch_shifts(periods: Floats, random: Random) -> Floats:
    """At times all low voices get one pitch and all high another, as the worst impostors have."""
    shifts = np.ones(len(periods))
    if random.random() < 0.3:
        for group in (periods > _HIGH_VOICE, periods <= _HIGH_VOICE):
            shifts[group] = periods[group].sum() / max(group.sum(), 1) / periods[group]
    return shifts * random.lognormal(0, _PITCH_JITTER, (2, len(periods)))


def _inputs(sounds: NDArray, spoken: NDArray, shifts: Floats, random: Random) -> Floats:
    """The takes are analysed end to end, as if they were the words of one long phrase."""
    count, blocks = shifts.size, spoken.shape[-1]
    whole = np.rint(sounds.ravel() * (random.uniform(3000, 20000) / np.abs(sounds).max()))
    lower, upper = (bands.split(whole.astype(np.int16)).view(np.int16).reshape(-1, 2).T).astype(
        float
    )
    margins = random.exponential(1, (count, 1))
    sudden = np.flatnonzero(random.random(count) < 0.12)  # no quiet was heard before these

    def floors(decibels: Floats) -> Floats:
        levels = decibels.reshape(count, blocks)
        found = (levels[:, 2:].min(axis=1, keepdims=True) + margins).repeat(blocks, axis=1)
        for take in sudden:
            onset = spoken.reshape(count, blocks)[take].argmax()
            found[take, onset:] = np.minimum.accumulate(levels[take, onset:])
        return np.roll(found.ravel(), REACH)

    (decibels, cepstra), above = _analyse(lower), _analyse(upper)
    periods, voicing = float_features.pitch(_MODEL, lower)
    spectrum = np.hstack(
        [
            float_features.code_spectrum(decibels, cepstra, floors(decibels)),
            float_features.upper_inputs(decibels, *above, floors(above[0])),
        ]
    )
    pitch = float_features.code_pitch(_MODEL, periods * shifts.repeat(blocks), voicing)
    inputs = np.hstack([pitch, np.pad(spectrum, ((REACH, REACH), (0, 0)), mode="edge")])
    return inputs.reshape(*spoken.shape, -1)


def _analyse(sound: Floats) -> tuple[Floats, Floats]:
    ends = np.arange(BLOCK, len(sound) + 1, BLOCK) / RATE
    signal = paper.emphasise(sound, _MODEL.emphasis / 64)
    lags = paper.autocorrelate(signal, RATE, ends, _MODEL.order)
    predictor = paper.predict(lags, 2.0**-_MODEL.white_bits)
    return paper.decibels(_MODEL, lags), paper.cepstrum(predictor, _MODEL.cepstra)
