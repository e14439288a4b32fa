"""A file's bytes as sound, through FFmpeg: whole, within limits, or not at all.

FFmpeg plays what there is of a file that ends early, so that is checked here.
"""

import io
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from ..errors import VoxlatchError
from . import lengths

LEAST_RATE, MOST_RATE = 6000, 384_000
MOST_CHANNELS = 8
_KEPT_RATE = 16_000  # a higher one comes down to this piece by piece, which bounds the memory
_PLACEHOLDER = 2**27  # a header that claims this many samples was written before it could know

# Nothing else is opened: not a playlist, which would name other files.
_FORMATS = "aac,aiff,amr,asf,au,caf,flac,ircam,matroska,mov,mp3,nistsphere,ogg,voc,w64,wav,wv"
# Files with no header, by the endings that telephone exchanges give them: the format and rate.
_HEADERLESS = {
    **dict.fromkeys((".ulaw", ".ul", ".mulaw", ".mu", ".ulw", ".pcmu"), ("mulaw", 8000)),
    **dict.fromkeys((".alaw", ".al", ".alw", ".pcma"), ("alaw", 8000)),
    **dict.fromkeys((".sln", ".slin"), ("s16le", 8000)),
    **{f".sln{khz}": ("s16le", 1000 * khz) for khz in (12, 16, 24, 32, 48, 96, 192)},
    ".sln44": ("s16le", 44100),
    ".gsm": ("gsm", 8000),
    ".g722": ("g722", 16000),
}
_HEADERS = (b"RIFF", b"FORM", b".snd", b"OggS", b"fLaC")
_AMR_PAUSE = {
    "amrnb": 8,
    "amrwb": 9,
}  # frames of this type and above are pauses, which FFmpeg refuses

av.logging.set_level(av.logging.ERROR)  # the only way that FFmpeg tells of a cut WebM
av.logging.set_skip_repeated(False)


def decode(data: bytes, name: str, max_seconds: float) -> tuple[NDArray[np.float32], int]:
    """The sound, a row a channel, and its rate, which is 16 kHz at most."""
    how = _how_to_open(data, name)
    try:
        data = lengths.filled_in(data)
        with av.logging.Capture() as complaints, _open(data, name, how) as container:
            frames = _frames(container, _stated_seconds(data, how))
            sound, rate = _gather(frames, name, max_seconds)
        if data.startswith(b"OggS"):
            lengths.check_ogg(data)
        if any("ended prematurely" in text for *_, text in complaints):
            raise EOFError
    except (av.FFmpegError, EOFError, OSError, ValueError) as error:
        raise VoxlatchError(f"{name} ends early or is damaged: copy or record it again.") from error
    return sound, rate


def _open(data: bytes, name: str, how: dict[str, Any]) -> InputContainer:
    with suppress(av.FFmpegError, OSError, ValueError):
        container = av.open(io.BytesIO(data), "r", **how)
        tracks = [bool(stream.codec_context) for stream in container.streams.audio]
        if tracks == [True]:
            return container
        container.close()
        if len(tracks) > 1:
            raise VoxlatchError(f"{name} has several sound tracks: save the speaker's alone.")
    raise VoxlatchError(
        f"{name} is not a recording that can be read, or is only part of one: "
        "save it as WAV, FLAC, MP3, M4A or Ogg."
    )


def _how_to_open(data: bytes, name: str) -> dict[str, Any]:
    if data.startswith(b"RIFX"):  # FFmpeg would swap its bytes, and give noise
        raise VoxlatchError(f"{name} is a big-endian WAV: save it as an ordinary one.")
    ending = "" if data.startswith(_HEADERS) else PurePath(name).suffix.lower()
    if ending in (".raw", ".pcm"):
        raise VoxlatchError(
            f"{name} does not say its rate or coding: save it as WAV or, if it is 8 kHz, "
            "end its name in .sln (16-bit), .ulaw or .alaw."
        )
    if ending in _HEADERLESS:
        kind, rate = _HEADERLESS[ending]
        return {"format": kind, "container_options": {"sample_rate": str(rate)}}
    return {"container_options": {"format_whitelist": _FORMATS}, "metadata_errors": "ignore"}


def _stated_seconds(data: bytes, how: dict[str, Any]) -> float:
    """The length in the header, or 0. Given a pipe, FFmpeg cannot guess one from the size."""
    pipe: Any = SimpleNamespace(read=io.BytesIO(data).read)
    with suppress(av.FFmpegError, IndexError), av.open(pipe, "r", **how) as container:
        stream = container.streams.audio[0]
        seconds = float((stream.duration or 0) * (stream.time_base or 0))
        if seconds * stream.rate * stream.channels < _PLACEHOLDER:
            return seconds
    return 0


def _frames(container: InputContainer, stated: float) -> Iterator[av.AudioFrame]:
    """Raises EOFError if they stop short of the length stated, or within a frame."""
    stream = container.streams.audio[0]
    stream.codec_context.thread_count = 1  # so that what it logs is captured
    codec = stream.codec_context.codec
    exact = codec.name.startswith("pcm_") or not codec.lossy
    seconds, leeway = 0.0, 0.001
    for packet in container.demux(stream):
        data = bytes(packet)
        try:
            is_pause = data and data[0] >> 3 & 15 >= _AMR_PAUSE.get(codec.name, 16)
            frames = [_silence(stream.rate)] if is_pause else packet.decode()
        except av.InvalidDataError:
            if packet.is_corrupt or not stated or not -0.001 < seconds - stated < leeway:
                raise
            continue  # padding or a tag, after all the sound
        for frame in frames:
            if codec.canonical_name == "mp3":
                lengths.check_mp3(data, frame.rate)
            seconds += frame.samples / frame.rate
            if not exact:  # its stated length may count the encoder's priming
                leeway = max(leeway, 3 * frame.samples / frame.rate)
            yield frame
    if stated - seconds > leeway:
        raise EOFError


def _silence(rate: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(np.zeros((1, rate // 50), np.float32), "fltp", "mono")
    frame.rate = rate
    return frame


def _gather(
    frames: Iterator[av.AudioFrame], name: str, max_seconds: float
) -> tuple[NDArray[np.float32], int]:
    pieces: list[av.AudioFrame] = []
    resampler, seconds = None, 0.0
    for frame in frames:
        if resampler is None:
            channels, rate = frame.layout.nb_channels, min(frame.rate, _KEPT_RATE)
            if not LEAST_RATE <= frame.rate <= MOST_RATE:
                raise VoxlatchError(f"{name} is sampled at {frame.rate} Hz: use 8 to 384 kHz.")
            if channels > MOST_CHANNELS:
                raise VoxlatchError(
                    f"{name} has {channels} channels, and {MOST_CHANNELS} is the most: "
                    "save the speaker's alone."
                )
            resampler = av.AudioResampler("flt", rate=rate)
        seconds += frame.samples / frame.rate
        if seconds > max_seconds + 1e-6:
            raise VoxlatchError(
                f"{name} is over {max_seconds:g} seconds long: cut it to the phrase."
            )
        frame.pts = None
        pieces += resampler.resample(frame)
    pieces += resampler.resample(None) if resampler else []
    if not pieces:
        raise VoxlatchError(f"{name} is empty: record it again.")
    sound = np.hstack([piece.to_ndarray() for piece in pieces]).reshape(-1, channels).T
    if not np.isfinite(sound).all():
        raise ValueError("a sample is no number")
    return sound.astype(np.float32, copy=False), rate
