"""The floor of free heap, under unix MicroPython with a Pico's share of it."""

import re

import pytest

from tests.firmwares import at_start, changed, shipping
from tests.rig import ANSWER, rig_of
from voxlatch import audio, demo, firmware, speech
from voxlatch.bench import bench
from voxlatch.errors import VoxlatchError
from voxlatch.firmware.flattening import file_of
from voxlatch.install import install
from voxlatch.link import RefusedError, listening
from voxlatch.methods import METHODS
from voxlatch.speech import models
from voxlatch.sync import heap
from voxlatch_unit.storage import flash

# Each kind's output, and how much more it has free here than on the emulated chip, whose own tests
# hold these figures to 3 kB.
KINDS = {
    "door": ("door", "wiegand34", 4700),
    "line": ("line", "relay", 7700),
    "reader": ("door", "osdp", 0),
}


@pytest.fixture
def door(program, tmp_path):
    program("micropython")
    with rig_of(tmp_path, runtime="micropython") as rig:
        rig.code = rig.enrol().code
        rig.sync()
        rig.log()
        yield rig


def free(rig):
    with rig.connect() as unit:
        return unit.description["heap_free"]


def hogging(tmp_path, size):
    """Firmware that takes so much more."""
    return shipping(changed(tmp_path, at_start(f"hog = bytearray({size})")))


def with_more_weights(count):
    model = speech.model_file("default")
    weights = bytes(models.load(model).weights) + bytes(count)
    return models.pack_model(models.settings(model), weights)


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_keeps_the_floor_with_every_feature_on(program, tmp_path, name):
    program("micropython")
    kind, output, optimism = KINDS[name]
    with rig_of(tmp_path, kind, "micropython", guard=True) as rig:
        rig.configure(challenge="both", output=output)
        rig.play(*rig.enter("000000"), "wait 2", "keys *" if kind == "door" else "hang-up")
        with rig.connect() as unit:
            facts = unit.description
    print(f"{name}: {facts['heap_free'] - optimism} bytes")
    assert facts["ready"] and facts["heap_free"] - optimism >= heap.FLOOR


def test_a_visit_with_digits_fits_in_the_floor_and_gives_its_memory_back(door, tmp_path):
    door.site.customers.enrol("customer", None, digits=demo.enrolled_digits())
    door.configure(replay_guard="on")
    with hogging(tmp_path, free(door) - heap.FLOOR - 1500):
        install(door.site, door.sim.port)
    before = free(door)
    assert door.visit(door.code, ANSWER).decisions == [True] and ("adapted", "") in door.log()
    assert before < heap.FLOOR + 3000 and free(door) > before - 4500  # names and prompts stay


@pytest.mark.parametrize("method", METHODS)
def test_a_hosts_heaviest_requests_fit_in_the_floor(door, tmp_path, method):
    door.configure(method=method)
    customer, take = door.site.customers.get("customer").id, audio.read(door.voices.genuine)
    with hogging(tmp_path, free(door) - heap.FLOOR - 1500):
        install(door.site, door.sim.port)
    with door.connect() as unit:
        bench(unit, method)
        decision, _ = listening.probe(unit, door.site.voices.reference(customer), take, "normal")
        assert decision.score == listening.verify(unit, customer, take).score
        door.sim.do(door.genuine)
        assert listening.listen(unit, "speak").whole
        unit.write_all({"prompts/long": bytes(range(256)) * 30})
        assert unit.read("prompts/long") == bytes(range(256)) * 30


def test_what_a_host_has_had_loaded_is_let_go(door):
    before = free(door)
    with door.connect() as unit:
        bench(unit, "default")
    assert before - 6000 < free(door) < before - 3500  # the bench's own has gone at once
    door.play("wait 61")
    assert free(door) > before - 3000  # the names stay


def test_a_recording_whose_code_was_let_go_is_not_scored_on(door):
    customer = door.site.customers.get("customer").id
    with door.connect() as unit:
        unit.request("verify", offset=0, customer=customer, data=bytes(640))
        door.play("wait 61")
        with pytest.raises(RefusedError) as refusal:
            unit.request("verify", offset=640, data=bytes(640))
    assert refusal.value.reason == "interrupted"


def test_weights_take_no_heap_while_the_mapped_flash_holds_them(door):
    room = firmware.boards.PICO.mapped_bytes - len(
        models.load(speech.model_file("default")).weights
    )
    before = free(door)
    with door.connect() as unit:
        with pytest.raises(VoxlatchError, match=r"would take \d+ kB.*not sent.*Pico 2"):
            heap.check(unit, "door", {"model": with_more_weights(room + 16)})
        fitting = {"model": with_more_weights(room)}
        heap.check(unit, "door", fitting)
        unit.write_all(fitting)
        unit.restart()
        assert unit.description["ready"] and unit.description["heap_free"] > before - 1500


def test_a_model_that_finds_no_memory_is_logged_as_that(door):
    with door.connect() as unit:
        unit.write_all({"model": with_more_weights(250_000)})
        unit.restart()
        assert "no memory for its model" in heap.warnings(unit, "door")[0]
    assert ("crash", "MemoryError") in door.log()
    door.sync()
    assert door.admits(door.code)


def test_settings_that_would_break_the_floor_are_not_sent(door, tmp_path):
    gone = door.site.customers.enrol("gone", None)[0]
    with hogging(tmp_path, free(door) - heap.FLOOR - 7000):
        install(door.site, door.sim.port)
    door.site.customers.remove([gone.id])
    with pytest.raises(VoxlatchError, match=r"heap free.*not sent.*other than osdp"):
        door.configure(output="osdp")
    assert door.admits(door.code) and not door.visit(gone.code).of("relay")
    door.configure(output="relay", challenge="both")  # which fits
    assert free(door) >= heap.FLOOR


def test_firmware_that_would_break_the_floor_is_not_kept(door, tmp_path):
    before = free(door)
    with hogging(tmp_path, before - heap.FLOOR + 3000):  # noqa: SIM117
        with pytest.raises(VoxlatchError, match=r"2\d kB of heap free.*keeps the old"):
            install(door.site, door.sim.port)
    assert abs(free(door) - before) < 2000 and door.admits(door.code)


def test_a_crash_of_compiled_firmware_names_its_file_function_and_line(program, tmp_path):
    program("micropython")
    change = "drivers/relay.py", "self._timer.restart()", "ms and bytearray(10**6)"
    package = changed(tmp_path, change)
    with shipping(package), rig_of(tmp_path, runtime="micropython") as rig:
        code = rig.site.customers.enrol("a", None)[0].code
        rig.sync()
        rig.sim.do(f"keys {code}#", "wait 5")
        rig.sim.settle()
        assert ("crash", "MemoryError") in rig.log()
        with rig.connect() as unit:
            traceback = unit.read(flash.LOGGED_FAULT).decode()
    name, line, function = re.findall(r'File "(.*)", line (\d+), in (\S+)', traceback)[-1]
    assert (file_of(name), function) == (change[0], "pulse")
    assert change[2] in (package / change[0]).read_text().split("\n")[int(line) - 1]
