"""Guided enrolment through a unit under MicroPython, for a whole set of real speakers."""

import pytest

from tests.conftest import slow
from tests.rig import rig_of
from voxlatch.speech import FEW_REJECTS

_OFFERED = 8  # takes: five, and the three more that enrolment may ask for
_STATED_ACCEPTS = 1  # per cent


@pytest.fixture
def enrolled(host, speech, program, tmp_path, monkeypatch):
    """Enrols every so many speakers. Gives whether their later takes pass, and each other's."""
    program("micropython")
    monkeypatch.setattr("voxlatch.sim.player._PATIENCE_SECONDS", 0.2)

    def enrol_and_try(every):
        folders = sorted((speech / "phrases/arabic/open-enter-forward").iterdir())[::every]
        takes = {folder.name: sorted(folder.iterdir()) for folder in folders}
        genuine, impostor = [], []
        with rig_of(tmp_path, runtime="micropython") as rig:
            port = "--port", rig.sim.port
            for name, files in takes.items():
                rig.sim.do(*(f"say {file}" for file in files[:_OFFERED]))
                outcome = host("enroll", name, "--challenge", "phrase", *port, "--json")
                assert outcome.records and len(outcome.records[0]["code"]) == 6, outcome.err
                rig.play("wait 1")  # which drops what was not asked for
            for name, files in takes.items():
                own = files[_OFFERED:]
                tries = [*own, *(theirs[-1] for theirs in takes.values() if theirs is not files)]
                on_laptop = host("verify", name, *tries, "--json").records
                assert host("verify", name, *tries[:4], *port, "--json").records == on_laptop[:4]
                genuine += [record["accepted"] for record in on_laptop[: len(own)]]
                impostor += [record["accepted"] for record in on_laptop[len(own) :]]
            assert not any(event["event"] == "relay" for event in rig.sim.events)
        return genuine, impostor

    return enrol_and_try


def test_a_unit_enrols_real_speakers_and_scores_them_as_the_laptop_does(enrolled):
    genuine, impostor = enrolled(every=10)
    assert any(genuine) and not any(impostor)


@slow
def test_everybody_can_enrol_and_the_stated_rates_hold(enrolled):
    genuine, impostor = enrolled(every=1)
    print(f"Refused {genuine.count(False)}, and accepted {sum(impostor)} of {len(impostor)}")
    assert len(impostor) == 20 * 19 and 100 * genuine.count(False) <= FEW_REJECTS * len(genuine)
    assert 100 * sum(impostor) <= _STATED_ACCEPTS * len(impostor)
