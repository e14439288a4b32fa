"""The KiCad boards as committed. Only the tests of the export need KiCad."""

import csv
import json
import os
import shutil
import subprocess
import zipfile
from functools import cache
from xml.etree import ElementTree

import pytest

from hw.kicad import HW, Schematic, children, properties, read, value
from voxlatch_unit.settings import PINS

from ..conftest import ROOT, missing
from .test_schematics import FOLDERS, each_board, each_unit, galvanically_joined, schematic

KICAD_PYTHON = "/usr/bin/python3"


def file(unit, suffix):
    return FOLDERS[unit] / f"{FOLDERS[unit].name}.kicad_{suffix}"


@cache
def footprints(unit):
    found = children(read(file(unit, "pcb")), "footprint")
    return {children(footprint, "fp_text")[0][2]: footprint for footprint in found}


def pad_nets(footprint):
    return {pad[1]: children(pad, "net")[0][2] for pad in children(footprint, "pad") if pad[1]}


def place(unit, ref):
    return complex(*map(float, children(footprints(unit)[ref], "at")[0][1:3]))


def export(hw, name, to):
    if subprocess.run([KICAD_PYTHON, "-c", "import pcbnew"], capture_output=True).returncode:
        missing("KiCad is not installed")
    command = [KICAD_PYTHON, "-B", "-m", "tools.boards", "export", name, "--hw", hw, "--to", to]
    # KiCad keeps settings in the home folder.
    environment = os.environ | {"XDG_CONFIG_HOME": str(to), "PYTHONPATH": ""}
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


@pytest.fixture
def kicad(program):
    program(KICAD_PYTHON)
    program("gerbv")


def wiring_of_schematic(board):
    """The pads of each net."""
    return {frozenset(pin[:2] for pin in pins) for pins in board.pins_by_net.values()}


def wiring_of_board(unit):
    pads = {}
    for ref, footprint in footprints(unit).items():
        for pad, net in pad_nets(footprint).items():
            pads.setdefault(net, set()).add((ref, pad))
    return {frozenset(joined) for joined in pads.values() if len(joined) > 1}


@each_board
def test_the_board_has_the_schematics_parts_and_connections(unit):
    parts = schematic(unit).parts
    assert footprints(unit).keys() == parts.keys()
    for ref, footprint in footprints(unit).items():
        assert value(footprint, "path") == parts[ref].path, ref
        assert footprint[1] == parts[ref].fields["Footprint"], ref
        assert children(footprint, "fp_text")[1][2] == parts[ref].value, ref
        assert properties(footprint)["MPN"] == parts[ref].fields["MPN"], ref
    assert wiring_of_board(unit) == wiring_of_schematic(schematic(unit))


@pytest.mark.parametrize(("old", "new"), [("(wire ", "(polyline "), ("(mirror y)", "")])
def test_a_lost_wire_or_a_part_turned_round_would_show(old, new, tmp_path):
    folder = shutil.copytree(FOLDERS["panel"], tmp_path / "door-panel")
    sheet = folder / "panel.kicad_sch"
    sheet.write_text(sheet.read_text().replace(old, new, 1))
    assert wiring_of_board("panel") != wiring_of_schematic(Schematic(folder))


@each_unit
def test_the_board_has_the_firmwares_pins(unit):
    # From the Pico's data sheet, and not from its symbol: pins 1 to 34, with "-" for no GPIO.
    pinout = "0 1 - 2 3 4 5 - 6 7 8 9 - 10 11 12 13 - 14 15 16 17 - 18 19 20 21 - 22 - 26 27 - 28"
    gpios = {str(pad): int(gpio) for pad, gpio in enumerate(pinout.split(), 1) if gpio != "-"}
    nets = pad_nets(footprints(unit)["A1"])
    used = {
        nets[pad].lower(): gpio for pad, gpio in gpios.items() if "unconnected" not in nets[pad]
    }
    assert used == PINS[unit]


@pytest.mark.parametrize(
    ("unit", "net", "side"),
    [("door", "X_GND", "Outside"), ("line", "TIP", "Line"), ("line", "/outputs/made", "Contacts")],
)
def test_the_barriers_rule_covers_exactly_the_nets_beyond_it(unit, net, side):
    classes = json.loads(file(unit, "pro").read_text())["net_settings"]["classes"]
    ruled = {name for rule in classes if rule["name"].startswith(side) for name in rule["nets"]}
    connected = {name for name in ruled if not name.startswith("unconnected-")}
    assert connected == galvanically_joined(schematic(unit), net)
    assert file(unit, "dru").read_text().count(f"A.NetClass == '{side}")


def test_the_relays_rule_names_the_net_of_its_coil():
    coil = pad_nets(footprints("door")["K20"])["2"]
    assert f"B.NetName == '{coil}'" in file("door", "dru").read_text()


