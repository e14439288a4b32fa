"""Which board this is, as the simulator has said."""

import sys

MACHINE, FLASH_BLOCKS = sys.argv[4], int(sys.argv[5])
RP2350 = "RP2350" in MACHINE
RADIO = "Pico 2 W" in MACHINE
WATCHDOG, UART = (0x400D8000, 0x40070000) if RP2350 else (0x40058000, 0x40034000)

# The flash below the filesystem, of which the firmware uses the top. It is not kept.
FILESYSTEM = 0x100A0000
below_filesystem = memoryview(bytearray(65536))

# What an image says of itself: a header, a table of one entry, and where the program ends.
BINARY_INFO = {
    0x100001D4: 0x7188EBF2,
    0x100001D8: 0x10050000,
    0x100001DC: 0x10050004,
    0x10050000: 0x10040000,
    0x10040004: 0x68F465DE,
    0x10040008: 0x10054000,
}
