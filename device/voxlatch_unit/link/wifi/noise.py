"""The initiator's end of Noise_NNpsk0_25519_AESGCM_SHA256 (the Noise Protocol Framework, rev. 34).

    -> psk, e
    <- e, ee

X25519 takes a chip most of a second, so what needs it is a generator, to be run a little at a time.
"""

from hashlib import sha256

from ...compat import TYPE_CHECKING
from ...mac import Mac
from .. import hpke

if TYPE_CHECKING:
    from typing import Generator  # noqa: UP035

PROTOCOL = b"Noise_NNpsk0_25519_AESGCM_SHA256"  # as long as a hash, so it stands for itself
KEY_SIZE, TAG_SIZE = 32, 16
_NONCE = bytes(12)  # each key serves for one message


def _x25519(scalar: bytes, point: bytes) -> "Generator[None, None, bytes]":
    for product in hpke.ladder(scalar, point):  # noqa: B007
        yield
    return product


class Initiator:
    """For one handshake: `prepare`, `write`, then `read`."""

    def __init__(self, private: bytes = b"") -> None:
        self._private = private or hpke.random_key()
        self._chain = self.hash = PROTOCOL

    def prepare(self) -> "Generator[None, None, None]":
        self._public = yield from _x25519(self._private, hpke.BASE_POINT)

    def write(self, psk: bytes, prologue: bytes, payload: bytes = b"") -> bytes:
        self._mix_hash(prologue)
        self._mix_hash(self._mix_key(psk))
        key = self._mix_ephemeral(self._public)
        hidden = payload and hpke.gcm(key, _NONCE, b"", payload)[0]
        hidden += hpke.gcm(key, _NONCE, self.hash, hidden)[1]
        self._mix_hash(hidden)
        return self._public + hidden

    def read(self, message: bytes) -> "Generator[None, None, bytes | None]":
        """The payload, if the responder has the key and has answered this very handshake."""
        theirs, hidden = message[:KEY_SIZE], message[KEY_SIZE:]
        self._mix_ephemeral(theirs)
        private, self._private = self._private, b""
        key = self._mix_key((yield from _x25519(private, theirs)))
        payload = hpke.open_gcm(key, _NONCE, self.hash, hidden)
        self._mix_hash(hidden)
        return payload

    def _mix_ephemeral(self, public: bytes) -> bytes:
        self._mix_hash(public)
        return self._mix_key(public)

    def _mix_hash(self, data: bytes) -> None:
        self.hash = sha256(self.hash + data).digest()

    def _mix_key(self, material: bytes) -> bytes:
        """Gives HKDF's second output. The third, after a psk, is a key that no message uses."""
        extracted = Mac(Mac(self._chain).of(material))
        self._chain = extracted.of(b"\1")
        return extracted.of(self._chain, b"\2")
