"""Works out how a keypad is wired from what its keys are read as."""

from itertools import combinations, permutations

from voxlatch_unit.drivers import KEYS

_ROWS = [f"row_{n}" for n in (1, 2, 3, 4)]
_COLUMNS = [f"column_{n}" for n in (1, 2, 3)]
WIRES = _ROWS + _COLUMNS
_WIRES_OF = {key: (_ROWS[index // 3], _COLUMNS[index % 3]) for index, key in enumerate(KEYS)}
_KEY_AT = {pins[::way]: key for key, pins in _WIRES_OF.items() for way in (1, -1)}


def explain(read: dict[str, str]) -> dict[str, str | None] | None:
    """The fewest wrong wires that give those readings, each with the pin that it is on, if any.

    A key that was not read is "". None if no wiring would do that.
    """
    working = {wire for key, got in read.items() if got for wire in _WIRES_OF[key]}
    silent = [wire for wire in WIRES if wire not in working]
    losses = [lost for count in range(len(silent) + 1) for lost in combinations(silent, count)]
    explanations = []
    for order in permutations(WIRES):
        pin_of = dict(zip(WIRES, order, strict=True))
        given = {key: _KEY_AT.get((pin_of[a], pin_of[b]), "") for key, (a, b) in _WIRES_OF.items()}
        if any(got not in ("", given[key]) for key, got in read.items()):
            continue
        unread = [_WIRES_OF[key] for key in KEYS if given[key] and not read[key]]
        for lost in losses:
            if all(row in lost or column in lost for row, column in unread):
                moved: dict[str, str | None] = {w: pin for w, pin in pin_of.items() if w != pin}
                explanations.append(moved | dict.fromkeys(lost))
    return min(explanations, key=len, default=None)
