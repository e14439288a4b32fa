"""What a layout is, and the groups of parts that both units place alike."""

from dataclasses import dataclass, field
from typing import NamedTuple

Point = tuple[float, float]
# A footprint's origin, and its turn anticlockwise. At 0, a part with two pads has pad 1 on the
# left, and a terminal faces down.
Places = dict[str, tuple[float, float, int]]


class NetClass(NamedTuple):
    name: str
    width: float
    clearance: float = 0.2


class Region(NamedTuple):
    """One side of a barrier. A net belongs to the region that its pads are in, and stays there."""

    outline: list[Point]
    net_class: NetClass
    pour: str = ""


@dataclass(frozen=True)
class Layout:
    name: str
    size: Point
    regions: list[Region]
    places: Places
    classes: dict[NetClass, tuple[str, ...]]  # the nets that differ from their region's
    rules: str = ""  # in KiCad's language
    notes: dict[Point, str] = field(default_factory=dict)
    on_the_back: tuple[str, ...] = ()


SIGNAL = NetClass("Default", 0.25)
SUPPLY = NetClass("Supply", 0.6)
POWER = NetClass("Power", 1.2)

SIZE = 160, 100
SUPPLIES = {
    POWER: ("/controller/in", "/controller/fused", "+12V"),
    SUPPLY: ("/controller/5v", "VSYS", "+3V3", "GND"),
}


def box(left: float, top: float, right: float, bottom: float) -> list[Point]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def column(x: float, y: float, refs: str, pitch: float = 3.5, turn: int = 0) -> Places:
    return {ref: (x, y + pitch * index, turn) for index, ref in enumerate(refs.split())}


def open_collector(n: int, x: float) -> Places:
    """Under a terminal on the top edge, with the clamp nearest the wire."""
    return {f"D{n}": (x, 19.5, 270), f"Q{n}": (x, 30, 90)} | column(x, 26, f"R{n + 1} R{n}", 9)


def sensed(n: int, x: float) -> Places:
    """Over a terminal on the bottom edge."""
    guards: Places = {f"D{n}": (x, 80.5, 90), f"D{n + 1}": (x, 73.5, 270)}
    return guards | {f"R{n + 1}": (x, 69, 180)} | column(x + 5, 69, f"C{n} R{n + 2} R{n}")


# The left end of both units: holes, the alarm outputs, the clock and the way in for 12 V.
LEFT_END: Places = {
    "H1": (5, 5, 0),
    "H2": (155, 5, 0),
    "H3": (5, 95, 0),
    "H4": (155, 95, 0),
    "J2": (21, 8.5, 180),
    **open_collector(10, 21),
    **open_collector(12, 14),
    "U2": (30, 30, 180),
    **column(30, 18, "R1 R2"),
    "C3": (32, 35.5, 180),
    "BT1": (19, 49, 180),
    "J1": (14, 89.5, 0),
    "F1": (14, 76, 90),
    "D1": (21.5, 74.5, 270),
    "D2": (21, 66, 180),
    "C1": (28, 66, 270),
    "TP1": (5, 72, 0),
    "TP2": (28, 76, 0),
}
