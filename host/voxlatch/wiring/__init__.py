"""Walks a technician through a unit's inputs and outputs, and says which wires are wrong."""

import time
from collections.abc import Callable, Collection, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from voxlatch_unit.drivers import KEYS

from .. import osdp
from ..audio.diagnosis import diagnose
from ..errors import VoxlatchError
from ..link import Unit, listening
from ..site import Site
from . import keypad

_POLL_S = 0.05
_QUICK_S = 1.0  # for what needs no person

# Each input: what to do to it, and what is likely wrong if it does not rest as it should.
_OPEN = "It should be closed at rest: look for a break, or a switch wired by its NC tag."
_SHORTED = "It should be open at rest: look for a short to 0 V, or a switch wired by its NC tag."
_INPUTS = {
    "exit_button": ("Press the exit button, and let it go.", _SHORTED),
    "door_contact": ("Open the door, and shut it.", _OPEN),
    "tamper": ("Let a tamper switch go, and press it again.", _OPEN),
    "erase": ("Put the erase jumper on, and take it off. It erases nothing now.", _SHORTED),
    "ring": ("Call the unit's line, and stay on the call.", "It is low with no call."),
    "loop": ("", "It is low while the line is on hook."),
    "polarity": ("Swap the line's two wires.", "It is low while the line is on hook."),
}
_OUTPUTS = {
    "green": "the green light",
    "red": "the red light",
    "relay": "the relay, for 3 s",
    "alarm": "the alarm output",
    "duress": "the duress output",
    "wiegand_d0": "D0, pulled low",
    "wiegand_d1": "D1, pulled low",
    "led_wire": "the LED wire, pulled low",
    "hook": "the call is answered",
    "speaker": "a prompt is spoken",
}
_COMMON = ("tamper", "erase", "green", "red", "relay", "alarm", "duress", "clock")
_IN_A_CALL = ("hook", "loop", "speaker", "audio_in", "polarity")
# What a door's `output` leaves unused. On an OSDP reader, Wiegand's pins are on the bus.
_UNUSED = {"relay": ("led_wire", "rs485"), "osdp": ("wiegand_d0", "wiegand_d1", "led_wire")}
_TERMINALS = {"led_wire": "J6 LED", "rs485_a": "J6 A", "rs485_b": "J6 B"}
_ADDRESSES = range(127)
_BUS_BYTES = 1024  # the latest, to judge by
AGAIN = "again"
CHECKS = {
    "door": (
        *("keypad", "exit_button", "door_contact", *_COMMON),
        *("wiegand_d0", "wiegand_d1", "led_wire", "rs485", "speaker", "microphone"),
    ),
    "line": (*_COMMON, "ring", *_IN_A_CALL),
}


@dataclass(frozen=True)
class Finding:
    check: str
    ok: bool
    advice: str = ""


@dataclass(frozen=True)
class Technician:
    do: Callable[[str, str], None]  # given an input's name or a key, and what to do to it
    # Given the outputs, each with its sign, names the one that has just come on, "", or AGAIN.
    observe: Callable[[dict[str, str]], str]


def check_wiring(
    site: Site, unit: Unit, technician: Technician, skip: Collection[str] = (), wait: float = 15
) -> Generator[Finding, None, None]:
    """Each input has `wait` seconds to move. The unit admits nobody until this ends."""
    unit.check_firmware()
    checks = CHECKS[unit.kind]
    if unknown := set(skip) - set(checks):
        raise VoxlatchError(
            f"A {unit.kind} unit has no check called {min(unknown)}: use {', '.join(checks)}."
        )
    pins = site.config.pins(unit.kind, site.units.of(unit))
    output = site.config.values(site.units.of(unit))["output"]
    skip = {*skip, *_UNUSED.get(output, ("rs485",))}
    walk = _Walk(unit, pins, technician, wait)
    try:
        walk.begin()
        for check in (check for check in checks if check not in skip):
            advice = walk.check(check)
            yield Finding(check, not advice, advice)
    finally:
        with suppress(VoxlatchError):  # if it has gone, it restarts by itself
            unit.restart()


