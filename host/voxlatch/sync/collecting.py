"""Brings a unit's log and its counts to the site."""

import json
import time
from collections.abc import Callable
from typing import Any

from voxlatch_unit.storage import journal, limits, records

from ..link import Unit
from ..site import Site, doors
from ..site.log import LOST, Event
from ..text import count
from . import contents


def collect_log(
    site: Site, unit: Unit, between_pages: Callable[[], None] = lambda: None
) -> list[Event]:
    """Store the entries that the site has not seen, and give them."""
    record = site.units.of(unit)
    position = record.log_position
    page = unit.read_log(position)
    if page["end"] < position:  # the unit's log has begun again
        position = 0
        page = unit.read_log(position)
    entries = journal.unpack(page["data"])
    while page["next"] < page["end"]:
        between_pages()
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
    with site.database.transaction():
        if site.units.of(unit).log_position != record.log_position:
            return []  # another thread was first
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


def _counts(unit: Unit, path: str) -> bytes:
    try:
        return bytes(records.unseal(path, unit.read(path)))
    except records.RecordError:  # there are none yet, or none that can be read
        return b""


def collect_counts(site: Site, unit: Unit) -> None:
    """Note who is locked out there, and whose code is used up."""
    failures, uses = _counts(unit, "tries"), _counts(unit, "uses")
    failed, used = json.loads(failures)[-1] if failures else {}, json.loads(uses or b"{}")
    with site.database.transaction():
        record = site.units.of(unit)
        customers = site.units.customers(record) if failed or used else []
        entries = contents.roster_entries(site, record, customers, unit.tag_key)
        locked_out = {
            e.customer for e in entries if failed.get(e.account(), 0) >= limits.SUSPEND_AFTER
        }
        used_up = {e.customer for e in entries if e.used_up(used.get(e.code_tag.hex(), 0))}
        site.doors.note_refusals(record, doors.LOCKED_OUT, locked_out)
        site.doors.note_refusals(record, doors.USED_UP, used_up)
