"""Puts the firmware on a stock Pico, or brings a unit's up to date."""

from contextlib import ExitStack, suppress
from typing import Literal

from . import firmware
from .errors import VoxlatchError
from .firmware import boards
from .link import (
    NotAUnitError,
    RefusedError,
    Unit,
    Wifi,
    connect,
    joining,
    lending,
    locate,
    staging,
)
from .link import wifi as wireless
from .link.bootstrap import bootstrap
from .link.reaching import note_port
from .link.unit import keep_trying
from .site import Site
from .sync import Advance, Sync, Synced, UnitFullError, attending, heap


def install(
    site: Site,
    port: str | None,
    kind: str | None = None,
    name: str | None = None,
    replace: bool = False,
    advance: Advance = lambda done, total: None,
    wifi: Wifi | Literal[False] | None = None,
) -> Synced:
    """Install, pair and sync. With no `kind`, a unit stays what it is, and a new one is a door.

    With no `wifi` it keeps any that it has, and False takes it off its network.
    """
    if replace and not name:
        raise VoxlatchError("--replace needs to know which unit: give its --name too.")
    replaced = site.units.get(name) if name and replace else None
    kind = kind or (replaced.kind if replaced else None)
    port = locate(site, port)
    with lending.borrowed(site.folder, port), ExitStack() as stack:
        notes = _make_a_unit(site, port, kind or "door", advance)
        unit = stack.enter_context(connect(site, port))
        record = site.units.of(unit)
        if replaced and replaced.id != record.id:
            site.units.replace(replaced, record)
            notes.append("The old board, if it works, still opens until its jumper erases it.")
        elif name:
            site.units.name(record, name)
        sync = Sync(site, unit, advance=advance)
        sync.synced.warnings += notes
        stack.enter_context(attending(site, unit))
        sync.keep_out()
        board = unit.description.get("board")
        _update(sync, unit, kind or unit.kind, advance)
        if not board and boards.named(unit.description["board"]).radio:  # it could not say before
            _update(sync, unit, unit.kind, advance)
        try:
            sync.finish()
        except UnitFullError:
            _set_up_wifi(site, unit, wifi, sync.synced)
            raise
        _set_up_wifi(site, unit, wifi, sync.synced)
        return sync.synced


def _set_up_wifi(
    site: Site, unit: Unit, wifi: Wifi | Literal[False] | None, synced: Synced
) -> None:
    if wifi and "wifi" not in unit.description:
        raise VoxlatchError(
            f"{synced.unit} is installed, but its board has no radio: "
            "use a Pico 2 W, with the RPI_PICO2_W image."
        )
    if wifi is None or "wifi" not in unit.description:
        return
    joining.send(unit, wifi or None)
    note_port(site, unit)
    change = f"Gave {synced.unit} Wi-Fi settings" if wifi else f"Took {synced.unit} off Wi-Fi"
    site.audit.note(site.audit.who, change)
    if wifi:
        served = wireless.relay_file(site.folder).exists()
        synced.warnings += joining.await_outcome(unit, synced.unit, wifi, served)


def _make_a_unit(site: Site, port: str, kind: str, advance: Advance) -> list[str]:
    """Install the firmware if the board has none, and pair. Returns notes for the user."""
    try:
        _pair(site, port)
        return []
    except NotAUnitError:
        if wireless.is_wifi(port):
            raise
        set_aside = bootstrap(port, kind, advance)
        keep_trying(lambda: _pair(site, port), port)
        return [f"A program that was on the Pico is kept there as {file}." for file in set_aside]


def _pair(site: Site, port: str) -> None:
    with connect(site, port, pair=True):
        pass


def _update(sync: Sync, unit: Unit, kind: str, advance: Advance) -> None:
    unit.check_not_newer()
    board = boards.named(unit.description.get("board"))
    program = firmware.files(kind, unit.description["mpy"], board)
    files = unit.differing(program)
    if not files.keys() & firmware.ARCHIVES and unit.mode == "service":
        unit.write_all(files, advance)
        unit.restart_if_due()
        return

    with suppress(VoxlatchError):  # a bad log must not block an update
        sync.collect()  # now, since a restart loses the dates of its entries
    # The loader runs a trial from the staged firmware, so that goes even if it is the same.
    # It serves one kind of unit, so the kind changes with it.
    together = (*firmware.ARCHIVES, "kind")
    staged = {path: program[path] for path in together if path in {*files, "firmware.zip"}}
    if not staging.stage(unit, staged, advance):
        raise RefusedError("full")
    of_site = sync.stage_model()
    unit.write_all({path: data for path, data in files.items() if path not in staged}, advance)
    with_model = "model" in of_site or not unit.differing({"model": sync.model})
    before = unit.description["firmware"]
    staging.switch(unit, [*staged, *of_site], on_trial=True)
    if unit.mode == "trial":
        _judge(unit, sync.synced.unit, with_model)
    if unit.mode != "service" or unit.differing(staged):
        fault = unit.fault()
        staging.discard(unit)
        now = "its door stays locked" if unit.mode == "link-only" else f"{before} is back"
        raise VoxlatchError(
            f"The new firmware failed its trial ({fault}), so {now}: "
            "run `host install` again, and report this if it comes back."
        )
    sync.note_sent(of_site)


def _judge(unit: Unit, name: str, with_model: bool) -> None:
    """End the trial, one way or the other. Raises if the firmware does not suit the board."""
    try:
        boards.named(unit.description["board"])  # older firmware does not tell it
        heap.check_trial(unit, name)
    except VoxlatchError:
        unit.restart()
        staging.discard(unit)
        raise
    try:
        with suppress(VoxlatchError):  # the outcome is read from the unit's files afterwards
            _confirm(unit, with_model)
    finally:
        unit.restart()


def _confirm(unit: Unit, with_model: bool) -> None:
    """Firmware is kept only if it could take the next update, and passes its self-test."""
    probe = {"probe": bytes(range(256)) * 5}
    unit.write_all(probe)
    sound = unit.read("probe") == probe["probe"] and not unit.differing(probe)
    unit.request("remove", path="probe")
    unit.request("digests", folder="voices", first=0)
    if sound:
        unit.request("confirm", model=with_model)
