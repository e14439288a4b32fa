"""The receiving end of HPKE (RFC 9180): base mode, X25519, HKDF-SHA256 and AES-128-GCM.

It is how a pairing key reaches the unit, and is imported only then. Large integers take a time
that depends on their values, which is why a private key serves for one message.
"""

import os
from hashlib import sha256

from .. import aes
from ..compat import TYPE_CHECKING
from ..mac import Mac, same

if TYPE_CHECKING:
    from typing import Iterator  # noqa: UP035

INFO = b"voxlatch pairing"
_POINT_SIZE = 32
BASE_POINT = b"\x09" + bytes(31)
_KEM = b"KEM\0\x20"
_SUITE = b"HPKE\0\x20\0\x01\0\x01"


def x25519(scalar: bytes, point: bytes) -> bytes:
    return max(ladder(scalar, point))


def ladder(scalar: bytes, point: bytes) -> "Iterator[bytes]":
    """The Montgomery ladder of RFC 7748, section 5. Each step yields nothing, but the last."""
    prime = (1 << 255) - 19
    u = int.from_bytes(point, "little") % (1 << 255)
    clamped = bytes([scalar[0] & 248]) + scalar[1:31] + bytes([scalar[31] | 64])
    rungs = [(1, 0), (u, 1)]
    for place in range(254, -1, -1):
        bit = clamped[place >> 3] >> (place & 7) & 1
        (x2, z2), (x3, z3) = rungs[bit], rungs[1 - bit]
        a, b = x2 + z2, x2 - z2
        da, cb = (x3 - z3) * a % prime, (x3 + z3) * b % prime
        aa, bb = a * a % prime, b * b % prime
        e, plus, minus = aa - bb, da + cb, da - cb
        rungs[bit] = aa * bb % prime, e * (aa + 121665 * e) % prime
        rungs[1 - bit] = plus * plus % prime, minus * minus % prime * u % prime
        yield b""
    x, z = rungs[0]
    # x / z is x * z ** (prime - 2). No OSDP reply could go out during one long call of pow().
    for place in range(255):
        if place not in (2, 4):  # the exponent's only zeros
            x = x * z % prime
        z = z * z % prime
        yield b""
    yield x.to_bytes(_POINT_SIZE, "little")


def _extract(suite: bytes, salt: bytes, label: bytes, material: bytes) -> bytes:
    return Mac(salt).of(b"HPKE-v1", suite, label, material)


def _expand(suite: bytes, key: bytes, label: bytes, info: bytes, size: int) -> bytes:
    return Mac(key).of(bytes([0, size]), b"HPKE-v1", suite, label, info, b"\1")[:size]


def _ghash(key: int, *parts: bytes) -> int:
    """NIST SP 800-38D, section 6.4, with each part padded to whole blocks."""
    total = 0
    for part in parts:
        for start in range(0, len(part), aes.BLOCK):
            block = (part[start:] + bytes(aes.BLOCK))[: aes.BLOCK]
            factor, power, total = total ^ int.from_bytes(block, "big"), key, 0
            for place in range(127, -1, -1):
                total ^= power * (factor >> place & 1)
                power = power >> 1 ^ (power & 1) * 0xE1 << 120
    return total


def gcm(key: bytes, nonce: bytes, associated: bytes, text: bytes) -> tuple[bytes, bytes]:
    """The text through the cipher, which works both ways, and the tag of it as a ciphertext."""
    counters = range(1, 3 + len(text) // aes.BLOCK)
    pad = b"".join(aes.encrypt(key, nonce + count.to_bytes(4, "big")) for count in counters)
    sizes = (8 * len(associated) << 64 | 8 * len(text)).to_bytes(aes.BLOCK, "big")
    hash_key = int.from_bytes(aes.encrypt(key, bytes(aes.BLOCK)), "big")
    hashed = _ghash(hash_key, associated, text, sizes).to_bytes(aes.BLOCK, "big")
    opened = bytes(a ^ b for a, b in zip(hashed + text, pad))
    return opened[aes.BLOCK :], opened[: aes.BLOCK]


def open_gcm(key: bytes, nonce: bytes, associated: bytes, sealed: bytes) -> bytes | None:
    text, tag = gcm(key, nonce, associated, sealed[: -aes.BLOCK])
    return text if same(tag, sealed[-aes.BLOCK :]) else None


def random_key() -> bytes:
    """The Pico SDK stirs one bit from the ring oscillator into every eight random bytes."""
    hashed = sha256()
    for _ in range(32):
        hashed.update(os.urandom(64))
    return hashed.digest()


class Recipient:
    def __init__(self, private: bytes = b"") -> None:
        self._private = private or random_key()
        self.public = x25519(self._private, BASE_POINT)

    def open(self, message: bytes, info: bytes = INFO, associated: bytes = b"") -> bytes | None:
        """The message is the sender's public key, then the ciphertext. None if it is invalid."""
        sender, sealed = message[:_POINT_SIZE], message[_POINT_SIZE:]
        agreed = x25519(self._private, sender)
        if not any(agreed):
            return None
        extracted = _extract(_KEM, b"", b"eae_prk", agreed)
        shared = _expand(_KEM, extracted, b"shared_secret", sender + self.public, 32)
        context = b"\0" + _extract(_SUITE, b"", b"psk_id_hash", b"")
        context += _extract(_SUITE, b"", b"info_hash", info)
        secret = _extract(_SUITE, shared, b"secret", b"")
        key = _expand(_SUITE, secret, b"key", context, aes.BLOCK)
        nonce = _expand(_SUITE, secret, b"base_nonce", context, 12)
        return open_gcm(key, nonce, associated, sealed)
