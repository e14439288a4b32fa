"""Stays connected to the unit on one port, in a thread of its own, so that it holds up no other.

That thread does only what is quick: withdrawals, orders and the log. A second does the slow work,
syncs and enrolments, and gives way to the first. A unit on a cable is asked for its news, and one
on Wi-Fi tells when it has some. The service wakes its keeper when the site has changed.
"""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from queue import SimpleQueue
from typing import Literal

from filelock import Timeout

from ..errors import VoxlatchError
from ..link import NotAUnitError, RefusedError, Unit, lending, wifi
from ..link.reaching import note_port
from ..link.turns import GaveWayError
from ..site import Site, UnitRecord
from ..site.log import Event
from ..site.sharing import SharedDatabase
from ..sync import UnitFullError, collect_log, sync
from ..sync.access import WATCH_S, Attendant
from ..sync.collecting import collect_counts
from ..sync.replays import Spreader
from .enrolment import Enrolment

PATIENCE_S = 5.0  # an order that has waited so long is dropped: a door must not open late
_LOOK_S = 0.25
_LOOK_ON_WIFI_S = 60.0
_RECONNECT_S = 1.0
_STRANGER_S = 30.0  # between greetings of a Pico that runs something else
_RETRY_SYNC_S = 30.0
_RESYNC_S = 3600.0  # for the unit's clock
_CLOCK_S = 2  # that it may be out
_TAKE_S = 60.0  # longer than a take, or than making a reference of five
_STILL_THERE_S = 15  # after keying an invitation
_WHO = "The service"

log = logging.getLogger(__name__)
Work = Callable[[Site, Unit], None]


@dataclass(frozen=True)
class Status:
    link: Literal["offline", "online", "lent"] = "offline"  # lent: to a command
    trouble: str = ""
    door_open: bool = False
    unlocked: bool = False
    standing: bool = False  # unlocked for longer than a visit
    lockdown: bool = False
    alarms: tuple[str, ...] = ()


@dataclass(frozen=True)
class Shared:
    """What the keepers have between them."""

    database: SharedDatabase
    # For so many syncs at once. Routine ones, on connecting and each hour, hold up no other.
    needed: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(8))
    routine: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(2))


