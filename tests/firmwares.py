"""Other firmware than today's: a release's own, from git, or today's with changes."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
from contextlib import contextmanager
from unittest import mock

from tests.conftest import ROOT, missing
from voxlatch import firmware

RELEASES = {"0.1.0": "1d316c2", "0.2.0": "d85836b", "0.3.0": "e44bf0d"}


class Release:
    """Runs the code of that release, in a process of its own."""

    def __init__(self, version, folder):
        self.version, self._folder = version, folder
        command = ["git", "-C", ROOT, "archive", RELEASES[version], "host", "device"]
        exported = subprocess.run(command, capture_output=True) if shutil.which("git") else None
        if not exported or exported.returncode:
            missing(f"the git history of {version} is not here")
        with tarfile.open(fileobj=io.BytesIO(exported.stdout)) as archive:
            archive.extractall(folder, filter="data")

    def python(self, *arguments):
        path = os.pathsep.join(str(self._folder / name) for name in ("host", "device"))
        return subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=self._folder,
            env=os.environ | {"PYTHONPATH": path},
            capture_output=True,
            text=True,
        )


def changed(folder, *changes):
    """A copy of the firmware's source. Each change is a file, a text in it, and its replacement."""
    package = shutil.copytree(firmware.SOURCE, folder / "voxlatch_unit")
    for name, old, new in changes:
        text = (package / name).read_text(encoding="utf-8")
        assert old in text
        (package / name).write_text(text.replace(old, new, 1), encoding="utf-8")
    return package


@contextmanager
def shipping(package):
    """`install` sends that source."""
    with mock.patch.object(firmware, "SOURCE", package):
        yield


def at_start(code):
    """A change that runs that line before the unit is built."""
    return "app.py", "    unit = Unit()\n", f"    {code}\n    unit = Unit()\n"
