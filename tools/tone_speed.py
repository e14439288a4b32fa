"""Time the tone code on the emulated chip, while it listens to its own dialling.

python -m tools.tone_speed RPI_PICO.uf2
"""

import io
import sys
import zipfile
from pathlib import Path

import soundfile
from mpremote.transport_serial import SerialTransport

from voxlatch import firmware
from voxlatch.sim import Simulator
from voxlatch_unit import RATE
from voxlatch_unit.tones.dial import dial

NEEDED = ("voxlatch_unit/__init__", "compat", "tones")
KEYS = "1#"

TIMER = """
import gc, time
from array import array
import tones__busy as busy, tones__dtmf as dtmf

def measure(name, hear):
    block, times, heard, allocated = array("h", [0] * 160), [], [], 0
    with open("sound", "rb") as file:
        while file.readinto(block):
            heap, began = gc.mem_alloc(), time.ticks_us()
            result = hear(block)
            took = time.ticks_diff(time.ticks_us(), began)
            allocated += gc.mem_alloc() - heap
            times.append(took / 200)  # per cent of 20 ms
            heard += [result] if result else []
    mean, worst = sum(times) / len(times), max(times)
    print(f"{name}: {mean:.1f}% of the core, {worst:.1f}% in its worst block;", end=" ")
    print(f"{allocated} bytes allocated; heard {heard}")

measure("DTMF", dtmf.Receiver().hear)
measure("Busy tone", busy.BusyTone().hear)
"""


def unbroken_tones() -> bytes:
    """Silence is cheap, so the gaps are left out."""
    mu_law = b"".join(bytes(block) for key in KEYS for block in dial(key) if set(block) != {0xFF})
    raw = {"format": "RAW", "subtype": "ULAW", "samplerate": RATE, "channels": 1}
    return soundfile.read(io.BytesIO(mu_law), dtype="int16", **raw)[0].tobytes()


def main() -> None:
    with Simulator(unit="line", firmware=Path(sys.argv[1])) as simulator:
        pico = SerialTransport(simulator.port)
        pico.enter_raw_repl(soft_reset=False)
        mpy = pico.eval("__import__('sys').implementation._mpy")
        archive = zipfile.ZipFile(io.BytesIO(firmware.modules("line", mpy)))
        for name in archive.namelist():
            if name == "voxlatch_unit/":
                pico.fs_mkdir(name.rstrip("/"))
            elif name.startswith(NEEDED):
                pico.fs_writefile(name, archive.read(name))
        pico.fs_writefile("sound", unbroken_tones())
        print(b"".join(pico.exec_raw(TIMER, timeout=120)).decode(), end="")


if __name__ == "__main__":
    main()
