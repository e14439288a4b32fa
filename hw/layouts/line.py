"""The line unit. Audio is at the top; the regulator and both relays are along the bottom."""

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
    sensed,
)

RULES = """
# IPC-2221, table 6-1, column B4: coated conductors up to 500 V apart need the Line class's 0.8 mm.
# A relay's pads are closer. IEC 60664-1, table F.5, asks 0.4 mm of a printed board at 160 V, which
# covers ringing. The barrier's rule, being later, overrides this.
(rule "Pins on the line"
    (condition "A.NetClass == 'Line*' && A.Type == 'Pad' && B.Type == 'Pad'")
    (constraint clearance (min 0.5mm)))

# IEC 60664-1, table F.5: creepage at 250 V, pollution degree 2, material group III. EN 60950 asks
# the same between a telephone line and other circuits, and 2 mm of clearance. The board has no
# slots, so clearance and creepage are the same path.
(rule "Line barrier"
    (condition "A.NetClass == 'Line*' && B.NetClass != 'Line*'")
    (constraint clearance (min 2.5mm)))

# The same, since these wires go to somebody else's equipment.
(rule "Relay contacts"
    (condition "A.NetClass == 'Contacts' && B.NetClass != 'Contacts'")
    (constraint clearance (min 2.5mm)))
"""

PLACES: Places = {
    **LEFT_END,
    "A1": (48, 3, 0),
    "JP1": (42, 57, 0),
    "R3": (47, 57, 0),
    "U1": (4.5, 67.5, 0),
    "C2": (15.5, 63, 0),
    "D3": (28, 61.8, 180),
    "TP1": (5, 75, 0),
    "TP3": (31, 9, 0),
    "TP4": (62, 6, 0),
    "TP5": (54, 57, 0),
    # The output relay
    "K20": (44, 69.2, 0),
    "D20": (46.5, 65.5, 0),
    "Q20": (54, 66, 180),
    **column(59, 63, "R21 R20"),
    "F20": (57.5, 78.8, 270),
    "J3": (44, 89.5, 0),
    # Lights and the lid
    "J5": (71, 91.5, 0),
    **sensed(36, 71),
    "D24": (82, 95.5, 0),
    "D26": (90, 95.5, 0),
    **column(83, 81, "R24 Q24 R25", 4.5),
    **column(91, 81, "R26 Q26 R27", 4.5),
    # Audio
    "U60": (76, 24, 180),
    "C59": (83, 24, 0),
    **column(83, 10, "R69 R68 R65 R66"),
    **column(88.5, 17, "R64 R67"),
    "D64": (93, 8, 180),
    "C66": (88.5, 13.5, 0),
    "C65": (92.5, 35.5, 180),
    **column(81, 31, "C62 R62 R61 C60"),
    "C61": (75.5, 34.5, 0),
    "R60": (75.5, 41.5, 0),
    **column(69, 10, "C70 R71 C71"),
    "R70": (75, 13.5, 180),
    **column(69, 24, "R72 R73 C73 C72"),
    **column(63, 27.5, "R74 C74"),
    "TP6": (63, 20, 0),
    "TP7": (86.5, 42, 0),
    # Across the barrier
    "T1": (106.35, 18, 0),
    "U53": (103.81, 44, 180),
    "U55": (103.81, 53, 180),
    "U41": (103.81, 62, 180),
    **column(91.5, 41.5, "R54 C54"),
    **column(91.5, 50.5, "R56 C56"),
    **column(91.5, 59.5, "R42 C42"),
    "TP8": (82, 61, 0),
    "TP9": (82, 48, 0),
    "TP10": (82, 54.5, 0),
    "K45": (97.46, 76, 90),
    "D45": (93, 73.5, 90),
    "Q45": (88, 71.5, 0),
    **column(83, 69, "R45 R46"),
    # On the line
    "J4": (149.5, 78, 90),
    "F40": (131, 84.8, 180),
    "D40": (126.3, 78.6, 90),  # where a surge reaches it with no via
    "C41": (120, 68.8, 0),
    "R41": (141, 60, 180),
    "D41": (119.5, 60, 0),
    "D42": (111, 60, 180),
    "R47": (146, 52, 90),
    "R48": (153, 52, 90),
    "C64": (128, 18, 180),
    "D50": (126, 29, 0),
    "D51": (120, 31.5, 270),
    "Q50": (120, 44, 0),
    **column(133, 40.5, "R50 R51", 4),
    "C50": (139, 40, 270),
    "R52": (122, 52, 0),
    "R53": (110, 44, 180),
    "R55": (116, 49, 90),
    "D55": (110.5, 53, 0),
}

# The contacts have a bay of their own in the bottom edge.
_LOW_VOLTAGE = [
    *((0.5, 0.5), (97.5, 0.5), (97.5, 99.5), (66, 99.5)),
    *((66, 70.5), (37, 70.5), (37, 99.5), (0.5, 99.5)),
]

LAYOUT = Layout(
    "line-unit",
    SIZE,
    [
        Region(_LOW_VOLTAGE, SIGNAL, "GND"),
        Region(box(102.5, 12.5, 159, 87.5), NetClass("Line", 0.6, 0.8)),  # 4 mm from the screws
        Region(box(40, 73.7, 63, 99.5), NetClass("Contacts", 1.2, 0.4)),
    ],
    PLACES,
    SUPPLIES | {NetClass("LineSurge", 1.2, 0.8): ("TIP", "LINE_A", "LINE_B")},
    RULES,
    {(48, 30): "Voxlatch\nline unit", (126, 6): "LINE SIDE: over 100 V while ringing"},
)
