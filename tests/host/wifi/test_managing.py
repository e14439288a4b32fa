"""A door on Wi-Fi, as its technician and its owner work it."""

import socket
import time

import pytest

from tests.firmwares import at_start, changed, shipping
from tests.host.serve.conftest import until
from tests.host.wifi.conftest import PASSWORD, OnWifi, join, on_wifi
from tests.rig import Rig, beside, rig_of
from voxlatch import orders
from voxlatch.errors import VoxlatchError
from voxlatch.install import install
from voxlatch.link import Wifi, connect
from voxlatch.serve import roll_call
from voxlatch.serve.running import serve
from voxlatch.sim import Simulator


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def facts(site):
    with connect(site, "front") as unit:
        return unit.description


@pytest.mark.parametrize("runtime", ["cpython", "micropython"])
def test_the_manual_from_a_new_board_to_a_door_managed_over_wifi(
    runtime, program, tmp_path, host, monkeypatch, caplog
):
    runtime == "cpython" or program(runtime)
    monkeypatch.setenv("VOXLATCH_WIFI_PASSWORD", PASSWORD)
    port = free_port()
    with rig_of(tmp_path, runtime=runtime, board="pico2w") as rig:
        network = "--wifi", "Café", "--service", f"localhost:{port}"
        set_up = host("install", "--port", rig.sim.port, "--name", "front", *network)
        assert set_up.status == 0 and "has joined Café, and no service answers" in set_up.err
        rig.sim.do("unplug", "power-cut")
        assert host("open", "--port", "front").is_error("host serve --units")

        with serve(rig.site.folder, "127.0.0.1:0", units=f"127.0.0.1:{port}") as running:
            door = OnWifi(rig, running)
            door.synced()
            until(lambda: door.front.signal)
            tested = host("status", "--port", "front")
            assert tested.status == 0 and "-52 dBm" in tested.out and "Café" in tested.out
            rig.sim.do(*(f"say {path}" for path in (*rig.voices.takes, rig.voices.genuine)))
            assert host("enroll", "Ann", "--challenge", "phrase", "--port", "front").status == 0
            code = rig.site.customers.get("Ann").code
            assert rig.admits(code)
            until(lambda: door.logged("accepted"), 3)
            assert host("lockdown", "--all").status == 0
            until(lambda: door.status.lockdown, 3)
            assert host("release", "--all").status == 0
            assert host("remove", "Ann", "--yes").status == 0
            assert not rig.site.doors.compare(door.front).access
            assert host("repl", "--port", "front").is_error("plug the unit in")
            assert host("sync", "--all").status == 0
    kept = [file.read_bytes() for file in rig.site.folder.rglob("*") if file.is_file()]
    assert PASSWORD not in f"{set_up}{tested}{caplog.text}{kept}{rig.sim.events}"


def test_firmware_is_updated_over_wifi_and_goes_back_if_it_fails(door, tmp_path):
    with shipping(changed(tmp_path / "good", at_start("pass"))):
        install(door.site, "front")
    door.linked()
    with shipping(changed(tmp_path / "bad", at_start("1 // 0"))):  # noqa: SIM117
        with pytest.raises(VoxlatchError, match=r"ZeroDivisionError.*is back"):
            install(door.site, "front")
    door.sim.events.clear()  # of that crash


def test_a_unit_whose_firmware_cannot_start_is_mended_over_wifi(door):
    with connect(door.site, "front") as unit:
        unit.write_all({"firmware.zip": b"damaged"})
        unit.restart()
        assert unit.mode == "link-only"
    install(door.site, "front")
    assert facts(door.site)["ready"]
    door.sim.events.clear()  # of its crashes


def test_new_settings_are_kept_only_if_they_link(door, tmp_path):
    direct = door.service.units_address
    install(door.site, "front", wifi=Wifi("New", direct))
    door.sim.do("power-cut", "plug")
    door.sim.wait_for("power-cut")
    shorter = "link/wifi/network.py", "TRIAL_MS = 45_000", "TRIAL_MS = 4000"
    with shipping(changed(tmp_path, shorter)), pytest.raises(VoxlatchError, match="goes back"):
        install(door.site, door.sim.port, wifi=Wifi("Wrong", f"127.0.0.1:{free_port()}"))
    door.linked()
    assert {"network": "New", "service": direct}.items() <= facts(door.site)["wifi"].items()

    install(door.site, "front", wifi=False)
    until(lambda: not door.hub.links)
    assert door.front.url is None and not door.site.units.callers()


def test_a_new_key_goes_over_wifi_and_the_old_one_then_speaks_for_nobody(door):
    [old] = door.site.units.callers()
    door.site.rekey()
    until(lambda: old not in door.hub.callers)
    door.synced()
    [new] = door.site.units.callers()
    assert door.site.keys.is_current(new)
    door.site.units.retire(door.front)
    until(lambda: not (door.hub.links or door.hub.callers))


