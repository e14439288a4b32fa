"""The schematics as committed, read by where things lie: KiCad 6 has no command for that."""

import shutil

import pytest

from tools.boards.sexp import Component, children, read, read_netlist, value

from .test_boards import HW, build, each_board


def point(node):
    return complex(round(float(node[1]) * 100), round(float(node[2]) * 100))


def at(node):
    return point(children(node, "at")[0])


def properties(node):
    return {entry[1]: entry[2] for entry in children(node, "property")}


def pins(symbol, library):
    """Each one's number, and its place on the sheet."""
    turn = 1j ** (int(children(symbol, "at")[0][3]) // 90)
    for unit in children(library[value(symbol, "lib_id")], "symbol"):
        for pin in children(unit, "pin") * unit[1].endswith(f"_{value(symbol, 'unit')}_1"):
            offset = (at(pin) * turn).conjugate()
            mirrored = ["mirror", "y"] in symbol
            yield pin, at(symbol) + (-offset.conjugate() if mirrored else offset)


def net_finder(sheet, name, library):
    """A wire joins its ends, and any label or junction that lies along it."""
    names = [(at(label), label[1]) for label in children(sheet, "global_label")]
    names += [(at(label), f"/{name}/{label[1]}") for label in children(sheet, "label")]
    for symbol in children(sheet, "symbol"):
        if ["power"] in library[value(symbol, "lib_id")]:
            names += [(place, value(pin, "name")) for pin, place in pins(symbol, library)]
    taps = [place for place, _ in names] + [at(dot) for dot in children(sheet, "junction")]
    wires = []
    for wire in children(sheet, "wire"):
        start, end = map(point, children(wire, "pts")[0][1:])
        along = (tap for tap in taps if abs(tap - start) + abs(end - tap) == abs(end - start))
        wires.append({start, end, *along})

    def net(place):
        joined = {place}
        while more := set().union(*(wire for wire in wires if wire & joined)) - joined:
            joined |= more
        return "=".join(sorted({name for place, name in names if place in joined}))

    return net


def components(top_file):
    found = {}
    for entry in children(read(top_file), "sheet"):
        sheet = read(top_file.with_name(properties(entry)["Sheet file"]))
        library = {symbol[1]: symbol for symbol in children(sheet, "lib_symbols")[0][1:]}
        net = net_finder(sheet, properties(entry)["Sheet name"], library)
        for symbol in sorted(children(sheet, "symbol"), key=lambda symbol: value(symbol, "unit")):
            texts = properties(symbol)
            if (ref := texts.pop("Reference")).startswith("#"):
                continue
            named = texts.pop("Value"), texts.pop("Footprint")
            fields = {key: text for key, text in texts.items() if text}
            path = f"/{value(entry, 'uuid')}/{value(symbol, 'uuid')}"
            nets = found.setdefault(ref, Component(*named, fields, path, {})).nets
            for pin, place in pins(symbol, library):
                pad = value(pin, "number")
                nets[pad] = net(place) or f"unconnected-({ref}-Pad{pad})"
    return found


@each_board
def test_the_schematic_has_the_netlists_parts_and_connections(unit):
    folder = HW / build(unit).name
    assert components(folder / f"{folder.name}.kicad_sch") == read_netlist(folder / "netlist.net")


@pytest.mark.parametrize(("old", "new"), [("(wire ", "(polyline "), ("(mirror y)", "")])
def test_a_lost_wire_or_a_part_turned_round_would_show(old, new, tmp_path):
    folder = shutil.copytree(HW / "door-panel", tmp_path / "panel")
    sheet = folder / "panel.kicad_sch"
    sheet.write_text(sheet.read_text().replace(old, new, 1))
    assert components(folder / "door-panel.kicad_sch") != read_netlist(folder / "netlist.net")
