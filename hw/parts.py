"""Every kind of part that the units use. Prices are rough, in US dollars, for one."""

from dataclasses import dataclass
from typing import NamedTuple


class Fitting(NamedTuple):
    """Something to buy that has no pads of its own."""

    what: str
    order: str
    price: float


@dataclass(frozen=True)
class Kind:
    value: str
    symbol: str
    # Each pin is name:number[:role], and passive unless it has a role. A bar parts the left side
    # of a box from the right.
    pins: str
    order: str  # maker and part number
    price: float
    footprint: str  # from KiCad's libraries, or voxlatch.pretty
    model: str = ""  # a subcircuit in models.cir, with the pins in this order
    fittings: tuple[Fitting, ...] = ()
    spare: str = ""  # the numbers of pads that are never used
    watts: float = 0  # a resistor's rating


TWO_PINS = "1:1 2:2"
DIODE = "A:2 K:1"
POLARISED = "PLUS:1 MINUS:2"
SMA, SMB = "Diode_SMD:D_SMA", "Diode_SMD:D_SMB"
SOT23 = "Package_TO_SOT_SMD:SOT-23"
SOIC8 = "Package_SO:SOIC-8_3.9x4.9mm_P1.27mm"
CHIP = "Resistor_SMD:R_0805_2012Metric"
AXIAL = "Resistor_THT:R_Axial_DIN0414_L11.9mm_D4.5mm_P15.24mm_Horizontal"
LONG_AXIAL = "Resistor_THT:R_Axial_DIN0516_L15.5mm_D5.0mm_P20.32mm_Horizontal"
FILM = "Capacitor_THT:C_Rect_L18.0mm_W11.0mm_P15.00mm_FKS3_FKP3"  # KiCad's widest, to be safe

# A table reads best with a part to a line or two.
# fmt: off


def resistor(ohms: str) -> Kind:
    """`ohms` as printed on one: 470R, 2K2, 10K."""
    return Kind(ohms, "resistor", TWO_PINS, f"Yageo RC0805FR-07{ohms}L", 0.05, CHIP, "R",
                watts=0.125)


def capacitor(value: str) -> Kind:
    """The filters' values are C0G, which does not change with voltage."""
    code = {"1n5": "152J5G", "3n3": "332J5G", "4n7": "472J5G", "10n": "103J5G", "22n": "223J5G",
            "100n": "104K5R", "1u": "105K3R", "10u": "106K4P"}[value]
    return Kind(value, "capacitor", TWO_PINS, f"KEMET C0805C{code}ACTU", 0.2,
                "Capacitor_SMD:C_0805_2012Metric", "C")


def _numbered(ways: str) -> str:
    return " ".join(f"{way}:{number}" for number, way in enumerate(ways.split(), 1))


def terminal(name: str, ways: str, series: str = "MC") -> Kind:
    """A Phoenix header and its screw plug. MCV stands upright; the others face the board's edge."""
    library, wire, pitch = {
        "MC": ("MC", "1,5", "3.81"), "MCV": ("MC", "1,5", "3.81"),
        "MSTBA": ("MSTB", "2,5", "5,08"), "GMSTBA": ("GMSTB", "2,5", "7,62"),
    }[series]
    count = len(ways.split())
    footprint = (f"Connector_Phoenix_{library}:PhoenixContact_{series}_{wire}_{count}-G-{pitch}_"
                 f"1x{count:02}_P{pitch.replace(',', '.')}mm_"
                 + ("Vertical" if series == "MCV" else "Horizontal"))
    order = f"Phoenix Contact {{}} {wire}/{count}-{{}}-{pitch.replace('.', ',')}".format
    plug = Fitting("plug", order(library, "ST"), 1.1 * count)
    return Kind(name, "terminal", _numbered(ways), order(series, "G"), 0.4 * count, footprint,
                fittings=(plug,))


def header(name: str, ways: str, *fittings: Fitting) -> Kind:
    count = len(ways.split())
    return Kind(name, "terminal", _numbered(ways), f"Wurth 6130{count:02}11121", 0.05 * count,
                f"Connector_PinHeader_2.54mm:PinHeader_1x{count:02}_P2.54mm_Vertical",
                fittings=fittings)


