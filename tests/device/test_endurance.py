"""Long service and a full site, under unix MicroPython with a Pico's heap and flash."""

import pytest
import soundfile

from tests.conftest import THOROUGH, slow
from tests.rig import rig_of
from voxlatch import firmware, speech
from voxlatch.bench import phrase_of
from voxlatch.sync import capacity
from voxlatch_unit.storage import journal, voices

VISITS = 2000 if THOROUGH else 100


@pytest.fixture
def door(program, tmp_path):
    program("micropython")
    with rig_of(tmp_path, runtime="micropython") as rig:
        yield rig


def facts(rig):
    with rig.connect() as unit:
        return unit.description


def test_visits_leave_the_heap_where_it_was(door):
    code = door.enrol().code
    door.configure(open_seconds=1)
    rounds = [f"keys {code}#", door.genuine] * 9 + [f"keys {code}#", door.impostor, door.genuine]
    door.play(*rounds)
    before = facts(door)
    decisions = []
    for _ in range(VISITS // 10):
        decisions += door.play(*rounds).decisions
    after = facts(door)
    print(f"free heap: {before['heap_free']}, and after {VISITS} visits {after['heap_free']}")
    assert decisions.count(True) == VISITS and decisions.count(False) == VISITS // 10
    assert after["boot"] == before["boot"] and after["dropped_samples"] == 0
    # A stale word on the C stack can keep one dead object; a leak is 32 bytes a visit at least.
    assert abs(after["heap_free"] - before["heap_free"]) < 1000


def test_a_visit_survives_the_wrap_of_the_ticks_at_any_step(door):
    code = door.enrol().code
    door.sync()
    for seconds in range(11, 20):  # the simulator's ticks wrap 20 s after a boot
        events = door.play("power-cut", f"wait {seconds}", f"keys {code}#", door.genuine)
        assert events.decisions == [True] and events.on_for("relay") == 5000
        assert facts(door)["uptime"] - seconds in range(9, 20)


@pytest.mark.parametrize("kind", ["door", pytest.param("line", marks=slow)])
@pytest.mark.parametrize(
    ("board", "promised"), [("pico", 100), pytest.param("pico2", 300, marks=slow)]
)
def test_as_many_longest_phrases_as_are_promised_fit_beside_the_prompts_and_a_full_log(
    program, monkeypatch, tmp_path, kind, board, promised
):
    program("micropython")
    with rig_of(tmp_path, kind, "micropython", board=board) as door:
        fill_with_longest_phrases(door, monkeypatch, tmp_path, promised)


def fill_with_longest_phrases(door, monkeypatch, tmp_path, promised):
    takes = [phrase_of(4, number) for number in range(1, 6)]
    # The visit is to fill the flash, so it must pass: this take is in the reference, and the
    # replay guard knows only the first two.
    soundfile.write(tmp_path / "take.wav", takes[-1], 8000)
    enrolment = speech.enrol("default", takes, {})
    monkeypatch.setattr(speech, "enrol", lambda *_: enrolment)
    record = door.site.units.get(door.sync().unit)
    most, codes = capacity.most_voices(door.site, record), capacity.most_codes(record)
    customers = [door.site.customers.enrol(str(n), takes[:2])[0] for n in range(most)]
    for number in range(most, codes):
        door.site.customers.enrol(str(number), None)
    assert door.sync().customers == codes and most >= promised
    full_log = bytes(journal.PER_FILE * journal.ENTRY_SIZE)
    with door.connect() as unit:
        unit.write_all({f"log/{n}": full_log for n in range(journal.FILES)}, lambda *_: None)
    events = door.visit(customers[-1].code, f"say {tmp_path / 'take.wav'}")
    left = facts(door)
    print(f"free: {left['flash_free']} bytes of flash and {left['heap_free']} of heap")
    assert events.decisions == [True]
    grown = most * (
        capacity.blocks(voices.FILE_LIMIT) - capacity.blocks(len(enrolment.reference) + 20)
    )
    installed = firmware.files(door.kind, left["mpy"])
    grown += sum(n - capacity.blocks(len(installed[path])) for path, n in firmware.ARCHIVES.items())
    update = sum(firmware.ARCHIVES.values())
    spare = left["flash_free"] // capacity.BLOCK - grown - update
    print(f"{most} voices, and {spare} blocks to work in")
    assert spare >= capacity.WORKING_BLOCKS
