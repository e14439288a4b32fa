"""The customers as a unit holds them: the roster, their voices, and the verifier for those."""

import gc

from .compat import TYPE_CHECKING
from .drivers import chip, system
from .replay.guard import Guard
from .speech import STRICTNESS, Model, Verifier
from .storage import flash, roster, timetable, voices
from .storage.records import RecordError, unseal

if TYPE_CHECKING:
    from .storage.records import Bytes


def _load_verifier(buffer: memoryview) -> Verifier:
    from .drivers.mapped import hold

    model = Model(flash.read("model"), hold)
    gc.collect()  # so that the verifier's buffers take the place of the file
    return Verifier(model, buffer)


class Customers:
    """Customers' files share one buffer, so loading one overwrites the last."""

    def __init__(self, settings: dict) -> None:
        self._settings = settings
        # The roster is read into it too, and with an RP2350's memory it may be twice as long.
        self._buffer = memoryview(bytearray(voices.FILE_LIMIT * (2 if chip.RP2350 else 1)))
        self.verifier: Verifier | None = None
        self.fault = ""  # what kept the model from loading
        free = system.heap_free()
        try:
            self.verifier = _load_verifier(self._buffer)
        except (RecordError, ValueError, MemoryError) as error:
            self.fault = f"{type(error).__name__}: {error}"  # the link runs, for a sync to mend it
        self.model_heap = free - system.heap_free()
        self._path = ""  # the file of the last customer expected
        self._voice: voices.Voice | None = None  # their reference or their digit file
        self._phrase_id = b""
        self._expecting = False
        self._learnt: dict[bytes, Bytes] = {}  # adaptations by id, which wait for the try to pass
        self.verifying_for_host = False

    def borrow(self, scratch: memoryview, spare: memoryview) -> None:
        """Take the board's spare buffers, for the replay guard."""
        self.guard = Guard(scratch, spare)

    def _load(self, path: str) -> memoryview:
        self._voice, self.verifying_for_host = None, False
        return flash.read_into(path, self._buffer)

    def load_roster(self) -> memoryview:
        return unseal(roster.PATH, self._load(roster.PATH))

    def load_timetable(self) -> timetable.Timetable:
        try:
            return timetable.Timetable(unseal(timetable.PATH, self._load(timetable.PATH)))
        except RecordError:
            return timetable.Timetable()  # customers who need it are refused

    def load_voice(self, path: str) -> voices.Voice:
        self._voice, self.verifying_for_host = None, False
        voice = voices.load(path, self._buffer)
        assert voice
        return voice

    def expect(
        self, customer: int, carried: int = 0, digits: str = "", phrase: bool = True
    ) -> Verifier:
        """Begin a verification of that customer or, for 0, one that cannot pass.

        It is of their phrase, of those digits, or of the one and then the others. For that, the
        phrase will do if they have no digits. `carried` is from the visit's earlier tries.
        """
        verifier = self.verifier
        assert verifier
        self._voice, self.verifying_for_host, self._expecting = None, False, True
        self._strictness = STRICTNESS.index(self._settings["strictness"])
        self.guard.begin(verifier, "")
        verifier.begin(None, b"", self._strictness)
        if customer:
            self._path = voices.path_of(customer)
            try:
                self._begin(verifier, carried, digits, phrase)
            except ValueError:
                raise RecordError("other-model")
        if digits:
            self._be_patient()
        return verifier

    def _begin(self, verifier: Verifier, carried: int, digits: str, phrase: bool) -> None:
        evidence, digit_file = None, voices.load(self._path, self._buffer, True) if digits else None
        if digit_file:
            from .speech.answer import Answer, DigitFile
            from .speech.evidence import Evidence

            DigitFile(verifier.model, digit_file.reference)  # so that a fault shows before the try
            evidence = Evidence(digit_file.reference, phrase)
        elif not phrase:
            raise RecordError("no-digits")
        if phrase:
            voice = self._voice = self.load_voice(self._path)
            self._phrase_id = voice.enrolment
            self.guard.begin(verifier, self._path if self._settings["replay_guard"] else "")
            threshold = verifier.begin(
                voice.reference, self._adaptation(voice), self._strictness, carried
            )
            if evidence:
                evidence.phrase_threshold = threshold
        if evidence:
            answer = Answer(verifier.matcher, evidence, digits, self._fetch_digit_file)
            verifier.begin_answer(answer, self._strictness, carried)

    def expect_more(self, carried: int, digits: str) -> None:
        """Go on with the try, which has not passed yet. It may be one that never can."""
        verifier = self.verifier
        assert verifier
        answer = verifier.answer
        if answer and answer.evidence.recognised and not self.guard.replayed:
            answer.go_on(digits)
            verifier.begin_answer(answer, self._strictness, carried)
        else:
            verifier.begin(None, b"", self._strictness)
        self.guard.go_on()
        self._be_patient()

    def _be_patient(self) -> None:
        from .speech.answer import PATIENCE

        assert self.verifier
        self.verifier.listener.endpointer.patience = PATIENCE

    def _adaptation(self, voice: voices.Voice) -> memoryview:
        return voice.adaptation if self._settings["adapt"] else voice.adaptation[:0]

    def _fetch_digit_file(self) -> "tuple[memoryview, memoryview] | None":
        try:
            digit_file = self._voice = voices.load(self._path, self._buffer, True)
        except RecordError:
            return None
        return (digit_file.reference, self._adaptation(digit_file)) if digit_file else None

    def learn(self, hold: bool) -> None:
        """From the answer that has just passed. With `hold`, the buffer is needed again first."""
        verifier, voice = self.verifier, self._voice
        if not (verifier and voice and self._settings["adapt"]):
            return
        if verifier.answer and verifier.answer.learnt:
            self._learnt[self._phrase_id] = verifier.answer.learnt
        if adaptation := verifier.adapt():
            try:
                self._learnt[voice.enrolment] = bytes(adaptation) if hold else adaptation
            except MemoryError:
                pass  # the try matters more than what it teaches

    def adapt(self) -> bool:
        """Store what is safe to learn from the try that has just passed. True if there was any."""
        self.learn(False)
        learnt = {key: new for key, new in self._learnt.items() if not key.startswith(voices.FIXED)}
        try:
            if learnt:
                voices.save(self._path, learnt, self.guard.hand_over())
        except OSError:
            return False  # the file stays as it was
        return bool(learnt)

    def remember(self) -> bool:
        """Store a visit's fingerprints, unless they went with an adaptation. True if one ended."""
        if not (self._expecting and self.verifier) or self.verifying_for_host:
            return False
        self._expecting = False
        self._learnt.clear()
        self.verifier.begin(None, b"", 0)  # which lets go of any answer
        if fresh := self.guard.hand_over():
            try:
                voices.save(self._path, {}, fresh)
            except OSError:
                pass  # the file stays as it was
        return True
