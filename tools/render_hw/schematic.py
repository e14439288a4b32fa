"""A board's KiCad schematic: a top sheet, and under it the sheets that the pictures show."""

from collections import defaultdict

from hw.board import Board, Placed
from tools.boards.sexp import form, lines, quoted

from . import wires
from .drawing import RAILS, Drawing, Figure, Label, Text, arrange
from .library import FLAG, STEP, degrees, effects, field, part_symbol, power_symbol, symbol_name
from .naming import place_names
from .netlist import fields, identity
from .symbols import DOWN, LEFT, RIGHT, UP

_LIBRARY = "voxlatch:"
_VERSION = "(version 20211123) (generator voxlatch)"
# What each has room for, in grid steps, within its border and above its title block.
_PAPERS = {"A4": 105 + 58j, "A3": 153 + 92j, "A2": 221 + 141j}
_MARGIN = 6 + 6j
_TABLE = """(sym_lib_table
  (lib (name "voxlatch")(type "KiCad")(uri "${KIPRJMOD}/voxlatch.kicad_sym")(options "")(descr ""))
)
"""


def schematic(board: Board, sheets: dict[str, list[Drawing]]) -> dict[str, str]:
    """The text of each file, by its name."""
    units = defaultdict(list)
    everything = (placed for block in board.blocks for placed in block.placed)
    for placed in sorted(everything, key=lambda placed: placed.symbol == "supply"):
        units[placed.part.ref].append(placed)
    made, instances = {}, []
    symbols: dict[str, str] = {}
    for number, name in enumerate([*sheets, board.name], 1):
        sheet = _Sheet(name, number, units, top=name == board.name)
        paper = sheet.fill(sheets[name]) if name in sheets else sheet.list_sheets(board)
        instances += sheet.instances
        if name == board.name:
            pages = ["/", *(f"/{identity(child)}" for child in sheets)]
            paths = (form("path", quoted(p), f'(page "{n}")') for n, p in enumerate(pages, 1))
            sheet.items += [lines("sheet_instances", *paths), lines("symbol_instances", *instances)]
        made[f"{name}.kicad_sch"] = sheet.text(board.title, paper)
        symbols |= sheet.symbols
    listed = (symbols[name].replace(_LIBRARY, "") for name in sorted(symbols))
    library = lines("kicad_symbol_lib (version 20211014) (generator voxlatch)", *listed)
    return made | {"voxlatch.kicad_sym": library + "\n", "sym-lib-table": _TABLE}


