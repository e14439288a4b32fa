"""Finds room on its wire for the name of each net that stays within a block."""

from . import wires
from .drawing import Drawing

Box = tuple[complex, complex]

_LETTER, _HEIGHT = 0.34, 0.6
_WAYS = {1 + 0j: 0, -1 + 0j: 0.01, -1j: 0.05, 1j: 0.06}  # each with its cost: across reads best


def place_names(drawing: Drawing) -> dict[str, tuple[complex, complex]]:
    """Where each name starts, and the way that it runs."""
    taken = [text.box for figure in drawing.figures for text in figure.captions]
    taken += [label.text.box for label in drawing.labels]
    taken += [_around(figure.body, 0.45) for figure in drawing.figures]
    taken += [_around([at, at - way], 0.05) for f in drawing.figures for _, at, way in f.pins]
    taken += [_around([*run], 0.05) for wire in drawing.wires.values() for run in wires.runs(wire)]
    taken += [_around([at], 0.3) for net in drawing.wires for at in drawing.junctions(net)]
    points = {net: {drawing.pins[net][0][0]}.union(*wire) for net, wire in drawing.wires.items()}
    places = {}
    for net in (net for net in points if net in drawing.block.board.owners):
        crossings = set().union(*(points[other] for other in points if other != net))
        length = _LETTER * len(net.rpartition("/")[2])
        choices = []
        for at in wires.in_order(points[net] - crossings):
            for way, cost in _WAYS.items():
                side = -1j if way.real else -1  # over a wire, or to its left
                box = _around([at + 0.1 * side, at + way * length + _HEIGHT * side], 0)
                steps = range(1, int(length) + 2)
                cost += 0.1 * sum(at + way * step not in points[net] for step in steps)
                choices.append((cost + 5 * sum(_overlap(box, t) for t in taken), at, way, box))
        _, at, way, box = min(choices, key=lambda choice: round(choice[0], 6))
        places[net] = at, way
        taken.append(box)
    return places


def _around(points: list[complex], margin: float) -> Box:
    xs, ys = [point.real for point in points], [point.imag for point in points]
    return complex(min(xs) - margin, min(ys) - margin), complex(max(xs) + margin, max(ys) + margin)


def _overlap(one: Box, other: Box) -> float:
    width = min(one[1].real, other[1].real) - max(one[0].real, other[0].real)
    height = min(one[1].imag, other[1].imag) - max(one[0].imag, other[0].imag)
    return max(width, 0) * max(height, 0)
