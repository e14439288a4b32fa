import json
import signal
import socket
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest

from tests import digits as real
from tests.host.serve.conftest import Visitor, serving, until
from tests.rig import ANSWER, DIGIT_ROUNDS, SYNTHETIC
from voxlatch import orders, slip
from voxlatch.errors import VoxlatchError
from voxlatch.following import follow
from voxlatch.serve import keeper
from voxlatch.serve.service import Service
from voxlatch.sim import Simulator

TOMORROW = datetime.now(UTC) + timedelta(days=1)


def open_door(served):
    served.service.order(served.front, lambda _, unit: orders.open_door(unit, "test"))


def test_a_change_reaches_the_unit_and_its_events_come_back(served):
    code = served.site.customers.enrol("Porter", None)[0].code
    served.synced()
    assert served.rig.visit(code).decisions == [True]
    assert until(lambda: served.logged("accepted"))[0].name == "Porter"
    served.site.customers.suspend("Porter")
    served.synced()
    assert served.rig.visit(code).decisions == [False]


def test_commands_say_which_units_have_a_change(rig, host):
    with serving(rig):
        assert host("config", "open_seconds=2").out.endswith("In force at front.\n")
        rig.site.units.name(rig.site.units.register("0123456789abcdef", "door", True), "shed")
        said = host("visitor", "Courier", "--until", "2h").out
        assert "It works now at front.\nNot yet at shed" in said
    assert "In force at front.\nNot yet at shed" in host("holiday", "tomorrow").out


def test_the_state_follows_the_door(served):
    served.sim.do("wait 2", "door open")
    until(lambda: served.status.alarms == ("forced",) and served.status.door_open)
    served.sim.do("door close")
    until(lambda: served.status == keeper.Status("online"))
    open_door(served)
    assert served.status.unlocked and not served.status.standing
    served.rig.play("wait 6")
    until(lambda: not served.status.unlocked)


def test_it_reconnects_and_loses_nothing_of_what_happened_meanwhile(served):
    served.rig.play("unplug", "exit-button", "power-cut", "wait 5", "exit-button")
    until(lambda: served.status.link == "offline")
    with pytest.raises(VoxlatchError, match="front is offline"):
        open_door(served)
    served.sim.do("plug")
    until(lambda: len(served.logged("exit")) == 2)
    assert served.relay_moves() == []


def test_a_lockdown_waits_for_a_unit_that_is_away_and_an_opening_does_not(served, monkeypatch):
    served.rig.play("suspend")
    monkeypatch.setattr(keeper, "PATIENCE_S", 0.5)
    until(lambda: "stopped answering" in served.status.trouble)
    late = next(iter(served.service._keepers.values())).order(lambda _, u: orders.open_door(u))
    served.site.doors.lock_down([served.front], "guard")
    time.sleep(0.6)
    monkeypatch.undo()
    served.sim.do("resume")
    until(lambda: served.status.lockdown and late.done())
    assert late.cancelled() and served.relay_moves() == []
    assert [event.reason for event in served.logged("lockdown")] == ["guard"]


def test_a_lockdown_does_not_wait_for_an_enrolment_which_can_be_stopped(served):
    starter = served.site.customers.add("Starter")
    served.service.enrol(served.front, starter, "manager")
    enrolment = served.service.enrolment(starter)
    served.sim.do(*[f"say {take}" for take in SYNTHETIC.takes[:2]])
    until(lambda: enrolment.said)
    served.site.doors.lock_down([served.front], "guard")
    until(lambda: served.status.lockdown)
    assert not enrolment.finished
    enrolment.cancelled = True
    until(lambda: enrolment.finished)
    assert "stopped" in enrolment.error and not served.site.customers.get(starter).enrolled


def test_a_dead_unit_holds_up_no_other(rig):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = f"socket://127.0.0.1:{silent.getsockname()[1]}"
        with serving(rig, ports=[port]) as served:
            open_door(served)
            assert served.relay_moves() == [True]
            silent.close()


def test_commands_borrow_the_port(served, host):
    assert host("sync", "--all").status == 0
    assert host("open", "--port", "front", "--by", "terminal").status == 0
    assert host("install", "--port", served.sim.port).status == 0
    assert host("enroll", "Porter", "--code-only").status == 0
    served.synced()
    assert [event.reason for event in until(lambda: served.logged("open"))] == ["terminal"]
    assert [(d.action, d.name) for d in served.site.audit.latest(1)] == [
        ("Enrolled a code that opens by itself", "Porter")
    ]


def test_following_the_log_leaves_the_port_to_the_service(served):
    def press_once_it_follows(_):
        threading.Thread(target=served.sim.do, args=["exit-button"]).start()

    events = follow(served.site, "front", press_once_it_follows, kinds=["exit", "open"])
    assert next(events).event == "exit"
    served.synced()
    open_door(served)
    assert next(events).event == "open"


def test_a_retired_unit_is_not_taken_back(served):
    served.site.units.retire(served.front)
    until(lambda: served.service.strangers([]) or not served.service._keepers)
    assert served.site.units.all() == []


