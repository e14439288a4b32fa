"""Frames to and from a unit: the greeting, then requests, sent again until they are answered."""

import secrets
import select
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import serial

from voxlatch_unit.link import frames
from voxlatch_unit.link.frames import Frame
from voxlatch_unit.mac import Mac

from ..errors import VoxlatchError
from . import ports, wifi

Message = dict[str, Any]

GREETING_S = 10.0
_REPLY_S = 120.0
_RESEND_S = 1.0  # doubles each time
_SIMULATOR_RESEND_S = 10.0
_WAIT_S = 0.05

_REFUSALS = {
    "busy": "The unit has been busy with a visitor for minutes: try again when it is free.",
    "full": "The unit's flash is full: remove some customers from it, and sync (`host sync`).",
    "flash-fault": "The unit's flash did not keep what was written: run `host sync` again, "
    "and replace the board if this comes back.",
    "missing": "The unit lacks that customer: run `host sync`.",
    "no-digits": "The unit lacks that customer's digits: run `host sync`.",
    "damaged": "The unit's copy of that customer is damaged: run `host sync` to repair it.",
    "other-model": "The unit's reference is for another model: run `host sync`.",
    "newer-format": "The unit holds a record in a newer format than its firmware reads: "
    "update Voxlatch and run `host install`.",
    "crash": "The unit's firmware failed, and restarts: `host status` says why.",
    "bad-date": "This computer's date is wrong: set it, and run the command again.",
    "not-ready": "The unit has no model yet: it needs a sync (`host sync`).",
    "lockdown": "The unit is in lockdown: end that first (`host release`).",
    "no-relay": "The unit does not use its relay: see its output and action (`host config`).",
    "no-osdp": "The unit is no OSDP reader: run `host config output=osdp`, then `host sync`.",
    "clock-ahead": "By the unit's clock that time has passed: a sync sets it (`host sync`).",
    "interrupted": "A visitor used the unit during the test: try again.",
    **dict.fromkeys(
        ("hung-up", "loop", "busy-tone", "too-long"),
        "The call ended too soon: have the person call again.",
    ),
}


class NotAUnitError(VoxlatchError):
    """The port opens, but no Voxlatch firmware answers."""


class RefusedError(VoxlatchError):
    """The unit understood a request and would not do it."""

    def __init__(self, reason: str) -> None:
        unforeseen = f"The unit refused a request ({reason}): run `host install` to update it."
        super().__init__(_REFUSALS.get(reason, unforeseen))
        self.reason = reason


@dataclass(frozen=True)
class Welcome:
    nonces: bytes
    state: int
    label: bytes


