"""All that is wired to the unit, whichever runtime it is on."""

from collections.abc import Callable
from typing import Any

from voxlatch_unit.drivers import KEYS
from voxlatch_unit.settings import PINS

from ..errors import VoxlatchError
from .acoustics import Ear, Voice
from .ds3231 import Ds3231

Event = dict[str, Any]

_LONGEST_PULSE_MS = 61_000
_SWITCHED = ("relay", "alarm", "duress", "wiegand_d0", "wiegand_d1", "led_wire", "green", "red")
_QUIET_MS = 1000  # longer than any gap within a visit
# A door's terminals that have no GPIO of their own, numbered beyond those that the firmware uses.
_TERMINALS = {"led_wire": 29, "rs485_a": 30, "rs485_b": 31}
WIRES = PINS | {"door": PINS["door"] | _TERMINALS}


class World:
    def __init__(self, kind: str, publish: Callable[[Event], None]) -> None:
        self.kind = kind
        self.pins = PINS[kind]
        self._wired = dict(WIRES[kind])  # the pin that each wire is really on, if any
        self._rows = {pin for name, pin in self.pins.items() if name.startswith("row")}
        self._publish = publish
        self.now = 0  # milliseconds
        self.stopped_by = ""  # the cause of a reset that is due
        self.ear = Ear(self.note_activity, wideband=kind == "door")
        self.voice = Voice(self.ear, self.note_activity, self._sound)
        self.clock = Ds3231(lambda: self.now // 1000)
        self.outputs: set[str] = set()  # the names of those that are high
        self.closed = {"tamper", "door_contact"} & self.pins.keys()  # inputs at ground
        self.pressed: set[str] = set()
        self.scans = 0
        self.line_reversed = self.loop_open = False
        self.on_bus = False  # the unit has opened its RS-485 port, and the lights are the panel's
        self.flash_writes = 0
        self.fatal_write = 0
        self.active_at = self.switched_at = 0
        self._relay_moved_at = 0
        self.relay_drops_at: int | None = None

    def emit(self, event: str, **details: Any) -> None:
        self._publish({"event": event, **details, "ms": self.now})

    def _sound(self, event: str, **details: Any) -> None:
        if not self._miswired("speaker", "audio_out"):
            self.emit(event, **details)
        if self.on_bus and details.get("name") in ("accepted", "again", "refused", "wait"):
            self.emit("decision", accepted=details["name"] == "accepted")

    def rewire(self, wires: list[str]) -> None:
        """Cut one wire, cross two, or with none put all right."""
        for name in self.outputs & set(wires or self._wired):
            self.drive(self._wired[name], False)
        on_pins = [self._wired.pop(name, None) for name in wires]
        if len(wires) == 2:
            crossed = zip(reversed(wires), on_pins, strict=True)
            self._wired |= {name: pin for name, pin in crossed if pin is not None}
        elif not wires:
            self._wired = dict(WIRES[self.kind])
        self.ear.dead = self._miswired("microphone", "audio_in")
        self.clock.reachable = not self._miswired("clock")
        self.switched_at = self.now

    def _miswired(self, *prefixes: str) -> bool:
        right = WIRES[self.kind].items()
        return any(self._wired.get(name) != pin for name, pin in right if name.startswith(prefixes))

    def over_the_bus(self, data: bytes, to_unit: bool) -> bytes:
        """Those bytes as they arrive, given any fault in the wiring."""
        pair = [self._wired.get("rs485_a"), self._wired.get("rs485_b")]
        if self._miswired("wiegand_d1" if to_unit else "wiegand_d0"):
            return b""
        if pair == [_TERMINALS["rs485_b"], _TERMINALS["rs485_a"]]:
            return bytes(byte ^ 0xFF for byte in data)  # a real UART loses its framing too
        return b"" if self._miswired("rs485") else data

    def pull_led_wire(self, low: bool) -> None:
        """As an access panel does, with the jumper set to give it the green light."""
        if not self._miswired("led_wire"):
            self.emit("green", on=low)

    def _bits(self, *wires: str) -> int:
        return sum(1 << self._wired[name] for name in wires if name in self._wired)

    def note_activity(self) -> None:
        self.active_at = self.now

    def quiet(self) -> bool:
        """The unit has finished speaking, though it may be listening."""
        return not self.voice.playing and self.now - self.active_at >= _QUIET_MS

    def idle(self) -> bool:
        return self.quiet() and not self.ear.running and "hook" not in self.outputs

    def pulsing(self) -> bool:
        """The relay is on, and has not been for so long that the door must be standing unlocked."""
        return "relay" in self.outputs and self.now - self._relay_moved_at <= _LONGEST_PULSE_MS

    def switch(self, name: str, closed: bool) -> None:
        (self.closed.add if closed else self.closed.discard)(name)
        self.switched_at = self.now

    def grounded(self) -> int:
        """A bit for each input pin that is held low."""
        mask = self._bits(*self.closed)
        # tests/hw holds the line's detectors equal to the circuit's, in ngspice.
        if "hook" in self.outputs and not self.loop_open:
            mask |= self._bits("loop", "polarity") if self.line_reversed else self._bits("loop")
        return mask

    def joined(self) -> list[int]:
        """For each set of pins that the keys being held connect, a bit for each pin."""
        groups: list[int] = []
        for key in self.pressed:
            row, column = divmod(KEYS.index(key), 3)
            pins = self._bits(f"row_{row + 1}", f"column_{column + 1}")
            if pins.bit_count() < 2:
                continue
            touched = sum(group for group in groups if group & pins)
            groups = [group for group in groups if not group & pins] + [pins | touched]
        return groups

    def drive(self, pin: int, high: bool) -> None:
        name = next((name for name, on in self._wired.items() if on == pin), "")
        if pin in self._rows:
            self.scans += high
        elif name and high != (name in self.outputs):
            self.outputs ^= {name}
            if name == "relay":
                self._relay_moved_at = self.now
            if name in ("green", "red") and not self.on_bus:
                if high:
                    self.emit("decision", accepted=name == "green")
            elif name in _SWITCHED:
                self.emit(name, on=high)
            elif name == "hook":
                self.active_at = self.switched_at = self.now
                self.emit("hook", off=high)

    def pulse_relay(self, ms: int) -> None:
        """What the relay's state machine does, where there is none."""
        self.drive(self.pins["relay"], ms > 0)
        self.relay_drops_at = self.now + ms if ms else None

    def take_wiegand(self, frame: str, **timing: list[int]) -> None:
        half = len(frame) // 2
        self.emit(
            "wiegand",
            bits=len(frame),
            facility=int(frame[1:-17], 2),
            card=int(frame[-17:-1], 2),
            parity_ok=(frame[:half].count("1") % 2, frame[half:].count("1") % 2) == (0, 1),
            **timing,
        )

    def write_flash(self) -> bool:
        """Whether the power holds through this write."""
        if self.kind == "door" and (self.ear.running or self.voice.playing):
            raise VoxlatchError("The firmware wrote to flash while I2S ran: report this fault.")
        self.flash_writes += 1
        return self.flash_writes != self.fatal_write

    def lose_power(self) -> None:
        """A reset leaves every pin pulled down."""
        self.voice.stop()
        self.ear.stop()
        self.pulse_relay(0)
        for name in sorted(self.outputs):
            self.drive(self._wired[name], False)
        self.on_bus = False
