"""The line unit. Only the transformer, the optocouplers and the hook relay reach the line."""

from skidl import Part

from . import common, parts
from .board import Block, Board
from .parts import capacitor, clamp, resistor, terminal

GPIOS = {16: "AUDIO_OUT", 18: "HOOK", 19: "RING", 20: "LOOP", 21: "POLARITY", 26: "AUDIO_IN"}


def build() -> Board:
    board = Board("line-unit", parts.INDOOR_BOX, parts.TAMPER_SWITCH)
    common.controller(board, GPIOS, probed=("AUDIO_IN", "SEND", "RING", "LOOP", "POLARITY"))
    outputs(board)
    protection(board)
    ring_detector(board)
    hook(board)
    holding_circuit(board)
    audio(board)
    return board


def outputs(board: Board) -> None:
    note = "Dry contacts: 30 V, 0.5 A at most. They have no clamp, since one fails shorted."
    b = board.block("outputs", "Relay", note)
    common.relay(b, 20, parts.SIGNAL_RELAY, "RELAY", "fused", "shut", "made")
    b.add("F20", parts.LOAD_FUSE, (28, 6, "right"), "fused", "common")
    contacts = terminal("relay", "NC NO COM", "MSTBA")
    b.add("J3", contacts, (36, -4, "right"), "shut", "made", "common")

    b = board.block("outputs", "Lights")
    common.light(b, 24, 2, "green", "GREEN", "2K2", "+12V", "GND")
    common.light(b, 26, 11, "red", "RED", "2K2", "+12V", "GND")

    b = board.block("outputs", "Lid tamper", "Closed while the lid is shut.")
    common.sensed(b, 36, "LID_WIRE", "TAMPER")
    b.add("J5", terminal("lid", "NO COM"), (7, 9, "right"), "LID_WIRE", "GND")


def protection(board: Board) -> None:
    b = board.block("interface", "Protection", "The crowbar fires between 275 and 350 V.")
    b.add("J4", terminal("line", "A B", "GMSTBA"), (0, 0, "left"), "TIP", "LINE_B")
    b.add("F40", parts.LINE_FUSE, (7, 0, "right"), "TIP", "LINE_A")
    b.add("D40", parts.CROWBAR, (15, 0, "down"), "LINE_A", "LINE_B")
    b.label("TIP", (1, 0, "over"))
    b.label("LINE_A", (21, 0, "right"))
    b.label("LINE_B", (21, 4, "right"))


def ring_detector(board: Board) -> None:
    b = board.block("interface", "Ring detector", "The zeners keep speech out. Low while ringing.")
    b.add("C41", parts.RING_CAPACITOR, (0, 0, "right"), "LINE_A", "blocked")
    b.add("R41", parts.RING_RESISTOR, (7, 0, "right"), "blocked", "limited")
    b.add("D41", parts.ZENER_12V, (14, 0, "right"), "limited", "cathodes")
    b.add("D42", parts.ZENER_12V, (25, 0, "left"), "bell", "cathodes")
    b.add("U41", parts.OPTOCOUPLER, (28, 0, "right"), "bell", "LINE_B", "RING", "GND")
    b.add("R42", resistor("100K"), (40, -4, "down"), "+3V3", "RING")
    b.add("C42", capacitor("1u"), (44, 0, "down"), "RING", "GND")
    b.label("RING", (49, 0, "right"))


def hook(board: Board) -> None:
    b = board.block("interface", "Hook switch", "The resistors make a surge fire the crowbar.")
    common.relay(b, 45, parts.SIGNAL_RELAY, "HOOK", "LINE_A", None, "made")
    b.add("R47", parts.SURGE_RESISTOR, (31, 0, "right"), "made", "HELD_A")
    b.add("R48", parts.SURGE_RESISTOR, (31, 6, "right"), "LINE_B", "HELD_B")


def holding_circuit(board: Board) -> None:
    note = "A Darlington draws the loop current, yet looks like 5 H to speech. Low while it flows."
    b = board.block("interface", "Holding circuit", note)
    b.add("D50", parts.BRIDGE, (0, 0, "right"), "HELD_A", "HELD_B", "plus", "minus")
    b.add("D51", clamp("P6SMB43A", "TVS43"), (14, 10, "up"), "minus", "plus")
    b.add("R50", resistor("10K"), (22, 0, "down"), "plus", "base")
    b.add("R51", resistor("47K"), (22, 10, "down"), "base", "minus")
    b.add("C50", parts.C_10U, (28, 10, "down"), "base", "minus")
    b.add("Q50", parts.DARLINGTON, (35, 6, "right"), "plus", "base", "emitter")
    b.add("R52", parts.LOOP_RESISTOR, (37, 10, "down"), "emitter", "minus")
    b.add("R53", parts.LED_RESISTOR, (43, 10, "right"), "emitter", "led")
    b.add("U53", parts.OPTOCOUPLER, (49, 10, "right"), "led", "minus", "LOOP", "GND")
    b.add("R54", resistor("22K"), (59, 6, "down"), "+3V3", "LOOP")
    b.add("C54", capacitor("100n"), (59, 10, "down"), "LOOP", "GND")
    b.label("LOOP", (64, 10, "right"))

    # The bridge hides the polarity, so this LED returns to the line ahead of it. The diode lets it
    # light only while A is the negative wire. Speech does not pass through it.
    b.add("R55", parts.LED_RESISTOR, (42, 17, "down"), "emitter", "tapped")
    b.add("D55", parts.RECTIFIER, (43, 24, "right"), "tapped", "one_way")
    b.add("U55", parts.OPTOCOUPLER, (49, 24, "right"), "one_way", "HELD_A", "POLARITY", "GND")
    b.add("R56", resistor("47K"), (59, 20, "down"), "+3V3", "POLARITY")
    b.add("C56", capacitor("100n"), (59, 24, "down"), "POLARITY", "GND")
    b.label("POLARITY", (64, 24, "right"))


