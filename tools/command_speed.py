"""Times each command that needs no unit, on a site of a given size, and gives its peak memory.

python -m tools.command_speed [UNITS PEOPLE VOICES EVENTS]

Each runs once, as a user would run it. None of the units is attached. For Linux.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import voxlatch

_VOICES = Path(voxlatch.__file__).with_name("demo_voices")
_TAKES = [_VOICES / f"customer-{number}.flac" for number in range(1, 6)]
_COMMANDS = """
--help
list
list --json
status
config
config open_seconds=6
group
group staff --hours "mon-fri 08:00-18:00"
holiday 2099-01-01
account
visitor Courier --until 2h
enroll Newcomer {takes} --group staff
verify Newcomer {take}
change "Person 1" --suspend
remove "Person 2" --yes
export people.csv
export people.xlsx
import people.csv --yes
log --last 50
log --name "Person 1"
log --event refused --since yesterday
log --after-removal
log
log --json
log --csv log.csv
backup site.backup
restore site.backup --yes
rekey --yes
"""


def build(folder: Path, units: int, people: int, voices: int, events: int) -> None:
    from voxlatch import audio
    from voxlatch.link import connect
    from voxlatch.sim import Simulator
    from voxlatch.site import Site
    from voxlatch.sync import sync

    from .serve_speed import fill

    with Site(folder) as site:
        for _ in range(units):
            with Simulator("door") as sim, connect(site, sim.port, pair=True) as unit:
                sync(site, unit)
        site.database.run("UPDATE units SET url = NULL")  # another program may take those ports
        fill(site, people, events)
        takes, doors = [audio.read(path) for path in _TAKES], site.units.all()
        for number in range(voices):
            site.customers.enrol(f"Speaker {number}", takes, [doors[number % units]])


def run(command: str, folder: Path) -> None:
    line = command.format(takes=shlex.join(map(str, _TAKES)), take=shlex.quote(str(_TAKES[0])))
    began = time.monotonic()
    child = subprocess.Popen(
        [sys.executable, "-m", "voxlatch", "--site", "site", *shlex.split(line)],
        cwd=folder,
        env=os.environ | {"VOXLATCH_PASSPHRASE": "only for this measurement"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(child.pid, 0)
    print(
        f"{command:44} {time.monotonic() - began:6.2f} s, CPU "
        f"{usage.ru_utime + usage.ru_stime:6.2f} s, {usage.ru_maxrss // 1024:4} MB",
        "FAILED" if status else "",
        flush=True,
    )


def measure(units: int = 30, people: int = 5000, voices: int = 300, events: int = 10**6) -> None:
    with tempfile.TemporaryDirectory() as folder:
        # It imports and runs in a process of its own: a child's peak memory starts at its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(build, Path(folder, "site"), units, people, voices, events).result()
        for command in _COMMANDS.strip().splitlines():
            run(command, Path(folder))


if __name__ == "__main__":
    measure(*map(int, sys.argv[1:]))
