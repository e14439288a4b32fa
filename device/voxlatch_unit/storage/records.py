"""The versioned, checksummed wrapper around everything that a unit acts on."""

import struct
from binascii import crc32

from ..compat import RADIO, TYPE_CHECKING

if TYPE_CHECKING:
    Bytes = bytes | bytearray | memoryview

# Each kind of record has a version of its own. Raising one needs a way to read the last.
VERSIONS = {
    "pairing": 1,
    "settings": 1,
    "roster": 1,
    "timetable": 1,
    "tries": 1,
    "uses": 1,
    "history": 1,
    "osdp": 1,
    "reference": 1,
    "adaptation": 1,
}
if RADIO:
    VERSIONS["wifi"] = 1
OF_A_VOICE = ("reference", "adaptation")  # each of the others is the file of its name
HEADER_SIZE = 12
_HEADER = "<2sHII"  # magic, version, the body's size and CRC-32
_MAGIC = b"VL"


class RecordError(Exception):
    """A record cannot be used. The argument is the reason, as the log gives it."""


def pieces(kind: str, *parts: "Bytes") -> list:
    """The record of those parts, as pieces to write in turn, which spares the unit a copy."""
    size = checksum = 0
    for part in parts:
        size += len(part)
        checksum = crc32(part, checksum)
    header = struct.pack(_HEADER, _MAGIC, VERSIONS[kind], size, checksum)
    return [header] + list(parts) + [bytes(-size % 4)]


def seal(kind: str, *parts: "Bytes") -> bytes:
    return b"".join(pieces(kind, *parts))


def parse(data: "Bytes") -> tuple[int, memoryview]:
    """The version and body of the record that the data begins with."""
    if len(data) < HEADER_SIZE:
        raise RecordError("damaged")
    magic, version, size, checksum = struct.unpack_from(_HEADER, data)
    if magic != _MAGIC or not version or size > len(data) - HEADER_SIZE:
        raise RecordError("damaged")
    body = memoryview(data)[HEADER_SIZE : HEADER_SIZE + size]
    if crc32(body) != checksum:
        raise RecordError("damaged")
    return version, body


def unseal(kind: str, data: "Bytes") -> memoryview:
    """The body, if the record is of today's version."""
    version, body = parse(data)
    if version != VERSIONS[kind]:
        raise RecordError("newer-format" if version > VERSIONS[kind] else "older-format")
    return body


def stated_extent(header: "Bytes") -> int:
    """The size of the whole record that this header begins."""
    return HEADER_SIZE + (struct.unpack_from(_HEADER, header)[2] + 3 & ~3)


def extent(body: memoryview) -> int:
    """The size of the whole record. It is padded, so that one after it is aligned too."""
    return HEADER_SIZE + (len(body) + 3 & ~3)
