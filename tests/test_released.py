"""What each release stored still opens, whole, and its units take an update."""

import shutil
import zipfile
from collections import Counter
from datetime import date
from pathlib import Path

import pytest

from tests import firmwares
from tests.rig import SYNTHETIC, Events, Rig, read, recorded_cable, rig_of
from voxlatch.audio import prompts
from voxlatch.errors import VoxlatchError
from voxlatch.link import listening
from voxlatch.sim import Simulator
from voxlatch.site import Site
from voxlatch_unit import VERSION
from voxlatch_unit.link import frames
from voxlatch_unit.mac import Mac

RELEASES = sorted(Path(__file__).with_name("released").glob("*.zip"))
EARLIER = [version for version in firmwares.RELEASES if version != VERSION]


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def stored(request, tmp_path):
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(tmp_path)
    return tmp_path


def test_the_first_release_is_kept():
    assert RELEASES[0].stem == "0.1.0"


def test_a_stored_site_opens_as_a_backup_too(stored, host):
    assert host("restore", stored / "site/site.db", site=stored / "restored").status == 0
    for site in ("site", "restored"):
        rows = host("list", "--json", site=stored / site).records
        assert [(row["name"], row["state"], row["until"], row["card"]) for row in rows] == [
            ("dated", "suspended", date(2099, 1, 1).isoformat(), None),
            ("speaker", "active", None, 7),
        ]
        assert host("verify", "speaker", SYNTHETIC.genuine, site=stored / site).status == 0


@pytest.mark.parametrize("stored", RELEASES[1:], indirect=True, ids=lambda path: path.stem)
def test_groups_accounts_and_digits_are_kept(stored):
    with Site(stored / "site") as site:
        assert site.groups.sizes() == {"staff": 1}
        assert site.groups.holidays() == [date(2099, 1, 1)]
        assert site.accounts.check("manager", "a kept password")
        assert len(site.digits.takes(site.customers.get("speaker").id)) == 20


def test_a_stored_unit_serves_under_todays_firmware_once_it_has_todays_model(stored):
    with rig_of(stored) as rig:
        speaker = rig.site.customers.get("speaker")
        assert list(map(bytes, rig.site.voices.takes(speaker.id))) == list(
            map(bytes, read(SYNTHETIC.takes))
        )
        rig.sync()
        assert rig.visit("0" * 10).prompts == ["wait"]
        answer = rig.genuine
        if speaker.has_digits:  # which were the prompts' own, and are now asked for by default
            for digit in "0123456789":
                (stored / "digits" / digit).mkdir(parents=True)
                prompt = Path(prompts.__file__).with_name(f"digit-{digit}.wav")
                shutil.copy(prompt, stored / "digits" / digit)
            answer = f"answer {stored / 'digits'} after {SYNTHETIC.genuine}"
        assert rig.visit(speaker.code, answer).on_for("relay") == 3000
        assert [e.reason for e in rig.site.log.events()].count("unknown-code") == 5
        events = rig.visit(speaker.duress_code, answer)
        assert events.decisions == [True] and events.switched("duress") == [True]


# Run by the release's own code. It leaves one customer locked out, and one code waiting.
_MAKE = """
import sys
from pathlib import Path
from voxlatch import audio
from voxlatch.demo import VOICES
from voxlatch.install import install
from voxlatch.sim import Simulator
from voxlatch.site import Site
from voxlatch_unit import VERSION

folder = Path(sys.argv[1])
with Site(folder / "site") as site, Simulator("door", folder / "unit", "micropython") as sim:
    takes = [audio.read(VOICES / f"customer-{number}.flac") for number in range(1, 6)]
    site.customers.enrol("speaker", takes)
    locked, _ = site.customers.enrol("locked", None)
    site.customers.enrol("leaver", None)
    site.config.set({"open_seconds": "3"})
    if VERSION != "0.1.0":  # the tests play the same take again
        site.config.set({"replay_guard": "off"})
    site.customers.suspend(locked)
    install(site, sim.port, name="front")
    sim.do(*[f"keys {locked.code}#", "wait 901"] * 20, *["keys 0000000000#"] * 5)
    sim.settle()
    site.database.run("UPDATE customers SET suspended = 0")  # resuming would pardon them
    install(site, sim.port)
    sim.do(f"keys {site.customers.get('speaker').code}#", f"say {VOICES / 'customer-6.flac'}")
    sim.settle()
print(VERSION)
"""


@pytest.fixture(scope="module", params=firmwares.RELEASES)
def made(request, tmp_path_factory, program):
    version = request.param
    program("micropython")
    folder = tmp_path_factory.mktemp("made")
    release = firmwares.Release(version, tmp_path_factory.mktemp("release"))
    outcome = release.python("-c", _MAKE, folder)
    assert outcome.stdout.strip() == version, outcome.stderr
    return release, folder


@pytest.fixture
def in_the_field(made, tmp_path):
    """The site and the unit that a release made, with its firmware still running."""
    release, folder = made
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    with rig_of(tmp_path, runtime="micropython", keep_firmware=True) as rig:
        rig.release = release
        assert firmware_of(rig) == release.version
        yield rig


def firmware_of(rig):
    with rig.connect() as unit:
        return unit.description["firmware"]


