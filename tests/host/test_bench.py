import pytest

from tests.rig import rig_of


@pytest.mark.parametrize("kind", ["door", "line"])
def test_a_unit_times_itself_and_is_left_as_it_was(host, program, tmp_path, kind):
    program("micropython")
    with rig_of(tmp_path, kind, "micropython", guard=True) as rig:
        code = rig.enrol().code
        rig.sync()
        *stages, totals = host("bench", "--port", rig.sim.port, "--json").records
        assert totals["score_matches_host"] and totals["dropped_samples"] == 0
        assert totals["last_sound_to_decision_ms"] < 500  # a refusal waits a second for quiet
        assert totals["decision_ms"] > 0 and totals["heap_free_bytes"] > 0
        assert {stage["stage"]: stage["load_percent"] for stage in stages}["replay_guard"] > 0
        shares = [stage["load_percent"] for stage in stages]
        assert sum(shares) == pytest.approx(totals["listen_load_percent"], abs=0.3)
        assert not any(event["event"] in ("relay", "decision") for event in rig.sim.events)
        assert rig.admits(code)


def test_a_unit_without_the_sites_model_is_not_timed(host, rig):
    with rig.connect():
        pass
    outcome = host("bench", "--port", rig.sim.port)
    assert outcome.status == 2 and "host sync" in outcome.err
