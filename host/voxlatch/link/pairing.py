"""Greets a unit, and pairs it if it is new and that is safe."""

from typing import Protocol

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PublicKey
from cryptography.hazmat.primitives.hpke import AEAD, KDF, KEM, Suite

from voxlatch_unit.link import frames, hpke
from voxlatch_unit.link.frames import Frame
from voxlatch_unit.storage import pairing

from ..errors import VoxlatchError
from . import legacy, ports
from .connection import Connection, Welcome

_OFFERS = 5


class Keyring(Protocol):
    """Gives the pairing keys of the units that it knows by their labels."""

    def new_label(self, sealed: bool = True) -> bytes: ...
    def knows(self, label: bytes) -> bool: ...
    def key_for(self, label: bytes) -> bytes: ...


def greet(connection: Connection, keys: Keyring, pair: bool) -> tuple[Welcome, bool]:
    """The welcome of a unit whose key the site has, and whether that took a new pairing."""
    port, welcome = connection.port, connection.greet()
    fresh = welcome.state == pairing.UNPAIRED
    if fresh and not ports.is_local(port):
        raise VoxlatchError(
            f"Whatever is at {port} is not paired, and anybody on a network could pose "
            "as a new unit: plug it into this computer, and run `host install`."
        )
    for _ in range(_OFFERS):  # the offer may be lost while the hello after it arrives
        if pair and welcome.state == pairing.UNPAIRED:
            welcome = connection.greet(_offer(connection, keys, welcome))
    if welcome.state == pairing.UNPAIRED:
        raise VoxlatchError(f"The unit on {port} is not paired yet: run `host sync`.")
    if welcome.state == pairing.DAMAGED:
        raise VoxlatchError(
            f"The pairing of the unit on {port} is damaged: "
            "erase the unit with its jumper, then run `host sync`."
        )
    if not keys.knows(welcome.label):
        raise VoxlatchError(
            f"The unit on {port} belongs to another site: name that site with --site, "
            "restore its latest backup, or erase the unit with its jumper."
        )
    return welcome, fresh


def _offer(connection: Connection, keys: Keyring, welcome: Welcome) -> Frame:
    if pairing.is_sealed(welcome.label):
        sealed = seal_key(keys, keys.new_label(), connection.public_key(), connection.port)
        return Frame(frames.SEALED_PAIR, 0, sealed)
    label = keys.new_label(sealed=False)
    return legacy.offer(label, keys.key_for(label))


def seal_key(keys: Keyring, label: bytes, public_key: bytes, port: str) -> bytes:
    suite = Suite(KEM.X25519, KDF.HKDF_SHA256, AEAD.AES_128_GCM)
    try:
        recipient = X25519PublicKey.from_public_bytes(public_key)
        return suite.encrypt(label + keys.key_for(label), recipient, hpke.INFO)
    except ValueError as error:
        raise VoxlatchError(
            f"The unit on {port} gave an unusable key: check what is on that port."
        ) from error
