"""The netlist in KiCad's format, and the ids that tie a footprint to its symbol."""

from collections import defaultdict
from uuid import NAMESPACE_OID, uuid5

from skidl import Part

from hw.board import Board
from tools.boards.sexp import form, lines, quoted


def identity(*names: object) -> str:
    """The same from one run to the next, so that a board keeps its link to the schematic."""
    return str(uuid5(NAMESPACE_OID, " ".join(map(str, ("voxlatch", *names)))))


def fields(part: Part) -> dict[str, str]:
    ways = " ".join(pin.name for pin in part.pins)
    return {"MPN": part.kind.order} | ({"Legend": ways} if part.kind.symbol == "terminal" else {})


def netlist(board: Board) -> str:
    sheets = {placed.part.ref: block.sheet for block in board.blocks for placed in block.placed}
    nets = defaultdict(list)
    for ref, part in board.parts.items():
        joined = {pin.num: pin.net.name for pin in part.pins if pin.net is not board.circuit.NC}
        for pad in [pin.num for pin in part.pins] + part.kind.spare.split():
            # An open pad gets a net, as KiCad gives it, so that the rules of its side apply to it.
            name = joined.get(pad, f"unconnected-({ref}-Pad{pad})")
            nets[name].append(form("node", _text("ref", ref), _text("pin", pad)))
    components = (_component(part, sheets[ref]) for ref, part in board.parts.items())
    listed = (
        lines(f"net {_text('code', code)} {_text('name', name)}", *nets[name])
        for code, name in enumerate(sorted(nets), 1)
    )
    sections = lines("components", *components), lines("nets", *listed)
    return lines("export", _text("version", "E"), *sections) + "\n"


def _component(part: Part, sheet: str) -> str:
    named = (form("field", _text("name", key), quoted(text)) for key, text in fields(part).items())
    return lines(
        f"comp {_text('ref', part.ref)} {_text('value', part.value)}",
        _text("footprint", part.footprint),
        form("fields", *named),
        form("sheetpath", _text("names", f"/{sheet}/"), _text("tstamps", f"/{identity(sheet)}/")),
        _text("tstamps", identity(part.ref, 1)),
    )


def _text(name: str, text: object) -> str:
    return form(name, quoted(text))
