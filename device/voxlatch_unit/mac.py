"""HMAC-SHA256, which MicroPython lacks."""

from hashlib import sha256


class Mac:
    def __init__(self, key: bytes) -> None:
        """The key is at most 64 bytes."""
        block = key + bytes(64 - len(key))
        self._inner_pad = bytes(byte ^ 0x36 for byte in block)
        self._outer_pad = bytes(byte ^ 0x5C for byte in block)

    def of(self, *parts: "bytes | bytearray | memoryview") -> bytes:
        inner = sha256(self._inner_pad)
        for part in parts:
            inner.update(part)
        return sha256(self._outer_pad + inner.digest()).digest()


def same(first: "bytes | bytearray", second: "bytes | bytearray") -> bool:
    """Whether two secrets are equal, in a time that does not tell where they differ."""
    return sha256(first).digest() == sha256(second).digest()
