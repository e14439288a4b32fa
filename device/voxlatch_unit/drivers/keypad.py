"""A telephone keypad: four rows by three columns, without diodes."""

from time import sleep_us

from machine import Pin

from . import KEYS, clock

_SCAN_MS = 10  # a key has moved once two scans, at least this far apart, agree that it has
_SETTLE_US = 50  # for a column's pull-up to charge the cable


class Keypad:
    """Sets of keys are kept as bits, in the order of KEYS."""

    def __init__(self, rows: list[int], columns: list[int]) -> None:
        # Open drain, so that two keys held at once cannot short one row to another.
        self._rows = [Pin(pin, Pin.OPEN_DRAIN, value=0) for pin in rows]
        self._columns = [Pin(pin, Pin.IN, Pin.PULL_UP) for pin in columns]
        self._seen = self._down = self._scan() or 0  # a key that is down at boot was not pressed
        self._scanned_at = clock.now()

    def read(self) -> str:
        """A key that has just gone down, even if another is held or stuck. Otherwise ""."""
        left, middle, right = self._columns
        # The rows rest low, so any key pulls its column down and an idle keypad needs no scan.
        idle = left() and middle() and right()
        if (idle and not self._down | self._seen) or 0 <= clock.since(self._scanned_at) < _SCAN_MS:
            return ""
        self._scanned_at = clock.now()
        keys = 0 if idle else self._scan()
        if keys is None:
            return ""
        pressed = keys & self._seen & ~self._down
        self._down = pressed | self._down & (keys | self._seen)
        self._seen = keys
        if pressed:  # two at the same instant have no order, so neither counts
            for index in range(len(KEYS)):
                if pressed == 1 << index:
                    return KEYS[index]
        return ""

    def _scan(self) -> int | None:
        """None if three keys are corners of a rectangle, which makes the fourth look pressed."""
        keys = shift = 0
        phantom = False
        left, middle, right = self._columns
        for row in self._rows:
            row(1)
        for row in self._rows:
            row(0)
            sleep_us(_SETTLE_US)
            in_row = 7 ^ (left() | middle() << 1 | right() << 2)
            row(1)
            if in_row & (in_row - 1) and in_row & (keys | keys >> 3 | keys >> 6):
                phantom = True
            keys |= in_row << shift
            shift += 3
        for row in self._rows:
            row(0)
        return None if phantom else keys
