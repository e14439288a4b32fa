"""UART0 on an RS-485 pair, through an auto-direction transceiver that echoes what it sends.

The DMA moves the bytes both ways. A flash erase holds interrupts off for longer than the UART's
queues last, which would lose a command, or leave a gap in a reply.
"""

# The stubs lack the registers of a DMA channel.
# mypy: disable-error-code="attr-defined"

from machine import UART, Pin, Timer, mem32
from rp2 import DMA
from uctypes import addressof

from ..compat import TYPE_CHECKING, const
from . import chip, clock

if TYPE_CHECKING:
    from typing import Callable  # noqa: UP035

_INTERRUPT_MASK = const(0x38)  # from the UART's first register, which has the data
_RING_BITS = const(8)
_RING = const(256)  # only the latest packet matters: the panel is waiting for its answer
_LAP = (chip.MOST_TRANSFERS + 1) // 2  # transfers, after which the channel is started again
_TURN_MS = const(10)
_IDLE_MARK = const(b"\xff")


class Rs485:
    """Calls `answer` with the milliseconds and the bytes since its last call, and sends the result.

    A timer makes the calls, between any two lines of other code and between the blocks of a flash
    write. So `answer` must leave flash alone. If it raises, `fault` has why, and the calls end.
    """

    def __init__(self, baud: int, answer: "Callable[[int, bytes], bytes]") -> None:
        UART(0, baud, rxbuf=32, txbuf=32)  # on GP0 and GP1
        mem32[chip.UART + _INTERRUPT_MASK] = 0
        Pin(1, Pin.ALT, Pin.PULL_UP, alt=Pin.ALT_UART)  # with no transceiver, the line is idle
        room = memoryview(bytearray(2 * _RING))
        start = -addressof(room) % _RING
        self._ring = room[start : start + _RING]
        self._in, self._out = DMA(), DMA()
        send, receive = chip.UART_REQUEST, chip.UART_REQUEST + 1
        control = self._in.pack_ctrl(
            size=0, inc_read=False, ring_sel=True, ring_size=_RING_BITS, treq_sel=receive
        )
        self._in.config(read=chip.UART, write=self._ring, count=_LAP, ctrl=control, trigger=True)
        self._control = self._out.pack_ctrl(size=0, inc_write=False, treq_sel=send)
        self._left = _LAP
        self._answer = answer
        self._unsent = self._sending = b""
        self._turned_at = clock.now()
        self.fault: Exception | None = None
        self.running = True
        self._timer = Timer(-1)
        self._callback = self._turn  # made once, since a bound method takes heap
        self._turn(self._timer)

    def _turn(self, timer: Timer) -> None:
        try:
            # A reply waits for one turn, so that the panel has let go of the pair.
            if self._unsent and not self._out.active():
                self._sending, self._unsent = _IDLE_MARK + self._unsent, b""
                self._out.config(
                    read=self._sending,
                    write=chip.UART,
                    count=len(self._sending),
                    ctrl=self._control,
                    trigger=True,
                )
            then, self._turned_at = self._turned_at, clock.now()
            self._unsent = self._answer(clock.between(then, self._turned_at), self._read())
            # One shot at a time: those of a periodic timer would fill the scheduler's queue.
            if self.running:
                timer.init(mode=Timer.ONE_SHOT, period=_TURN_MS, callback=self._callback)
        except Exception as error:
            self.fault = error

    def _read(self) -> bytes:
        left = self._in.count
        if not left:
            self._in.active(1)
        count, self._left = min((self._left - left) % _LAP, _RING), left
        if not count:
            return b""
        end = -left % _RING
        if count <= end:
            return bytes(self._ring[end - count : end])
        return bytes(self._ring[_RING + end - count :]) + bytes(self._ring[:end])
