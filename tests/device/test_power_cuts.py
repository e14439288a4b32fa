"""Cuts the power at the block writes of each operation, on real littlefs.

Two or three writes of each are tried. With VOXLATCH_THOROUGH=1, every one is.
"""

import shutil
from contextlib import suppress
from unittest import mock

import pytest

from tests.conftest import THOROUGH
from tests.firmwares import at_start, changed, shipping
from tests.rig import rig_of
from voxlatch.errors import VoxlatchError
from voxlatch.install import install
from voxlatch.sync import contents
from voxlatch_unit.storage import voices

SINGLE_FILES = ("settings", "model", "firmware.zip", "link.zip", "main.py")


def update(rig):
    with shipping(rig.next_release):
        install(rig.site, rig.sim.port)


def visit(rig):
    """Stores a try, a log entry, the pardon of that try, and an adaptation with a fingerprint."""
    rig.visit(rig.site.customers.get("a").code, rig.genuine)


def sync(rig):
    rig.sync()


# Name: what changes at the site first, and what then writes to the unit.
OPERATIONS = {
    "enrol": (lambda rig: rig.enrol("c"), sync),
    "remove": (lambda rig: rig.site.customers.remove([rig.site.customers.get("b").id]), sync),
    "settings": (lambda rig: rig.site.config.set({"open_seconds": "3"}), sync),
    "rekey": (lambda rig: rig.site.rekey(), sync),
    "model": (lambda rig: rig.site.config.set({"method": "cepstrum"}), sync),
    "visit": (lambda rig: None, visit),
    "logging": (lambda rig: None, lambda rig: rig.play(*["exit-button"] * 4)),
    "update": (visit, update),
}


@pytest.fixture(scope="module")
def installed(program, tmp_path_factory):
    program("micropython")
    folder = tmp_path_factory.mktemp("installed")
    with rig_of(folder, runtime="micropython", guard=True) as rig:
        rig.enrol("a"), rig.enrol("b")
        rig.sync()
        rig.play(*["exit-button"] * 96)  # so that the log is about to begin a new file
        rig.log()
    return folder


@pytest.fixture(scope="module")
def next_release(tmp_path_factory):
    return changed(tmp_path_factory.mktemp("next"), at_start("later_release = True"))


def stored(rig):
    with rig.connect() as unit:
        unit.restart_if_due()
        assert unit.description["ready"]
        found = unit.digests(SINGLE_FILES, contents.FOLDERS)
        found["with adaptation"] = unit.read(voices.path_of(rig.site.customers.get("a").id))
        # A roster that its key did not make opens to nobody.
        key, record = unit.tag_key, rig.site.units.of(unit)
        found["key"] = rig.site.keys.key_for(unit.label)
        found["roster"] = next(
            number
            for number, customers in enumerate(rig.rosters)
            if unit.read("roster") == contents.roster_file(rig.site, record, customers, key)
        )
    return {path: data for path, data in found.items() if not path.endswith(".new")}


@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_power_cut_leaves_each_record_old_or_new(installed, next_release, tmp_path, operation):
    prepare, operate = OPERATIONS[operation]
    shutil.copytree(installed, tmp_path / "before")
    with rig_of(tmp_path / "before", runtime="micropython", guard=True) as rig:
        rosters = [rig.site.units.customers(rig.site.units.all()[0])]
        prepare(rig)
        rig.rosters = [*rosters, rig.site.units.customers(rig.site.units.all()[0])]
        rosters = rig.rosters
        old = stored(rig)
        label = rig.site.keys.new_label()  # the same new key in every attempt

    def attempt(fatal_write):
        shutil.rmtree(tmp_path / "attempt", ignore_errors=True)
        shutil.copytree(tmp_path / "before", tmp_path / "attempt")
        with (
            rig_of(tmp_path / "attempt", runtime="micropython", guard=True) as rig,
            mock.patch.object(rig.site.keys, "new_label", return_value=label),
        ):
            rig.rosters, rig.next_release = rosters, next_release
            rig.play("wait 1", *([f"power-cut {fatal_write}"] if fatal_write else []))
            before = rig.sim.flash_writes
            with suppress(VoxlatchError if fatal_write else ()):
                operate(rig)
            rig.play()
            if not fatal_write:
                return rig.sim.flash_writes - before, stored(rig)

            events = [event["event"] for event in rig.sim.events]
            assert events.count("power-cut") == 1 and "crash" not in events
            assert "relay" not in events[events.index("boot", events.index("power-cut")) :]
            found = stored(rig)
            for path in {*old, *new, *found}:
                assert found.get(path) in (old.get(path), new.get(path)), (fatal_write, path)
            if operation in ("model", "update"):
                assert found in (old, new), fatal_write
            rig.sync()
            if operate is sync:
                assert stored(rig) == new
            assert not rig.site.log.events(kinds=["lost"])
            crashes = {event.reason for event in rig.site.log.events(kinds=["crash"])}
            assert crashes <= ({"Unconfirmed"} if operate is update else set())

    writes, new = attempt(None)
    assert operate is not update or new["firmware.zip"] != old["firmware.zip"]
    assert writes >= 5 and (new != old or operation == "logging")
    cuts = range(1, writes + 1) if THOROUGH else {writes // 2, writes - 1}
    if operate is update and not THOROUGH:  # the upload is most of it; the rest matters more
        cuts = range(writes - 48, writes, 16)
    for fatal_write in cuts:
        attempt(fatal_write)
    print(f"{operation}: {len(cuts)} power cuts in {writes} writes")
