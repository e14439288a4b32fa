import json
import textwrap
from contextlib import contextmanager

import pytest

from voxlatch import firmware
from voxlatch.sim import Simulator

START = """
import json, sys
from array import array
from voxlatch_unit.drivers import board, clock, system
from voxlatch_unit.settings import PINS

unit = board.{board}(PINS["{kind}"])
block = array("h", bytes(320))

def report(value):
    sys.print_exception(Exception(json.dumps(value)))
"""
END = "\nwhile True:\n    clock.sleep(10)\n"


@pytest.fixture
def running(monkeypatch):
    """Runs a program of the test's on the drivers, in place of the firmware's `main.py`."""

    @contextmanager
    def start(program, kind="door"):
        start = START.format(board=kind.title() + "Board", kind=kind)
        main = f"import sys\nsys.path.insert(0, 'firmware.zip')\n{start}{textwrap.dedent(program)}"
        files = {**firmware.files(kind, 0), "main.py": (main + END).encode()}
        monkeypatch.setattr(firmware, "files", lambda *target: files)
        with Simulator(kind) as sim:
            sim.report = lambda: json.loads(
                sim.wait_for("crash", 20)["traceback"].split(": ", 1)[1]
            )
            yield sim

    return start
