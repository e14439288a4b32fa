"""Joins each net's pins with wires on a grid. Wires may cross, but never touch or overlap."""

import heapq
from collections.abc import Collection
from itertools import count, pairwise

STEPS = (1 + 0j, -1 + 0j, 1j, -1j)
BEND = 3  # costs, in steps
CROSSING = 6
LONGEST = 300

Edge = frozenset[complex]


def route(nets: dict[str, list[complex]], blocked: set[complex]) -> dict[str, set[Edge]]:
    """The unit lengths of wire that make up each net."""
    pins = {pin for points in nets.values() for pin in points}
    wires: dict[str, set[Edge]] = {}
    for name, points in sorted(nets.items(), key=lambda net: len(net[1])):
        taken = set().union(*wires.values())
        in_the_way = blocked | pins.union(*map(_corners, wires.values()))
        crossable = set().union(*taken)
        joined, waiting, wires[name] = {points[0]}, set(points[1:]), set()
        while waiting:
            path = _shortest(joined - crossable, waiting, in_the_way, taken)
            if not path:
                raise ValueError(f"There is no room to draw the net {name}: move a part.")
            wires[name] |= {frozenset(step) for step in pairwise(path)}
            joined |= set(path)
            waiting -= joined
    return wires


def branches(wire: set[Edge], point: complex) -> list[complex]:
    return [step for step in STEPS if frozenset((point, point + step)) in wire]


def runs(wire: set[Edge], stops: Collection[complex] = ()) -> list[tuple[complex, complex]]:
    """Its straight lengths, which end at each bend and branch, and at the `stops`."""
    points = set().union(*wire)
    through = {at for at in points - _corners(wire) if len(branches(wire, at)) == 2} - {*stops}
    found = []
    for start in in_order(points - through):
        for step in (step for step in branches(wire, start) if step in (1, 1j)):
            end = start + step
            while end in through:
                end += step
            found.append((start, end))
    return found


def in_order(points: set[complex]) -> list[complex]:
    return sorted(points, key=lambda at: (at.real, at.imag))


def _corners(wire: set[Edge]) -> set[complex]:
    return {point for point in set().union(*wire) if sum(branches(wire, point))}


def _shortest(
    starts: set[complex], goals: set[complex], blocked: set[complex], taken: set[Edge]
) -> list[complex]:
    """Dijkstra's search, over a point and the way it was entered."""
    crossable, order = set().union(*taken), count()
    queue = [(0, next(order), 0j, [at]) for at in in_order(starts)]
    seen = set()
    while queue:
        cost, _, heading, path = heapq.heappop(queue)
        here = path[-1]
        if here in goals:
            return path
        if (here, heading) in seen or cost > LONGEST:
            continue
        seen.add((here, heading))
        for step in STEPS:
            there = here + step
            if (there in blocked and there not in goals) or frozenset((here, there)) in taken:
                continue
            extra = 1 + BEND * (heading not in (0, step)) + CROSSING * (there in crossable)
            heapq.heappush(queue, (cost + extra, next(order), step, [*path, there]))
    return []
