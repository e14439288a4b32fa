"""All that the link does only for 0.1.0's firmware, so that `install` can update such a unit.

It takes its key in the clear, signs its messages without encrypting them, and describes less.
"""

from voxlatch_unit.link import frames
from voxlatch_unit.link.frames import Frame

from ..errors import VoxlatchError
from .connection import Connection, Message, Welcome

# What its description leaves out.
DESCRIPTION: Message = {"protocol": 1, "mode": "service", "records": {"roster": 1}}
# It wants a path with each piece of an upload, only to ration voices more tightly than updates.
WRITE: Message = {"path": ""}


def offer(label: bytes, key: bytes) -> Frame:
    """A key in the clear, which is good only for the update."""
    return Frame(frames.PAIR, 0, label + key)


def encrypt_if_able(connection: Connection, welcome: Welcome, key: bytes, facts: Message) -> None:
    """Newer firmware that still holds such a key, as on trial, can at least encrypt under it."""
    if facts["protocol"] >= frames.ENCRYPTS_FROM:
        connection.begin(welcome, key)


def exposed_key_error() -> VoxlatchError:
    return VoxlatchError(
        "The unit still has a key that 0.1.0 sent in the clear: run `host install`."
    )
