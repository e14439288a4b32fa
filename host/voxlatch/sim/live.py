"""A simulated door whose microphone and speaker are somebody's own, such as a browser's."""

import threading
import time
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from voxlatch_unit import BLOCK, WIDE_RATE
from voxlatch_unit.speech.bands import DELAY

from ..audio import bands
from ..audio.diagnosis import microphone_trouble
from ..audio.streaming import Resampler
from .signals import Samples
from .simulator import Simulator
from .world import Event

_A_MS = WIDE_RATE // 1000
_LONGEST_STEP_MS = 60  # half of what the unit's ring holds
_LONGEST_TURN = 30 * WIDE_RATE  # the unit gives up sooner
_AWAITED_S = 15  # for sound, which outlasts any prompt. Then the unit hears an empty room
_NAP_S = 0.02
_NEWS_KEPT = 100
_SHOWN = ("decision", "relay")


@dataclass
class Turn:
    """One spell of listening."""

    number: int
    prompts: list[str]  # the names of those that led to it
    sound: Samples = field(default_factory=lambda: np.zeros(0, np.int16))  # at 16 kHz
    heard: int = 0  # how much of that the unit has had
    speaker: str = ""  # whoever answered first
    trouble: str | None = None  # with their microphone, once there is enough sound to tell
    resampler: Resampler | None = None
    awaited_until: float = field(default_factory=lambda: time.monotonic() + _AWAITED_S)

    @property
    def digits(self) -> str:
        return "".join(name[-1] for name in self.prompts if name.startswith("digit-"))

    @property
    def asks_phrase(self) -> bool:
        return not self.digits or "phrase-then" in self.prompts

    def add(self, sound: Samples, rate: int) -> None:
        self.resampler = self.resampler or Resampler(rate, WIDE_RATE)
        seconds = len(self.sound) // WIDE_RATE
        self.sound = np.append(self.sound, self.resampler.push(sound))[:_LONGEST_TURN]
        self.awaited_until = time.monotonic() + _AWAITED_S
        if len(self.sound) // WIDE_RATE > seconds:
            self.trouble = microphone_trouble(self.sound)

    def samples(self) -> bands.Samples:
        """What the verifier was given: a door drops its first block, and its bands are delayed."""
        return bands.split(self.sound[: self.heard])[BLOCK - DELAY :]


class LiveDoor(Simulator):
    """While the unit listens, its time passes only as sound arrives, so a late piece is no gap.

    Its prompts come whole, and sooner than they could be played: see `news`.
    """

    def __init__(self, state: Path | None = None) -> None:
        self.turn: Turn | None = None
        self.last_turn: Turn | None = None  # that somebody answered, and that is over
        self.last_try: list[Turn] = []  # the answers that led to the last decision
        self._answered: list[Turn] = []
        self._prompts: list[str] = []
        self._told: deque[Event] = deque(maxlen=_NEWS_KEPT)
        self._count = 0  # of all that has been told
        self._changed = threading.Condition()
        super().__init__("door", state, on_event=self._note)
        self._world.voice.on_sound = self._note_sound

    def press(self, key: str) -> None:
        self._answered = []  # a key ends any visit, and none of an enrolment's takes is a try
        self.do(f"press {key}", f"release {key}")

    def hear(self, number: int, speaker: str, sound: Samples, rate: int) -> None:
        """The next piece of an answer. Sound for any turn but the present one is dropped."""
        with self._changed:
            turn = self.turn
            if not turn or turn.number != number or turn.speaker not in ("", speaker):
                return
            turn.speaker = speaker
            turn.add(sound, rate)
            self._changed.notify_all()

    def news(self, seen: int | None, seconds: float) -> tuple[int, list[Event], Turn | None]:
        """A count to give as `seen` next time, what has happened since, and the present turn.

        Waits so long for something to happen. A `sound` event has 8 kHz `samples` to play.
        """
        with self._changed:
            since = self._count if seen is None else seen
            self._changed.wait_for(lambda: self._count != since, seconds)
            fresh = list(self._told)[since - self._count :] if since < self._count else []
            return self._count, fresh, self.turn

    def forget(self) -> None:
        """Drop what has been heard."""
        with self._changed:
            self.last_turn = None
            self.last_try, self._answered = [], []

    def _tell(self, event: Event) -> None:
        with self._changed:
            self._told.append(event)
            self._count += 1
            self._changed.notify_all()

    def _note(self, event: Event) -> None:
        if event["event"] == "decision":
            self._follow_ear()
            self.last_try, self._answered = self._answered, []
        if event["event"] in _SHOWN:
            self._tell(event)

    def _note_sound(self, name: str, samples: Samples) -> None:
        self._prompts = [*self._prompts[-_NEWS_KEPT:], name]
        self._tell({"event": "sound", "name": name, "samples": samples})

    def _follow_ear(self) -> None:
        ear = self._world.ear
        number = ear.flushes if ear.listening else None
        with self._changed:
            if number == (self.turn and self.turn.number):
                return
            if self.turn and self.turn.heard:
                self.turn.trouble = microphone_trouble(self.turn.sound)
                self.last_turn = self.turn
                self._answered = [*self._answered[-1:], self.turn]
            self.turn = Turn(number, self._prompts) if number else None
            self._prompts = []
            self._tell({"event": "turn"})

    def _step(self) -> None:
        self._follow_ear()
        turn = self.turn
        if not turn or self._world.stopped_by or time.monotonic() > turn.awaited_until:
            super()._step()
            return
        self._player.advance()
        with self._changed:
            self._changed.wait_for(lambda: len(turn.sound) >= turn.heard + _A_MS, _NAP_S)
            ms = min((len(turn.sound) - turn.heard) // _A_MS, _LONGEST_STEP_MS)
            self._world.ear.arrive(turn.sound[turn.heard :][: ms * _A_MS])
            turn.heard += ms * _A_MS
        self._port.wait(0)
        self._stepped_at = time.monotonic()
        self._board.step(ms)  # even of no time, so that the unit answers its host
