"""From an entered code to a verdict: the part of a visit or a call that decides.

Whatever is wrong with a claim, the person hears the same prompts at the same times as somebody
whose voice does not match. Only the log knows the reason.
"""

from .. import rules
from ..compat import TYPE_CHECKING
from ..drivers import clock
from ..storage import roster, uses
from ..storage.records import RecordError
from ..storage.timetable import UNLOCKED
from .common import Abandoned

if TYPE_CHECKING:
    from typing import Callable  # noqa: UP035

    from ..customers import Customers
    from ..lock import Lock
    from ..storage.journal import Journal
    from ..storage.limits import Limits
    from ..storage.pairing import Pairing
    from ..timing import Timekeeper
    from .common import Dialogue
    from .digits import Prompts

_BEAT_MS = 300  # work that depends on the code is padded to a multiple of this


class Challenge:
    def __init__(
        self,
        pairing: "Pairing",
        customers: "Customers",
        limits: "Limits",
        lock: "Lock",
        time: "Timekeeper",
        journal: "Journal",
        ready: "Callable[[], bool]",
    ) -> None:
        self._pairing = pairing
        self._customers = customers
        self._limits = limits
        self._lock = lock
        self._unlocks: tuple | None = None
        self._time = time
        self._journal = journal
        self._ready = ready
        self._prompts: Prompts | None = None

    def _take_claim(self, code: str) -> None:
        self._code_only = len(code) == roster.CODE_ONLY_DIGITS
        self._began = clock.now()
        self._fault = self._digits = ""
        self._asked_more = False
        self._threshold = 0
        self._carried = [0, 0]  # by tries with the phrase, and by digits alone
        key = self._pairing.tag_key
        entered = roster.tag(key, code) if key else b""
        try:
            self._entry = roster.find(self._customers.load_roster(), entered)
        except RecordError as error:
            self._entry, self._fault = roster.Entry(entered), error.args[0]
        self._account = self._entry.account()
        self._duress = entered == self._entry.duress_tag

    def run(self, dialogue: "Dialogue", code: str) -> bool:
        """Whether the person was accepted. They have been told either way."""
        self._dialogue, limits = dialogue, self._limits
        dialogue.prepare()  # before the claim, so that its time tells nothing of the code
        self._take_claim(code)
        dialogue.darken()
        if self._duress:
            dialogue.alarms.signal_duress()
            self._journal.note("duress", self._entry.customer)
            self._journal.store()
        if not self._ready():
            return self._turn_away("not-ready", "refused")
        if limits.all_must_wait() or limits.code_must_wait(self._account):
            return self._turn_away("delay", "wait")
        if self._entry.flags & roster.INVITED and self._objection() == "invited":
            self._journal.note("invited", self._entry.customer)
            dialogue.say("beep")
            return False

        learn = limits.failures(self._account) == 0 and not self._duress and not self._code_only
        for attempt in range(1 if self._code_only else rules.TRIES):
            reason = self._try("again" if attempt else "speak")
            if not reason:
                dialogue.say("accepted")
                if learn and attempt == 0 and not self._asked_more and self._customers.adapt():
                    self._journal.note("adapted", self._entry.customer)
                return True
            if reason in ("silence", "flash-full") or limits.code_must_wait(self._account):
                break
            self._began = clock.now()
        dialogue.say("refused")
        return False

    def _try(self, prompt: str) -> str:
        """One counted try. Gives the reason why it failed, or nothing if it passed."""
        dialogue, entry = self._dialogue, self._entry
        self._challenge = dialogue.settings["challenge"]
        self._digits = self._draw()
        objection = self._objection()
        if not self._code_only:
            # Fingerprint it anyway, so that a recording of this refused try cannot pass later.
            lacking = self._expect(self._digits, self._challenge in ("phrase", "combined"))
            objection = objection or lacking
        try:
            self._limits.charge(
                self._account, bool(entry.customer) and objection not in rules.PASSING
            )
        except OSError:
            self._refuse("flash-full")  # a try that cannot be counted is not allowed
            return "flash-full"
        try:
            self._finish_beat(self._began)
            score, reason = (None, "") if self._code_only else self._ask(prompt, objection)
        except Abandoned as gone:
            self._count_failure(gone.args[0], None)
            raise
        if reason := reason or objection or self._last_objection():
            self._refuse(reason, score)
            return reason
        dialogue.admit(entry)
        if self._unlocks:
            self._lock.unlock_during(*self._unlocks)
        dialogue.show(True, 1000 * dialogue.settings["open_seconds"])
        self._note("accepted", score, "code-only" if self._code_only else "")
        self._journal.store()
        try:
            self._limits.forgive(self._account)
        except OSError:
            pass  # it stays counted until the next try is stored
        return ""

    def _objection(self) -> str:
        """The reason to refuse this code whatever the voice, if there is one."""
        entry, date = self._entry, self._time.date()
        timetable = self._customers.load_timetable()
        locked_out, used = self._limits.suspended(self._account), uses.so_far(entry)
        found = rules.objection(entry, timetable, date, locked_out, self._lock.locked_down, used)
        if found or self._barred():
            return self._fault or found or "withdrawn"
        # Worked out now, since the reference is about to overwrite the timetable's buffer.
        self._unlocks = None
        if date is not None and not entry.flags & roster.VISITOR:
            self._unlocks = timetable.times(UNLOCKED, date // 60), date // 60
        return "" if self._dialogue.can_admit(entry) else "no-card"

    def _barred(self) -> bool:
        return self._entry.customer.to_bytes(4, "little") in self._lock.barred

    def _draw(self, but: str = "") -> str:
        if self._challenge == "phrase":
            return ""
        from .digits import AFTER_PHRASE, ASKED, Prompts

        self._prompts = self._prompts or Prompts()
        return self._prompts.draw(AFTER_PHRASE if self._challenge == "combined" else ASKED, but)

    def _expect(self, digits: str, phrase: bool) -> str:
        """Make ready for their phrase, those digits, or both. Gives what the unit lacks, if any."""
        try:
            self._customers.expect(self._entry.customer, self._carried[not phrase], digits, phrase)
        except RecordError as error:
            self._customers.expect(0, 0, digits)
            return error.args[0]
        return ""

    def _last_objection(self) -> str:
        """The try has passed. A use is stored before the door opens, or a power cut frees it."""
        if self._lock.locked_down:  # since the try began
            return "lockdown"
        if self._barred():
            return "withdrawn"
        try:
            if self._entry.uses():
                uses.spend(self._entry)
        except OSError:
            return "flash-full"
        return ""

    def _note(self, event: str, score: int | None, reason: str) -> None:
        threshold = None if score is None else self._threshold
        self._journal.note(event, self._entry.customer, score, reason, threshold)

    def _ask(self, prompt: str, objection: str) -> tuple[int | None, str]:
        """The score, and why the try did not pass."""
        hide, self._carry = bool(objection), 0
        if self._challenge == "phrase":
            score, reason = self._hear(prompt, hide)
        elif self._challenge == "combined":
            score, reason = self._ask_combined(hide)
        else:
            score, reason = self._ask_digits(hide)
        self._carried[0] += self._carry
        if reason == "silence":
            return None, reason
        if objection or reason:
            self._finish_beat(self._dialogue.heard_at)
        return (None, objection) if objection else (score, reason)

    def _ask_combined(self, hide: bool) -> tuple[int | None, str]:
        """The phrase and digits and, unless those pass, more digits.

        Those help only if the evidence is close. But to ask only then would show the code was good.
        """
        from .digits import asking

        first = self._hear(asking(self._digits), hide)
        if first[1] == "silence" or not (hide or first[1]):
            return first
        self._asked_more, threshold, carry = True, self._threshold, self._carry
        more = self._draw(self._digits)
        self._customers.expect_more(self._carried[0], more)
        self._finish_beat(self._dialogue.heard_at)
        second = self._hear(asking(more, False), hide)
        if second[0] is not None:
            return second
        self._threshold, self._carry = threshold, carry
        return first

    def _ask_digits(self, hide: bool) -> tuple[int | None, str]:
        """Score the digits, then any phrase even if they failed. Nothing shows which failed."""
        from .digits import asking

        both = self._challenge == "both"
        first = self._hear(asking(self._digits), hide or both)
        self._carried[1] += self._carry
        self._carry = 0
        if not both or first[1] == "silence":
            return first
        if not first[1]:
            self._customers.learn(True)
        threshold, lacking = self._threshold, self._expect("", True)
        self._finish_beat(self._dialogue.heard_at)
        score, reason = self._hear("speak", hide or bool(first[1]))
        if reason in ("silence", "replay") or not (first[1] or lacking):
            return score, reason
        self._threshold = threshold
        return first[0], lacking or first[1]

    def _hear(self, prompt: str, hide: bool) -> tuple[int | None, str]:
        """With `hide`, a pass takes as long as a refusal."""
        verifier, guard = self._customers.verifier, self._customers.guard
        assert verifier
        guard.hides = hide
        heard = self._dialogue.ask(prompt, guard)
        if verifier.answer:
            verifier.answer.rest()
        verdict = verifier.verdict()
        self._threshold = verdict.threshold
        if not heard and verdict.reason == "no speech":
            return None, "silence"
        if guard.replayed:
            return verdict.score, "replay"
        if verdict.accepted:
            return verdict.score, ""
        self._carry = verdict.carry
        return verdict.score, verdict.reason or "voice"

    def _count_failure(self, reason: str, score: int | None) -> None:
        customer = self._entry.customer
        self._limits.confirm(self._account)
        self._note("refused", score, reason)
        if self._limits.just_suspended(self._account):
            self._journal.note("locked-out", customer)

    def _refuse(self, reason: str, score: int | None = None) -> None:
        self._count_failure(reason, score)
        self._journal.store()
        self._dialogue.show(False)

    def _turn_away(self, reason: str, prompt: str) -> bool:
        self._journal.note("refused", self._entry.customer, None, reason)
        self._journal.store()
        self._finish_beat(self._began)
        self._dialogue.show(False)
        self._dialogue.say(prompt)
        return False

    def _finish_beat(self, since: int) -> None:
        self._dialogue.pause(_BEAT_MS - clock.since(since) % _BEAT_MS)
