"""The wire format, for both ends.

A frame is a line: `~`, base64, newline. So it holds no Ctrl-C, claims no length, and the next
one is found after any garbage.

A unit's free heap lies in small pieces, and its collector keeps whatever a stale word on the stack
points to. So a frame is never copied: it is decoded, decrypted and trimmed in one bytearray.
"""

# MicroPython's stubs allow only `bytes` where it takes any buffer.
# mypy: disable-error-code="arg-type"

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
    def __init__(
        self, kind: int, counter: int, payload: "bytes | bytearray", framing: int = FRAMING
    ) -> None:
        self.framing = framing
        self.kind = kind
        self.counter = counter
        self.payload = payload

    def header(self) -> bytes:
        return struct.pack(_HEADER, self.framing, self.kind, self.counter)

    def pieces(self) -> "Iterator[bytes]":
        """The frame's encoded line, in small pieces."""
        header, payload = self.header(), memoryview(self.payload)
        opening = b"~" + b2a_base64(header, newline=False)
        last = len(payload) - len(payload) % _SENT_PIECE
        for start in range(0, last, _SENT_PIECE):
            yield opening + b2a_base64(payload[start : start + _SENT_PIECE], newline=False)
            opening = b""
        check = struct.pack("<I", crc32(payload, crc32(header)))
        yield opening + b2a_base64(bytes(payload[last:]) + check)

    def line(self) -> bytes:
        return b"".join(self.pieces())


def _parse(raw: bytearray) -> Frame | None:
    check, raw[-4:] = raw[-4:], b""
    if len(raw) < _HEADER_SIZE or check != struct.pack("<I", crc32(raw)):
        return None
    framing, kind, counter = struct.unpack_from(_HEADER, raw)
    raw[:_HEADER_SIZE] = b""
    return Frame(kind, counter, raw, framing)


class Reader:
    """Finds the valid frames in any stream of bytes, in bounded memory."""

    def __init__(self) -> None:
        self._raw: bytearray | None = None  # the line so far; None outside a line
        self._rest = b""  # of a group of four characters

    def feed(self, data: bytes) -> list[Frame]:
        frames = []
        start = 0
        while (end := data.find(b"\n", start)) >= 0:
            self._decode(data, start, end)
            if self._raw and (frame := _parse(self._raw)):
                frames.append(frame)
            self._raw, start = None, end + 1
        self._decode(data, start, len(data))
        return frames

    def _decode(self, data: bytes, start: int, end: int) -> None:
        mark = data.rfind(b"~", start, end)
        if mark >= 0:
            self._raw, self._rest, start = bytearray(), b"", mark + 1
        raw, self._raw = self._raw, None
        if raw is None or len(raw) * 4 // 3 + len(self._rest) + end - start >= LINE_LIMIT:
            return
        text = self._rest + data[start:end]
        whole = len(text) & ~3
        try:
            raw.extend(a2b_base64(text[:whole]))
        except (ValueError, MemoryError):  # either way the line is lost, and is sent again
            return
        self._raw, self._rest = raw, text[whole:]


class Cipher:
    """AES_128_CBC_HMAC_SHA_256 of RFC 7518, section 5.2: both its parts are MicroPython's own."""

    def __init__(self, key: bytes) -> None:
        self._mac, self._key = Mac(key[:16]), key[16:]

    def _tag(self, header: bytes, iv: bytes, hidden: memoryview) -> bytes:
        return self._mac.of(header, iv, hidden, struct.pack(">II", 0, 8 * len(header)))[:_TAG_SIZE]

    def seal(self, header: bytes, *parts: bytes, iv: bytes = b"") -> bytearray:
        """The IV, ciphertext and tag. Parts and replies share a counter, so the IV is random."""
        iv = iv or os.urandom(aes.BLOCK)
        spare = aes.BLOCK - sum(map(len, parts)) % aes.BLOCK
        pieces = (iv,) + parts + (bytes([spare]) * spare, bytes(_TAG_SIZE))
        sealed = bytearray().join(pieces)
        hidden = memoryview(sealed)[aes.BLOCK : -_TAG_SIZE]
        aes.encrypt_in_place(self._key, hidden, iv)
        sealed[-_TAG_SIZE:] = self._tag(header, iv, hidden)
        return sealed

    def open(self, header: bytes, payload: bytearray) -> bool:
        """Turn the payload into its text, if it is authentic."""
        iv, hidden = bytes(payload[: aes.BLOCK]), memoryview(payload)[aes.BLOCK : -_TAG_SIZE]
        if not same(payload[-_TAG_SIZE:], self._tag(header, iv, hidden)):
            return False
        aes.decrypt_in_place(self._key, hidden, iv)
        spare = hidden[-1]
        del hidden  # CPython shortens no bytearray that has a view
        payload[-spare - _TAG_SIZE :] = b""
        payload[: aes.BLOCK] = b""
        return True


class Signer:
    """Authenticates, but does not encrypt. It is the only kind that 0.1.0 has."""

    def __init__(self, key: bytes) -> None:
        self._mac = Mac(key)

    def seal(self, header: bytes, *parts: "bytes | bytearray") -> bytearray:
        return bytearray().join(parts + (self._mac.of(header, *parts)[:_TAG_SIZE],))

    def open(self, header: bytes, payload: bytearray) -> bool:
        if not same(payload, self.seal(header, payload[:-_TAG_SIZE])):
            return False
        payload[-_TAG_SIZE:] = b""
        return True


class Session:
    """Seals and opens messages, under a key that both ends' nonces make new.

    A message is a dictionary for JSON, except that its `data` is binary.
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
        """The message of a frame that was read, if the other end sealed it. That uses it up."""
        text = frame.payload
        assert isinstance(text, bytearray)
        if not self._guard.open(frame.header(), text):
            return None
        size = text.index(b"\n") + 1
        message = json.loads(bytes(text[:size]))
        text[:size] = b""
        message["data"] = text
        return message
