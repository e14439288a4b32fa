"""The emulated chip from one power-on to the next, with its flash and its USB cable."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from rp2040py.device.bootrom import BOOTROM_B1
from rp2040py.execute_batch import execute_batch
from rp2040py.peripherals import usb as sie
from rp2040py.rp2040 import RP2040
from rp2040py.usb.cdc import USBCDC
from rp2040py.utils.logging import ConsoleLogger, LogLevel

from ..port import Port
from ..world import World

FLASH_SIZE = 2 << 20
_FLASH_ADDRESS = 0x10000000
_READ_UNIQUE_ID = 0x4B
# A W25Q16's commands to program a page and to erase 4 KiB or 64 KiB, and their nanoseconds.
_FLASH_WRITE_NS = {0x02: 400_000, 0x20: 50_000_000, 0xD8: 150_000_000}
_INSTRUCTIONS_A_TICK = 32  # so the clock is up to half a microsecond behind
_PACKET_US = 55  # 64 bytes at full speed
_SERIAL_ENDPOINT, _SERIAL_IN_CONTROL = 2, 0x90
_AVAILABLE = 1 << 10

sie.SIE_WRITECLEAR_MASK |= sie.SIE_SUSPENDED  # as on the chip


class Pico:
    def __init__(
        self, world: World, port: Port, flash: bytes, unique_id: bytes, cause: str
    ) -> None:
        chip: Any = RP2040()
        self.rp2040: Any = chip
        self.clock = chip.clock
        self.stopped = False  # with the two above, what `execute_batch` needs of a simulator
        self._world = world
        self._booted_at = world.now
        self._unique_id = unique_id
        chip.simulator = self
        # The compiled core looks these up at each access, twice as fast if they are bound already.
        for name in ("read_uint8", "read_uint16", "read_uint32", "write_uint32"):
            setattr(chip, name, getattr(chip, name))
        chip.logger = ConsoleLogger(LogLevel.ERROR)
        chip.load_bootrom(BOOTROM_B1)
        chip.flash[:FLASH_SIZE] = flash
        chip.core.pc = _FLASH_ADDRESS
        # rp2040py steps its PIO with the processor, which is slow and loses time in a sleep. So
        # only the pins see the PIO, and alarms pace it.
        self.pio, chip.pio = chip.pio, ()
        for pin in chip.gpio:
            pin.rp2040 = SimpleNamespace(
                pio=self.pio,
                sio=chip.sio,
                pwm=chip.pwm,
                update_io_interrupt=chip.update_io_interrupt,
            )
        chip.watchdog._reason = int(cause == "watchdog")
        chip.watchdog.on_watchdog_trigger = lambda: self._halt("watchdog")
        self._apply_command, chip.ssi._apply_command = chip.ssi._apply_command, self._write_flash
        self._shift_byte, chip.ssi._shift_byte = chip.ssi._shift_byte, self._ask_flash
        self._cable = _Cable(chip, port)
        self._time_up = self.clock.create_alarm(lambda: setattr(self, "stopped", True))

    @property
    def world(self) -> World:
        """The world, with its time brought up to date."""
        self._world.now = self._booted_at + int(self.clock.nanos // 1e6)
        return self._world

    def flash(self) -> bytes:
        return bytes(self.rp2040.flash[:FLASH_SIZE])

    def repeat(self, action: Callable[[], float | None]) -> Callable[[float], None]:
        """Give a way to start `action` in so many nanoseconds. It returns when to run again."""

        def run() -> None:
            if delay := action():
                alarm.schedule(delay)

        alarm = self.clock.create_alarm(run)
        return alarm.schedule

    def run_a_millisecond(self) -> None:
        self._cable.carry()
        self.stopped = False
        self._time_up.schedule(1e6)
        while not self.stopped:
            execute_batch(self, _INSTRUCTIONS_A_TICK)  # type: ignore[arg-type]

    def asleep(self) -> bool:
        return bool(self.rp2040.core.waiting and self._cable.enumerated)

    def _halt(self, cause: str) -> None:
        self.world.stopped_by = cause
        self.stopped = True

    def _ask_flash(self, byte: int) -> int:
        answer = self._shift_byte(byte)
        command = self.rp2040.ssi._tx_buffer
        return self._unique_id[(len(command) - 6) % 8] if command[0] == _READ_UNIQUE_ID else answer

    def _write_flash(self) -> None:
        command = self.rp2040.ssi._tx_buffer
        nanos = _FLASH_WRITE_NS.get(command[0], 0) if command else 0
        if nanos and not self.world.write_flash():
            del command[4 + (len(command) - 4) // 2 :]
            self._halt("power")
        self._apply_command()
        self.clock.tick(nanos)  # interrupts are off, and the peripherals run on


class _Cable:
    """A USB host as real ones are: it sends no empty packets, and reads only for an open port."""

    def __init__(self, chip: Any, port: Port) -> None:
        self._usb = usb = chip.usb_ctrl
        self._port = port
        USBCDC(usb).on_serial_data = lambda data: port.write(bytes(data))
        usb.read_delay_microseconds = usb.write_delay_microseconds = _PACKET_US
        self._serve_read, usb.on_endpoint_read = usb.on_endpoint_read, self._read
        self._serve_update, usb.dpram_updated = usb.dpram_updated, self._update
        self._wanted = 0
        self._offered = 0
        self._asleep = False
        self.enumerated = False

    def carry(self) -> None:
        self._port.wait(0)
        if self.enumerated and self._port.asleep != self._asleep:
            self._asleep = self._port.asleep
            self._usb._sie_status |= sie.SIE_SUSPENDED if self._asleep else sie.SIE_RESUME
            self._usb._sie_status_updated()
        if self._asleep:
            return
        self._usb._sof_frame_number += 1
        self._send()
        if self._offered and self._port.connected:
            offered, self._offered = self._offered, 0
            self._serve_update(_SERIAL_IN_CONTROL, offered)

    def _read(self, endpoint: int, size: int) -> None:
        if endpoint == _SERIAL_ENDPOINT:
            self.enumerated = True
            self._wanted = size
            self._send()
        else:
            self._serve_read(endpoint, size)

    def _send(self) -> None:
        if packet := self._port.read(self._wanted):
            self._wanted = 0
            self._usb.endpoint_read_done(_SERIAL_ENDPOINT, packet)

    def _update(self, offset: int, value: int) -> None:
        reading = self._port.connected and not self._asleep
        if offset == _SERIAL_IN_CONTROL and value & _AVAILABLE and not reading:
            self._offered = value
        else:
            self._serve_update(offset, value)
