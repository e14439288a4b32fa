"""Times one `host serve` with many units on Wi-Fi.

python -m tools.wifi_speed [UNITS PEOPLE]

Each unit is the whole firmware under unix MicroPython, calling over loopback. Each person has a
code for five doors, and one more has a voice for all. It needs Linux, `micropython` and `chromium`.
"""

import json
import multiprocessing
import os
import random
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, cast

from voxlatch import audio, orders
from voxlatch.demo import VOICES
from voxlatch.link import Wifi, connect, joining
from voxlatch.link.reaching import note_port
from voxlatch.sim import Simulator, simulator
from voxlatch.site import Site
from voxlatch.sync import sync
from voxlatch.sync.delivery import deliver_orders

from .serve_speed import _NOTE_CHANGES, browser_tab, event_to_screen

_IN_A_PROCESS = 50
_DOORS_EACH = 5
# How often a unit looks at its socket, at rest and in a talk. A chip does every 10 ms and 1 ms, but
# so many simulators could not, so these add to each time.
_STEP_MS, _BUSY_STEP_MS = 200, 20
_REST_S = 60


class _Thrifty(Simulator):
    """While idle it takes long steps, and longer ones if it has fallen behind real time."""

    _due = _behind = 0.0

    def _step_length(self) -> int:
        ms, now, self._behind = super()._step_length(), time.monotonic(), 0
        if self._world.idle() and not self._port.connected:
            ms = _STEP_MS if ms == simulator._STEP_MS else max(ms, _BUSY_STEP_MS)
            self._behind = min(max(now - self._due, 0), 1)
        self._due = now + ms / 1000
        return ms + round(1000 * self._behind)

    def _serve_port(self, until: float) -> bool:
        return super()._serve_port(until - self._behind)


def _simulate(folders: list[Path], pipe: Connection) -> None:
    with ExitStack() as stack:
        options: dict[str, Any] = {"keep_firmware": True, "board": "pico2w"}
        sims = [stack.enter_context(_Thrifty("door", f, "micropython", **options)) for f in folders]
        while order := pipe.recv():
            number, name, arguments = order
            found = getattr(sims[number], name)
            pipe.send(found(*arguments) if callable(found) else found)


class _Unit:
    """A simulator in another process."""

    def __init__(self, pipe: Connection, number: int) -> None:
        self._pipe, self._number = pipe, number

    def ask(self, name: str, *arguments: object) -> Any:
        self._pipe.send((self._number, name, arguments))
        return self._pipe.recv()

    def do(self, *lines: str) -> None:
        self.ask("do", *lines)


@contextmanager
def _units(folder: Path, count: int) -> Iterator[list[_Unit]]:
    """Unpaired, but with the model and the prompts, which would take minutes to send to all."""
    first = folder / "first"
    with (
        Site(folder / "other") as site,
        Simulator("door", first, "micropython", board="pico2w") as sim,
        connect(site, sim.port, pair=True) as unit,
    ):
        sync(site, unit)
        for path in ("history", "roster", "pairing"):
            unit.request("remove", path=path)
    (first / "unique-id").unlink()
    folders = [shutil.copytree(first, folder / str(number)) for number in range(count)]
    with ExitStack() as stack:
        units = []
        for start in range(0, count, _IN_A_PROCESS):
            some, (ours, theirs) = folders[start : start + _IN_A_PROCESS], multiprocessing.Pipe()
            process = multiprocessing.Process(target=_simulate, args=[some, theirs])
            process.start()
            theirs.close()
            stack.callback(process.join)
            stack.callback(ours.send, None)
            units += [_Unit(ours, number) for number in range(len(some))]
        yield units


def _furnish(site: Site, units: list[_Unit], people: int, address: str) -> None:
    for unit in units:
        with connect(site, unit.ask("port"), pair=True) as link:
            joining.send(link, Wifi("Benchmark", address))
            note_port(site, link)
        unit.do("unplug")
    doors, chance = site.units.all(), random.Random(1)
    site.customers.enrol(
        "Speaker", [audio.read(VOICES / f"customer-{n}.flac") for n in range(1, 6)]
    )
    with site.database.transaction():
        for number in range(people):
            own = chance.sample(doors, min(_DOORS_EACH, len(doors)))
            site.customers.enrol(f"Person {number}", None, own)


@contextmanager
def _service(site: Site, address: str) -> Iterator[tuple[int, str]]:
    """Gives its process's id, and the link to its console."""
    command = [sys.executable, "-m", "voxlatch", "serve", "--site", str(site.folder), "--json"]
    command += ["--listen", "127.0.0.1:0", "--units", address]
    # In a session of its own, so that Linux does not count it as one with the simulators.
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True
    ) as service:
        try:
            assert service.stdout
            yield service.pid, json.loads(service.stdout.readline())["url"]
        finally:
            service.terminate()


