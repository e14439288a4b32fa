"""Stands in for `rp2`. State machines do what their programs are for, without running them."""

import board
import protocol
import wire
from wire import Outside

_UART_DATA = board.UART


class Flash:
    address = board.FILESYSTEM

    def writeblocks(self, block: int, data: bytearray) -> None:
        start = len(board.below_filesystem) + 4096 * block
        board.below_filesystem[start : start + len(data)] = data


class PIO:
    OUT_LOW = 2


def asm_pio(**settings: object) -> object:
    return lambda program: program.__name__


class StateMachine:
    def __init__(self, number: int, program: str, freq: int, **settings: int) -> None:
        self._program = program
        self._freq = freq
        if program == "i2s_in":
            DMA.ear_rate = freq // 128
        self._word_size = settings.get("pull_thresh", 32)

    def active(self, on: int) -> None:
        """Does nothing: these state machines always run."""

    def restart(self) -> None:
        """The next `put` replaces the pulse in any case."""

    def put(self, value: int, shift: int = 0) -> None:
        if self._program == "timed_pulse":
            wire.tell(protocol.RELAY, value * 32_000 // self._freq)
        else:
            wire.tell(protocol.WIEGAND, self._word_size, value << shift >> 32 - self._word_size)


class DMA:
    """Unless it is the UART's, a channel that writes a ring is the ear, and else the voice."""

    channel = 0
    ear_rate = 1000 * wire.SAMPLES_A_MS

    def __init__(self) -> None:
        self.count = self._reload = 0
        self._ring = memoryview(b"")
        self._at = 0
        self._halves = 1  # of 16 bits, to a sample
        self._hearing = self._playing = self._receiving = False
        Outside.running.insert(0, self._advance)  # before the watchdog can cut an answer short

    def pack_ctrl(self, default: int = 0, size: int = 0, **fields: int) -> int:
        return default | size

    def config(self, count: int, read: object = None, write: object = None, **more: int) -> None:
        assert not (board.RP2350 and count >> 28)  # those bits choose a mode
        self._reload = count
        if write == _UART_DATA:
            wire.tell(protocol.RS485, data=read)
        elif read == _UART_DATA:
            self._ring, self.count, self._receiving = write, count, True  # type: ignore[assignment]

    def active(self, on: int | None = None) -> None:
        if self._playing and not on:
            self._playing = False
            wire.tell(protocol.VOICE, protocol.STOPPED)

    def _set_control(self, control: int) -> None:
        self._halves = control  # `pack_ctrl` keeps only the size
        if self._hearing and not control:
            self._hearing = False
            wire.tell(protocol.EAR, protocol.STOPPED)

    def _hear_into(self, ring: memoryview) -> None:
        how = protocol.FLUSHED if self._hearing else protocol.STARTED
        wire.tell(protocol.EAR, how, self.ear_rate, bytes([self._halves]))
        self._ring, self._at, self._hearing = ring, 0, True

    def _play_from(self, ring: memoryview) -> None:
        wire.tell(protocol.VOICE, protocol.STARTED)
        self._ring, self._at, self._playing, self.count = ring, 0, True, self._reload

    ctrl = property(None, _set_control)
    read = property(None, _play_from)
    write = property(lambda self: 2 * self._at, _hear_into)

    def _advance(self, ms: int) -> None:
        if self._receiving:
            for byte in Outside.rs485:
                self._ring[self._at] = byte
                self._at = (self._at + 1) % len(self._ring)
                self.count -= 1
        left = ms * (self.ear_rate // 1000 if self._hearing else wire.SAMPLES_A_MS) * self._halves
        while left and (self._hearing or self._playing):
            words = self._ring[self._at : self._at + left]
            if self._hearing:
                wire.receive_into(words)
            else:
                wire.tell(protocol.PLAYED, data=bytes(words))
                self.count -= len(words)
            self._at = (self._at + len(words)) % len(self._ring)
            left -= len(words)
