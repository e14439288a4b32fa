"""The phrase and digits on the emulated chip, on the units with least heap. It is slow."""

import pytest
import soundfile

from tests.host.sim.test_chip import last_sound_ms
from tests.host.sim.test_chip_bus import move_to_chip
from tests.rig import SYNTHETIC, read, rig_of
from voxlatch import audio, demo
from voxlatch.audio.words import joined, trimmed
from voxlatch.verification import verifier
from voxlatch_unit import RATE


@pytest.mark.parametrize(("kind", "output"), [("door", "osdp"), ("line", "relay")])
def test_an_answer_passes_in_time_with_the_laptops_score(uf2, tmp_path, kind, output):
    with rig_of(tmp_path, kind, "micropython", guard=True) as rig:
        takes, digits = read(SYNTHETIC.takes), demo.enrolled_digits()
        customer = rig.site.customers.enrol("customer", takes, digits=digits, card=1)[0]
        rig.configure(output=output, **({"operator": "0"} if kind == "line" else {}))
        rig.log()
    move_to_chip(tmp_path / "unit", kind)
    with rig_of(tmp_path, kind, guard=True, firmware=uf2) as rig:
        with rig.connect() as unit:
            assert unit.description["heap_free"] >= 25_000
        rig.sim.do(*rig.enter(customer.code))
        asked = rig.sim.wait_for("challenge", timeout=3000)["digits"]
        words = [audio.read(demo.VOICES / f"customer-digits/{digit}/5.flac") for digit in asked]
        said = joined([trimmed(audio.read(SYNTHETIC.genuine)), *words])
        soundfile.write(answer := tmp_path / "answer.wav", said, RATE)
        visit = rig.play(f"say {answer}")
        assert visit.decisions == [True]
        spoke_until = visit.of("speech")[0]["ms"] + last_sound_ms(answer)
        # A reader shows only its prompt, which follows the card and the log.
        print(f"last sound to decision: {visit.of('decision')[0]['ms'] - spoke_until} ms")
        rig.log()
        with rig.connect() as unit:
            facts = unit.description
            unit.write_all({"probe": bytes(4000)})  # what the free heap is for
        [event] = rig.site.log.events(kinds=["accepted"])
        assert rig.site.log.events(kinds=["adapted"])
        print(f"heap: {facts['heap_free']} bytes; score {event.score}")
        assert facts["dropped_samples"] == 0
        if kind == "door":  # a line's converter adds its own rounding
            assert event.score == verifier(rig.site, customer, digits=asked)(answer).score
        assert facts["heap_free"] >= 25_000
