"""Averages the frames of a customer's takes into a template.

The mean of directions is short where they disagree. Left so, it refuses people whose takes vary;
scaled to full length, it lets strangers nearer to them. A row's length is halfway: its square root.
"""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxlatch_unit import RATE
from voxlatch_unit.speech import network
from voxlatch_unit.speech.model import Model
from voxlatch_unit.speech.reference import MOST_ROWS, RADIUS

from ...audio import Samples
from ..phrase import Floats, Take
from .matching import Template, split, warps

_UNSURE = 5  # a frame with less confidence than this is a pause
_FIRST_ECHO = RATE // 400  # sooner than this, a reflection only colours a sound
_DYING_SECONDS = 0.25, 0.8  # in which a made-up room's echo falls by 60 dB


class Traits(NamedTuple):
    """What brings strangers nearer to a template, or takes them further. In thousandths."""

    agreement: float  # the length of the takes' mean: if it is short, nobody comes very near
    fewness: float  # one over the number of takes: the mean of many is nearer to everybody
    voicing: float  # whispers sound alike
    clarity: float  # of 100 dB: so do voices in noise


def in_a_room(samples: Samples) -> Samples:
    """With an echo as strong as the sound. Each take has a room of its own, always the same."""
    random = np.random.RandomState(zlib.crc32(samples.tobytes()))  # NumPy never changes its stream
    times = np.arange(RATE // 2)
    response = random.normal(size=len(times)) * (times > _FIRST_ECHO)
    response *= 1e-3 ** (times / RATE / random.uniform(*_DYING_SECONDS))
    response[0] = np.linalg.norm(response)
    size = 1 << (len(samples) + len(times)).bit_length()
    spectrum = np.fft.rfft(samples - samples.mean(), size)
    spectrum *= np.fft.rfft(response / np.linalg.norm(response), size)
    return np.rint(np.fft.irfft(spectrum)[: len(samples)]).clip(-32768, 32767).astype(np.int16)


def average(
    model: Model,
    phrases: Sequence[Floats],
    echoed: Sequence[Floats] = (),
    takes: Sequence[Take] = (),
) -> tuple[Template, Traits]:
    """`echoed` has the same frames of each phrase `in_a_room`. The template has no bias yet.

    Without the `takes` that they came from, the phrases count as voiced and clear.
    """
    seeds = [_seed(model, phrase) for phrase in phrases]
    template = sorted(seeds, key=lambda each: len(each.directions))[len(seeds) // 2]
    tone = np.mean([each.tone for each in seeds], axis=0)
    for _ in range(2):
        paths = [each.best_path() for each in warps(model, template, phrases)]
        dry, weights = _aligned(model, phrases, paths)
        rows = _on_sphere(np.sum(weights * dry, axis=0))
        template = Template(rows, np.maximum(weights[..., 0].mean(axis=0), 1), tone)
    wet, wet_weights = _aligned(model, echoed or phrases, paths)
    both, shares = np.vstack([dry, wet]), np.vstack([weights, model.echo_weight * wet_weights])
    means = np.sum(shares * both, axis=0) / shares.sum(axis=0)
    rows = RADIUS * means / np.sqrt(np.linalg.norm(means, axis=1, keepdims=True) + 1e-9)
    lengths = np.linalg.norm(np.sum(weights * dry, axis=0) / weights.sum(axis=0), axis=1)
    agreement = np.average(lengths, weights=template.confidences)
    sound = np.mean([(take.voicing, take.clarity / 100) for take in takes] or [(1, 1)], axis=0)
    traits = Traits(*1000 * np.r_[agreement, 1 / len(phrases), sound])
    return Template(rows, template.confidences, tone), traits


def _aligned(model: Model, phrases: Sequence[Floats], paths: Sequence) -> tuple[Floats, Floats]:
    """By take and row: directions of length 1, and their weights."""
    frames = np.array([phrase[path] for phrase, path in zip(phrases, paths, strict=True)])
    directions, confidences, _, _ = split(model, frames)
    return directions / network.RADIUS, confidences[..., None] + 0.1


def _seed(model: Model, phrase: Floats) -> Template:
    """A template of one take: its surest frames."""
    directions, confidences, _, tones = split(model, phrase)
    count = np.clip(np.count_nonzero(confidences >= _UNSURE), 2, MOST_ROWS)
    kept = np.sort(np.argsort(-confidences, kind="stable")[:count])
    tone = 2 * confidences @ tones / (confidences.sum() + 1)
    return Template(_on_sphere(directions[kept]), np.maximum(confidences[kept], 1), tone)


def _on_sphere(directions: Floats) -> Floats:
    return RADIUS * directions / (np.linalg.norm(directions, axis=1, keepdims=True) + 1e-9)
