"""What the owner should know after a sync."""

from collections import Counter
from datetime import UTC, datetime

from .. import advice, times
from ..link import Unit
from ..site import Customer, Site, UnitRecord
from ..site.log import LOST, SILENT, Event
from ..text import count, some
from . import contents

_ALARMS = ("duress", "forced", "propped", "tamper", "crash", LOST, SILENT)


def of_unit(site: Site, unit: Unit, record: UnitRecord, customers: list[Customer]) -> list[str]:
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
    for part in sorted(site.config.needs(record)):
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


def of_log(site: Site, events: list[Event]) -> list[str]:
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
