"""Makes a unit match its site, and collects its log."""

import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from voxlatch_unit.storage import journal, pairing, records, roster, timetable, voices

from .. import advice, times
from ..errors import BadTakesError, VoxlatchError
from ..link import RefusedError, Unit, staging
from ..link.unit import digest
from ..site import Customer, Site, UnitRecord
from ..site.log import LOST, Event
from ..speech import model_file
from ..text import count, some
from . import contents, room
from .contents import History

Advance = Callable[[int, int], None]
_ALARMS = ("duress", "forced", "propped", "tamper", "crash", LOST)


@dataclass
class Synced:
    unit: str
    customers: int
    sent: list[str]
    removed: list[str]
    events: int
    warnings: list[str] = field(default_factory=list)


class UnitFullError(VoxlatchError):
    """The sync did all else, but some customers did not fit."""

    def __init__(self, message: str, synced: Synced) -> None:
        super().__init__(message)
        self.synced = synced


def sync(
    site: Site, unit: Unit, force: bool = False, advance: Advance = lambda done, total: None
) -> Synced:
    """Send what differs. `force` goes on even if the site is older than the unit."""
    steps = Sync(site, unit, force, advance)
    steps.keep_out()
    return steps.finish()


def with_warnings(work: Callable[[], Synced], warn: Callable[[str], None]) -> Synced:
    """Do a sync or an install, and then tell its warnings, even if somebody was left out."""
    warnings: list[str] = []
    try:
        synced = work()
        warnings = synced.warnings
    except UnitFullError as error:
        warnings = error.synced.warnings
        raise
    finally:
        for warning in warnings:
            warn(warning)
    return synced


