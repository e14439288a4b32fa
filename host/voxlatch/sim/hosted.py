"""Runs the firmware in a child process, under CPython or unix MicroPython, on stand-ins."""

import shutil
import struct
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import cryptography
import numpy as np

from .. import firmware
from ..errors import VoxlatchError
from ..firmware.boards import Board
from . import signals
from .port import Port
from .standin import protocol
from .world import World

_BOOT = str(Path(__file__).parent / "standin" / "boot.py")
_LIBRARIES = str(Path(cryptography.__file__).parents[1])  # CPython has no AES of its own
_LOOPS = str(firmware.SOURCE / "speech" / "loops.py")
_BLOCK_SIZE = 4096
_USB_BUFFER = 512
_FASTEST_BYTES_A_MS = 23  # on the RS-485 pair
_HEADER_SIZE = struct.calcsize(protocol.MESSAGE)


class HostedBoard:
    """Time stands still while the firmware works, and passes when it sleeps."""

    def __init__(
        self,
        world: World,
        port: Port,
        pair: Port,
        state: Path,
        unique_id: str,
        runtime: str,
        install: bool,
        board: Board,
    ) -> None:
        self._world = world
        self._port = port
        self._pair = pair
        self._echo = b""  # the transceiver hears the unit too
        self._folder = state / runtime
        self._folder.mkdir(exist_ok=True)
        self._unique_id = unique_id
        self._board = board
        if runtime == "cpython":
            self._command, mpy = [sys.executable, "-BESs", _BOOT], 0
            self._extra = [_LIBRARIES, _bytecode_folder().name, _LOOPS]
        else:
            program, mpy = _micropython()
            self._command, self._extra = [program, "-X", "heapsize=800k", _BOOT], ["littlefs.img"]
            if not (image := self._folder / "littlefs.img").exists():
                image.write_bytes(b"\xff" * _BLOCK_SIZE * board.flash_blocks)
        files = firmware.files(world.kind, mpy, board) if install else {}
        for name, content in files.items():
            (self._folder / name).write_bytes(content)
        self._new_files = list(files)
        self._child: subprocess.Popen[bytes] | None = None
        self._scratch = 0
        self.unread = 0
        self._sum = 0  # of the line's conversions, as the DMA's adder holds it
        self._wide_words = False
        self._wiegand = ""
        self.shortest_step = 1

    def power_on(self, cause: str) -> None:
        if cause == "power":
            self._scratch = 0
        self._child = subprocess.Popen(
            [
                *self._command,
                self._unique_id,
                cause,
                str(self._scratch),
                self._board.machine,
                str(self._board.flash_blocks),
                *self._extra,
                *self._new_files,
            ],
            cwd=self._folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for the simulator, which then ends the child
        )
        self._new_files = []
        self._sum = 0
        self._serve()

    def power_off(self) -> None:
        child, self._child = self._child, None
        self._port.socket_used_at = None
        if child:
            child.kill()
            child.communicate()

    def step(self, ms: int) -> None:
        world = self._world
        heard = self._ear_words(ms * world.ear.rate // 1000) if world.ear.running else b""
        end = world.now + ms
        if world.relay_drops_at is not None and world.relay_drops_at <= end:
            world.now = world.relay_drops_at  # the PIO does not wait for the firmware to wake
            world.pulse_relay(0)
        world.now = end
        usb = self._port.read(_USB_BUFFER - self.unread)
        bus = protocol.BUS_ASLEEP if self._port.asleep else int(self._port.connected)
        joined = [*world.joined(), 0, 0, 0][:3]
        from_panel = world.over_the_bus(self._pair.read(ms * _FASTEST_BYTES_A_MS), to_unit=True)
        rs485, self._echo = self._echo + from_panel, b""
        ways = bus, protocol.WIFI.index(self._port.wifi), len(usb), len(rs485)
        wake = struct.pack(protocol.WAKE, ms, world.grounded(), *joined, *ways)
        self._answer(wake + usb + rs485 + heard)
        self._serve()

    def _ear_words(self, count: int) -> bytes:
        samples = self._world.ear.hear(count)
        if self._wide_words:  # as the firmware reads them, though it be for the other kind of unit
            return signals.microphone_words(samples).tobytes()
        sums = (self._sum + np.cumsum(signals.adc_sums(samples))).astype("<u2")
        self._sum = int(sums[-1]) if count else self._sum
        return sums.tobytes()

    def _answer(self, data: bytes) -> None:
        assert self._child and self._child.stdin
        self._child.stdin.write(data)
        self._child.stdin.flush()

    def _serve(self) -> None:
        """Do what the firmware asks, until it sleeps or stops."""
        assert self._child and self._child.stdout
        read = self._child.stdout.read
        while not self._world.stopped_by:
            header = read(_HEADER_SIZE)
            if len(header) < _HEADER_SIZE:
                raise VoxlatchError("The simulated unit's process died: see its message above.")
            kind, first, second, size = struct.unpack(protocol.MESSAGE, header)
            if kind == protocol.SLEEP:
                self.shortest_step, self.unread = first, second
                return
            self._obey(kind, first, second, read(size))

    def _obey(self, kind: int, first: int, second: int, data: bytes) -> None:
        world = self._world
        match kind:
            case protocol.PIN:
                world.drive(first, bool(second))
            case protocol.RELAY:
                world.pulse_relay(first)
            case protocol.WIEGAND:
                self._take_wiegand_half(format(second, f"0{first}b"))
            case protocol.EAR:
                self._wide_words = data == b"\2" if data else self._wide_words
                world.ear.rate = second or world.ear.rate
                (world.ear.start, world.ear.flush, world.ear.stop)[first]()
            case protocol.VOICE:
                (world.voice.start if first == protocol.STARTED else world.voice.stop)()
            case protocol.PLAYED:
                world.voice.play(signals.from_output(world.kind, np.frombuffer(data, "<u2")))
            case protocol.PROMPT_OPENED:
                world.voice.opened = data.decode()
            case protocol.USB:
                self._port.write(data)
            case protocol.SOCKETS:
                self._port.socket_uses += 1
                self._port.socket_used_at = world.now if first else None
            case protocol.RS485_OPENED:
                world.on_bus = True
            case protocol.RS485:
                self._pair.write(world.over_the_bus(data, to_unit=False))
                self._echo += data
            case protocol.CLOCK_READ:
                self._answer(
                    b"\1" + world.clock.read(first, second) if world.clock.fitted else b"\0"
                )
            case protocol.CLOCK_WRITE:
                world.clock.write(first, data)
                self._answer(bytes([world.clock.fitted]))
            case protocol.FLASH_WRITE:
                self._answer(bytes([world.write_flash()]))
            case protocol.SCRATCH:
                self._scratch = first
            case protocol.CRASH:
                world.emit("crash", traceback=data.decode())
            case protocol.POWER_FAILED:
                world.stopped_by = "power"
            case protocol.REPL:
                world.emit("repl")  # there is none here, so the unit starts again
                world.stopped_by = "watchdog"
            case protocol.RESET:
                world.stopped_by = "watchdog"

    def _take_wiegand_half(self, bits: str) -> None:
        if self._wiegand:
            self._world.take_wiegand(self._wiegand + bits)
        self._wiegand = "" if self._wiegand else bits


@cache
def _bytecode_folder() -> tempfile.TemporaryDirectory[str]:
    """Shared by this process's CPython units, and deleted when it ends."""
    return tempfile.TemporaryDirectory(prefix="voxlatch-bytecode-", ignore_cleanup_errors=True)


def _micropython() -> tuple[str, int]:
    """The program, and the format of compiled modules that it runs."""
    program = shutil.which("micropython")
    if program is None:
        raise VoxlatchError(
            "There is no micropython on the PATH: install its unix port, or use --runtime cpython."
        )
    query = [program, "-c", "import sys; print(sys.implementation._mpy)"]
    return program, int(subprocess.run(query, capture_output=True, check=True).stdout)
