"""The default challenge at a simulated unit: the phrase, and then three digits."""

from contextlib import ExitStack

import numpy as np
import pytest

from tests import digits as real
from tests.conftest import slow
from tests.device.digits.test_visits import refusals, saying
from tests.rig import ANSWER, IMPOSTORS_ANSWER, SYNTHETIC, Events, read, rig_of
from tools.digits.trials import SETS
from voxlatch import demo, firmware
from voxlatch.audio.words import joined, trimmed
from voxlatch.demo import VOICES
from voxlatch.speech import enrol
from voxlatch.speech.digits import DIGITS, Said
from voxlatch.sync import capacity, contents
from voxlatch.verification import verifier
from voxlatch_unit.storage import journal, records, voices

RECORDING = f"say {SYNTHETIC.genuine}"
RECORDING_AND_OWN_DIGITS = f"answer {VOICES / 'impostor-digits'} after {SYNTHETIC.genuine}"


@pytest.fixture
def start(program, tmp_path):
    program("micropython")
    with ExitStack() as stack:

        def start(kind="door", takes=None, digits=None, **options):
            rig = stack.enter_context(rig_of(tmp_path, kind, "micropython", **options))
            takes, digits = takes or read(SYNTHETIC.takes), digits or demo.enrolled_digits()
            rig.customer = rig.site.customers.enrol("customer", takes, digits=digits)[0]
            rig.code = rig.customer.code
            rig.sync()
            return rig

        yield start


def file_of(rig, customer=None):
    with rig.connect() as unit:
        return unit.read(voices.path_of((customer or rig.customer).id))


def halves(file):
    """The digit file, and the reference."""
    digit_file = voices.Voice(memoryview(file))
    rest = len(digit_file.site_record) + len(
        records.seal("adaptation", bytes(8), digit_file.adaptation)
    )
    return digit_file, voices.Voice(
        memoryview(file)[rest if digit_file.adaptation else len(digit_file.site_record) :]
    )


def spoken(events):
    return [name.rstrip(DIGITS) for name in events.prompts if name != "enter-code"]


@pytest.mark.parametrize("kind", ["door", "line"])
def test_the_customer_passes_at_once_and_a_recording_of_the_phrase_does_not(start, kind):
    rig = start(kind)
    visit = rig.visit(rig.code, ANSWER)
    assert spoken(visit) == ["phrase-then", *["digit-"] * 3, "accepted"]
    visit = rig.visit(
        rig.code, *[RECORDING] * 2, *[RECORDING_AND_OWN_DIGITS] * 2, *[IMPOSTORS_ANSWER] * 2
    )
    a_try = ["phrase-then", *["digit-"] * 3, "repeat", *["digit-"] * 3]
    assert visit.decisions == [False] * 3 and spoken(visit) == [*a_try * 3, "refused"]
    assert refusals(rig)[2:] == ["voice"]


def test_a_unit_scores_a_file_as_the_host_does(start, speech):
    rig = start("door", [real.phrase(speech, take=n) for n in range(5)], real.enrolment(speech))
    samples = real.answer(speech, "483", pause=0.05, after=real.phrase(speech))
    with rig.connect() as unit:
        there, here = (verifier(rig.site, "customer", u, "483")(samples) for u in (unit, None))
    assert there == here and here.accepted


def test_more_digits_complete_a_try_that_lacked_them(start):
    rig = start(guard=True)
    visit = rig.visit(rig.code, RECORDING, ANSWER)
    first, more = (event["digits"] for event in visit.of("challenge"))
    assert visit.decisions == [True] and len(set(first + more)) == 6
    assert [event for event, _ in rig.log()][-1] == "accepted"  # and nothing was learnt
    assert contents.fingerprints_in(file_of(rig))[-1][0] == 2  # kept as a try that passed
    assert not any(rig.visit(rig.code, ANSWER, ANSWER).decisions)
    assert refusals(rig)[0] == "replay"


def test_nothing_shows_whose_code_it_was_and_the_phrase_admits_who_has_no_digits(start):
    rig = start()
    without, seen = rig.enrol("without"), []
    rig.sync()
    for code, lines in (
        (rig.code, [RECORDING, rig.impostor]),  # so close that more digits would have passed
        (without.code, [rig.impostor] * 2),
        ("000000", [RECORDING, rig.impostor]),
        ("000001", [rig.impostor] * 2),
    ):
        visit = rig.play(*rig.enter(code), *lines, "keys *")
        began = [event["ms"] for event in visit.of("speech")]
        ended = [next(e["ms"] for e in visit.of("prompt") if e["name"] == "repeat")]
        ended.append(visit.of("decision")[0]["ms"])
        seen.append((spoken(visit)[:8], np.subtract(ended, began)))
    for (prompts, delays), (unknown_prompts, unknown_delays) in zip(
        seen[:2], seen[2:], strict=True
    ):
        assert prompts == unknown_prompts and delays == pytest.approx(unknown_delays, abs=40)
    assert rig.visit(without.code, ANSWER).decisions == [True]


