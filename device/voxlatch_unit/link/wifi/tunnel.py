"""What crosses the network, for both ends: a handshake, then records that carry the link's frames.

docs/wifi.md has the bytes. Nothing is skipped or mended: one bad record ends the connection.
"""

import struct

from ...mac import Mac
from ...storage.pairing import LABEL_SIZE
from ..frames import LINE_LIMIT, Cipher
from .noise import KEY_SIZE, TAG_SIZE

MAGIC = b"VXL1"
CHALLENGE_SIZE = 20  # the magic, and random bytes that keep a recorded call from being replayed
CALL_SIZE = LABEL_SIZE + KEY_SIZE + TAG_SIZE
ANSWER_SIZE = 2 * KEY_SIZE + TAG_SIZE  # its payload is the secret of the records
SEARCH = b"VXL?"  # broadcast, with the name of a secret of the site, whose service sends it back

UNIT, SERVICE = b"unit", b"service"
PING = 1  # from the service: send a record
NEWS = 2  # from the unit: its log or its door has changed
WINDOW = 3  # records that a unit may send before the service confirms any
TICKS = 1 << 30  # at which a unit's milliseconds wrap

_HEADER = "<IHbB"  # the unit's ticks, records taken so far, the signal in dBm, flags
_HEADER_SIZE = 8
_MOST_SEALED = LINE_LIMIT + 64


def shared_key(pairing_key: Mac) -> bytes:
    return pairing_key.of(b"network")


class Tunnel:
    def __init__(self, secret: bytes, ours: bytes, theirs: bytes) -> None:
        self._sealer, self._opener = Cipher(Mac(secret).of(ours)), Cipher(Mac(secret).of(theirs))
        self._unread = bytearray()
        self._sent = self._taken = self._told = self._confirmed = 0

    def unconfirmed(self) -> int:
        """How many of our records the other end has yet to confirm."""
        return (self._sent - self._confirmed) & 0xFFFF

    def owed(self) -> int:
        """How many of theirs we have yet to confirm, which any record does."""
        return self._taken - self._told

    def seal(self, ticks: int, signal: int, flags: int, data: bytes) -> bytes:
        header = struct.pack(_HEADER, ticks, self._taken & 0xFFFF, signal, flags)
        sealed = self._sealer.seal(struct.pack("<Q", self._sent), header, data)
        self._sent, self._told = self._sent + 1, self._taken
        return struct.pack("<H", len(sealed)) + sealed

    def feed(self, data: bytes) -> list[tuple[int, int, int, bytes]]:
        """Each whole record, as `seal` was given it. Raises ValueError unless it is the next."""
        records = []
        self._unread.extend(data)
        while len(self._unread) >= 2:
            end = 2 + struct.unpack_from("<H", self._unread)[0]
            if end > _MOST_SEALED:
                raise ValueError
            if end > len(self._unread):
                break
            text, count = self._unread[2:end], struct.pack("<Q", self._taken)
            if not self._opener.open(count, text) or len(text) < _HEADER_SIZE:
                raise ValueError
            self._unread, self._taken = self._unread[end:], self._taken + 1
            ticks, self._confirmed, signal, flags = struct.unpack_from(_HEADER, text)
            records.append((ticks, signal, flags, bytes(text[_HEADER_SIZE:])))
        return records