class Sync:
    """A sync in steps, so that an update can go between them."""

    def __init__(
        self, site: Site, unit: Unit, force: bool = False, advance: Advance = lambda *_: None
    ) -> None:
        self._site, self._unit, self._advance = site, unit, advance
        unit.restart_if_due()  # to end any change that an earlier command left undone
        self._history = History.unpack(unit.read(contents.HISTORY))
        self._roster = unit.read(roster.PATH)
        warnings = _check_history(site, self._history, self._roster, force)
        self.synced = Synced(site.units.of(unit).name, 0, [], [], 0, warnings)
        self.model = model_file(site.config.method())

    def keep_out(self) -> None:
        """Send removals, suspensions and new codes, before anything that could fail.

        This needs only the update protocol, so it works whatever the state of the firmware.
        """
        self._send_roster()
        staging.discard(self._unit)
        self._held = self._unit.digests(("settings", "model"), contents.FOLDERS)
        own = {voices.path_of(c.id) for c in self._room.admitted if c.has_phrase}
        own |= {voices.digits_path_of(c.id) for c in self._room.admitted if c.has_digits}
        self._remove(p for p in self._held if p.startswith("voices/") and p not in own)

    def finish(self) -> Synced:
        """Send all else. Raises UnitFullError, at the very end, if anybody is left out."""
        site, unit, synced = self._site, self._unit, self.synced
        unit.check_firmware()
        try:
            self.collect()
            self._set_date()
        finally:  # a wrong date or a damaged log must not stop an old key being replaced
            self._change_key()
        synced.warnings += self._build_references()
        self._send_roster()  # that was slow, and the site may have changed
        record, customers = site.units.of(unit), self._room.admitted
        software = contents.software(site)
        self._send_files()
        unit.restart_if_due()
        self._set_date()  # a unit with no clock forgets it at a restart

        news = _news(site, site.log.events(unit=record, after=record.log_reported))
        site.units.end_sync(record, customers, self._revision, software, site.log.newest())
        synced.customers = len(customers)
        synced.warnings += _warnings(site, unit, record, customers) + news
        if self._room.left_out:
            raise UnitFullError(room.shortage(site, record, self._room), synced)
        return synced

    def collect(self) -> None:
        self.synced.events += len(collect_log(self._site, self._unit))

    def stage_model(self) -> dict[str, bytes]:
        """Stage what must change with the firmware, if there is room, and give it."""
        if not self._unit.private:
            return {}  # references wait for the new key
        self._build_references()
        differing = self._differing(self._wanted())
        files = _with_model(differing) | {p: differing[p] for p in differing if p == "settings"}
        return files if self._stage(files) else {}

    def note_sent(self, files: dict[str, bytes]) -> None:
        self._held |= {path: digest(data) for path, data in files.items()}
        self.synced.sent += [path for path in files if path not in self.synced.sent]

    def _build_references(self) -> list[str]:
        """Slow after a change of model. Gives a warning for each that cannot be built."""
        site, record, warnings = self._site, self._site.units.of(self._unit), []
        work = [
            (build, customer.id)
            for part, build in (("phrase", site.voices.reference), ("digits", site.digits.book))
            for customer in contents.holding(site, record, self._room.admitted, part)
        ]
        for done, (build, customer) in enumerate(work):
            self._advance(done, len(work))
            try:
                build(customer)
            except BadTakesError as error:
                warnings.append(str(error))
        return warnings

    def _send_roster(self) -> None:
        site, unit = self._site, self._unit
        with site.database.transaction():  # one state of the site, whatever other commands do
            self._revision, token = site.database.revision()
            self._room = room.of(site, site.units.of(unit), contents.roster_ids(self._roster))
            history = History(token, site.customers.removed()[-contents.REMOVALS_KEPT :])
            site.units.begin_sync(site.units.of(unit), self._room.admitted)
            record, admitted = site.units.of(unit), self._room.admitted
            wanted = contents.roster_file(site, record, admitted, unit.tag_key)
            hours = contents.timetable_file(site, record, admitted)
        try:
            if history != self._history:  # first, or an old backup could overwrite the roster
                unit.write_all({contents.HISTORY: history.pack()})
                self._history = history
        finally:
            # Under a key that was sent in the clear, a roster reveals the codes. So such a unit
            # gets one only if it has an older one, which may admit somebody who was removed.
            worth_sending = wanted != self._roster and (unit.private or self._roster)
            if self._reads(roster.PATH) and worth_sending:
                self._replace(roster.PATH, wanted)
                self._note_roster(wanted)
            if self._reads(timetable.PATH) and unit.differing({timetable.PATH: hours}):
                self._replace(timetable.PATH, hours)
                self.synced.sent.append(timetable.PATH)

    def _reads(self, kind: str) -> bool:
        versions = self._unit.description.get("records", {"roster": 1})  # 0.1.0 does not say
        return versions.get(kind) == records.VERSIONS[kind]

    def _replace(self, path: str, wanted: bytes) -> None:
        try:
            self._unit.write_all({path: wanted})
        except RefusedError:
            self._unit.request("remove", path=path)  # admit nobody, rather than the wrong people
            self._unit.write_all({path: wanted})

    def _note_roster(self, file: bytes) -> None:
        self._roster = file
        if roster.PATH not in self.synced.sent:
            self.synced.sent.append(roster.PATH)

    def _change_key(self) -> None:
        if not self._site.keys.is_current(self._unit.label):
            self._unit.stage_key()
            staging.switch(self._unit, [pairing.PATH])

    def _send_files(self) -> None:
        wanted = self._wanted()
        self._remove(path for path in self._held if path not in wanted)  # first, to make room
        differing = self._differing(wanted)
        together = _with_model(differing) if "model" in self._held else {}
        self._write({path: data for path, data in differing.items() if path not in together})
        if not together:
            return
        if self._stage(together):
            staging.switch(self._unit, together)
            self.note_sent(together)
        else:
            self._write(together)
            self.synced.warnings.append(
                f"{self.synced.unit} had no room for two models, so it refused people meanwhile."
            )

    def _wanted(self) -> dict[str, bytes]:
        """What the unit should hold, after its new fingerprints have been collected."""
        site, customers = self._site, self._room.admitted
        record = site.units.of(self._unit)
        wanted = contents.wanted_files(site, record, customers)
        staying = wanted.keys() - self._differing(wanted)
        for customer in customers:
            if (path := voices.path_of(customer.id)) in self._held and path not in staying:
                site.fingerprints.add(customer.id, contents.fingerprints_in(self._unit.read(path)))
        return contents.wanted_files(site, record, customers)

    def _differing(self, files: dict[str, bytes]) -> dict[str, bytes]:
        """New files go last: the others may have to shrink to make room for them."""
        paths = sorted(
            files, key=lambda path: path.startswith("voices/") and path not in self._held
        )
        return {path: files[path] for path in paths if self._held.get(path) != digest(files[path])}

    def _stage(self, files: dict[str, bytes]) -> bool:
        """Stage the files, unless that would leave the unit no room to count a try."""
        needed = sum(room.blocks(len(data)) for data in files.values()) + room.WORKING_BLOCKS
        free = self._unit.request("describe")["flash_free"] // room.BLOCK
        return needed <= free and staging.stage(self._unit, files, self._advance)

    def _write(self, files: dict[str, bytes]) -> None:
        self._unit.write_all(files, self._advance)
        self.note_sent(files)

    def _remove(self, paths: Iterable[str]) -> None:
        for path in list(paths):
            self._unit.request("remove", path=path)
            del self._held[path]
            self.synced.removed.append(path)

    def _set_date(self) -> None:
        self._unit.request("set-date", date=int(time.time()))


def _with_model(differing: dict[str, bytes]) -> dict[str, bytes]:
    """A new model, if there is one, and the references that are made for it."""
    if "model" not in differing:
        return {}
    return {path: data for path, data in differing.items() if path.startswith(("model", "voices/"))}


def _check_history(site: Site, history: History | None, held: bytes, force: bool) -> list[str]:
    """Refuse a unit that a newer copy of this site has synced. If forced, say what that cost."""
    if history and site.database.has_revision(history.token):
        return []
    names = {customer.id: customer.name for customer in site.customers.all()}
    strangers = contents.roster_ids(held) - {*names, *site.customers.removed()}
    if not history and not strangers:
        return []
    removed = history.removed if history else []
    erased = ", ".join(names[customer] for customer in removed if customer in names)
    if not force:
        effects = [f"drop {count(len(strangers), 'customer')} enrolled since"] if strangers else []
        effects += [f"erase those removed since ({erased})"] if erased else []
        raise VoxlatchError(
            "A newer copy of this site last synced the unit: restore the latest backup, or run "
            f"`host sync --force` to {', '.join(effects)}{' and ' if effects else ''}"
            "go back to this copy's codes, suspensions and settings."
        )
    site.customers.remove(removed)
    return [f"Erased from the site, as removed since its backup: {erased}."] if erased else []


