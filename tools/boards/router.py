"""A maze router for two layers, on a grid. KiCad's rule check verifies the result.

A net may cross another at a price, which rips that one up to be routed again. The price of a
place rises each time that nets contest it, so routing ends.
"""

import heapq
import math
from collections import Counter, deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from hw.layouts.common import NetClass, Point

_GRID = 0.5
_NARROW = 0.25  # what a wide track may neck down to, to reach a small pad
_SMALL_PAD, _NECK = 0.7, 2.0
_MARGIN = 0.03  # a track between two cells passes a little nearer a pad than either cell does
_VIA = 0.8
_STITCH = 12  # cells
_ALL = -1
# Costs, in steps. The back is dearer, to keep its ground whole.
_STEP, _VIA_COST, _CROSSING = (1, 1.7), 10, 25
_TURNS = {0: 0, 1: 1, -1: 1, 2: 4, -2: 4}  # by eighths
_HEADINGS = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))


class Pad(NamedTuple):
    x: float
    y: float
    half_width: float
    half_height: float
    radius: float  # of its corners
    layers: tuple[int, ...]

    def distance(self, x: float, y: float) -> float:
        across = abs(x - self.x) - self.half_width + self.radius
        down = abs(y - self.y) - self.half_height + self.radius
        return math.hypot(max(across, 0), max(down, 0)) - self.radius


class Track(NamedTuple):
    start: Point
    end: Point
    width: float
    layer: int


@dataclass(eq=False)
class Net:
    name: str
    rule: NetClass
    poured: bool
    pads: list[Pad] = field(default_factory=list)
    tracks: list[Track] = field(default_factory=list)
    vias: list[Point] = field(default_factory=list)
    bit: int = 0
    marks: list[tuple[list[int], int]] = field(default_factory=list)


def via_diameter(rule: NetClass) -> float:
    return max(_VIA, rule.width)


def contains(outline: list[Point], x: float, y: float) -> bool:
    """The outline's sides run across or down."""
    sides = pairwise([*outline, outline[0]])
    return sum(x < ax and (ay > y) != (by > y) for (ax, ay), (_, by) in sides) % 2 == 1