def audio(board: Board) -> None:
    op_amps = board.part("U60", parts.OP_AMPS)

    b = board.block("audio", "Send filter", "Takes out the PWM carrier and the images above 4 kHz.")
    b.add("R60", resistor("2K2"), (-10, 0, "right"), "AUDIO_OUT", "smoothed")
    b.add("C60", capacitor("22n"), (-4, 0, "down"), "smoothed", "GND")
    low_pass(b, 61, op_amps, "A", (0, 0), "smoothed", "SEND", "10n", "1n5")
    b.label("SEND", (26, -1, "right"))

    b = board.block("audio", "Op-amp supply")
    b.draw(op_amps, "supply", (0, 0, "down"), {"VDD": "+3V3", "VSS": "GND"})
    b.add("C59", capacitor("100n"), (9, 0, "down"), "+3V3", "GND")

    note = "Ends the line in 600 ohms, and takes the unit's own voice from what it hears."
    b = board.block("audio", "Hybrid", note)
    b.add("C64", parts.VOICE_CAPACITOR, (-7, 0, "right"), "HELD_A", "primary")
    b.add("T1", parts.TRANSFORMER, (0, 0, "right"), "primary", "HELD_B", "secondary", "cold")
    b.add("C65", parts.C_100U, (8, 6, "down"), "cold", "GND")
    b.add("D64", clamp("SMBJ5.0CA", "TVS5"), (11, 0, "down"), "secondary", "cold")
    b.add("C66", capacitor("22n"), (20, 0, "down"), "secondary", "cold")
    b.add("R64", resistor("453R"), (24, -8, "down"), "SEND", "secondary")
    b.add("R65", resistor("20K"), (28, 0, "right"), "secondary", "both")
    b.add("R66", resistor("100K"), (34, 0, "down"), "both", "GND")
    b.add("R67", resistor("100K"), (34, -4, "down"), "+3V3", "both")
    b.add("R68", resistor("13K"), (32, -8, "right"), "SEND", "own")
    b.add("R69", resistor("11K"), (43, -8, "right"), "own", "HEARD")
    b.draw(op_amps, "amplifier", (43, -1, "right"), {"PB": "both", "NB": "own", "OB": "HEARD"})
    b.label("SEND", (20, -8, "left"))
    b.label("HEARD", (52, -1, "right"))

    b = board.block("audio", "Receive filter", "Fourth order, against aliasing.")
    low_pass(b, 70, op_amps, "C", (0, 0), "HEARD", "halfway", "4n7", "3n3")
    low_pass(b, 72, op_amps, "D", (25, -1), "halfway", "filtered", "10n", "1n5")
    b.add("R74", resistor("470R"), (50, -2, "right"), "filtered", "AUDIO_IN")
    b.add("C74", capacitor("4n7"), (56, -2, "down"), "AUDIO_IN", "GND")
    b.label("AUDIO_IN", (59, -2, "right"))


def low_pass(
    b: Block,
    n: int,
    op_amps: Part,
    section: str,
    at: tuple[int, int],
    source: str,
    output: str,
    feedback: str,
    shunt: str,
) -> None:
    """A Sallen-Key stage of gain 1, with those two capacitors."""
    x, y = at
    middle, plus = f"middle_{section}", f"plus_{section}"
    b.add(f"R{n}", resistor("10K"), (x, y, "right"), source, middle)
    b.add(f"R{n + 1}", resistor("10K"), (x + 6, y, "right"), middle, plus)
    b.add(f"C{n}", capacitor(shunt), (x + 11, y, "down"), plus, "GND")
    b.add(f"C{n + 1}", capacitor(feedback), (x + 8, y - 5, "right"), middle, output)
    pins: dict[str, str | None] = {
        f"P{section}": plus,
        f"N{section}": output,
        f"O{section}": output,
    }
    b.draw(op_amps, "amplifier", (x + 17, y - 1, "right"), pins)
