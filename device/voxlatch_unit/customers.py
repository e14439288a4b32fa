"""The customers as a unit holds them: the roster, their voices, and the verifier for those."""

import gc

from .compat import TYPE_CHECKING
from .drivers import chip, system
from .replay.guard import Guard
from .speech import STRICTNESS, Model, Verifier
from .storage import flash, roster, timetable, voices
from .storage.records import RecordError, unseal

if TYPE_CHECKING:
    from .speech.digits import Answer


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
        self._guarded = ""  # the file of the last customer expected
        self._voice: voices.Voice | None = None  # of the customer expected
        self.verifying_for_host = False
        self.answer: Answer | None = None  # once digits have been asked for

    def borrow(self, scratch: memoryview, spare: memoryview) -> None:
        """Take the board's spare buffers. The replay guard and the digit check share them."""
        self.guard, self._spare = Guard(scratch, spare), spare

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
        return voices.Voice(self._load(path))

    def expect(self, customer: int, carried: int = 0, digits: str = "") -> Verifier:
        """Begin a verification of that customer or, for 0, one that cannot pass.

        It is of their phrase, or of those digits. `carried` is from the visit's earlier tries.
        """
        assert self.verifier
        self.verifying_for_host = False
        strictness = STRICTNESS.index(self._settings["strictness"])
        if digits or not customer:
            self.guard.begin(self.verifier, "")
            self.verifier.begin(None, self._buffer[:0], strictness)
            if digits:
                self._expect_digits(customer, digits, strictness, carried)
            return self.verifier
        path = self._guarded = voices.path_of(customer)
        voice = self._voice = self.load_voice(path)
        self.guard.begin(self.verifier, path if self._settings["replay_guard"] else "")
        adaptation = voice.adaptation if self._settings["adapt"] else voice.adaptation[:0]
        try:
            self.verifier.begin(voice.reference, adaptation, strictness, carried)
        except ValueError:
            raise RecordError("other-model")
        return self.verifier

    def _expect_digits(self, customer: int, digits: str, strictness: int, carried: int) -> None:
        from .speech.digits import PATIENCE, Answer

        assert self.verifier
        self.answer = self.answer or Answer(self.verifier, self._spare)
        if customer:
            path = voices.digits_path_of(customer)
            if flash.size(path) is None:
                raise RecordError("no-digits")
            book = self.load_voice(path).reference
            try:
                self.answer.begin(book, digits, self._buffer, strictness, carried)
            except ValueError:
                raise RecordError("other-model")
        self.verifier.listener.endpointer.patience = PATIENCE

    def adapt(self, customer: int) -> bool:
        """Learn from the try that has just passed, if that is safe. True if it was stored."""
        if not (self.verifier and self._voice and self._settings["adapt"]):
            return False
        if not (adaptation := self.verifier.adapt()):
            return False
        try:
            self._voice.save(voices.path_of(customer), adaptation, self.guard.hand_over())
        except OSError:
            return False  # the reference stays as it was
        return True

    def remember(self) -> None:
        """Store the last visit's fingerprints, unless they went with an adaptation."""
        path, self._guarded = self._guarded, ""
        if path and (fresh := self.guard.hand_over()):
            try:
                voice = self.load_voice(path)
                voice.save(path, voice.adaptation, fresh)
            except (OSError, RecordError):
                pass  # the file stays as it was
