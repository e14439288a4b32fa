"""The boards that can be units."""

from dataclasses import dataclass, replace

from voxlatch_unit.storage import roster

from ..errors import VoxlatchError

IMAGES = "micropython.org/download"


@dataclass(frozen=True)
class Board:
    machine: str  # its `os.uname().machine`
    flash_blocks: int  # of littlefs, under the stock image
    most_codes: int
    failed_starts: int  # the watchdog's first scratch register, where the loader counts them
    mapped_bytes: int = 0  # of weights, that drivers/mapped.py keeps out of the heap
    radio_blocks: int = 0  # of flash, that the network's code adds to its archives

    @property
    def radio(self) -> bool:
        return self.radio_blocks > 0


PICO = Board("Raspberry Pi Pico with RP2040", 352, roster.MOST_CUSTOMERS, 0x4005800C, 65536)
PICO_2 = Board("Raspberry Pi Pico2 with RP2350", 768, 2 * roster.MOST_CUSTOMERS, 0x400D800C)
PICO_2_W = replace(
    PICO_2, machine="Raspberry Pi Pico 2 W with RP2350", flash_blocks=640, radio_blocks=4
)
BOARDS = {"pico": PICO, "pico2": PICO_2, "pico2w": PICO_2_W}


def named(machine: str | None) -> Board:
    """The oldest firmware does not tell its board, and ran only on the first Pico."""
    for board in BOARDS.values():
        if board.machine == (machine or PICO.machine):
            return board
    why = "its pins and memory may not suit the firmware"
    if machine == "Raspberry Pi Pico W with RP2040":
        why = "its radio leaves too little heap and flash"
    elif str(machine).endswith("RISCV"):
        why = "the firmware needs the Arm cores"
    raise VoxlatchError(
        f"This board is a {machine}, and {why}: use a Pico 2 with the Arm image from "
        f"{IMAGES}/RPI_PICO2, a Pico 2 W, or a plain Pico."
    )