def test_a_unit_finds_a_service_whose_address_has_changed_and_catches_up(tmp_path):
    port = free_port()
    with rig_of(tmp_path, board="pico2w") as rig:
        code = rig.site.customers.enrol("a", None)[0].code
        install(rig.site, rig.sim.port, wifi=Wifi("Mistyped", f"127.0.0.1:{free_port()}"))
        join(rig, "front", f"127.0.0.1:{port}")
        rig.sim.do("clock 2001-01-01T00:00:00Z")
        assert rig.opens(code)
        rig.site.doors.lock_down(rig.site.units.all())
        with serve(rig.site.folder, "127.0.0.1:0", units=f"127.0.0.2:{port}") as running:
            door = OnWifi(rig, running)
            until(lambda: door.status.lockdown and door.logged("accepted"))
            assert abs(facts(rig.site)["date"] - time.time()) < 5


def test_silence_raises_one_alarm_and_the_unit_comes_back(door, monkeypatch):
    door.sim.do("wifi down")
    monkeypatch.setattr(roll_call, "SILENT_S", 2)
    until(lambda: door.logged("silent"))
    time.sleep(1.5)
    assert [event.unit for _, event in door.site.log.unread_alarms("test", 9)] == ["front"]
    monkeypatch.undo()
    calls = door.proxy.calls
    door.sim.do("wifi up")
    door.relinked(calls)
    until(lambda: door.status.link == "online" and door.hub.is_linked(door.front.hardware))
    door.service.order(door.front, lambda _, unit: orders.open_door(unit))


def test_a_try_heard_at_one_door_is_soon_a_replay_at_the_others(tmp_path):
    with on_wifi(tmp_path, guard=True) as door, Simulator(board="pico2w") as sim:
        customer = door.rig.enrol()
        back = Rig(door.site, sim, "door", door.rig.voices)
        join(back, "back", door.service.units_address)
        with beside(door.rig, "cabled") as cabled:
            door.at_rest()
            units = door.site.units.all()
            until(lambda: all(door.service.status(unit).link == "online" for unit in units))
            until(lambda: not any(k._working for k in door.service._keepers.values()))
            door.sim.do(f"keys {customer.code}#", door.rig.genuine)
            door.sim.wait_for("decision", accepted=True)
            time.sleep(5)
            for other in (cabled, back):
                other.sim.do(f"keys {customer.code}#", other.genuine, "wait 1", "keys *")
            until(lambda: sum(e.reason == "replay" for e in door.logged("refused")) == 2)


def test_a_lockdown_takes_effect_in_the_middle_of_a_visit(door):
    code = door.rig.enrol().code
    door.at_rest()
    door.sim.do(f"keys {code}#")
    door.sim.wait_for("prompt", name="speak")
    door.site.doors.lock_down([door.front])
    door.sim.do("wait 1", door.rig.genuine)
    assert not door.sim.wait_for("decision")["accepted"]
    until(lambda: door.front.obeyed == door.front.ordered)
    assert until(lambda: door.logged("refused"))[0].reason == "lockdown"


@pytest.mark.parametrize(("kind", "output"), [("line", "relay"), ("door", "osdp")])
def test_a_line_and_a_reader_link_too(tmp_path, kind, output):
    with on_wifi(tmp_path, kind=kind) as door:
        door.site.config.set({"output": output})
        door.at_rest()
        door.sim.do("tamper open")
        until(lambda: "tamper" in door.status.alarms, 10)


def test_the_erase_jumper_takes_the_password_too(door, tmp_path):
    door.sim.do("erase on", "wait 6", "erase off")
    until(lambda: not list((tmp_path / "unit").glob("*/pairing")))
    assert not list((tmp_path / "unit").glob("*/wifi"))


def test_a_board_with_no_radio_says_so(rig, host):
    network = "--wifi", "Office", "--service", "127.0.0.1:9"
    assert host("install", "--port", rig.sim.port, *network, typed="\n").is_error("no radio")


@pytest.mark.parametrize(
    ("arguments", "typed", "words"),
    [
        ("--wifi Office", "", "go together"),
        ("--wifi Office --service a:1 --no-wifi", "", "go together"),
        ("--wifi Office --service a:1", "", "VOXLATCH_WIFI_PASSWORD"),
        ("--wifi Office --service a:1", "secret\n", "8 to 63"),
        (f"--wifi {'é' * 17} --service a:1", "", "32 bytes"),
        *(
            (f"--wifi Office --service {service}", "", "cannot call")
            for service in ("a", "a:0", "a:65536", "0.0.0.0:1", "[::1]:1", "1.2.3:1", "a..b:1")
        ),
    ],
)
def test_bad_settings_are_refused_before_any_port_is_opened(
    host, tmp_path, arguments, typed, words
):
    outcome = host("install", "--port", tmp_path / "none", *arguments.split(), typed=typed)
    assert outcome.is_error(words) and "secret" not in outcome.err