def test_until_somebody_has_digits_none_are_asked_for(rig):
    customer = rig.enrol()
    rig.sync()
    assert rig.visit(customer.code, rig.genuine).prompts == ["speak", "accepted"]
    rig.site.customers.enrol("customer", None, digits=demo.enrolled_digits())
    rig.sync()
    assert not any(rig.play(*rig.enter(customer.code), RECORDING, RECORDING, "keys *").decisions)


def test_both_halves_adapt_and_outlive_a_sync_until_the_voice_is_reset(start):
    rig = start(guard=True)
    assert rig.visit(rig.code, ANSWER).decisions == [True] and ("adapted", "") in rig.log()
    learnt = [bytes(half.adaptation) for half in halves(file_of(rig))]
    assert all(learnt)
    rig.configure(replay_guard="off")
    assert [half.adaptation for half in halves(file_of(rig))] == learnt
    assert not rig.sync().sent and rig.visit(rig.code, ANSWER).decisions == [True]
    rig.site.customers.reset_voice(rig.customer)
    rig.sync()
    assert not any(half.adaptation for half in halves(file_of(rig)))


def test_a_damaged_digit_file_never_leaves_the_phrase_to_admit_alone(start):
    rig = start()
    path, whole = voices.path_of(rig.customer.id), file_of(rig)
    for at in (0, 5, 13, 20, 500):  # its magic, size, id, mark and states
        with rig.connect() as unit:
            unit.write_all({path: whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :]})
        assert not any(rig.play(*rig.enter(rig.code), ANSWER, ANSWER, "keys *").decisions)
        assert refusals(rig)[0] == "damaged"
        rig.site.customers.pardon(rig.customer)
        assert path in rig.sync().sent


def test_a_pico_holds_75_with_phrase_and_digits(start, monkeypatch):
    rig = start("line", guard=True)
    takes, digits = read(SYNTHETIC.takes), demo.enrolled_digits()
    enrolment, digit_file = enrol("default", takes, {}), rig.site.digits.learn(digits)
    monkeypatch.setattr("voxlatch.speech.enrol", lambda *_: enrolment)
    monkeypatch.setattr("voxlatch.speech.split", lambda _, take: [take])
    monkeypatch.setattr(type(rig.site.digits), "learn", lambda *_: digit_file)
    most = capacity.most_voices(rig.site, rig.site.units.all()[0])
    for number in range(1, most):
        last = rig.site.customers.enrol(str(number), takes[:2], digits=digits[:1])[0]
    assert rig.sync().customers == most >= 75
    assert rig.visit(last.code, ANSWER).decisions == [True]
    with rig.connect() as unit:
        free = unit.description["flash_free"] // capacity.BLOCK
        installed = firmware.files("line", unit.description["mpy"])  # larger than the chip's
    free += sum(capacity.blocks(len(installed[path])) for path in firmware.ARCHIVES)
    assert free >= journal.FILES - 1 + capacity.WORKING_BLOCKS + 2 * sum(firmware.ARCHIVES.values())


def test_on_a_full_unit_adaptations_give_way_and_nobody_is_left_out(rig):
    rig.site.customers.enrol("customer", read(SYNTHETIC.takes), digits=demo.enrolled_digits())
    unit, everybody = rig.site.units.get(rig.sync().unit), rig.site.customers.all()
    most, counts = capacity.most_voices(rig.site, unit), []
    for count in (most * 2 // 3, 75, most):
        sizes = {n: {"digits": 2784, "phrase": 3880} for n in range(count)}
        shares = capacity.shares(rig.site, unit, everybody, sizes).values()
        assert sum(capacity.blocks(s.size + 256 * s.fingerprints) for s in shares) <= 2 * most + 1
        counts.append(sum("phrase" in share.adapting for share in shares))
    assert counts[0] == most * 2 // 3 > counts[1] > counts[2]


@slow
def test_real_speakers_are_let_in_at_their_first_answer_and_how_soon(start, speech, tmp_path):
    """Ten `arabic` words stand for the digits. Each answer begins 0.3 s after the beep."""
    words, seconds, rig = SETS["arabic"][2], [], start()
    people = sorted((speech / "phrases/arabic/record-options-rotate").iterdir())[::2]
    for person in people:
        takes = sorted(person.iterdir())
        own = [
            read(tuple(sorted((speech / "words/arabic" / w / person.name).iterdir())))
            for w in words
        ]
        said = [
            Said(digit, take) for digit, each in zip(DIGITS, own, strict=True) for take in each[:3]
        ]
        code = rig.site.customers.enrol(person.name, takes[:5], digits=said)[0].code
        rig.sync()
        seen = len(rig.sim.events)
        rig.sim.do(*rig.enter(code), "mark")
        asked = rig.sim.wait_for("challenge", phrase=True)["digits"]
        answer = joined([trimmed(*read((takes[5],))), *(own[int(digit)][3] for digit in asked)])
        rig.play(saying(tmp_path, answer), "keys *", "wait 130")
        visit = Events(rig.sim.events[seen:])
        seconds += [
            (e["ms"] - visit.of("mark")[0]["ms"] + 160) / 1000 for e in visit.of("relay")[:1]
        ]
    print(f"From pressing # to the relay: {sorted(seconds)}")
    assert len(seconds) >= 2  # of ten: the prompts are random