class Connection:
    def __init__(self, port: str, folder: Path | None = None) -> None:
        self.port = port
        self._serial: wifi.Relayed | serial.Serial = (
            wifi.Relayed(folder, port) if folder and wifi.is_wifi(port) else ports.open_port(port)
        )
        self._reader = frames.Reader()
        self._session: frames.Session | None = None
        self._counter = 0
        self._resend_s = _RESEND_S
        self._greeting_s = GREETING_S
        self._simulated = port.startswith("socket://")
        self._has_answered = False
        if self._simulated:  # a simulator: it may be slow, but it loses nothing
            self._resend_s, self._greeting_s = _SIMULATOR_RESEND_S, _REPLY_S

    def close(self) -> None:
        with suppress(*ports.ERRORS):
            self._serial.close()

    def public_key(self) -> bytes:
        """An unpaired unit's."""
        for frame in self._exchange(Frame(frames.ASK_KEY, 0, b"").line(), self._greeting_s):
            if frame.kind == frames.PUBLIC_KEY:
                return bytes(frame.payload)
        raise self._silence()

    def greet(self, offer: Frame | None = None) -> Welcome:
        """Ask for a challenge, after offering a pairing if one is given."""
        nonce = secrets.token_bytes(frames.NONCE_SIZE)
        lines = offer.line() if offer else b""
        lines += Frame(frames.HELLO, 0, nonce).line()
        for frame in self._exchange(lines, self._greeting_s, echo_fails=True):
            if frame.kind == frames.WELCOME and frame.payload.startswith(nonce):
                self._counter = 0
                payload, end = bytes(frame.payload), 2 * frames.NONCE_SIZE
                return Welcome(payload[:end], payload[end], payload[end + 1 :])
        raise NotAUnitError(
            f"No Voxlatch unit answers on {self.port}: check the port, or run `host install`."
        )

    def begin(self, welcome: Welcome, key: bytes, encrypted: bool = True) -> None:
        self._session = frames.Session(Mac(key), welcome.nonces, encrypted)

    def request(
        self,
        message: Message,
        on_part: Callable[[Message], None] = lambda part: None,
        while_waiting: Callable[[], None] = lambda: None,
    ) -> Message:
        reply = self._request_once(message, on_part, while_waiting)
        if "error" in reply:
            raise RefusedError(reply["error"])
        return reply

    def _request_once(
        self,
        message: Message,
        on_part: Callable[[Message], None],
        while_waiting: Callable[[], None] = lambda: None,
    ) -> Message:
        session = self._session
        assert session
        self._counter += 1
        line = session.seal(frames.REQUEST, self._counter, message).line()
        for frame in self._exchange(line, _REPLY_S, while_waiting=while_waiting):
            if frame.counter != self._counter:
                continue
            if frame.kind == frames.NO_SESSION:
                raise VoxlatchError(f"The unit on {self.port} restarted: run the command again.")
            if frame.kind == session.kind(frames.PART) and (part := session.open(frame)):
                on_part(part | {"data": bytes(part["data"])})
            elif frame.kind == session.kind(frames.REPLY) and (reply := session.open(frame)):
                return reply | {"data": bytes(reply["data"])}
        raise self._silence()

    def _silence(self) -> VoxlatchError:
        return VoxlatchError(
            f"The unit on {self.port} stopped answering: check it, and run the command again."
        )

    def _exchange(
        self,
        lines: bytes,
        patience: float,
        echo_fails: bool = False,
        while_waiting: Callable[[], None] = lambda: None,
    ) -> Iterator[Frame]:
        """Send the lines, again and again, and yield what comes until the timeout."""
        heard = resend_at = time.monotonic()
        interval = self._resend_s
        recent = b""
        while (now := time.monotonic()) < heard + patience:
            data = self._transfer(lines if now >= resend_at else b"")
            if now >= resend_at:
                resend_at, interval = now + interval, 2 * interval
            recent = (recent + data)[-256:]
            if echo_fails and lines[:24] in recent:
                return  # only a REPL echoes what we send
            for frame in self._reader.feed(data):
                if frame.kind == frames.PART + frames.ENCRYPTED and frame.counter == self._counter:
                    heard, resend_at = now, now + interval
                yield frame
            while_waiting()
            if not data:
                self._wait_for_input()

    def _wait_for_input(self) -> None:
        if isinstance(self._serial, wifi.Relayed):
            self._serial.wait(_WAIT_S)
            return
        try:
            select.select([self._serial], [], [], _WAIT_S)
        except (OSError, ValueError):  # on Windows, only a socket can be waited for
            time.sleep(0.002)

    def _transfer(self, outgoing: bytes) -> bytes:
        try:
            if outgoing:
                with suppress(serial.SerialTimeoutException):  # as good as a lost frame
                    self._serial.write(outgoing)
            data = self._serial.read(65536)
            self._has_answered |= bool(data)
            return data
        except ports.ERRORS as error:
            if wifi.is_wifi(self.port):
                raise wifi.NotLinkedError(
                    "The unit's Wi-Fi link was lost: run the command again when it is back."
                ) from error
            if self._simulated and not self._has_answered:  # it hangs up on a second host
                raise VoxlatchError(ports.busy(self.port)) from error
            raise VoxlatchError(
                f"The unit on {self.port} was disconnected: plug it in and run the command again."
            ) from error
