"""The emulated Pico as a board for the simulator."""

import struct
from collections.abc import Callable
from pathlib import Path

from ...errors import VoxlatchError
from ..port import Port
from ..world import World
from .audio import Audio
from .bus import Bus
from .pico import FLASH_SIZE, Pico
from .pins import Pins

_UF2_BLOCK = struct.Struct("<4s8xII8xI476s4x")  # magic, address, size, family, data
_ALL = 1 << 30
_LONGEST_BOOT_MS = 5000
_RP2040_FAMILY = 0xE48BFF56
_NO_FAMILY = 0xE48BFF57  # of the block that begins an RP2350's image, for its erratum E10


class EmulatedBoard:
    shortest_step = 1
    unread = 0

    def __init__(
        self,
        world: World,
        port: Port,
        pair: Port,
        state: Path,
        unique_id: str,
        image: Path,
        attend: Callable[[], None],
    ) -> None:
        self._world = world
        self._port = port
        self._pair = pair
        self._unique_id = bytes.fromhex(unique_id)
        self._attend = attend
        self._path = state / "pico.img"
        kept = self._path.read_bytes() if self._path.exists() else b""
        self._flash = with_image(kept.ljust(FLASH_SIZE, b"\xff"), image)
        self._pico: Pico | None = None
        self._scratch: list[int] = []  # the watchdog's registers, which a reset keeps

    def power_on(self, cause: str) -> None:
        self._pico = Pico(self._world, self._port, self._flash, self._unique_id, cause)
        watchdog = self._pico.rp2040.watchdog
        if cause == "watchdog":
            watchdog.scratch_data[0] = self._scratch[0]
        self._scratch = watchdog.scratch_data
        self._pins = Pins(self._pico)
        self._audio = Audio(self._pico, self._attend)
        Bus(self._pico, self._pair)
        # Booting takes the emulator longer than a host would wait for an answer.
        limit = self._world.now + _LONGEST_BOOT_MS
        while not (self._pico.asleep() or self._world.stopped_by or self._world.now > limit):
            self.step(1)

    def power_off(self) -> None:
        self._pico = None

    def step(self, ms: int) -> None:
        pico = self._pico
        assert pico
        end, writes = self._world.now + ms, self._world.flash_writes
        self._pins.update()
        if not self._world.on_bus:
            self._pair.read(_ALL)  # nobody is listening
        while pico.world.now < end and not self._world.stopped_by:
            pico.run_a_millisecond()
        self._audio.deliver()
        if self._world.flash_writes != writes:
            self._flash = pico.flash()
            self._path.write_bytes(self._flash)


def with_image(flash: bytes, image: Path, wanted: int = _RP2040_FAMILY) -> bytes:
    content = image.read_bytes()
    blocks = [] if len(content) % _UF2_BLOCK.size else list(_UF2_BLOCK.iter_unpack(content))
    blocks = [block for block in blocks if block[3] != _NO_FAMILY]
    if {(magic, family) for magic, _, _, family, _ in blocks} != {(b"UF2\n", wanted)}:
        raise VoxlatchError(
            f"{image} is not an RP2040's UF2 image: get one from micropython.org/download/RPI_PICO."
        )
    loaded = bytearray(flash)
    for _, address, size, _, data in blocks:
        loaded[address % len(flash) : address % len(flash) + size] = data[:size]
    return bytes(loaded)
