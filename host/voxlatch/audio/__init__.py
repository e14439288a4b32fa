"""Recordings, as the unit would hear them: one channel of 16 bits, at 8 kHz or in two bands."""

import io
from array import array
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from os import PathLike, fspath
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from voxlatch_unit import BLOCK, RATE, WIDE_RATE
from voxlatch_unit.speech.endpointer import GIVE_UP

from ..errors import VoxlatchError, expect
from . import bands, stereo
from .bands import WIDEBAND, Samples

Source = str | PathLike[str] | BinaryIO
Recording = Samples | Source

MOST_MEGABYTES = 256
_FAINTEST_UPPER = 2  # counts RMS: resampling, dither and rounding leave less
_UPPER_FROM = 4500  # Hz: a resampler's images of 8 kHz sound lie under this
_TAIL_BLOCKS = GIVE_UP + 4  # the analysis window and filter hold sound a little longer


def read(
    path: Source, max_seconds: float = 60, channel: int | None = None, wideband: bool = False
) -> Samples:
    """Read a file. If its channels hold different speech, `channel` must name one, from 1.

    With `wideband`, any sound from 4 to 8 kHz is kept too.
    """
    expect(channel, int | None, "A channel", "a number, from 1")
    heard = channels(path, max_seconds, wideband)
    if channel is not None:
        if not 1 <= channel <= len(heard):
            raise VoxlatchError(
                f"{_name(path)} has no channel {channel}: give one from 1 to {len(heard)}."
            )
        return heard[channel - 1]
    voices = stereo.voices([*map(bands.lower, heard)]) if len(heard) > 1 else [0]
    if len(voices) > 1:
        numbers = [str(index + 1) for index in sorted(voices)]
        raise VoxlatchError(
            f"{_name(path)} has different speech on channels {' and '.join(numbers)}: name the "
            f"speaker's with --channel {' or '.join(numbers)}, or save it alone."
        )
    return heard[voices[0]]


def channels(path: Source, max_seconds: float = 60, wideband: bool = False) -> list[Samples]:
    """Each channel of a file."""
    from .decoding import decode

    expect(max_seconds, int | float, "max_seconds", "a number")
    sound, rate = decode(_contents(path), _name(path), max_seconds)
    return [_to_samples(channel.astype(np.float64), rate, wideband) for channel in sound]


def write(file: Source, samples: Samples) -> None:
    """As WAV."""
    import soundfile

    soundfile.write(file, *bands.to_pcm(samples), format="WAV")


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
        return read(given, wideband=True)
    if getattr(given, "dtype", None) == WIDEBAND and given.ndim == 1:
        return given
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


def _to_samples(voice: NDArray[np.float64], rate: int, wideband: bool) -> Samples:
    """A file with nothing in its upper band is narrowband, whatever its rate."""
    if wideband and rate > RATE and _has_upper_band(wide := _at(WIDE_RATE, voice, rate)):
        return bands.split(wide)
    return _at(RATE, voice, rate)


def _at(wanted: int, voice: NDArray[np.float64], rate: int) -> NDArray[np.int16]:
    if rate != wanted:
        voice = resample(voice, rate, wanted)
    voice = voice / max(1.0, np.abs(voice).max())  # floats and resampled peaks can pass full scale
    return np.clip(np.rint(voice * 32768), -32768, 32767).astype(np.int16)


def resample(voice: NDArray[np.float64], rate: int, wanted: int) -> NDArray[np.float64]:
    """Flat to the edge of the band: the usual filters' droop there would move the cepstra."""
    offset = voice.mean()
    whole_seconds = len(voice) // rate + 2  # an exact ratio, and room for the transform's wrap
    spaced = np.zeros(whole_seconds * rate)
    spaced[: len(voice)] = voice - offset
    length = -(-len(voice) * wanted // rate)
    return stretch(spaced, whole_seconds * wanted)[:length] + offset


def stretch(sound: NDArray[Any], length: int) -> NDArray[np.float64]:
    """Resample one period of a sound to that length, by cutting or padding its spectrum."""
    shorter = min(len(sound), length)
    spectrum = np.fft.rfft(sound)[: shorter // 2 + 1]
    if shorter % 2 == 0 and length != len(sound):  # the Nyquist bin has no mirror image
        spectrum[-1] *= 2 if length < len(sound) else 0.5
    return np.fft.irfft(spectrum, length) * (length / len(sound))


def _has_upper_band(sound: NDArray[np.int16]) -> bool:
    """In more than a few blocks, since a click or a cut has every frequency."""
    size = 2 * BLOCK
    window = np.hanning(size)
    frames = sound[: len(sound) // size * size].reshape(-1, size) * window
    spectra = np.fft.rfft(frames)[:, _UPPER_FROM * size // WIDE_RATE :]
    powers = 2 * np.sum(np.abs(spectra) ** 2, axis=1) / (size * window @ window)
    return int(np.count_nonzero(powers > _FAINTEST_UPPER**2)) > 4


def padded(samples: Samples) -> Samples:
    """Whole blocks: the recording, then silence for as long as a verdict can take.

    The silence holds the last sample's value, so that an offset does not end in a click.
    """
    tail = np.zeros(-len(samples) % BLOCK + _TAIL_BLOCKS * BLOCK, samples.dtype)
    tail[:] = samples[-1] if len(samples) else 0
    return np.concatenate([samples, tail])


def blocks(samples: Samples) -> Iterator[tuple[array, array | None]]:
    """The padded recording, a block of each band at a time."""
    for block in padded(samples).reshape(-1, BLOCK):
        high = bands.upper(block)
        yield _shorts(bands.lower(block)), None if high is None else _shorts(high)


def _shorts(block: Samples) -> array:
    return array("h", block.tobytes())
