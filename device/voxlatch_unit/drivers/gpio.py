"""Plain outputs, active high, and inputs that close to ground."""

from machine import Pin

from . import clock

_DEBOUNCE_MS = 30


class Output:
    def __init__(self, pin: int) -> None:
        self.set = Pin(pin, Pin.OUT, value=0).value


class Optocoupler:
    """Active while current flows on the far side."""

    def __init__(self, pin: int) -> None:
        self._level = Pin(pin, Pin.IN, Pin.PULL_UP).value

    def active(self) -> bool:
        return not self._level()


class Contact:
    """A debounced switch: a change counts once two polls 30 ms apart agree."""

    def __init__(self, pin: int, active_when_open: bool = False) -> None:
        self._level = Pin(pin, Pin.IN, Pin.PULL_UP).value
        self._active_level = int(active_when_open)
        self._moved: int | None = None
        clock.sleep(_DEBOUNCE_MS)  # the pull-up has a long cable and its filter to charge
        self._settled = self._level()

    def active(self) -> bool:
        if self._level() == self._settled:
            self._moved = None
        elif self._moved is None:
            self._moved = clock.now()
        elif clock.since(self._moved) >= _DEBOUNCE_MS:
            self._settled ^= 1
            self._moved = None
        return self._settled == self._active_level
