"""A customer's reference, and the adaptation in which the unit follows their voice.

A template is its frames, which are the warp's states, and then its mean cepstrum. A frame is an
embedding around 128, then a confidence. Wideband takes add as many frames for the upper band.
"""

import struct
from binascii import crc32

from .inputs import CEPSTRA
from .model import REFERENCE_HEADER, Model, reference_header
from .upper_band import UPPER_WIDTH

MOST_STATES = 80
RADIUS = 127  # the longest embedding
FIELDS = "i"  # what every score starts from
ADAPTATION_HEADER = "<I"  # the enrolled template's CRC-32


class Reference:
    """A view of both. Raises ValueError unless the reference is whole and for the model.

    An adaptation of any other template is ignored.
    """

    def __init__(
        self, model: Model, data: "bytes | memoryview", adaptation: "bytes | memoryview"
    ) -> None:
        self.threshold, self.states, self.bias = reference_header(model, data, FIELDS)
        self.enrolled = memoryview(data)[struct.calcsize(REFERENCE_HEADER + FIELDS) :]
        self.upper_at = self.states * model.features + CEPSTRA
        upper = len(self.enrolled) - self.upper_at
        self.wideband = upper > 0
        if upper != self.wideband * self.states * UPPER_WIDTH or self.states > MOST_STATES:
            raise ValueError("damaged")
        self.checksum = crc32(self.enrolled)
        self.template = self.enrolled
        skip = struct.calcsize(ADAPTATION_HEADER)
        whole = len(adaptation) == skip + len(self.enrolled)
        if whole and struct.unpack_from(ADAPTATION_HEADER, adaptation)[0] == self.checksum:
            self.template = memoryview(adaptation)[skip:]
