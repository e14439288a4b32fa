"""Speaking, listening and waiting, as the door and the line both do them.

A dialogue is straight-line code. Every wait in it runs the unit's chores, and raises `Abandoned`
if the person has gone.
"""

import gc
from array import array

from .. import BLOCK, RATE
from ..compat import TYPE_CHECKING
from ..drivers import clock
from ..storage import flash
from ..timing import Timer

if TYPE_CHECKING:
    from typing import Callable, Protocol  # noqa: UP035

    from ..drivers.board import Board
    from ..storage.roster import Entry
    from .alarms import Alarms

    class Listener(Protocol):
        @property
        def speaking(self) -> bool: ...

        def hear(self, block: array, upper: "array | None") -> bool: ...


_WAIT_BLOCKS = 8 * RATE // BLOCK  # for the phrase to begin
_LISTEN_MS = 15_000  # a time limit, for endless noise or a dead microphone
_WAKE_MS = 1000
_GAP_MS = 10  # between two prompts, whose own ends are quiet
_STEP_MS = 5
_TURNS_A_CHORE = 4  # a block takes two: one to read it, and one to find no more


class Abandoned(Exception):
    """The dialogue cannot go on. The argument is the reason, as the log gives it."""


class Dialogue:
    def __init__(
        self, board: "Board", settings: dict, alarms: "Alarms", chores: "Callable[[bool], None]"
    ) -> None:
        self.board = board
        self.settings = settings
        self.chores = chores
        self.alarms = alarms
        self.block = array("h", bytes(2 * BLOCK))
        self._bands = None
        if board.ear.rate > RATE:
            from ..speech.bands import Splitter

            self._bands = Splitter()
        self.heard_at = clock.now()  # when the last block was taken for scoring
        self._sound = memoryview(bytearray(BLOCK))
        self._light = Timer()
        self._lit = False

    # What the door and the line each do in their own way.

    def poll(self) -> None:
        """Called while the unit is idle. Runs a whole visit or call when one begins."""
        raise NotImplementedError

    def ask(self, prompt: str, listener: "Listener") -> bool:
        """Play a prompt and listen; False if no phrase came. Flash may be written afterwards."""
        raise NotImplementedError

    def check_presence(self) -> None:
        """Raise `Abandoned` if the person has gone."""
        raise NotImplementedError

    def can_admit(self, entry: "Entry") -> bool:
        return True

    def admit(self, entry: "Entry") -> None:
        """Do at once whatever must not wait for the log or the spoken verdict."""

    def overhear(self) -> None:
        """Look at `block`, which has just been read."""

    def reserve(self, code: str) -> bool:
        """Wait for whoever is to enrol, who on a line keys that code. True once they are there."""
        return True

    def need_speaker(self) -> None:
        """Raise `Abandoned` unless somebody can be recorded."""

    def release(self) -> None:
        """End what `reserve` began."""

    # What they share.

    def prepare(self) -> None:
        """Load the code for digits, which a unit with little heap lets go after each visit."""
        if self.settings["challenge"] != "phrase":
            gc.collect()
            from ..speech import answer  # noqa: F401

            gc.collect()  # so that what the visit keeps lies together

    def watch(self) -> None:
        self.alarms.watch()
        if self._lit and not self._light.running():
            self.darken()

    def show(self, accepted: bool, ms: int = 1000) -> None:
        board = self.board
        (board.green if accepted else board.red).set(True)
        self._light.start(ms)
        self._lit = True

    def darken(self) -> None:
        self.board.green.set(False)
        self.board.red.set(False)
        self._lit = False

    def step(self) -> None:
        """One step of a wait, other than the wait for the phrase."""
        self.chores(False)
        self.check_presence()
        clock.sleep(_STEP_MS)

    def pause(self, ms: int) -> None:
        started = clock.now()
        while clock.since(started) < ms:
            self.step()

    def play(self, sound: memoryview) -> None:
        while not self.board.voice.play(sound):
            self.step()

    def finish_playing(self) -> None:
        while self.board.voice.busy():
            self.step()

    def say(self, prompts: str) -> None:
        """Play the prompts whose names are given, separated by spaces."""
        for number, name in enumerate(prompts.split()):
            self.pause(_GAP_MS if number else 0)
            self._play_file("prompts/" + name)

    def _play_file(self, path: str) -> None:
        if flash.size(path) is None:
            return
        try:
            with open(path, "rb") as file:
                while count := file.readinto(self._sound):
                    self.play(self._sound if count == BLOCK else self._sound[:count])
            self.finish_playing()
        finally:
            self.board.voice.stop()

    def listen(self, listener: "Listener", echo_ms: int) -> bool:
        ear, bands = self.board.ear, self._bands
        started = clock.now()
        self.pause(echo_ms)
        while not ear.ready() and clock.since(started) < _WAKE_MS:
            self.step()
        ear.flush()
        blocks, turns = -1 if bands else 0, 0  # the band split needs a block to settle
        while clock.since(started) < _LISTEN_MS:
            heard = ear.read(bands.fresh if bands else self.block)
            if heard:
                if bands:
                    bands.split(self.block)
                self.overhear()
                self.heard_at = clock.now()
                if blocks >= 0 and listener.hear(self.block, bands.upper if bands else None):
                    return True
                blocks += 1
                if blocks >= _WAIT_BLOCKS and not listener.speaking:
                    break
            turns += 1
            if turns % _TURNS_A_CHORE == 0:
                self.chores(False)
            if not heard:
                self.check_presence()
                clock.sleep(ear.due_in())
        return False
