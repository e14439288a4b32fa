"""Writes model files and references, which voxlatch_unit.speech.model reads."""

import json
import struct
import zlib
from functools import lru_cache
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxlatch_unit.speech import model as formats
from voxlatch_unit.speech.model import Model

from ..errors import VoxlatchError
from ..methods import METHODS


def model_file(method: str) -> bytes:
    if method not in METHODS:
        raise VoxlatchError(f"There is no method {method!r}: choose {' or '.join(METHODS)}.")
    return resources.files(__package__).joinpath(f"{method}.model").read_bytes()


@lru_cache(maxsize=8)
def load(model: bytes) -> Model:
    return Model(model)


@lru_cache(maxsize=8)
def settings(model: bytes) -> dict[str, Any]:
    """All of a model's settings, with those that only enrolment uses. Do not change them."""
    size = struct.unpack_from(formats.MODEL_HEADER, model)[-1]
    return json.loads(model[struct.calcsize(formats.MODEL_HEADER) :][:size])


@lru_cache(maxsize=8)
def matrices(model: Model) -> list[NDArray[np.float64]]:
    """The lower network's two and the upper's two, as whole numbers."""
    hidden, upper, inputs = map(
        len, (model.hidden_biases, model.upper_hidden_biases, model.input_means)
    )
    shapes = [(hidden, inputs), (len(model.output_biases), hidden)]
    shapes += [(upper, 2 * inputs), (len(model.upper_output_biases), upper)]
    parts = np.split(np.asarray(model.weights) - 128.0, np.cumsum(np.prod(shapes, axis=1)))
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=False)]


def pack_model(values: dict[str, Any], weights: bytes | memoryview = b"") -> bytes:
    text = json.dumps(values, separators=(",", ":")).encode()
    body = text + b" " * (-len(text) % 4)  # the chip faults on a load that is not aligned
    header = formats.MODEL_MAGIC, formats.MODEL_VERSION, zlib.crc32(body + weights), len(body)
    return struct.pack(formats.MODEL_HEADER, *header) + body + weights


def reference_header(model: Model, threshold: int, frames: int) -> bytes:
    start = formats.REFERENCE_MAGIC, formats.REFERENCE_VERSION, model.checksum
    return struct.pack(formats.REFERENCE_HEADER, *start, threshold, frames, model.features)
