"""Joins the network, calls the service, and calls again whenever the link is lost.

Whatever the radio is asked may block, so all this goes on only when nobody has used the unit for a
while. In a visit the unit only answers what has just arrived, which shows that the radio works.
"""

import json
import os

from ...compat import TYPE_CHECKING
from ...drivers import clock, radio
from ...storage import flash, pairing
from ...storage.records import RecordError
from ...timing import Timer
from ..server import Server
from . import finding, tunnel
from .noise import Initiator
from .port import Port

if TYPE_CHECKING:
    from typing import Any, Callable, Generator  # noqa: UP035

    from ..server import Call

    Steps = Generator[None, None, None]

PATH = "wifi"
TRIAL_MS = 45_000
_CALM_MS = 3000
_SLICE_US = 5000  # of arithmetic, between two scans of the keypad
_JOIN_MS, _ANSWER_MS, _SIGNAL_MS, _NEWS_MS, _LAST_REPLY_MS = 20_000, 4000, 10_000, 50, 300
_FIRST_WAIT_MS, _LONGEST_WAIT_MS = 1000, 10_000
_REST_MS = 300_000  # at most, for a radio that keeps hanging
_REJOIN_AFTER = 20  # calls in vain: an access point may have forgotten the unit without a word


class _Failure(Exception):
    """The argument is the reason, as `describe` gives it."""


def _sleep(ms: int) -> "Steps":
    started = clock.now()
    while clock.since(started) < ms:
        yield


def _in_slices(work: "Generator[None, None, Any]") -> "Generator[None, None, Any]":
    while True:
        started = clock.now_us()
        try:
            while clock.since_us(started) < _SLICE_US:
                next(work)
        except StopIteration as end:
            return end.value
        yield


