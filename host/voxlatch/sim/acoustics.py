"""Simulates the unit's audio input, and recognises the prompts that it plays."""

import io
from collections.abc import Callable
from functools import cache

import numpy as np
import soundfile

from voxlatch_unit import BLOCK, RATE, WIDE_RATE
from voxlatch_unit.speech.bands import DELAY

from ..audio import bands, padded, prompts
from . import signals
from .signals import Samples

_NOTHING = np.zeros(0, np.int16)
_ECHO_DELAY_MS = 100
_RECOGNISED_AFTER = 200 * signals.SAMPLES_A_MS
_PWM_STEP = 64
_BEEPER_PERIOD = 8  # samples
_HISS = np.random.default_rng(0).integers(-20, 21, RATE).astype(np.int32)


class Ear:
    def __init__(self, changed: Callable[[], None], wideband: bool) -> None:
        self._changed = changed
        self.rate = WIDE_RATE if wideband else RATE  # unless the firmware clocks it otherwise
        self.running = False
        self.listening = False  # flushed since the last prompt
        self.prompted = False  # since it started
        self.flushes = 0
        self.dead = False
        self._hushed = False
        self._resting = 0
        self._heard = 0
        self.speech = _NOTHING  # each of these three is what is still to come
        self.exchange = _NOTHING
        self.echo = _NOTHING

    def start(self) -> None:
        self.running = True
        self._changed()

    def flush(self) -> None:
        self.listening = True
        self.flushes += 1
        self._hushed = False
        self.speech = _NOTHING
        self._changed()

    def stop(self) -> None:
        self.running = self.listening = self.prompted = self._hushed = False
        self.speech = self.exchange = self.echo = _NOTHING
        self._changed()

    def say(self, samples: Samples) -> None:
        """With no hiss, and its last value held after it, as the host scores a recording."""
        self.speech = lower = bands.lower(samples)
        if self.rate == WIDE_RATE:  # a door drops its first block, and its bands are delayed
            whole = padded(samples)
            self.speech = bands.join(np.concatenate([whole[:1].repeat(BLOCK - DELAY), whole]))
        self._hushed = True
        self._resting = int(lower[-1]) if len(lower) else 0

    def arrive(self, sound: Samples) -> None:
        """All that the next hear() is to give, at the ear's own rate."""
        self.speech, self._hushed, self._resting = sound, True, 0

    def hear(self, count: int) -> Samples:
        mix = _HISS.take(np.arange(count) + self._heard, mode="wrap") * (not self._hushed)
        self._heard = (self._heard + count) % len(_HISS)
        mix[len(self.speech) :] += self._resting * self._hushed
        for sound in (self.speech, self.exchange, self.echo):
            mix[: len(sound)] += sound[:count]
        self.speech, self.exchange = self.speech[count:], self.exchange[count:]
        self.echo = self.echo[count:]
        return (mix * (not self.dead)).clip(-32768, 32767).astype(np.int16)


class Voice:
    """Knows a shipped prompt by its sound."""

    def __init__(self, ear: Ear, changed: Callable[[], None], emit: Callable[..., None]) -> None:
        self._ear = ear
        self._changed = changed
        self._emit = emit
        self._sound = _NOTHING
        self._name = ""
        self.playing = False
        self.echo_gain = 0.0
        self.on_sound: Callable[[str, Samples], None] = lambda name, samples: None  # once whole
        self.opened = ""  # the prompt whose file was last opened, on a runtime that tells
        self.asked = ""  # the digits just before the last beep
        self.asks_phrase = False  # before those
        self._lead_in = ""  # the last prompt that was no digit
        self._digits = ""  # said since the last other prompt

    def start(self) -> None:
        self.playing = True
        self._ear.listening, self._ear.prompted = False, self._ear.running
        self._sound, self._name = _NOTHING, ""
        if self.echo_gain:
            delay = _ECHO_DELAY_MS * self._ear.rate // 1000
            self._ear.echo = np.pad(self._ear.echo, (0, delay))[:delay]
        self._changed()

    def play(self, samples: Samples) -> None:
        if self.echo_gain and self._ear.running:
            echo = (samples * self.echo_gain).astype(np.int16).repeat(self._ear.rate // RATE)
            self._ear.echo = np.append(self._ear.echo, echo)
        before = len(self._sound)
        self._sound = np.append(self._sound, samples)
        if before < _RECOGNISED_AFTER <= len(self._sound):
            self._recognise()

    def stop(self) -> None:
        if self.playing:
            self.on_sound(self.opened, np.trim_zeros(self._sound, "b"))
        if self.playing and self._sound.any() and not self._name and not self._recognise():
            tone = np.trim_zeros(self._sound)
            if np.array_equal(tone[_BEEPER_PERIOD:], tone[:-_BEEPER_PERIOD]):
                self._emit("beeper", length_ms=len(tone) // signals.SAMPLES_A_MS)
            elif digits := signals.dialled(self._sound):
                self._emit("dial", digits=digits)
            else:
                self._emit("prompt", name="other")
                self._note(self.opened)
        self.playing = False
        self._changed()

    def _recognise(self) -> bool:
        heard = self._sound[:_RECOGNISED_AFTER].astype(np.int32)
        for name in prompts.NAMES + prompts.FOR_DIGITS:
            if np.abs(heard - _opening(name)[: len(heard)]).max() <= _PWM_STEP:
                self._name = name
                self._emit("prompt", name=name)
                self._note(name)
                return True
        return False

    def _note(self, prompt: str) -> None:
        if prompt.startswith("digit-"):
            self._digits += prompt[-1]
            return
        self.asked, self.asks_phrase = self._digits, self._lead_in == "phrase-then"
        if self.asked:
            self._emit("challenge", digits=self.asked, phrase=self.asks_phrase)
        self._lead_in, self._digits = prompt, ""


@cache
def _opening(name: str) -> Samples:
    mu_law = io.BytesIO(prompts.shipped(name))
    samples, _ = soundfile.read(
        mu_law, dtype="int16", format="RAW", subtype="ULAW", samplerate=RATE, channels=1
    )
    return np.pad(samples, (0, _RECOGNISED_AFTER))[:_RECOGNISED_AFTER]
