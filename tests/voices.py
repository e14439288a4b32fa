"""Sounds for the speech tests, and a way to play them to the unit's verifier."""

from functools import cache

import numpy as np
from scipy.signal import resample

from voxlatch import audio, speech
from voxlatch.speech.vectors import demo_take, widened
from voxlatch_unit import RATE
from voxlatch_unit.speech import Model, Verifier

ROOM_TONE = int(0.4 * RATE)  # at each end of a real take


@cache
def demo(name, wideband=False):
    return widened(demo_take(name)) if wideband else demo_take(name)


@cache
def demo_reference(method, wideband=False):
    return speech.enrol(
        method, [demo(f"customer-{n}", wideband) for n in range(1, 6)], {}
    ).reference


@cache
def takes(speech_folder, name, speaker, phrase=0):
    """The first ten takes of a set's speaker and phrase, each by its number in order of name."""
    folder = sorted((speech_folder / "phrases" / name).iterdir())[phrase]
    return [
        audio.read(file, wideband=True)
        for file in sorted(sorted(folder.iterdir())[speaker].iterdir())[:10]
    ]


def pcm(*parts):
    return np.clip(np.rint(np.concatenate(parts)), -32768, 32767).astype(np.int16)


def hiss(seconds, rms=3, seed=0):
    return np.random.default_rng(seed).normal(0, rms, round(seconds * RATE))


def tone(seconds, hertz, peak=8000):
    return peak * np.sin(2 * np.pi * hertz * np.arange(round(seconds * RATE)) / RATE + 0.1)


def unsteady_takes():
    """The demo's customer, at a pitch and pace that change from take to take."""
    speeds = 0.91, 1.0, 1.09
    return [
        pcm(resample(demo(f"customer-{n}"), int(len(demo(f"customer-{n}")) / speed)))
        for n, speed in enumerate(speeds, 1)
    ]


def extremes():
    """A tenth of a second each of the sounds that strain the arithmetic, one after another."""
    click = np.zeros(800)
    click[400] = -32768
    squares = [1e9 * tone(0.1, hertz) for hertz in (50, 250, 1000, 1900, 4000)]
    sines = [tone(0.1, hertz, 32767) for hertz in (100, 1500, 3950)]
    steady = [np.zeros(800), np.full(800, 32767), np.full(800, -32768)]
    return pcm(*steady, *squares, *sines, hiss(0.1, 1e9), hiss(0.1, 0.3), click, np.zeros(800))


def extreme_phrase():
    """The same, between quiet stretches, so that the endpointer passes it on for scoring."""
    return pcm(hiss(0.3), extremes()[2400:], extremes()[2400:8800], hiss(0.6))


def play(method, reference, samples, adaptation=b"", carried=0):
    """The verifier at its verdict or the recording's end, and the seconds that it heard."""
    verifier = Verifier(Model(speech.model_file(method)))
    verifier.begin(reference, adaptation, 1, carried)
    heard = 0
    for block, upper in audio.blocks(samples):
        heard += len(block)
        if verifier.hear(block, upper):
            break
    return verifier, heard / RATE


def decision(verifier):
    return speech.Decision(**vars(verifier.verdict()))
