"""Stores a site and a unit's flash as this version writes them, for later versions to open.

Run `python -m tools.keep_release` for a release that changes any stored format.
"""

import tempfile
import zipfile
from datetime import date
from pathlib import Path

from voxlatch import audio, firmware
from voxlatch.audio import prompts
from voxlatch.demo import VOICES
from voxlatch.link import connect
from voxlatch.sim import Simulator
from voxlatch.site import Site
from voxlatch.speech.digits import DIGITS, Said
from voxlatch.speech.vectors import widened
from voxlatch.sync import sync
from voxlatch_unit import VERSION

RELEASED = Path(__file__).parent.parent / "tests" / "released"


def use(site: Site, sim: Simulator) -> None:
    """Leave something of each kind that users store, in the site and on the unit."""
    takes = [audio.read(VOICES / f"customer-{number}.flac") for number in range(1, 6)]
    spoken = {d: audio.read(Path(prompts.__file__).with_name(f"digit-{d}.wav")) for d in DIGITS}
    digits = [Said(d, widened(sound // by)) for d, sound in spoken.items() for by in (2, 3)]
    site.groups.set("staff", "daily 00:00-24:00")
    site.groups.set_holidays([date(2099, 1, 1)])
    site.accounts.set("manager", "manager", "a kept password")
    speaker, _ = site.customers.enrol("speaker", takes, digits=digits)
    site.audit.note("manager", "enrolled", speaker)
    site.customers.set_duress(speaker, True)
    site.customers.set_card(speaker, 7)
    site.customers.remove([site.customers.enrol("removed", None)[0].id])
    with connect(site, sim.port, pair=True) as unit:
        dated, _ = site.customers.enrol("dated", None, [site.units.of(unit)])
        site.customers.set_last_day(dated, date(2099, 1, 1))
        site.customers.set_terms(dated, group="staff")
        site.customers.suspend(dated)
        site.config.set({"open_seconds": "3"}, site.units.of(unit))
        sync(site, unit)
    with tempfile.TemporaryDirectory() as folder:
        for digit, sound in spoken.items():
            Path(folder, digit).mkdir()
            audio.write(Path(folder, digit, "1.wav"), sound)
        sim.do(f"keys {speaker.code}#", f"answer {folder} after {VOICES / 'customer-6.flac'}")
    assert sim.wait_for("decision")["accepted"]
    sim.do(*["keys 0000000000#"] * 5)
    sim.settle()


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Site(folder / "site") as site, Simulator("door", folder / "unit") as sim:
            use(site, sim)
        program = firmware.files("door", 0)
        with zipfile.ZipFile(RELEASED / f"{VERSION}.zip", "x", zipfile.ZIP_LZMA) as archive:
            for path in sorted(folder.rglob("*")):
                if path.is_file() and path.name not in program:
                    archive.write(path, path.relative_to(folder))


if __name__ == "__main__":
    main()
