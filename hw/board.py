"""A SKiDL circuit whose parts also know their place on a drawing.

Only parts have places. Wires are drawn from the netlist, so the two cannot disagree.
"""

from dataclasses import dataclass, field

from skidl import POWER, SKIDL, Circuit, Net, Part, Pin

from .parts import Fitting, Kind

SUPPLIES = ("+12V", "VSYS", "+3V3", "X_5V", "X_3V3")
GROUNDS = ("GND", "X_GND")

# Grid steps across and down, then the way that it runs: right, down, left or up. A label can also
# be "over" its wire.
Place = tuple[int, int, str]


@dataclass
class Placed:
    part: Part
    symbol: str
    pins: list[Pin]  # one of each name: all of the part's, or those of one amplifier in a package
    place: Place


class Board:
    def __init__(self, name: str, *fittings: Fitting) -> None:
        self.name, self.title = name, f"Voxlatch {name.replace('-', ' ')}"
        self.fittings = fittings
        self.circuit = Circuit()
        self.circuit.no_files = True
        self.blocks: list[Block] = []
        self.nets: dict[str, Net] = {}
        self.owners: dict[str, Block] = {}  # of the nets that stay within one
        self.parts: dict[str, Part] = {}

    @property
    def sheets(self) -> list[str]:
        return list(dict.fromkeys(block.sheet for block in self.blocks))

    def block(self, sheet: str, title: str, note: str = "") -> "Block":
        self.blocks.append(Block(self, sheet, title, note))
        return self.blocks[-1]

    def part(self, ref: str, kind: Kind) -> Part:
        if ref in self.parts:
            raise ValueError(f"The {self.name} has two parts named {ref}.")
        pins = [_pin(*pin.split(":")) for pin in kind.pins.split() if pin != "|"]
        part = Part(tool=SKIDL, name=kind.order, pins=pins, circuit=self.circuit, ref=ref, tag=ref)
        part.value, part.footprint, part.kind = kind.value, kind.footprint, kind
        self.parts[ref] = part
        return part

    def net(self, name: str) -> Net:
        if name not in self.nets:
            self.nets[name] = Net(name, circuit=self.circuit)
            if name in ("+12V", "VSYS", "GND"):  # fed through a terminal or a diode
                self.nets[name].drive = POWER
        return self.nets[name]


@dataclass
class Block:
    """One framed piece of a sheet. Nets in CAPITALS are the board's; the rest are its own."""

    board: Board
    sheet: str
    title: str
    note: str
    placed: list[Placed] = field(default_factory=list)
    labels: dict[str, Place] = field(default_factory=dict)

    def add(
        self, ref: str, kind: Kind, place: Place, *nets: str | None, **named: str | None
    ) -> None:
        """A new part, with its nets in the order of its pins or by name. None leaves a pin open."""
        part = self.board.part(ref, kind)
        in_order = dict(zip(dict.fromkeys(pin.name for pin in part.pins), nets, strict=False))
        self.draw(part, kind.symbol, place, in_order | named)

    def draw(self, part: Part, symbol: str, place: Place, nets: dict[str, str | None]) -> None:
        """Pins that share a name share a net. A terminal shows them all; other parts, the first."""
        shown: list[Pin] = []
        for pin in (pin for pin in part.pins if pin.name in nets):
            net = nets[pin.name]
            pin.connect(self._net(net) if net else self.board.circuit.NC)
            if symbol == "terminal" or pin.name not in (other.name for other in shown):
                shown.append(pin)
        self.placed.append(Placed(part, symbol, shown, place))

    def label(self, net: str, place: Place) -> None:
        """Wire a net up and name it here. Otherwise, one that leaves is named at each pin."""
        self.labels[net] = place

    def _net(self, name: str) -> Net:
        if name.isupper():
            return self.board.net(name)
        name = f"/{self.sheet}/{name}"  # as KiCad names a net that stays on its sheet
        if self.board.owners.setdefault(name, self) is not self:
            raise ValueError(f"Two blocks of the {self.board.name} have a net named {name}.")
        return self.board.net(name)


def _pin(name: str, number: str, role: str = "PASSIVE") -> Pin:
    return Pin(name=name, num=number, func=Pin.types[role])
