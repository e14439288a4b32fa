"""The replay guard on the emulated chip, with a full memory. It is slow."""

from tests.host.sim.test_chip import last_sound_ms
from tests.host.sim.test_chip_bus import move_to_chip
from tests.rig import Voices, read, rig_of
from voxlatch.speech import replay
from voxlatch.sync import capacity, contents
from voxlatch_unit.storage.fingerprints import PASSED


def test_a_fresh_take_opens_and_its_recording_does_not(uf2, speech, tmp_path):
    own = tuple(sorted(sorted((speech / "phrases/english/7-0-2-9-1").iterdir())[1].iterdir()))
    voices = Voices(own[:5], own[5], own[5])
    with rig_of(tmp_path, runtime="micropython", voices=voices, guard=True) as rig:
        customer = rig.enrol()
        earlier = [bytes([PASSED]) + replay.fingerprint(take)[1:] for take in read(own[10:])]
        rig.site.fingerprints.add(customer.id, earlier)
        rig.configure(open_seconds=1)
        files = contents.wanted_files(rig.site, rig.site.units.all()[0], [customer])
        assert (
            max(map(len, map(contents.fingerprints_in, files.values())))
            == capacity.MOST_FINGERPRINTS
        )
        rig.log()
    move_to_chip(tmp_path / "unit")
    with rig_of(tmp_path, firmware=uf2, voices=voices, guard=True) as rig:
        visit = rig.play(*rig.enter(customer.code), rig.genuine)
        assert visit.decisions == [True]
        spoke_until = visit.of("speech")[0]["ms"] + last_sound_ms(voices.genuine)
        print(f"last sound to relay: {visit.of('relay')[0]['ms'] - spoke_until} ms")
        again = rig.play(*rig.enter(customer.code), rig.genuine, "wait 2", "keys 0")
        assert not again.of("relay") and ("refused", "replay") in rig.log()
        with rig.connect() as unit:
            facts = unit.description
    print(f"heap: {facts['heap_free']} bytes")
    assert facts["dropped_samples"] == 0 and facts["heap_free"] >= 25_000
