"""The console on a throw-away site, with simulated units and pages on which to visit them."""

import shutil
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from filelock import FileLock
from flask import Blueprint, render_template
from werkzeug import Response

from .. import audio
from ..demo import VOICES
from ..errors import VoxlatchError
from ..install import install
from ..link import Wifi, connect
from ..sim import Simulator
from ..sim.live import LiveDoor
from ..sim.world import Event
from ..site import Site
from ..sync import collect_log, sync
from . import LISTEN, own_voice
from .console.pages import done, field, page, service, site
from .running import Running, serve

_FOLDERS = "voxlatch-demo-"
_FRONT, _SPEAKER = "Front door", "Demo customer"
_ON_WIFI = "Store room"
_UNITS = {_FRONT: "door", _ON_WIFI: "door", "Office line": "line"}
_GROUPS = {
    "Staff": "mon-fri 07:30-19:00, sat 09:00-13:00",
    "Cleaners": "mon-fri 18:00-21:00, sat 22:00-02:00",
}
_SPEECH = {
    "customer": [VOICES / f"customer-{number}.flac" for number in (6, 1, 2, 3, 4, 5)],
    "impostor": [VOICES / "impostor-1.flac"],
}
# The synthetic customer is a handful of recordings.
_FOR_RECORDINGS = {"replay_guard": "off", "challenge": "phrase"}
_DEEDS = {
    "force": ["door open", "wait 2", "door close"],
    "leave": ["exit-button", "door open", "wait 2", "door close"],
    "cut": ["power-cut"],
}


class _Door:
    """A simulated unit, at which the chosen voice answers every prompt."""

    def __init__(self, kind: str, board: str) -> None:
        self.kind, self.voice, self._said = kind, "customer", 0
        self.answered = threading.Event()
        self.sim = Simulator(kind, on_event=self._answer, board=board)

    def _answer(self, event: Event) -> None:
        if event["event"] == "prompt" and event["name"] in ("speak", "again"):
            takes, self._said = _SPEECH[self.voice], self._said + 1
            self.sim.do(f"say {takes[self._said % len(takes)]}")
        elif event["event"] == "prompt" and event["name"] in ("accepted", "refused"):
            self.answered.set()

    def key(self, code: str, voice: str) -> None:
        self.voice = voice
        self.answered.clear()
        self.sim.do(*([f"keys {code}#"] if self.kind == "door" else ["ring", f"tones {code}#"]))


@contextmanager
def furnished(listen: str) -> Iterator[Running]:
    """Its link leads to the page for the user's own voice."""
    with ExitStack() as stack:
        folder = stack.enter_context(_throw_away_folder())
        doors = {
            name: _Door(kind, "pico2w" if name == _ON_WIFI else "pico")
            for name, kind in _UNITS.items()
        }
        for door in doors.values():
            stack.enter_context(door.sim)
        live = stack.enter_context(LiveDoor(folder / "door"))
        with Site(folder) as new:
            _furnish(new, doors)
            with connect(new, live.port, pair=True) as unit:
                new.units.name(new.units.of(unit), own_voice.DOOR)
                new.config.set(own_voice.SETTINGS, new.units.of(unit))
                sync(new, unit)
        pages = _virtual_door(doors[_FRONT])
        own_voice.add_page(pages, live)
        running = stack.enter_context(
            serve(folder, _free(listen), extra=pages, units="127.0.0.1:0")
        )
        joining = threading.Thread(target=_put_on_wifi, args=[doors[_ON_WIFI].sim, running])
        joining.start()
        stack.callback(joining.join)
        yield replace(running, url=f"{running.url}&then={own_voice.RULE}")


def _put_on_wifi(sim: Simulator, running: Running) -> None:
    with Site(running.service.folder) as own:
        install(own, sim.port, wifi=Wifi("Demo network", str(running.service.units_address)))
    sim.do("unplug")


