"""Stays connected to the unit on one port, in a thread of its own, so that it holds up no other."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Literal

from filelock import Timeout

from .. import orders
from ..errors import VoxlatchError
from ..link import NotAUnitError, RefusedError, Unit, lending
from ..site import Site
from ..site.log import Event
from ..sync import UnitFullError, collect_log, contents, sync
from .enrolment import Enrolment

PATIENCE_S = 5.0  # an order that has waited so long is dropped: a door must not open late
_LOOK_S = 0.25
_RECONNECT_S = 1.0
_STRANGER_S = 30.0  # between greetings of a Pico that runs something else
_RETRY_SYNC_S = 30.0
_RESYNC_S = 3600.0  # for the unit's clock
_TAKE_S = 60.0  # longer than a take, or than making a reference of five
_STILL_THERE_S = 15  # after keying an invitation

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


class Keeper:
    """`lockdowns` has, by unit, who asked for each that is still to be delivered."""

    def __init__(self, folder: Path, port: str, adopt: bool, lockdowns: dict[int, str]) -> None:
        self.port = port
        self.unit_id: int | None = None
        self.enrolment: Enrolment | None = None
        self._folder = folder
        self._adopt = adopt  # a unit that the site does not know, at the first meeting only
        self._lockdowns = lockdowns
        self._status = Status()
        self._orders: SimpleQueue[tuple[Work, Future[None], float]] = SimpleQueue()
        self._wake, self._stopping = threading.Event(), threading.Event()
        self._enrolment_lock = threading.Lock()
        self._looked_at = 0.0
        self._obeying = False
        self.thread = threading.Thread(target=self._run, name=port, daemon=True)
        self.thread.start()

    # For other threads.

    @property
    def status(self) -> Status:
        recording = self.enrolment and not self.enrolment.finished
        silence = time.monotonic() - self._looked_at
        if self._status.link == "online" and silence > (_TAKE_S if recording else PATIENCE_S):
            return Status(trouble="It has stopped answering: check its power and its cable.")
        return self._status

    def order(self, work: Work) -> Future[None]:
        done: Future[None] = Future()
        self._orders.put((work, done, time.monotonic() + PATIENCE_S))
        self.wake()
        return done

    def enrol(self, enrolment: Enrolment) -> bool:
        """Begin that enrolment. Returns False if another is under way."""
        with self._enrolment_lock:
            if self.enrolment and not self.enrolment.finished:
                return False
            self.enrolment = enrolment
        return True

    def wake(self) -> None:
        self._wake.set()

    def stop(self) -> None:
        self._stopping.set()
        self.wake()

    # Its own thread.

    def _run(self) -> None:
        with lending.serving(self._folder, self.port):
            while not self._stopping.is_set():
                again = time.monotonic() + self._take_a_turn()
                while not self._stopping.wait(_LOOK_S) and time.monotonic() < again:
                    if lending.is_wanted(self._folder, self.port):  # perhaps to mend it
                        break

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
            return _STRANGER_S if stranger else _RECONNECT_S
        finally:
            if self.enrolment and not self.enrolment.finished:
                self.enrolment.error, self.enrolment.finished = "The unit went away.", True

    def _connect(self) -> None:
        with Site(self._folder) as site, closing(Unit(site.keys, self.port, self._adopt)) as unit:
            if self._adopt or site.units.with_hardware(unit.hardware):
                self.unit_id = site.units.register(unit.hardware, unit.kind, unit.newly_paired).id
                site.units.note_port(unit.hardware, self.port)
            self._adopt = False
            self._identify(site, unit)
            self._token, self._sync_at = b"", 0.0
            try:
                unit.check_firmware()
            except VoxlatchError:
                sync(
                    site, unit
                )  # sends removals even to old firmware, and ends an unfinished trial
            self._status = replace(self._status, trouble="")
            self._look(site, unit)
            unit.meanwhile = lambda: self._attend(site, unit)
            while not (self._stopping.is_set() or lending.is_wanted(self._folder, self.port)):
                self._wake.clear()
                self._attend(site, unit)
                self._sync_if_due(site, unit)
                if self.enrolment and not self.enrolment.finished:
                    self.enrolment.run(site, unit)
                self._wake.wait(self._looked_at + _LOOK_S - time.monotonic())

    def _identify(self, site: Site, unit: Unit) -> None:
        record = site.units.with_hardware(unit.hardware)
        self.unit_id = record.id if record else None
        if not record:
            raise NotAUnitError("This unit is not one of the site's: run `host sync` to add it.")

    def _attend(self, site: Site, unit: Unit) -> None:
        """Read the log and send orders. Also runs between a sync's or an enrolment's requests."""
        if time.monotonic() >= self._looked_at + _LOOK_S:
            self._look(site, unit)
        if self._obeying:
            return
        self._obeying = True
        try:
            self._obey(site, unit)
        finally:
            self._obeying = False
        if (enrolment := self.enrolment) and enrolment.cancelled and enrolment.said:
            enrolment.cancelled = False  # so that the unit can still be told to hang up
            if not enrolment.finished:
                raise VoxlatchError("The enrolment was stopped.")

    def _obey(self, site: Site, unit: Unit) -> None:
        if by := self._lockdowns.get(self.unit_id or 0):
            try:
                orders.lock_down(unit, by)
            except RefusedError as refusal:  # in force, but not stored against a power cut
                self._set(replace(self._status, trouble=str(refusal)))
            self._lockdowns.pop(self.unit_id or 0, None)
            self._look(site, unit)
        with suppress(Empty):
            while True:
                work, done, deadline = self._orders.get_nowait()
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
        self._identify(site, unit)
        events = collect_log(site, unit)
        self._looked_at = time.monotonic()
        facts = unit.description
        standing, alarms = facts["unlocked"], tuple(facts["alarms"])
        door = facts["door_open"], standing or facts["pulsing"], standing, facts["lockdown"], alarms
        self._set(Status("online", self._status.trouble, *door))
        for event in events:
            if event.event == "invited":
                self._welcome(site, unit, event)

    def _welcome(self, site: Site, unit: Unit, event: Event) -> None:
        """Begin to record somebody who has just keyed their invitation."""
        facts, customer = unit.description, event.name and site.customers.find(event.name)
        there = event.boot == facts["boot"] and facts["uptime"] <= event.uptime + _STILL_THERE_S
        if there and customer and customer.invited:
            self.enrol(Enrolment(customer, None))

    def _sync_if_due(self, site: Site, unit: Unit) -> None:
        token, due = site.database.revision()[1], time.monotonic() >= self._sync_at
        if token != self._token and not due:
            restored = not site.database.has_revision(self._token)
            due = restored or site.units.is_behind(site.units.of(unit), contents.software(site))
        self._token = token
        if not due:
            return
        trouble, wait = "", _RESYNC_S
        try:
            for warning in sync(site, unit, advance=lambda *_: unit.meanwhile()).warnings:
                log.warning("%s: %s", self.port, warning)
        except UnitFullError as error:
            trouble = str(error)
        except VoxlatchError as error:  # stay connected, for orders and the log
            trouble, wait = _for_the_console(error), _RETRY_SYNC_S
        self._sync_at = time.monotonic() + wait
        self._set(replace(self._status, trouble=trouble))

    def _set(self, status: Status) -> None:
        if (status.link, status.trouble) != (self._status.link, self._status.trouble):
            log.info("%s", f"{self.port} is {status.link}. {status.trouble}".strip())
        self._status = status


def _for_the_console(error: Exception) -> str:
    """The message without its advice to retry, since the service does that by itself."""
    cause, _, advice = str(error).partition(": ")
    return f"{cause}." if "the command again" in advice else str(error)
