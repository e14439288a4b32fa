"""Reads KiCad 6 schematics and boards, and checks a schematic's electrical rules.

KiCad 6 has no command that writes a netlist or runs that check. This reads one level of sheets,
joined by global labels and power symbols, with no buses.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

HW = Path(__file__).parent
PROJECTS = sorted(path.stem for path in HW.glob("*/*.kicad_pro"))

Node = list[Any]
T = TypeVar("T")


def read(path: Path) -> Node:
    """An S-expression file, as nested lists of strings."""
    stack: list[Node] = [[]]
    for token in re.findall(r'"(?:\\.|[^"\\])*"|[()]|[^\s()]+', path.read_text(encoding="utf-8")):
        if token == "(":
            stack.append([])
        elif token == ")":
            stack[-2].append(stack.pop())
        else:
            stack[-1].append(token.strip('"'))
    return stack[0][0]


def children(node: Node, name: str) -> list[Node]:
    return [child for child in node if isinstance(child, list) and child[0] == name]


def value(node: Node, name: str) -> str:
    return children(node, name)[0][1]


def properties(node: Node) -> dict[str, str]:
    return {entry[1]: entry[2] for entry in children(node, "property")}


class Pin(NamedTuple):
    ref: str
    number: str
    name: str
    type: str  # KiCad's electrical type, such as passive or power_in
    net: str | None  # None if it is marked as not connected


@dataclass
class Part:
    ref: str
    sheet: str
    path: str  # ties the symbol to its footprint
    fields: dict[str, str]
    pins: list[Pin] = field(default_factory=list)

    @property
    def value(self) -> str:
        return self.fields["Value"]

    def __getitem__(self, name: str) -> Pin:
        return next(pin for pin in self.pins if pin.name == name)


def nets(pins: Iterable[Pin]) -> set[str]:
    return {pin.net for pin in pins if pin.net}


def connected(start: T, groups: list[set[T]]) -> set[T]:
    """All that can be reached from `start`, where each group joins its members."""
    joined = {start}
    while more := set().union(*(group for group in groups if group & joined)) - joined:
        joined |= more
    return joined


class Schematic:
    def __init__(self, folder: Path) -> None:
        self.parts: dict[str, Part] = {}
        self._power_flags: set[str] = set()
        top = read(folder / f"{folder.name}.kicad_sch")
        self._add_sheet(top, "", "")
        for entry in children(top, "sheet"):
            named = properties(entry)
            sheet = read(folder / named["Sheet file"])
            self._add_sheet(sheet, named["Sheet name"], f"/{value(entry, 'uuid')}")

    @property
    def pins_by_net(self) -> dict[str, list[Pin]]:
        found = defaultdict(list)
        for pin in (pin for part in self.parts.values() for pin in part.pins):
            if pin.net:
                found[pin.net].append(pin)
        return dict(found)

    def rule_violations(self) -> list[str]:
        """The electrical rule check."""
        found = []
        for net, pins in self.pins_by_net.items():
            types = [pin.type for pin in pins] + ["power_out"] * (net in self._power_flags)
            faults = {
                "has only one pin": len(pins) == 1,
                "has several names": "=" in net,
                "has several outputs": types.count("output") + types.count("power_out") > 1,
                "has only inputs": set(types) == {"input"},
                "has no supply": "power_in" in types and "power_out" not in types,
            }
            found += [f"{net} {fault}" for fault, present in faults.items() if present]
        return found

    def _add_sheet(self, sheet: Node, name: str, path: str) -> None:
        library = {symbol[1]: symbol for symbol in children(sheet, "lib_symbols")[0][1:]}
        net_at = _net_finder(sheet, name, library)
        for symbol in sorted(children(sheet, "symbol"), key=lambda symbol: value(symbol, "unit")):
            fields = properties(symbol)
            ref, pins = fields["Reference"], list(_pins(symbol, library))
            if ref.startswith("#FLG"):
                self._power_flags.add(net_at(pins[0][1]) or "")
            if ref.startswith("#"):
                continue
            first = Part(ref, name, f"{path}/{value(symbol, 'uuid')}", fields)
            part = self.parts.setdefault(ref, first)  # a package may have several units
            for pin, place in pins:
                number = value(pin, "number")
                if any(other.number == number for other in part.pins):
                    raise ValueError(f"Two parts are named {ref}.")
                net = None if pin[1] == "no_connect" else net_at(place)
                part.pins.append(Pin(ref, number, value(pin, "name"), pin[1], net))


def _point(node: Node) -> complex:
    """In hundredths of a millimetre, so that points can be compared."""
    return complex(round(float(node[1]) * 100), round(float(node[2]) * 100))


def _at(node: Node) -> complex:
    return _point(children(node, "at")[0])


def _pins(symbol: Node, library: dict[str, Node]) -> Iterator[tuple[Node, complex]]:
    """Each pin, and its place on the sheet. A library's y runs up, and a sheet's down."""
    turn = 1j ** (int(children(symbol, "at")[0][3]) // 90)
    for unit in children(library[value(symbol, "lib_id")], "symbol"):
        *_, number, style = unit[1].split("_")
        if number in ("0", value(symbol, "unit")) and style in "01":
            for pin in children(unit, "pin"):
                offset = (_at(pin) * turn).conjugate()
                if ["mirror", "x"] in symbol:
                    offset = offset.conjugate()
                if ["mirror", "y"] in symbol:
                    offset = -offset.conjugate()
                yield pin, _at(symbol) + offset


def _net_finder(
    sheet: Node, sheet_name: str, library: dict[str, Node]
) -> Callable[[complex], str | None]:
    """A wire joins its ends, and any label or junction that lies along it."""
    names = [(_at(label), label[1]) for label in children(sheet, "global_label")]
    names += [(_at(label), f"/{sheet_name}/{label[1]}") for label in children(sheet, "label")]
    for symbol in children(sheet, "symbol"):
        if ["power"] in library[value(symbol, "lib_id")]:
            pins = _pins(symbol, library)
            names += [(at, value(pin, "name")) for pin, at in pins if pin[1] == "power_in"]
    taps = [place for place, _ in names] + [_at(dot) for dot in children(sheet, "junction")]
    unused = {_at(cross) for cross in children(sheet, "no_connect")}
    wires = []
    for wire in children(sheet, "wire"):
        a, b = map(_point, children(wire, "pts")[0][1:])
        along = (tap for tap in taps if math.isclose(abs(tap - a) + abs(b - tap), abs(b - a)))
        wires.append({a, b, *along})

    def net_at(place: complex) -> str | None:
        joined = connected(place, wires)
        if joined & unused:
            return None
        x, y = min((at.real / 100, at.imag / 100) for at in joined)
        labels = sorted({name for at, name in names if at in joined})
        return "=".join(labels) or f"Net-({sheet_name} at {x}, {y})"

    return net_at
