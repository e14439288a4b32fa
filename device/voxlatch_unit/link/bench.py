"""The unit times itself. Imported only when asked, as it takes memory.

It listens as in a visit, drivers and chores and all, but each block that the ear delivers is
replaced by one of a phrase that the host has uploaded. A door hears it in both bands.
"""

# mypy: disable-error-code="return"

import gc
from array import array

from .. import BLOCK
from ..compat import ALL, TYPE_CHECKING, const, micropython, ptr8, ptr16
from ..drivers import clock
from ..drivers.board import LineBoard
from ..speech import STRICTNESS
from ..storage import fingerprints, flash

if TYPE_CHECKING:
    from typing import Any, BinaryIO

    from ..dialogue.common import Dialogue
    from ..replay.guard import Guard
    from ..speech import Verifier
    from ..storage.voices import Voice

_SILENCE = const(128)  # the phrase is 8-bit unsigned


@micropython.viper
def _widen(source: ptr8, block: ptr16, count: int) -> object:
    for i in range(count):
        block[i] = (source[i] - _SILENCE) << 8


class _Stopwatch:
    """Adds up the time spent in a function of one or two arguments, until `remove`."""

    def __init__(self, owner: object, name: str) -> None:
        self._owner, self._name = owner, name
        self._function = getattr(owner, name)
        self.us = 0
        setattr(owner, name, self._call)

    def _call(self, argument: object, more: object = ...) -> "Any":
        began = clock.now_us()
        result = self._function(argument) if more is ... else self._function(argument, more)
        self.us += clock.since_us(began)
        return result

    def remove(self) -> None:
        setattr(self._owner, self._name, self._function)


class _Talker:
    """Wraps the replay guard, and gives it the uploaded phrase in place of what is heard."""

    def __init__(self, phrase: "BinaryIO", length: int, guard: "Guard", on_line: bool) -> None:
        self._phrase = phrase
        self._length = length
        self.guard = guard
        self._bytes = bytearray(BLOCK)
        self._silence = bytes([_SILENCE]) * BLOCK
        self._busy_tone = None
        if on_line:
            from ..tones.busy import BusyTone

            self._busy_tone = BusyTone()  # a call listens for this too
        self.watches: dict[str, _Stopwatch] = {}
        self.speaking = True
        self.blocks = self.began = self.phrase_ended = 0
        self.own_us = self.last_us = 0

    def hear(self, block: array, upper: "array | None") -> bool:
        if not self.blocks:
            self._start()
        began = clock.now_us()
        self.blocks += 1
        if self.blocks * BLOCK <= self._length:
            self._phrase.readinto(self._bytes)
            self.phrase_ended = began
            _widen(self._bytes, block, BLOCK)
        else:
            _widen(self._silence, block, BLOCK)
        if upper:
            upper[ALL] = block
        self.own_us += clock.since_us(began)
        if self._busy_tone:
            self._busy_tone.hear(block)
        began = clock.now_us()
        finished = self.guard.hear(block, upper)
        self.last_us = clock.since_us(began)
        return finished

    def _start(self) -> None:
        for watch in self.watches.values():
            watch.us = 0
        self.began = clock.now_us()


def bench(dialogue: "Dialogue", verifier: "Verifier", guard: "Guard", voice: "Voice") -> dict:
    """The upload is a reference, then the phrase in whole blocks, then fingerprints."""
    guard.begin(verifier, flash.INCOMING if dialogue.settings["replay_guard"] else "")
    verifier.begin(voice.reference, voice.adaptation, STRICTNESS.index("normal"))
    with open(flash.INCOMING, "rb") as file:
        fingerprints.seek_first(file)
        length = file.tell() - len(voice.site_record)
        file.seek(len(voice.site_record))
        talker = _Talker(file, length, guard, isinstance(dialogue.board, LineBoard))
        try:
            result = _listen(dialogue, verifier, talker)
        finally:
            guard.hand_over()  # it is nobody's
    flash.remove(flash.INCOMING)
    return result


def _listen(dialogue: "Dialogue", verifier: "Verifier", talker: _Talker) -> dict:
    watches = talker.watches = {
        "driver": _Stopwatch(dialogue.board.ear, "read"),
        "cepstra": _Stopwatch(verifier.front_end, "analyse"),
        "endpointer": _Stopwatch(verifier.listener.endpointer, "hear"),
        "replay_guard": _Stopwatch(talker.guard.peaks, "hear"),
        "features": _Stopwatch(verifier.front_end, "describe"),
        "matcher": _Stopwatch(verifier.matcher, "push"),
        "chores": _Stopwatch(dialogue, "chores"),
        "asleep": _Stopwatch(clock, "sleep"),
    }
    dropped = dialogue.board.ear.dropped
    gc.collect()
    try:
        dialogue.ask("", talker)
        elapsed_us = clock.since_us(talker.began)
        after_sound_us = clock.since_us(talker.phrase_ended)
        heap_at_end = gc.mem_free()
    finally:
        for watch in watches.values():
            watch.remove()
    verdict = verifier.verdict()
    return {
        "stages_us": {name: watch.us for name, watch in watches.items()},
        "elapsed_us": elapsed_us - talker.own_us,
        "decision_us": talker.last_us,
        "after_sound_us": after_sound_us,
        "blocks": talker.blocks,
        "accepted": verdict.accepted,
        "score": verdict.score,
        "heap_free": heap_at_end,
        "dropped": dialogue.board.ear.dropped - dropped,
    }
