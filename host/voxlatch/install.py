"""Puts the firmware on a stock Pico, or brings a unit's up to date."""

from contextlib import ExitStack, suppress

from . import firmware
from .errors import VoxlatchError
from .firmware import boards
from .link import NotAUnitError, RefusedError, Unit, connect, lending, locate, staging
from .link.bootstrap import bootstrap
from .link.unit import keep_trying
from .site import Site
from .sync import Advance, Sync, Synced, attending, heap


def install(
    site: Site,
    port: str | None,
    kind: str | None = None,
    name: str | None = None,
    replace: bool = False,
    advance: Advance = lambda done, total: None,
) -> Synced:
    """Install, pair and sync. With no `kind`, a unit stays what it is, and a new one is a door."""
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
        _update(sync, unit, kind or unit.kind, advance)
        return sync.finish()


def _make_a_unit(site: Site, port: str, kind: str, advance: Advance) -> list[str]:
    """Install the firmware if the board has none, and pair. Returns notes for the user."""
    try:
        _pair(site, port)
        return []
    except NotAUnitError:
        set_aside = bootstrap(port, kind, advance)
        keep_trying(lambda: _pair(site, port))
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
