"""The circuits, as the committed schematics have them."""

import csv
import shutil
from functools import cache
from xml.etree import ElementTree

import pytest

from hw.kicad import HW, PROJECTS, Schematic, connected, nets
from voxlatch_unit.settings import PINS

each_unit = pytest.mark.parametrize("unit", ["door", "line"])
each_board = pytest.mark.parametrize("unit", ["door", "panel", "line"])

FOLDERS = {"door": HW / "door-unit", "panel": HW / "door-panel", "line": HW / "line-unit"}
# The pins on one side of each isolating part.
ISOLATING = {
    "ISO7762": range(1, 9),
    "TMR": (1, 2, 3),
    "LTV-814": (1, 2),
    "600:600": (1, 3),
    "G5LE": (2, 5),
    "G6S": (1, 12),
}


@cache
def schematic(unit):
    return Schematic(FOLDERS[unit])


def part(board, value):
    return next(part for part in board.parts.values() if part.value.startswith(value))


def terminals(board):
    return [part for part in board.parts.values() if "Phoenix" in part.fields["MPN"]]


def galvanically_joined(board, net):
    """Every net with a path to this one through anything but an isolating part."""
    groups = []
    for part in board.parts.values():
        side = next((pins for name, pins in ISOLATING.items() if part.value.startswith(name)), ())
        groups.append(nets(pin for pin in part.pins if int(pin.number) in side))
        groups.append(nets(pin for pin in part.pins if int(pin.number) not in side))
    return connected(net, groups)


def test_every_project_is_tested():
    assert sorted(folder.name for folder in FOLDERS.values()) == PROJECTS


@each_board
def test_the_electrical_rule_check_passes(unit):
    assert schematic(unit).rule_violations() == []


@pytest.mark.parametrize(
    ("sheet", "old", "new", "fault"),
    [
        ("strike", "(wire ", "(polyline ", "has only one pin"),
        ("barrier", "(no_connect ", "(junction ", "has only one pin"),
        ("barrier", "(pin input ", "(pin output ", "has several outputs"),
        ("door-unit", '"#FLG', '"#PWR', "has no supply"),
    ],
)
def test_the_electrical_rule_check_finds_a_fault(sheet, old, new, fault, tmp_path):
    folder = shutil.copytree(FOLDERS["door"], tmp_path / "door-unit")
    path = folder / f"{sheet}.kicad_sch"
    path.write_text(path.read_text().replace(old, new))
    assert any(fault in violation for violation in Schematic(folder).rule_violations())


@each_board
def test_the_parts_list_has_the_schematics_parts_and_adds_up(unit):
    with (FOLDERS[unit] / "parts.csv").open(encoding="utf-8") as table:
        *rows, total = csv.DictReader(table)
    listed = {ref: row["Part"] for row in rows for ref in row["References"].split()}
    assert listed == {ref: part.fields["MPN"] for ref, part in schematic(unit).parts.items()}
    assert all(len(row["References"].split()) in (0, int(row["Quantity"])) for row in rows)
    cost = "Rough cost (USD)"
    assert sum(float(row[cost]) for row in rows) == pytest.approx(float(total[cost]))


@each_board
def test_each_sheets_picture_has_its_parts(unit):
    parts = schematic(unit).parts.values()
    for sheet in {part.sheet for part in parts}:
        texts = set(ElementTree.parse(FOLDERS[unit] / f"{sheet}.svg").getroot().itertext())
        shown = {text for part in parts if part.sheet == sheet for text in (part.ref, part.value)}
        assert shown <= texts, f"plot {sheet}.svg again"


@each_unit
def test_the_schematic_has_the_firmwares_pins(unit):
    gpios = [pin for pin in part(schematic(unit), "Pico").pins if pin.name.startswith("GP")]
    wired = {name.lower(): int(pin.name[2:]) for pin in gpios for name in nets([pin])}
    assert wired == PINS[unit]


def test_the_guide_has_the_firmwares_pins():
    rows = [line.split("|") for line in (HW / "README.md").read_text("utf-8").splitlines()]
    table = [[cell.strip(" `") for cell in row[1:]] for row in rows if row[1:2] and "GP" in row[1]]
    for column, unit in enumerate(("door", "line"), 1):
        assert {row[column]: int(row[0][2:]) for row in table[1:] if row[column]} == PINS[unit]


@each_unit
def test_the_relay_is_held_off_without_the_pico(unit):
    board = schematic(unit)
    on_the_net = [board.parts[pin.ref] for pin in board.pins_by_net["RELAY"]]
    assert any(p.value == "10K" and nets(p.pins) == {"RELAY", "GND"} for p in on_the_net)


def test_no_wire_to_the_doors_panel_has_a_path_to_the_inside():
    board = schematic("door")
    outside = galvanically_joined(board, "X_GND")
    assert nets(part(board, "panel audio").pins + part(board, "panel keys").pins) <= outside
    assert {name for name in board.pins_by_net if name.startswith("X_")} == outside
    assert not outside & galvanically_joined(board, "GND")


def test_only_data_comes_in_from_the_panel():
    """What the isolators drive reaches the Pico's inputs, and never the relay or the erase pin."""
    isolators = [p for p in schematic("door").parts.values() if p.value == "ISO7762"]
    driven = nets(p[name] for p in isolators for name in ("OUTE", "OUTF"))
    assert driven == {"COLUMN_1", "COLUMN_2", "COLUMN_3", "MICROPHONE_SD", "PANEL_OPEN"}


@pytest.mark.parametrize("cable", ["panel audio", "panel keys"])
def test_the_panels_cables_run_straight_through(cable):
    ends = (part(schematic(unit), cable).pins for unit in ("door", "panel"))
    controller, panel = ([(pin.number, pin.name, pin.net) for pin in end] for end in ends)
    assert controller == panel


@each_unit
def test_every_wire_that_leaves_the_box_meets_a_clamp_or_a_fuse(unit):
    board = schematic(unit)
    guards = ("SMA", "SMB", "SM712", "SP0505", "P3100", "PTC", "TeleLink")
    guarded = nets(
        pin for p in board.parts.values() if p.value.startswith(guards) for pin in p.pins
    )
    leaving = [terminal for terminal in terminals(board) if terminal.value != "lid"]
    bare = nets(pin for terminal in leaving for pin in terminal.pins) - guarded
    # Dry contacts, whose common has the fuse
    assert bare == {"door": set(), "line": {"/outputs/shut", "/outputs/made"}}[unit]


@each_board
def test_no_two_terminals_take_the_same_plug(unit):
    plugs = [terminal.fields["MPN"] for terminal in terminals(schematic(unit))]
    assert len(set(plugs)) == len(plugs) > 2


def test_the_exit_button_bridges_the_relays_open_contact():
    board = schematic("door")
    relay, lock = part(board, "G5LE"), part(board, "lock")
    assert nets([lock["PB1"], lock["PB2"]]) == nets([relay["COM"], relay["NO"]])
    assert lock["STRK"].net == relay["NO"].net


def test_a_reference_cannot_be_used_twice(tmp_path):
    folder = shutil.copytree(FOLDERS["panel"], tmp_path / "door-panel")
    sheet = folder / "panel.kicad_sch"
    sheet.write_text(sheet.read_text().replace('"R2"', '"R1"'))
    with pytest.raises(ValueError, match="named R1"):
        Schematic(folder)


def test_the_line_has_no_path_to_the_pico():
    board = schematic("line")
    line_side = galvanically_joined(board, "TIP")
    assert {"LINE_B", "HELD_A", "/interface/base"} <= line_side
    assert not line_side & nets(part(board, "Pico").pins)
