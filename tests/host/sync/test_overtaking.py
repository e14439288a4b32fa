"""Taking access away waits for no other work. tools/withdrawal_speed.py has how long it takes."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext

import pytest

from tests.host.serve.conftest import serving, until
from tests.rig import SYNTHETIC, Events
from voxlatch import enrolling, speech
from voxlatch.errors import VoxlatchError
from voxlatch.link import Unit, connect
from voxlatch.sim import simulator
from voxlatch.site import Site
from voxlatch.sync import delivery, sync
from voxlatch.sync.access import send_access

TAKES = [f"say {take}" for take in SYNTHETIC.takes]


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(delivery, "PATIENCE_S", 60)


@contextmanager
def another_command(rig, work):
    """Does the work with the port, in a thread."""

    def run():
        with Site(rig.site.folder) as site, connect(site, rig.sim.port) as unit:
            return work(site, unit)

    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(run)


@pytest.fixture
def slow_takes(front, monkeypatch):
    """The unit waits for a phrase for longer than any test lasts."""
    monkeypatch.setattr(simulator, "_SLOW_MOTION", 20)
    front.sim._slow_for = "takes"


def enrolment(rig, name, served):
    rig.site.config.set({"challenge": "phrase"})
    if served:
        served.service.enrol(served.front, name, "manager")
        return nullcontext()
    return another_command(rig, lambda site, unit: enrolling.enrol_through(site, name, unit))


@pytest.mark.parametrize("service", [False, True])
def test_a_lockdown_and_a_removal_interrupt_a_take_and_the_enrolment_goes_on(
    front, host, service, slow_takes
):
    leaver = front.site.customers.enrol("leaver", None)[0]
    starter = front.site.customers.add("starter")
    with (
        serving(front) if service else nullcontext() as served,
        enrolment(front, starter, served),
    ):
        front.sim.wait_for("prompt", name="speak")
        assert host("lockdown", "--all").status == 0
        assert "In force at front" in host("remove", "leaver", "--yes").out
        assert host("release", "--all").status == 0
        assert not front.site.customers.get(starter).enrolled
        front.sim.do(*TAKES, front.genuine)
        until(lambda: front.site.doors.report(front.site.customers.get(starter)).admitting)
        until(lambda: not served or served.service.enrolment(starter).finished)
    assert not front.opens(leaver.code) and front.admits(starter.code)


@pytest.mark.parametrize("service", [False, True])
def test_a_removal_does_not_wait_for_references_to_be_built(front, host, monkeypatch, service):
    front.enrol("speaker")
    leaver = front.site.customers.enrol("leaver", None)[0]
    front.sync()
    building, may_end, build = threading.Event(), threading.Event(), speech.enrol
    monkeypatch.setattr(
        speech, "enrol", lambda *a: building.set() or (may_end.wait(60) and build(*a))
    )
    with serving(front) if service else nullcontext():
        front.site.config.set({"method": "cepstrum"})
        with nullcontext() if service else another_command(front, sync):
            assert building.wait(60)
            assert "In force at front" in host("remove", "leaver", "--yes").out
            assert not front.opens(leaver.code)
            may_end.set()
        until(lambda: not front.site.doors.is_behind(front.site.units.get("front")))


def test_a_lockdown_does_not_wait_for_a_long_log_to_be_collected(front, monkeypatch):
    front.play(*["exit-button", "wait 1"] * 80)
    read, pages = Unit.read_log, []

    def read_log(unit, first):
        if not pages:
            with Site(front.site.folder) as site:
                site.doors.lock_down(site.units.all())
        page = read(unit, first)
        pages.append((page["next"] < page["end"], page["lockdown"]))
        return page

    monkeypatch.setattr(Unit, "read_log", read_log)
    with serving(front):
        assert pages[:2] == [(True, False), (True, True)]


def test_an_upload_that_a_withdrawal_overtakes_begins_again_and_arrives_whole(front):
    leaver, data, offsets = front.site.customers.enrol("leaver", None)[0], bytes(5000), []
    front.sync()

    def withdraw():
        with Site(front.site.folder) as site, unit.turns.take(urgent=True):
            site.customers.suspend(leaver)
            send_access(site, unit)

    def advance(done, _):
        offsets.append(done)
        if offsets == [0, 1024]:
            urgent.start()
            until(lambda: unit.turns._pressed)

    with front.connect() as unit:
        urgent = threading.Thread(target=withdraw)
        unit.write_all({"large": data}, advance)
        urgent.join()
        assert offsets[:3] == [0, 1024, 0] and unit.read("large") == data
    assert not front.opens(leaver.code)


def test_somebody_suspended_in_the_middle_of_their_try_is_refused_and_nobody_else_is(
    front, slow_takes
):
    suspended, other = front.enrol("suspended"), front.enrol("other")
    front.sim._slow_for = "all"
    with serving(front) as served:
        for visitor, verdict in ((other, True), (suspended, False)):
            front.site.customers.resume(suspended)
            served.synced()
            front.sim.do(f"keys {visitor.code}#")
            front.sim.wait_for("prompt", name="speak")
            sent = front.sim._port.bytes_read
            front.site.customers.suspend(suspended)
            until(lambda: front.sim._port.bytes_read > sent + 2000)  # noqa: B023
            assert front.site.doors.report(suspended).still_open == ["front"]  # until it is stored
            front.sim.do(front.genuine)
            assert front.sim.wait_for("decision")["accepted"] == verdict
            front.play("keys *")
        assert until(lambda: served.logged("refused"))[0].reason == "withdrawn"
    assert Events(front.sim.events).switched("relay") == [True, False]


def test_somebody_removed_during_their_enrolment_stays_removed(front, slow_takes):
    starter = front.site.customers.add("starter")
    with enrolment(front, "starter", None) as running:
        front.sim.wait_for("prompt", name="speak")
        front.site.customers.remove(starter)
        front.sim.do(*TAKES)
        with pytest.raises(VoxlatchError, match="has been removed"):
            running.result()
    assert front.site.customers.all() == []


@pytest.mark.parametrize("service", [False, True])
def test_a_name_corrected_during_an_enrolment_makes_no_second_person(front, service, slow_takes):
    site = front.site
    site.groups.set("staff", "mon 08:00-09:00")
    starter = site.customers.add("Strater", group="staff")
    with (
        serving(front) if service else nullcontext() as served,
        enrolment(front, starter if service else "Strater", served),
    ):
        front.sim.wait_for("prompt", name="speak")
        site.customers.rename(starter, "Starter")
        front.sim.do(*TAKES, front.genuine)
        until(lambda: not served or served.service.enrolment(starter).finished)
    assert [(c.name, c.group, c.has_voice) for c in site.customers.all()] == [
        ("Starter", "staff", True)
    ]


def test_somebody_removed_while_their_reference_is_built_stays_removed(site, monkeypatch):
    site.customers.add("starter")
    build = speech.enrol

    def remove_and_build(*arguments):
        if site.customers.all():
            site.customers.remove("starter")
        return build(*arguments)

    monkeypatch.setattr(speech, "enrol", remove_and_build)
    with pytest.raises(VoxlatchError, match="has been removed"):
        site.customers.enrol("starter", SYNTHETIC.takes[:2])
    assert site.customers.all() == []
