"""The whole product on the emulated chip. Each test takes many minutes."""

from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from tests.rig import SYNTHETIC, Events, Rig, read, real_voices
from tools.accuracy import delay
from voxlatch import audio, firmware
from voxlatch.audio.words import joined, trimmed
from voxlatch.bench import bench
from voxlatch.errors import VoxlatchError
from voxlatch.install import install
from voxlatch.link import listening
from voxlatch.sim import Simulator
from voxlatch.sync import collect_log, heap
from voxlatch.verification import verifier
from voxlatch_unit import BLOCK
from voxlatch_unit.storage.roster import MOST_CUSTOMERS

# The promise is that a unit works with the floor free. A door does with less, so it loses as much
# as the floor. A line is left with just the floor, by `squeeze`.
FLOOR = heap.FLOOR


def withholding(size):
    return {"boot.py": b"withheld = bytearray(%d)" % size}


def squeeze(rig):
    with rig.connect() as unit:
        unit.restart()  # which unloads the bench
        unit.write_all(withholding(unit.description["heap_free"] - FLOOR))
        unit.restart()
        assert abs(unit.description["heap_free"] - FLOOR) < 1000


@pytest.fixture
def blank(uf2, speech, site, monkeypatch):
    """Gives a blank Pico, wired as that kind of unit. A door has some of its heap withheld."""
    shipped = firmware.files

    def files(kind, *target):
        return (withholding(FLOOR) if kind == "door" else {}) | shipped(kind, *target)

    monkeypatch.setattr(firmware, "files", files)
    monkeypatch.setattr(heap, "FLOOR", 0)
    voices = real_voices(speech)
    voices = replace(voices, genuine=voices.genuine.with_stem("08"))  # either model accepts it
    with ExitStack() as stack:

        def start(kind):
            sim = stack.enter_context(Simulator(kind, firmware=uf2))
            return Rig(site, sim, kind, voices)

        yield start


def succeeds(outcome):
    assert outcome.status == 0, outcome.err
    return outcome


def logged_scores(unit, rig):
    return [event.score for event in collect_log(rig.site, unit) if event.score is not None]


def as_a_door_hears(paths):
    """These takes are at full scale, and clip between their samples."""
    return [audio.bands.split(audio.bands.join(take)) for take in read(paths)]


def laptop_scores(site, *paths):
    customer = site.customers.get("customer")
    return [verifier(site, customer)(take).score for take in as_a_door_hears(paths)]


def last_sound_ms(path):
    return delay.last_sound_ms(audio.read(path))


def measure(rig, host):
    """With `host bench`. Gives the figures as text."""
    *stages, timings = succeeds(host("bench", "--port", rig.sim.port, "--json")).records
    assert timings["score_matches_host"] and timings["dropped_samples"] == 0
    assert all(stage["load_percent"] for stage in stages)
    return f"\n{timings}\n" + str({stage["stage"]: stage["load_percent"] for stage in stages})


def test_a_door_is_installed_and_opens(uf2, speech, site, host, capsys):
    with Simulator(firmware=uf2) as sim:
        rig, port = Rig(site, sim, "door", real_voices(speech)), ("--port", sim.port)
        succeeds(host("config", "open_seconds=1"))
        succeeds(host("install", *port))
        takes = rig.voices.takes
        [enrolled] = succeeds(host("enroll", "customer", *takes, *port, "--json")).records
        succeeds(host("sync", *port))
        visit = rig.visit(enrolled["code"], rig.genuine)
        assert visit.decisions == [True] and visit.on_for("relay") in (1000, 1001)
        with rig.connect() as unit:
            assert logged_scores(unit, rig) == laptop_scores(site, rig.voices.genuine)
        figures = measure(rig, host)
    spoke_until = visit.of("speech")[0]["ms"] + last_sound_ms(rig.voices.genuine)
    with capsys.disabled():
        print(f"{figures}\nlast sound to relay: {visit.of('relay')[0]['ms'] - spoke_until} ms")


def test_a_door_records_and_matches_both_bands(uf2, speech, site, capsys):
    folders = sorted(speech.glob("phrases/studio/kids/*"))[:3]
    said = [sorted(folder.iterdir()) for folder in folders]
    customers = [site.customers.enrol(str(n), own[1:])[0] for n, own in enumerate(said)]
    with Simulator(firmware=uf2) as sim, capsys.disabled():
        rig = Rig(site, sim, "door", real_voices(speech))
        site.config.set({"open_seconds": 1})
        install(site, sim.port)
        with rig.connect() as unit:
            sim.do(f"say {said[0][0]}")
            recording, take = listening.listen(unit, "speak"), audio.read(said[0][0], wideband=True)
            print("heap free:", unit.request("describe")["heap_free"])
        count = min(len(take), len(recording.samples)) - BLOCK
        assert (
            recording.whole
            and recording.samples[BLOCK:count].tolist() == take[BLOCK:count].tolist()
        )
        for customer, (first, *_) in zip(customers, said, strict=True):
            visit = rig.visit(customer.code, f"say {first}")
            assert visit.decisions == [True]
            spoke_until = visit.of("speech")[0]["ms"] + last_sound_ms(first)
            print("last sound to relay:", visit.of("relay")[0]["ms"] - spoke_until, "ms")
        with rig.connect() as unit:
            expected = [
                verifier(site, c)(own[0]).score for c, own in zip(customers, said, strict=True)
            ]
            assert logged_scores(unit, rig) == expected
            assert unit.description["dropped_samples"] == 0
            print(bench(unit, "default"))


