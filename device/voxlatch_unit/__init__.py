"""The firmware of a Voxlatch unit. The host runs this same code, so their scores agree."""

VERSION = "0.3.0.dev0"

RATE = 8000  # samples a second, from the microphone or the line
BLOCK = 160  # samples handled at a time: 20 ms
