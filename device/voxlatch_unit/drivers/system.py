"""The chip itself: identity, memory, resets."""

import gc
import os

import machine

from . import chip

_GARBAGE_LIMIT = 4000  # bytes
_WATCHDOG_MS = 8000
_WATCHDOG_CTRL_CLEAR = 0x3000
_WATCHDOG_ENABLE = 1 << 30
_FAILED_STARTS = 0xC  # the loader's count, in the watchdog's first scratch register

unique_id = machine.unique_id


def board() -> str:
    return chip.BOARD


def reset(forgive: bool = True) -> None:
    """Clear the loader's count of failed starts, before a deliberate reset."""
    if forgive:
        machine.mem32[chip.WATCHDOG + _FAILED_STARTS] = 0
    machine.reset()


def reset_cause() -> str:
    """`reset` works through the watchdog, so it too counts as "watchdog"."""
    return "watchdog" if machine.reset_cause() == machine.WDT_RESET else "power"


def heap_free() -> int:
    gc.collect()
    return gc.mem_free()


def pack_heap(on: bool) -> None:
    """Collect early and often, or only when the heap is full. The first is too slow for service.

    Whatever is made while garbage fills the heap's gaps lands in its long free stretches, and if it
    lasts, cuts them too short for a frame or an open file. An RP2350 has room enough for that.
    """
    gc.threshold(_GARBAGE_LIMIT if on and not chip.RP2350 else -1)


def flash_free() -> int:
    block_size, _, _, free_blocks = os.statvfs(".")[:4]
    return block_size * free_blocks


class Watchdog:
    """Resets the chip unless fed every eight seconds."""

    def __init__(self) -> None:
        self.feed = machine.WDT(timeout=_WATCHDOG_MS).feed

    def disable(self) -> None:
        machine.mem32[chip.WATCHDOG + _WATCHDOG_CTRL_CLEAR] = _WATCHDOG_ENABLE
