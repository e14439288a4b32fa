import io
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ..errors import VoxlatchError
from .common import Json, SiteFolder, emit, warn


def sim(
    unit: Annotated[Literal["door", "line"], typer.Option(help="The kind of unit.")] = "door",
    state: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the unit's flash in this folder.")
    ] = None,
    runtime: Annotated[
        Literal["cpython", "micropython"],
        typer.Option(help="What runs the firmware; micropython is the unix port."),
    ] = "cpython",
    firmware: Annotated[
        Path | None,
        typer.Option(metavar="UF2", help="Boot this MicroPython image on an emulated, blank Pico."),
    ] = None,
    board: Annotated[
        Literal["pico", "pico2", "pico2w"] | None,
        typer.Option(help="Whose flash, heap and radio it has; a Pico 2 W's, without --firmware."),
    ] = None,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Run a virtual unit behind a serial port, and play it a script from standard input.

    \b
    Lines, each played when its turn comes:
      door  keys 482913#, press KEYS, release KEYS, door open|close,
            exit-button, led-wire low|free
      line  ring, tones 482913#, hang-up [drop|reversal|busy|silence], reversal
      both  say FILE, answer DIR, wait SECONDS, after SECONDS LINE,
            power-cut [WRITES], tamper open|close, erase on|off,
            clock TIME|fitted|absent|flat|..., microphone dead|live,
            echo DECIBELS|off, unplug [BYTES], plug, suspend, resume,
            wires cut NAME|cross NAME NAME|mend, mark,
            wifi up|down|refusing|hung

    \b
    Examples:
      host sim --state front-door
      host sim --state front-door --json < visit.txt
      host sim --unit line --runtime micropython
    """
    from ..sim import Simulator

    if isinstance(sys.stdin, io.TextIOWrapper):
        # Accept any line ending, and report a line that is not text as a bad line.
        sys.stdin.reconfigure(errors="surrogateescape", newline=None)
    faulty = False
    slow_for: Literal["all", "takes"] = "all" if sys.stdin.isatty() else "takes"
    board = board or ("pico" if firmware else "pico2w")
    with Simulator(unit, state, runtime, firmware, _show, slow_for, board=board) as simulator:
        for line in sys.stdin:
            try:
                simulator.do(line)
            except VoxlatchError as error:
                warn(str(error))
                faulty = True
        simulator.finish()
    if faulty:
        raise typer.Exit(2)


def _show(event: dict[str, Any]) -> None:
    details = (f"{key}={value}" for key, value in event.items() if key not in ("event", "ms"))
    emit(event, " ".join([f"{event['ms'] / 1000:9.3f} ", event["event"], *details]))
