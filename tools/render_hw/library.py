"""A board's symbols, as a KiCad library."""

import cmath
import math
import re
from collections.abc import Iterator

from skidl import Part, Pin
from svg.path import Arc, Move, QuadraticBezier, parse_path

from hw.board import Placed
from tools.boards.sexp import form, lines, quoted

from .symbols import BOXES, RIGHT, UP, rail, symbol_of

STEP = 2.54  # mm
FLAG = "PWR_FLAG"
_ROLES = {
    Pin.types.PASSIVE: "passive",
    Pin.types.INPUT: "input",
    Pin.types.OUTPUT: "output",
    Pin.types.BIDIR: "bidirectional",
    Pin.types.PWRIN: "power_in",
    Pin.types.PWROUT: "power_out",
}


def effects(size: float = 1.27, *more: str) -> str:
    return form("effects", form("font", form("size", size, size)), *more)


def field(number: int, name: str, text: str, at: str = "", shown: bool = False) -> str:
    look = effects(1.27, "" if shown else "hide")
    return form("property", quoted(name), quoted(text), form("id", number), at or _at(0), look)


def degrees(way: complex) -> int:
    """Anticlockwise from the right."""
    return round(-math.degrees(cmath.phase(way))) % 360


def symbol_name(part: Part) -> str:
    """Parts whose pins are alike share a symbol."""
    shape = part.kind.symbol
    if len(part.pins) <= 2 and shape not in BOXES:
        return shape
    return re.sub(r"[ ,:]+", "-", f"{shape} {part.value}" if shape == "terminal" else part.value)


def part_symbol(units: list[Placed], library: str = "") -> str:
    """`units` has each piece of one part that is drawn on its own."""
    part, shape = units[0].part, units[0].symbol
    name = symbol_name(part)
    return lines(
        f"symbol {quoted(library + name)}",
        *([] if symbol_of(units[0]).numbered else ["(pin_numbers hide)"]),
        form("pin_names", "(offset 0.762)", "" if shape in BOXES else "hide"),
        "(in_bom yes) (on_board yes)",
        field(0, "Reference", part.ref.rstrip("0123456789"), _at(-3j), shown=True),
        field(1, "Value", name, _at(-2j), shown=True),
        *(
            lines(f"symbol {quoted(f'{name}_{number}_1')}", *_unit(placed, number == 1))
            for number, placed in enumerate(units, 1)
        ),
    )


def power_symbol(net: str, library: str = "") -> str:
    """It points right. A flag tells KiCad's rule check that its net has a supply."""
    path = "M0 0H.5l.5 -.4l.5 .4l-.5 .4L.5 0" if net == FLAG else rail(net)
    pin = _pin("power_out" if net == FLAG else "power_in", 0, UP, 0, net, 1, hidden=net != FLAG)
    return lines(
        f"symbol {quoted(library + net)}",
        "(power) (pin_numbers hide) (pin_names hide) (in_bom yes) (on_board yes)",
        field(0, "Reference", "#FLG" if net == FLAG else "#PWR"),
        field(1, "Value", net, _at(3 * RIGHT), shown=True),
        lines(f"symbol {quoted(net + '_1_1')}", *_strokes(path), pin),
    )


def _unit(placed: Placed, first: bool) -> Iterator[str]:
    symbol, part = symbol_of(placed), placed.part
    yield from _strokes(symbol.path)
    length = 1 if symbol.numbered else 0.5
    shown = {pin.num for pin in placed.pins}
    for pin, (end, way) in zip(placed.pins, symbol.pins, strict=True):
        yield _pin(_ROLES[pin.func], end, way, length, pin.name, pin.num)
        for twin in part.pins:
            if twin.name == pin.name and twin.num not in shown:
                # Passive, since KiCad joins a hidden power pin to the net of its name.
                yield _pin("passive", end, way, length, pin.name, twin.num, hidden=True)
    for index, pad in enumerate(part.kind.spare.split() * first):
        off_the_wires = symbol.body[0] + 0.5 + 0.5j + index
        yield _pin("no_connect", off_the_wires, UP, 0, "NC", pad, hidden=True)


def _pin(
    role: str,
    end: complex,
    way: complex,
    length: float,
    name: str,
    pad: object,
    hidden: bool = False,
) -> str:
    place = _at(end, degrees(-way)), form("length", length * STEP), "hide" * hidden
    texts = form("name", quoted(name), effects()), form("number", quoted(pad), effects(1.0))
    return form("pin", role, "line", *place, *texts)


def _strokes(path: str) -> Iterator[str]:
    strokes: list[list[complex]] = []
    for piece in parse_path(path):
        if isinstance(piece, Move):
            strokes.append([])
        steps = 8 if isinstance(piece, Arc | QuadraticBezier) else 1
        strokes[-1] += [piece.point(step / steps) for step in range(1, steps + 1)]
    for points in strokes:
        corners = (form("xy", at.real * STEP, -at.imag * STEP) for at in points)
        yield form("polyline", form("pts", *corners), "(stroke (width 0)) (fill (type none))")


def _at(point: complex, angle: int = 0) -> str:
    """A library's y runs upwards."""
    return form("at", point.real * STEP, -point.imag * STEP, angle)
