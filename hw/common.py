"""The blocks that several boards have. One that repeats numbers its parts from the `n` given."""

from . import parts
from .board import Block, Board
from .parts import Kind, capacitor, clamp, resistor, terminal

SHARED_GPIOS = {
    2: "DURESS",
    3: "ALARM",
    4: "CLOCK_SDA",
    5: "CLOCK_SCL",
    13: "GREEN",
    14: "ERASE",
    15: "RELAY",
    27: "TAMPER",
    28: "RED",
}


def controller(board: Board, gpios: dict[int, str], probed: tuple[str, ...]) -> None:
    b = board.block("controller", "Controller")
    signals = {f"GP{gpio}": (SHARED_GPIOS | gpios).get(gpio) for gpio in parts.GPIO_PADS}
    supplies = {"VSYS": "VSYS", "V3V3": "+3V3", "AGND": "GND", "GND": "GND"}
    b.add("A1", parts.PICO, (0, 0, "right"), **supplies, **signals)

    b = board.block("controller", "Test points and holes")
    for n, net in enumerate(("GND", "+12V", "VSYS", "+3V3", "RELAY", *probed), 1):
        b.add(f"TP{n}", parts.probe(net), (0, 2 * n, "right"), net)
    for n in (1, 2, 3, 4):
        b.add(f"H{n}", parts.MOUNTING_HOLE, (12, 2 * n, "right"))

    b = board.block("controller", "Supply", "The last diode lets USB be plugged in at any time.")
    b.add("J1", terminal("power", "+12V 0V", "MSTBA"), (0, 0, "left"), "in", "GND")
    b.add("F1", parts.SUPPLY_FUSE, (4, 0, "right"), "in", "fused")
    b.add("D1", clamp("SMBJ15CA"), (11, 0, "down"), "fused", "GND")
    b.add("D2", parts.SCHOTTKY, (18, 0, "right"), "fused", "+12V")
    b.add("C1", parts.C_100U, (25, 0, "down"), "+12V", "GND")
    b.add("C2", capacitor("1u"), (33, 0, "down"), "+12V", "GND")
    b.label("+12V", (29, -2, "up"))
    b.add("U1", parts.REGULATOR_5V, (42, 0, "right"), "+12V", "GND", "5v")
    b.add("D3", parts.SCHOTTKY, (54, 0, "right"), "5v", "VSYS")

    b = board.block("controller", "Clock")
    b.add("U2", parts.CLOCK, (0, 0, "right"), "CLOCK_SDA", "CLOCK_SCL", "+3V3", "cell", "GND")
    b.add("BT1", parts.CELL, (16, 2, "down"), "cell", "GND")
    b.add("C3", capacitor("100n"), (24, 2, "down"), "+3V3", "GND")
    b.add("R1", resistor("4K7"), (0, 8, "right"), "CLOCK_SDA", "+3V3")
    b.add("R2", resistor("4K7"), (0, 11, "right"), "CLOCK_SCL", "+3V3")

    b = board.block("controller", "Erase jumper", "Leave it open.")
    b.add("R3", resistor("10K"), (0, -4, "down"), "+3V3", "ERASE")
    b.add("JP1", parts.jumper("erase", "IN 0V"), (5, 0, "right"), "ERASE", "GND")
    b.label("ERASE", (-2, 0, "left"))

    b = board.block("controller", "Alarm outputs", "Open collectors: 24 V, 50 mA at most.")
    open_collector(b, 10, 0, "ALARM", "ALARM_WIRE")
    open_collector(b, 12, 10, "DURESS", "DURESS_WIRE")

    b = board.block("controller", "Alarm terminal")
    wires = "ALARM_WIRE", "DURESS_WIRE", "GND"
    b.add("J2", terminal("alarms", "ALM DUR 0V"), (0, 0, "right"), *wires)


def driver(b: Block, n: int, y: int, signal: str, load: str, ground: str = "GND") -> None:
    """A high signal pulls the load to ground. The collector is at (7, y - 2)."""
    b.add(f"R{n}", resistor("2K2"), (0, y, "right"), signal, f"b{n}")
    b.add(f"Q{n}", parts.NPN, (5, y, "right"), load, f"b{n}", ground)


def open_collector(b: Block, n: int, y: int, signal: str, wire: str) -> None:
    driver(b, n, y + 2, signal, f"c{n}")
    b.add(f"R{n + 1}", resistor("10R"), (11, y, "right"), f"c{n}", wire)
    b.add(f"D{n}", clamp("SMAJ26A"), (18, y + 4, "up"), "GND", wire)
    b.label(wire, (21, y, "right"))


def relay(b: Block, n: int, kind: Kind, signal: str, *contacts: str | None) -> None:
    """The contacts are COM, NC and NO. The pull-down holds the relay off with no Pico fitted."""
    b.label(signal, (-7, 8, "left"))
    b.add(f"R{n + 1}", resistor("10K"), (-5, 8, "down"), signal, "GND")
    driver(b, n, 8, signal, "coil")
    b.add(f"D{n}", parts.RECTIFIER, (7, 4, "up"), "coil", "+12V")
    b.add(f"K{n}", kind, (15, 0, "right"), "+12V", "coil", *contacts)


def light(b: Block, n: int, y: int, colour: str, signal: str, *feed: str) -> None:
    """`feed` is the series resistance, the supply and the ground."""
    ohms, supply, ground = feed
    driver(b, n, y, signal, f"cathode_{n}", ground)
    b.add(f"D{n}", parts.lamp(colour), (14, y - 2, "left"), f"anode_{n}", f"cathode_{n}")
    b.add(f"R{n + 1}", resistor(ohms), (17, y - 2, "right"), f"anode_{n}", supply)


def sensed(b: Block, n: int, wire: str, signal: str) -> None:
    """A contact that closes `wire` to ground.

    12 V wets it with 2.4 mA, since a switch is not rated for the Pico's few microamps. The diodes
    keep that, and whatever else reaches the wire, from the pin. It works without 12 V too.
    """
    wetting, sensing = f"wet_{n}", f"sense_{n}"
    b.label(wire, (-3, 0, "left"))
    b.add(f"D{n}", clamp("SMAJ15A", "TVS15"), (0, 4, "up"), "GND", wire)
    b.add(f"D{n + 1}", parts.DIODE_PAIR, (7, 0, "right"), wire, wetting, sensing)
    b.add(f"R{n}", resistor("4K7"), (19, -5, "down"), "+12V", wetting)
    b.add(f"R{n + 1}", resistor("470R"), (20, 2, "right"), sensing, signal)
    b.add(f"R{n + 2}", resistor("10K"), (27, -2, "down"), "+3V3", signal)
    b.add(f"C{n}", capacitor("100n"), (27, 2, "down"), signal, "GND")
    b.label(signal, (32, 2, "right"))
