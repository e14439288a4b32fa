"""Frozen test vectors: what each stage of the unit's code gives for a few fixed sounds."""

import json
from base64 import b64decode
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxlatch_unit.speech import STRICTNESS, Verifier
from voxlatch_unit.speech.probe import Probe

from .. import audio
from ..audio import Samples, bands
from .models import load

Results = dict[str, Any]  # each stage's checksum, and the score

FILE = Path(__file__).with_name("vectors.json")


def demo_take(name: str) -> Samples:
    return audio.read(FILE.parent.with_name("demo_voices") / f"{name}.flac")


def sounds() -> dict[str, Samples]:
    """Made with integers alone, so that they are the same everywhere."""
    take, times = demo_take("customer-6").astype(np.int64), np.arange(1200)
    squares = [np.where(times // half % 2, 32767, -32768) for half in (80, 16, 4, 2, 1)]
    hiss, rails = times**3 * 40503 % 65521 - 32768, np.repeat([32767, -32768], 600)
    quiet = np.tile(hiss >> 13, 3)
    made: dict[str, NDArray] = {
        "customer": take,
        "impostor": demo_take("impostor-1"),
        "clipped": 24 * take + 9000,
        "full scale": np.concatenate([quiet, *squares, hiss, rails, *squares, hiss, quiet]),
    }
    narrow = {name: sound.clip(-32768, 32767).astype(np.int16) for name, sound in made.items()}
    return narrow | {"wideband": widened(narrow["customer"])}


def widened(take: Samples) -> Samples:
    """With its own sound, 12 dB down, for an upper band."""
    return bands.paired(take, take >> 2)


def frozen(method: str) -> tuple[bytes, dict[str, Results]]:
    """The reference that the sounds are scored against, and the results for each."""
    stored = json.loads(FILE.read_bytes())[method]
    return b64decode(stored["reference"]), stored["results"]


def trace(
    model: bytes, reference: bytes, samples: Samples, strictness: str = "normal"
) -> list[Results]:
    """After each block, of the unit's own code, run here."""
    verifier, so_far = Verifier(load(model)), []
    probe = Probe(verifier)
    verifier.begin(reference, b"", STRICTNESS.index(strictness))
    for block, upper in audio.blocks(samples):
        finished = probe.hear(block, upper)
        so_far.append(probe.checksums | {"score": verifier.verdict().score})
        if finished:
            break
    return so_far


def results(model: bytes, reference: bytes, samples: Samples) -> Results:
    return trace(model, reference, samples)[-1]


def differing(expected: Results, found: Results) -> list[str]:
    """The stages, in the order that a sound goes through them."""
    return [stage for stage, value in expected.items() if found.get(stage) != value]
