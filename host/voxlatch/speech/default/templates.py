"""Averages the frames of a customer's takes into a template.

The mean of embeddings is short where they disagree. Left so, it refuses people whose takes vary;
scaled to full length, it lets strangers nearer to them. So each has the square root of that length.
"""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from voxlatch_unit import RATE
from voxlatch_unit.speech import network
from voxlatch_unit.speech.model import Model
from voxlatch_unit.speech.reference import MOST_STATES, RADIUS

from ...audio import Samples, bands
from ..phrase import Floats, Take
from .matching import Band, Template, lower_band, split, upper_band, warps

_LEAST_UPPER = 1  # a mean confidence under which a template is as good as narrowband
_SPEECH_CONFIDENCE = 5  # a frame with less confidence than this is a pause
_TAIL = 2  # frames
_FIRST_ECHO = RATE // 400  # sooner than this, a reflection only colours a sound
_DYING_SECONDS = 0.25, 0.8  # in which the simulated reverberation falls by 60 dB


class Traits(NamedTuple):
    """What brings strangers nearer to a template, or takes them further. In thousandths."""

    agreement: float  # the mean cosine between two takes: if it is low, nobody comes very near
    clarity: float  # of 100 dB: voices in noise sound alike


def reverberated(samples: Samples) -> Samples:
    """With an echo as strong as the sound. Each take has a room of its own, always the same."""
    # NumPy never changes this generator's stream.
    random = np.random.RandomState(zlib.crc32(bands.lower(samples).tobytes()))
    times = np.arange(RATE // 2)
    response = random.normal(size=len(times)) * (times > _FIRST_ECHO)
    response *= 1e-3 ** (times / RATE / random.uniform(*_DYING_SECONDS))
    response[0] = np.linalg.norm(response)
    size = 1 << (len(samples) + len(times)).bit_length()
    room = np.fft.rfft(response / np.linalg.norm(response), size)

    def reverberant(band: Samples) -> Samples:
        sound = np.fft.irfft(np.fft.rfft(band - band.mean(), size) * room)[: len(band)]
        return np.rint(sound).clip(-32767, 32767).astype(np.int16)

    upper = bands.upper(samples)
    return bands.paired(
        reverberant(bands.lower(samples)), None if upper is None else reverberant(upper)
    )


def average(
    model: Model,
    phrases: Sequence[Floats],
    reverberant: Sequence[Floats] = (),
    takes: Sequence[Take] = (),
) -> tuple[Template, Traits]:
    """`reverberant` has the same frames of each phrase's copy. The template has no bias yet.

    Without the `takes` that they came from, the phrases count as clear.
    """
    seeds = [_seed(model, phrase) for phrase in phrases]
    template = sorted(seeds, key=lambda each: len(each.embeddings))[len(seeds) // 2]
    mean_cepstrum = np.mean([each.mean_cepstrum for each in seeds], axis=0)
    for _ in range(2):
        paths = [each.best_path() for each in warps(model, template, phrases)]
        dry = _aligned(phrases, paths)
        said = lower_band(model, dry)
        states = _on_sphere(_mean(said))
        template = Template(
            states, np.maximum(said.confidences.mean(axis=0) + 0.1, 1), mean_cepstrum
        )
    wet = _aligned(reverberant or phrases, paths)
    states = _states(model, said, lower_band(model, wet))
    above, upper = upper_band(model, dry), None
    confidences = above.confidences.mean(axis=0)
    if np.average(confidences, weights=template.confidences) >= _LEAST_UPPER:
        upper = np.column_stack([_states(model, above, upper_band(model, wet)), confidences])
    length = np.average(np.linalg.norm(_mean(said), axis=1), weights=template.confidences)
    agreement = (len(phrases) * length**2 - 1) / (len(phrases) - 1) if phrases[1:] else 1
    clarity = np.mean([take.clarity / 100 for take in takes] or [1])
    traits = Traits(*1000 * np.r_[agreement, clarity])
    return Template(states, template.confidences, mean_cepstrum, upper=upper), traits


def without_tail(template: Template) -> Template:
    """A phrase's last 80 ms say little, and a unit that does not wait for them opens that soon."""
    end = max(len(template.embeddings) - _TAIL, 2)
    return replace(
        template,
        embeddings=template.embeddings[:end],
        confidences=template.confidences[:end],
        upper=None if template.upper is None else template.upper[:end],
    )


def _aligned(phrases: Sequence[Floats], paths: Sequence) -> Floats:
    """By take and state, the frame that entered it."""
    return np.array([phrase[path] for phrase, path in zip(phrases, paths, strict=True)])


def _mean(takes: Band, weights: Floats | float = 1) -> Floats:
    """Of the embeddings, each of length 1."""
    shares = (weights * (takes.confidences + 0.1))[..., None]
    return np.sum(shares * takes.embeddings, axis=0) / shares.sum(axis=0) / network.RADIUS


def _states(model: Model, dry: Band, wet: Band) -> Floats:
    both = Band(*map(np.concatenate, zip(dry, wet, strict=True)))
    means = _mean(both, np.repeat([1, model.reverb_weight], len(dry.embeddings))[:, None])
    return RADIUS * means / np.sqrt(np.linalg.norm(means, axis=1, keepdims=True) + 1e-9)


def _seed(model: Model, phrase: Floats) -> Template:
    """A template of one take: its most confident frames."""
    embeddings, confidences, _, cepstra = split(model, phrase)
    confidences = np.rint(confidences)  # so that floats choose the frames that fixed point does
    count = np.clip(np.count_nonzero(confidences >= _SPEECH_CONFIDENCE), 2, MOST_STATES)
    kept = np.sort(np.argsort(-confidences, kind="stable")[:count])
    mean_cepstrum = 2 * confidences @ cepstra / (confidences.sum() + 1)
    return Template(_on_sphere(embeddings[kept]), np.maximum(confidences[kept], 1), mean_cepstrum)


def _on_sphere(embeddings: Floats) -> Floats:
    return RADIUS * embeddings / (np.linalg.norm(embeddings, axis=1, keepdims=True) + 1e-9)
