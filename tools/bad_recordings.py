"""Measure how often a recording as people really have it gets the clean one's decision.

    python -m tools.bad_recordings SET_FOLDER [METHOD]

The folder holds PHRASE/SPEAKER/TAKE. Each speaker enrols with five clean takes. Every later take
is spoilt in each way, and tried against its own speaker and one other.
"""

import argparse
import io
import struct
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import av
import numpy as np
import soundfile
from scipy.signal import resample

from voxlatch import audio, speech
from voxlatch.speech.phrase import Floats
from voxlatch_unit import RATE


def _save(
    path: Path, sound: Floats, rate: int = RATE, kind: str = "WAV", coding: str = "PCM_16"
) -> None:
    sound = resample(sound, round(len(sound) * rate / RATE))
    soundfile.write(path, sound / max(1, np.abs(sound).max()), rate, coding, format=kind)


def encode(sound: Floats, kind: str, codec: str, rate: int = 48000, piped: bool = False) -> bytes:
    """As FFmpeg saves it. If `piped`, it cannot go back to write the length."""
    file = io.BytesIO()
    target: Any = SimpleNamespace(write=file.write) if piped else file
    layout = "mono" if sound.ndim == 1 else "stereo"
    frame = av.AudioFrame.from_ndarray(sound.astype(np.float32).reshape(1, -1), "flt", layout)
    frame.rate, frame.pts = RATE, 0  # with no time, some lengths end in two packets of one time
    with av.open(target, "w", kind) as container:
        options = {"abr": "1"} if codec == "libmp3lame" else {}  # a variable bit rate
        stream: Any = container.add_stream(codec, rate, options, layout=layout, bit_rate=64000)
        container.mux(stream.encode(frame) + stream.encode(None))
    return file.getvalue()


def _encoded(path: Path, sound: Floats, kind: str, codec: str, piped: bool = False) -> None:
    path.write_bytes(encode(sound, kind, codec, piped=piped))


def _piped(path: Path, sound: Floats) -> None:
    """A program that writes to a pipe cannot go back to fill in the lengths."""
    _save(path, sound, 16000)
    data = bytearray(path.read_bytes())
    for field in (4, data.index(b"data") + 4):
        struct.pack_into("<I", data, field, 0xFFFF_FFFF)
    path.write_bytes(data)


def _one_sided(path: Path, sound: Floats) -> None:
    hiss = np.random.default_rng(0).normal(0, 1e-4, len(sound))
    _save(path, np.column_stack([hiss, sound]), 44100)


def _late(path: Path, sound: Floats, hiss: float) -> None:
    _save(path, np.concatenate([np.random.default_rng(0).normal(0, hiss, 10 * RATE + 37), sound]))


FORMS: dict[str, Callable[[Path, Floats], None]] = {
    "11.025 kHz": partial(_save, rate=11025),
    "44.1 kHz, 24 bit, extensible": partial(_save, rate=44100, kind="WAVEX", coding="PCM_24"),
    "48 kHz, float": partial(_save, rate=48000, coding="FLOAT"),
    "96 kHz, 32 bit": partial(_save, rate=96000, coding="PCM_32"),
    "8 bit": partial(_save, coding="PCM_U8"),
    "mu-law": partial(_save, coding="ULAW"),
    "FLAC": partial(_save, rate=22050, kind="FLAC"),
    "Ogg Vorbis": partial(_save, rate=16000, kind="OGG", coding="VORBIS"),
    "MP3": partial(_save, rate=44100, kind="MP3", coding="MPEG_LAYER_III"),
    "M4A": partial(_encoded, kind="ipod", codec="aac"),
    "piped WebM": partial(_encoded, kind="webm", codec="libopus", piped=True),
    "piped MP3": partial(_encoded, kind="mp3", codec="libmp3lame", piped=True),
    "piped WAV": _piped,
    "one-sided stereo": _one_sided,
    "DC offset": lambda path, sound: _save(path, 0.75 * sound + 0.2),
    "20 dB quieter": lambda path, sound: _save(path, sound / 10),
    "10 s of silence first": partial(_late, hiss=0),
    "10 s of hiss first": partial(_late, hiss=3e-4),
}


def spoil(form: str, samples: audio.Samples) -> audio.Samples:
    """The recording, saved in this form and read back."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "Zoë 的 take")
        FORMS[form](path, samples / 32768)
        return audio.read(path)


def _agreement(model: bytes, speakers: list[list[audio.Samples]]) -> tuple[Counter[str], int]:
    """For speakers of one phrase: the decisions that each form leaves alone, of how many."""
    method = speech.method_of(model)
    references = [method.enrol([*map(method.analyse, takes[:5])]).reference for takes in speakers]
    same: Counter[str] = Counter()
    trials = 0
    for index, takes in enumerate(speakers):
        for samples in takes[5:]:
            versions = [samples, *(spoil(form, samples) for form in FORMS)]
            analysed = [method.analyse(version) for version in versions]
            for reference in (references[index], references[index - 1]):
                clean, *spoilt = (d.accepted for d in method.score(reference, analysed))
                same.update(form for form, got in zip(FORMS, spoilt, strict=True) if got == clean)
                trials += 1
    return same, trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("method", nargs="?", default="default", choices=speech.METHODS)
    arguments = parser.parse_args()
    same: Counter[str] = Counter()
    trials = 0
    for phrase in sorted(arguments.folder.iterdir()):
        speakers = [[audio.read(t) for t in sorted(s.iterdir())] for s in sorted(phrase.iterdir())]
        enrolled = [takes for takes in speakers if len(takes) > 5]
        more, count = _agreement(speech.model_file(arguments.method), enrolled)
        same += more
        trials += count
    for form in FORMS:
        print(f"{form:<30} {same[form] / trials:.1%} of {trials}")


if __name__ == "__main__":
    main()
