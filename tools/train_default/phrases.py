"""Whole phrases for calibration: people who enrol at a desk and then speak at a door."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from voxlatch.audio import Samples, bands
from voxlatch_unit import WIDE_RATE as RATE

from .acoustics import BOTH, DESK, DOOR, Places, Random, channel_response, heard, low_pass, whisper
from .scenes import WIDE_BLOCK, examine, nearest_in_pitch
from .voices import Cast, Voices

_SPEAKERS = 7
_CUSTOMERS = 4  # of those; the others are only impostors
_ODD_MICROPHONES = 0.3  # of the scenes
_AT_THE_DOOR = 0.5  # of enrolments
_QUIET = int(0.4 * RATE)  # at each end


@dataclass(frozen=True)
class Speaker:
    enrolment: list[Samples]  # empty for one who is only an impostor
    tried: Samples


def scene(voices: Voices, random: Random) -> list[Speaker]:
    """People of like pitch say the same phrase, with most of their own microphones undone.

    Either all happens at one door, or each try has a door of its own. A try is heard as its
    speaker's and as an impostor's for everybody else, so no room or noise can tell the two apart.
    """
    said = _phrase(voices, random)
    count = min(random.choice([3, 5, 5, 8]), sorted(map(len, said.values()))[-2:][0] - 1)
    periods = [_period(voices, who) for who in said]
    names = [list(said)[n] for n in nearest_in_pitch(periods, random.choice(periods), random)]
    customers = [who for who in names if len(said[who]) > count > 1][:_CUSTOMERS]
    speakers = (customers + [who for who in names if who not in customers])[:_SPEAKERS]
    if not customers:
        return scene(voices, random)

    later = {who: said[who][count * (who in customers) :] for who in speakers}
    tries = [(who, own[random.integers(len(own))]) for who, own in later.items()]
    enrolling = [[(who, take) for take in said[who][:count]] for who in customers]
    longest = max(len(take) for _, take in chain(tries, *enrolling))
    size = int(np.ceil((1.25 * longest + 2 * _QUIET) / RATE)) * RATE
    cast = Cast(voices, random, random.choice([0.05, 0.1, 0.3, 0.6]), (0.6, 0.9))
    if random.random() < _ODD_MICROPHONES:
        cast.microphone += channel_response(random, 1) + low_pass(random.uniform(4500, 9000), 20)
    whispered = random.random() < 0.08

    def play(takes: list[tuple[str, NDArray]], places: Places) -> list[Samples]:
        spoken = [cast.say(who, np.pad(take, (_QUIET, 0)), size) for who, take in takes]
        spectra = np.array([each.spectrum for each in spoken])
        if whispered:
            spectra = fft.rfft(whisper(random, fft.irfft(spectra)))
        sounds = heard(random, spectra, places, voices.talk)
        sounds = np.rint(sounds * 12000 / np.abs(sounds).max()).astype(np.int16)
        ends = [(len(t) + 2 * _QUIET) / s.speed for (_, t), s in zip(takes, spoken, strict=True)]
        return [bands.split(sound[: round(end)]) for sound, end in zip(sounds, ends, strict=True)]

    if random.random() < _AT_THE_DOOR:
        sounds = iter(play([*chain(*enrolling), *tries], BOTH))
    else:
        sounds = chain(*(play(own, DESK) for own in enrolling), *(play([t], DOOR) for t in tries))
    enrolled = [[*islice(sounds, count)] for _ in customers] + [[]] * len(speakers)
    return [*map(Speaker, enrolled, sounds)]


@cache
def _period(voices: Voices, who: str) -> float:
    sound = np.concatenate([said[who][0] for said in voices.words.values() if who in said][:20])
    *_, periods, voicing = examine(sound[: len(sound) // WIDE_BLOCK * WIDE_BLOCK])
    return float(np.median(periods[voicing > 0.7]))


def _phrase(voices: Voices, random: Random) -> dict[str, list[NDArray]]:
    """Each speaker's takes, in the order recorded, of a real phrase or of a few joined words."""
    if random.random() < 0.6:
        return voices.phrases[random.choice(list(voices.phrases))]
    count = random.integers(2, 5)
    words = [voices.words[word] for word in random.choice(list(voices.words), count, replace=False)]
    able = [who for who in words[0] if all(who in word for word in words)]
    if len(able) < _SPEAKERS // 2:
        return _phrase(voices, random)
    return {who: list(_joined([word[who] for word in words], random)) for who in able}


def _joined(words: list[list[Samples]], random: Random) -> Iterator[NDArray]:
    for takes in zip(*words, strict=False):
        yield np.concatenate(
            [np.pad(_loud(take, random), (0, int(random.integers(RATE // 10)))) for take in takes]
        )


def _loud(take: NDArray, random: Random) -> NDArray:
    return take * (8000 * random.lognormal(0, 0.3) / np.abs(take).max())
