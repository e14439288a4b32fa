"""The wire format, for both ends.

A frame is a line: `~`, base64, newline. So it holds no Ctrl-C, claims no length, and the next
one is found after any garbage.

A unit's free heap lies in small pieces, so few copies of a frame may be alive at once.
"""

import json
import os
import struct
from binascii import a2b_base64, b2a_base64, crc32

from .. import aes
from ..compat import TYPE_CHECKING
from ..mac import Mac, same

if TYPE_CHECKING:
    from typing import Iterator  # noqa: UP035

# Every release's frames begin with this, or no host could update another release's unit. A change
# to the link adds kinds of frame or requests, and raises PROTOCOL, which `describe` reports.
FRAMING = 1
PROTOCOL = 5
ENCRYPTS_FROM = 3  # that protocol
DATA_LIMIT = 1024  # bytes of file or audio in a frame
LINE_LIMIT = 2048
NONCE_SIZE = 16
_HEADER = "<BBI"  # framing, kind, counter
_HEADER_SIZE = 6
_TAG_SIZE = 16
_SENT_PIECE = 180  # whole groups of base64, as the header is, that fit the USB's queue
_KEPT_PIECE = 128  # at least, or a line that comes a byte at a time would fill the heap

# Before there is a session, so not authenticated:
HELLO = 1  # the host's nonce
WELCOME = 2  # the host's nonce, the unit's, the state of the pairing, its label
PAIR = 3  # label and key, in the clear; only 0.1.0 takes it
NO_SESSION = 4
ASK_KEY = 8  # only an unpaired unit answers
PUBLIC_KEY = 9
SEALED_PAIR = 10  # label and key, sealed to that public key
# In a session:
REQUEST = 5
PART = 6  # sent on the way to a reply, such as audio
REPLY = 7
ENCRYPTED = 8  # is added to those three kinds


class Frame:
    def __init__(self, kind: int, counter: int, payload: bytes, framing: int = FRAMING) -> None:
        self.framing = framing
        self.kind = kind
        self.counter = counter
        self.payload = payload

    def header(self) -> bytes:
        return struct.pack(_HEADER, self.framing, self.kind, self.counter)

    def pieces(self) -> "Iterator[bytes]":
        """The frame's encoded line, in small pieces."""
        header, payload = self.header(), self.payload
        opening = b"~" + b2a_base64(header, newline=False)
        last = len(payload) - len(payload) % _SENT_PIECE
        for start in range(0, last, _SENT_PIECE):
            yield opening + b2a_base64(payload[start : start + _SENT_PIECE], newline=False)
            opening = b""
        check = struct.pack("<I", crc32(payload, crc32(header)))
        yield opening + b2a_base64(payload[last:] + check)

    def line(self) -> bytes:
        return b"".join(self.pieces())


def _decoded(pieces: list[bytes]) -> bytes:
    text = b"".join(pieces)
    pieces.clear()
    try:
        return a2b_base64(text)
    except ValueError:
        return b""


def _parse(raw: bytes) -> Frame | None:
    body = memoryview(raw)[:-4]
    if len(body) < _HEADER_SIZE or raw[-4:] != struct.pack("<I", crc32(body)):
        return None
    framing, kind, counter = struct.unpack_from(_HEADER, raw)
    return Frame(kind, counter, raw[_HEADER_SIZE:-4], framing)


class Reader:
    """Finds the valid frames in any stream of bytes, in bounded memory."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []  # of the line so far
        self._room = 0  # for more of it; none outside a line

    def feed(self, data: bytes) -> list[Frame]:
        frames = []
        start = 0
        while (end := data.find(b"\n", start)) >= 0:
            self._keep(data, start, end)
            if frame := _parse(_decoded(self._pieces)):
                frames.append(frame)
            self._room, start = 0, end + 1
        self._keep(data, start, len(data))
        return frames

    def _keep(self, data: bytes, start: int, end: int) -> None:
        pieces, mark = self._pieces, data.rfind(b"~", start, end)
        if mark >= 0:
            pieces.clear()
            self._room, start = LINE_LIMIT, mark + 1
        self._room = max(self._room - (end - start), 0)
        if not self._room:
            pieces.clear()
        elif pieces and len(pieces[-1]) < _KEPT_PIECE:
            pieces[-1] += data[start:end]
        else:
            pieces.append(data[start:end])


class Cipher:
    """AES_128_CBC_HMAC_SHA_256 of RFC 7518, section 5.2: both its parts are MicroPython's own."""

    def __init__(self, key: bytes) -> None:
        self._mac, self._key = Mac(key[:16]), key[16:]

    def _tag(self, header: bytes, iv: bytes, hidden: "bytes | memoryview") -> bytes:
        return self._mac.of(header, iv, hidden, struct.pack(">II", 0, 8 * len(header)))[:_TAG_SIZE]

    def seal(self, header: bytes, *parts: bytes, iv: bytes = b"") -> bytes:
        """The IV, ciphertext and tag. Parts and replies share a counter, so the IV is random."""
        iv = iv or os.urandom(aes.BLOCK)
        spare = aes.BLOCK - sum(map(len, parts)) % aes.BLOCK
        hidden = aes.encrypt(self._key, b"".join(parts + (bytes([spare]) * spare,)), iv)
        return b"".join((iv, hidden, self._tag(header, iv, hidden)))

    def open(self, header: bytes, payload: bytes) -> bytes | None:
        iv, hidden = payload[: aes.BLOCK], memoryview(payload)[aes.BLOCK : -_TAG_SIZE]
        if not same(payload[-_TAG_SIZE:], self._tag(header, iv, hidden)):
            return None
        text = aes.decrypt(self._key, hidden, iv)
        return text[: -text[-1]]


class Signer:
    """Authenticates, but does not encrypt. It is the only kind that 0.1.0 has."""

    def __init__(self, key: bytes) -> None:
        self._mac = Mac(key)

    def seal(self, header: bytes, *parts: bytes) -> bytes:
        text = b"".join(parts)
        return text + self._mac.of(header, text)[:_TAG_SIZE]

    def open(self, header: bytes, payload: bytes) -> bytes | None:
        text = payload[:-_TAG_SIZE]
        return text if same(payload, self.seal(header, text)) else None


class Session:
    """Seals and opens messages, under a key that both ends' nonces make new.

    A message is a dictionary for JSON, except that its `data` is bytes.
    """

    def __init__(self, pairing_key: Mac, nonces: bytes, encrypted: bool = True) -> None:
        self.encrypted = encrypted
        if encrypted:  # the key is from HKDF-Expand, RFC 5869
            self._guard: Cipher | Signer = Cipher(pairing_key.of(b"encrypt", nonces, b"\1"))
        else:
            self._guard = Signer(pairing_key.of(b"session", nonces))

    def kind(self, signed_kind: int) -> int:
        return signed_kind + ENCRYPTED * self.encrypted

    def seal(self, kind: int, counter: int, message: dict) -> Frame:
        fields = {name: value for name, value in message.items() if name != "data"}
        text = json.dumps(fields).encode() + b"\n"
        frame = Frame(self.kind(kind), counter, b"")
        frame.payload = self._guard.seal(frame.header(), text, message.get("data", b""))
        return frame

    def open(self, frame: Frame) -> dict | None:
        """The frame's message, if the other end sealed it."""
        text = self._guard.open(frame.header(), frame.payload)
        if text is None:
            return None
        fields, data = text.split(b"\n", 1)
        message = json.loads(fields)
        message["data"] = data
        return message
