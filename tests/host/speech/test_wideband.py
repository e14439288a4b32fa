"""16 kHz sound, from a file or a door to the site, the unit and the advice."""

import numpy as np
import soundfile

from tests.rig import SYNTHETIC
from tests.voices import demo
from voxlatch import audio
from voxlatch.audio import bands
from voxlatch.link import listening
from voxlatch.verification import verifier


def test_a_file_is_wideband_only_if_it_has_sound_up_there(speech, tmp_path):
    wide = next(speech.glob("phrases/studio/kids/s01/*"))
    narrow = audio.read(wide)
    assert narrow.dtype == np.int16 and audio.as_samples(wide).dtype == bands.WIDEBAND
    soundfile.write(tmp_path / "a.wav", audio.resample(narrow / 32768, 8000, 48000), 48000)
    assert audio.as_samples(tmp_path / "a.wav").dtype == np.int16


def test_a_door_records_both_bands_and_the_site_keeps_them(rig, speech):
    *files, later = sorted(speech.glob("phrases/studio/kids/s01/*"))
    rig.configure(strictness="relaxed")  # the last take is within 20 points of `normal`
    rig.sim.do(*(f"say {file}" for file in files))
    with rig.connect() as unit:
        takes = [listening.listen(unit, "speak").samples for _ in files]
    for take, file in zip(takes, files, strict=True):
        said = audio.padded(audio.as_samples(file))
        assert take.tolist() == said[: len(take)].tolist()
    customer, _ = rig.site.customers.enrol("a", takes)
    assert [t.tolist() for t in rig.site.voices.takes(customer.id)] == [t.tolist() for t in takes]
    rig.sync()
    expected = verifier(rig.site, customer)(later)
    with rig.connect() as unit:
        assert verifier(rig.site, customer, unit)(later) == expected
    assert rig.visit(customer.code, f"say {later}").decisions == [True]
    rig.log()
    assert [event.score for event in rig.site.log.events(kinds=["accepted"])] == [expected.score]


def test_status_names_those_who_would_gain_by_enrolling_at_a_door(rig, host):
    rig.site.customers.enrol("narrow", SYNTHETIC.takes)
    rig.site.customers.enrol("wide", [demo(f"customer-{n}", True) for n in range(1, 6)])
    assert host("status", "--json").records[0]["narrowband"] == []  # there is no door yet
    rig.sync()
    assert host("status", "--json").records[0]["narrowband"] == ["narrow"]
