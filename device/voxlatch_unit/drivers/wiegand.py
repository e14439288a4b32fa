"""Wiegand 26 and 34 to an access panel. A high pin turns on an open-collector transistor."""

from machine import Pin
from rp2 import StateMachine

from . import pio

_CYCLES_PER_SECOND = 20_000  # pulses of 50 µs, 2 ms apart


def _parity(value: int) -> int:
    return bin(value).count("1") & 1


def frame(bits: int, facility: int, card: int) -> int:
    """Even parity, the facility, 16 bits of card, odd parity."""
    value = facility << 16 | card
    first, second = divmod(value, 1 << (bits // 2 - 1))
    return _parity(first) << (bits - 1) | value << 1 | _parity(second) ^ 1


class Wiegand:
    def __init__(self, d0: int, d1: int) -> None:
        # Not driven until there is a card to send: wired for RS-485, a low D0 would jam the bus.
        # Nor made inputs, whose leak on an RP2350 (erratum E9) could hold a transistor on.
        self._d0, self._d1 = Pin(d0), Pin(d1)

    def send(self, bits: int, facility: int, card: int) -> None:
        """Start a frame, which the state machine finishes."""
        half = bits // 2
        sender = StateMachine(
            pio.WIEGAND_MACHINE,
            pio.wiegand_bits,
            freq=_CYCLES_PER_SECOND,
            set_base=self._d0,
            sideset_base=self._d1,
            pull_thresh=half,
        )
        for word in divmod(frame(bits, facility, card), 1 << half):
            sender.put(word, 32 - half)
        sender.active(1)