def jumper(name: str, ways: str) -> Kind:
    return header(name, ways, Fitting("jumper", "Wurth 60900213421", 0.3))


def probe(net: str) -> Kind:
    return Kind(net, "probe", "1:1", "Keystone 5001", 0.3,
                "TestPoint:TestPoint_Keystone_5000-5004_Miniature")


def lamp(colour: str) -> Kind:
    order = {"green": "Kingbright WP710A10GD", "red": "Kingbright WP710A10ID"}[colour]
    return Kind(colour, "lamp", DIODE, order, 0.3, "LED_THT:LED_D3.0mm")


def clamp(number: str, model: str = "") -> Kind:
    """A transient suppressor. One whose number ends in CA works both ways."""
    symbol, pins = ("clamp", TWO_PINS) if number.endswith("CA") else ("zener", DIODE)
    return Kind(number, symbol, pins, f"Littelfuse {number}", 0.4,
                SMA if number.startswith("SMA") else SMB, model)


_SPACER = "Wurth 970100321, M3 by 10 mm, with two screws"
MOUNTING_HOLE = Kind("M3", "hole", "", _SPACER, 0.6, "MountingHole:MountingHole_3.2mm_M3")
BONDING_HOLE = Kind("M3", "bond", "1:1", _SPACER, 0.6, "MountingHole:MountingHole_3.2mm_M3_Pad")
C_10U = Kind("10u 100V", "electrolytic", POLARISED, "Rubycon 100YXF10MEFCT16.3X11", 0.3,
             "Capacitor_THT:CP_Radial_D6.3mm_P2.50mm", "C")
C_100U = Kind("100u 25V", "electrolytic", POLARISED, "Panasonic ECA-1EM101", 0.3,
              "Capacitor_THT:CP_Radial_D6.3mm_P2.50mm", "C")
RECTIFIER = Kind("S1M", "diode", DIODE, "Diodes S1M-13-F", 0.2, SMA, "RECTIFIER")
NPN = Kind("BC817", "npn", "C:3 B:1 E:2", "Nexperia BC817-40,215", 0.15, SOT23, "NPN")
TAMPER_SWITCH = Fitting("tamper switch", "Omron SS-01GL", 3)

# Both units
GPIO_PADS = dict(zip(
    (*range(23), 26, 27, 28),
    (1, 2, 4, 5, 6, 7, 9, 10, 11, 12, 14, 15, 16, 17, 19, 20, 21, 22, 24, 25, 26, 27, 29, 31, 32,
     34),
    strict=True,
))
_GPIOS = [f"GP{gpio}:{pad}:BIDIR" for gpio, pad in GPIO_PADS.items()]
PICO = Kind("Pico 2 H", "box",
            " ".join([*_GPIOS[:15], "| VSYS:39:PWRIN V3V3:36:PWROUT", *_GPIOS[15:], "AGND:33:PWRIN",
                      *(f"GND:{pad}:PWRIN" for pad in (38, 3, 8, 13, 18, 23, 28))]),
            "Raspberry Pi SC1632", 6, "voxlatch:Pico", spare="30 35 37 40",
            fittings=2 * (Fitting("socket for the Pico", "Sullins PPTC201LFBN-RC", 1.2),))
CLOCK = Kind("DS3231M", "box", "SDA:7:BIDIR SCL:8:INPUT | VCC:2:PWRIN VBAT:6 GND:5:PWRIN",
             "Analog Devices DS3231MZ+", 9, SOIC8, spare="1 3 4")
CELL = Kind("CR2032", "cell", POLARISED, "Keystone 1060", 2,
            "Battery:BatteryHolder_Keystone_1060_1x2032",
            fittings=(Fitting("cell", "Panasonic CR2032", 0.5),))
REGULATOR_5V = Kind("R-78E5.0-0.5", "box", "IN:1:PWRIN GND:2:PWRIN | OUT:3:PWROUT",
                    "RECOM R-78E5.0-0.5", 3.5, "Converter_DCDC:Converter_DCDC_RECOM_R-78E-0.5_THT")
