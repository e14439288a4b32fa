"""The loader: trials, rollback, and the link when there is no firmware to run."""

import hashlib
import json

import pytest

from tests.conftest import sampled
from tests.firmwares import at_start, changed, shipping
from tests.rig import Events, rig_of
from voxlatch import firmware
from voxlatch.errors import VoxlatchError
from voxlatch.firmware.boards import PICO, PICO_2
from voxlatch.install import install
from voxlatch.link import staging
from voxlatch.link import unit as link_unit
from voxlatch.link.connection import Connection
from voxlatch.sim.world import World
from voxlatch.sync import capacity
from voxlatch_unit.link import frames
from voxlatch_unit.storage import records, voices

_CHIP, _CHIP_2 = 0x1306, 0x1F06  # `sys.implementation._mpy` on a Pico and a Pico 2


@pytest.fixture
def door(rig):
    rig.code = rig.site.customers.enrol("a", None)[0].code
    rig.sync()
    rig.log()
    return rig


def opens(rig, code=None):
    return rig.visit(code or rig.code).switched("relay") == [True, False]


def mode(rig):
    with rig.connect() as unit:
        return unit.mode


def break_firmware(rig):
    with rig.connect() as unit:
        archive = bytearray(unit.read("firmware.zip"))
        archive[archive.index(b"take_upload")] ^= 1
        unit.write_all({"firmware.zip": bytes(archive)})
    rig.sim.do("power-cut", "wait 10")
    rig.sim.settle()


def test_the_loader_is_fixed():
    """It is replaced without a trial, so a mistake in it would strand units."""
    loader = firmware.files("door", 0)["main.py"]
    assert hashlib.sha256(loader).hexdigest()[:16] == "6eea58c2bd85dc72"


def test_a_pico_2s_loader_differs_only_in_its_register():
    loaders = (firmware.files("door", 0, board)["main.py"] for board in (PICO, PICO_2))
    [(old, new)] = [(a, b) for a, b in zip(*map(bytes.split, loaders), strict=True) if a != b]
    assert (old, new) == (b"0x4005800C", b"0x400D800C")


@pytest.mark.parametrize("kind", firmware.KINDS)
@pytest.mark.parametrize("mpy", [_CHIP, _CHIP_2])
def test_the_program_fits_the_flash_that_is_kept_for_it(kind, mpy):
    files = firmware.files(kind, mpy)
    for path, blocks in firmware.ARCHIVES.items():
        assert capacity.blocks(len(files[path])) <= blocks, path


def test_good_firmware_is_kept_after_its_trial(door, tmp_path):
    with shipping(changed(tmp_path, at_start("pass"))):
        assert install(door.site, door.sim.port).sent == []
        door.play("power-cut", "wait 100")
        with door.connect() as unit:
            assert not unit.differing(firmware.files("door", 0))
    assert opens(door)
    boots = [event.reason for event in door.site.log.events(kinds=["boot"])]
    assert boots[-2:] == ["trial", "restart"] and "watchdog" not in boots


@pytest.mark.parametrize(("kind", "room_for_both"), [("door", True), ("line", False)])
def test_a_model_too_old_for_the_new_firmware_fails_no_trial_and_is_replaced(
    tmp_path, monkeypatch, kind, room_for_both
):
    with rig_of(tmp_path, kind) as rig:
        customer = rig.enrol()
        rig.sync()
        with rig.connect() as unit:
            model, path = unit.read("model"), voices.path_of(customer.id)
            older = records.seal("reference", bytes(voices.ENROLMENT_SIZE), b"VXR\0", bytes(4000))
            unit.write_all({"model": model[:3] + b"\0" + model[4:], path: older})
            unit.restart()
            assert not unit.description["ready"]
        if not room_for_both:
            monkeypatch.setattr(capacity, "WORKING_BLOCKS", 10**9)
            monkeypatch.setattr(capacity, "most_voices", lambda *_: 1)
        with shipping(changed(tmp_path, at_start("pass"))):
            synced = install(rig.site, rig.sim.port)
        assert {"model", path} <= set(synced.sent)
        assert any("no room" in warning for warning in synced.warnings) != room_for_both
        assert rig.admits(customer.code)


BROKEN = {
    "at import": (("app.py", "import json\n", "import jsno\n"), "jsno.* at app.py line"),
    "at start": (at_start("{}['pin']"), "KeyError: 'pin', at app.py line"),
    "in the loop": (("app.py", "self._dialogue.poll()", "self._dialogue.pol()"), "AttributeError"),
    "hangs": (at_start("clock.sleep(20_000)"), "Unconfirmed"),
    "no link": (("app.py", "self._link.poll(idle)", "pass"), "Unconfirmed"),
    "no upload": (("link/update.py", "self._file.write(", "self._file.rite("), "AttributeError"),
    "no model": (
        ("customers.py", 'flash.read("model")', 'flash.read("modl")'),
        "the model does not load",
    ),
    "deaf": (("dialogue/door.py", "self.listen(listener, _ECHO_MS)", "False"), "no audio arrives"),
}


