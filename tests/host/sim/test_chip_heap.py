"""Each kind's free heap on the emulated chip, and the figures that stand in for it elsewhere."""

import pytest

from tests.device.test_heap import KINDS
from tests.host.sim.test_chip_bus import move_to_chip
from tests.rig import rig_of
from voxlatch import speech
from voxlatch.sync import heap


@pytest.mark.parametrize("name", KINDS)
def test_with_every_feature_on(uf2, tmp_path, name):
    kind, output, optimism = KINDS[name]
    with rig_of(tmp_path, kind, "micropython", guard=True) as rig:
        rig.configure(challenge="both", output=output)
        with rig.connect() as unit:
            on_unix = unit.description["heap_free"] - optimism
    move_to_chip(tmp_path / "unit", kind)
    with rig_of(tmp_path, kind, firmware=uf2, guard=True) as rig, rig.connect() as unit:
        facts = unit.description
    estimate = heap.for_model(facts, speech.model_file("default"))
    print(f"{name}: {facts['heap_free']} bytes free; the model takes {facts['model_heap']}")
    print(f"from the unix port: {on_unix}; the model's estimate: {estimate}")
    assert facts["ready"] and facts["heap_free"] >= heap.FLOOR
    assert on_unix <= facts["heap_free"] + 3000
    if facts["runtime_version"] != "1.28.0":  # which has 12 kB more
        assert on_unix >= facts["heap_free"] - 3000
    assert 0.8 * facts["model_heap"] <= estimate <= facts["model_heap"]
