"""The door's controller. Nets named X_ are outside the barrier, where a visitor can reach."""

from . import common, panel, parts
from .board import Board
from .parts import capacitor, clamp, jumper, resistor, terminal

GPIOS = {
    0: "WIEGAND_D0",
    1: "WIEGAND_D1",
    6: "ROW_1",
    7: "ROW_2",
    8: "ROW_3",
    9: "ROW_4",
    10: "COLUMN_1",
    11: "COLUMN_2",
    12: "COLUMN_3",
    16: "MICROPHONE_SCK",
    17: "MICROPHONE_WS",
    18: "MICROPHONE_SD",
    19: "SPEAKER_SCK",
    20: "SPEAKER_WS",
    21: "SPEAKER_SD",
    22: "EXIT_BUTTON",
    26: "DOOR_CONTACT",
}

ROWS = ("ROW_1", "ROW_2", "ROW_3", "ROW_4")
COLUMNS = ("COLUMN_1", "COLUMN_2", "COLUMN_3")

# Each isolator carries four signals out and two back.
CROSSINGS = {
    62: ("SPEAKER_SD", "SPEAKER_WS", "SPEAKER_SCK", None, "PANEL_OPEN", None),
    64: ("MICROPHONE_SCK", "MICROPHONE_WS", "GREEN_LIGHT", "RED", "MICROPHONE_SD", "COLUMN_3"),
    66: (*ROWS, "COLUMN_1", "COLUMN_2"),
}


def build() -> Board:
    board = Board("door-unit", parts.INDOOR_BOX, parts.TAMPER_SWITCH)
    common.controller(board, GPIOS, probed=("X_GND", "X_5V", "X_3V3"))
    strike(board)
    sensors(board)
    access_panel(board)
    barrier(board)
    keypad(board)
    audio(board)
    panel_cables(board)
    return board


def strike(board: Board) -> None:
    b = board.block("strike", "Strike", "The exit button's first pole feeds the strike directly.")
    common.relay(b, 20, parts.STRIKE_RELAY, "RELAY", "FEED", None, "STRIKE")
    b.add("F20", parts.LOAD_FUSE, (21, 12, "up"), "+12V", "FEED")
    b.add("D21", clamp("SMBJ15A"), (31, 2, "up"), "GND", "STRIKE")
    b.add("D22", clamp("SMBJ15A"), (31, 12, "up"), "GND", "FEED")
    lock = terminal("lock", "0V STRK PB1 PB2", "MSTBA")
    b.add("J3", lock, (44, -4, "right"), "GND", "STRIKE", "STRIKE", "FEED")
    b.label("STRIKE", (35, -2, "over"))
    b.label("FEED", (25, 7, "over"))


def sensors(board: Board) -> None:
    b = board.block("strike", "Exit button", "Closed while pressed.")
    common.sensed(b, 30, "EXIT_WIRE", "EXIT_BUTTON")

    b = board.block("strike", "Terminals")
    contacts = terminal("contacts", "EXIT 0V DOOR 0V")
    b.add("J4", contacts, (0, 0, "right"), "EXIT_WIRE", "GND", "DOOR_WIRE")
    b.add("J5", terminal("lid", "NO COM"), (20, 0, "right"), "LID_WIRE", "LID_RETURN")

    b = board.block("strike", "Door contact", "Closed while the door is shut.")
    common.sensed(b, 33, "DOOR_WIRE", "DOOR_CONTACT")

    b = board.block("strike", "Panel in the loop", "Grounds the lid's switch while it is shut.")
    common.driver(b, 39, 4, "PANEL_OPEN", "shut")
    b.add("R40", resistor("4K7"), (7, -4, "down"), "+3V3", "shut")
    b.add("Q40", parts.NPN, (15, 1, "right"), "LID_RETURN", "shut", "GND")

    b = board.block("strike", "Tamper", "Low while the lid and the panel are both shut.")
    common.sensed(b, 36, "LID_WIRE", "TAMPER")


