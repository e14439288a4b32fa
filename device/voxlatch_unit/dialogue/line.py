"""A call: answer, take the code in tones and then the phrase, give the verdict, and act."""

from ..compat import TYPE_CHECKING
from ..timing import Timer
from ..tones.busy import BusyTone
from ..tones.dial import dial
from ..tones.dtmf import Receiver
from .alarms import Alarms
from .code import CodeEntry
from .common import Abandoned, Dialogue
from .ringing import RingCounter

if TYPE_CHECKING:
    from typing import Callable  # noqa: UP035

    from ..drivers.board import LineBoard
    from ..lock import Lock
    from ..storage.journal import Journal
    from ..storage.roster import Entry
    from .common import Listener

_SETTLE_MS = 500  # after going off hook
_LOOP_DROP_MS = 80
_DIAL_TONE_MS = 1500  # for the exchange to give it, after a hook flash
_TRANSFER_MS = 1000  # for the exchange to take the last digit
_PAUSE_MS = 2000  # for a comma in a number, as a modem has it
_OPERATOR_MS = 3000  # after a 0, which may also begin a code
_RESERVED_MS = 10_000  # the technician's computer asks again well within this
_BETWEEN_TAKES_MS = 120_000
_CODE_PROMPTS = 2
_LOUD = 600  # from a block's lowest sample to its highest: about -45 dBm0
_WORD_BLOCKS = 5


