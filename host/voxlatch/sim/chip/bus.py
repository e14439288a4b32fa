"""The RS-485 pair at the chip's UART0, a byte at a time at the speed that it is set to."""

from typing import Any

from rp2040py.peripherals import uart

from ..port import Port
from .pico import Pico

_BITS_A_BYTE = 10
_UART_FUNCTION = 2


class Bus:
    """Adds what rp2040py's UART lacks: the time that a byte takes, and asking the DMA to read."""

    def __init__(self, pico: Pico, port: Port) -> None:
        self._pico = pico
        self._port = port
        self._uart: Any = pico.rp2040.uart[0]
        self._dma = pico.rp2040.dma
        self._sending = bytearray()
        self._asked_at: float | None = None
        self._slowest_ms = 0
        self._start_in = pico.repeat(self._carry_byte)
        self._uart.check_interrupts = self._interrupt
        self._uart.on_byte = self._sending.append
        self._uart.on_baud_rate_change = lambda baud: self._start_in(1e6)
        self._read, self._uart.read_uint32 = self._uart.read_uint32, self._read_register

    def _carry_byte(self) -> float:
        on_pins = all(pin.ctrl & 31 == _UART_FUNCTION for pin in self._pico.rp2040.gpio[:2])
        self._pico.world.on_bus = on_pins
        if self._sending:
            self._time_reply()
            byte = bytes([self._sending.pop(0)])
            self._port.write(self._pico.world.over_the_bus(byte, to_unit=False))
        elif byte := self._pico.world.over_the_bus(self._port.read(1), to_unit=True):
            self._asked_at = self._pico.clock.micros
        if byte and on_pins:  # the transceiver hears the unit too
            self._uart.feed_byte(byte[0])
            self._dma.set_dreq(self._uart.dreq.rx)
        return _BITS_A_BYTE * 1e9 / self._uart.baud_rate

    def _interrupt(self) -> None:
        """Replaces rp2040py's handler, which asks for a byte to send without end."""
        port = self._uart
        self._pico.rp2040.set_interrupt(
            port.irq, bool(port._interrupt_status & port._interrupt_mask)
        )

    def _read_register(self, offset: int) -> int:
        value = self._read(offset)
        if offset == uart.UARTDR and self._uart.rx_fifo.empty:
            self._dma.clear_dreq(self._uart.dreq.rx)
        return value

    def _time_reply(self) -> None:
        asked_at, self._asked_at = self._asked_at, None
        ms = round((self._pico.clock.micros - asked_at) / 1000) if asked_at else 0
        if ms > self._slowest_ms:
            self._slowest_ms = ms
            self._pico.world.emit("osdp-reply", after_ms=ms)
