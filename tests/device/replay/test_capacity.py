"""The fingerprints' share of the flash, and what they do to its life."""

from pathlib import Path

import numpy as np
import pytest

from tests.conftest import THOROUGH
from tests.rig import read, real_voices, rig_of
from voxlatch.speech import enrol
from voxlatch.sync import capacity, contents
from voxlatch_unit.storage import fingerprints, journal, voices

TAKES = 5
PROMISED = (25, 30), (100, 8)  # customers, and tries each
VISITS_IN_TEN_YEARS = 500 * 3653
RATED_ERASES = 100_000


def crowd(rig, monkeypatch, count):
    """So many customers, each with all the tries that a unit could want."""
    takes = read(rig.voices.takes)
    enrolment = enrol("default", takes, {})
    monkeypatch.setattr("voxlatch.speech.enrol", lambda *_: enrolment)
    monkeypatch.setattr("voxlatch.speech.split", lambda _, take: [take])
    monkeypatch.setattr("voxlatch.speech.replay.fingerprint", lambda _: bytes([1]) + bytes(255))
    tries = [
        bytes([fingerprints.PASSED, n]) + bytes(254) for n in range(capacity.MOST_FINGERPRINTS)
    ]
    known = len(rig.site.customers.all())
    customers = [rig.site.customers.enrol(str(n), takes)[0] for n in range(known, count)]
    for customer in customers:
        rig.site.fingerprints.add(customer.id, tries)
    return customers


def blocks_of(image):
    return np.fromfile(image, np.uint8).reshape(-1, capacity.BLOCK)


def test_a_growing_site_keeps_its_share_and_its_flash(program, speech, tmp_path, monkeypatch):
    program("micropython")
    image = Path(tmp_path, "unit/micropython/littlefs.img")
    with rig_of(tmp_path, "door", "micropython", real_voices(speech, 2), guard=True) as rig:
        for count, tries in PROMISED[: 2 if THOROUGH else 1]:
            customer = crowd(rig, monkeypatch, count)[-1]
            assert not [text for text in rig.sync().warnings if "remembers" in text]
            before = blocks_of(image)
            assert rig.admits(customer.code)
            erased = (blocks_of(image) != before).any(axis=1).sum()  # or only appended to
            with rig.connect() as unit:
                file = unit.read(voices.path_of(customer.id))
                free = unit.description["flash_free"] // capacity.BLOCK
            held = len(contents.fingerprints_in(file))
            assert held >= TAKES + tries and voices.Voice(memoryview(file)).adaptation
            # littlefs takes free blocks in turn, and a customer's come free at each visit.
            sharing = free + count * capacity.blocks(len(file))
            wear = erased * VISITS_IN_TEN_YEARS // sharing
            print(f"{count}: {held} fingerprints, {erased} blocks a visit, {wear} erases each")
            assert wear < RATED_ERASES and free > journal.FILES + capacity.WORKING_BLOCKS


@pytest.mark.parametrize("count", [0, 1, 30, 60, 100])
def test_shares_are_even_and_fit(rig, count):
    unit = rig.site.units.get(rig.sync().unit)
    sizes = dict(enumerate(np.random.default_rng(count).integers(800, 4080, count).tolist()))
    found = capacity.shares(rig.site, unit, [], {c: {"phrase": n - 20} for c, n in sizes.items()})
    assert all(share.adapting == {"phrase"} for share in found.values())
    shares = {customer: share.fingerprints for customer, share in found.items()}
    taken = sum(
        capacity.blocks(2 * sizes[c] + 8 + n * fingerprints.SIZE) for c, n in shares.items()
    )
    assert shares.keys() == sizes.keys() and taken <= 2 * capacity.most_voices(rig.site, unit) + 1
    if count:
        least, most = min(shares.values()), max(shares.values())
        assert least == capacity.MOST_FINGERPRINTS or taken >= 2 * capacity.most_voices(
            rig.site, unit
        )
        assert most - least <= capacity.BLOCK // fingerprints.SIZE
