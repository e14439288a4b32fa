import io
import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.rig import named, rig_of
from voxlatch import cli
from voxlatch.site import Site

ROOT = Path(__file__).parent.parent
SPEECH = Path(os.environ.get("VOXLATCH_SPEECH", ROOT.parent / "shared" / "speech"))
THOROUGH = os.environ.get("VOXLATCH_THOROUGH") == "1"
_OWN_IMAGES = ("test_chip_pico2", "test_chip_radio")
slow = pytest.mark.skipif(not THOROUGH, reason="slow: set VOXLATCH_THOROUGH=1")


def sampled(cases, every):
    """One case in so many, or all of them when the tests are thorough."""
    return list(cases)[:: 1 if THOROUGH else every]


def missing(reason):
    """A user may lack what CI must have."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def pytest_collection_modifyitems(items):
    """Those that wait in real time go first, so that the others use the processor meanwhile."""
    items.sort(key=lambda item: item.path.parent.name != "wifi")


def pytest_itemcollected(item):
    if "uf2" in item.fixturenames or item.path.stem in _OWN_IMAGES:
        item.add_marker("chip")


@pytest.fixture(scope="session")
def speech():
    if not SPEECH.is_dir():
        missing("no real recordings: set VOXLATCH_SPEECH to their folder")
    return SPEECH


@pytest.fixture(scope="session")
def program():
    path = os.pathsep.join([*os.get_exec_path(), "/usr/sbin"])  # where Debian has mosquitto
    return lambda name: shutil.which(name, path=path) or missing(f"{name} is not on the PATH")


@pytest.fixture(scope="session")
def uf2():
    if "VOXLATCH_UF2" not in os.environ:
        pytest.skip("set VOXLATCH_UF2 to an RPI_PICO image to test on the emulated chip")
    return Path(os.environ["VOXLATCH_UF2"])


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path / "site") as site:
        yield site


@pytest.fixture
def rig(tmp_path):
    """The same site, with a door simulated on CPython."""
    with rig_of(tmp_path) as rig:
        yield rig


@pytest.fixture
def front(rig):
    """That rig, with its unit paired and called front."""
    return named(rig, "front")


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def records(self):
        assert self.out or self.status != 2, self.err
        return [json.loads(line) for line in self.out.splitlines()]

    def is_error(self, words):
        """Whether it ended with one sentence that has those words."""
        last = self.err.splitlines()[-1]
        return self.status == 2 and words in last and last.endswith((".", "?"))


@pytest.fixture
def host(tmp_path, monkeypatch, capsys):
    """Runs the command line on that site."""

    def run(*arguments, typed="", site=tmp_path / "site"):
        monkeypatch.setattr(sys, "argv", ["host", "--site", *map(str, [site, *arguments])])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as exit:
            cli.main()
        return Outcome(exit.value.code, *capsys.readouterr())

    return run
