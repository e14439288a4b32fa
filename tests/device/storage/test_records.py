from pathlib import Path

import pytest

from tests.fuzz import mutations
from voxlatch_unit.storage import pairing, records, roster, voices
from voxlatch_unit.storage.records import RecordError

BODY = bytes(range(200))


def test_damage_is_refused():
    sealed = records.seal("roster", BODY)
    assert records.unseal("roster", sealed) == BODY
    for damaged in mutations(sealed, 10_000):
        if not damaged.startswith(sealed):
            with pytest.raises(RecordError):
                records.unseal("roster", damaged)


def test_each_record_has_its_own_version(monkeypatch):
    old, other = records.seal("roster", BODY), records.seal("tries", BODY)
    with monkeypatch.context() as later:
        later.setitem(records.VERSIONS, "roster", records.VERSIONS["roster"] + 1)
        new = records.seal("roster", BODY)
        assert records.unseal("tries", other) == BODY
        with pytest.raises(RecordError, match="older-format"):
            records.unseal("roster", old)
    with pytest.raises(RecordError, match="newer-format"):
        records.unseal("roster", new)


def test_the_largest_voice_fits_two_flash_blocks():
    for reference in (4001, 4002, 4003, 4004):
        parts = bytes(reference), bytes(8000 - reference)
        file = b"".join(
            records.seal("reference", bytes(voices.ENROLMENT_SIZE), part) for part in parts
        )
        assert len(file) <= voices.FILE_LIMIT


def test_a_damaged_voice_is_refused_and_a_damaged_adaptation_is_left_out():
    site_record = records.seal("reference", b"enrolled", b"reference")
    adaptation = records.seal("adaptation", b"enrolled", b"learnt")
    file = site_record + adaptation
    for damaged in [file, *mutations(file, 2000)]:
        try:
            voice = voices.Voice(memoryview(damaged))
        except RecordError:
            assert not damaged.startswith(site_record)
            continue
        assert voice.reference == b"reference"
        learnt = damaged[len(site_record) :].startswith(adaptation[:-2])  # less its padding
        assert voice.adaptation == (b"learnt" if learnt else b"")


def test_an_adaptation_of_another_enrolment_is_left_out():
    file = records.seal("reference", b"this one", b"ref.") + records.seal(
        "adaptation", b"that one", b"x"
    )
    voice = voices.Voice(memoryview(file))
    assert (voice.reference, voice.adaptation) == (b"ref.", b"")


def test_a_damaged_pairing_does_not_count_as_none():
    assert pairing.Pairing().state == pairing.UNPAIRED
    pairing.Pairing().set(bytes(range(56)))
    assert pairing.Pairing().state == pairing.PAIRED
    Path("pairing").write_bytes(b"")
    assert (pairing.Pairing().state, pairing.Pairing().key) == (pairing.DAMAGED, None)


def test_a_code_and_its_duress_code_share_an_account():
    entries = memoryview(roster.Entry(b"usual...", b"duress..", 7).pack())
    usual, duress, other = (
        roster.find(entries, t) for t in (b"usual...", b"duress..", b"other...")
    )
    assert (usual.customer, duress.customer, other.customer) == (7, 7, 0)
    assert usual.account() == duress.account() != other.account()