def test_a_door_from_a_blank_pico_to_an_update(blank, host, monkeypatch, capsys):
    rig = blank("door")
    sim, voices, port = rig.sim, rig.voices, ("--port", rig.sim.port)
    succeeds(host("config", "open_seconds=1", "adapt=off"))
    succeeds(host("install", *port))

    sim.do(*(f"say {path}" for path in (*voices.takes, voices.genuine)))
    [enrolled] = succeeds(
        host("enroll", "customer", "--challenge", "phrase", *port, "--json")
    ).records
    takes = rig.site.voices.takes(rig.site.customers.get("customer").id)
    for take, heard in zip(takes, as_a_door_hears(voices.takes), strict=True):
        # The door's odd delay negates the upper band, and the site's 16-bit sound clips again.
        sent = audio.bands.paired(heard["lower"], -heard["upper"])
        said = audio.bands.split(audio.bands.join(sent))
        assert np.array_equal(take["lower"][: len(said)], said["lower"][: len(take)])

    on_laptop = host("verify", "customer", voices.genuine, voices.impostor, "--json").records
    assert [record["accepted"] for record in on_laptop] == [True, False]
    assert host("verify", "customer", voices.impostor, *port, "--json").records == on_laptop[1:]
    assert not Events(sim.events).of("relay")

    # A visit, with the keypad and the link both busy while the unit listens.
    with rig.connect() as unit:
        sim.do(f"keys {enrolled['code']}#", "after 1.8 keys ############", rig.genuine)
        seen = len(sim.events)
        while not Events(sim.events[seen:]).decisions:
            unit.request("read-log", first=0)
        sim.settle()
        visit = Events(sim.events[seen:])
        assert visit.decisions == [True] and visit.on_for("relay") in (1000, 1001)
        assert logged_scores(unit, rig) == laptop_scores(rig.site, voices.genuine)
        assert unit.request("describe")["dropped_samples"] == 0
    spoke_until = visit.of("speech")[0]["ms"] + last_sound_ms(voices.genuine)
    with capsys.disabled():
        print(f"last sound to relay: {visit.of('relay')[0]['ms'] - spoke_until} ms")

    shipped = firmware.files
    monkeypatch.setattr(firmware, "files", lambda *target: updated(shipped(*target)))
    seen = len(sim.events)
    succeeds(host("install", *port))
    assert [event["event"] for event in sim.events[seen:]] == ["boot"] * 2  # on trial, and kept

    [courier] = succeeds(host("enroll", "Courier", "--code-only", "--json")).records
    succeeds(host("change", "Courier", "--card", 0x6A37))
    for bits, facility in ((26, 0x16), (34, 0xBEEF)):
        succeeds(host("config", f"output=wiegand{bits}", f"facility={facility}"))
        succeeds(host("sync", *port))
        visit = rig.play(f"keys {courier['code']}#")
        [frame] = visit.of("wiegand")
        assert (frame["bits"], frame["facility"], frame["card"]) == (bits, facility, 0x6A37)
        assert frame["parity_ok"] and (frame["pulse_us"], frame["interval_us"]) == ([50], [2000])
        assert not visit.of("relay")
    assert boots(sim) == 5  # blank, installed, given its model, and twice for the update


def boots(sim):
    return len(Events(sim.events).of("boot"))


def updated(files):
    return files | {"firmware.zip": files["firmware.zip"] + b"another release"}


def test_a_line_from_a_blank_pico_to_a_transferred_call(blank, host, capsys):
    rig = blank("line")
    voices, port = rig.voices, ("--port", rig.sim.port)
    succeeds(host("config", "action=transfer", "transfer_to=201", "adapt=off"))
    succeeds(host("install", *port, "--unit", "line"))
    [enrolled] = succeeds(host("enroll", "customer", *voices.takes, *port, "--json")).records
    on_laptop = host("verify", "customer", voices.impostor, voices.genuine, "--json").records

    figures = measure(rig, host)
    with capsys.disabled():
        print(figures)

    squeeze(rig)
    call = rig.visit(enrolled["code"], rig.impostor, rig.genuine)
    assert call.prompts == ["enter-code", "speak", "again", "accepted"]
    assert call.decisions == [False, True]
    assert [event["digits"] for event in call.of("dial")] == ["201"]
    with rig.connect() as unit:
        assert logged_scores(unit, rig) == [record["score"] for record in on_laptop]
        # A host that stops reading in the middle of a recording must not hold the unit up.
        with pytest.raises(VoxlatchError, match="disconnected"):
            listening.listen(unit, None, lambda _: rig.sim.do("unplug"))
    rig.play("wait 1", "plug")
    with rig.connect() as unit:
        assert unit.description["dropped_samples"] == 0
        unit.request("repl")
    rig.play("wait 10")  # longer than the watchdog would allow
    assert boots(rig.sim) == 5  # blank, installed, given its model, and twice to squeeze it


def there_and_back(path):
    """Twice as long, in the same voice. A take that is slowed down scores too low to learn from."""
    sound = trimmed(audio.read(path))
    return joined([sound, sound[::-1]])


def test_the_longest_phrase_adapts_on_a_full_line_unit(blank, host, tmp_path):
    rig = blank("line")
    for number in range(MOST_CUSTOMERS - 1):
        rig.site.customers.enrol(str(number), None)
    *takes, tried = map(there_and_back, (*SYNTHETIC.takes, SYNTHETIC.genuine))
    customer, _ = rig.site.customers.enrol("slow", takes)
    soundfile.write(tmp_path / "take.wav", tried, 8000)
    succeeds(host("install", "--port", rig.sim.port, "--unit", "line"))
    squeeze(rig)
    assert rig.visit(customer.code, f"say {tmp_path / 'take.wav'}").decisions == [True]
    assert ("adapted", "") in rig.log()
    with rig.connect() as unit:
        assert unit.description["dropped_samples"] == 0
        unit.write_all({"probe": bytes(20_000)})  # an upload must still fit
    assert boots(rig.sim) == 5
