import importlib
from functools import cache
from pathlib import Path

import pytest

from voxlatch_unit.settings import PINS

HW = Path(__file__).parents[2] / "hw"

each_unit = pytest.mark.parametrize("unit", ["door", "line"])
each_board = pytest.mark.parametrize("unit", ["door", "panel", "line"])


@cache
def build(unit):
    return importlib.import_module(f"hw.{unit}").build()


def part(board, value):
    return next(part for part in board.circuit.parts if part.value.startswith(value))


def nets(pins):
    return {pin.net.name for pin in pins if pin.net is not pin.part.circuit.NC}


def galvanically_joined(board, net):
    """Every net with a path to this one through anything but an isolating part."""
    groups = []
    for part in board.circuit.parts:
        split = len(part.pins)
        if part.kind.symbol in ("barrier", "optocoupler", "transformer", "relay"):
            split = part.kind.pins.split().index("|")
        groups += [nets(part.pins[:split]), nets(part.pins[split:])]
    joined = {net}
    while more := set().union(*(group for group in groups if group & joined)) - joined:
        joined |= more
    return joined


@each_board
def test_the_committed_files_are_what_the_source_gives(unit):
    from tools.render_hw.files import files

    committed = {
        path.relative_to(HW).as_posix(): path.read_text(encoding="utf-8")
        for path in (HW / build(unit).name).iterdir()
        if path.suffix in (".net", ".csv", ".svg", ".kicad_sch", ".kicad_sym")
        or path.name == "sym-lib-table"
    }
    assert files(build(unit)) == committed, "run python -m tools.render_hw"


@each_board
def test_the_rule_check_passes_and_would_find_a_fault(unit):
    from tools.render_hw.files import rule_check

    board = build.__wrapped__(unit)
    assert rule_check(board) == 0
    part(board, "BC817")["B"].disconnect()
    assert rule_check(board) > 0


@each_unit
def test_the_netlist_has_the_firmwares_pins(unit):
    gpios = [pin for pin in part(build(unit), "Pico").pins if pin.name.startswith("GP")]
    wired = {name.lower(): int(pin.name[2:]) for pin in gpios for name in nets([pin])}
    assert wired == PINS[unit]


def test_the_guide_has_the_firmwares_pins():
    rows = [line.split("|") for line in (HW / "README.md").read_text("utf-8").splitlines()]
    table = [[cell.strip(" `") for cell in row[1:]] for row in rows if row[1:2] and "GP" in row[1]]
    for column, unit in enumerate(("door", "line"), 1):
        assert {row[column]: int(row[0][2:]) for row in table[1:] if row[column]} == PINS[unit]


@each_unit
def test_the_relay_is_held_off_without_the_pico(unit):
    on_the_net = [pin.part for pin in build(unit).nets["RELAY"].pins]
    assert any(p.value == "10K" and nets(p.pins) == {"RELAY", "GND"} for p in on_the_net)


def test_no_wire_to_the_doors_panel_has_a_path_to_the_inside():
    board = build("door")
    outside = galvanically_joined(board, "X_GND")
    assert nets(part(board, "panel audio").pins + part(board, "panel keys").pins) <= outside
    assert {name for name in board.nets if name.startswith("X_")} == outside
    assert not outside & galvanically_joined(board, "GND")


def test_only_data_comes_in_from_the_panel():
    """What the isolators drive reaches the Pico's inputs, and never the relay or the erase pin."""
    isolators = [p for p in build("door").parts.values() if p.value == "ISO7762"]
    driven = nets(p[name] for p in isolators for name in ("OUTE", "OUTF"))
    assert driven == {"COLUMN_1", "COLUMN_2", "COLUMN_3", "MICROPHONE_SD", "PANEL_OPEN"}


@pytest.mark.parametrize("cable", ["panel audio", "panel keys"])
def test_the_panels_cables_run_straight_through(cable):
    ends = (part(build(unit), cable).pins for unit in ("door", "panel"))
    controller, panel = ([(pin.num, pin.name, pin.net.name) for pin in end] for end in ends)
    assert controller == panel


@each_unit
def test_every_wire_that_leaves_the_box_meets_a_clamp_or_a_fuse(unit):
    board = build(unit)
    guards = ("SMA", "SMB", "SM712", "SP0505", "P3100", "PTC", "TeleLink")
    guarded = nets(
        pin for p in board.parts.values() if p.value.startswith(guards) for pin in p.pins
    )
    terminals = [p for p in board.parts.values() if "Phoenix" in p.kind.order and p.value != "lid"]
    bare = nets(pin for terminal in terminals for pin in terminal.pins) - guarded
    # Dry contacts, whose common has the fuse
    assert bare == {"door": set(), "line": {"/outputs/shut", "/outputs/made"}}[unit]


@each_board
def test_no_two_terminals_take_the_same_plug(unit):
    plugs = [p.kind.fittings for p in build(unit).parts.values() if "Phoenix" in p.kind.order]
    assert len(set(plugs)) == len(plugs) > 2


def test_the_exit_button_bridges_the_relays_open_contact():
    board = build("door")
    relay, lock = part(board, "G5LE"), part(board, "lock")
    assert nets([lock["PB1"], lock["PB2"]]) == nets([relay["COM"], relay["NO"]])
    assert lock["STRK"].net.name == relay["NO"].net.name


def test_a_reference_cannot_be_used_twice():
    from hw import parts

    with pytest.raises(ValueError, match="two parts named R1"):
        build("panel").part("R1", parts.resistor("1K"))


def test_two_blocks_of_a_sheet_cannot_share_a_net_by_chance():
    from hw import parts

    block = build.__wrapped__("door").block("strike", "Another")
    with pytest.raises(ValueError, match="net named /strike/coil"):
        block.add("R99", parts.resistor("1K"), (0, 0, "right"), "coil", "GND")


def test_the_line_has_no_path_to_the_pico():
    board = build("line")
    line_side = galvanically_joined(board, "TIP")
    assert {"LINE_B", "HELD_A", "/interface/base"} <= line_side
    assert not line_side & nets(part(board, "Pico").pins)
