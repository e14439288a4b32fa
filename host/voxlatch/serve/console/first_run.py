"""The steps from an empty site to an opened door and a backup, with commands that run as shown."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from ...site import backup, database_path
from .pages import site


def first_steps() -> dict[str, bool]:
    """Whether each is done."""
    enrolled = site().database.value(
        "SELECT min(enrolled) FROM customers WHERE enrolled AND NOT visitor"
    )
    return {
        "unit": bool(site().units.all()),
        "account": bool(site().accounts.all()),
        "enrolled": bool(enrolled),
        "opened": bool(site().log.events(kinds=["accepted"], last=1)),
        "backup": bool(enrolled) and (backup.last_time(site()) or 0) >= enrolled,
    }


def command(words: str, on_site: bool = True) -> str:
    """For another terminal, in which `host` may be some other program, and the site another."""
    elsewhere = on_site and site().folder.resolve() != database_path(None).parent.resolve()
    where = ["--site", str(site().folder.resolve())] if elsewhere else []
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join([*_program(), *words.split(), *where])


def _program() -> list[str]:
    """Plain `host` only if no environment had to be activated for that to be ours."""
    ours, found = shutil.which("host", path=sysconfig.get_path("scripts")), shutil.which("host")
    if not ours:
        return [sys.executable, "-m", "voxlatch"]
    plain = found and Path(found).samefile(ours) and "VIRTUAL_ENV" not in os.environ
    return ["host" if plain else ours]


HELPERS = {"first_steps": first_steps, "command": command}
