"""A microphone and an amplifier on the I2S pins, or a telephone line on the ADC and the PWM."""

from collections import deque
from collections.abc import Callable

import numpy as np
from rp2040py.peripherals import dma

from voxlatch_unit import BLOCK

from .. import signals
from .pico import Pico
from .pins import NANOS_A_CYCLE, cycle_nanos

_ADC_FREE_RUN = 8
_ADC_NANOS_A_CYCLE = 1e9 / 48e6


class Audio:
    """Tells the world what the DMA's rings are doing, and adds what rp2040py's DMA lacks."""

    def __init__(self, pico: Pico, attend: Callable[[], None]) -> None:
        self.pico = pico
        self._attend = attend
        self._to_hear: deque[int] = deque()
        self.played: list[int] = []
        self.sum = self.summed_channel = 0
        controller = pico.rp2040.dma
        controller.channels = [_Channel(self, number) for number in range(12)]
        self._read, controller.read_uint32 = controller.read_uint32, self._read_register
        self._write, controller.write_uint32 = controller.write_uint32, self._write_register
        controller.get_timer = self._timer_micros
        self.wiring = _I2s(self) if pico.world.kind == "door" else _Line(self)

    def next_sample(self, encode: Callable[[signals.Samples], np.ndarray]) -> int:
        if not self._to_hear:
            self._to_hear.extend(encode(self.pico.world.ear.hear(BLOCK)).tolist())
        return self._to_hear.popleft()

    def rewind_ear(self) -> None:
        ear = self.pico.world.ear
        self._to_hear.clear()
        microphone = self.pico.pio[1].machines[0]
        while not microphone.rx_fifo.empty:  # a frame may have ended while the DMA was paused
            microphone.read_fifo()
        if microphone.enabled:
            ear.rate = round(1e6 / (128 * cycle_nanos(microphone))) * 1000
        if ear.running:
            ear.flush()
            self._attend()  # whoever waits to speak begins with the very next sample
        else:
            ear.start()
            self.wiring.start_hearing(1000)

    def deliver(self) -> None:
        world = self.pico.world
        if self.played and world.voice.playing:
            world.voice.play(signals.from_output(world.kind, np.array(self.played, np.uint16)))
        self.played.clear()

    def _read_register(self, offset: int) -> int:
        return self.sum if offset == dma.SNIFF_DATA else self._read(offset)

    def _write_register(self, offset: int, value: int) -> None:
        if offset == dma.SNIFF_DATA:
            self.sum = value
        elif offset == dma.SNIFF_CTRL:
            self.summed_channel = value >> 1 & 15 if value & 0x1E1 == 0x1E1 else -1
        else:
            self._write(offset, value)

    def _timer_micros(self, request: int) -> float:
        if request != dma.TREQ.TIMER0:
            return 0
        pulses, cycles = divmod(self._read(dma.TIMER0), 1 << 16)
        return cycles / pulses * NANOS_A_CYCLE / 1000


class _Channel(dma.RPDMAChannel):
    def __init__(self, audio: Audio, number: int) -> None:
        self._audio = audio
        self._hears = self._plays = False
        super().__init__(audio.pico.rp2040.dma, audio.pico.rp2040, number)

    def write_uint32(self, offset: int, value: int) -> None:
        super().write_uint32(offset, value)
        if offset in dma.CTRL_REGS:
            if self._hears and not value:
                self._audio.pico.world.ear.stop()
            audible = bool(self._ring_mask) and self._data_size > 1  # the UART's ring is of bytes
            self._hears = audible and bool(value & dma.RING_SEL)
            self._plays = audible and not self._hears
        elif self._hears and offset in dma.WRITE_ADDR_REGS:
            self._audio.rewind_ear()

    def start(self) -> None:
        super().start()
        if self._plays:
            self._audio.deliver()
            self._audio.pico.world.voice.start()
            self._audio.wiring.start_playing(1000)

    def abort(self) -> None:
        if self._plays and self.active:
            self._audio.deliver()
            self._audio.pico.world.voice.stop()
        super().abort()

    def transfer32(self) -> None:
        word = self.rp2040.read_uint32(self._read_addr)
        self.rp2040.write_uint32(self._write_addr, word)
        if self._ctrl & dma.SNIFF_EN and self.index == self._audio.summed_channel:
            self._audio.sum = (self._audio.sum + word) & 0xFFFFFFFF


