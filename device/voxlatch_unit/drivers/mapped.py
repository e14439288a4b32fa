"""Keeps constants out of an RP2040's heap, in flash that the processor reads as it does memory.

A file will not do, as littlefs scatters its blocks. MicroPython fills about half of the 640 KiB
below the filesystem, so the constants go at the top of that.
"""

from machine import mem32
from rp2 import Flash
from uctypes import addressof, bytearray_at

from . import chip, system

ROOM = 65536
_SECTOR = 4096
_FLASH = 0x10000000
_PAST_THE_CACHE = 0x3000000  # a sweep through the weights would empty it of MicroPython's code

# The Pico SDK's "binary info", from which picotool too learns where a program ends.
_INFO_FOLLOWS = 0x7188EBF2
_PROGRAM_END = 0x68F465DE


def hold(data: memoryview) -> memoryview:
    """A copy that lasts until the next call. It is on the heap if flash cannot have it.

    Flash is written only where it differs, so a power cut is made good at the next start.
    """
    device = Flash()
    start = addressof(device) - ROOM
    if chip.RP2350 or len(data) > ROOM or not _FLASH < _program_end() <= start:
        return memoryview(bytearray(data))
    held = memoryview(bytearray_at(start + _PAST_THE_CACHE, len(data)))
    for at in range(0, len(data), _SECTOR):
        piece = data[at : at + _SECTOR]
        if held[at : at + _SECTOR] != piece:
            sector = bytearray(_SECTOR)
            sector[: len(piece)] = piece
            system.Watchdog().feed()
            device.writeblocks((at - ROOM) // _SECTOR, sector)  # the filesystem starts at block 0
    return held if held == data else memoryview(bytearray(data))


def _program_end() -> int:
    """The address, or 0 if MicroPython's image does not say."""
    for header in range(_FLASH + 256, _FLASH + 512, 4):
        if mem32[header] == _INFO_FOLLOWS:
            for pointer in range(mem32[header + 4], mem32[header + 8], 4):
                entry = mem32[pointer]
                if not entry % 4 and mem32[entry + 4] == _PROGRAM_END:
                    return mem32[entry + 8]
    return 0
