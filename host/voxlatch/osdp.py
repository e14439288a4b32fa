"""Gives an OSDP reader its key, and tells how its bus stands."""

from dataclasses import dataclass, fields

from voxlatch_unit.osdp.packets import Receiver
from voxlatch_unit.osdp.secure import DEFAULT_KEY

from .errors import VoxlatchError, expect
from .link import Unit

KEY_SIZE = len(DEFAULT_KEY)


@dataclass(frozen=True)
class Bus:
    address: int
    baud: int
    online: bool  # a panel has spoken to this address in the last eight seconds
    secure: bool  # in Secure Channel, under a key other than the default
    has_key: bool
    install_seconds: int  # of install mode that are left


def state(unit: Unit) -> Bus:
    return _ask(unit)


def start_install_mode(unit: Unit) -> Bus:
    """For five minutes, or until one does, let a panel set a key by way of the default key."""
    return _ask(unit, install=True)


def set_key(unit: Unit, key: bytes) -> Bus:
    """Set the key that the panel has for this reader, without its crossing the bus."""
    expect(key, bytes, "An OSDP key", "bytes")
    if len(key) != KEY_SIZE:
        raise VoxlatchError("An OSDP key is 32 hexadecimal digits: copy it from the panel again.")
    if key == DEFAULT_KEY:
        raise VoxlatchError("That is OSDP's default key, which everybody knows: give another.")
    unit.check_private()
    return _ask(unit, data=key)


def overhear(unit: Unit) -> bytes:
    """The start of what the unit has heard on the bus since it was last asked about it."""
    return unit.request("osdp")["data"]


def sequence_numbers(heard: bytes, address: int) -> list[int]:
    """Of the valid commands to that address. A panel advances its number only after a reply."""
    receiver = Receiver(address)
    commands = (receiver.feed(bytes([byte])) for byte in heard)
    return [command[4] & 3 for command in commands if command]


def _ask(unit: Unit, **request: object) -> Bus:
    unit.check_firmware()
    reply = unit.request("osdp", **request)
    return Bus(*(reply[field.name] for field in fields(Bus)))