class Keeper:
    def __init__(self, shared: Shared, port: str, adopt: bool) -> None:
        self.port = port
        self._called = port  # in what the service prints
        self.on_wifi = wifi.is_wifi(port)
        self._look_s = _LOOK_ON_WIFI_S if self.on_wifi else _LOOK_S
        self._shared = shared
        self._nudged = False
        self.unit_id: int | None = None
        self.enrolment: Enrolment | None = None
        self._folder = shared.database.path.parent
        self._adopt = adopt  # a unit that the site does not know, at the first meeting only
        self._status = Status()
        self._orders: SimpleQueue[tuple[Work, Future[None], float]] = SimpleQueue()
        self._wake, self._stopping = threading.Event(), threading.Event()
        self._enrolment_lock = threading.Lock()
        self._looked_at = 0.0
        self._worker = threading.Thread()
        self._working = self._behind = False
        self._leaving = False  # the worker is to give up
        self._trouble = ""  # of the last sync
        self.thread = threading.Thread(target=self._run, name=port, daemon=True)
        self.thread.start()

    # For other threads.

    @property
    def status(self) -> Status:
        recording = self.enrolment and not self.enrolment.finished
        silence = time.monotonic() - self._looked_at
        polled = self._status.link == "online" and not self.on_wifi
        if polled and silence > (_TAKE_S if recording else PATIENCE_S):
            return Status(trouble="It has stopped answering: check its power and its cable.")
        return self._status

    def order(self, work: Work) -> Future[None]:
        done: Future[None] = Future()
        self._orders.put((work, done, time.monotonic() + PATIENCE_S))
        self._wake.set()
        return done

    def enrol(self, enrolment: Enrolment) -> bool:
        """Begin that enrolment. Returns False if another is under way."""
        with self._enrolment_lock:
            if self.enrolment and not self.enrolment.finished:
                return False
            self.enrolment = enrolment
        self._wake.set()
        return True

    def wake(self) -> None:
        """The site has changed."""
        self._wake.set()

    def nudge(self) -> None:
        """The unit has news, or has come or gone, or a command wants its port."""
        self._nudged = True
        self._wake.set()

    def stop(self) -> None:
        self._stopping.set()
        self._wake.set()

    # Its own thread.

    def _run(self) -> None:
        with lending.serving(self._folder, self.port):
            while not self._stopping.is_set():
                self._nudged = False
                pause = self._take_a_turn()
                again = time.monotonic() + pause
                while not (self._stopping.is_set() or self._nudged) and time.monotonic() < again:
                    self._wake.wait(again - time.monotonic())
                    self._wake.clear()

    def _take_a_turn(self) -> float:
        """Stay connected until interrupted. Gives how long to wait before reconnecting."""
        try:
            if not lending.is_wanted(self._folder, self.port):
                with lending.keeping_open(self._folder, self.port).acquire(0):
                    self._connect()
            if not self._stopping.is_set():
                self._set(replace(self._status, link="lent"))
            return _LOOK_S
        except Timeout:
            return _LOOK_S
        except Exception as error:
            if not isinstance(error, VoxlatchError):
                log.exception("%s: an unexpected error", self.port)
            self._set(Status(trouble=_for_the_console(error)))
            stranger = isinstance(error, NotAUnitError) and self.unit_id is None
            will_call = isinstance(error, wifi.NotLinkedError)
            return _STRANGER_S if stranger or will_call else _RECONNECT_S
        finally:
            if self.enrolment and not self.enrolment.finished:
                self.enrolment.error, self.enrolment.finished = "The unit went away.", True

    def _connect(self) -> None:
        site = Site(self._shared.database)
        with closing(Unit(site.keys, self.port, self._adopt, self._folder)) as unit:
            if self._adopt or site.units.with_hardware(unit.hardware):
                self.unit_id = site.units.register(unit.hardware, unit.kind, unit.newly_paired).id
                note_port(site, unit)
            self._adopt = False
            self._identify(site, unit)
            unit.owner, unit.attended, site.audit.who = site, True, _WHO
            try:
                unit.check_firmware()
            except VoxlatchError:  # this sends removals even to old firmware, and ends a trial
                sync(site, unit)
            self._leaving, self._trouble, self._sync_at = False, "", 0.0
            self._seen, self._counts_due = site.log.newest(), False
            try:
                self._stay(site, unit)
            finally:
                self._leaving = True
                if self.enrolment and self._stopping.is_set():
                    self.enrolment.cancelled = True
                if self._worker.is_alive():
                    self._worker.join()

    def _stay(self, site: Site, unit: Unit) -> None:
        self._attendant, self._changed = Attendant(site, unit), True
        self._spreader = Spreader(site, unit)
        self._attendant.attend(site, anyway=True)
        self._look(site, unit)
        if self.on_wifi and abs((unit.description["date"] or 0) - time.time()) > _CLOCK_S:
            with suppress(RefusedError), unit.turns.take():  # its sync may be far down the queue
                unit.request("set-date", date=int(time.time()))
        while not self._stopping.is_set():
            self._wake.clear()
            self._attend(site)
            self._obey(site, unit)
            if self._nudged or time.monotonic() >= self._looked_at + self._look_s:
                with suppress(GaveWayError), unit.turns.take(seconds=WATCH_S):  # not during a take
                    self._nudged = False
                    self._look(site, unit)
                if not self._working and lending.is_wanted(self._folder, self.port):
                    return
            self._spreader.spread(site, self._working, lambda: self._is_pressed(site))
            if not self._working:
                self._begin_slow_work(site, unit)
            self._wake.wait(self._rest())

    def _is_pressed(self, site: Site) -> bool:
        return not self._orders.empty() or self._attendant.has_work(site)

    def _rest(self) -> float:
        """How long until there is something to do, if nothing wakes it."""
        now = time.monotonic()
        due = [self._looked_at + self._look_s, self._attendant.retry_at]
        if self._nudged or self._spreader.due:
            due.append(now + _LOOK_S)
        if not self._working:
            due.append(max(self._sync_at, now + _RECONNECT_S))  # it may be waiting for its turn
        return min(due) - now if min(due) > now else WATCH_S

    def _identify(self, site: Site, unit: Unit) -> UnitRecord:
        record = site.units.with_hardware(unit.hardware)
        self.unit_id = record.id if record else None
        if not record:
            raise NotAUnitError("This unit is not one of the site's: run `host sync` to add it.")
        self._called = record.name if self.on_wifi else self.port
        return record

    def _attend(self, site: Site) -> None:
        self._changed |= self._attendant.attend(site)

    def _obey(self, site: Site, unit: Unit) -> None:
        while not self._orders.empty():
            work, done, deadline = self._orders.get()
            with unit.turns.take(urgent=True):
                if time.monotonic() > deadline:
                    done.cancel()
                if done.set_running_or_notify_cancel():
                    try:
                        work(site, unit)
                    except VoxlatchError as error:
                        done.set_exception(error)
                    else:
                        self._look(site, unit)
                        done.set_result(None)

    def _look(self, site: Site, unit: Unit) -> None:
        record = self._identify(site, unit)
        collect_log(site, unit, lambda: self._attend(site))  # it is long after days away
        self._looked_at = time.monotonic()
        facts = unit.description
        standing, alarms = facts["unlocked"], tuple(facts["alarms"])
        door = facts["door_open"], standing or facts["pulsing"], standing, facts["lockdown"], alarms
        self._set(Status("online", self._trouble, *door))
        site.doors.note(record, offline=False, trouble=self._trouble)
        if not standing:
            site.doors.note(record, held_until=None)
        if (newest := site.log.newest()) != self._seen:  # whichever thread collected them
            for event in site.log.events(unit=record, after=self._seen):
                self._counts_due |= event.event == "locked-out" or event.reason == "code-only"
                self._spreader.note(site, event)
                if event.event == "invited":
                    self._welcome(site, unit, event)
            self._seen = newest

    def _welcome(self, site: Site, unit: Unit, event: Event) -> None:
        """Begin to record somebody who has just keyed their invitation."""
        facts, customer = unit.description, event.name and site.customers.find(event.name)
        there = event.boot == facts["boot"] and facts["uptime"] <= event.uptime + _STILL_THERE_S
        if there and customer and customer.invited:
            self.enrol(Enrolment(customer, None))

    def _begin_slow_work(self, site: Site, unit: Unit) -> None:
        changed, self._changed = self._changed, False
        if changed and site.doors.is_behind(self._identify(site, unit)):
            self._sync_at, self._behind = 0.0, True
        work: Work
        turn, syncs = None, self._shared.needed if self._behind else self._shared.routine
        if self.enrolment and not self.enrolment.finished:
            work = self.enrolment.run
        elif time.monotonic() >= self._sync_at and syncs.acquire(blocking=False):
            work, self._sync_at = self._sync, time.monotonic() + _RETRY_SYNC_S
            turn, self._behind = syncs, False
        elif self._counts_due:
            work, self._counts_due = collect_counts, False
        else:
            return
        self._working = True
        self._worker = threading.Thread(target=self._work, args=[work, unit, turn], daemon=True)
        self._worker.start()

    # The second thread.

    def _work(self, work: Work, unit: Unit, turn: threading.Semaphore | None) -> None:
        try:
            with Site(self._folder) as site:
                site.audit.who, unit.keys = _WHO, site.keys  # a connection serves one thread
                work(site, unit)
        except Exception as error:  # stay connected, for orders and the log
            if not isinstance(error, VoxlatchError):
                log.exception("%s: an unexpected error", self.port)
            self._trouble = _for_the_console(error)
        finally:
            if turn:
                turn.release()
            self._working = False
            self.nudge()

    def _sync(self, site: Site, unit: Unit) -> None:
        try:
            for warning in sync(site, unit, advance=self._go_on).warnings:
                log.warning("%s: %s", self._called, warning)
            self._trouble = ""
        except UnitFullError as error:
            self._trouble = str(error)
        self._sync_at = time.monotonic() + _RESYNC_S

    def _go_on(self, *_: int) -> None:
        if self._leaving:
            raise VoxlatchError("The sync was cut short.")

    def _set(self, status: Status) -> None:
        if (status.link, status.trouble) != (self._status.link, self._status.trouble):
            log.info("%s", f"{self._called} is {status.link}. {status.trouble}".strip())
        self._status = status


def _for_the_console(error: Exception) -> str:
    """The message without its advice to retry, since the service does that by itself."""
    cause, _, advice = str(error).partition(": ")
    return f"{cause}." if "the command again" in advice or "wait for" in advice else str(error)