@contextmanager
def _throw_away_folder() -> Iterator[Path]:
    """For all that holds a voice. Those of any demos that were killed are erased too."""
    for site_file in Path(tempfile.gettempdir()).glob(f"{_FOLDERS}*/site.db"):
        with suppress(OSError):  # it is in use, or somebody else's
            if not site_file.parent.is_symlink():
                with FileLock(site_file.with_name("in-use"), timeout=0):
                    pass
                shutil.rmtree(site_file.parent)
    with tempfile.TemporaryDirectory(prefix=_FOLDERS) as folder, FileLock(Path(folder, "in-use")):
        yield Path(folder)


def _free(listen: str) -> str:
    """Any port will do, where `host serve` has the usual one."""
    host, _, port = LISTEN.partition(":")
    try:
        if listen == LISTEN:
            socket.create_server((host, int(port))).close()
    except OSError:
        return f"{host}:0"
    return listen


def _furnish(new: Site, doors: dict[str, _Door]) -> None:
    """Fill the site with people, and its log by playing visits to the units."""
    for group, hours in _GROUPS.items():
        new.groups.set(group, hours)
    new.groups.set_holidays([date(date.today().year + 1, 1, 1)])
    enrol = new.customers.enrol
    speaker, _ = enrol(_SPEAKER, [audio.read(path) for path in _SPEECH["customer"][1:]], card=101)
    caretaker, _ = enrol("Caretaker", None, card=102)
    enrol("Evening cleaner", None, group="Cleaners", card=103)
    enrol("Bookkeeper", None, group="Staff", card=104)
    new.customers.suspend(enrol("Contractor", None, group="Staff")[0])
    new.customers.add("New starter", group="Staff")
    courier = new.customers.invite("Courier", datetime.now(UTC) + timedelta(hours=8), uses=3)
    for name, door in doors.items():
        with connect(new, door.sim.port, pair=True) as unit:
            new.units.name(new.units.of(unit), name)
            new.config.set(_FOR_RECORDINGS, new.units.of(unit))
            sync(new, unit)
            collect_log(new, unit)
    new.database.run("DELETE FROM log")  # the setting up, which would stand above the visits
    morning = datetime.now(UTC) - timedelta(hours=3)
    new.database.run("UPDATE customers SET enrolled = ? WHERE enrolled", int(morning.timestamp()))
    visits = (
        (_FRONT, speaker.code, "customer"),
        (_ON_WIFI, speaker.code, "impostor"),
        ("Office line", speaker.code, "customer"),
        (_ON_WIFI, caretaker.code, "customer"),
        (_FRONT, courier.visitor_code, "customer"),
        (_FRONT, speaker.code, "customer"),
    )
    for number, (name, code, voice) in enumerate(visits, 1):
        doors[name].sim.do(f"clock {morning + number * timedelta(minutes=29):%Y-%m-%dT%H:%M:%SZ}")
        doors[name].key(code or "", voice)
        doors[name].answered.wait(60)
        doors[name].sim.settle()


def _virtual_door(door: _Door) -> Blueprint:
    pages = Blueprint("demo", __name__)

    @page(pages, "/try")
    def virtual_door() -> str:
        speaker, unit = site().customers.find(_SPEAKER), site().units.get(_FRONT)
        return render_template(
            "virtual_door.html",
            code=speaker and speaker.code,
            speaker=_SPEAKER,
            voice=door.voice,
            unit=unit,
            status=service().status(unit),
            events=site().log.events(unit=unit, last=6)[::-1],
        )

    @virtual_door.action
    def visit() -> Response:
        if not (field("code").isascii() and field("code").isdecimal() and len(field("code")) < 12):
            raise VoxlatchError("A keypad has only digits: key 6 or 10 of them.")
        door.key(field("code"), "impostor" if field("voice") == "impostor" else "customer")
        return done("Somebody is at the door.")

    @virtual_door.action
    def play() -> Response:
        door.sim.do(*_DEEDS.get(field("key"), []))
        return done("Done.")

    return pages