class Network:
    def __init__(
        self,
        paired: pairing.Pairing,
        usb: Server,
        serve: "Callable[[Call], dict]",
        news: "Callable[[], object]",
        feed_watchdog: "Callable[[], None]",
    ) -> None:
        """The service is told when what `news` gives has changed."""
        self._pairing = paired
        self._news = news
        self._radio = radio.Radio(feed_watchdog)
        self._port = Port()
        self._server = Server(paired, lambda key: None, serve, self._port)
        self._server.talking, self._server.kept_waiting = usb.talking, usb.kept_waiting
        self._stream: Any = None
        self._initiator: Initiator | None = None
        self._in_use, self._looked, self._trying = Timer(), Timer(), Timer()
        self._told: object = None
        self._trial: dict | None = None  # only in memory, so a power cut ends it
        self._reverted = ""  # why the last trial failed
        try:
            self._settings = json.loads(bytes(flash.read_record(PATH)))
        except RecordError:
            self._settings = None
        self._begin(0)

    def spare_the_door(self) -> None:
        """The radio may be why the last start failed, and three such starts would lock the door."""
        if radio.last_start_failed():
            self._begin(_REST_MS)

    def set_up(self, call: "Call") -> dict:
        """Settings are on trial if they replace some that have worked. None turn the radio off."""
        text = call.message["data"]
        self._trial, self._reverted = None, ""
        if not text:
            flash.remove(PATH)
            self._settings = None
        elif self._settings and "proven" in self._settings:
            self._trial = json.loads(text)
            self._trying.start(TRIAL_MS)
        else:
            self._keep(json.loads(text))
        self._begin(_LAST_REPLY_MS)
        return {}

    def _keep(self, settings: dict) -> None:
        flash.write_record(PATH, json.dumps(settings).encode())
        self._settings, self._trial = settings, None

    def describe(self) -> dict | None:
        settings = self._trial or self._settings
        return settings and {
            "network": settings["network"],
            "service": f"{settings['host']}:{settings['port']}",
            "state": self._state,
            "address": self._radio.addresses()[0] if self._joined() else None,
            "signal": self._port.signal if self._joined() else None,
            "on_trial": bool(self._trial),
            "reverted": self._reverted,
        }

    def poll(self, idle: bool, admitted: bool = False) -> None:
        """`admitted` says that a visit has just opened the door, which no radio can spoil."""
        port = self._port
        port.pump()
        while port.unread:
            self._server.poll(idle)
        if not idle:
            self._in_use.start(_CALM_MS)
            port.in_visit = True
            if admitted:
                port.announce()
            return
        port.in_visit = False
        if port.tunnel and not self._looked.running():
            self._looked.start(_NEWS_MS)
            if (news := self._news()) != self._told:
                self._told = news
                port.announce()
        if not self._in_use.running():
            if self._trial and not self._trying.running():
                self._trial, self._reverted = None, self._state
                self._begin(0)
            next(self._steps)

    def hang_up(self) -> None:
        self._port.shut()
        stream, self._stream = self._stream, None
        if stream:
            stream.close()

    def _begin(self, delay: int) -> None:
        self._state = "joining"
        self._steps = self._keep_linked(delay)

    def _joined(self) -> bool:
        return self._radio.status() == radio.JOINED

    def _keep_linked(self, delay: int) -> "Steps":
        yield from _sleep(delay)
        self.hang_up()
        settings = self._trial or self._settings
        if not (settings and self._pairing.key):
            self._radio.power_off()
            while True:
                yield
        failures, wait = 0, _FIRST_WAIT_MS
        while True:
            longest = _LONGEST_WAIT_MS
            try:
                if failures % _REJOIN_AFTER == 0 or not self._joined():
                    yield from self._join(settings)
                yield from self._reach(settings)
                if "proven" not in settings:
                    settings = settings | {"proven": True}
                    self._keep(settings)
                self._state, failures, wait = "linked", 0, _FIRST_WAIT_MS
                yield from self._stay()
                self._state = "calling"
            except radio.HungError:
                self._radio.power_off()
                self._state, longest, wait = "radio-fault", _REST_MS, max(wait, _LONGEST_WAIT_MS)
            except Exception as error:  # whatever it is, the door goes on
                self._state = error.args[0] if isinstance(error, _Failure) else repr(error)
            self.hang_up()
            failures, wait = failures + 1, min(wait, longest)
            # At random, or all the doors of a site would call together.
            yield from _sleep(wait - wait * os.urandom(1)[0] // 512)
            wait *= 2

    def _join(self, settings: dict) -> "Steps":
        self._radio.join(settings["network"], settings["password"])
        started = clock.now()
        while not self._joined():
            status = self._radio.status()
            if status < 0 or clock.since(started) > _JOIN_MS:
                reasons = {radio.NO_NETWORK: "no-network", radio.WRONG_PASSWORD: "wrong-password"}
                self._radio.signal()
                raise _Failure(reasons.get(status, "not-joined"))
            yield
        self._state = "calling"

    def _reach(self, settings: dict) -> "Steps":
        """Call the address that was given, and then any service that answers a broadcast."""
        self._port.signal = self._radio.signal()
        address = yield from finding.look_up(settings["host"], self._radio.addresses()[1])
        try:
            if not address:
                raise _Failure("no-such-name")
            yield from self._call(address, settings["port"])
        except _Failure:
            self.hang_up()
            if self._trial:  # a wrong address must not pass
                raise
            site = self._pairing.label[: pairing.NAME_SIZE]
            found = yield from finding.search(site, settings["port"])
            if found in ("", address):
                raise
            yield from self._call(found, settings["port"])

    def _call(self, address: str, port: int) -> "Steps":
        if not self._initiator:  # kept until it is used, since most calls in an outage reach nobody
            fresh = Initiator()
            yield from _in_slices(fresh.prepare())
            self._initiator = fresh
        label, key, failure = self._pairing.label, self._pairing.key, "no-service"
        assert key
        try:
            self._stream = radio.connect(address, port)
            challenge = yield from self._read(tunnel.CHALLENGE_SIZE)
            if not challenge.startswith(tunnel.MAGIC):
                raise OSError
            initiator, self._initiator, failure = self._initiator, None, "refused"
            self._stream.send(label + initiator.write(tunnel.shared_key(key), challenge + label))
            answer = yield from self._read(tunnel.ANSWER_SIZE)
        except OSError:
            raise _Failure(failure)
        secret = yield from _in_slices(initiator.read(answer))
        if not secret:
            raise _Failure(failure)
        self._port.open(self._stream, tunnel.Tunnel(secret, tunnel.UNIT, tunnel.SERVICE))

    def _read(self, size: int) -> "Generator[None, None, bytes]":
        data, done, started = bytearray(size), 0, clock.now()
        while done < size:
            yield
            count = self._stream.readinto(memoryview(data)[done:])
            if count == 0 or (not count and clock.since(started) > _ANSWER_MS):
                raise OSError
            done += count or 0
        return bytes(data)

    def _stay(self) -> "Steps":
        """Asking for the signal also finds a radio that has hung, before lwIP sends to it."""
        fresh = Timer()
        while self._port.tunnel and self._joined():
            if not fresh.running():
                fresh.start(_SIGNAL_MS)
                self._port.signal = self._radio.signal()
            yield
        self._radio.signal()
