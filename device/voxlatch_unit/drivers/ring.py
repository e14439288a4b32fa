"""Buffers that the DMA goes round by itself.

Audio then needs no interrupt. `machine.I2S` needs one every 2 ms, copies each byte twice, hides
its overruns, and overwrites the heap if a flash write holds interrupts off.
"""

from array import array

from uctypes import addressof

from . import chip

SIZE_BITS = 11
SIZE = 1 << SIZE_BITS  # samples: 256 ms, or 128 of a door's microphone
ENDLESS = chip.MOST_TRANSFERS  # hours of sound, and each prompt or phrase starts the count again


def allocate(ear_halves: int) -> tuple[memoryview, memoryview, memoryview]:
    """The ear's ring, with that many 16-bit halves to a sample, and the voice's with one.

    The DMA wraps only within a ring that is aligned to its own size. Aligning the ear's leaves a
    gap on one side of it or the other, and the voice's goes there. The third result is half a
    ring that would still be wasted.
    """
    size = SIZE * ear_halves
    room = memoryview(array("H", range(max(2 * size, 3 * SIZE))))
    ear = -addressof(room) // 2 % size
    voice = ear - SIZE if ear >= SIZE else ear + size
    gap = 0 if min(ear, voice) >= SIZE // 2 else len(room) - SIZE // 2
    return room[ear : ear + size], room[voice : voice + SIZE], room[gap : gap + SIZE // 2]
