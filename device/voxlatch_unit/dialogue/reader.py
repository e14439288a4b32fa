"""A door unit as an OSDP reader: the panel gets the card, and works the lights and the lock."""

from .. import BLOCK, VERSION
from ..compat import TYPE_CHECKING, const
from ..drivers import system, wiegand
from ..drivers.rs485 import Rs485
from ..osdp.peripheral import INSTALL_MS, Peripheral
from ..storage import flash
from ..storage.records import RecordError
from ..timing import Timer
from .door import Door

if TYPE_CHECKING:
    from typing import Callable  # noqa: UP035

    from ..storage.roster import Entry

_KEY_PATH = const("osdp")
_KEY_SIZE = const(16)
_MODEL = const(b"\0\0\0\1\1")  # no vendor's code, then model 1 and version 1
_TONE = const(b"\x3e\x2b\x2b\x3e\xbe\xab\xab\xbe")  # a cycle of 1 kHz, in µ-law
_BLOCKS_A_TENTH = const(5)
_OVERHEARD = const(128)  # bytes from the bus, kept for a test of its wires


class Reader(Door):
    def join_bus(self, host_waits: "Callable[[], bool]") -> None:
        settings = self.settings
        try:
            self._stored_key = bytes(flash.read_record(_KEY_PATH))
        except RecordError:
            self._stored_key = b""
        version = bytes(int(part) for part in VERSION.split(".")[:3])
        self._peripheral = Peripheral(
            _MODEL + system.unique_id()[-4:] + version,
            settings["osdp_address"],
            settings["osdp_baud"],
            self._stored_key,
            settings["osdp_secure"],
        )
        self._host_waits = host_waits
        self._admitted = self._colour = self._beeps_made = 0
        self._beeps = self._overheard = b""
        self._beep_gap = Timer()
        self._bus = Rs485(settings["osdp_baud"], self._answer)

    def _answer(self, ms: int, heard: bytes) -> bytes:
        if heard and len(self._overheard) < _OVERHEARD:
            self._overheard += heard
        self._peripheral.pass_time(ms)
        return self._peripheral.hear(heard) if heard else b""

    def leave_bus(self) -> None:
        self._bus.running = False

    def set_up(self, install: bool, key: bytes) -> dict:
        """Do what a technician asks, if anything, and say how the bus stands."""
        peripheral = self._peripheral
        if len(key) == _KEY_SIZE:
            flash.write_record(_KEY_PATH, key)
            peripheral.key = self._stored_key = key
            peripheral.install_ms = 0
            peripheral.start_over()
            self._journal.note("osdp", reason="key-by-host")
        if install:
            peripheral.install_ms = INSTALL_MS
            self._journal.note("osdp", reason="install-mode")
        heard, self._overheard = self._overheard, b""
        return {
            "data": heard,
            "address": self.settings["osdp_address"],
            "baud": self.settings["osdp_baud"],
            "online": peripheral.online_ms > 0,
            "secure": peripheral.secure,
            "has_key": bool(peripheral.key),
            "install_seconds": -(-peripheral.install_ms // 1000),
        }

    def admit(self, entry: "Entry") -> None:
        bits = self.settings["osdp_bits"]
        self._peripheral.offer(bits, wiegand.frame(bits, self.settings["facility"], entry.card))
        self._admitted = entry.customer
        self._lock.allow_opening()

    def show(self, accepted: bool, ms: int = 1000) -> None:
        """Do nothing: the panel controls the lights."""

    def darken(self) -> None:
        """Do nothing: the panel controls the lights."""

    def watch(self) -> None:
        peripheral = self._peripheral
        if self._bus.fault:
            raise self._bus.fault
        self.alarms.watch()
        tamper = "tamper" in self.alarms.raised
        if tamper != peripheral.tamper:
            peripheral.tamper_untold |= tamper
            peripheral.tamper = tamper
        if self._lock.locked_down:
            peripheral.withdraw()
        if peripheral.card_dropped:
            peripheral.card_dropped = False
            self._journal.note("uncollected", self._admitted)
        colour = peripheral.signals.colour()
        if colour != self._colour:
            self._colour = colour
            self.board.red.set(colour & 1)
            self.board.green.set(colour >> 1)

    def poll(self) -> None:
        key = self._peripheral.key
        if key != self._stored_key:
            self._stored_key = key
            try:
                flash.write_record(_KEY_PATH, key)
                self._journal.note("osdp", reason="key-by-panel")
            except OSError:
                self._journal.note("osdp", reason="flash-full")
        super().poll()
        self._beep()

    def _beep(self) -> None:
        """One of the panel's beeps, if it is due. They wait for a visit's end."""
        signals, host_waits = self._peripheral.signals, self._host_waits()
        if signals.beeps is not self._beeps:
            self._beeps, self._beeps_made = signals.beeps, 0
            self._beep_gap.stop()
        if self._beep_gap.running() or not self._beeps or host_waits or self._keys:
            return
        on, off, count = self._beeps
        if 0 < count <= self._beeps_made:
            return
        self._sound[:] = _TONE * (BLOCK // len(_TONE))
        for _ in range(on * _BLOCKS_A_TENTH):
            if self._keys or self._host_waits() or signals.beeps is not self._beeps:
                break  # a panel that beeps for ever must shut out neither people nor a sync
            self.play(self._sound)
        self.finish_playing()
        self._beeps_made += 1
        self._beep_gap.start(100 * off)
