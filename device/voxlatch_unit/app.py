"""Puts a unit together, and runs it."""

import gc
import json
import os
import sys
from hashlib import sha256

import micropython

from .compat import RADIO, TYPE_CHECKING
from .customers import Customers
from .dialogue.challenge import Challenge
from .drivers import clock, system
from .drivers.board import DoorBoard, LineBoard
from .link import update
from .link.admin import Admin
from .link.orders import Orders
from .link.requests import Requests
from .link.server import Server
from .lock import Lock
from .settings import DEFAULTS, PINS
from .storage import flash, pairing, roster, timetable, uses, voices
from .storage.journal import Journal
from .storage.limits import Limits
from .storage.records import RecordError
from .timing import Hold, Timekeeper, Timer

if TYPE_CHECKING:
    from .dialogue.common import Dialogue
    from .dialogue.reader import Reader
    from .link.server import Call
    from .link.wiring import Wiring

_IDLE_MS = 10
_ROOMY = 35_000  # with so much heap free, the code for digits stays for the next visit
_LINGER_MS = 60_000  # for a host that has used the microphone or the verifier to do so again
# Code takes heap. These are imported for one job, and let go after it.
_PASSING = ("mapped", "listening", "hpke", "answer", "evidence")
_FOR_ONE_REQUEST = ("bench", "probe")


def _let_go(modules: tuple = _PASSING) -> None:
    for name in [name for name in sys.modules if name.endswith(modules)]:
        del sys.modules[name]


