"""OSDP's packets: start, address, size (2), control, any security block, code, data, check."""

from ..compat import const, micropython, ptr8

MOST_BYTES = const(128)  # the least that the standard lets a reader take
_FEWEST_BYTES = const(7)
_START = b"S"
_BROADCAST = const(0x7F)
_FROM_READER = const(0x80)
_SEQUENCE = const(3)
_HAS_CRC = const(4)
_HAS_SECURITY = const(8)


@micropython.viper
def _crc(data: ptr8, size: int) -> int:
    """CRC-16/AUG-CCITT: polynomial 0x1021, from 0x1D0F."""
    crc = 0x1D0F
    for i in range(size):
        x = crc >> 8 ^ data[i]
        x ^= x >> 4
        crc = (crc << 8 ^ x << 12 ^ x << 5 ^ x) & 0xFFFF
    return crc


def _check_size(packet: bytes) -> int:
    return 2 if packet[4] & _HAS_CRC else 1


def checked(packet: bytes) -> bytes:
    """With the CRC or the checksum that its header promises."""
    if packet[4] & _HAS_CRC:
        return packet + _crc(packet, len(packet)).to_bytes(2, "little")  # type: ignore[arg-type]
    return packet + bytes([-sum(packet) & 0xFF])


def split(packet: bytes) -> tuple[bytes, bytes]:
    """Its header with any security block, and the rest up to its check."""
    end = 5 + max(packet[5], 2) if packet[4] & _HAS_SECURITY else 5
    return packet[:end], packet[end : -_check_size(packet)]


def reply_header(command: bytes, security: bytes, size: int) -> bytes:
    """For a reply that has `size` bytes between this and its check."""
    control = command[4] & (_HAS_CRC | _SEQUENCE) | (_HAS_SECURITY if security else 0)
    size += 5 + len(security) + _check_size(command)
    return _START + bytes([command[1] | _FROM_READER, size, 0, control]) + security


class Receiver:
    """Tries every start byte, so that noise or a packet cut short hides no command after it."""

    def __init__(self, address: int) -> None:
        self._addresses = address, _BROADCAST
        self._unread = b""

    def feed(self, data: bytes) -> bytes:
        """The last valid command for us, if any: the panel has given up on those before it."""
        heard, command, used = self._unread + data, b"", 0
        at = heard.find(_START)
        while 0 <= at <= len(heard) - _FEWEST_BYTES:
            size = heard[at + 2] | heard[at + 3] << 8
            if heard[at + 1] in self._addresses and _FEWEST_BYTES <= size <= MOST_BYTES:
                packet = heard[at : at + size]
                if len(packet) == size and packet == checked(packet[: -_check_size(packet)]):
                    command, used = packet, at + size
            at = heard.find(_START, max(at + 1, used))
        self._unread = heard[max(used, len(heard) - MOST_BYTES) :]
        return command