def _seconds_until(done: Callable[[], bool], pause: float = 0.1) -> float:
    began = time.monotonic()
    while not done():
        time.sleep(pause)
    return time.monotonic() - began


def _processor_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _load(process: int, seconds: float) -> float:
    before = _processor_seconds(process)
    time.sleep(seconds)
    return (_processor_seconds(process) - before) / seconds


def _peak_megabytes(process: int) -> int:
    return int(Path(f"/proc/{process}/status").read_text().split("VmHWM:")[1].split()[0]) // 1000


def _report(
    what: str, process: int, measure: Callable[[], float], times: int = 1, settling: bool = False
) -> None:
    found, used = [], 0.0
    for _ in range(times):
        before = _processor_seconds(process)
        found.append(measure())
        used += (_processor_seconds(process) - before) / times
        if settling:
            _seconds_until(lambda: _load(process, 1) < 0.1)
    print(
        f"{what:42} median {statistics.median(found):6.2f} s, worst {max(found):6.2f} s; "
        f"{used:.2f} s of the service's processor time; load average {os.getloadavg()[0]:.1f}",
        flush=True,
    )


def _order(site: Site) -> float:
    """A lockdown, or its end, as the command gives it."""
    units, began = site.units.all(), time.monotonic()
    (site.doors.release if units[0].lockdown else site.doors.lock_down)(units)
    while deliver_orders(site, units):
        pass
    return time.monotonic() - began


def _replay(site: Site, units: list[_Unit]) -> float:
    """From the door's opening until every other has stored something, and the last is done."""
    before = {unit: unit.ask("flash_writes") for unit in units[1:]}
    units[0].do(f"keys {site.customers.get('Speaker').code}#", f"say {VOICES / 'customer-6.flac'}")
    assert units[0].ask("wait_for", "decision")["accepted"]
    began = changed_at = time.monotonic()
    last = before
    while time.monotonic() < changed_at + 2 or any(last[u] == before[u] for u in before):
        time.sleep(0.2)
        if (now := {unit: unit.ask("flash_writes") for unit in before}) != last:
            last, changed_at = now, time.monotonic()
    return changed_at - began


def _flood(address: str, label: bytes) -> None:
    """As fast as it can: calls that stall, and calls with a unit's label but not its key."""
    host, port = address.split(":")
    open_calls: deque[socket.socket] = deque()
    while True:
        with suppress(OSError):
            open_calls.append(socket.create_connection((host, int(port)), 1, ("127.0.0.3", 0)))
            if random.random() < 0.5:
                open_calls[-1].sendall(label + os.urandom(48))
        if len(open_calls) > 900:
            open_calls.popleft().close()


def _open(site: Site) -> float:
    """From a command's start to the door's answer."""
    began = time.monotonic()
    with connect(site, random.choice(site.units.all()).name) as unit:
        orders.open_door(unit)
    return time.monotonic() - began


def measure(count: int = 200, people: int = 2000) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        units = stack.enter_context(_units(folder, count))
        site = stack.enter_context(Site(folder / "site"))
        _furnish(site, units, people, address)
        with _service(site, address) as (process, _):
            synced = lambda: all(unit.synced for unit in site.units.all())  # noqa: E731
            _report("The first sync of all", process, partial(_seconds_until, synced))
        site.database.run("UPDATE units SET offline = 1")
        time.sleep(20)  # for the units to back off as far as they do
        began = time.monotonic()
        process, url = stack.enter_context(_service(site, address))
        _seconds_until(lambda: not any(unit.offline for unit in site.units.all()))
        _report("From a restart until all are back", process, lambda: time.monotonic() - began)
        _seconds_until(lambda: _load(process, 3) < 0.08)
        print(f"Restarting and syncing all took {_processor_seconds(process):.1f} s of processor")
        print(f"At rest: {_load(process, _REST_S):.1%} of a core", flush=True)
        _report("A lockdown or release, confirmed by all", process, partial(_order, site), 6, True)
        _report("From a try until all know it", process, partial(_replay, site, units))
        _report("A command opens a door", process, partial(_open, site), 10)
        flood = multiprocessing.Process(target=_flood, args=[address, min(site.units.callers())])
        flood.start()
        try:
            time.sleep(3)
            _report("The same, under a flood of strangers", process, partial(_open, site), 10)
        finally:
            flood.kill()
            flood.join()
        tab = stack.enter_context(browser_tab())
        tab.goto(url)
        tab.evaluate(_NOTE_CHANGES)
        to_screen = lambda: event_to_screen(tab, cast(Any, units)) / 1000  # noqa: E731
        _report("From an exit button to the screen", process, to_screen, 10)
        print(f"Memory at most: {_peak_megabytes(process)} MB")


if __name__ == "__main__":
    measure(*map(int, sys.argv[1:]))
