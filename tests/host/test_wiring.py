"""The self-test, on a simulator with wires crossed and missing."""

import random
from contextlib import ExitStack

import pytest

from tests.panel import KEY, panel_on, socket_wire
from tests.rig import Events, rig_of
from voxlatch import osdp
from voxlatch.wiring import CHECKS, Technician, check_wiring, keypad
from voxlatch_unit.drivers import KEYS

ACTIONS = {
    "exit_button": ["exit-button"],
    "door_contact": ["door open", "door close"],
    "tamper": ["tamper open", "tamper close"],
    "erase": ["erase on", "wait 6", "erase off"],
    "led_wire": ["led-wire low"],
    "led_wire_free": ["led-wire free"],
    "ring": ["ring 1"],
    "polarity": ["reversal"],
}


class Person:
    """Does as told, and reports what the simulator's events show."""

    def __init__(self, sim):
        self.sim, self.seen = sim, len(sim.events)

    def play(self, *lines):
        # `settle` would wait for the hook to drop, so an event marks the end.
        self.sim.do(*lines, "mark")
        self.sim.wait_for("mark")

    def do(self, name, action):
        self.play(*ACTIONS.get(name, [f"press {name}", f"release {name}"]))

    def observe(self, signs):
        self.play("wait 0.1")
        events, self.seen = self.sim.events[self.seen :], len(self.sim.events)
        for event in reversed(events):
            if event["event"] == "decision":
                return "green" if event["accepted"] else "red"
            if event["event"] == "prompt":
                return "speaker"
            if event.get("on") or event.get("off"):
                return event["event"]
        return ""


def faults(rig, *lines, only=None):
    person = Person(rig.sim)
    person.play(*lines, "wait 1")
    person.seen = len(rig.sim.events)
    skip = set(CHECKS[rig.kind]) - set(only or CHECKS[rig.kind])
    unused = set() if only else {"led_wire", "rs485"}
    with rig.connect() as unit:
        technician = Technician(person.do, person.observe)
        findings = list(check_wiring(rig.site, unit, technician, skip, wait=0.1))
    assert {finding.check for finding in findings} == set(CHECKS[rig.kind]) - skip - unused
    return {finding.check: finding.advice for finding in findings if not finding.ok}


@pytest.fixture
def door(rig):
    rig.sync()
    return rig


@pytest.fixture
def line(tmp_path):
    with rig_of(tmp_path, "line") as rig:
        rig.sync()
        yield rig


@pytest.mark.parametrize("runtime", ["cpython", "micropython"])
@pytest.mark.parametrize("kind", ["door", "line"])
def test_a_unit_wired_rightly_passes_and_goes_back_to_work(kind, runtime, tmp_path, program):
    if runtime == "micropython":
        program(runtime)
    with rig_of(tmp_path, kind, runtime) as rig:
        code = rig.enrol().code
        rig.sync()
        assert faults(rig) == {}
        assert [event for event, _ in rig.log()[-3:]] == ["selftest", "restart", "boot"]
        assert rig.admits(code)


def test_a_doors_crossed_wires_are_named(door):
    pairs = "row_1 row_3", "exit_button erase", "door_contact tamper", "green red", "relay alarm"
    found = faults(
        door, *(f"wires cross {pair}" for pair in pairs), "wires cross speaker_ws speaker_sd"
    )
    assert found.keys() == {"keypad", "speaker", *" ".join(pairs[1:]).split()}
    assert found["keypad"] == (
        "The wire for row_1 (GP6) is on the pin for row_3 (GP8): move it. "
        "The wire for row_3 (GP8) is on the pin for row_1 (GP6): move it."
    )
    assert "door_contact (GP26) is on the pin for tamper (GP27)" in found["door_contact"]
    assert found["relay"] == "relay (GP15) works alarm, whose wire belongs on alarm (GP3)."