SUPPLY_FUSE = Kind("PTC 1.5A", "fuse", TWO_PINS, "Bourns MF-SM150/33-2", 0.7,
                   "Fuse:Fuse_Bourns_MF-SM_9.5x6.71mm")
LOAD_FUSE = Kind("PTC 0.75A", "fuse", TWO_PINS, "Bourns MF-SM075-2", 0.6,
                 "Fuse:Fuse_Bourns_MF-SM_7.98x5.44mm")
SCHOTTKY = Kind("B340A", "diode", DIODE, "Diodes B340A-13-F", 0.4, SMA)
DIODE_PAIR = Kind("BAT54C", "pair", "K:3 A1:1 A2:2", "Nexperia BAT54C,215", 0.2, SOT23,
                  "DIODE_PAIR")
INDOOR_BOX = Fitting("enclosure", "Hammond 1591XXFBK", 16)

# The door unit
STRIKE_RELAY = Kind("G5LE-14 12V", "relay", "PLUS:5 MINUS:2 | COM:1 NC:4 NO:3",
                    "Omron G5LE-14 DC12", 1.5, "Relay_THT:Relay_SPDT_Omron-G5LE-1")
PNP = Kind("BC807", "pnp", "C:3 B:1 E:2", "Nexperia BC807-40,215", 0.15, SOT23)
TRANSCEIVER = Kind("THVD1406", "box",
                   "D:4:INPUT R:1:OUTPUT RE:2:INPUT SHDN:3:INPUT VCC:8:PWRIN GND:5:PWRIN | A:6 B:7",
                   "Texas Instruments THVD1406DR", 2, SOIC8)
BUS_CLAMP = Kind("SM712", "box", "IO1:1 IO2:2 | GND:3", "Littelfuse SM712-02HTG", 0.8, SOT23)
ISOLATED_5V = Kind("TMR 3-1211HI", "barrier",
                   "VIN:2:PWRIN GND:1:PWRIN | VOUT:6:PWROUT COM:7:PWROUT",
                   "Traco Power TMR 3-1211HI", 20, "voxlatch:TMR_3HI", spare="3 8")
REGULATOR_3V3 = Kind("MCP1700-3302", "box", "IN:3:PWRIN GND:1:PWRIN | OUT:2:PWROUT",
                     "Microchip MCP1700T-3302E/TT", 0.5, SOT23)
ISOLATOR = Kind("ISO7762", "barrier",
                "VCC1:1:PWRIN INA:2:INPUT INB:3:INPUT INC:4:INPUT IND:5:INPUT OUTE:6:OUTPUT "
                "OUTF:7:OUTPUT GND1:8:PWRIN | VCC2:16:PWRIN OUTA:15:OUTPUT OUTB:14:OUTPUT "
                "OUTC:13:OUTPUT OUTD:12:OUTPUT INE:11:INPUT INF:10:INPUT GND2:9:PWRIN",
                "Texas Instruments ISO7762DWR", 5, "Package_SO:SOIC-16W_7.5x10.3mm_P1.27mm")
STATIC_CLAMP = Kind("SP0505BAHT", "box", "K1:1 K2:3 K3:4 K4:5 K5:6 | A:2",
                    "Littelfuse SP0505BAHTG", 1, "Package_TO_SOT_SMD:SOT-23-6")
SIGNAL_DIODE = Kind("BAT46W", "diode", DIODE, "Diodes BAT46W-7-F", 0.3, "Diode_SMD:D_SOD-123")
AMPLIFIER = Kind("MAX98357A", "box",
                 "VDD:7:PWRIN VDD:8:PWRIN GAIN:2 MODE:4:INPUT BCLK:16:INPUT LRCLK:14:INPUT "
                 "DIN:1:INPUT GND:3:PWRIN GND:11:PWRIN GND:15:PWRIN GND:17:PWRIN | OUTP:9 OUTN:10",
                 "Analog Devices MAX98357AETE+T", 3,
                 "Package_DFN_QFN:TQFN-16-1EP_3x3mm_P0.5mm_EP1.23x1.23mm", spare="5 6 12 13")

