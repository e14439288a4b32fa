from dataclasses import asdict
from typing import TYPE_CHECKING

import typer

from voxlatch_unit import VERSION
from voxlatch_unit.storage import flash

from .. import times
from ..text import count
from .common import Json, Port, SiteFolder, emit, open_site

if TYPE_CHECKING:
    from ..link import Unit
    from ..site import Site, UnitRecord


def status(port: Port = None, site: SiteFolder = None, json: Json = False) -> None:
    """Show the state of the site, and test a unit.

    Says which units are behind, out of reach or in lockdown, whether a backup is due, whose voice
    was replayed, and who is often refused. Then tests the unit at --port, or the one Pico attached,
    and exits with 1 if that finds a fault or an alarm.

    \b
    Examples:
      host status
      host status --port /dev/ttyACM0
    """
    from ..link import connect, ports

    with open_site() as store:
        _show_site(store)
        if port or ports.attached():
            with connect(store, port) as unit:
                if not _self_test(store.units.of(unit).name, unit):
                    raise typer.Exit(1)


def _show_site(site: "Site") -> None:
    from .. import advice
    from ..site import backup

    folder, customers = site.database.path.parent, len(site.customers.all())
    zone = site.config.zone()
    narrowband = advice.narrowband(site)
    due, last = backup.is_due(site), times.shown(backup.last_time(site), zone)
    everybody = site.customers.all()
    to_add = advice.on_phrase_only(site, everybody)
    phrase_only = [customer.name for customer in everybody if customer.phrase_only]
    emit(
        {"site": str(folder), "version": VERSION, "customers": customers}
        | {"backup_due": due, "last_backup": last, "narrowband": narrowband}
        | {"phrase_only": phrase_only},
        f"Site {folder}: {count(customers, 'customer')}. Voxlatch {VERSION}.\n"
        f"Last backup: {last or 'never'}."
        + (" A backup is due: run `host backup FILE`." if due else "")
        + (f"\n{advice.on_narrowband(narrowband)}" if narrowband else "")
        + (f"\n{to_add}" if to_add else ""),
    )
    for unit in site.units.all():
        _show_unit(site, unit)
    for name, replays in advice.replayed(site).items():
        said = advice.on_replays(name, replays)
        emit({"replayed": name, "times": replays, "advice": said}, said)
    for person in advice.often_refused(site):
        emit(
            {"often_refused": person.name} | asdict(person),
            f"{person.name} was refused in {person.refused} of {person.tries} tries in "
            f"{advice.DAYS} days. {person.advice}",
        )


def _show_unit(site: "Site", unit: "UnitRecord") -> None:
    from ..sync import capacity
    from ..sync.delivery import silence

    zone, lacks, silent = site.config.zone(), site.doors.compare(unit), silence(site, unit)
    behind, synced = site.doors.is_behind(unit), times.shown(unit.synced_time, zone)
    left = capacity.expected(site, unit)
    space = f"room for {count(left.voices, 'more voice')}"
    if left.left_out:
        space = f"NO ROOM for {len(left.left_out)} of them"
    state = "BEHIND" if behind else "no change waits for it" if silent else "up to date"
    lines = [
        f"  {unit.name} ({unit.kind}): {count(len(lacks.wanted), 'customer')}, {space}, "
        f"synced {synced or 'never'}, {state}"
    ]
    heard = times.shown(unit.collected_time, zone)
    if silent:
        lines.append(f"OUT OF REACH. Last heard from: {heard or 'never'}. {silent}")
    elif unit.signal:
        lines.append(f"On Wi-Fi, with a signal of {unit.signal} dBm. Last heard from: {heard}.")
    if unit.lockdown and not lacks.order:
        lines.append("IN LOCKDOWN: it admits nobody until `host release`.")
    lines += site.doors.late_orders([unit]).values()
    if behind:
        lines.append(f"{site.doors.lacking(lacks)} It needs `host sync`, or `host serve`.")
    emit(
        {"unit": unit.name, "kind": unit.kind, "customers": len(lacks.wanted)}
        | {"behind": behind, "synced": synced, "reachable": not silent}
        | {"lockdown": bool(unit.lockdown), "order_waits": lacks.order}
        | {"signal": unit.signal, "heard": heard}
        | {"room": left.voices, "left_out": len(left.left_out)},
        "\n    ".join(lines),
    )


def _self_test(name: str, unit: "Unit") -> bool:
    from ..audio.diagnosis import diagnose
    from ..link import listening
    from ..link.joining import in_words

    facts = {key: value for key, value in unit.description.items() if key != "data"}
    fault = unit.fault() if unit.digests([flash.FAULT, flash.LOGGED_FAULT]) else None
    if unit.mode == "link-only":
        emit(
            {"tested": name, **facts, "ready": False, "fault": fault},
            f"\n{name} on {unit.port}\n  The firmware cannot start ({fault}), "
            "so the door stays locked: run `host install`.",
        )
        return False
    if not unit.private:
        emit(
            {"tested": name, **facts, "fault": fault, "audio": None},
            f"\n{name} on {unit.port}\n  It has firmware {facts['firmware']}, and a key that was "
            "sent in the clear, so its audio is not tested: run `host install`.",
        )
        return False
    sound = diagnose(listening.listen(unit, None).samples, facts["kind"])
    lines = [
        f"\n{name} on {unit.port}",
        f"  firmware {facts['firmware']} on {facts['runtime']} {facts['runtime_version']}",
        f"  boot {facts['boot']}, up for {facts['uptime']} s",
        f"  clock: {'DS3231' if facts['has_clock'] else 'none, or not set'}",
        f"  alarms: {', '.join(facts['alarms']) or 'none'}",
    ]
    if wifi := facts.get("wifi"):
        where = f" (address {wifi['address']}, {wifi['signal']} dBm)" * bool(wifi["address"])
        lines.append(f"  Wi-Fi: it {in_words(wifi)}{where}")
    if facts.get("lockdown"):
        lines.append("  IN LOCKDOWN: it admits nobody until `host release`.")
    if facts.get("unlocked"):
        lines.append("  The door stands unlocked.")
    if facts["heap_free"]:
        lines.append(f"  free heap: {facts['heap_free'] // 1024} KiB")
    if fault:
        lines.append(f"  last fault: {fault}")
    if sound.level_db is not None:
        lines.append(f"  level {sound.level_db} dBFS, noise {sound.noise_db} dBFS")
    lines.append(f"  {sound.advice}")
    if facts["alarms"]:
        lines.append("  An unwired sensor reads as open: link it, or turn it off in `host config`.")
    if unit.mode == "trial":
        lines.append("  It refuses everybody, as an update was cut short: run `host install`.")
    elif not facts["ready"]:
        lines.append("  It refuses everybody, for want of its model or settings: run `host sync`.")
    facts |= {"fault": fault, "audio": asdict(sound)}
    emit({"tested": name, **facts}, "\n".join(lines))
    return bool(sound.works and facts["ready"] and not facts["alarms"])
