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
from voxlatch_unit.storage import fingerprints, records, roster, timetable, voices

from .. import times
from ..errors import BadTakesError, VoxlatchError
from ..site import Customer, Site, UnitRecord
from ..speech import model_file
from . import capacity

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
    challenge = capacity.challenge(site, unit, customers)
    settings = {name: values[name] for name in DEFAULTS} | {"challenge": challenge}
    settings |= {"kind": unit.kind, "pins": site.config.pins(unit.kind, unit)}
    files = {
        "settings": records.seal("settings", json.dumps(settings, sort_keys=True).encode()),
        "model": model_file(site.config.method()),
    }
    files |= {f"prompts/{n}": sound for n, sound in site.config.prompts(unit, challenge).items()}
    built = _built(site, unit, customers)
    shares = _shares(site, unit, customers, built)
    for customer in filter(lambda customer: customer.id in built, customers):
        parts, share = built[customer.id], shares[customer.id]
        file = b"".join(
            _record(site, customer, part, data, part in share.adapting)
            for part, data in parts.items()
        )
        if values["replay_guard"] and "phrase" in parts:
            heard = site.fingerprints.for_unit(customer.id, share.fingerprints)
            file += b"".join(heard) + fingerprints.trailer(len(heard), share.fingerprints)
        files[voices.path_of(customer.id)] = file
    return files


def holding(site: Site, unit: UnitRecord, customers: list[Customer], part: str) -> list[Customer]:
    """Those who have enrolled that part of a challenge, if the unit asks for it."""
    return [c for c in customers if part in c.parts] if part in site.config.asks(unit) else []


def _built(site: Site, unit: UnitRecord, customers: list[Customer]) -> dict[int, dict[str, bytes]]:
    """By customer and part, in a file's order. Whose digits cannot be built gets no phrase."""
    builders, asked = (
        {"digits": site.digits.digit_file, "phrase": site.voices.reference},
        site.config.asks(unit),
    )
    found = {}
    for customer in customers:
        if parts := [part for part in builders if part in asked & customer.parts]:
            with suppress(BadTakesError):  # the sync must go on, as it may carry a removal
                found[customer.id] = {part: builders[part](customer.id) for part in parts}
    return found


def _shares(
    site: Site, unit: UnitRecord, customers: list[Customer], built: dict[int, dict[str, bytes]]
) -> dict[int, capacity.Share]:
    sizes = {c: {part: len(data) for part, data in parts.items()} for c, parts in built.items()}
    return capacity.shares(site, unit, customers, sizes)


def with_few_fingerprints(site: Site, unit: UnitRecord, customers: list[Customer]) -> list[str]:
    """The names of those with nothing but few fingerprints against a recording of them."""
    if not site.config.values(unit)["replay_guard"]:
        return []
    built = _built(site, unit, customers)
    shares = _shares(site, unit, customers, built)
    few = {
        c
        for c in built
        if "digits" not in built[c] and shares[c].fingerprints < capacity.FEW_FINGERPRINTS
    }
    return [customer.name for customer in customers if customer.id in few]


def fingerprints_in(voice_file: bytes) -> list[bytes]:
    file = io.BytesIO(voice_file)
    return [file.read(fingerprints.SIZE) for _ in range(fingerprints.seek_first(file)[0])]


def _record(site: Site, customer: Customer, part: str, data: bytes, adapts: bool) -> bytes:
    """A new id ends what a unit has learnt. A reference's stays when only its threshold changes."""
    source = data if part == "digits" else site.voices.model()
    enrolment = hashlib.sha256(customer.enrolment + source).digest()[: voices.ENROLMENT_SIZE]
    return records.seal(
        "reference", enrolment if adapts else voices.FIXED + part[:1].encode(), data
    )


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
        return bytes(records.unseal(kind, file))
    except records.RecordError as error:
        if error.args[0] == "newer-format":
            raise newer_flash_error() from error
        return None


def newer_flash_error() -> VoxlatchError:
    return VoxlatchError("The unit's flash has a newer format than this reads: update Voxlatch.")
