"""Makes a unit match its site, and collects its log."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from voxlatch_unit.storage import pairing, voices

from ..errors import BadTakesError, VoxlatchError
from ..link import Unit, staging
from ..link.reaching import note_port
from ..link.unit import digest
from ..site import Site, doors
from ..speech import model_file
from . import capacity, contents, heap, news
from .access import attending, send_access
from .collecting import collect_counts, collect_log

__all__ = [
    "Advance",
    "Sync",
    "Synced",
    "UnitFullError",
    "attending",
    "collect_log",
    "sync",
    "with_warnings",
]

Advance = Callable[[int, int], None]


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
    return Sync(site, unit, force, advance).run()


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
        self._site, self._unit, self._force, self._advance = site, unit, force, advance
        unit.restart_if_due()  # to end any change that an earlier command left undone
        self.synced = Synced(site.units.of(unit).name, 0, [], [], 0)
        self.model = model_file(site.config.method())

    def run(self, tell_news: bool = True) -> Synced:
        with attending(self._site, self._unit):
            self.keep_out()
            return self.finish(tell_news)

    def keep_out(self) -> None:
        """Send lockdowns, removals, suspensions and new codes, before anything that could fail."""
        self._send_access()
        staging.discard(self._unit)
        self._held = self._unit.digests(("settings", "model"), contents.FOLDERS)
        own = {voices.path_of(c.id) for c in self._occupancy.admitted if c.parts}
        self._remove(p for p in self._held if p.startswith("voices/") and p not in own)

    def finish(self, tell_news: bool = True) -> Synced:
        """Send all else. Raises UnitFullError, at the very end, if anybody is left out.

        Without `tell_news`, the log's alarms are left for the next sync to tell.
        """
        site, unit, synced = self._site, self._unit, self.synced
        unit.check_firmware()
        try:
            self.collect()
            self._set_date()
        finally:  # a wrong date or a damaged log must not stop an old key being replaced
            self._change_key()
        unsuited = self._build_references()
        self._send_access()  # that was slow, and the site may have changed
        record, customers = site.units.of(unit), self._occupancy.admitted
        self._send_files()
        unit.restart_if_due()
        self._set_date()  # a unit with no clock forgets it at a restart
        collect_counts(site, unit)

        synced.customers = len(customers)
        synced.warnings += [*unsuited.values(), *news.of_unit(site, unit, record, customers)]
        synced.warnings += heap.warnings(unit, record.name)
        with site.database.transaction():
            site.doors.note_files(record, (c.id for c in customers), self._revision)
            site.doors.note_refusals(record, doors.UNSUITED, unsuited)
        if tell_news:
            newest, events = (
                site.log.newest(),
                site.log.events(unit=record, after=record.log_reported),
            )
            site.doors.note(record, log_reported=newest)
            synced.warnings += news.of_log(site, events)
        if self._occupancy.left_out:
            raise UnitFullError(capacity.shortage(site, record, self._occupancy), synced)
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

    def _build_references(self) -> dict[int, str]:
        """Slow after a change of model. Gives a warning for each whose own cannot be built."""
        site, record, warnings = self._site, self._site.units.of(self._unit), {}
        work = [
            (build, customer.id)
            for part, build in (
                ("phrase", site.voices.reference),
                ("digits", site.digits.digit_file),
            )
            for customer in contents.holding(site, record, self._occupancy.admitted, part)
        ]
        for done, (build, customer) in enumerate(work):
            self._advance(done, len(work))
            try:
                build(customer)
            except BadTakesError as error:
                if site.customers.with_id(customer):
                    warnings[customer] = str(error)
        return warnings

    def _send_access(self) -> None:
        access, synced = send_access(self._site, self._unit, self._force), self.synced
        self._revision, self._occupancy = access.revision, access.occupancy
        synced.sent += [path for path in access.sent if path not in synced.sent]
        synced.warnings += [said for said in access.warnings if said not in synced.warnings]

    def _change_key(self) -> None:
        if not self._site.keys.is_current(self._unit.label):
            self._site.units.note_next_label(self._unit.hardware, self._unit.stage_key())
            staging.switch(self._unit, [pairing.PATH])
            note_port(self._site, self._unit)

    def _send_files(self) -> None:
        wanted = self._wanted()
        self._remove(path for path in self._held if path not in wanted)  # first, to make room
        differing = self._differing(wanted)
        heap.check(self._unit, self.synced.unit, differing)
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
        site, customers = self._site, self._occupancy.admitted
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
        needed = (
            sum(capacity.blocks(len(data)) for data in files.values()) + capacity.WORKING_BLOCKS
        )
        free = self._unit.request("describe")["flash_free"] // capacity.BLOCK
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
