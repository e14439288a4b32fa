"""Makes the simulated CPython unit several times quicker, for the tests that are not thorough.

Most of its time goes on compiling the firmware at each boot, and on a few loops. So it gets the
modules ready compiled, and quicker loops. A module that a test has changed is left alone.
"""

import compileall
import marshal
from pathlib import Path

from voxlatch import firmware
from voxlatch.sim import hosted

_HERE = Path(__file__).parent
_REAL_BOOT = Path(hosted._BOOT)

_QUICKER = {
    "drivers/convert.py": "from_microphone",
    "drivers/usb.py": "_receive",
    "drivers/voice.py": "_fill",
    "speech/loops.py": "correlate, emphasise, mix, predict, project, taper, window_low_band",
    "speech/network.py": "rectify",
    "speech/spectrum.py": "cepstrum",
}

_BOOT = """
import sys
if sys.implementation.name == "cpython":
    import _imp, marshal, zipimport

    with open({modules!r}, "rb") as file:
        ready = marshal.loads(file.read())

    def compiled(path, source, otherwise=zipimport._compile_source):
        if source not in ready:
            return otherwise(path, source)
        code = marshal.loads(ready[source])
        _imp._fix_co_filename(code, path)
        return code

    zipimport._compile_source = compiled
    sys.modules["quicker"] = type(sys)("quicker")
    exec(marshal.loads(ready["quicker"]), vars(sys.modules["quicker"]))
sys.path[0] = {folder!r}
with open({boot!r}) as file:
    exec(file.read())
"""


def boot_script(folder):
    """Writes what stands in for the simulator's own, and gives its path."""
    compileall.compile_dir(_REAL_BOOT.parent, quiet=2)  # a unit itself writes no bytecode
    quicker = compile((_HERE / "loops.py").read_bytes(), _HERE / "loops.py", "exec")
    ready = {"quicker": marshal.dumps(quicker)}
    for path in firmware.SOURCE.rglob("*.py"):
        source = text = path.read_text(encoding="utf-8")
        if names := _QUICKER.get(path.relative_to(firmware.SOURCE).as_posix()):
            text += f"from quicker import {names}\n"
        ready[source.encode()] = marshal.dumps(compile(text, path, "exec", dont_inherit=True))
    (folder / "modules").write_bytes(marshal.dumps(ready))
    places = {"modules": folder / "modules", "folder": _REAL_BOOT.parent, "boot": _REAL_BOOT}
    script = _BOOT.format_map({name: str(place) for name, place in places.items()})
    (folder / "boot.py").write_text(script, encoding="utf-8")
    return str(folder / "boot.py")
