"""A line unit's audio: the ADC and the PWM."""

# The stubs lack the registers of a DMA channel.
# mypy: disable-error-code="attr-defined"

import sys
from array import array

from machine import ADC, PWM, Pin, freq, mem32
from rp2 import DMA

from .. import RATE
from . import chip, ring
from .ear import Ear
from .voice import Voice, linear

if sys.platform == "rp2":
    from .convert_thumb import from_sums
else:
    from .convert import from_sums

_QUIET_SUPPLY = 23  # stops the regulator from skipping pulses; on a W board it is the radio's
_OVERSAMPLING = 16
_ADC_CLOCK = 48_000_000
_ADC_FCS, _ADC_FIFO, _ADC_DIV = 0x8, 0xC, 0x10  # from its first register, the control
_ADC_ENABLE, _ADC_FREE_RUN = 1, 8
_ADC_FIFO_TO_DMA = 1 << 24 | 8 | 1
_SNIFF_CTRL, _SNIFF_DATA = 0x14, 0x18  # from the DMA's first timer
_SNIFF_SUM = 15 << 5 | 1


_PWM_BITS = 10
_PWM_LEVELS, _PWM_TOP, _PWM_SLICE_SIZE = 0xC, 0x10, 20
_DMA_TIMER_REQUEST = 59


class LineIn(Ear):
    """The ADC at 128 kHz, summed in sixteens by the DMA's checksum unit at no cost in cycles.

    One channel passes 16 conversions through the adder and starts the other, which appends the
    running sum to the ring and starts the first again. A sample is the step between two sums.
    """

    def __init__(self, halves: memoryview, pin: int) -> None:
        super().__init__(halves, 1, from_sums)
        ADC(Pin(pin))
        if " W " not in chip.BOARD:
            Pin(_QUIET_SUPPLY, Pin.OUT, value=1)
        self._adc_on = (pin - 26) << 12 | _ADC_ENABLE
        mem32[chip.ADC_BASE + _ADC_FCS] = _ADC_FIFO_TO_DMA
        mem32[chip.ADC_BASE + _ADC_DIV] = (_ADC_CLOCK // (RATE * _OVERSAMPLING) - 1) << 8
        self._adder = adder = DMA()
        self._discard = array("I", [0])
        self._control = self._dma.pack_ctrl(default=self._control, chain_to=adder.channel)
        self._dma.config(read=chip.DMA_TIMER + _SNIFF_DATA, write=self._ring, count=1)
        mem32[chip.DMA_TIMER + _SNIFF_CTRL] = _SNIFF_SUM | adder.channel << 1
        mem32[chip.DMA_TIMER + _SNIFF_DATA] = self._ring[ring.SIZE - 1]
        control = adder.pack_ctrl(
            inc_read=False,
            inc_write=False,
            treq_sel=chip.ADC_REQUEST,
            sniff_en=True,
            chain_to=self._dma.channel,
        )
        fifo = chip.ADC_BASE + _ADC_FIFO
        adder.config(
            read=fifo, write=self._discard, count=_OVERSAMPLING, ctrl=control, trigger=True
        )

    def _pause(self) -> None:
        mem32[chip.ADC_BASE] = self._adc_on
        # The ring is about to start over, and its first sample steps from the latest sum.
        self._ring[ring.SIZE - 1] = self._ring[(self._dma.write - self._address) // 2 - 1]

    def _resume(self) -> None:
        mem32[chip.ADC_BASE] = self._adc_on | _ADC_FREE_RUN


class LineOut(Voice):
    """Ten bits of PWM at 122 kHz, or 146 on an RP2350, resting at half duty."""

    def __init__(self, words: memoryview, pin: int) -> None:
        self._pwm = PWM(Pin(pin), freq=freq() >> _PWM_BITS, duty_u16=32768)
        registers = chip.PWM_BASE + pin // 2 % 8 * _PWM_SLICE_SIZE
        mem32[registers + _PWM_TOP] = (1 << _PWM_BITS) - 1
        mem32[chip.DMA_TIMER] = 1 << 16 | freq() // RATE
        step = 1 << (16 - _PWM_BITS)
        levels = array("H", ((linear(code) + 32768 + step // 2) // step for code in range(256)))
        super().__init__(words, levels, registers + _PWM_LEVELS, _DMA_TIMER_REQUEST)