@pytest.mark.parametrize("fault", sampled(BROKEN, 3))
def test_broken_firmware_is_rolled_back_and_says_why(door, tmp_path, monkeypatch, fault):
    change, words = BROKEN[fault]
    keep_trying = link_unit.keep_trying

    def hurried(*arguments):  # so that the trial's 90 s pass quickly
        door.sim.do("wait 100")
        keep_trying(*arguments)

    if words == "Unconfirmed":
        monkeypatch.setattr(link_unit, "keep_trying", hurried)
    with shipping(changed(tmp_path, change)), pytest.raises(VoxlatchError, match=words) as error:
        install(door.site, door.sim.port)
    assert "is back" in str(error.value) and not Events(door.sim.events).of("relay")
    with door.connect() as unit:
        assert not unit.differing(firmware.files("door", 0))
        assert not unit.digests(["firmware.zip.new"])
    assert opens(door) and "crash (1)" in door.sync().warnings[0]


def test_a_trial_that_its_host_abandons_opens_nothing_and_ends_by_itself(door):
    with door.connect() as unit:
        staging.stage(unit, {"firmware.zip": unit.read("firmware.zip")}, print)
        staging.switch(unit, ["firmware.zip"], on_trial=True)
        assert unit.mode == "trial"
    assert not opens(door)
    door.sim.do("wait 90")
    assert opens(door) and mode(door) == "service"


@pytest.mark.parametrize("runtime", ["cpython", "micropython"])
def test_damaged_firmware_leaves_the_door_locked_and_the_link_up(tmp_path, host, program, runtime):
    if runtime == "micropython":
        program(runtime)
    with rig_of(tmp_path, runtime=runtime) as door:
        kept, gone = (door.site.customers.enrol(name, None)[0] for name in "ab")
        door.sync()
        break_firmware(door)
        assert not door.visit(kept.code).of("relay")
        status = host("status", "--port", door.sim.port)
        assert status.status == 1 and "firmware.zip is damaged" in status.out
        door.site.customers.remove([gone.id])
        assert host("sync", "--port", door.sim.port).is_error("cannot start")
        assert host("install", "--port", door.sim.port).status == 0
        assert opens(door, kept.code) and not opens(door, gone.code)


@pytest.mark.parametrize(
    ("change", "words"),
    [(at_start("clock.sleep(20_000)"), "Hang"), (BROKEN["in the loop"][0], "AttributeError")],
)
def test_firmware_that_keeps_failing_gives_way_to_the_link(tmp_path, change, words):
    with shipping(changed(tmp_path, change)), rig_of(tmp_path) as rig:
        rig.sim.do("wait 70")
        rig.sim.settle()
        with rig.connect() as unit:
            assert unit.mode == "link-only" and unit.fault().startswith(words)
        assert len(Events(rig.sim.events).of("boot")) == 4


def test_the_firmware_is_tried_again_in_case_its_fault_has_passed(door, tmp_path):
    archive = tmp_path / "unit/cpython/firmware.zip"
    sound = archive.read_bytes()
    break_firmware(door)
    archive.write_bytes(sound)
    door.play("wait 300")
    assert opens(door) and ("crash", "ImportError") in door.log()


def test_crashes_far_apart_do_not_add_up(door):
    with door.connect() as unit:
        settings = json.loads(bytes(records.unseal("settings", unit.read("settings"))))
        spoilt = json.dumps(settings | {"alarm_seconds": None}).encode()
        unit.write_all({"settings": records.seal("settings", spoilt)})
    door.sim.do(*["wait 100", "tamper open", "tamper close"] * 4, "wait 5")
    door.sim.settle()
    assert len(Events(door.sim.events).of("crash")) >= 4 and opens(door)


def test_the_link_alone_is_no_way_round_pairing(door, host, tmp_path):
    break_firmware(door)
    for command in ("install", "sync", "repl"):
        outcome = host(command, "--port", door.sim.port, site=tmp_path / "other")
        assert outcome.is_error("belongs to another site")
    stranger = Connection(door.sim.port)
    welcome = stranger.greet(frames.Frame(frames.PAIR, 0, bytes(56)))
    assert door.site.keys.knows(welcome.label)
    stranger.begin(welcome, bytes(32))
    with pytest.raises(VoxlatchError):
        stranger.request({"do": "repl"})
    stranger.close()
    assert mode(door) == "link-only" and not Events(door.sim.events).of("repl")

    door.sim.do("erase on", "wait 6", "erase off", "wait 10")
    door.sim.settle()
    assert host("install", "--port", door.sim.port, site=tmp_path / "other").status == 0
    assert not opens(door)


