"""A site and a simulated unit, for tests that play visits and calls."""

from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unittest import mock

from voxlatch import audio
from voxlatch.demo import VOICES
from voxlatch.enrolling.recording_digits import ROUNDS
from voxlatch.link import connect
from voxlatch.link.connection import Connection
from voxlatch.sim import Simulator
from voxlatch.site import Site
from voxlatch.sync import collect_log, sync
from voxlatch_unit.link import frames


@dataclass(frozen=True)
class Voices:
    takes: tuple[Path, ...]
    genuine: Path
    impostor: Path


SYNTHETIC = Voices(
    tuple(VOICES / f"customer-{n}.flac" for n in range(1, 6)),
    VOICES / "customer-6.flac",
    VOICES / "impostor-1.flac",
)


# Script lines for a unit that asks for digits, as the synthetic voices.
ANSWER = f"answer {VOICES / 'customer-digits'} after {SYNTHETIC.genuine}"
IMPOSTORS_ANSWER = f"answer {VOICES / 'impostor-digits'} after {SYNTHETIC.impostor}"
DIGIT_ROUNDS = [ANSWER] * len(ROUNDS)  # of a guided enrolment


def real_voices(speech, speaker=0):
    folders = sorted((speech / "phrases/arabic/open-enter-forward").iterdir())
    own, other = sorted(folders[speaker].iterdir()), sorted(folders[speaker + 1].iterdir())
    return Voices(tuple(own[:5]), own[5], other[5])


@cache
def read(paths):
    return [audio.read(path) for path in paths]


class Rig:
    def __init__(self, site, sim, kind, voices):
        self.site, self.sim, self.kind, self.voices = site, sim, kind, voices
        self.genuine, self.impostor = f"say {voices.genuine}", f"say {voices.impostor}"

    def enrol(self, name="customer"):
        return self.site.customers.enrol(name, read(self.voices.takes))[0]

    def connect(self):
        return connect(self.site, self.sim.port, pair=True)

    def sync(self, **options):
        with self.connect() as unit:
            return sync(self.site, unit, **options)

    def configure(self, **settings):
        self.site.config.set({name: str(value) for name, value in settings.items()})
        return self.sync()

    def log(self):
        """The events and reasons logged since the last look."""
        with self.connect() as unit:
            return [(event.event, event.reason) for event in collect_log(self.site, unit)]

    def play(self, *lines):
        """The events that the lines bring about."""
        seen = len(self.sim.events)
        self.sim.do(*lines)
        self.sim.settle()
        events = Events(self.sim.events[seen:])
        assert not events.of("crash"), events.of("crash")[0]["traceback"]
        return events

    def enter(self, code):
        return [f"keys {code}#"] if self.kind == "door" else ["ring", f"tones {code}#"]

    def visit(self, code, *lines):
        return self.play(*self.enter(code), *lines, "wait 1")

    def opens(self, code):
        """For a code that needs no voice."""
        return self.visit(code).decisions == [True]

    def admits(self, code):
        return self.visit(code, self.genuine).decisions[0]


def named(rig, name):
    rig.site.units.name(rig.site.units.get(rig.sync().unit), name)
    return rig


@contextmanager
def beside(rig, name, kind="door", state=None):
    """Another unit of the same site."""
    with Simulator(kind, state) as sim:
        yield named(Rig(rig.site, sim, kind, rig.voices), name)


class Events(list):
    def of(self, name):
        return [event for event in self if event["event"] == name]

    @property
    def decisions(self):
        return [event["accepted"] for event in self.of("decision")]

    @property
    def prompts(self):
        return [event["name"] for event in self.of("prompt") if event["name"] != "beep"]

    def switched(self, output):
        return [event["on"] for event in self.of(output)]

    def on_for(self, output):
        on, off = self.of(output)
        return off["ms"] - on["ms"]


@contextmanager
def recorded_cable():
    """Gives a list, which fills with the frames that pass either way."""
    passed, transfer = [], Connection._transfer
    sent, received = frames.Reader(), frames.Reader()

    def record(connection, outgoing):
        incoming = transfer(connection, outgoing)
        passed.extend(sent.feed(outgoing) + received.feed(incoming))
        return incoming

    with mock.patch.object(Connection, "_transfer", record):
        yield passed


@contextmanager
def rig_of(folder, kind="door", runtime="cpython", voices=SYNTHETIC, guard=False, **options):
    """Most tests play one file again and again, so the replay guard is off unless asked for."""
    with Site(folder / "site") as site, Simulator(kind, folder / "unit", runtime, **options) as sim:
        if site.config.values()["replay_guard"] != guard:
            site.config.set({"replay_guard": str(guard)})
        yield Rig(site, sim, kind, voices)