class Unit:
    """Builds the parts and connects them, so that none has to import this module."""

    def __init__(self) -> None:
        self._watchdog = system.Watchdog()
        flash.prepare()
        self._settings: dict = {}  # the parts share it, so it changes in place
        # The large buffers come first, while the heap is in one piece.
        self._customers = Customers(self._settings)
        _let_go()
        self._kind = flash.read_kind()
        self._load_settings()
        self._pins = self._settings["pins"]
        self._started_with = self._fixed_settings()
        self._board = (LineBoard if self._kind == "line" else DoorBoard)(self._pins)
        self._customers.borrow(*self._board.spare)
        self._time = Timekeeper(self._board.calendar)
        self.journal = Journal(self._time)
        self._pairing = pairing.Pairing()
        self._limits = Limits(self._time)
        self._lock = Lock(self._board.relay, self._settings, self._time, self.journal)
        self._reader: Reader | None = None
        self._dialogue = self._build_dialogue()
        self._wiring: Wiring | None = None  # under test
        self._updates = update.Updates(self._digest, self._take_upload)
        self._listening: Requests | None = None  # for enrolments and tests, while a host wants it
        self._lingering = Timer()
        self._link = Server(self._pairing, self._pair, self._serve)
        if RADIO:
            from .link.wifi.network import Network

            def news() -> object:
                return self.journal.stored, str(self._state())

            feed = self._watchdog.feed
            self._network = Network(self._pairing, self._link, self._serve, news, feed)
            self._network.spare_the_door()
            self._was_pulsing = False
        self._requests = self._build_requests()
        if self._reader:
            self._reader.join_bus(self._link.kept_waiting.running)
        self._jumper = Hold(self._board.erase, pairing.ERASE_HOLD_MS)
        self._outdated = flash.on_trial  # the flash holds changes that need a restart

    def _build_dialogue(self) -> "Dialogue":
        board, settings, journal, lock = self._board, self._settings, self.journal, self._lock
        challenge = Challenge(
            self._pairing, self._customers, self._limits, lock, self._time, journal, self._ready
        )
        # Only the dialogue in use is imported, to save memory.
        if isinstance(board, LineBoard):
            from .dialogue.line import Line

            return Line(board, settings, journal, lock, challenge.run, self._chores)
        if settings["output"] == "osdp":
            from .dialogue.reader import Reader

            self._reader = Reader(board, settings, journal, lock, challenge.run, self._chores)
            return self._reader
        from .dialogue.door import Door

        return Door(board, settings, journal, lock, challenge.run, self._chores)

    def _build_requests(self) -> Requests:
        return Requests(
            self._updates,
            Admin(self._time, self.journal, self._describe, self._state),
            Orders(self._lock, self.journal, lambda: self._ready() and not self._wiring),
            self,
        )

    def _serve(self, call: "Call") -> dict:
        if call.message["do"] == "digests":  # a sync has begun, and will ask what heap is free
            self._lingering.start(0)
        reply = self._requests.serve(call)
        if reply.get("error") != "unknown-request":
            return reply
        if not call.idle:
            return {"error": "busy"}
        if not self._listening:
            from .link.listening import Listening

            self._listening = Requests(Listening(self._dialogue, self._customers, self._updates))
        reply = self._listening.serve(call)
        _let_go(_FOR_ONE_REQUEST)
        self._lingering.start(_LINGER_MS)
        return reply

    def handlers(self) -> dict:
        handlers = {"wiring": self._test_wiring, "osdp": self._set_up_bus}
        if RADIO:
            handlers["wifi"] = self._network.set_up
        return handlers

    def _set_up_bus(self, call: "Call") -> dict:
        if not self._reader:
            return {"error": "no-osdp"}
        return self._reader.set_up("install" in call.message, bytes(call.message["data"]))

    def _test_wiring(self, call: "Call") -> dict:
        if self._lock.locked_down:  # the test works the relay
            return {"error": "lockdown"}
        if not self._wiring:
            from .link.wiring import Wiring

            self._lock.shut()
            self.journal.note("selftest")
            self.journal.store()
            self._wiring = Wiring(self._dialogue, self._pins)
        return self._wiring.serve(call)

    def _load_settings(self) -> None:
        try:
            stored = json.loads(bytes(flash.read_record("settings")))
        except RecordError:
            stored = {}
        # The defaults keep the link alive, but may not suit this door: they open nothing.
        self._configured = stored.get("kind") == self._kind
        stored = stored if self._configured else {}
        self._settings.update(DEFAULTS | stored)
        # Settings from before an update lack any pin that it added.
        self._settings["pins"] = PINS[self._kind] | stored.get("pins", {})

    def _fixed_settings(self) -> tuple:
        """The settings that take effect only after a restart."""
        settings = self._settings
        on_bus = settings["output"] == "osdp" and self._kind == "door"
        bus = settings["osdp_address"], settings["osdp_baud"], settings["osdp_secure"]
        return settings["pins"], on_bus and bus

    def _ready(self) -> bool:
        able = self._pairing.state == pairing.PAIRED and self._customers.verifier is not None
        return able and self._configured and not (self._outdated or self._wiring)

    def _describe(self) -> dict:
        mode = "trial" if flash.on_trial else "service"
        facts = self._updates.describe(mode, self._kind, self._pairing.tag_label)
        if RADIO:
            facts["wifi"] = self._network.describe()
        return facts | {
            "has_clock": self._board.calendar.read() is not None,
            "dropped_samples": self._board.ear.dropped,
            "ready": self._ready(),
            "model_heap": self._customers.model_heap,
            "model_fault": self._customers.fault,
            "date": self._time.date(),
        }

    def _state(self) -> dict:
        return {
            "door_open": self._dialogue.alarms.door_open,
            "pulsing": self._lock.pulsing.running(),
            "lockdown": self._lock.locked_down,
            "unlocked": self._lock.standing,
            "alarms": self._dialogue.alarms.raised,
        }

    def _pair(self, label_and_key: bytes) -> None:
        self._pairing.set(label_and_key)
        self.journal.note("paired")

    def _digest(self, path: str) -> bytes:
        """Hash a file from flash, without any adaptation, so that a sync notices damage."""
        if not path.startswith("voices/"):
            return flash.digest(path)
        hashed = sha256()
        for piece in voices.pieces(path, {}, []):
            hashed.update(piece)
        return hashed.digest()

    def _take_upload(self, path: str) -> None:
        """Put a file that the site has just sent in its place, and act on it."""
        if path.startswith("voices/"):
            voices.carry_over_adaptations(path, flash.INCOMING)
        elif path == roster.PATH and uses.damaged():
            try:  # only the codes that the unit already had can have been used
                uses.keep_only(roster.entries(self._customers.load_roster()))
            except RecordError:
                pass
        os.rename(flash.INCOMING, path)
        if path == "settings":
            self._load_settings()
        elif path == roster.PATH:
            self._lock.barred = b""
            body = self._customers.load_roster()
            self._limits.keep_only(entry.account() for entry in roster.entries(body))
            uses.keep_only(roster.entries(body))
        elif path == timetable.PATH and (at := self._lock.admitted_at):
            times = self._customers.load_timetable().times(timetable.UNLOCKED, at)
            self._lock.unlock_during(times, at)
        elif path == flash.SWITCH and flash.size(pairing.PATH + flash.STAGED):
            self.journal.note("paired", reason="new-key")
        outdated = path in ("model", "kind") or self._fixed_settings() != self._started_with
        self._outdated |= outdated
        self._updates.restart_due |= outdated or path in (flash.SWITCH, flash.TRIAL)

    def _chores(self, idle: bool) -> None:
        """Background work that runs during every wait."""
        self._watchdog.feed()
        if self._wiring:
            self._wiring.poll()
        else:
            self._lock.watch()
            self._dialogue.watch()
        self._link.poll(idle)
        if RADIO:
            was_pulsing, self._was_pulsing = self._was_pulsing, self._lock.pulsing.running()
            self._network.poll(idle, self._was_pulsing and not was_pulsing)

    def serve(self) -> None:
        updates = self._updates
        self.journal.note_boot(system.reset_cause())
        if self._customers.fault.startswith("MemoryError"):
            self.journal.note("crash", reason="MemoryError")
        while not updates.leaving_for:
            self._lock.store()
            self.journal.store()
            self._chores(True)
            self._time.uptime()  # these two must be polled before the ticks wrap
            self._lock.pulsing.running()
            if not self._wiring:
                self._dialogue.poll()
                if self._customers.remember() and system.heap_free() < _ROOMY:
                    _let_go()
                self._watch_erase_jumper()
            elif not self._wiring.wanted.running():
                updates.leaving_for = "restart"
            if self._listening and not self._lingering.running():
                self._listening = None
                _let_go()
            talking = self._link.talking.running()
            if updates.restart_due and not talking:
                updates.leaving_for = "restart"
            clock.sleep(1 if talking else _IDLE_MS)
        self.make_safe()
        self.journal.note(updates.leaving_for)
        self.journal.store()
        if RADIO:
            self._network.hang_up()
        clock.sleep(update.LAST_REPLY_MS)
        if updates.leaving_for == "restart":
            system.reset()
        self._watchdog.disable()

    def make_safe(self) -> None:
        """Lock the door, and stop whatever a flash write would upset."""
        self._board.relay.release()
        self._lock.shut()
        self._board.ear.stop()
        self._board.voice.stop()
        self._dialogue.release()
        if self._reader:
            self._reader.leave_bus()
        self._lock.store()

    def _watch_erase_jumper(self) -> None:
        if self._jumper.complete(self._pairing.state != pairing.UNPAIRED):
            self.make_safe()
            self._dialogue.say("beep")
            pairing.erase(self._watchdog.feed)
            system.reset()


def run() -> None:
    """Serve until the paired site asks for the REPL. The loader deals with any exception."""
    system.pack_heap(True)
    unit = Unit()
    system.pack_heap(False)
    try:
        unit.serve()
    except Exception:
        unit.make_safe()
        gc.collect()
        unit.journal.store()
        raise
    micropython.kbd_intr(3)