class _Sheet:
    def __init__(self, name: str, number: int, units: dict[str, list[Placed]], top: bool) -> None:
        self._name, self._number, self._units = name, number, units
        self._path = "/" if top else f"/{identity(name)}/"
        self._offset = _MARGIN
        self.items: list[str] = []
        self.symbols: dict[str, str] = {}
        self.instances: list[str] = []  # KiCad 6 keeps the references in the top sheet

    def text(self, title: str, paper: str) -> str:
        top = self._path == "/"
        heading = form("title", quoted(title if top else f"{title}: {self._name}"))
        head = form("uuid", identity("file", self._name)), form("paper", quoted(paper))
        block = form("title_block", heading, '(comment 1 "No board has been built.")')
        symbols = lines("lib_symbols", *(self.symbols[name] for name in sorted(self.symbols)))
        return lines(f"kicad_sch {_VERSION}", *head, block, symbols, *self.items) + "\n"

    def fill(self, blocks: list[Drawing]) -> str:
        """Returns the smallest paper that takes them."""
        for paper, room in _PAPERS.items():
            offsets, size = arrange(blocks, int(room.real))
            if size.real <= room.real and size.imag <= room.imag:
                for drawing, offset in zip(blocks, offsets, strict=True):
                    self._offset = _MARGIN + offset
                    self._block(drawing)
                return paper
        raise ValueError(f"The sheet named {self._name} is too full: split it.")

    def list_sheets(self, board: Board) -> str:
        for index, name in enumerate(board.sheets):
            corner = complex(2 + 34 * (index % 3), 3 + 20 * (index // 3))
            titles = (block.title for block in board.blocks if block.sheet == name)
            for row, title in enumerate(titles):
                self._write(Text(title, corner + 1 + 2j + 1.4j * row))
            box = form("at", *self._mm(corner)), form("size", 28 * STEP, 14 * STEP)
            self.items.append(
                lines(
                    "sheet",
                    *box,
                    form("uuid", identity(name)),
                    field(0, "Sheet name", name, self._at(corner + 14 - 0.7j), True),
                    field(
                        1, "Sheet file", f"{name}.kicad_sch", self._at(corner + 14 + 14.7j), True
                    ),
                )
            )
        fed = [net for net in RAILS if net in board.nets and not _driven(board, net)]
        for index, net in enumerate(fed):
            at = complex(8, 44 + 2 * index)
            self._global(net, at, LEFT)
            self._power(FLAG, at, RIGHT, Text(FLAG, at + 2 + 0.3j))
        self._write(Text("python -m tools.render_hw writes these sheets anew from hw/.", 2 + 55j))
        return "A4"

    def _block(self, drawing: Drawing) -> None:
        for figure in drawing.figures:
            self._figure(figure)
        self.items += [form("no_connect", form("at", *self._mm(at))) for at in drawing.open_pins]
        for label in drawing.labels:
            self._label(label)
        names = place_names(drawing)
        for net, (at, way) in names.items():
            look = effects(
                0.9, form("justify", "left" if way in (RIGHT, UP) else "right", "bottom")
            )
            short = quoted(net.rpartition("/")[2])
            self.items.append(form("label", short, self._at(at, degrees(way)), look))
        stops = {at for pins in drawing.pins.values() for at, _ in pins}
        stops |= {label.at for label in drawing.labels} | {at for at, _ in names.values()}
        for net, wire in drawing.wires.items():
            self.items += [self._line("wire", *run) for run in wires.runs(wire, stops)]
            self.items += [
                form("junction", form("at", *self._mm(p))) for p in drawing.junctions(net)
            ]
        size = drawing.size
        corners = [drawing.corner + to for to in (0, size.real, size, size.imag * 1j)]
        self.items += [self._line("polyline", corners[n - 1], corners[n]) for n in range(4)]
        self._write(drawing.title, 1.8)
        if drawing.note.words:
            self._write(drawing.note)

    def _figure(self, figure: Figure) -> None:
        part = figure.placed.part
        units, name = self._units[part.ref], symbol_name(part)
        self.symbols[name] = part_symbol(units, _LIBRARY)
        unit = 1 + [each is figure.placed for each in units].index(True)
        texts = {"Reference": part.ref, "Value": part.value, "Footprint": part.footprint}
        texts |= {"Datasheet": ""} | fields(part)
        shown = dict(zip(texts, figure.captions, strict=False))
        self._symbol(name, unit, figure.origin, figure.across, texts, shown)

    def _label(self, label: Label) -> None:
        net, at, way, text = label
        if net in RAILS and way.imag:
            self._power(net, at, way, text)
        elif way.real:
            self._global(net, at, way)
        else:  # on a stub, so that it reads across
            self.items.append(self._line("wire", at, end := at + (way or UP)))
            if not way:
                self.items.append(form("junction", form("at", *self._mm(at))))
            self._global(net, end, RIGHT)

    def _global(self, net: str, at: complex, way: complex) -> None:
        look = effects(1.1, form("justify", "left" if way == RIGHT else "right"))
        place = self._at(at, degrees(way))
        self.items.append(form("global_label", quoted(net), "(shape passive)", place, look))

    def _power(self, net: str, at: complex, way: complex, text: Text) -> None:
        self.symbols[net] = power_symbol(net, _LIBRARY)
        ref = f"#{'FLG' if net == FLAG else 'PWR'}{self._number}{len(self.instances):03}"
        texts = {"Reference": ref, "Value": net, "Footprint": ""}
        self._symbol(net, 1, at, way, texts, {"Value": text})

    def _symbol(
        self,
        name: str,
        unit: int,
        at: complex,
        way: complex,
        texts: dict[str, str],
        shown: dict[str, Text],
    ) -> None:
        uuid = identity(texts["Reference"], unit)
        pose = f"{self._at(at)} (mirror y)" if way == LEFT else self._at(at, degrees(way))
        upright = 90 * (way in (UP, DOWN))  # a field turns with its symbol
        middles = {key: sum(text.box) / 2 - 0.1j for key, text in shown.items()}
        self.items.append(
            lines(
                f"symbol (lib_id {quoted(_LIBRARY + name)}) {pose} (unit {unit})",
                f"(in_bom yes) (on_board yes) (uuid {uuid})",
                *(
                    field(n, key, text, self._at(middles.get(key, at), upright), key in shown)
                    for n, (key, text) in enumerate(texts.items())
                ),
            )
        )
        kept = (
            form(key.lower(), quoted(texts[key])) for key in ("Reference", "Value", "Footprint")
        )
        self.instances.append(form("path", quoted(self._path + uuid), form("unit", unit), *kept))

    def _write(self, text: Text, size: float = 1.27) -> None:
        look = effects(size, "(justify left bottom)")
        self.items.append(form("text", quoted(text.words), self._at(text.start + 0.2j), look))

    def _line(self, kind: str, *ends: complex) -> str:
        return form(kind, form("pts", *(form("xy", *self._mm(end)) for end in ends)))

    def _at(self, point: complex, angle: int = 0) -> str:
        return form("at", *self._mm(point), angle)

    def _mm(self, point: complex) -> tuple[float, float]:
        point = (point + self._offset) * STEP
        return point.real, point.imag


def _driven(board: Board, net: str) -> bool:
    return any(pin.func == pin.types.PWROUT for pin in board.nets[net].pins)
