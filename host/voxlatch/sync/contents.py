"""What a unit's flash should hold, and what can be read back from it."""

import hashlib
import io
import json
import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

from voxlatch_unit.mac import Mac
from voxlatch_unit.settings import DEFAULTS
from voxlatch_unit.storage import fingerprints, migrate, records, roster, timetable, voices

from .. import times
from ..errors import BadTakesError, VoxlatchError
from ..site import Customer, Site, UnitRecord
from ..speech import model_file
from . import room

FOLDERS = ("prompts", "voices")

Schedules = dict[str | None, list[times.Span]]  # by group


def roster_entries(
    site: Site, unit: UnitRecord, customers: list[Customer], key: bytes
) -> list[roster.Entry]:
    tags, zone, schedules = Mac(key), site.config.zone(), _schedules(site, unit)
    return [entry for customer in customers for entry in _entries(customer, tags, zone, schedules)]


def roster_file(site: Site, unit: UnitRecord, customers: list[Customer], key: bytes) -> bytes:
    entries = roster_entries(site, unit, customers, key)
    return records.seal("roster", *(entry.pack() for entry in entries))


def timetable_file(site: Site, unit: UnitRecord, customers: list[Customer]) -> bytes:
    zone, schedules = site.config.zone(), _schedules(site, unit)
    numbers = {group: number for number, group in enumerate(schedules, 1)}
    spans = [(numbers[group], *span) for group in schedules for span in schedules[group]]
    if unit.kind == "door":
        unlocked = times.parse_hours(site.config.values(unit)["unlocked"])
        spans += [(timetable.UNLOCKED, *span) for span in unlocked]
    terms = [
        (c.id, _midnight(c.first_day, zone) // 60, numbers.get(c.group, timetable.ANY_TIME))
        for c in customers
        if _has_terms(c, schedules)
    ]
    holidays = [((day - date(1970, 1, 1)).days,) for day in site.groups.holidays()]
    tables: list[list] = [times.periods(zone) if spans else [], holidays, spans, terms]
    rows = (
        struct.pack(form, *row)
        for form, table in zip(timetable.ROWS, tables, strict=True)
        for row in table
    )
    return records.seal(timetable.PATH, struct.pack(timetable.COUNTS, *map(len, tables)), *rows)


def _schedules(site: Site, unit: UnitRecord) -> Schedules:
    """A group that is always admitted has no schedule, and so needs no clock."""
    hours = site.groups.hours_at(unit)
    return {group: times.parse_hours(text) for group, text in hours.items() if text != times.ALWAYS}


def _has_terms(customer: Customer, schedules: Schedules) -> bool:
    return bool(customer.first_day) or customer.group in schedules


def _midnight(day: date | None, zone: times.Zone) -> int:
    return int(times.midnight(day, zone).timestamp()) if day else 0


def wanted_files(site: Site, unit: UnitRecord, customers: list[Customer]) -> dict[str, bytes]:
    """All but the roster, the timetable and the history, in the order to send them."""
    values = site.config.values(unit)
    settings = {name: values[name] for name in DEFAULTS}
    settings |= {"kind": unit.kind, "pins": site.config.pins(unit.kind, unit)}
    files = {
        "settings": records.seal("settings", json.dumps(settings, sort_keys=True).encode()),
        "model": model_file(site.config.method()),
    }
    files |= {f"prompts/{name}": sound for name, sound in site.config.prompts(unit).items()}
    references = _reference_records(site, unit, customers)
    for customer, share in _shares(site, unit, customers, references).items():
        heard = site.fingerprints.for_unit(customer, share)
        references[customer] += b"".join(heard) + fingerprints.trailer(len(heard), share)
    files |= {voices.path_of(customer): file for customer, file in references.items()}
    for person in holding(site, unit, customers, "digits"):
        with suppress(BadTakesError):
            files[voices.digits_path_of(person.id)] = digits_record(site, person)
    return files


def holding(site: Site, unit: UnitRecord, customers: list[Customer], part: str) -> list[Customer]:
    """Those who have enrolled that part of a challenge, if the unit asks for it."""
    return [c for c in customers if part in c.parts] if part in site.config.asks(unit) else []


def _reference_records(site: Site, unit: UnitRecord, customers: list[Customer]) -> dict[int, bytes]:
    found = {}
    for customer in holding(site, unit, customers, "phrase"):
        with suppress(BadTakesError):  # the sync must go on, as it may carry a removal
            found[customer.id] = reference_record(site, customer)
    return found


def _shares(
    site: Site, unit: UnitRecord, customers: list[Customer], references: dict[int, bytes]
) -> dict[int, int]:
    if not site.config.values(unit)["replay_guard"]:
        return {}
    sizes = {customer: len(file) for customer, file in references.items()}
    return room.for_fingerprints(site, unit, sizes, len(holding(site, unit, customers, "digits")))


def with_few_fingerprints(site: Site, unit: UnitRecord, customers: list[Customer]) -> list[str]:
    """The names of the customers for whom the unit has room for few fingerprints."""
    shares = _shares(site, unit, customers, _reference_records(site, unit, customers))
    return [c.name for c in customers if c.id in shares and shares[c.id] < room.FEW_FINGERPRINTS]


def fingerprints_in(voice_file: bytes) -> list[bytes]:
    file = io.BytesIO(voice_file)
    return [file.read(fingerprints.SIZE) for _ in range(fingerprints.seek_first(file)[0])]


def reference_record(site: Site, customer: Customer) -> bytes:
    enrolment = hashlib.sha256(customer.enrolment + site.voices.model()).digest()
    reference = site.voices.reference(customer.id)
    return records.seal("reference", enrolment[: voices.ENROLMENT_SIZE], reference)


def digits_record(site: Site, customer: Customer) -> bytes:
    """Digit templates never adapt, so their enrolment needs no id."""
    return records.seal("reference", bytes(voices.ENROLMENT_SIZE), site.digits.book(customer.id))


def _entries(
    customer: Customer, tags: Mac, zone: times.Zone, schedules: Schedules
) -> Iterator[roster.Entry]:
    """One for their own code, and one for a visitor's code or an invitation."""
    ends = _midnight(customer.last_day + timedelta(days=1), zone) if customer.last_day else 0
    card = roster.NO_CARD if customer.card is None else customer.card
    flags = roster.SUSPENDED * customer.suspended | roster.VISITOR * customer.visitor
    flags |= roster.HAS_TERMS * _has_terms(customer, schedules)
    if customer.enrolled:
        duress = roster.tag(tags, customer.duress_code) if customer.duress_code else roster.NO_TAG
        code = roster.tag(tags, customer.code)
        yield roster.Entry(code, duress, customer.id, ends, card, customer.pardons, flags)
    if customer.visitor_code and (customer.visiting or customer.invited):
        flags |= roster.INVITED * customer.visitor_enrols
        ends = min(ends or customer.visitor_ends, customer.visitor_ends)
        flags |= customer.visitor_uses << roster.USES_SHIFT
        code = roster.tag(tags, customer.visitor_code)
        yield roster.Entry(code, roster.NO_TAG, customer.id, ends, card, customer.pardons, flags)


def roster_ids(file: bytes) -> set[int]:
    return {entry.customer for entry in roster.entries(memoryview(body("roster", file) or b""))}


def body(kind: str, file: bytes) -> bytes | None:
    """None if the file is missing or damaged."""
    try:
        return bytes(migrate.upgraded(kind, file))
    except records.RecordError as error:
        if error.args[0] == "newer-format":
            raise newer_flash_error() from error
        return None


def newer_flash_error() -> VoxlatchError:
    return VoxlatchError("The unit's flash has a newer format than this reads: update Voxlatch.")
