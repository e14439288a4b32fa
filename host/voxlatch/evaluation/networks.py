"""Today's transmission systems. Each takes and gives 8 kHz samples."""

import ctypes
import io
import zlib
from ctypes.util import find_library
from functools import cache

import av
import numpy as np

from voxlatch_unit import RATE

from .. import audio
from ..audio import Samples
from ..errors import VoxlatchError

PACKET = RATE // 50  # samples in 20 ms, and in a frame of AMR
AMR_MODE = 7  # 12.2 kbit/s
OPUS_BIT_RATE = 12_000
LOST_SHARE = 0.05
MEAN_BURST = 2  # packets
_AMR_DELAY = 40  # samples
_PERIODS = range(40, 121)  # of the pitch, in samples
_FADED_AFTER = 3 * PACKET


def transcode(samples: Samples, container: str, codec: str, bit_rate: int) -> Samples:
    """Through one of FFmpeg's coders, and back."""
    file = io.BytesIO()
    frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
    frame.sample_rate = RATE
    with av.open(file, "w", container) as output:
        stream = output.add_stream(codec, RATE, layout="mono", bit_rate=bit_rate)
        assert isinstance(stream, av.AudioStream)
        output.mux(stream.encode(frame) + stream.encode(None))
    return audio.read(io.BytesIO(file.getvalue()), len(samples) / RATE + 1)


def opus(samples: Samples) -> Samples:
    """As in a call over the internet."""
    padded = np.pad(samples, (0, 2 * PACKET))
    return transcode(padded, "ogg", "libopus", OPUS_BIT_RATE)[: len(samples)]


def amr(samples: Samples) -> Samples:
    """As in a mobile call."""
    library, coded = amr_library(), ctypes.create_string_buffer(32)
    frames = np.pad(samples, (0, -len(samples) % PACKET + PACKET)).reshape(-1, PACKET)
    encoder = ctypes.c_void_p(library.Encoder_Interface_init(0))
    decoder = ctypes.c_void_p(library.Decoder_Interface_init())
    for frame in frames:
        library.Encoder_Interface_Encode(encoder, AMR_MODE, frame.ctypes, coded, 0)
        library.Decoder_Interface_Decode(decoder, coded, frame.ctypes, 0)
    library.Encoder_Interface_exit(encoder)
    library.Decoder_Interface_exit(decoder)
    return frames.ravel()[_AMR_DELAY:][: len(samples)]


@cache
def amr_library() -> ctypes.CDLL:
    """PyAV's FFmpeg decodes AMR, but cannot encode it."""
    if not (name := find_library("opencore-amrnb")):
        raise VoxlatchError(
            "The amr channel needs the opencore-amr library: install it, as libopencore-amrnb0 "
            "on Debian or opencore-amr with Homebrew."
        )
    library = ctypes.CDLL(name)
    library.Encoder_Interface_init.restype = ctypes.c_void_p
    library.Decoder_Interface_init.restype = ctypes.c_void_p
    return library


def lose_packets(samples: Samples) -> Samples:
    """In bursts, as in Gilbert's model. The receiver repeats the last period, and fades it out."""
    random, heard = np.random.default_rng(zlib.crc32(samples.tobytes())), samples.copy()
    begins, goes_on = LOST_SHARE / (1 - LOST_SHARE) / MEAN_BURST, 1 - 1 / MEAN_BURST
    lost_since = None
    for start in range(2 * PACKET, len(heard), PACKET):
        if random.random() >= (begins if lost_since is None else goes_on):
            lost_since = None
            continue
        lost_since = lost_since or start
        ages = np.arange(start, min(start + PACKET, len(heard))) - lost_since
        period = _last_period(heard[:lost_since])
        heard[lost_since + ages] = period[ages % len(period)] * (1 - ages / _FADED_AFTER).clip(0)
    return heard


def _last_period(past: Samples) -> Samples:
    latest = past[-PACKET:].astype(float)

    def fit(period: int) -> float:
        earlier = past[-PACKET - period : -period].astype(float)
        return latest @ earlier / (np.linalg.norm(earlier) + 1)

    return past[-max(_PERIODS, key=fit) :]
