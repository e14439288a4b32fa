"""A door unit's audio: an INMP441 and a MAX98357A."""

# The stubs lack the registers of a DMA channel.
# mypy: disable-error-code="attr-defined"

import sys
from array import array

from machine import Pin
from rp2 import StateMachine

from .. import RATE, WIDE_RATE
from . import clock, pio, ring
from .ear import Ear
from .voice import Voice, linear

if sys.platform == "rp2":
    from .convert_thumb import from_microphone
else:
    from .convert import from_microphone

_WAKE_MS = 260  # an INMP441 takes 2**18 bit clocks
_PIO1_RX_FIFO_0, _PIO1_RX_REQUEST_0 = 0x50300020, 12
_PIO1_TX_FIFO_1, _PIO1_TX_REQUEST_1 = 0x50300014, 9


class Microphone(Ear):
    """An INMP441 on the left channel. Its clock runs from boot, so it is awake and settled."""

    def __init__(self, halves: memoryview, sck: int, sd: int) -> None:
        super().__init__(halves, 2, from_microphone, WIDE_RATE)
        self._control = self._dma.pack_ctrl(default=self._control, treq_sel=_PIO1_RX_REQUEST_0)
        data = Pin(sd, Pin.IN, Pin.PULL_DOWN)  # so a missing microphone is silent
        StateMachine(
            pio.MICROPHONE_MACHINE,
            pio.i2s_in,
            freq=WIDE_RATE * 128,
            sideset_base=Pin(sck),
            in_base=data,
        ).active(1)
        self._dma.config(read=_PIO1_RX_FIFO_0, count=ring.ENDLESS)
        self._clocked_at = clock.now()

    def ready(self) -> bool:
        return not 0 <= clock.since(self._clocked_at) < _WAKE_MS

    def _pause(self) -> None:
        self._dma.active(0)

    def _resume(self) -> None:
        self._dma.active(1)


class Speaker(Voice):
    def __init__(self, words: memoryview, sck: int, sd: int) -> None:
        StateMachine(
            pio.SPEAKER_MACHINE,
            pio.i2s_out,
            freq=RATE * 64,
            sideset_base=Pin(sck),
            out_base=Pin(sd),
        ).active(1)
        levels = array("H", (linear(code) & 0xFFFF for code in range(256)))
        super().__init__(words, levels, _PIO1_TX_FIFO_1, _PIO1_TX_REQUEST_1)
