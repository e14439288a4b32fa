"""The firmware of a Voxlatch unit. The host runs this same code, so their scores agree."""

VERSION = "0.3.0"

RATE = 8000  # samples a second, from the line, and in each band of the microphone
WIDE_RATE = 16000  # from the microphone
BLOCK = 160  # samples handled at a time: 20 ms