def test_an_erased_unit_is_not_paired_again_unasked(rig):
    with serving(rig, ports=[rig.sim.port]) as served:
        rig.play("erase on", "wait 6", "erase off")
        until(lambda: "not paired" in served.status.trouble)


def test_a_site_has_one_service(served):
    with pytest.raises(VoxlatchError, match="Another `host serve`"), Service(served.site.folder):
        pass


def test_an_invitation_records_a_voice_once_and_opens_nothing(served):
    site, rig = served.site, served.rig
    code = site.customers.invite_to_enrol(site.customers.add("Starter"), TOMORROW).visitor_code
    served.synced()
    served.sim.do(f"keys {code}#", *[f"say {take}" for take in SYNTHETIC.takes], *DIGIT_ROUNDS)
    [offer] = until(site.offers.all)
    served.sim.wait_for("prompt", name="accepted")
    starter = site.customers.get("Starter")
    assert (offer.name, offer.unit, len(site.offers.takes(starter))) == ("Starter", "front", 13)
    served.synced()
    assert rig.visit(code).decisions == [False] and not starter.enrolled
    assert served.relay_moves() == []


def test_somebody_who_is_phrase_only_is_invited_to_add_digits(served, manager):
    site, customer = served.site, served.rig.enrol()
    page = f"/people/{customer.id}"
    assert "Phrase only" in manager.get("/people").text
    assert "Invite to add digits" in manager.get(page).text
    invited = site.customers.invite_to_enrol(customer, TOMORROW)
    told = " ".join(slip.invitation(site, invited))
    assert "seven=7" in told and "phrase" not in told
    served.synced()
    served.sim.do(f"keys {invited.visitor_code}#", *DIGIT_ROUNDS)
    [offer] = until(site.offers.all)
    served.sim.wait_for("prompt", name="accepted")
    manager.post(page, do="approve", key=offer.time)
    served.synced()
    assert "Phrase only" not in manager.get(page).text
    assert served.rig.visit(customer.code, ANSWER).decisions == [True]


@pytest.mark.parametrize("challenge", ["digits", "both"])
def test_an_invitation_records_the_digits_that_a_door_asks_for(
    served, manager, speech, tmp_path, challenge
):
    site, both = served.site, challenge == "both"
    site.config.set({"challenge": challenge})
    starter = site.customers.invite_to_enrol(site.customers.add("Starter"), TOMORROW)
    told = " ".join(slip.invitation(site, starter))
    assert "five digits" in told and ("phrase" in told) == both
    served.synced()
    takes = [*SYNTHETIC.takes * both, *real.rounds(speech, tmp_path)]
    served.sim.do(f"keys {starter.visitor_code}#", *[f"say {take}" for take in takes])
    [offer] = until(site.offers.all)
    served.sim.wait_for("prompt", name="accepted")
    page = f"/people/{starter.id}"
    assert "5 6 7 8 9: " in manager.get(page).text
    assert "only for digits" in manager.post(page, do="approve", key=offer.time).text
    assert site.customers.get(starter).parts == site.units.asked_of(starter)
    assert "enrolled no" not in manager.get(page).text
    served.synced()
    answer = f"answer {real.folder_of(speech, tmp_path / 'later', takes=slice(6, 7))}"
    said = [answer, *[f"say {SYNTHETIC.genuine}"] * both]
    assert served.rig.visit(starter.code, *said).decisions == [True]
    site.config.set({"challenge": "both"})
    assert ("enrolled no phrase" in manager.get(page).text) != both


def test_an_invitation_is_nothing_without_the_service_or_after_its_time(rig):
    site = rig.site
    code = site.customers.invite_to_enrol(rig.enrol(), TOMORROW).visitor_code
    site.units.name(site.units.get(rig.sync().unit), "front")
    assert not rig.visit(code, "wait 60").of("relay")
    site.config.set({"open_seconds": 2})  # so that `serving` waits for the sync that sets the clock
    with serving(rig) as served:
        until(lambda: served.logged("invited"))
        assert not served.service.enrolment(site.customers.all()[0])
        rig.play(f"clock {TOMORROW + timedelta(minutes=1):%Y-%m-%dT%H:%M:%SZ}", "wait 2")
        assert rig.visit(code).decisions == [False]
        assert until(lambda: served.logged("refused"))[0].reason == "expired"


def test_the_command_pairs_a_unit_signs_in_once_and_stops_cleanly(site):
    with Simulator("door") as sim:
        command = [sys.executable, "-m", "voxlatch", "serve", "--site", site.folder, "--json"]
        command += ["--listen", "127.0.0.1:0", "--port", sim.port]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            try:
                ready = json.loads(process.stdout.readline())
                assert ready["event"] == "ready"
                manager = Visitor(ready["address"]).enter(ready["url"])
                until(lambda: "Locked" in manager.get("/").text)
                assert manager.get(ready["url"].removeprefix(ready["address"])).status == 403
            finally:
                process.send_signal(signal.SIGTERM)
            assert b"Traceback" not in process.communicate()[1] and process.returncode == 0
