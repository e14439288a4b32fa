"""Recordings, as the unit would hear them: 8 kHz, one channel, 16 bits."""

import io
from array import array
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from os import PathLike, fspath
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from voxlatch_unit import BLOCK, RATE
from voxlatch_unit.speech.endpointer import GIVE_UP

from ..errors import VoxlatchError, expect
from . import stereo

Samples = NDArray[np.int16]
Source = str | PathLike[str] | BinaryIO
Recording = Samples | Source

MOST_MEGABYTES = 256
_TAIL_BLOCKS = GIVE_UP + 4  # the analysis window and filter hold sound a little longer


def read(path: Source, max_seconds: float = 60, channel: int | None = None) -> Samples:
    """Read a file. If its channels hold different speech, `channel` must name one, from 1."""
    expect(channel, int | None, "A channel", "a number, from 1")
    heard = channels(path, max_seconds)
    if channel is not None:
        if not 1 <= channel <= len(heard):
            raise VoxlatchError(
                f"{_name(path)} has no channel {channel}: give one from 1 to {len(heard)}."
            )
        return heard[channel - 1]
    voices = stereo.voices(heard) if len(heard) > 1 else [0]
    if len(voices) > 1:
        numbers = [str(index + 1) for index in sorted(voices)]
        raise VoxlatchError(
            f"{_name(path)} has different speech on channels {' and '.join(numbers)}: name the "
            f"speaker's with --channel {' or '.join(numbers)}, or save it alone."
        )
    return heard[voices[0]]


def channels(path: Source, max_seconds: float = 60) -> list[Samples]:
    """Each channel of a file."""
    from .decoding import decode

    expect(max_seconds, int | float, "max_seconds", "a number")
    sound, rate = decode(_contents(path), _name(path), max_seconds)
    return [_to_samples(channel.astype(np.float64), rate) for channel in sound]


def _is_source(thing: object) -> bool:
    return isinstance(thing, str | PathLike) or hasattr(thing, "read")


def _name(path: Any) -> str:
    name = fspath(path) if isinstance(path, str | PathLike) else getattr(path, "name", None)
    return name if isinstance(name, str) else "The recording"


def _contents(path: Any) -> bytes:
    if not _is_source(path) or isinstance(path, io.TextIOBase):
        raise VoxlatchError("A recording is read from a path or a binary file: give one of those.")
    data = io.BytesIO()
    try:
        with open(path, "rb") if isinstance(path, str | PathLike) else nullcontext(path) as file:
            while data.tell() <= MOST_MEGABYTES * 10**6 and (piece := file.read(2**20)):
                data.write(piece)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise VoxlatchError(f"Cannot read {_name(path)} ({cause}): check the name.") from error
    if data.tell() > MOST_MEGABYTES * 10**6:
        raise VoxlatchError(f"{_name(path)} is over {MOST_MEGABYTES} MB: cut it to the phrase.")
    if not data.tell():
        raise VoxlatchError(f"{_name(path)} is empty: record it again.")
    return data.getvalue()


def as_samples(recording: Recording) -> Samples:
    """What a program gave as a recording: samples are checked, and a path or a file is read."""
    given: Any = recording
    if _is_source(given):
        return read(given)
    if isinstance(given, list | tuple) and all(isinstance(value, int) for value in given):
        given = np.array(given)
    samples = np.asarray(given if isinstance(given, np.ndarray | array) else None)
    # Floats are not scaled and taken: they seldom are at 8 kHz, and nothing here could tell.
    if samples.ndim == 1 and samples.dtype.kind == "i":
        narrowed = samples.astype(np.int16, copy=False)
        if np.array_equal(narrowed, samples):
            return narrowed
    raise VoxlatchError(
        "A recording is one channel of 16-bit integers at 8 kHz: "
        "give what `audio.read` returns, or the file's path."
    )


def as_takes(recordings: Iterable[Recording] | Recording) -> list[Samples]:
    """The same for several recordings, or for one by itself."""
    given: Any = recordings
    several = isinstance(given, Iterable) and getattr(given, "ndim", 2) != 1
    return [as_samples(one) for one in (given if several and not _is_source(given) else [given])]


def _to_samples(voice: NDArray[np.float64], rate: int) -> Samples:
    if rate != RATE:
        voice = _resample(voice, rate)
    voice /= max(1.0, np.abs(voice).max())  # floats and resampled peaks can pass full scale
    return np.clip(np.rint(voice * 32768), -32768, 32767).astype(np.int16)


def _resample(voice: NDArray[np.float64], rate: int) -> NDArray[np.float64]:
    """Flat to the edge of the band: the usual filters' droop there would move the cepstra."""
    from scipy.signal import resample

    offset = voice.mean()
    whole_seconds = len(voice) // rate + 2  # an exact ratio, and room for the transform's wrap
    spaced = np.zeros(whole_seconds * rate)
    spaced[: len(voice)] = voice - offset
    return resample(spaced, whole_seconds * RATE)[: -(-len(voice) * RATE // rate)] + offset


def padded(samples: Samples) -> Samples:
    """Whole blocks: the recording, then silence for as long as a verdict can take.

    The silence holds the last sample's value, so that an offset does not end in a click.
    """
    tail = -len(samples) % BLOCK + _TAIL_BLOCKS * BLOCK
    return np.concatenate([samples, np.full(tail, samples[-1] if len(samples) else 0, np.int16)])


def blocks(samples: Samples) -> Iterator[array]:
    """The padded recording, a block at a time."""
    for block in padded(samples).reshape(-1, BLOCK):
        yield array("h", block.tobytes())
