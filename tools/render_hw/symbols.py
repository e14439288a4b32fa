"""Schematic symbols, in grid steps. A point is a complex number: x to the right, y down."""

from dataclasses import dataclass

from hw.board import GROUNDS, Placed

LEFT, RIGHT, UP, DOWN = -1 + 0j, 1 + 0j, -1j, 1j


@dataclass
class Symbol:
    path: str  # SVG
    pins: list[tuple[complex, complex]]  # where each ends, and the way it points
    body: tuple[complex, complex]  # opposite corners of what wires must go around
    caption: complex | None = None  # where its name starts, unless it simply goes beside it
    numbered: bool = False  # whether its pins show their numbers


def _inline(path: str) -> Symbol:
    return Symbol(path, [(0, LEFT), (4, RIGHT)], (1, 3))


_TRIANGLE = "M0 0H4M1.5 -.5V.5L2.5 0Z"
_PLATES = "M0 0H1.8M1.8 -.6V.6M2.2 0H4"
_RING = "M1 0a.5 .5 0 0 0 1 0a.5 .5 0 0 0 -1 0"
_FOUR_CORNERS = [(0, LEFT), (4j, LEFT), (6, RIGHT), (6 + 4j, RIGHT)]

SYMBOLS = {
    "resistor": _inline("M0 0H1M3 0H4M1 -.4H3V.4H1Z"),
    "fuse": _inline("M0 0H4M1 -.4H3V.4H1Z"),
    "capacitor": _inline(_PLATES + "M2.2 -.6V.6"),
    "electrolytic": _inline(_PLATES + "M2.5 -.6Q1.9 0 2.5 .6M1 .55H1.5M1.25 .3V.8"),
    "cell": _inline("M0 0H1.8M1.8 -.8V.8M2.2 -.4V.4M2.2 0H4M1 .55H1.5M1.25 .3V.8"),
    "diode": _inline(_TRIANGLE + "M2.5 -.5V.5"),
    "zener": _inline(_TRIANGLE + "M2.2 -.6L2.5 -.5V.5L2.8 .6"),
    "lamp": _inline(_TRIANGLE + "M2.5 -.5V.5M2.6 .8l.5 .5v-.3m0 .3h-.3M2 .8l.5 .5v-.3m0 .3h-.3"),
    "clamp": _inline("M0 0H4M1 -.6V.6L3 -.6V.6ZM1.7 -.7L2 -.6V.6L2.3 .7"),
    "supply": _inline("M0 0H1M3 0H4M1 -.5H3V.5H1Z"),
    "probe": Symbol(_RING + "M0 0H1", [(0, LEFT)], (1, 2), 2.4 + 0.3j),
    "bond": Symbol(_RING + "M0 0H2M1.5 -.5V.5", [(0, LEFT)], (1, 2), 2.4 + 0.3j),
    "hole": Symbol(_RING, [], (1, 2), 2.4 + 0.3j),
    "pnp": Symbol(
        "M0 0H.8M.8 -.8V.8M.8 -.3L2 -1.1V-2M.8 .3L2 1.1V2M1.35 -.35L.8 -.3L1.05 -.8",
        [(2 + 2j, DOWN), (0, LEFT), (2 - 2j, UP)],
        (1 - 1j, 2 + 1j),
        2.6 + 0.3j,
    ),
    "npn": Symbol(
        "M0 0H.8M.8 -.8V.8M.8 -.3L2 -1.1V-2M.8 .3L2 1.1V2M1.45 1.05L2 1.1L1.75 .6",
        [(2 - 2j, UP), (0, LEFT), (2 + 2j, DOWN)],
        (1 - 1j, 2 + 1j),
        2.6 + 0.3j,
    ),
    "pair": Symbol(
        "M0 0H10M3 0V2H10M6 -.5V.5L5 0ZM5 -.5V.5M6 1.5V2.5L5 2ZM5 1.5V2.5",
        [(0, LEFT), (10, RIGHT), (10 + 2j, RIGHT)],
        (1, 9 + 2j),
        2.5 - 1j,
        numbered=True,
    ),
    "amplifier": Symbol(
        "M0 1H1M0 -1H1M1 -1.7V1.7L4 0ZM4 0H5M1.2 -.8H1.8M1.2 .8H1.8M1.5 .5V1.1",
        [(1j, LEFT), (-1j, LEFT), (5, RIGHT)],
        (1 - 2j, 4 + 2j),
        1 + 2.7j,
        numbered=True,
    ),
    "optocoupler": Symbol(
        "M1 -.6H5V4.6H1ZM0 0H2V4H0M1.3 1.6H2L1.65 2.4ZM1.3 2.4H2M2 2.4H2.7L2.35 1.6ZM2 1.6H2.7"
        "M2.8 2H3.5l-.2 -.2m.2 .2l-.2 .2M3.8 1.3V2.7M3.8 1.7L4.6 1V0H6M3.8 2.3L4.6 3V4H6"
        "M4.2 2.95L4.6 3L4.5 2.6",
        _FOUR_CORNERS,
        (1, 5 + 4j),
        0.5 - 1.2j,
        numbered=True,
    ),
    "transformer": Symbol(
        "M0 0H2" + "a.5 .5 0 0 1 0 1" * 4 + "H0M6 0H4" + "a.5 .5 0 0 0 0 1" * 4 + "H6"
        "M2.85 0V4M3.15 0V4",
        _FOUR_CORNERS,
        (1, 5 + 4j),
        0.5 - 1j,
        numbered=True,
    ),
    "relay": Symbol(
        "M0 0V1.2M0 2.8V4M-1 1.2H1V2.8H-1ZM6 4V3L4.9 .9M5 0V1.1M7 0V1.1"
        "M1.3 2h.6m.5 0h.6m.5 0h.6m.5 0h.6",
        [(0, UP), (4j, DOWN), (6 + 4j, DOWN), (5, UP), (7, UP)],
        (-1 + 1j, 7 + 3j),
        7.6 + 2.3j,
        numbered=True,
    ),
}

BOXES = {"box": 10, "barrier": 10, "terminal": 6}  # widths


def rail(net: str) -> str:
    """The path of a supply's or a ground's symbol, pointing right."""
    return "M0 0H.6" + ("m0 -.7v1.4l.7 -.7Z" if net in GROUNDS else "m0 -.6v1.2")


def symbol_of(placed: Placed) -> Symbol:
    if placed.symbol not in BOXES:
        return SYMBOLS[placed.symbol]
    width = BOXES[placed.symbol]
    on_the_left = {pin.split(":")[0] for pin in placed.part.kind.pins.split("|")[0].split()}
    left = [pin for pin in placed.pins if pin.name in on_the_left]
    right = placed.pins[len(left) :]
    rows = [(0, LEFT, row) for row in range(len(left))]
    rows += [(width, RIGHT, row) for row in range(len(right))]
    pins = [(x + 2j * row, way) for x, way, row in rows]
    bottom = 2 * max(len(left), len(right)) - 1
    path = f"M1 -1H{width - 1}V{bottom}H1Z"
    path += "".join(f"M{at.real:g} {at.imag:g}h{-way.real:g}" for at, way in pins)
    if placed.symbol == "barrier":
        path += f"M{width / 2 - 0.1} -1V{bottom}m.2 0V-1"
    caption = (width - 1 if placed.place[2] == "left" else 1) - 1.5j
    return Symbol(path, pins, (1 - 1j, width - 1 + bottom * 1j), caption, numbered=True)
