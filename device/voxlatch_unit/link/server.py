"""The unit's end of the link: pairs, opens sessions, and serves each request once."""

import gc
import os
from errno import ENOENT

from ..compat import TYPE_CHECKING
from ..drivers.usb import Usb
from ..storage import pairing
from ..storage.records import RecordError
from ..timing import Timer
from . import frames
from .frames import Frame

if TYPE_CHECKING:
    from typing import Any, Callable, Protocol  # noqa: UP035

    from .hpke import Recipient

    class Port(Protocol):
        def read_into(self, buffer: bytearray) -> int: ...
        def write(self, data: bytes) -> bool: ...


# All that is served in frames that are not encrypted.
_FOR_UPDATES = "describe digests read write commit remove restart repl confirm".split()  # noqa: SIM905
_TALKING_MS = 2000
_ENOSPC = 28
_SEALING_SIZE = 48  # the host's public key, and a tag


def _send(port: "Port", frame: Frame) -> None:
    for piece in frame.pieces():
        if not port.write(piece):
            break


class _BadRequest(Exception):
    pass


class _Overtaken(Exception):
    """Ends a long request, such as for a take, when the host has sent another."""


class _Fields:
    """A request's fields, checked as they are read, so that any other error is the firmware's."""

    def __init__(self, fields: dict) -> None:
        self._fields = fields

    def __contains__(self, name: str) -> bool:
        return name in self._fields

    def __getitem__(self, name: str) -> "Any":
        value = self._fields.get(name)
        sound = value is not None
        if name in ("do", "path", "folder", "prompt"):
            sound = isinstance(value, str)
        elif name == "digits":
            sound = isinstance(value, str) and len(value) in (3, 5) and value.isdigit()
        elif name in ("paths", "outputs"):
            sound = isinstance(value, list) and all(isinstance(path, str) for path in value)
        elif name in ("first", "offset", "customer", "date", "patience", "seconds", "strictness"):
            sound = isinstance(value, int) and not value >> (30 if name == "offset" else 32)
        if not sound:
            raise _BadRequest
        return value


class Call:
    """A request being served."""

    def __init__(
        self, port: "Port", session: frames.Session, counter: int, message: dict, idle: bool
    ) -> None:
        self.idle = idle  # no visit or call is under way
        self._port = port
        self.session = session
        self.counter = counter
        self.message = _Fields(message)
        self.parts = 0

    def send_part(self, data: bytearray) -> None:
        """Parts are not sent again. They are numbered, so the host sees a loss."""
        part = {"part": self.parts, "data": data}
        _send(self._port, self.session.seal(frames.PART, self.counter, part))
        self.parts += 1


class Handover:
    """Takes a label and key, sealed to a public key that serves once."""

    def __init__(self) -> None:
        self._recipient: Recipient | None = None

    def public_key(self) -> bytes:
        from .hpke import Recipient

        self._recipient = self._recipient or Recipient()
        return self._recipient.public

    def take(self, sealed: "bytes | bytearray") -> bytes | None:
        recipient, self._recipient = self._recipient, None
        whole = len(sealed) == _SEALING_SIZE + pairing.SIZE
        return recipient.open(bytes(sealed)) if recipient and whole else None