class _I2s:
    """Runs PIO 1's programs a frame at a time, and follows their clocks edge by edge."""

    def __init__(self, audio: Audio) -> None:
        self._audio = audio
        self._world = audio.pico.world
        self._pio = audio.pico.pio[1]
        pins = self._world.pins
        self._microphone_sck, self._speaker_sck = pins["microphone_sck"], pins["speaker_sck"]
        self._set_data = audio.pico.rp2040.gpio[pins["microphone_sd"]].set_input_value
        self._speaker_sd = pins["speaker_sd"]
        self._microphone_clocks, self._speaker_clocks = 0b11, 0
        self._outgoing = self._incoming = self._channel = 0
        self.start_hearing = audio.pico.repeat(self._hear)
        self.start_playing = audio.pico.repeat(self._play)

    def _hear(self) -> float | None:
        """An INMP441 changes its data at each falling edge, from one after the word clock's."""
        pio, sck = self._pio, self._microphone_sck
        machine, before, word = pio.machines[0], self._microphone_clocks, self._outgoing
        if not (self._world.ear.running and machine.enabled):
            return None
        for _ in range(128):
            machine.step()
            clocks = pio.pin_values >> sck & 3
            if before & ~clocks & 1:
                if before & ~clocks & 2:
                    word = self._audio.next_sample(signals.microphone_words)
                elif word:
                    word = (word & 0xFFFFFF) << 1
                    self._set_data(word >> 24)
            before = clocks
        self._microphone_clocks, self._outgoing = before, word
        return 128 * cycle_nanos(machine)

    def _play(self) -> float | None:
        """A MAX98357A takes data at each rising edge; a word ends one after the word clock's."""
        pio, sck = self._pio, self._speaker_sck
        machine, before, word = pio.machines[1], self._speaker_clocks, self._incoming
        if machine.waiting and not self._world.voice.playing:
            return None
        for _ in range(64):
            machine.step()
            clocks = pio.pin_values >> sck & 3
            if clocks & ~before & 1:
                word = (word << 1 | pio.pin_values >> self._speaker_sd & 1) & 0xFFFF
                if clocks >> 1 > self._channel:
                    self._audio.played.append(word)
                self._channel = clocks >> 1
            before = clocks
        self._speaker_clocks, self._incoming = before, word
        return 64 * cycle_nanos(machine)


class _Line:
    """Makes a sample's conversions in one go, and reads the PWM's level without its carrier."""

    def __init__(self, audio: Audio) -> None:
        self._audio = audio
        self._world = audio.pico.world
        self._chip = chip = audio.pico.rp2040
        chip.adc.start_adc_read = lambda: None
        self._pwm = chip.pwm.channels[self._world.pins["audio_out"] // 2 % 8]
        self._pwm.update_enable = lambda: None
        self._write_pwm, self._pwm.write_register = self._pwm.write_register, self._watch_pwm
        self.start_hearing = audio.pico.repeat(self._hear)
        self.start_playing = lambda delay: None

    def _hear(self) -> float | None:
        adc = self._chip.adc
        if not self._world.ear.running:
            return None
        if adc.cs & _ADC_FREE_RUN:
            total = self._audio.next_sample(signals.adc_sums)
            for n in range(signals.OVERSAMPLING):
                adc.fifo.push((total + n) // signals.OVERSAMPLING)
                adc._update_dma()
                self._chip.clock.tick(0)  # the DMA takes it
        return signals.OVERSAMPLING * adc.divider * _ADC_NANOS_A_CYCLE

    def _watch_pwm(self, offset: int, value: int) -> None:
        self._write_pwm(offset, value)
        self._audio.played.append((self._pwm.cc & 0xFFFF) * 1024 // (self._pwm.top + 1))