# The door's panel
KEYPAD = Fitting("3x4 keypad", "Adafruit 3845", 7)
MICROPHONE = Fitting("ICS-43434 microphone", "Adafruit 6049", 5)
SPEAKER = Fitting("speaker, 8 ohm 2 W", "Visaton K 50 WP (2915)", 6)
OUTDOOR_BOX = Fitting("enclosure", "Hammond 1590WD", 30)

# The line unit
LINE_FUSE = Kind("TeleLink 1.25A", "fuse", TWO_PINS, "Littelfuse 04611.25ER", 2,
                 "voxlatch:TeleLink", "FUSE")
CROWBAR = Kind("P3100SC", "clamp", TWO_PINS, "Littelfuse P3100SCLRP", 0.8, SMB, "CROWBAR")
SURGE_RESISTOR = Kind("22R 3W", "resistor", TWO_PINS, "Vishay AC03000002209JAC00", 0.6,
                      LONG_AXIAL, "R", watts=3)
RING_RESISTOR = Kind("10K 2W", "resistor", TWO_PINS, "Vishay PR02000201002JR500", 0.3,
                     AXIAL, "R", watts=2)
LOOP_RESISTOR = Kind("100R 2W", "resistor", TWO_PINS, "Vishay PR02000201000JR500", 0.3,
                     AXIAL, "R", watts=2)
LED_RESISTOR = Kind("100R 0.5W", "resistor", TWO_PINS, "Panasonic ERJ-P06F1000V", 0.1, CHIP, "R",
                    watts=0.5)
RING_CAPACITOR = Kind("470n 450V", "capacitor", TWO_PINS, "TDK B32522N6474K000", 1, FILM, "C")
VOICE_CAPACITOR = Kind("4u7 100V", "capacitor", TWO_PINS, "Faratronic C232A475J6SC000", 1, FILM,
                       "C")
ZENER_12V = Kind("SMAZ12", "zener", DIODE, "Diodes SMAZ12-13-F", 0.3, SMA, "ZENER12")
OPTOCOUPLER = Kind("LTV-814", "optocoupler", "A:1 K:2 | C:4 E:3", "Lite-On LTV-814", 0.4,
                   "Package_DIP:DIP-4_W7.62mm", "OPTOCOUPLER")
SIGNAL_RELAY = Kind("G6S-2-Y 12V", "relay", "PLUS:1 MINUS:12 | COM:4 NC:3 NO:5",
                    "Omron G6S-2-Y DC12", 4, "Relay_THT:Relay_DPDT_Omron_G6S-2", "RELAY",
                    spare="8 9 10")
BRIDGE = Kind("DF06M bridge", "box", "AC1:3 AC2:4 | PLUS:1 MINUS:2", "Vishay DF06M-E3/45", 0.6,
              "Diode_THT:Diode_Bridge_DIP-4_W7.62mm_P5.08mm", "BRIDGE")
DARLINGTON = Kind("TIP122", "npn", "C:2 B:1 E:3", "STMicroelectronics TIP122", 0.8,
                  "Package_TO_SOT_THT:TO-220-3_Vertical", "DARLINGTON")
TRANSFORMER = Kind("600:600", "transformer", "P1:1 P2:3 | S1:6 S2:4", "ETAL P1200", 5,
                   "Transformer_THT:Transformer_NF_ETAL_1-1_P1200", "TRANSFORMER")
OP_AMPS = Kind("MCP6004", "amplifier",
               "PA:3:INPUT NA:2:INPUT OA:1:OUTPUT PB:5:INPUT NB:6:INPUT OB:7:OUTPUT "
               "PC:10:INPUT NC:9:INPUT OC:8:OUTPUT PD:12:INPUT ND:13:INPUT OD:14:OUTPUT "
               "VDD:4:PWRIN VSS:11:PWRIN",
               "Microchip MCP6004-I/SL", 0.7, "Package_SO:SOIC-14_3.9x8.7mm_P1.27mm", "OP_AMPS")
