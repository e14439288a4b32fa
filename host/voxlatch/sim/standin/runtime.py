"""The parts of MicroPython's standard library that differ on the chip."""

import builtins
import io
import sys
import time

import protocol
import wire
from wire import Outside

_USB_QUEUE, _USB_TIMEOUT_MS = 256, 500
_TICKS_PERIOD = 1 << 30
_TICKS_AT_BOOT = _TICKS_PERIOD - 20_000  # so that most runs meet the wrap


class _Overlay:
    def __init__(self, module: object) -> None:
        self._module = module

    def __getattr__(self, name: str) -> object:
        return getattr(self._module, name)


def overlay(name: str, **additions: object) -> None:
    """Make `import name` give the module, if there is one, with these additions."""
    try:
        module = _Overlay(__import__(name))
    except ImportError:
        module = _Overlay(None)
    for attribute, value in additions.items():
        setattr(module, attribute, value)
    sys.modules[name] = module  # type: ignore[assignment]


class _Usb:
    """Standard input and output, and their poller."""

    def __init__(self) -> None:
        self.buffer = self
        self._ready = (self,)
        self._queued = b""

    def register(self, stream: object, events: int) -> None:
        """Does nothing: only one stream is ever polled."""

    def ipoll(self, timeout: int) -> tuple:
        return self._ready if Outside.usb_taken < len(Outside.usb) else ()

    def readinto(self, byte: bytearray) -> None:
        byte[0] = Outside.usb[Outside.usb_taken]
        Outside.usb_taken += 1

    def write(self, data: bytes, start: int, limit: int) -> int:
        piece = bytes(data[start : start + limit])
        if Outside.bus != protocol.BUS_ASLEEP:
            wire.tell(protocol.USB, data=self._queued + piece)
            self._queued = b""
            return len(piece)
        taken = piece[: _USB_QUEUE - len(self._queued)]
        self._queued += taken
        if taken != piece:
            wire.sleep_ms(_USB_TIMEOUT_MS)
        return len(taken)


def _print_exception(error: BaseException, file: io.StringIO | None = None) -> None:
    text = io.StringIO() if file is None else file
    if hasattr(sys, "print_exception"):
        sys.print_exception(error, text)
    else:
        import traceback

        traceback.print_exception(error, file=text)
    if file is None:
        wire.tell(protocol.CRASH, data=text.getvalue().encode())


def _ticks_diff(end: int, start: int) -> int:
    return (end - start + _TICKS_PERIOD // 2) % _TICKS_PERIOD - _TICKS_PERIOD // 2


def install() -> None:
    import board

    class Uname:
        machine = board.MACHINE

    def bytearray_at(address: int, size: int) -> memoryview:
        start = (address - board.FILESYSTEM) % len(board.below_filesystem)
        return board.below_filesystem[start : start + size]

    usb = _Usb()
    real_print = print  # would write into the pipe
    builtins.print = lambda *values, file=sys.stderr, **how: real_print(*values, file=file, **how)
    # Microseconds only ever time the firmware's own work, so they are this computer's.
    ticks_us = getattr(time, "ticks_us", lambda: time.perf_counter_ns() // 1000)
    overlay(
        "time",
        sleep_ms=wire.sleep_ms,
        sleep_us=lambda us: None,
        ticks_ms=lambda: (_TICKS_AT_BOOT + Outside.ms) % _TICKS_PERIOD,
        ticks_us=ticks_us,
        ticks_diff=_ticks_diff,
    )
    overlay("os", uname=Uname)
    overlay("select", poll=lambda: usb, POLLIN=1)
    overlay("micropython", kbd_intr=lambda character: None)
    overlay("uctypes", addressof=lambda of: getattr(of, "address", 0), bytearray_at=bytearray_at)
    overlay("sys", stdin=usb, stdout=usb, print_exception=_print_exception)