def test_the_lines_audio_is_far_from_what_switches():
    receiving = [place("line", ref) for ref in ("U60", "T1", "R64", "R65", "R74", "C74")]
    switching = [place("line", ref) for ref in ("U1", "K20", "K45", "Q20", "Q45")]
    assert min(abs(one - other) for one in receiving for other in switching) > 35


def test_the_template_has_the_boards_holes_and_keeps_the_microphone_from_the_speaker():
    shapes = list(ElementTree.parse(FOLDERS["panel"] / "drilling.svg").getroot())
    holes = [  # a labelled hole is a circle, a cross and then its label
        (label.text, complex(float(hole.get("cx")), float(hole.get("cy"))))
        for hole, label in zip(shapes, shapes[2:], strict=False)
        if hole.tag.endswith("circle")
    ]
    drilled, screws = dict(holes), [at for use, at in holes if use == "board"]
    on_the_board = [place("panel", f"H{n}") for n in (1, 2, 3, 4)]
    for ref, use in (("D1", "green"), ("D3", "red")):
        light = place("panel", ref) + 1.27
        assert sorted(abs(drilled[use] - at) for at in screws) == pytest.approx(
            sorted(abs(light - at) for at in on_the_board), abs=0.01
        )
    assert value(footprints("panel")["D1"], "layer") == "B.Cu"
    grille = [at for use, at in holes if use is None and at.imag > 130]
    assert abs(drilled["microphone"] - sum(grille) / len(grille)) > 100


@each_board
def test_the_rule_check_passes_and_the_files_are_written(kicad, unit, tmp_path):
    board, name = schematic(unit), FOLDERS[unit].name
    outcome = export(HW, name, tmp_path)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    folder = tmp_path / name
    assert "Found 0 unconnected pads" in (folder / "rule-check.txt").read_text()
    with zipfile.ZipFile(folder / "gerbers.zip") as gerbers:
        endings = sorted(name.rsplit(".")[-1] for name in gerbers.namelist())
    assert endings == ["drl", "drl", "gbl", "gbo", "gbs", "gm1", "gtl", "gto", "gtp", "gts"]
    with (folder / "placement.csv").open() as table:
        rows = list(csv.DictReader(table))
    assert {row["Designator"] for row in rows} >= {ref for ref in board.parts if ref[0] != "H"}
    width, height = (96, 44) if unit == "panel" else (160, 100)
    assert all(0 < float(row["Mid X"]) < width and 0 < float(row["Mid Y"]) < height for row in rows)
    assert (folder / "front.png").stat().st_size > 10_000 and (folder / "parts.csv").exists()


@pytest.mark.parametrize(
    ("unit", "net", "x", "rule"),
    [("door", "X_GND", 141, "Panel barrier"), ("line", "TIP", 124, "Line barrier")],
)
def test_copper_in_the_barrier_or_a_cut_track_leaves_nothing_to_order(
    kicad, unit, net, x, rule, tmp_path
):
    name = FOLDERS[unit].name
    shutil.copytree(HW / name, tmp_path / "hw" / name)
    path = tmp_path / "hw" / name / file(unit, "pcb").name
    number = next(entry[1] for entry in children(read(path), "net") if entry[2] == net)
    stray = f'(segment (start {x} 40) (end {x} 110) (width 0.25) (layer "F.Cu") (net {number}))'
    lines = path.read_text().splitlines()
    relay = next(entry[1] for entry in children(read(path), "net") if entry[2] == "RELAY")
    kept = [line for line in lines if not ("(segment" in line and f"(net {relay})" in line)]
    path.write_text("\n".join(kept).rstrip().removesuffix(")") + stray + ")")
    outcome = export(tmp_path / "hw", name, tmp_path / "out")
    assert outcome.returncode == 1 and rule in outcome.stdout and "unconnected" in outcome.stdout
    assert not (tmp_path / "out" / name / "gerbers.zip").exists()


@each_unit
def test_the_rule_check_keeps_all_copper_from_under_the_antenna(unit):
    """The Pico 2 W's data sheet asks for 14 by 9 mm, at the end that has no USB socket."""
    [zone] = [z for z in children(read(file(unit, "pcb")), "zone") if children(z, "keepout")]
    barred = {what for what, rule in children(zone, "keepout")[0][1:] if rule == "not_allowed"}
    assert barred >= {"tracks", "vias", "pads", "copperpour"} and value(zone, "layers") == "F&B.Cu"
    points = children(children(children(zone, "polygon")[0], "pts")[0], "xy")
    corners = [complex(float(x), float(y)) - place(unit, "A1") for _, x, y in points]
    assert len(children(footprints(unit)["A1"], "at")[0]) == 3  # so it is not turned
    assert {round(corner.real, 2) for corner in corners} == {-7, 7}
    assert {round(corner.imag - 49.63, 2) for corner in corners} == {-9, 3}  # from the Pico's end
