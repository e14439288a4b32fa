"""Where everything goes on a sheet: framed blocks of symbols, wired as the netlist says."""

import math
from collections import defaultdict
from typing import NamedTuple

from hw.board import GROUNDS, SUPPLIES, Block, Board, Placed

from . import wires
from .symbols import DOWN, LEFT, RIGHT, UP, symbol_of

LETTER = 0.5  # the width of one
RAILS = SUPPLIES + GROUNDS
_WAYS = {"right": RIGHT, "down": DOWN, "left": LEFT, "up": UP, "over": 0j}


class Text(NamedTuple):
    words: str
    start: complex  # of its baseline

    @property
    def box(self) -> tuple[complex, complex]:
        return self.start - 0.8j, self.start + LETTER * len(self.words) + 0.2j


class Label(NamedTuple):
    net: str
    at: complex
    way: complex  # 0 if it is over its wire
    text: Text


class Figure:
    """A symbol in its place, with its captions."""

    def __init__(self, placed: Placed) -> None:
        self.placed, self.symbol = placed, symbol_of(placed)
        x, y, pose = placed.place
        self.origin, self.across = complex(x, y), _WAYS[pose]
        self.down = DOWN if pose == "left" else self.across * 1j  # facing left is a mirror image
        self.body = [self.origin + self.turned(corner) for corner in self.symbol.body]
        self.pins = [
            (pin, self.origin + self.turned(end), self.turned(way))
            for pin, (end, way) in zip(placed.pins, self.symbol.pins, strict=True)
        ]
        ref, value, middle = placed.part.ref, placed.part.value, self.origin + 2 * self.across
        to_value: complex = LETTER * (len(ref) + 1)
        if self.symbol.caption is not None:
            start = self.origin + self.turned(self.symbol.caption)
        elif self.across.real:
            start = middle - 0.7j - (to_value + LETTER * len(value)) / 2
        else:
            start, to_value = middle + 1.1 - 0.2j, 1j
        self.captions = Text(ref, start), Text(value, start + to_value)

    def turned(self, point: complex) -> complex:
        return point.real * self.across + point.imag * self.down


class Drawing:
    def __init__(self, block: Block) -> None:
        self.block = block
        self.figures = [Figure(placed) for placed in block.placed]
        self.labels: list[Label] = []
        self.open_pins: list[complex] = []
        self.pins: dict[str, list[tuple[complex, complex]]] = defaultdict(list)
        self._blocked: set[complex] = set()
        for figure in self.figures:
            self._take(figure)
        ends = {net: ends for net in self.pins if (ends := self._name(net))}
        self.wires = wires.route(ends, self._blocked)

        points = self._blocked.union(*(edge for wire in self.wires.values() for edge in wire))
        xs, ys = [point.real for point in points], [point.imag for point in points]
        self.corner = complex(min(xs) - 2, min(ys) - 5)
        self.title = Text(block.title, self.corner + 1 + 1.5j)
        self.note = Text(block.note, self.corner + 1 + 2.7j)
        right = max(*xs, *(math.floor(text.box[1].real) for text in (self.title, self.note)))
        self.size = complex(right, max(ys)) + 2 + 2j - self.corner

    def junctions(self, net: str) -> list[complex]:
        wire, pins = self.wires[net], {at for at, _ in self.pins[net]}
        points = wires.in_order(set().union(*wire))
        return [at for at in points if len(wires.branches(wire, at)) + (at in pins) > 2]

    def _take(self, figure: Figure) -> None:
        self._block(*figure.body)
        ref, value = figure.captions
        self._block(ref.box[0], value.box[1])
        self._block(*ref.box)
        for pin, at, way in figure.pins:
            self._blocked.add(at)
            if pin.net is self.block.board.circuit.NC:
                self.open_pins.append(at)
            else:
                self.pins[pin.net.name].append((at, way))

    def _name(self, net: str) -> list[complex]:
        """Label the net where it needs it. Returns the points that are left to wire together."""
        pins = self.pins[net]
        if net in self.block.labels:
            x, y, pose = self.block.labels[net]
            self._label(net, complex(x, y), _WAYS[pose])
            return [at for at, _ in pins] + [complex(x, y)]
        if net not in self.block.board.owners:
            for at, way in pins:
                self._label(net, at, way)
            return []
        return [at for at, _ in pins]

    def _label(self, net: str, at: complex, way: complex) -> None:
        width = LETTER * len(net)
        offset = {
            0j: -0.45j,
            RIGHT: 0.6 + 0.3j,
            LEFT: -0.6 - width + 0.3j,
            UP: -width / 2 - 1j,
            DOWN: -width / 2 + (2.2j if net in GROUNDS else 1.5j),
        }[way]
        self.labels.append(Label(net, at, way, text := Text(net, at + offset)))
        self._block(*text.box)
        if way.imag:
            self._blocked.add(at + way)

    def _block(self, one: complex, other: complex) -> None:
        left, right = sorted((one.real, other.real))
        top, bottom = sorted((one.imag, other.imag))
        for x in range(math.ceil(left), math.floor(right) + 1):
            self._blocked |= {complex(x, y) for y in range(math.ceil(top), math.floor(bottom) + 1)}


def drawings(board: Board, sheet: str) -> list[Drawing]:
    return [Drawing(block) for block in board.blocks if block.sheet == sheet]


def arrange(blocks: list[Drawing], width: int) -> tuple[list[complex], complex]:
    """Puts them in rows. Returns what to add to each one's points, and the size of the whole."""
    offsets = []
    x = y = bottom = right = 0.0
    for drawing in blocks:
        if x + drawing.size.real > width:
            x, y = 0, bottom + 1
        offsets.append(complex(x, y) - drawing.corner)
        bottom, right = max(bottom, y + drawing.size.imag), max(right, x + drawing.size.real)
        x += drawing.size.real + 1
    return offsets, complex(right, bottom)
