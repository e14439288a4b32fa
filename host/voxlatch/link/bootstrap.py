"""Puts the firmware on a stock Pico, through its REPL."""

import hashlib
import io
from collections.abc import Callable
from contextlib import redirect_stdout

from mpremote.transport import TransportError
from mpremote.transport_serial import SerialTransport

from voxlatch_unit.storage import flash

from .. import firmware
from ..errors import VoxlatchError
from ..firmware import boards

_CHUNK = 2048
_PATIENCE_S = 60


class _Board(SerialTransport):
    def follow(self, timeout: float, data_consumer: object = None) -> tuple[bytes, bytes]:
        """An emulated chip needs longer for a command than mpremote's ten seconds."""
        return super().follow(_PATIENCE_S, data_consumer)


def bootstrap(port: str, kind: str, advance: Callable[[int, int], None]) -> list[str]:
    """Install and start the firmware. Gives the new names of any programs that were in its way."""
    try:
        with redirect_stdout(io.StringIO()):  # mpremote prints what it did not expect
            board = _Board(port, timeout=_PATIENCE_S)
            board.enter_raw_repl(soft_reset=False)
    except (TransportError, OSError) as error:
        raise VoxlatchError(
            f"No MicroPython answers on {port}: hold BOOTSEL while plugging the Pico in, "
            f"and copy its image from {boards.IMAGES} onto it."
        ) from error
    try:
        return _install(board, kind, advance)
    except (TransportError, OSError) as error:
        raise VoxlatchError(
            f"Installing on {port} was cut short: "
            "check the cable and the Pico's free flash, and run `host install` again."
        ) from error
    finally:
        board.serial.close()


def _install(board: _Board, kind: str, advance: Callable[[int, int], None]) -> list[str]:
    board.exec("import os, sys, machine; from binascii import a2b_base64")
    model = boards.named(board.eval("os.uname().machine"))
    files = firmware.files(kind, board.eval("sys.implementation._mpy"), model)
    present = board.eval("os.listdir()")
    set_aside = []
    for name in ("boot.py", "main.py"):
        if name in present and "firmware.zip" not in present:
            set_aside.append(_unused(name + ".old", present))
            board.exec(f"os.rename({name!r}, {set_aside[-1]!r})")

    for name in (flash.SWITCH, flash.TRIAL):  # an unfinished update must not undo this one
        if name in present and "firmware.zip" in present:
            board.exec(f"os.remove({name!r})")

    done, total = 0, sum(map(len, files.values()))
    for name, data in files.items():  # main.py is last, so half an installation starts nothing
        board.fs_writefile(
            "incoming", data, _CHUNK, lambda sent, _, done=done: advance(done + sent, total)
        )
        if board.fs_hashfile("incoming", "sha256", _CHUNK) != hashlib.sha256(data).digest():
            raise TransportError(f"{name} did not arrive whole")
        board.exec(f"os.rename('incoming', {name!r})")
        done += len(data)
    board.exec(f"machine.mem32[{model.failed_starts}] = 0")
    board.exec_raw_no_follow("import time; time.sleep_ms(100); machine.reset()")
    return set_aside


def _unused(name: str, present: list[str]) -> str:
    while name in present:
        name += "_"
    return name
