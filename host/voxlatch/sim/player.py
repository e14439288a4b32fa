"""Plays a script as a person would, each line waiting for its moment."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator

from ..audio.words import joined, trimmed
from ..errors import VoxlatchError
from . import signals
from .port import Port
from .script import Line
from .world import World

# A line being played yields the time to go on at: POLL for soon, REAL_TIME for soon in real time.
Steps = Iterator[int]
POLL, REAL_TIME = -1, -2

_STUCK_MS = 600_000
_PATIENCE_SECONDS = 60  # of real time, for a technician to start `host enroll`
_LINGER_SECONDS = 10  # for a host that is connected but silent, once the script is over
_KEY_MS = 80
_VERDICT_MS = 2000  # after the last sound
_PROMPTED_MS = 2000  # within which a unit answers a code
_MOST_RINGS = 10
_DIGIT_PAUSE = 0.15  # seconds


class Player:
    def __init__(self, world: World, port: Port) -> None:
        self._world = world
        self._port = port
        self.lines: deque[Line] = deque()
        self._playing: dict[Steps, int] = {self._in_order(): POLL}
        self._visiting = False  # so that speech is for this visit, not for a technician to come
        self._busy = False
        self._flush_used = 0
        self._keyed_at = 0  # the end of the last tones, until the unit answers them
        self._bytes_read = self._hosts = 0
        self._host_spoke_at = time.monotonic()

    def advance(self) -> None:
        if (traffic := self._port.bytes_read + self._port.socket_uses) != self._bytes_read:
            self._bytes_read = traffic
            self._host_spoke_at = time.monotonic()
            if self._port.hosts != self._hosts or not self._busy:  # not one that only keeps watch
                self._visiting = False
            self._hosts = self._port.hosts
        if self._world.voice.playing:
            self._keyed_at = 0
        for steps, due in list(self._playing.items()):
            if due <= self._world.now:
                try:
                    self._playing[steps] = next(steps)
                except StopIteration:
                    del self._playing[steps]

    def hurried(self) -> bool:
        """Whether a line is waiting for the unit's time to pass."""
        return any(due != REAL_TIME for due in self._playing.values())

    def awaits_line(self, in_visits: bool) -> bool:
        """Whether the unit has asked for speech or tones, and the script has none for it yet."""
        ear = self._world.ear
        asked = ear.prompted and ear.listening and ear.flushes != self._flush_used
        return asked and not self.lines and not self._busy and (in_visits or not self._visiting)

    def deadlines(self) -> list[int]:
        return [due for due in self._playing.values() if due >= 0]

    def _in_order(self) -> Steps:
        while True:
            while self.lines:
                self._busy = True
                yield from self._play(self.lines.popleft())
            self._busy = False
            yield REAL_TIME

    def _play(self, line: Line) -> Steps:
        steps = getattr(self, "_" + line.verb.replace("-", "_"))(line.argument)
        if steps and (yield from steps) is False:
            self._world.emit("skipped", line=line.text)

    def _wait(self, ms: int) -> Steps:
        yield self._world.now + ms

    def _until(self, done: Callable[[], bool]) -> Steps:
        limit = self._world.now + _STUCK_MS
        while not done():
            if self._world.now > limit:
                raise VoxlatchError("The simulated unit is stuck: see its last events for why.")
            yield POLL

    def _after(self, delay_and_line: tuple[int, Line]) -> None:
        delay, line = delay_and_line
        self._playing[self._play(line)] = self._world.now + delay

    def _settle(self, done: Callable[[], None]) -> Steps:
        world = self._world
        while len(self._playing) > 1:
            yield POLL
        yield from self._until(lambda: world.idle() and not world.pulsing())
        done()

    def _linger(self, _: None) -> Steps:
        while self._port.connected and time.monotonic() < self._host_spoke_at + _LINGER_SECONDS:
            yield REAL_TIME

    # At the door.

    def _keys(self, keys: str) -> Generator[int, None, bool]:
        world = self._world
        yield from self._until(world.quiet)
        self._visiting, self._flush_used = True, world.ear.flushes
        for key in keys:
            world.pressed.add(key)
            scans, limit = world.scans, world.now + 10_000
            while world.scans == scans and world.now < limit:
                yield POLL
            yield from self._wait(_KEY_MS)
            world.pressed.discard(key)
            world.note_activity()
            if world.scans == scans:
                return False
            yield from self._wait(_KEY_MS)
        return True

    def _press(self, keys: str) -> Steps:
        self._visiting, self._flush_used = True, self._world.ear.flushes
        return self._hold(self._world.pressed | set(keys))

    def _release(self, keys: str) -> Steps:
        return self._hold(self._world.pressed - set(keys))

    def _hold(self, keys: set[str]) -> Steps:
        self._world.pressed = keys
        self._world.note_activity()
        yield from self._wait(_KEY_MS)

    def _flip(self, name: str, closed: bool) -> Steps:
        self._world.switch(name, closed)
        self._world.note_activity()
        yield from self._wait(200)

    def _door(self, action: str) -> Steps:
        return self._flip("door_contact", action == "close")

    def _exit_button(self, _: str) -> Steps:
        yield from self._flip("exit_button", True)
        yield from self._flip("exit_button", False)

    # Speaking.

    def _say(self, samples: signals.Samples) -> Generator[int, None, bool]:
        return self._speak(lambda: samples)

    def _answer(self, words: dict[str, signals.Samples]) -> Generator[int, None, bool]:
        def said() -> signals.Samples:
            voice = self._world.voice
            parts = [words[digit] for digit in voice.asked]
            if "" in words and not parts:
                return words[""]
            if "" in words and voice.asks_phrase:
                parts.insert(0, trimmed(words[""]))
            return joined(parts or [words["0"]], [_DIGIT_PAUSE] * (len(parts) - 1))

        return self._speak(said)

    def _speak(self, sound: Callable[[], signals.Samples]) -> Generator[int, None, bool]:
        world, ear = self._world, self._world.ear
        if not (yield from self._turn(lambda: ear.listening and ear.flushes != self._flush_used)):
            return False
        self._flush_used = ear.flushes
        ear.say(samples := sound())
        world.emit("speech")
        given_up = world.now + len(samples) // signals.SAMPLES_A_MS + _VERDICT_MS
        yield from self._until(
            lambda: (
                ear.flushes != self._flush_used
                or (world.now > given_up if ear.listening else world.quiet())
            )
        )
        return True

    def _turn(self, come: Callable[[], bool]) -> Generator[int, None, bool]:
        """Wait for the unit to listen, unless it will not and that holds up the script."""
        began = time.monotonic()
        while not come():
            if self._visiting and not self._world.idle():
                self._visiting = not self._held_for_a_host()
                yield POLL
                continue
            waited = time.monotonic() - max(began, self._host_spoke_at)
            holds_up = any(
                line.verb not in ("say", "answer", "tones") for line in self.lines.copy()
            )
            if holds_up and (self._visiting or waited > _PATIENCE_SECONDS):
                self._visiting = True  # so that the speech after this is skipped at once
                return False
            yield REAL_TIME
        return True

    def _held_for_a_host(self) -> bool:
        """Whether the unit holds a call in silence, as for a technician who is to record it."""
        unanswered = 0 < self._keyed_at < self._world.now - _PROMPTED_MS
        return unanswered and self._port.connected and "hook" in self._world.outputs

    # On the line.

    def _ring(self, times: int | None) -> Steps:
        world = self._world
        yield from self._until(world.idle)
        self._visiting = True
        for _ in range(times or _MOST_RINGS):
            world.switch("ring", True)
            yield from self._wait(2000)
            world.switch("ring", False)
            next_ring = world.now + 4000
            while world.now < next_ring:
                if "hook" in world.outputs:
                    return
                yield POLL

    def _tones(self, keys: str) -> Generator[int, None, bool]:
        ear = self._world.ear
        if not (yield from self._turn(lambda: ear.listening)):
            return False
        self._flush_used = ear.flushes
        ear.speech = signals.dtmf(keys)
        yield from self._until(lambda: not len(ear.speech))
        self._world.note_activity()
        self._keyed_at = self._world.now
        return True

    def _hang_up(self, form: str) -> Steps:
        world = self._world
        world.ear.speech = world.ear.speech[:0]
        if form == "reversal":
            yield from self._reversal("")
        elif form == "busy" and world.ear.running:
            world.ear.exchange = signals.busy_tone(120)
        elif form in ("", "drop"):
            world.loop_open, world.switched_at = True, world.now
            yield from self._blip(6, 18)
            yield from self._wait(476)
            world.loop_open = False

    def _reversal(self, _: str) -> Steps:
        world = self._world
        world.line_reversed, world.switched_at = not world.line_reversed, world.now
        yield from self._blip(2, 35)
        yield from self._wait(200)

    def _blip(self, after: int, ms: int) -> Steps:
        """On hook, a step in the line's voltage is large enough to pass the ring detector."""
        yield from self._wait(after)
        self._world.switch("ring", "hook" not in self._world.outputs)
        yield from self._wait(ms)
        self._world.switch("ring", False)

    # Faults and fittings.

    def _echo(self, gain: float) -> None:
        self._world.voice.echo_gain = gain

    def _microphone(self, state: str) -> None:
        self._world.ear.dead = state == "dead"

    def _tamper(self, action: str) -> Steps:
        return self._flip("tamper", action == "close")

    def _erase(self, state: str) -> Steps:
        return self._flip("erase", state == "on")

    def _clock(self, state: str | int) -> None:
        if isinstance(state, int):
            self._world.clock.set(state)
        else:
            self._world.clock.state = state

    def _led_wire(self, state: str) -> None:
        self._world.pull_led_wire(state == "low")

    def _wires(self, wires: list[str]) -> None:
        self._world.rewire(wires)

    def _mark(self, _: str) -> None:
        self._world.emit("mark")

    def _unplug(self, after_bytes: int | None) -> None:
        self._port.pull(after_bytes or 0)

    def _plug(self, _: str) -> None:
        self._port.pulled_after = float("inf")

    def _wifi(self, state: str) -> None:
        self._port.wifi = state

    def _suspend(self, _: str) -> None:
        self._port.suspended = True

    def _resume(self, _: str) -> None:
        self._port.suspended = False

    def _power_cut(self, writes: int | None) -> Steps:
        if writes:
            self._world.fatal_write = self._world.flash_writes + writes
        else:
            self._world.stopped_by = "power"
            yield POLL