class _Walk:
    """Each check gives its advice, or "" if all is well."""

    def __init__(
        self, unit: Unit, pins: dict[str, int], technician: Technician, wait: float
    ) -> None:
        self._unit, self._pins, self._technician, self._wait = unit, pins, technician, wait
        self._held: list[str] = []  # outputs that stay on
        self._active: set[str] = set()
        self._restless: set[str] = set()
        self._ignored: set[str] = set()

    def begin(self) -> None:
        self._look()
        self._restless = self._active

    def check(self, name: str) -> str:
        if name in _IN_A_CALL and "hook" in self._pins:
            self._held = ["hook"]
        if name in _INPUTS:
            return self._input(name)
        if name == "led_wire":
            return self._led_wire()
        if name == "rs485":
            return self._bus()
        if name in _OUTPUTS:
            return self._output(name)
        if name == "keypad":
            return self._keypad()
        if name == "clock":
            if self._unit.description["has_clock"]:
                return ""
            wires = self._named("clock_sda", "clock_scl")
            return f"The clock gives no date: run `host sync`, then check its power, {wires}."
        sound = diagnose(listening.listen(self._unit, None).samples, self._unit.kind)
        return "" if sound.works else sound.advice

    def _named(self, *wires: str) -> str:
        places = _TERMINALS | {wire: f"GP{pin}" for wire, pin in self._pins.items()}
        return " and ".join(f"{wire} ({places[wire]})" for wire in wires)

    def _look(self, *outputs: str) -> set[str]:
        """The inputs and keys that have moved since the last look."""
        reply = self._unit.request("wiring", outputs=[*self._held, *outputs])
        self._active = set(reply["active"])
        return set(reply["moved"]) - self._ignored

    def _watch(self, seconds: float, done: Callable[[set[str]], object]) -> set[str]:
        deadline, moved = time.monotonic() + seconds, self._look()
        while not done(moved) and time.monotonic() < deadline:
            time.sleep(_POLL_S)
            moved |= self._look()
        return moved

    def _input(self, name: str) -> str:
        action, not_resting = _INPUTS[name]
        if name == "loop":  # it follows the hook
            self._watch(_QUICK_S, lambda _: name in self._active)
            moved = self._active - self._restless - self._ignored
        else:
            self._look()
            before = self._active
            self._technician.do(name, action)
            if name == "polarity":  # the loop breaks while the wires are swapped
                moved = self._watch(self._wait, lambda moved: name in moved)
                if "loop" not in self._active ^ before:
                    moved.discard("loop")
            else:
                moved = self._watch(self._wait, lambda moved: moved & _INPUTS.keys())
                self._watch(self._wait if moved else 0, lambda _: self._active == before)
        moved &= _INPUTS.keys()
        if name == "ring":
            self._ignored |= moved  # it goes on until the call is answered
        wire = self._named(name)
        if name not in moved and moved:
            return f"The wire for {wire} is on the pin for {self._named(min(moved))}: move it."
        if name in self._restless:
            return f"{wire} {'is the wrong way up' if moved else 'never moves'}. {not_resting}"
        return "" if moved else f"Nothing reaches {wire}: check that wire, and its return to 0 V."

    def _observe(self, *outputs: str) -> str:
        signs = {key: sign for key, sign in _OUTPUTS.items() if key in CHECKS[self._unit.kind]}
        seen = AGAIN
        while seen == AGAIN:
            self._look(*outputs)
            seen = self._technician.observe(signs)
            self._look()
        return seen

    def _output(self, name: str) -> str:
        seen = self._observe(name)
        if seen == name:
            return ""
        wire = self._named(*self._wires_of(name))
        if seen:
            return (
                f"{wire} works {seen}, whose wire belongs on {self._named(*self._wires_of(seen))}."
            )
        advice = f"{wire} did nothing: check the wire, and that the 12 V supply is on."
        if name == "green" and self._unit.kind == "door":
            advice += " For this check JP4 must be at UNIT."
        return advice

    def _led_wire(self) -> str:
        """It lights the green light by itself, where the firmware cannot see it."""
        self._technician.do(
            "led_wire", "Move JP4 to LED, and join the LED wire to 0 V at the access panel."
        )
        seen = self._observe()
        self._technician.do("led_wire_free", "Part them again, and put JP4 where you want it.")
        if seen == "green":
            return ""
        wire = self._named("led_wire")
        if seen and seen != "led_wire":
            return f"{wire} works {seen}, not the green light: look for crossed wires."
        return f"Nothing reaches {wire}: check that wire, the 0 V beside it, and JP4."

    def _bus(self) -> str:
        """Judged by what the unit hears of the access panel."""
        address = osdp.state(self._unit).address  # which also drops what it heard earlier
        self._technician.do("rs485", "Have the access panel call this reader.")
        deadline, heard = time.monotonic() + self._wait, b""
        calls: list[int] = []
        while not any(after == before % 3 + 1 for before, after in pairwise(calls)):
            if time.monotonic() > deadline:
                return self._bus_fault(heard, address)
            time.sleep(_POLL_S)
            heard = (heard + osdp.overhear(self._unit))[-_BUS_BYTES:]
            calls = osdp.sequence_numbers(heard, address)
        return ""

    def _bus_fault(self, heard: bytes, address: int) -> str:
        pair = self._named("rs485_a", "rs485_b")
        if osdp.sequence_numbers(heard, address):
            return (
                f"The panel calls, but does not hear the replies from {self._named('wiegand_d0')}: "
                "put JP2 at 485, and check that the bus has a bias."
            )
        if others := [str(at) for at in _ADDRESSES if osdp.sequence_numbers(heard, at)]:
            return (
                f"The wires carry the panel's calls, but to address {', '.join(others)}, and this "
                f"unit is {address}: change the panel, or `osdp_address`."
            )
        if heard:
            return f"Only noise comes from {pair}: swap them, or set `osdp_baud` to the panel's."
        return (
            f"Nothing comes from {pair}: check both wires, that JP3 is at 485 for "
            f"{self._named('wiegand_d1')}, and that the panel is calling."
        )

    def _wires_of(self, output: str) -> Sequence[str]:
        if output != "speaker":
            return [output]
        return [wire for wire in self._pins if wire.startswith(("speaker", "audio_out"))]

    def _keypad(self) -> str:
        read = {}
        for key in KEYS:
            self._look()
            self._technician.do(key, f"Press {key}")
            keys = self._watch(self._wait, lambda moved: moved & set(KEYS)) & set(KEYS)
            read[key] = min(keys, default="")
        if not any(read.values()):
            return "No key is read: check the keypad's cable, and the panel's supply."
        faults = keypad.explain(read)
        if faults is None:
            return "No wiring gives those keys: look for a short or a stuck key, and try again."
        return " ".join(
            f"The wire for {self._named(wire)} is on the pin for {self._named(pin)}: move it."
            if pin
            else f"Nothing reaches {self._named(wire)}: check that wire."
            for wire, pin in faults.items()
        )