class Line(Dialogue):
    board: "LineBoard"

    def __init__(
        self,
        board: "LineBoard",
        settings: dict,
        journal: "Journal",
        lock: "Lock",
        challenge: "Callable[[Dialogue, str], bool]",
        chores: "Callable[[bool], None]",
    ) -> None:
        super().__init__(board, settings, Alarms(board, settings, journal), chores)
        self._lock = lock
        self._challenge = challenge
        self._journal = journal
        self._ringing = RingCounter()
        self._dtmf = Receiver()
        self._busy_tone = BusyTone()
        self._entry = CodeEntry()
        self._code: str | None = None  # "" while one is wanted
        self._off_hook = False
        self._watching = False  # for the caller to hang up
        self._loop_at_answer = 0
        self._loop_steady = Timer()
        self._time_left = Timer()
        self._reserved = Timer()
        self._enrolment_code = ""
        self._caller = 0  # the customer, once accepted
        self._alive = False  # the caller has made a sound
        self._loud_blocks = 0
        self._may_leave = False  # for the operator, by keying 0

    def poll(self) -> None:
        try:
            if self._off_hook:  # a technician's call, between takes
                self._drain()
                self.check_presence()
                return
            self._ringing.update(self.board.ring.active())
            if self._ringing.rings < self.settings["rings"]:
                return
            invited = self._reserved.running() and self._enrolment_code
            self._answer()
            self._journal.note("call")
            code = self._take_code()
            if code and code == invited:
                self._journal.note("invited", reason="enrolment")
                self._time_left.start(_RESERVED_MS)  # in case the technician has given up
                return
            self._serve_caller(code)
        except Abandoned as gone:
            self._journal.note("hang-up", self._caller, reason=gone.args[0])
        self.release()

    def _answer(self) -> None:
        self._off_hook, self._caller, self._alive = True, 0, False
        self._ringing.rings = 0
        self.board.hook.set(True)
        self.prepare()
        self.board.ear.start()
        self.pause(_SETTLE_MS)
        self._dtmf.reset()
        self._busy_tone.reset()
        self._loop_at_answer = self._loop()
        self._loop_steady.start(_LOOP_DROP_MS)
        self._time_left.start(1000 * self.settings["call_seconds"])
        self._watching = True

    def _serve_caller(self, code: str) -> None:
        operator = self.settings["operator"]
        if not (code or (operator and self._alive)):
            raise Abandoned("silence")
        if not code or (operator and code == "0"):
            reason = "asked" if code else "silence"
        elif not (reason := self._verify(code)):
            self._act()
            return
        if operator:
            self.say("hold")
            self._transfer(operator)
            self._journal.note("operator", reason=reason)

    def _verify(self, code: str) -> str:
        """Why the caller is for the operator, or nothing if they were accepted."""
        self._may_leave = bool(self.settings["operator"])
        try:
            return "" if self._challenge(self, code) else "refused"
        except Abandoned as gone:
            if gone.args[0] != "operator":
                raise
            return "asked"
        finally:
            self._may_leave = False

    def _take_code(self) -> str:
        """The code that the caller keys, or nothing if they finish none after a second prompt."""
        entry, lone_zero = self._entry, Timer()
        self._code = ""  # regular callers key it during the prompt
        for _ in range(_CODE_PROMPTS):
            entry.begin()
            self.say("enter-code")
            if not self._code and not entry.digits:
                entry.begin()
                self.board.ear.flush()
            lone_zero.start(_OPERATOR_MS)
            while not self._code and entry.waiting():
                if entry.digits != "0" or not self.settings["operator"]:
                    lone_zero.start(_OPERATOR_MS)
                elif not lone_zero.running():
                    self._code = "0"
                self.step()
            if self._code:
                break
        code, self._code = self._code, None
        return code

    def admit(self, entry: "Entry") -> None:
        self._caller, self._may_leave = entry.customer, False

    def _act(self) -> None:
        if self.settings["action"] == "relay":
            self._lock.pulse()
        elif self.settings["action"] == "transfer" and not self._lock.locked_down:
            self._transfer(self.settings["transfer_to"])
            self._journal.note("transfer", self._caller)

    def _transfer(self, number: str) -> None:
        self._watching = False  # the flash drops the loop, and brings dial tone
        self.board.hook.set(False)
        self.pause(self.settings["flash_ms"])
        self.board.hook.set(True)
        self.pause(_DIAL_TONE_MS)
        for digit in number:
            if digit == ",":
                self.finish_playing()
                self.pause(_PAUSE_MS)
                continue
            for sound in dial(digit):
                self.play(sound)
        self.finish_playing()
        self.pause(_TRANSFER_MS)

    def release(self) -> None:
        self._off_hook = self._watching = False
        self._code = None
        self._reserved.stop()
        self.board.voice.stop()
        self.board.ear.stop()
        self.board.hook.set(False)

    def reserve(self, code: str) -> bool:
        self._enrolment_code = code
        self._reserved.start(_RESERVED_MS)
        return self._off_hook

    def need_speaker(self) -> None:
        if not self._off_hook:
            raise Abandoned("hung-up")
        self._time_left.start(_BETWEEN_TAKES_MS)

    def ask(self, prompt: str, listener: "Listener") -> bool:
        if not self._off_hook:  # the self-test listens to the idle line
            self.board.ear.start()
        try:
            self.say(prompt)
            heard = self.listen(listener, self.settings["echo_ms"])
            while self._watching and self._busy_tone.suspected():
                self.step()  # a busy tone's first burst can be taken for a phrase
            return heard
        finally:
            if not self._off_hook:
                self.board.ear.stop()

    def step(self) -> None:
        super().step()
        self._drain()

    def _drain(self) -> None:
        while self._off_hook and self.board.ear.read(self.block):
            self.overhear()

    def overhear(self) -> None:
        if self._watching and self._busy_tone.hear(self.block):
            self._leave("busy-tone")
        if self._code == "":
            self._note_life()
            if key := self._dtmf.hear(self.block):
                self._code, self._alive = self._entry.press(key), True
        elif self._may_leave and self._dtmf.hear(self.block) == "0":
            raise Abandoned("operator")

    def _note_life(self) -> None:
        """A word stops, and a dial tone does not. The prompt and its echo count for nothing."""
        if self.board.voice.busy():
            self._loud_blocks = -self.settings["echo_ms"] // 20
        elif self._loud_blocks < 0 or max(self.block) - min(self.block) > _LOUD:
            self._loud_blocks += 1
        else:
            self._alive |= self._loud_blocks >= _WORD_BLOCKS
            self._loud_blocks = 0

    def check_presence(self) -> None:
        if not self._watching:
            return
        if self._loop() == self._loop_at_answer:
            self._loop_steady.start(_LOOP_DROP_MS)
        elif not self._loop_steady.running():
            self._leave("loop")
        if not self._time_left.running():
            self._leave("too-long")

    def _loop(self) -> int:
        """Whether current flows, and which way. A caller who leaves may change either."""
        return self.board.loop.active() + 2 * self.board.polarity.active()

    def _leave(self, reason: str) -> None:
        self.release()
        raise Abandoned(reason)
