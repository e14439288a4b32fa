"""`host compare --port` on the emulated chip, whose kernels are the assembler ones. It is slow."""

import pytest

from tests.host.sim.test_chip import succeeds
from tests.host.sim.test_chip_bus import move_to_chip
from tests.rig import Events, real_voices, rig_of
from voxlatch.speech import METHODS


@pytest.mark.parametrize(("method", "kind"), [*zip(METHODS, ("line", "door"), strict=True)])
def test_the_chip_gives_the_frozen_vectors_and_the_hosts_scores(
    uf2, speech, host, tmp_path, method, kind
):
    voices = real_voices(speech)
    with rig_of(tmp_path, kind, "micropython", voices, guard=True) as rig:
        rig.enrol()
        rig.configure(method=method)
        rig.log()
    move_to_chip(tmp_path / "unit", kind)
    with rig_of(tmp_path, kind, firmware=uf2, guard=True) as rig:
        compare = "compare", "--port", rig.sim.port, "--json"
        *stages, summary = succeeds(host(*compare)).records
        assert {stage["unit"] for stage in stages} == {"same"}
        assert summary.items() >= {"trials": 5, "agreement": 100, "passed": True}.items()

        files = voices.genuine, voices.impostor
        *lines, summary = succeeds(host(*compare, "--customer", "customer", *files)).records
        trials, stages = lines[:2], lines[2:]
        assert [trial["unit_score"] for trial in trials] == [t["fixed_score"] for t in trials]
        assert trials[0]["unit_score"] > trials[1]["unit_score"]
        assert {stage["unit"] for stage in stages} == {"same"} and summary["passed"]
        events = Events(rig.sim.events)
        assert len(events.of("boot")) == 1 and not events.of("relay")
