"""Files from real encoders: whole, never finished, cut short, and past the limits."""

import io
import random
import struct
import subprocess
import tracemalloc
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
import soundfile
from scipy.signal import correlate

from tests import voices
from tools.bad_recordings import encode
from voxlatch import audio
from voxlatch.errors import VoxlatchError

CLEAN = voices.demo("customer-1") // 2

CODECS = {
    "wav": "pcm_s16le",
    "w64": "pcm_s24le",
    "aiff": "pcm_s16be",
    "caf": "pcm_s16be",
    "au": "pcm_s16be",
    "flac": "flac",
    "mp3": "libmp3lame",
    "ogg": "libopus",
    "webm": "libopus",
    "adts": "aac",
    "ipod": "aac",
}
PLAIN = [kind for kind, codec in CODECS.items() if codec.startswith("pcm")]
FILES = [(kind, piped) for kind in CODECS for piped in (False, True) if kind != "ipod" or not piped]


@cache
def encoded(kind, piped=False):
    return encode(CLEAN / 32768, kind, CODECS[kind], piped=piped)


def saved(sound, rate, **how):
    file = io.BytesIO()
    soundfile.write(file, sound, rate, **how)
    return file.getvalue()


def read(data, name="take"):
    file = io.BytesIO(data)
    file.name = name
    return audio.read(file)


def is_whole(samples):
    """Whether it has all of the clean sound, perhaps between an encoder's padding."""
    heard, clean = samples.astype(float), CLEAN.astype(float)
    similarity = correlate(heard, clean).max() / np.linalg.norm(heard) / np.linalg.norm(clean)
    return similarity > 0.8 and -8 <= len(heard) - len(clean) < 800


@pytest.mark.parametrize(("kind", "piped"), FILES)
def test_a_file_is_read_whole_whether_or_not_it_states_its_length(kind, piped):
    assert is_whole(read(encoded(kind, piped)))


@pytest.mark.parametrize("kind", ["wav", "flac", "mp3", "ogg", "adts"])
def test_a_tag_at_the_end_is_not_sound(kind):
    assert np.array_equal(read(encoded(kind) + b"TAG".ljust(128, b"x")), read(encoded(kind)))


@pytest.mark.parametrize("size", [0, 4096, 0x7FFF_F000, 0xFFFF_FFFF])
def test_a_wav_whose_length_was_never_brought_up_to_date_is_read_whole(size):
    data = bytearray(saved(CLEAN, 8000, format="WAV"))
    struct.pack_into("<I", data, 4, min(size + 36, 0xFFFF_FFFF))
    struct.pack_into("<I", data, 40, size)
    assert np.array_equal(read(bytes(data)), CLEAN)


def test_a_chunk_after_the_sound_is_not_sound():
    data = saved(CLEAN, 8000, format="WAV") + b"iXML" + struct.pack("<I", 900) + b"x" * 900
    assert np.array_equal(read(data), CLEAN)


@pytest.mark.parametrize(
    ("kind", "piped"), [file for file in FILES if file[0] not in PLAIN or not file[1]]
)
def test_a_file_that_ends_early_is_refused(kind, piped):
    """Bare samples with no stated length are left out: nothing shows that those were cut."""
    data = encoded(kind, piped)
    for share in (0.3, 0.6, 0.9):
        with pytest.raises(VoxlatchError, match=r"ends early|only part"):
            read(data[: int(share * len(data))])


def without_end_mark(ogg):
    last = ogg.rindex(b"OggS")
    page, checksum = bytearray(ogg[last:]), 0
    assert page[5] & 4
    page[5] &= ~4
    page[22:26] = bytes(4)
    for byte in page:
        checksum ^= byte << 24
        for _ in range(8):
            checksum = checksum << 1 ^ (0x1_04C1_1DB7 if checksum >> 31 else 0)
    struct.pack_into("<I", page, 22, checksum)
    return ogg[:last] + page


@pytest.mark.parametrize("codec", ["OPUS", "VORBIS"])
def test_an_ogg_file_needs_no_end_mark_but_must_end_on_a_whole_page(codec):
    data = without_end_mark(saved(CLEAN, 8000, format="OGG", subtype=codec))
    assert is_whole(read(data))
    last = data.rindex(b"OggS")
    for end in (last + 1, last + 4, last + 5, last + 27, last + 28, len(data) - 1):
        with pytest.raises(VoxlatchError, match="ends early"):
            read(data[:end])


@pytest.mark.parametrize(
    ("name", "coding"),
    [("a.ulaw", "ULAW"), ("a.ALAW", "ALAW"), ("a.sln", "PCM_16"), ("a.gsm", "GSM610")],
)
def test_an_exchanges_file_is_known_by_its_name_unless_it_has_a_header(name, coding):
    assert is_whole(read(saved(CLEAN, 8000, format="RAW", subtype=coding), name))
    assert is_whole(read(saved(CLEAN, 8000, format="WAV", subtype=coding), name))


@pytest.mark.parametrize(
    ("name", "kind", "codec"), [("a.sln16", "s16le", "pcm_s16le"), ("a.g722", "g722", "g722")]
)
def test_so_is_a_wideband_one(name, kind, codec):
    assert is_whole(read(encode(CLEAN / 32768, kind, codec, 16000), name))


def test_amr_is_read_with_the_pauses_that_a_phone_leaves_out(program):
    wav = saved(np.pad(CLEAN, 8000), 8000, format="WAV")
    command = [program("sox"), "-t", "wav", "-", "-t", "amr-nb", "-C", "7", "-"]
    data = subprocess.run(command, input=wav, capture_output=True, check=True).stdout
    assert b"\x7c" * 7 in data  # frames with no data
    assert is_whole(read(data)[8000:-8000])
    with pytest.raises(VoxlatchError, match="ends early"):
        read(data[: len(data) // 2])


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.raw", CLEAN.tobytes(), "does not say its rate"),
        ("a.wav", CLEAN.tobytes(), "not a recording"),
        ("a.ulaw", b"", "empty"),
        ("a.wav", saved(CLEAN, 8000, format="WAV", endian="BIG"), "big-endian"),
        ("a.ogg", saved(np.zeros((800, 255)), 8000, format="OGG"), "255 channels"),
        ("a.wav", saved(np.zeros(99), 768_000, format="WAV"), "768000 Hz"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named_with_its_cause(name, data, words):
    with pytest.raises(VoxlatchError, match=f"{name}.* {words}"):
        read(data, name)


def test_a_playlist_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("take.wav", CLEAN, 8000)
    with pytest.raises(VoxlatchError, match="not a recording"):
        read(b"ffconcat version 1.0\nfile take.wav\n")


def test_a_huge_file_is_refused(monkeypatch):
    monkeypatch.setattr(audio, "MOST_MEGABYTES", 1)
    with pytest.raises(VoxlatchError, match="over 1 MB"):
        read(bytes(3_000_000))


def test_a_high_rate_is_never_held_whole():
    sound = np.zeros((2 * 384_000, 8), np.int16)
    data = saved(sound, 384_000, format="FLAC")
    tracemalloc.start()
    samples = read(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(samples) == 16000 and peak < sound.nbytes / 2


@pytest.mark.parametrize("kind", CODECS)
def test_damage_gives_samples_or_a_sentence(kind, capfd):
    chance = random.Random(1)
    for _ in range(15):
        data = bytearray(encoded(kind))
        for _ in range(4):
            data[chance.randrange(chance.choice([100, len(data)]))] = chance.randrange(256)
        with suppress(VoxlatchError):
            assert read(bytes(data)).dtype == np.int16
    assert capfd.readouterr().err == ""