class Server:
    def __init__(
        self,
        paired: pairing.Pairing,
        pair: "Callable[[bytes], None]",
        serve: "Callable[[Call], dict]",
        port: "Port | None" = None,
    ) -> None:
        self._pairing = paired
        self._take_pairing = pair
        self._serve = serve
        self._port: Port = port or Usb()
        self._chunk = bytearray(256)
        self._reader = frames.Reader()
        self._nonces = b""
        self._sessions: dict[int, frames.Session] = {}  # by their kind of request
        self._handover = Handover()
        self._counter = 0
        self._serving = False
        self._last_reply: Frame | None = None
        self.talking = Timer()
        self.kept_waiting = Timer()  # the host has been told to ask again

    def poll(self, idle: bool) -> None:
        """Take one chunk at most, so that a flood of input cannot starve the door."""
        count = self._port.read_into(self._chunk)
        if count:
            self._feed(count, idle)

    def _feed(self, count: int, idle: bool) -> None:
        # Apart from `poll`, whose frame then fits on the stack: one from the heap costs 0.2 ms.
        for frame in self._reader.feed(bytes(self._chunk[:count])):
            self._take(frame, idle)

    def _take(self, frame: Frame, idle: bool) -> None:
        if frame.framing != frames.FRAMING:
            _send(self._port, Frame(frames.NO_SESSION, 0, b""))  # it shows our framing
        elif frame.kind == frames.HELLO and len(frame.payload) == frames.NONCE_SIZE:
            self._welcome(bytes(frame.payload))
        elif frame.kind in (frames.REQUEST, frames.REQUEST + frames.ENCRYPTED):
            self._answer(frame, idle)
        elif idle and self._pairing.state == pairing.UNPAIRED:
            self._pair(frame)

    def _welcome(self, host_nonce: bytes) -> None:
        paired = self._pairing
        # A hello sent twice gets one challenge, but never one that has been used.
        if self._counter or not self._nonces.startswith(host_nonce):
            self._nonces = host_nonce + os.urandom(frames.NONCE_SIZE)
        self._sessions = {}
        self._counter, self._last_reply = 0, None
        payload = self._nonces + bytes([paired.state]) + paired.label
        _send(self._port, Frame(frames.WELCOME, 0, payload))

    def _pair(self, frame: Frame) -> None:
        if frame.kind == frames.ASK_KEY:
            _send(self._port, Frame(frames.PUBLIC_KEY, 0, self._handover.public_key()))
        elif frame.kind == frames.SEALED_PAIR and (taken := self._handover.take(frame.payload)):
            self._take_pairing(taken)

    def _session_for(self, kind: int, idle: bool) -> frames.Session | None:
        key = self._pairing.key
        if key and self._nonces and kind not in self._sessions:
            if idle:  # or the session's small parts land among garbage, and split the free heap
                gc.collect()
            self._sessions[kind] = frames.Session(key, self._nonces, kind != frames.REQUEST)
        return self._sessions.get(kind)

    def _answer(self, frame: Frame, idle: bool) -> None:
        session = self._session_for(frame.kind, idle)
        message = session.open(frame) if session else None
        if session is None or message is None:
            _send(self._port, Frame(frames.NO_SESSION, frame.counter, b""))
        elif frame.counter == self._counter:
            if self._last_reply:  # or the request is still being served
                _send(self._port, self._last_reply)
        elif frame.counter > self._counter:
            self._counter, self._last_reply = frame.counter, None
            call = Call(self._port, session, frame.counter, message, idle)
            reply = {"error": "crash"}  # sent while the exception goes on to the loader
            overtakes, self._serving = self._serving, True
            try:
                if not session.encrypted and call.message["do"] not in _FOR_UPDATES:
                    raise _BadRequest
                reply = self._serve(call)
            except _BadRequest:
                reply = {"error": "bad-request"}
            except _Overtaken:
                reply = {"error": "interrupted"}
            except RecordError as error:
                reply = {"error": error.args[0]}
            except OSError as error:
                reasons = {_ENOSPC: "full", ENOENT: "missing"}
                reply = {"error": reasons.get(error.args[0], "flash-fault")}
            finally:
                self._serving = False
                self._reply(call, reply)
            if overtakes:
                raise _Overtaken

    def _reply(self, call: Call, reply: dict) -> None:
        frame = call.session.seal(frames.REPLY, call.counter, reply)
        if call.session in self._sessions.values() and call.counter == self._counter:
            self._last_reply = frame
        _send(self._port, frame)
        self.talking.start(_TALKING_MS)
        if reply.get("error") == "busy":
            self.kept_waiting.start(_TALKING_MS)