def access_panel(board: Board) -> None:
    b = board.block("access", "Terminal and jumpers", "GP0 and GP1 are also UART0.")
    wires = "D0_WIRE", "D1_WIRE", "LED_WIRE", "A_WIRE", "B_WIRE", "GND"
    b.add("J6", terminal("access panel", "D0 D1 LED A B 0V"), (0, 0, "right"), *wires)
    b.add("JP2", jumper("GP0", "WIEG GP0 485"), (20, 0, "right"), "SEND_D0", "WIEGAND_D0", "TX")
    b.add("JP3", jumper("GP1", "WIEG GP1 485"), (20, 9, "right"), "SEND_D1", "WIEGAND_D1", "RX")

    b = board.block("access", "Wiegand", "Open collectors: 24 V, 50 mA at most.")
    common.open_collector(b, 42, 0, "SEND_D0", "D0_WIRE")
    common.open_collector(b, 44, 11, "SEND_D1", "D1_WIRE")

    b = board.block("access", "Green light", "The access panel pulls its LED wire low for green.")
    b.label("LED_WIRE", (-3, 0, "left"))
    b.add("D46", clamp("SMAJ26A"), (0, 4, "up"), "GND", "LED_WIRE")
    b.add("D47", parts.SIGNAL_DIODE, (10, 0, "left"), "pulled", "LED_WIRE")
    b.add("R46", resistor("4K7"), (13, 0, "right"), "pulled", "base")
    b.add("R47", resistor("10K"), (19, -5, "down"), "+3V3", "base")
    b.add("Q46", parts.PNP, (24, 0, "right"), "verdict", "base", "+3V3")
    choice = jumper("green", "LED GRN UNIT")
    b.add("JP4", choice, (40, 4, "right"), "verdict", "GREEN_LIGHT", "GREEN")
    b.add("R48", resistor("10K"), (40, 13, "right"), "GREEN_LIGHT", "GND")

    note = "It drives the pair only around a low bit, so the pair is biased to rest high."
    b = board.block("access", "RS485", note)
    b.add("U50", parts.TRANSCEIVER, (0, 0, "right"), "TX", "heard", *["+3V3"] * 3, "GND", "a", "b")
    b.add("R50", resistor("4K7"), (-12, -3, "right"), "TX", "+3V3")
    b.add("R51", resistor("1K"), (-12, 2, "right"), "RX", "heard")
    b.add("C50", capacitor("100n"), (-12, 7, "down"), "+3V3", "GND")
    b.add("R52", resistor("4K7"), (14, -5, "down"), "+3V3", "a")
    b.add("R53", resistor("4K7"), (14, 3, "down"), "b", "GND")
    b.add("R54", resistor("10R"), (19, 0, "right"), "a", "A_WIRE")
    b.add("R55", resistor("10R"), (19, 2, "right"), "b", "B_WIRE")
    b.add("D50", parts.BUS_CLAMP, (35, 0, "right"), "A_WIRE", "B_WIRE", "GND")
    b.add("R56", resistor("120R"), (27, 8, "right"), "A_WIRE", "ended")
    b.add("JP5", jumper("120R", "A B"), (38, 8, "right"), "ended", "B_WIRE")


def barrier(board: Board) -> None:
    b = board.block("barrier", "Isolated supply", "Never join X_GND to GND.")
    b.add("C59", capacitor("1u"), (-10, 0, "down"), "+12V", "GND")
    b.add("U60", parts.ISOLATED_5V, (0, 0, "right"), "+12V", "GND", "X_5V", "X_GND")
    b.add("C58", parts.C_100U, (17, 0, "down"), "X_5V", "X_GND")
    b.add("C60", capacitor("1u"), (25, 0, "down"), "X_5V", "X_GND")
    b.label("X_5V", (21, -2, "up"))
    b.add("U61", parts.REGULATOR_3V3, (34, 0, "right"), "X_5V", "X_GND", "X_3V3")
    b.add("C61", capacitor("1u"), (47, 0, "down"), "X_3V3", "X_GND")
    b.label("X_3V3", (47, -2, "up"))

    for n, signals in CROSSINGS.items():
        b = board.block("barrier", f"{signals[0].split('_')[0].capitalize()} isolator")
        inside = ["+3V3", *(signal or "GND" for signal in signals[:4]), *signals[4:], "GND"]
        outside = ["X_3V3", *(signal and f"X_{signal}" for signal in signals[:4])]
        outside += [*(f"X_{signal or 'GND'}" for signal in signals[4:]), "X_GND"]
        b.add(f"U{n}", parts.ISOLATOR, (0, 0, "right"), *inside, *outside)
        b.add(f"C{n}", capacitor("100n"), (-2, 19, "down"), "+3V3", "GND")
        b.add(f"C{n + 1}", capacitor("100n"), (12, 19, "down"), "X_3V3", "X_GND")

    b = board.block("barrier", "Row pull-ups", "The Pico only pulls rows low.")
    for index, row in enumerate(ROWS):
        b.add(f"R{60 + index}", resistor("4K7"), (0, 3 * index, "right"), row, "+3V3")


