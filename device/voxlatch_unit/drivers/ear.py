"""Audio in, as blocks of signed 16-bit samples."""

# The stubs lack the registers of a DMA channel.
# mypy: disable-error-code="attr-defined"

from array import array
from time import ticks_diff, ticks_ms

from rp2 import DMA
from uctypes import addressof

from .. import BLOCK, RATE
from ..compat import TYPE_CHECKING, const
from . import ring

if TYPE_CHECKING:
    from typing import Callable  # noqa: UP035

_MASK = const(2047)
_HALF_LAP = const(1024)
_MOST_WAITING = const(2016)  # leaves 2 ms or more to copy the oldest block before it is overwritten


class Ear:
    """Reads a ring that the DMA fills. `dropped` counts samples that were not read in time."""

    def __init__(
        self, halves: memoryview, item_shift: int, convert: "Callable", rate: int = RATE
    ) -> None:
        self.rate = rate
        self._count = BLOCK * rate // RATE  # of samples in a block
        self._convert = convert
        self._ring = halves
        self._address = addressof(self._ring)
        self._item_shift = item_shift
        self._dma = DMA()
        self._control = self._dma.pack_ctrl(
            size=item_shift, inc_read=False, ring_sel=True, ring_size=ring.SIZE_BITS + item_shift
        )
        self._running = False
        self._written = self._waiting = 0
        self._read_at = ticks_ms()
        self.dropped = 0

    def start(self) -> None:
        self._dma.ctrl = self._control
        self._running = True
        self.flush()

    def flush(self) -> None:
        """Forget what has been heard: the next block begins now."""
        self._pause()
        self._dma.write = self._ring
        self._written = self._waiting = 0
        self._read_at = ticks_ms()
        self._resume()

    def stop(self) -> None:
        self._pause()
        self._dma.ctrl = 0
        self._running = False

    def ready(self) -> bool:
        return True

    def read(self, block: "array | memoryview") -> bool:
        """Fill `block` with the oldest unread samples, or return False if there are too few."""
        written = (self._dma.write - self._address) >> self._item_shift
        arrived = (written - self._written) & _MASK
        waiting = self._waiting + arrived
        if waiting < self._count or not self._running:
            return False
        # The address tells where the DMA is, and the clock how many whole laps it has made.
        now = ticks_ms()
        waiting += (
            ticks_diff(now, self._read_at) * (self.rate // 1000) - arrived + _HALF_LAP
        ) & ~_MASK
        if waiting > _MOST_WAITING:
            self.dropped += waiting - self._count
            waiting = self._count
        self._convert(self._ring, written - waiting, block)
        self._written, self._waiting, self._read_at = written, waiting - self._count, now
        return True

    def due_in(self) -> int:
        """Milliseconds until the next block is whole."""
        written = (self._dma.write - self._address) >> self._item_shift
        missing = self._count - self._waiting - ((written - self._written) & _MASK)
        return max(missing, 0) * 1000 // self.rate + 1

    def _pause(self) -> None:
        raise NotImplementedError

    def _resume(self) -> None:
        raise NotImplementedError
