"""Stands in for `machine`."""

import sys

import board
import protocol
import wire
from wire import Outside

PWRON_RESET, WDT_RESET = 1, 3
_DS3231 = 0x68
_USB_ENDPOINT_CONTROL, _AWAITING_HOST = 0x50100090, 1 << 10
_USB_FRAME_NUMBER = 0x50110048
_WATCHDOG_CTRL_CLEAR = board.WATCHDOG + 0x3000
_WATCHDOG_SCRATCH = board.WATCHDOG + 0xC


def freq() -> int:
    return 150_000_000 if board.RP2350 else 125_000_000


def unique_id() -> bytes:
    return bytes.fromhex(sys.argv[1])


def reset_cause() -> int:
    return WDT_RESET if sys.argv[2] == "watchdog" else PWRON_RESET


def reset() -> None:
    wire.end(protocol.RESET)


class Pin:
    IN, OUT, OPEN_DRAIN, ALT = range(4)
    ALT_UART = 2
    PULL_UP, PULL_DOWN = 1, 2
    _driven_low = 0

    def __init__(
        self, number: int, mode: int = 0, pull: int = 0, value: int | None = None, alt: int = 0
    ) -> None:
        self._number = number
        self._pulled_up = pull == Pin.PULL_UP
        if value is not None:
            self.value(value)

    def value(self, level: int | None = None) -> int | None:
        number = self._number
        if level is not None:
            Pin._driven_low = Pin._driven_low & ~(1 << number) | (not level) << number
            wire.tell(protocol.PIN, number, int(level))
            return None
        for pins in Outside.joined:
            if pins >> number & 1 and pins & Pin._driven_low:
                return 0
        return int(self._pulled_up and not Outside.grounded >> number & 1)

    __call__ = value


class ADC:
    def __init__(self, pin: Pin) -> None:
        """Its samples arrive by `rp2.DMA`."""


class PWM:
    def __init__(self, pin: Pin, freq: int, duty_u16: int) -> None:
        """Its levels leave by `rp2.DMA`."""


class UART:
    def __init__(self, number: int, baud: int, rxbuf: int, txbuf: int) -> None:
        """Its bytes come and go by `rp2.DMA`."""
        wire.tell(protocol.RS485_OPENED)


class I2C:
    def __init__(self, number: int, sda: Pin, scl: Pin, freq: int) -> None:
        """A DS3231 is all that can be on the bus."""

    def readfrom_mem(self, address: int, register: int, count: int) -> bytes:
        self._address(address, protocol.CLOCK_READ, register, count, b"")
        return wire.receive(count)

    def writeto_mem(self, address: int, register: int, data: bytes) -> None:
        self._address(address, protocol.CLOCK_WRITE, register, 0, data)

    def _address(self, address: int, kind: int, register: int, count: int, data: bytes) -> None:
        if address == _DS3231:
            wire.tell(kind, register, count, data)
            if wire.ask(1)[0]:
                return
        raise OSError(5)


class Timer:
    ONE_SHOT = 0

    def __init__(self, number: int, **settings: int) -> None:
        self.init(**settings)
        Outside.running.append(self._count_down)

    def init(self, mode: int = 0, period: int = 0, callback: object = None) -> None:
        self._left, self._callback = period, callback

    def _count_down(self, ms: int) -> None:
        self._left -= ms
        if -ms < self._left <= 0:
            self._callback(self)  # type: ignore[operator]


class WDT:
    """All instances are the same watchdog."""

    _enabled = False
    _timeout = _left = 0

    def __init__(self, timeout: int) -> None:
        if not WDT._timeout:
            Outside.running.append(self._count_down)
        WDT._timeout = WDT._left = timeout
        WDT._enabled = True

    def feed(self) -> None:
        WDT._left = WDT._timeout

    def _count_down(self, ms: int) -> None:
        WDT._left -= ms
        if WDT._enabled and WDT._left <= 0:
            reset()


class _Registers:
    """The few that have an effect here. The emulated chip tests the others."""

    _scratch = int(sys.argv[3])

    def __getitem__(self, address: int) -> int:
        if address == _WATCHDOG_SCRATCH:
            return self._scratch
        if address >> 24 == 0x10:
            return board.BINARY_INFO.get(address, 0)
        asleep = Outside.bus == protocol.BUS_ASLEEP
        if address == _USB_FRAME_NUMBER:
            if asleep:
                wire.sleep_ms(1)  # the driver spins on these, and time passes only in a sleep
            else:
                Outside.frame = Outside.frame % 2047 + 1
            return Outside.frame
        assert address == _USB_ENDPOINT_CONTROL
        if asleep or Outside.bus == protocol.PORT_OPEN:
            return 0
        wire.sleep_ms(1)
        return _AWAITING_HOST

    def __setitem__(self, address: int, value: int) -> None:
        if address == _WATCHDOG_CTRL_CLEAR:
            WDT._enabled = False
        elif address == _WATCHDOG_SCRATCH:
            self._scratch = value
            wire.tell(protocol.SCRATCH, value)


mem32 = _Registers()