def keypad(board: Board) -> None:
    b = board.block("outside", "Keypad", "The diodes stop two rows fighting.")
    for index, row in enumerate(ROWS):
        wire = f"X_R{index + 1}"
        b.add(f"D{70 + index}", parts.SIGNAL_DIODE, (4, 3 * index, "left"), wire, f"X_{row}")
    for index, column in enumerate(COLUMNS):
        wire, y = f"X_C{index + 1}", 13 + 3 * index
        b.add(f"R{70 + index}", resistor("1K"), (0, y, "right"), f"X_{column}", wire)
        b.add(f"R{73 + index}", resistor("10K"), (10, y, "right"), wire, "X_3V3")
        b.label(wire, (6, y, "over"))

    b = board.block("outside", "Lights")
    b.add("R76", resistor("1K"), (0, 0, "right"), "X_GREEN_LIGHT", "X_GRN")
    b.add("R77", resistor("1K"), (0, 3, "right"), "X_RED", "X_RD")

    b = board.block("outside", "Panel tamper", "Closed while the panel is on the wall.")
    b.label("X_TAMP", (-3, 0, "left"))
    b.add("R78", resistor("2K2"), (0, -4, "down"), "X_5V", "X_TAMP")
    b.add("R79", resistor("10K"), (6, 0, "right"), "X_TAMP", "X_PANEL_OPEN")
    b.add("R80", resistor("22K"), (13, 0, "down"), "X_PANEL_OPEN", "X_GND")
    b.label("X_PANEL_OPEN", (16, 0, "right"))


def audio(board: Board) -> None:
    b = board.block("outside", "Microphone", "The resistors damp the cable: 1 m at most.")
    for index, line in enumerate(("SCK", "WS", "SD")):
        nets = f"X_MICROPHONE_{line}", f"X_{line}"
        b.add(f"R{81 + index}", resistor("100R"), (0, 3 * index, "right"), *nets)
    b.add("R84", resistor("100K"), (0, 9, "right"), "X_SD", "X_GND")

    b = board.block("outside", "Speaker", "GAIN at VDD is 6 dB. MODE high plays the left channel.")
    inputs = "X_5V", "X_5V", "X_3V3", "X_SPEAKER_SCK", "X_SPEAKER_WS", "X_SPEAKER_SD", "X_GND"
    b.add("U85", parts.AMPLIFIER, (0, 0, "right"), *inputs, "X_SP+", "X_SP-")
    b.add("C85", capacitor("100n"), (16, 7, "down"), "X_5V", "X_GND")
    b.add("C86", capacitor("10u"), (22, 7, "down"), "X_5V", "X_GND")


def panel_cables(board: Board) -> None:
    b = board.block("outside", "Cables to the panel")
    panel.cables(b, "J7", "J8", "MC")

    b = board.block("outside", "Static clamps")
    clamped = (
        ("X_SCK", "X_SD", "X_WS", "X_SP-", "X_SP+"),
        ("X_GRN", "X_R1", "X_R2", "X_RD", "X_TAMP"),
        ("X_R4", "X_C2", "X_C3", "X_C1", "X_R3"),
    )
    for index, wires in enumerate(clamped):
        b.add(f"D{90 + index}", parts.STATIC_CLAMP, (22 * index, 0, "right"), *wires, "X_GND")
    b.add("D93", clamp("SMAJ5.0A"), (64, 6, "up"), "X_GND", "X_3V3")
