"""The door's controller. The lock is at the bottom left, far from the panel's strip."""

from .common import (
    LEFT_END,
    SIGNAL,
    SIZE,
    SUPPLIES,
    Layout,
    NetClass,
    Places,
    Region,
    box,
    column,
    open_collector,
    sensed,
)

RULES = """
# The isolating parts stand 3 kV. IEC 60664-1, table F.2, gives 5.5 mm for a 6 kV impulse, so the
# board is not the weak point. It has no slots: clearance and creepage are the same path.
(rule "Panel barrier"
    (condition "A.NetClass == 'Outside*' && B.NetClass != 'Outside*'")
    (constraint clearance (min 5.5mm)))

# IEC 60664-1, table F.5: creepage at 250 V, pollution degree 2, material group III. The lock has
# only 12 V, but its cable is long and brings surges.
(rule "Relay contacts to coil"
    (condition "A.NetClass == 'Lock' && B.NetName == '/strike/coil'")
    (constraint clearance (min 2.5mm)))

# By IPC-2221's formula, 1.5 mm of 35 um copper carries 3 A with a rise of 10 K.
(rule "Lock tracks"
    (condition "A.NetClass == 'Lock'")
    (constraint track_width (min 1.5mm)))

(rule "12 V tracks"
    (condition "A.NetClass == 'Power'")
    (constraint track_width (min 1.2mm)))
"""


def isolator(n: int, y: float) -> Places:
    return {f"U{n}": (115, y, 0), f"C{n}": (108.5, y - 7.5, 180), f"C{n + 1}": (121.5, y - 7.5, 0)}


PLACES: Places = {
    **LEFT_END,
    "A1": (86, 3, 0),
    "JP1": (72, 49, 0),
    "R3": (72, 44, 0),
    # The 5 V regulator, by the Pico's VSYS pin
    "U1": (101, 10, 0),
    "C2": (102.5, 14.5, 0),
    "D3": (102.5, 18, 0),
    "TP3": (99.5, 23, 0),
    "TP4": (103, 44, 0),
    # To an access panel
    "J6": (58, 8.5, 180),
    **open_collector(42, 64),
    **open_collector(44, 58),
    "JP2": (73, 12, 0),
    "JP3": (73, 25, 0),
    "D46": (52, 19.5, 270),
    "D47": (52, 27, 270),
    **column(52, 32.5, "R46 R47"),
    "Q46": (57, 40.5, 0),
    "D50": (45, 17.5, 270),
    "R56": (39, 17.5, 180),
    "JP5": (39, 22.5, 0),
    "R54": (46.5, 22.5, 90),
    "R55": (43.5, 22.5, 90),
    "U50": (44.5, 32, 90),
    "C50": (38.5, 30, 270),
    **column(40, 38, "R51 R53"),
    **column(46, 38, "R50 R52"),
    "JP4": (98, 58, 0),
    "R48": (103, 57, 0),
    # The lock
    "J3": (33, 89.5, 0),
    "K20": (47, 54, 0),
    "D20": (47, 48.5, 180),
    "Q20": (39, 46.5, 270),
    **column(60, 47, "R20 R21"),
    "TP5": (65, 52, 0),
    "D21": (36, 78.5, 180),
    "D22": (54, 80, 0),
    "F20": (60, 68, 270),
    # Contacts
    "J4": (66, 91.5, 0),
    **sensed(30, 67),
    **sensed(33, 77),
    "J5": (88, 91.5, 0),
    **sensed(36, 87),
    "Q40": (98, 81, 270),
    "Q39": (98, 75, 270),
    "R40": (103, 78, 0),
    "R39": (98, 70, 0),
    # The barrier
    **isolator(62, 28),
    **isolator(64, 48),
    **isolator(66, 68),
    **column(104, 61, "R60 R61 R62 R63"),
    "U60": (106.11, 88, 0),
    "C59": (100.5, 89, 90),
    # Outside it
    "C58": (131, 92, 270),
    "C60": (131, 85.5, 0),
    "U61": (125, 80.5, 90),
    "C61": (131, 80, 0),
    "TP6": (139, 90, 0),
    "TP7": (144, 95, 0),
    "TP8": (122, 37, 0),
    "U85": (130.25, 15.25, 0),
    "C85": (132, 20, 0),
    "C86": (132, 23.5, 0),
    "J7": (151.5, 41, 90),
    "D90": (138.5, 25, 0),
    "D93": (139, 41, 90),
    **column(132, 29.5, "R81 R83 R84 R82"),
    "J8": (151.5, 86, 90),
    "D91": (139, 56, 0),
    "D92": (139, 76, 0),
    **column(128, 44, "R79 R76 R77"),
    **column(134, 47.5, "R80 R78"),
    **column(129, 56, "D70 D71 D72 D73", turn=180),
    **column(127, 70, "R70 R71 R72", 3),
    **column(133.5, 70, "R73 R74 R75", 3),
}

LAYOUT = Layout(
    "door-unit",
    SIZE,
    [
        Region(box(0.5, 0.5, 111.5, 99.5), SIGNAL, "GND"),
        Region(box(118.5, 0.5, 159.5, 99.5), NetClass("Outside", 0.25), "X_GND"),
    ],
    PLACES,
    SUPPLIES
    | {
        NetClass("Lock", 1.5, 0.8): ("FEED", "STRIKE"),
        NetClass("OutsideSupply", 0.6): ("X_5V", "X_3V3", "X_GND", "X_SP+", "X_SP-"),
    },
    RULES,
    {(86, 30): "Voxlatch\ndoor unit", (134, 5): "PANEL SIDE\nNever join X0V to 0V"},
)