def test_a_release_may_add_a_pin_and_raise_the_protocol(door, tmp_path, monkeypatch):
    package = changed(
        tmp_path,
        ("settings.py", '"red": 28,', '"red": 28, "spare": 25,'),
        (
            "drivers/board.py",
            "        self.red =",
            '        Output(pins["spare"])\n        self.red =',
        ),
        ("link/frames.py", f"PROTOCOL = {frames.PROTOCOL}", "PROTOCOL = 99"),
    )
    monkeypatch.setattr("voxlatch.link.unit.PROTOCOL", 99)
    with pytest.raises(VoxlatchError, match="run `host install`"):
        door.sync()
    with shipping(package):
        install(door.site, door.sim.port)
    assert opens(door)


def test_a_fault_in_a_request_is_a_crash_and_is_logged_by_its_whole_name(tmp_path):
    faults = "{77: lambda: None + 1, 78: lambda: 1 // 0}.get(call.message['first'], int)()"
    package = changed(tmp_path, ("link/admin.py", "log = self._log", f"{faults}; log = self._log"))
    with shipping(package), rig_of(tmp_path) as rig:
        for first in (77, 78):
            with rig.connect() as unit:
                with pytest.raises(VoxlatchError, match="firmware failed"):
                    unit.request("read-log", first=first)
                unit.restart()
                with pytest.raises(VoxlatchError, match="bad-request"):
                    unit.request("read-log", first="0")
        crashes = [reason for event, reason in rig.log() if event == "crash"]
    assert crashes == ["TypeError", "ZeroDivisionError"]


def test_a_hang_is_logged_as_the_watchdog(tmp_path):
    hang = "app.py", "self._dialogue.poll()", "self._dialogue.alarms.raised and clock.sleep(9000)"
    with shipping(changed(tmp_path, hang)), rig_of(tmp_path) as rig:
        rig.play("tamper open", "tamper close", "wait 20")
        assert rig.log()[-2:] == [("boot", "watchdog"), ("paired", "")]


@pytest.mark.parametrize("mpy", [0x1307, 0x1206], ids=["version", "machine code"])
def test_modules_that_the_board_cannot_load_are_never_sent(mpy):
    with pytest.raises(VoxlatchError, match=r"mpy-cross writes modules of format 6"):
        firmware.files("door", mpy)


@pytest.mark.parametrize("name", ["Pico W with RP2040", "Pico2 with RP2350-RISCV"])
def test_another_board_is_refused_by_name_and_keeps_its_firmware(door, tmp_path, name):
    board = "drivers/system.py", "chip.BOARD", f"'Raspberry Pi {name}'"
    with shipping(changed(tmp_path, board)), pytest.raises(VoxlatchError, match=name):
        install(door.site, door.sim.port)
    assert opens(door)


def test_a_units_kind_changes_with_its_firmware_or_not_at_all(tmp_path, monkeypatch):
    """A board that is wired for a line was installed as a door by mistake."""
    mistaken = firmware.files("door", 0)
    monkeypatch.setattr(firmware, "files", lambda *target: mistaken)
    with rig_of(tmp_path, "line") as rig:
        monkeypatch.undo()
        with shipping(changed(tmp_path, at_start("1 // 0"))), pytest.raises(VoxlatchError):
            install(rig.site, rig.sim.port, "line")
        with rig.connect() as unit:
            assert (unit.kind, unit.mode) == ("door", "service")
        install(rig.site, rig.sim.port, "line")
        with rig.connect() as unit:
            assert unit.description["ready"] and not unit.differing(firmware.files("line", 0))


@pytest.mark.parametrize(("board", "pins"), [("pico2", {23}), ("pico2w", set())])
def test_a_line_on_a_pico_2_updates_and_leaves_the_radios_pins_alone(
    tmp_path, monkeypatch, board, pins
):
    driven = set()
    monkeypatch.setattr(World, "drive", lambda world, pin, high: driven.add(pin))
    with rig_of(tmp_path, "line", board=board) as rig:
        with shipping(changed(tmp_path, at_start("pass"))):
            install(rig.site, rig.sim.port)
        assert mode(rig) == "service" and capacity.most_codes(rig.site.units.all()[0]) == 500
    assert driven & {23, 24, 25, 29} == pins


def test_a_simulated_door_takes_a_lines_firmware(rig):
    install(rig.site, rig.sim.port, "line")
    assert rig.site.units.all()[0].kind == "line"
