"""Sends a unit who may come and when. This is quick, and overtakes all other work on its link."""

import struct
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from voxlatch_unit import VERSION
from voxlatch_unit.link.frames import DATA_LIMIT
from voxlatch_unit.link.orders import BY_LIMIT
from voxlatch_unit.storage import records, roster, timetable

from ..errors import VoxlatchError
from ..link import RefusedError, Unit
from ..link.unit import ASK_AGAIN_S
from ..site import Site, doors
from . import capacity, contents, history

WATCH_S = 0.1
_RETRY_S = 5.0


@dataclass
class Access:
    """What a unit was sent."""

    revision: tuple[int, bytes] = 0, b""
    occupancy: "capacity.Occupancy" = field(
        default_factory=lambda: capacity.Occupancy([], [], 0, 0)
    )
    sent: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def send_access(site: Site, unit: Unit, force: bool = False) -> Access:
    """Its roster and timetable need only the update protocol, so any firmware gets those."""
    access = Access()
    unit.patiently(lambda: _send(site, unit, force, access))
    return access


def _send(site: Site, unit: Unit, force: bool, access: Access) -> None:
    withdrawn = site.doors.compare(site.units.of(unit)).withdrawn
    _bar(unit, withdrawn)
    try:
        send_order(site, unit)
    except RefusedError as refusal:
        if refusal.reason == "busy":
            raise
        access.warnings.append(f"The lockdown or its end is not stored. {refusal}")
    held = unit.read_all([history.PATH, roster.PATH, timetable.PATH])
    access.warnings += history.reconcile(site, unit, held, force)
    with site.database.transaction():  # one state of the site, whatever other commands do
        record, access.revision = site.units.of(unit), site.database.revision()
        access.occupancy = capacity.of(site, record, contents.roster_ids(held[roster.PATH]))
        admitted, remembered = access.occupancy.admitted, history.History.of(site).pack()
        ids = {customer.id for customer in admitted}
        site.doors.note_sending(record, ids)
        wanted = {
            roster.PATH: contents.roster_file(site, record, admitted, unit.tag_key),
            timetable.PATH: contents.timetable_file(site, record, admitted),
        }
    # Under a key that was sent in the clear, a roster reveals the codes. So such a unit gets one
    # only if it has an older one, which may admit somebody who was removed.
    sendable = [p for p in wanted if _reads(unit, p) and (unit.private or held[roster.PATH])]
    try:
        if remembered != held[history.PATH]:  # first, or an old backup could overwrite the roster
            unit.write_all({history.PATH: remembered})
    finally:
        for path in sendable:
            if wanted[path] != held[path]:
                _replace(unit, path, wanted[path])
                access.sent.append(path)
    if len(sendable) < len(wanted):
        return
    if withdrawn and roster.PATH not in access.sent:  # a new one lifts the bar by itself
        _bar(unit, set())
    left_out = {customer.id for customer in access.occupancy.left_out}
    with site.database.transaction():
        site.doors.note_roster(record, ids, access.revision)
        site.doors.note_refusals(record, doors.FULL, left_out - ids)
        site.doors.note_refusals(record, doors.NO_ROOM_TO_LEND, left_out & ids)
    if _is_current(unit):
        with suppress(RefusedError):  # nothing depends on them
            unit.write_all(
                unit.differing({history.NAMES: history.names_file(site, unit, admitted)})
            )


def _is_current(unit: Unit) -> bool:
    return unit.private and unit.mode != "link-only" and unit.description["firmware"] == VERSION


def _bar(unit: Unit, customers: set[int]) -> None:
    if _is_current(unit):
        ids = b"".join(struct.pack("<I", customer) for customer in customers)
        unit.request("bar", data=ids[:DATA_LIMIT])  # any past 256 wait for the roster


def _reads(unit: Unit, kind: str) -> bool:
    return unit.description["records"].get(kind) == records.VERSIONS[kind]


def _replace(unit: Unit, path: str, wanted: bytes) -> None:
    try:
        unit.write_all({path: wanted})
    except RefusedError as refusal:
        if refusal.reason == "busy":
            raise
        unit.request("remove", path=path)  # admit nobody, rather than the wrong people
        unit.write_all({path: wanted})


def send_order(site: Site, unit: Unit) -> None:
    """Send any lockdown or release that it lacks. Nothing but a release ends a lockdown."""

    def send() -> None:
        record, locked_down = site.units.of(unit), unit.description["lockdown"]
        if record.ordered > record.obeyed or (record.lockdown and not locked_down):
            unit.request("lockdown" if record.lockdown else "release", data=by(record.ordered_by))
            unit.description["lockdown"] = bool(record.lockdown)
            site.doors.note_obeyed(record)
        elif locked_down and not record.lockdown:
            site.doors.adopt_lockdown(record)

    if "lockdown" in unit.description:  # 0.1.0 has none, and nor has the link alone
        unit.patiently(send)


def by(who: str) -> bytes:
    """Who asks, as a unit logs it."""
    return who.encode()[:BY_LIMIT].decode(errors="ignore").encode()


class Attendant:
    """Watches the site, and sends a unit each change at once, whatever else is using the link."""

    def __init__(self, site: Site, unit: Unit) -> None:
        self._unit = unit
        self._seen = self._state(site)
        self.retry_at = float("inf")

    def _state(self, site: Site) -> object:
        record = site.units.with_hardware(self._unit.hardware)
        return site.database.revision(), record and record.doubted

    def has_work(self, site: Site) -> bool:
        return self._state(site) != self._seen

    def attend(self, site: Site, anyway: bool = False) -> bool:
        """Never waits for a visit to end. Says whether the site had changed."""
        state, seen, unit = self._state(site), self._seen, self._unit
        if anyway or state != seen or time.monotonic() >= self.retry_at:
            self._seen, self.retry_at = state, float("inf")
            try:
                record = site.units.of(unit)
                if record.ordered > record.obeyed:  # before the comparison, which is slower
                    with suppress(RefusedError), unit.turns.take(urgent=True):
                        send_order(site, unit)
                if site.doors.compare(record).access:
                    with unit.turns.take(urgent=True):
                        send_access(site, unit)
            except VoxlatchError as error:  # the site goes on saying that the unit lacks it
                busy = isinstance(error, RefusedError) and error.reason == "busy"
                self.retry_at = time.monotonic() + (2 * ASK_AGAIN_S if busy else _RETRY_S)
        return state != seen


@contextmanager
def attending(site: Site, unit: Unit) -> Iterator[None]:
    """For whatever holds a port for long, since nobody else can reach that unit meanwhile."""
    if unit.attended:
        yield
        return
    attendant, ended = Attendant(site, unit), threading.Event()

    def run() -> None:
        own = None
        while not ended.wait(WATCH_S):
            with suppress(VoxlatchError):  # the site is busy
                own = own or Site(site.folder)
                attendant.attend(own)
        if own:
            own.close()

    thread = threading.Thread(target=run, daemon=True)
    unit.attended = True
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        unit.attended = False
