import shutil
import threading
import time

import pytest
import soundfile

from tests.rig import SYNTHETIC, Events, rig_of
from voxlatch import audio, speech
from voxlatch.errors import VoxlatchError
from voxlatch.link import connect, listening
from voxlatch.sim import Simulator, player
from voxlatch.sim.script import parse
from voxlatch.site import Site
from voxlatch.sync import collect_log, sync


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("knock", "no script line 'knock'"),
        ("keys", "keys 482913#"),
        ("keys 12x", "keys 482913#"),
        ("ring", "--unit line"),
        ("say", "say FILE"),
        ("say nowhere.wav", "nowhere.wav"),
        ("wait -1", "wait SECONDS"),
        ("wait nan", "wait SECONDS"),
        ("wait 1e99", "wait SECONDS"),
        ("door ajar", "door open|close"),
        ("power-cut 0", "power-cut [WRITES]"),
        ("after 2", "after SECONDS LINE"),
        ("after 2 knock", "no script line 'knock'"),
    ],
)
def test_a_bad_line_gets_one_sentence(line, words):
    with pytest.raises(VoxlatchError) as refusal:
        parse(line, "door")
    assert words in str(refusal.value) and "\n" not in str(refusal.value)


def test_lines_may_be_written_as_editors_save_them(tmp_path):
    spaced = shutil.copy(SYNTHETIC.genuine, tmp_path / "my take #1.flac")
    assert parse("\ufeffkeys\t482 913#\r\n", "door").argument == "482913#"
    assert parse("  # a comment", "door") is parse("\r\n", "door") is None
    for form in (f"say {spaced}", f'say "{spaced}"'):
        assert len(parse(form, "door").argument) == len(audio.read(spaced))


def test_the_command_plays_a_visit_on_a_kept_flash_and_then_ends(host, tmp_path):
    with rig_of(tmp_path) as rig:
        code = rig.enrol().code
        rig.sync()
    script = f"keys {code}#\nknock\n{rig.genuine}\n"
    outcome = host("sim", "--state", tmp_path / "unit", "--json", typed=script)
    events = Events(outcome.records)
    assert events[0]["event"] == "ready" and events[0]["port"].startswith("socket://127.0.0.1:")
    assert events.decisions == [True] and events.on_for("relay") == 5000
    assert outcome.status == 2 and "knock" in outcome.err


@pytest.mark.parametrize("kind", ["door", "line"])
def test_a_recording_that_ends_on_an_offset_scores_as_on_the_laptop(tmp_path, kind):
    samples = audio.read(SYNTHETIC.genuine)[:18000] + 3000
    soundfile.write(tmp_path / "take.wav", samples, 8000)
    with rig_of(tmp_path, kind) as rig:
        customer = rig.enrol()
        rig.sync()
        rig.visit(customer.code, f"say {tmp_path / 'take.wav'}")
        with rig.connect() as unit:
            scores = [event.score for event in collect_log(rig.site, unit) if event.score]
        reference = rig.site.voices.reference(customer.id)
    assert scores == [speech.verify("default", reference, samples).score]


def test_speech_that_a_visit_does_not_need_is_skipped(rig):
    code = rig.enrol().code
    rig.sync()
    events = rig.play(f"keys {code}#", *[rig.genuine] * 3, f"keys {code}#", rig.genuine)
    assert events.decisions == [True, True] and len(events.of("skipped")) == 2


def test_speech_waits_for_a_technician_even_at_the_end_of_the_script(rig):
    rig.sync()
    rig.sim.do(rig.genuine)
    finishing = threading.Thread(target=rig.sim.finish)
    finishing.start()
    finishing.join(0.5)
    assert finishing.is_alive()
    with rig.connect() as unit:
        heard, said = listening.listen(unit, "speak").samples, audio.read(SYNTHETIC.genuine)
        assert finishing.is_alive()
    finishing.join()
    assert heard[: len(said)].tolist() == [(sample, 0) for sample in said]


def test_speech_that_nobody_comes_for_is_given_up(monkeypatch):
    monkeypatch.setattr(player, "_PATIENCE_SECONDS", 0.2)
    with Simulator() as sim:
        sim.do(*[f"say {SYNTHETIC.genuine}"] * 2)
        sim.finish()
        assert len(Events(sim.events).of("skipped")) == 2


def test_an_idle_unit_keeps_the_walls_time_and_a_script_outruns_it():
    with Simulator() as sim:
        threading.Event().wait(1)
        sim.do("power-cut", "wait 3600", "power-cut")
        idled, waited = (sim.wait_for("power-cut")["ms"] for _ in range(2))
    assert idled < 10_000 and 3_600_000 <= waited - idled < 3_601_000


def test_a_take_that_has_yet_to_be_typed_is_waited_for(tmp_path):
    with Site(tmp_path) as site, Simulator(slow_for="takes") as sim:
        heard = []

        def type_after_a_while(samples):
            heard.append(time.monotonic())
            if len(heard) == 7:
                sim.do(f"say {SYNTHETIC.genuine}")

        with connect(site, sim.port, pair=True) as unit:
            sync(site, unit)
            assert listening.listen(unit, "speak", type_after_a_while).heard
        assert (
            heard[6] - heard[0] > 3 * 0.18
        )  # six parts of two bands are 0.18 s of the unit's time


def test_a_missing_runtime_is_told(host, monkeypatch):
    monkeypatch.setenv("PATH", "")
    outcome = host("sim", "--runtime", "micropython")
    assert outcome.status == 2 and "no micropython on the PATH" in outcome.err


def test_a_file_that_is_no_image_is_told(host):
    pytest.importorskip("rp2040py")
    outcome = host("sim", "--firmware", SYNTHETIC.genuine)
    assert outcome.status == 2 and "not an RP2040's UF2" in outcome.err