def collect_log(site: Site, unit: Unit) -> list[Event]:
    """Store the entries that the site has not seen, and give them."""
    record = site.units.of(unit)
    position = record.log_position
    page = unit.read_log(position)
    if page["end"] < position:  # the unit's log has begun again
        position = 0
        page = unit.read_log(position)
    entries = journal.unpack(page["data"])
    while page["next"] < page["end"]:
        page = unit.read_log(page["next"])
        entries += journal.unpack(page["data"])
    if not entries:
        site.units.note_collected(record)
        return []
    if any(
        entry["format"] > journal.FORMAT or entry["event"] >= len(journal.EVENTS)
        for entry in entries
    ):
        raise contents.newer_flash_error()

    now = int(time.time())
    readable: list[dict[str, Any]] = []
    for entry in entries:
        if not entry["date"] and entry["boot"] == page["boot"]:
            entry["date"] = now - (page["uptime"] - entry["uptime"])
        if entry["sequence"] > position:
            readable.append(_gap_before(entry, entry["sequence"] - position))
        position = entry["sequence"] + 1
        event, reason = journal.EVENTS[entry["event"]], entry["reason"]
        if entry["score"] != journal.CONTINUED:
            readable.append(entry | {"event": event, "reason": reason})
        elif readable and readable[-1]["event"] == event:
            readable[-1]["reason"] += reason
    for entry in readable:  # only now, as a character may have been split between two entries
        entry["reason"] = entry["reason"].decode(errors="replace")
    events = site.log.add(record, readable, now, page["next"])
    site.units.note_collected(record)
    return events


def _gap_before(entry: dict[str, Any], missing: int) -> dict[str, Any]:
    reason = count(missing, "event").encode()
    return entry | {
        "event": LOST,
        "customer": 0,
        "score": None,
        "threshold": None,
        "reason": reason,
    }


def _warnings(site: Site, unit: Unit, record: UnitRecord, customers: list[Customer]) -> list[str]:
    warnings = []
    with_hours = {g for g, text in site.groups.hours_at(record).items() if text != times.ALWAYS}
    dated = [
        c.name
        for c in customers
        if c.first_day or c.last_day or c.visiting or c.group in with_hours
    ]
    if dated and not unit.description["has_clock"]:
        warnings.append(
            f"{record.name} has no clock, so from any restart until the next sync it refuses "
            f"those with hours or dates ({some(dated)}): fit a DS3231."
        )
    if cramped := contents.with_few_fingerprints(site, record, customers):
        warnings.append(
            f"{record.name} is so full that it remembers under eight tries of {some(cramped)}, "
            "and older recordings would pass: admit fewer there, or enrol shorter phrases."
        )
    for part in sorted(site.config.asks(record)):
        if lacking := [c.name for c in customers if c.has_voice and part not in c.parts]:
            warnings.append(
                f"{record.name} refuses those who have enrolled no {part} ({', '.join(lacking)}): "
                "run `host enroll NAME` there for each."
            )
    if unit.description["lockdown"]:
        warnings.append(f"{record.name} is in lockdown, and admits nobody until `host release`.")
    sends_cards = record.kind == "door" and site.config.values(record)["output"] != "relay"
    if sends_cards and (cardless := [c.name for c in customers if c.card is None]):
        warnings.append(
            f"{record.name} refuses those with no card number ({some(cardless)}): "
            "give them one with `host change NAME --card N`."
        )
    return warnings


def _news(site: Site, events: list[Event]) -> list[str]:
    """Warnings about the entries that need the owner's attention."""
    news = [
        f"{name} failed twenty tries in a row and is locked out: see `host change NAME --resume`."
        for name in sorted(
            {e.name for e in events if "locked-out" in (e.event, e.reason) and e.name}
        )
    ]
    replays = Counter(e.name for e in events if (e.event, e.reason) == ("refused", "replay"))
    if replays:
        unchanged = site.log.replays(
            datetime.fromtimestamp(0, UTC)
        )  # who has had no new code since
        news += [advice.on_replays(name, replays[name]) for name in unchanged if name in replays]
    if late := [event for event in events if event.after_removal]:
        let_in = sum(event.event == "accepted" for event in late)
        who = some({event.name or "somebody whose name is erased" for event in late})
        news.append(
            f"The code of {who} was used after their removal, and accepted "
            f"{count(let_in, 'time')}: see `host log --after-removal`."
        )
    if alarms := Counter(event.event for event in events if event.event in _ALARMS):
        listed = ", ".join(f"{name} ({number})" for name, number in alarms.items())
        news.append(f"The log has new alarms, which `host log` shows: {listed}.")
    return news
