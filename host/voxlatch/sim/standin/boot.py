"""Starts `main.py`.

Arguments: ID, RESET_CAUSE, SCRATCH, MACHINE, FLASH_BLOCKS, then IMAGE FILE... under MicroPython,
or LIBRARIES BYTECODE LOOPS under CPython.
"""

import gc
import sys

import board
import flash
import machine  # noqa: F401  (while this folder is on the path)
import protocol
import rp2  # noqa: F401
import runtime
import wire

# What a board starts with under MicroPython 1.29. Objects are larger with 64-bit words, and the
# rest makes up for that: an OSDP reader, which has least, then has as much left as on the chip.
_PICO_HEAP = (476_000 if board.RP2350 else 229_000) + 29_400
_PICO_HEAP -= 60_000 * board.RADIO  # an estimate, for the buffers of lwIP and of Bluetooth
# MicroPython's table of interned strings doubles when full, which a heap in use has no room for.
# The stand-ins' names would fill it where the chip's stays short, so it is doubled first.
_DOUBLING_NAME = 2541

if board.RADIO:
    __import__("radio").install()

if sys.implementation.name == "micropython":
    runtime.install()
    flash.mount_image(sys.argv[6], sys.argv[7:])
    sys.path[:] = [""]
    for number in range(_DOUBLING_NAME):
        hasattr(gc, str(number))  # which puts that name in the table
        if number % 32 == 0:
            gc.collect()  # or the names would lie all over the heap, between the garbage
    gc.collect()
    ballast = bytearray(gc.mem_free() - _PICO_HEAP)  # type: ignore[attr-defined]
else:
    __import__("cpython").install(*sys.argv[7:9])
    sys.path[:] = sys.path[1:] + sys.argv[6:7]
    __import__("cryptography.hazmat.primitives.ciphers")  # while `sys` is still the real one
    runtime.install()
    flash.use_folder(board.FLASH_BLOCKS)
    # CPython counts references.
    runtime.overlay("gc", mem_free=lambda: 0, collect=lambda: None, threshold=lambda amount: None)

flash.watch_prompts()
wire.sleep_ms(0)  # learn the state of the pins
with open("main.py", "rb") as file:
    main = compile(file.read(), "main.py", "exec")
exec(main, {"__name__": "__main__"})
wire.end(protocol.REPL)
