"""A Pico 2 for the simulator, emulated by rp2350js under Node.js, for the tests of that board.

It has the keypad, contacts, lights, relay, audio and RS-485, but no clock, Wiegand or power cuts.
"""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from voxlatch.sim import Simulator, signals
from voxlatch.sim.chip.board import with_image
from voxlatch.sim.port import Port
from voxlatch.sim.world import World
from voxlatch_unit import BLOCK

_FLASH_SIZE = 4 << 20
_FAMILY = 0xE48BFF59  # of a UF2 file for the Arm cores
_LONGEST_BOOT_MS = 5000


class Board:
    shortest_step = 1
    unread = 0

    def __init__(
        self, world: World, port: Port, pair: Port, setup: dict, attend: Callable[[], None]
    ) -> None:
        self._world, self._port, self._pair = world, port, pair
        self._setup = setup | {"pins": world.pins, "scratch": 0}
        self._attend = attend
        self._node: Any = None
        self.random_draws = 0  # from the hardware generator, since the last reset

    def power_on(self, cause: str) -> None:
        restarted = cause == "watchdog"
        setup = self._setup | {"restarted": restarted} | ({} if restarted else {"scratch": 0})
        command = ["node", str(Path(__file__).with_name("chip.mjs")), json.dumps(setup)]
        self._node = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._booted_at = self._world.now
        self._serve()
        limit = self._world.now + _LONGEST_BOOT_MS
        while not (self._asleep or self._world.stopped_by or self._world.now > limit):
            self.step(1)

    def power_off(self) -> None:
        node, self._node = self._node, None
        if node:
            node.kill()
            node.communicate()

    def step(self, ms: int) -> None:
        world = self._world
        end = world.now + ms
        while world.now < end and not world.stopped_by:
            self._port.wait(0)
            inputs = {"grounded": world.grounded(), "joined": world.joined()}
            usb, rs485 = list(self._port.read(self._room)), list(self._pair.read(256))
            self._answer(inputs | {"usb": usb, "rs485": rs485 if world.on_bus else []})
            self._serve()

    def _answer(self, value: object) -> None:
        self._node.stdin.write(json.dumps(value).encode() + b"\n")
        self._node.stdin.flush()

    def _serve(self) -> None:
        """Do what the chip's parts ask, until its millisecond is over."""
        world = self._world
        while True:
            if not (line := self._node.stdout.readline()):
                self._port.close()  # or a host would wait for it
                raise RuntimeError("The emulator has stopped: see its message above.")
            match json.loads(line):
                case "step", ms, room, asleep, on_bus, draws:
                    world.now, world.on_bus = self._booted_at + int(ms), on_bus
                    self._room, self._asleep, self.random_draws = room, asleep, draws
                    return
                case "reset", scratch:
                    self._setup["scratch"], world.stopped_by = scratch, "watchdog"
                    return
                case "usb", data:
                    self._port.write(bytes(data))
                case "rs485", byte:
                    self._pair.write(bytes([byte]))
                case "drive", pin, high:
                    world.drive(pin, high)
                case ["hear"]:
                    encode = signals.microphone_words if world.kind == "door" else signals.adc_sums
                    self._answer(encode(world.ear.hear(BLOCK)).tolist())
                case ["ear_starts"] if world.ear.running:
                    world.ear.flush()
                    self._attend()  # whoever waits to speak begins with the very next sample
                case ["ear_starts"]:
                    world.ear.start()
                case ["ear_stops"]:
                    world.ear.stop()
                case ["voice_starts"]:
                    world.voice.start()
                case "played", words:
                    world.voice.play(signals.from_output(world.kind, np.array(words, np.uint16)))
                case ["voice_stops"]:
                    world.voice.stop()


class Pico2(Simulator):
    """`packages` is a folder in which `npm install rp2350js@2.0.1` has been run."""

    def __init__(self, unit: str, image: Path, packages: Path, state: Path | None = None) -> None:
        self._packages = packages
        super().__init__(unit, state, firmware=image)

    def _build(self, state: Path, runtime: str, firmware: Path | None, install: bool) -> Board:
        assert firmware
        flash = state / "pico.img"
        kept = flash.read_bytes() if flash.exists() else b""
        flash.write_bytes(with_image(kept.ljust(_FLASH_SIZE, b"\xff"), firmware, _FAMILY))
        setup = {"packages": str(self._packages), "flash": str(flash)}
        self.board = Board(self._world, self._port, self._pair, setup, self._player.advance)
        return self.board