def test_install_takes_a_releases_unit_and_site_to_today(in_the_field, host):
    rig = in_the_field
    speaker, locked = map(rig.site.customers.get, ("speaker", "locked"))
    outcome = host("install", "--port", rig.sim.port)
    assert outcome.status == 0 and firmware_of(rig) == VERSION, outcome.err

    assert rig.visit("0" * 10).prompts == ["wait"]
    assert rig.visit(speaker.code, rig.genuine).on_for("relay") == 3000
    rig.play("wait 901")
    assert rig.visit(locked.code).decisions == [False]
    assert rig.log()[-1] == ("refused", "locked-out")
    logged = Counter((event.event, event.reason, event.name) for event in rig.site.log.events())
    assert logged["refused", "suspended", "locked"] == 20
    assert logged["refused", "unknown-code", None] == 5 and logged["accepted", "", "speaker"] == 2
    assert not rig.site.log.events(kinds=["lost", "crash"])
    assert not host("status", "--json").records[1]["behind"]
    assert rig.sync().sent == []


in_the_clear = pytest.mark.parametrize("made", ["0.1.0"], indirect=True)


@in_the_clear
def test_an_update_brings_a_fresh_key_before_any_reference_travels(in_the_field, host):
    rig = in_the_field
    with rig.connect() as unit:
        old = unit.label
    rig.site.config.set({"method": "cepstrum"})
    with recorded_cable() as passed:
        assert host("install", "--port", rig.sim.port).status == 0
    with rig.connect() as unit:
        assert rig.site.keys.key_for(unit.label) != rig.site.keys.key_for(old)

    readable, session = [], None  # to somebody who recorded the first pairing
    for frame in passed:
        if frame.kind == frames.WELCOME:
            session = frames.Session(Mac(rig.site.keys.key_for(old)), frame.payload[:32])
        message = session and session.open(frame)
        readable.append(message["data"] if message else frame.payload)
    heard = b"".join(readable)
    assert bytes(range(256)) in heard  # the trial's probe, so that key does open what it should
    reference = rig.site.voices.reference(rig.site.customers.get("speaker").id)
    assert reference[100:132] not in heard and rig.site.keys.key_for(unit.label) not in heard
    assert rig.admits(rig.site.customers.get("speaker").code)


@in_the_clear
def test_an_erased_unit_of_a_release_gets_no_roster_under_its_passing_key(in_the_field, host):
    rig, port = in_the_field, ("--port", in_the_field.sim.port)
    rig.play("erase on", "wait 6", "erase off", "wait 2")
    assert host("sync", *port).is_error("run `host install`")
    assert "audio is not tested" in host("status", *port).out
    with rig.connect() as unit:
        assert not unit.private and not unit.read("roster")
        with pytest.raises(VoxlatchError, match="in the clear"):
            listening.listen(unit, None)
    assert host("install", *port).status == 0
    with rig.connect() as unit:
        assert unit.private and unit.read("roster")


@pytest.mark.parametrize("made", EARLIER, indirect=True)
def test_a_removal_reaches_a_releases_firmware_which_a_broken_update_brings_back(
    in_the_field, host, tmp_path
):
    rig = in_the_field
    speaker, leaver = map(rig.site.customers.get, ("speaker", "leaver"))
    rig.site.customers.remove([leaver.id])
    assert host("sync", "--port", rig.sim.port).is_error("run `host install`")
    assert rig.visit(leaver.code).decisions == [False]

    with firmwares.shipping(firmwares.changed(tmp_path, firmwares.at_start("1 // 0"))):
        outcome = host("install", "--port", rig.sim.port)
    assert outcome.is_error("ZeroDivisionError") and firmware_of(rig) == rig.release.version
    assert rig.admits(speaker.code)
    assert host("install", "--port", rig.sim.port).status == 0 and rig.admits(speaker.code)


@pytest.mark.parametrize("version", EARLIER)
def test_on_the_chip_a_releases_unit_survives_a_broken_update_and_takes_a_good_one(
    uf2, version, tmp_path, host
):
    """Takes many minutes."""
    release = firmwares.Release(version, tmp_path / "release")
    with Simulator(state=tmp_path / "unit", firmware=uf2) as sim:
        port = "--port", sim.port

        def old_host(*arguments):
            outcome = release.python("-m", "voxlatch", "--site", tmp_path / "site", *arguments)
            assert outcome.returncode == 0, outcome.stderr

        old_host("config", "open_seconds=1")
        old_host("enroll", "speaker", *SYNTHETIC.takes)
        old_host("enroll", "courier", "--code-only")
        old_host("install", *port)
        with Site(tmp_path / "site") as site:
            rig = Rig(site, sim, "door", SYNTHETIC)
            speaker, courier = map(site.customers.get, ("speaker", "courier"))
            with firmwares.shipping(firmwares.changed(tmp_path, firmwares.at_start("1 // 0"))):
                outcome = host("install", *port)
            assert outcome.is_error("ZeroDivisionError") and firmware_of(rig) == version
            assert not Events(sim.events).of("relay")
            assert rig.visit(courier.code).decisions == [True]

            outcome = host("install", *port)
            assert outcome.status == 0 and firmware_of(rig) == VERSION, outcome.err
            with rig.connect() as unit:
                assert unit.private  # so it has a fresh key, which came sealed
            assert rig.visit(speaker.code, rig.genuine).on_for("relay") in (1000, 1001)
            rig.log()
            assert [e.name for e in site.log.events(kinds=["accepted"])] == ["courier", "speaker"]
