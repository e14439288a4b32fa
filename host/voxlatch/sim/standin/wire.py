"""The pipe to the simulator, and the time and inputs as it last gave them."""

import os
import struct
import sys

import protocol

SAMPLES_A_MS = 8

_in = open(0, "rb")  # noqa: SIM115
_out = open(1, "wb", 0)  # noqa: SIM115
# Under MicroPython the queue lies in the unit's heap, so it gets its room now and never grows.
_QUEUE_SIZE = 4096
_unsent = bytearray(_QUEUE_SIZE)
_unsent[:] = b""


class Outside:
    ms = 0
    grounded = 0
    joined: tuple = ()
    bus = protocol.PORT_CLOSED
    wifi = 0
    frame = 1  # the bus's own count
    usb = b""
    usb_taken = 0
    rs485 = b""  # what came during the last sleep
    # Each is called with the milliseconds of every sleep.
    running: list = []  # noqa: RUF012


def tell(kind: int, first: int = 0, second: int = 0, data: bytes = b"") -> None:
    header = struct.pack(protocol.MESSAGE, kind, first, second, len(data))
    if len(_unsent) + len(header) + len(data) > _QUEUE_SIZE:
        _flush()
    _unsent.extend(header)
    _unsent.extend(data)


def _flush() -> None:
    try:
        _out.write(_unsent)
    except OSError:
        _orphaned()
    _unsent[:] = b""


def ask(size: int) -> bytes:
    """Send the queued messages, and wait for an answer."""
    _flush()
    return receive(size)


def receive(size: int) -> bytes:
    data = _in.read(size)
    if len(data) < size:
        _orphaned()
    return data


def _orphaned() -> None:
    """Exit silently, and if possible without an exception for the firmware to catch."""
    getattr(os, "_exit", sys.exit)(0)


def receive_into(words: memoryview) -> None:
    _in.readinto(words)


def end(kind: int) -> None:
    """The simulator answers by ending this process, so no `finally` of the firmware runs."""
    tell(kind)
    ask(1)


def sleep_ms(ms: int) -> None:
    Outside.usb, Outside.usb_taken = Outside.usb[Outside.usb_taken :], 0
    tell(protocol.SLEEP, ms, len(Outside.usb))
    answer = struct.unpack(protocol.WAKE, ask(struct.calcsize(protocol.WAKE)))
    ms, Outside.grounded, Outside.bus, Outside.wifi, usb_size, rs485_size = answer[:2] + answer[5:]
    Outside.joined = answer[2:5]
    Outside.ms += ms
    Outside.usb += receive(usb_size)
    Outside.rs485 = receive(rs485_size) if rs485_size else b""
    for advance in Outside.running:
        advance(ms)
