"""Secure Channel's keys, cryptograms, cipher and MAC."""

from .. import aes
from ..compat import const
from ..mac import same

DEFAULT_KEY = b"0123456789:;<=>?"
MAC_SIZE = const(4)
_BLOCK = const(16)


def _padded(data: bytes) -> bytes:
    return data + b"\x80" + bytes(~len(data) % _BLOCK)


class Session:
    """Each MAC goes on from the last, whichever end made that, and gives the cipher its IV."""

    def __init__(self, key: bytes, panel_random: bytes, own_random: bytes) -> None:
        seed = panel_random[:6] + bytes(8)
        self._cipher_key = aes.encrypt(key, b"\1\x82" + seed)
        self._mac_key = aes.encrypt(key, b"\1\1" + seed)
        self._last_block_key = aes.encrypt(key, b"\1\2" + seed)
        self.cryptogram = aes.encrypt(self._cipher_key, panel_random + own_random)
        self._panel_cryptogram = aes.encrypt(self._cipher_key, own_random + panel_random)
        self.on_default_key = key == DEFAULT_KEY
        self.mac = b""  # until the panel has shown that it has the key

    def confirm(self, cryptogram: bytes) -> bool:
        """Only once: to start the MACs again would let the session be played back."""
        if self.mac or not same(cryptogram, self._panel_cryptogram):
            return False
        self.mac = aes.encrypt(self._last_block_key, aes.encrypt(self._mac_key, cryptogram))
        return True

    def sign(self, packet: bytes) -> bytes:
        if len(packet) % _BLOCK:
            packet = _padded(packet)
        if len(packet) > _BLOCK:
            self.mac = aes.encrypt(self._mac_key, packet[:-_BLOCK], self.mac)[-_BLOCK:]
        self.mac = aes.encrypt(self._last_block_key, packet[-_BLOCK:], self.mac)
        return self.mac[:MAC_SIZE]

    def encrypt(self, data: bytes) -> bytes:
        return aes.encrypt(self._cipher_key, _padded(data), bytes(b ^ 0xFF for b in self.mac))

    def open(self, header: bytes, body: bytes, encrypted: bool) -> bytes:
        """A command's code and data. Nothing if it is invalid, which must end the session."""
        last, signed = self.mac, body[:-MAC_SIZE]
        if not (last and same(body[-MAC_SIZE:], self.sign(header + signed))):
            return b""
        if not encrypted or len(signed) == 1:
            return signed
        if len(signed) % _BLOCK != 1:
            return b""
        iv = bytes(b ^ 0xFF for b in last)
        data = aes.decrypt(self._cipher_key, signed[1:], iv).rstrip(b"\0")
        return signed[:1] + data[:-1] if data.endswith(b"\x80") else b""