class Router:
    """A cell is a number. Each map has, for each cell, a bit for every net that is too near it."""

    def __init__(self, size: Point, regions: list[list[Point]], nets: list[Net]) -> None:
        self._nets = nets
        self._row = round(size[0] / _GRID) + 1
        self._plane = self._row * (round(size[1] / _GRID) + 1)
        gauges = {
            (width, net.rule.clearance)
            for net in nets
            for width in (net.rule.width, _NARROW, via_diameter(net.rule))
        }
        self._fixed = {gauge: [0] * 2 * self._plane for gauge in gauges}
        self._laid = {gauge: [0] * 2 * self._plane for gauge in gauges}
        self._no_via: set[int] = set()
        self._fights: Counter[int] = Counter()
        for index, net in enumerate(nets):
            net.bit = 1 << index
            for pad in net.pads:
                self._mark(self._fixed, pad, net.rule.clearance, net.bit)
                reach = via_diameter(net.rule) / 2 + 0.1
                self._no_via.update(cell % self._plane for cell in self._around(pad, reach))
        self._fence(regions)

    def keep_out(self, pad: Pad) -> None:
        self._mark(self._fixed, pad, 0, _ALL)

    def route(self) -> None:
        """Tie each ground pad to the back's pour, join every other net, and mend the pours."""
        wanted = (net for net in self._nets if len(net.pads) > 1)
        waiting = deque(sorted(wanted, key=lambda net: (not net.poured, _length(net))))
        for _ in range(30 * len(waiting)):
            crossed = self._connect(waiting.popleft()) if waiting else self._join_an_island()
            if crossed is None:
                return
            for other in self._nets:
                if other.bit & crossed:
                    self._rip(other)
                    waiting.append(other)
        raise ValueError(f"There is no room for {[net.name for net in waiting]}: move some parts.")

    def stitch(self, net: Net) -> None:
        via = _gauges(net)[-1]
        for cell in sorted({cell % self._plane for cell in self._pieces(net)[0]}):
            row, column = divmod(cell, self._row)
            if row % _STITCH == column % _STITCH == _STITCH // 2:
                maps = self._fixed[via], self._laid[via]
                if not any(bits[cell] | bits[cell + self._plane] for bits in maps):
                    net.vias.append(self._point(cell))

    def _pieces(self, net: Net) -> list[set[int]]:
        """What the other nets' tracks will cut its pour into, the largest first."""
        narrow, plane = _gauges(net)[1], self._plane
        fixed, laid, others = self._fixed[narrow], self._laid[narrow], ~net.bit
        holes = net.vias + [pad[:2] for pad in net.pads if pad.layers == (0, 1)]
        through = {self._cell(*point) for point in holes}
        pieces: list[set[int]] = []
        for pad in net.pads:
            edge = list(self._entries(pad))
            if any(edge[0] in piece for piece in pieces):
                continue
            pieces.append(piece := set(edge))
            while edge:
                cell = edge.pop()
                beside = [cell - 1, cell + 1, cell - self._row, cell + self._row]
                if cell % plane in through:
                    beside.append((cell + plane) % (2 * plane))
                for there in beside:
                    if there not in piece and not (fixed[there] | laid[there]) & others:
                        piece.add(there)
                        edge.append(there)
        return sorted(pieces, key=len, reverse=True)

    def _join_an_island(self) -> int | None:
        """Returns the bits of the nets that it crossed, or None if every pour is whole."""
        for net in (net for net in self._nets if net.poured):
            mainland, *islands = self._pieces(net)
            if islands:
                necks = mainland | islands[0]
                return self._lay(net, necks, self._search(net, necks, islands[0], mainland))
        return None

    def _fence(self, regions: list[list[Point]]) -> None:
        """Keep tracks in their region. A pad on its very edge can still be reached."""
        pads = {cell for net in self._nets for pad in net.pads for cell in self._around(pad, 0.01)}
        for outline in regions:
            for (ax, ay), (bx, by) in pairwise([*outline, outline[0]]):
                side = Pad(
                    (ax + bx) / 2, (ay + by) / 2, abs(ax - bx) / 2, abs(ay - by) / 2, 0, (0, 1)
                )
                for (width, _), bits in self._fixed.items():
                    for cell in set(self._around(side, width / 2 + 0.1)) - pads:
                        bits[cell] = _ALL
        for cell in range(self._plane):
            if not any(contains(outline, *self._point(cell)) for outline in regions):
                for bits in self._fixed.values():
                    for layered in {cell, cell + self._plane} - pads:
                        bits[layered] = _ALL

    def _connect(self, net: Net) -> int:
        """Returns the bits of the nets that it crossed."""
        small = (pad for pad in net.pads if min(pad.half_width, pad.half_height) < _SMALL_PAD / 2)
        necks = {cell for pad in small for cell in self._around(pad, _NECK)}
        crossed = 0
        if net.poured:
            back = range(self._plane, 2 * self._plane)
            for pad in (pad for pad in net.pads if pad.layers == (0,)):
                path = self._search(net, necks, self._entries(pad), back)
                crossed |= self._lay(net, necks, path)
            return crossed
        joined, waiting = net.pads[:1], net.pads[1:]
        tree = self._entries(joined[0])
        while waiting:
            pad = min(waiting, key=lambda pad: min(math.dist(pad[:2], to[:2]) for to in joined))
            path = self._search(net, necks, tree, self._entries(pad))
            crossed |= self._lay(net, necks, path)
            tree |= {*path, *self._entries(pad)}
            waiting.remove(pad)
            joined.append(pad)
        return crossed

    def _search(
        self, net: Net, necks: set[int], starts: set[int], goals: Collection[int]
    ) -> list[int]:
        """A* if the goal is one pad, or else Dijkstra's search. The path begins at the goal."""
        row, plane, others = self._row, self._plane, ~net.bit
        wide, narrow, via = _gauges(net)
        aim = 1.2 if len(goals) <= 2 else 0  # over 1, to trade a little length for speed
        goal_y, goal_x = divmod(next(iter(goals)) % plane, row)

        @cache
        def toll(cell: int) -> float:
            """For passing through it."""
            gauge = narrow if cell in necks else wide
            if self._fixed[gauge][cell] & others:
                return math.inf
            if self._laid[gauge][cell] & others:
                return _CROSSING * (1 + self._fights[cell])
            return 2 * bool((self._fixed[wide][cell] | self._laid[wide][cell]) & others)

        def estimate(cell: int) -> float:
            y, x = divmod(cell % plane, row)
            across, down = abs(x - goal_x), abs(y - goal_y)
            return aim * (max(across, down) + 0.41 * min(across, down))

        def moves(cell: int, heading: int | None) -> Iterator[tuple[int, int | None, float]]:
            for way in range(8) if heading is None else (heading + turn for turn in _TURNS):
                across, down = _HEADINGS[way % 8]
                there = cell + across + down * row
                cost = _STEP[cell // plane] * math.hypot(across, down) + toll(there)
                if across and down:  # it must not clip a corner
                    cost += max(toll(cell + across), toll(cell + down * row))
                yield there, way % 8, cost + (0 if heading is None else _TURNS[way - heading])
            there, fixed, laid = (cell + plane) % (2 * plane), self._fixed[via], self._laid[via]
            if cell % plane not in self._no_via and not (fixed[cell] | fixed[there]) & others:
                crossing = (laid[cell] | laid[there]) & others
                fights = 1 + self._fights[cell] + self._fights[there]
                yield there, None, _VIA_COST + (2 * _CROSSING * fights if crossing else 0)

        best = dict.fromkeys(starts, 0.0)
        came: dict[int, tuple[int, int | None]] = {}
        queue = sorted((estimate(cell), cell) for cell in starts)
        done = set()
        while queue:
            _, cell = heapq.heappop(queue)
            if cell in goals:
                path = [cell]
                while path[-1] in came:
                    path.append(came[path[-1]][0])
                return path
            if cell in done:
                continue
            done.add(cell)
            for there, heading, cost in moves(cell, came.get(cell, (0, None))[1]):
                if there not in done and best[cell] + cost < best.get(there, math.inf):
                    best[there], came[there] = best[cell] + cost, (cell, heading)
                    heapq.heappush(queue, (best[there] + estimate(there), there))
        where = self._point(min(goals if aim else starts))
        raise ValueError(f"{net.name} cannot reach its pad at {where}: move some parts.")

    def _lay(self, net: Net, necks: set[int], path: list[int]) -> int:
        wide, narrow, via = _gauges(net)
        others, crossed, last_step = ~net.bit, 0, None
        for here, there in pairwise(path):
            start, end, layer = self._point(here), self._point(there), here // self._plane
            cells = [here, there]
            if start == end:
                gauge, last_step = via, None
                if start not in net.vias:
                    net.vias.append(start)
            else:
                across = round((end[0] - start[0]) / _GRID)
                cells += [here + across, there - across]
                tight = (self._fixed[wide][cell] | self._laid[wide][cell] for cell in cells)
                necked = any(
                    bits & others and c in necks for c, bits in zip(cells, tight, strict=True)
                )
                gauge = narrow if necked else wide
                if (there - here, gauge) == last_step:
                    net.tracks[-1] = net.tracks[-1]._replace(end=end)
                else:
                    net.tracks.append(Track(start, end, gauge[0], layer))
                last_step = there - here, gauge
            for cell in cells:
                if fought := self._laid[gauge][cell] & others:
                    crossed |= fought
                    self._fights[cell] += 1
            radius, layers = gauge[0] / 2, (0, 1) if start == end else (layer,)
            for x, y in {start, end, ((start[0] + end[0]) / 2, (start[1] + end[1]) / 2)}:
                dot = Pad(x, y, radius, radius, radius, layers)
                net.marks += self._mark(self._laid, dot, net.rule.clearance, net.bit)
        return crossed

    def _rip(self, net: Net) -> None:
        for bits, cell in net.marks:
            bits[cell] &= ~net.bit
        net.tracks, net.vias, net.marks = [], [], []

    def _mark(
        self, maps: dict[Point, list[int]], shape: Pad, clearance: float, bit: int
    ) -> list[tuple[list[int], int]]:
        marks = []
        for (width, theirs), bits in maps.items():
            for cell in self._around(shape, width / 2 + max(clearance, theirs) + _MARGIN):
                if bits[cell] & bit != bit:
                    bits[cell] |= bit
                    marks.append((bits, cell))
        return marks

    def _around(self, pad: Pad, reach: float) -> Iterator[int]:
        def span(middle: float, half: float, count: int) -> range:
            first, last = (middle - half - reach) / _GRID, (middle + half + reach) / _GRID
            return range(max(0, math.ceil(first)), min(count, math.floor(last) + 1))

        for y in span(pad.y, pad.half_height, self._plane // self._row):
            for x in span(pad.x, pad.half_width, self._row):
                if pad.distance(x * _GRID, y * _GRID) < reach:
                    yield from (layer * self._plane + y * self._row + x for layer in pad.layers)

    def _entries(self, pad: Pad) -> set[int]:
        return {layer * self._plane + self._cell(pad.x, pad.y) for layer in pad.layers}

    def _cell(self, x: float, y: float) -> int:
        return round(y / _GRID) * self._row + round(x / _GRID)

    def _point(self, cell: int) -> Point:
        y, x = divmod(cell % self._plane, self._row)
        return x * _GRID, y * _GRID


def _gauges(net: Net) -> list[Point]:
    widths = net.rule.width, _NARROW, via_diameter(net.rule)
    return [(width, net.rule.clearance) for width in widths]


def _length(net: Net) -> float:
    """Roughly. Wide nets count as short, so that they go first."""
    xs, ys = [pad.x for pad in net.pads], [pad.y for pad in net.pads]
    return (max(xs) - min(xs) + max(ys) - min(ys)) / net.rule.width**2
