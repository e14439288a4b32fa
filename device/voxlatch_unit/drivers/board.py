"""Each unit's hardware, put together from its table of pins."""

from . import ring
from .calendar import Calendar
from .ear import Ear
from .gpio import Contact, Optocoupler, Output
from .relay import Relay
from .voice import Voice


class Board:
    ear: Ear
    voice: Voice
    spare: tuple[memoryview, memoryview]  # 4 kB free while nothing plays, and 2 kB always free

    def __init__(self, pins: dict[str, int]) -> None:
        self.relay = Relay(pins["relay"])
        self.green = Output(pins["green"])
        self.red = Output(pins["red"])
        self.alarm = Output(pins["alarm"])
        self.duress = Output(pins["duress"])
        self.tamper = Contact(pins["tamper"], active_when_open=True)
        self.erase = Contact(pins["erase"])
        self.calendar = Calendar(pins["clock_sda"], pins["clock_scl"])


class DoorBoard(Board):
    def __init__(self, pins: dict[str, int]) -> None:
        from .i2s import Microphone, Speaker  # code takes RAM, so each kind imports its own
        from .keypad import Keypad
        from .wiegand import Wiegand

        super().__init__(pins)
        heard, said, gap = ring.allocate(2)
        self.spare = said, gap
        self.ear = Microphone(heard, pins["microphone_sck"], pins["microphone_sd"])
        self.voice = Speaker(said, pins["speaker_sck"], pins["speaker_sd"])
        self.keypad = Keypad(
            [pins[f"row_{n}"] for n in (1, 2, 3, 4)], [pins[f"column_{n}"] for n in (1, 2, 3)]
        )
        self.exit_button = Contact(pins["exit_button"])
        self.door_open = Contact(pins["door_contact"], active_when_open=True)
        self.wiegand = Wiegand(pins["wiegand_d0"], pins["wiegand_d1"])


class LineBoard(Board):
    def __init__(self, pins: dict[str, int]) -> None:
        from .analogue import LineIn, LineOut

        # First, so that whatever older settings put on this pin keeps it.
        self.polarity = Optocoupler(pins["polarity"])
        super().__init__(pins)
        heard, said, gap = ring.allocate(1)
        self.spare = said, gap
        self.ear = LineIn(heard, pins["audio_in"])
        self.voice = LineOut(said, pins["audio_out"])
        self.hook = Output(pins["hook"])
        self.ring = Optocoupler(pins["ring"])
        self.loop = Optocoupler(pins["loop"])
