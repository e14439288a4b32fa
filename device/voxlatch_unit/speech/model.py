"""The model file, which describes the pipeline, and the start of a customer's reference."""

import json
import struct
from array import array
from binascii import crc32

from .. import BLOCK
from ..compat import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Callable  # noqa: UP035

STRICTNESS = ("relaxed", "normal", "strict")

MODEL_MAGIC = b"VXM"
MODEL_VERSION = 3
MODEL_HEADER = "<3sBII"  # magic, version, CRC-32 of all after the header, bytes of JSON

REFERENCE_MAGIC = b"VXR"
REFERENCE_VERSION = 1
REFERENCE_HEADER = "<3sBIiHH"  # magic, version, the model's CRC-32, threshold, frames, their width

# The settings that kernels read, and the type of their items.
_TABLES = {
    "window": "i",
    "level_weights": "B",
    "pitch_filter": "i",
    "pitch_window": "H",
    "pitch_boost": "H",
    "pitch_knots": "H",
    "input_means": "i",
    "input_gains": "i",
    "hidden_biases": "i",
    "output_biases": "i",
    "upper_means": "i",
    "upper_gains": "i",
    "upper_hidden_biases": "i",
    "upper_output_biases": "i",
}


def _header(data: "bytes | bytearray | memoryview", form: str, magic: bytes, version: int) -> tuple:
    if len(data) < struct.calcsize(form) or bytes(data[:3]) != magic:
        raise ValueError("damaged")
    if data[3] != version:
        raise ValueError("of another version")
    return struct.unpack_from(form, data)[2:]


class Model:
    """A header, settings in JSON, then any weights.

    Raises ValueError if the file is damaged or of another version.
    """

    method: str
    emphasis: int  # Q6, below 1
    window: array  # Q11, below 1
    hop: int  # samples from one cepstrum to the next; divides a block
    order: int  # of the predictor, 2 to 16
    white_bits: int  # lag 0 grows by 2^-this, 16 at most
    level_weights: array  # Q8, of the first lags
    gates: list[int]  # the endpointer's, in quarter decibels
    overtime: int  # blocks for which to go on listening once the sound is too long for a phrase
    cepstra: int
    features: int  # bytes in a frame of a template
    margins: list[int]  # on the threshold, by strictness
    lowest_pass: int  # no threshold is lower, whatever the strictness and the earlier tries
    near_miss: int  # a try that fails by less than this helps the next, and one by more hinders it

    # The default method's
    pitch_filter: array  # Q12; magnitudes sum below 1
    pitch_window: array  # Q11
    pitch_boost: array  # Q8: undoes the window, by lag
    pitch_knots: array  # Q8 periods, rising
    input_means: array  # Q10
    input_gains: array  # Q12, below 2^18
    hidden_biases: array
    output_biases: array
    upper_means: array  # the same four, for the upper band
    upper_gains: array
    upper_hidden_biases: array
    upper_output_biases: array
    cue_limits: list[list[int]]  # each cue's least and most
    cue_weights: list[int]  # Q8
    upper_weights: list[int]  # the same, for the evidence that the upper band adds
    upper_bias: int
    completeness: list[int]  # that the phrase is whole: a bias, and Q8 weights of score and gap
    recognised: int  # a score that only the phrase itself reaches, whoever says it
    clear_margin: int  # on the threshold, to learn from a try
    reverb_weight: float  # in a template, of a take's reverberated copy against the take

    # The 1980 method's
    pause_kept: int  # blocks, at each side of a pause
    mean_share: int  # Q8, of the mean that is subtracted
    polynomials: list[list[int]]  # Q12 taps: the slope's, then perhaps the curvature's
    reach: int  # of those, at each side
    parameters: int  # the cepstra, and as many again for each polynomial
    band: int  # Q8 share of the phrase that a path may stray
    end_tolerance: int  # frames that a path may skip at each end

    def __init__(
        self, data: "bytes | bytearray", hold: "Callable[[memoryview], memoryview] | None" = None
    ) -> None:
        """`hold` makes the lasting copy of the weights, aligned to words, in place of the heap."""
        self.checksum, size = _header(data, MODEL_HEADER, MODEL_MAGIC, MODEL_VERSION)
        body = memoryview(data)[struct.calcsize(MODEL_HEADER) :]
        if crc32(body) != self.checksum:
            raise ValueError("damaged")
        for name, value in json.loads(bytes(body[:size])).items():
            if name != "enrolment":  # which is for the host
                setattr(self, name, array(_TABLES[name], value) if name in _TABLES else value)
        self.frames_per_block = BLOCK // self.hop
        weights = body[size:]  # a view would keep the JSON too
        self.weights = hold(weights) if hold else memoryview(bytearray(weights))


def reference_header(model: Model, data: "bytes | memoryview", rest: str = "") -> tuple:
    """The threshold, the number of frames, and the method's own fields, whose format is `rest`."""
    fields = _header(data, REFERENCE_HEADER + rest, REFERENCE_MAGIC, REFERENCE_VERSION)
    if fields[0] != model.checksum:
        raise ValueError("for another model")
    if fields[2] < 2 or fields[3] != model.features:
        raise ValueError("damaged")
    return fields[1:3] + fields[4:]
