"""Requests that use the microphone or the verifier. None opens anything or adapts anything."""

from array import array

from .. import BLOCK
from ..compat import TYPE_CHECKING
from ..dialogue.common import Abandoned
from ..storage import flash
from .frames import DATA_LIMIT

if TYPE_CHECKING:
    from ..customers import Customers
    from ..dialogue.common import Dialogue
    from ..speech import Verifier
    from ..speech.probe import Probe
    from .server import Call
    from .update import Updates

_SAMPLE_BLOCKS = 51


class _Recorder:
    """Sends the host all that it hears, until the phrase ends or, with no verifier, for 1 s.

    Where there are two bands, a block of the lower is followed by that of the upper.
    """

    def __init__(self, call: "Call", verifier: "Verifier | None") -> None:
        self._call = call
        self._listener = verifier.listener if verifier else None
        self._unsent = bytearray()
        self._blocks = 0
        self.speaking = False

    def hear(self, block: array, upper: "array | None") -> bool:
        self._add(block)
        if upper and self._listener:
            self._add(upper)
        self._blocks += 1
        if self._listener is None:
            return self._blocks == _SAMPLE_BLOCKS
        finished = self._listener.hear(block)
        self.speaking = self._listener.speaking
        return finished

    def _add(self, block: array) -> None:
        self._unsent.extend(block)
        if len(self._unsent) + 2 * BLOCK > DATA_LIMIT:
            self._call.send_part(self._unsent)
            self._unsent[:] = b""

    def run(self, dialogue: "Dialogue", prompt: str) -> dict:
        if self._listener:
            self._listener.begin()
            if "patience" in self._call.message:
                self._listener.endpointer.patience = self._call.message["patience"]
        dropped = dialogue.board.ear.dropped
        heard = dialogue.ask(prompt, self)
        return {
            "heard": heard,
            "parts": self._call.parts,
            "dropped": dialogue.board.ear.dropped - dropped,
            "data": self._unsent,
        }


class Listening:
    def __init__(self, dialogue: "Dialogue", customers: "Customers", updates: "Updates") -> None:
        self._dialogue = dialogue
        self._customers = customers
        self._updates = updates
        self._probe: Probe | None = None
        self._begun = False  # or the recording's start went with this code, when it was let go

    def handlers(self) -> dict:
        return {
            "sample": self._sample,
            "say": self._say,
            "record": self._record,
            "trial": self._trial,
            "verify": self._verify,
            "answer": self._answer,
            "hang-up": self._hang_up,
            "bench": self._bench,
            "confirm": self._confirm,
        }

    def _sample(self, call: "Call") -> dict:
        return _Recorder(call, None).run(self._dialogue, "")

    def _say(self, call: "Call") -> dict:
        self._dialogue.say(call.message["prompt"])
        return {}

    def _record(self, call: "Call") -> dict:
        self._dialogue.need_speaker()
        return _Recorder(call, self._verifier()).run(self._dialogue, call.message["prompt"])

    def _trial(self, call: "Call") -> dict:
        """Score what is said now."""
        self._dialogue.need_speaker()
        verifier = self._verifier()
        self._expect(call)
        if not self._dialogue.ask(call.message["prompt"], verifier):
            return {"accepted": False, "score": None, "threshold": None, "reason": "silence"}
        return _outcome(verifier)

    def _verify(self, call: "Call") -> dict:
        """Score a recording that arrives in chunks, the first of which names the customer.

        With `strictness` instead, the reference is the upload, and each stage gives a checksum.
        With `wideband`, the blocks are in pairs, as the recorder sends them.
        """
        verifier, customers, message = self._verifier(), self._customers, call.message
        if message["offset"] == 0:
            self._probe = None
            if "customer" in message:
                self._expect(call)
            else:
                from ..speech.probe import Probe

                self._updates.end_upload()
                reference = customers.load_voice(flash.INCOMING).reference
                flash.remove(flash.INCOMING)
                self._probe = Probe(verifier)
                try:
                    verifier.begin(reference, b"", min(message["strictness"], 2))
                except ValueError:
                    raise Abandoned("other-model")
            self._begun = customers.verifying_for_host = True
        if not (self._begun and customers.verifying_for_host):
            raise Abandoned("interrupted")
        data, probe = message["data"], self._probe
        more = {"checksums": probe.checksums} if probe else {}
        size, wideband = 2 * BLOCK, "wideband" in message
        for at in range(0, len(data), 2 * size if wideband else size):
            upper = array("h", data[at + size : at + 2 * size]) if wideband else None
            if (probe or verifier).hear(array("h", data[at : at + size]), upper):
                self._probe = None
                return _outcome(verifier) | more | {"finished": True}
        return _outcome(verifier) | more

    def _expect(self, call: "Call") -> None:
        asked = "digits" in call.message and call.message["digits"]
        # Three digits follow the phrase, and five stand alone.
        self._customers.expect(call.message["customer"], 0, asked or "", len(asked or "") < 5)

    def _answer(self, call: "Call") -> dict:
        return {"connected": self._dialogue.reserve(call.message["code"])}

    def _hang_up(self, call: "Call") -> dict:
        self._dialogue.release()
        return {}

    def _bench(self, call: "Call") -> dict:
        from .bench import bench

        self._updates.end_upload()
        voice = self._customers.load_voice(flash.INCOMING)
        return bench(self._dialogue, self._verifier(), self._customers.guard, voice)

    def _confirm(self, call: "Call") -> dict:
        if not flash.on_trial:
            return {"error": "bad-request"}
        from .trial import confirm

        confirm(self._dialogue, self._customers, call.message["model"])
        self._updates.leaving_for = "restart"
        return {}

    def _verifier(self) -> "Verifier":
        if self._customers.verifier is None:
            raise Abandoned("not-ready")
        return self._customers.verifier


def _outcome(verifier: "Verifier") -> dict:
    verdict = verifier.verdict()
    return {name: getattr(verdict, name) for name in ("accepted", "score", "threshold", "reason")}