def test_a_doors_missing_wires_are_named(door):
    wires = (
        "column_2",
        "exit_button",
        "tamper",
        "duress",
        "wiegand_d1",
        "microphone_ws",
        "clock_scl",
    )
    found = faults(door, *(f"wires cut {wire}" for wire in wires))
    assert found.keys() == {"keypad", "microphone", "clock", *wires[1:5]}
    assert found["keypad"] == "Nothing reaches column_2 (GP11): check that wire."
    assert found["tamper"].startswith("tamper (GP27) never moves. It should be closed at rest")
    assert found["exit_button"].startswith("Nothing reaches exit_button (GP22)")
    assert faults(door, "wires mend", only=found) == {}


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        ("cut polarity", {"polarity": "Nothing reaches polarity (GP21)"}),
        ("cut loop", {"loop": "Nothing reaches loop (GP20)"}),
        ("cut audio_in", {"audio_in": "does not move"}),
        ("cross ring polarity", {"ring": "on the pin for polarity", "polarity": "polarity (GP21)"}),
        ("cross loop polarity", {"loop": "pin for polarity", "polarity": "pin for loop"}),
    ],
)
def test_a_lines_wrong_wires_are_named(line, fault, advice):
    only = "ring", "loop", "audio_in", "polarity"
    found = faults(line, f"wires {fault}", only=only)
    assert found.keys() == advice.keys()
    assert all(words in found[check] for check, words in advice.items())


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        ("mend", {}),
        ("cut led_wire", {"led_wire": "Nothing reaches led_wire (J6 LED)"}),
        (
            "cross led_wire wiegand_d1",
            {"wiegand_d1": "(GP1) works led_wire, whose wire belongs on", "led_wire": "(J6 LED)"},
        ),
    ],
)
def test_an_access_panels_led_wire_is_tried(rig, fault, advice):
    rig.configure(output="wiegand26")
    rig.sync()
    found = faults(rig, f"wires {fault}", only=("wiegand_d0", "wiegand_d1", "led_wire"))
    assert found.keys() == advice.keys()
    assert all(words in found[check] for check, words in advice.items())


@pytest.mark.parametrize(
    ("fault", "address", "advice"),
    [
        ("mend", 0, ""),
        ("mend", 5, "to address 5, and this unit is 0"),
        ("cross rs485_a rs485_b", 0, "rs485_a (J6 A) and rs485_b (J6 B): swap them"),
        ("cut rs485_b", 0, "Nothing comes from rs485_a (J6 A) and rs485_b (J6 B)"),
        ("cut wiegand_d1", 0, "JP3 is at 485"),
        ("cut wiegand_d0", 0, "put JP2 at 485"),
    ],
)
def test_the_bus_is_tried_with_libosdps_panel(rig, fault, address, advice):
    rig.configure(output="osdp")
    rig.sync()
    person = Person(rig.sim)
    person.play(f"wires {fault}")
    others = set(CHECKS["door"]) - {"rs485"}
    with rig.connect() as unit, ExitStack() as bus:
        osdp.set_key(unit, KEY)

        def start_panel(*_):
            wire = bus.enter_context(socket_wire(rig.sim.osdp_port, 0.2 if advice else 2))
            bus.enter_context(panel_on(wire, {address: KEY}))

        technician = Technician(start_panel, person.observe)
        (finding,) = check_wiring(rig.site, unit, technician, others, 2 if advice else 20)
    assert finding.ok == (not advice) and advice in finding.advice


def test_any_order_of_a_keypads_wires_is_explained():
    chance = random.Random(0)
    for _ in range(10):
        pin_of = dict(zip(keypad.WIRES, chance.sample(range(7), 7), strict=True))
        read = {}
        for index, key in enumerate(KEYS):
            low, high = sorted((pin_of[f"row_{index // 3 + 1}"], pin_of[f"column_{index % 3 + 1}"]))
            read[key] = KEYS[3 * low + high - 4] if low < 4 <= high else ""
        wrong = {w: keypad.WIRES[pin] for w, pin in pin_of.items() if keypad.WIRES[pin] != w}
        assert keypad.explain(read) == wrong


def test_a_unit_left_in_its_test_opens_for_nobody_and_comes_back_by_itself(door):
    code = door.enrol().code
    door.sync()
    with door.connect() as unit:
        unit.request("wiring", outputs=["alarm"])
    events = door.play(f"keys {code}#", "wait 300")
    assert not events.of("relay") and not events.prompts
    assert events.of("boot") and events.switched("alarm") == [False]
    assert door.admits(code)


def test_the_command_asks_first_and_exits_with_1_for_a_fault(door, host):
    others = [f"--skip={check}" for check in CHECKS["door"] if check not in ("green", "relay")]
    command = "selftest", "--port", door.sim.port, "--json", *others
    assert host(*command, typed="n\n").is_error("Nothing was changed")
    assert not Events(door.sim.events).of("relay")
    assert host(*command, typed="y\nwhat?\nGreen\nagain\nrelay\n").status == 0
    assert Events(door.sim.events).switched("relay") == [True, False] * 2
    outcome = host(*command, "--yes", typed="red\nnone\n")
    assert outcome.status == 1
    assert [(record["check"], record["ok"]) for record in outcome.records] == [
        ("green", False),
        ("relay", False),
    ]
    assert host(*command, "--yes").is_error("needs an answer")
    assert host(*command, "--yes", "--skip", "lamp").is_error("no check called lamp")
    with door.connect() as unit:
        assert unit.description["ready"]
