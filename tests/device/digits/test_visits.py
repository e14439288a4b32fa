"""Prompted digits at a simulated unit."""

from contextlib import ExitStack

import pytest
import soundfile

from tests import digits as real
from tests.rig import read, rig_of
from voxlatch import firmware
from voxlatch.speech.digits import DIGITS
from voxlatch.sync import capacity, contents
from voxlatch.verification import verifier
from voxlatch_unit import RATE
from voxlatch_unit.storage import journal, voices


@pytest.fixture(scope="module")
def answers(speech, tmp_path_factory):
    """Script lines: the customer's answer, and a stranger's."""
    folders = (tmp_path_factory.mktemp("digits") for _ in range(2))
    return [f"answer {real.folder_of(speech, f, n, slice(6, 7))}" for n, f in enumerate(folders)]


@pytest.fixture
def start(program, speech, tmp_path):
    program("micropython")
    with ExitStack() as stack:

        def start(kind="door", challenge="digits", **options):
            rig = stack.enter_context(rig_of(tmp_path, kind, "micropython", **options))
            takes, digits = read(rig.voices.takes), real.enrolment(speech)
            rig.customer = rig.site.customers.enrol("customer", takes, digits=digits)[0]
            rig.code = rig.customer.code
            rig.configure(challenge=challenge)
            return rig

        yield start


def refusals(rig):
    return [reason for event, reason in rig.log() if event == "refused"]


def saying(folder, samples):
    soundfile.write(path := folder / "said.wav", samples, RATE)
    return f"say {path}"


def outward(events):
    """What somebody at the unit can tell but for the digits, and how long after they began."""
    seen, began = [], None
    for event in events:
        if event["event"] == "speech":
            began = event["ms"]
        elif event["event"] in ("prompt", "decision"):
            name = event.get("name", "light").rstrip(DIGITS)
            if began or seen:
                seen.append((name, began and event["ms"] - began))
            began = None
    return [name for name, _ in seen], [ms for _, ms in seen if ms]


@pytest.mark.parametrize("kind", ["door", "line"])
def test_the_customers_answer_passes_and_no_other(start, answers, speech, tmp_path, kind):
    rig = start(kind)
    visit = rig.visit(rig.code, answers[0])
    [asked] = [event["digits"] for event in visit.of("challenge")]
    assert visit.prompts[-7:] == ["repeat", *(f"digit-{d}" for d in asked), "accepted"]
    recording = saying(tmp_path, real.answer(speech, asked))
    visit = rig.visit(rig.code, recording, answers[1], rig.genuine)
    assert visit.decisions == [False] * 3 and not visit.of("relay")
    assert len({asked, *(event["digits"] for event in visit.of("challenge"))}) == 4
    assert refusals(rig)[1] == "voice"


def test_one_wrong_digit_is_logged_as_that(start, speech, tmp_path):
    rig = start()
    rig.sim.do(*rig.enter(rig.code))
    asked = rig.sim.wait_for("challenge")["digits"]
    # The prompt is random, and a few such answers pass, so the host picks one that should not.
    score = verifier(rig.site, "customer", digits=asked)
    others = (asked.replace(asked[2], other) for other in DIGITS if other not in asked)
    wrong = next(a for d in others if score(a := real.answer(speech, d)).reason == "wrong-digits")
    assert not any(rig.play(saying(tmp_path, wrong)).decisions)
    assert refusals(rig)[0] == "wrong-digits"


def test_both_must_pass_and_the_phrase_still_adapts_and_is_remembered(start, answers):
    rig = start(challenge="both", guard=True)
    visit = rig.visit(rig.code, answers[0], rig.impostor, answers[1], rig.genuine)
    assert not any(visit.decisions) and refusals(rig)[:2] == ["voice"] * 2
    rig.site.customers.pardon(rig.customer)
    rig.sync()
    assert not rig.visit(rig.code, answers[0], rig.genuine).decisions[0]
    assert refusals(rig)[0] == "replay"
    rig.site.customers.pardon(rig.customer)
    rig.configure(replay_guard="off")
    assert rig.visit(rig.code, answers[0], rig.genuine).decisions == [True]
    assert ("adapted", "") in rig.log()


@pytest.mark.parametrize("passing", ["digits", "phrase"])
def test_nothing_shows_which_half_passed_or_whose_code_it_was(start, speech, tmp_path, passing):
    rig = start(challenge="both")
    without = rig.enrol("without")
    assert any("enrolled no digits (without)" in text for text in rig.sync().warnings)
    seen = []
    for code in (rig.code, without.code, "000000"):
        before = len(rig.sim.events)
        rig.sim.do(*rig.enter(code))
        asked = rig.sim.wait_for("challenge")["digits"]
        # Equal lengths, so that a refusal of the digits would come at the same time.
        words = real.answer(speech, asked if passing == "digits" else asked[::-1])[:-1600]
        lines = saying(tmp_path, words), rig.impostor if passing == "digits" else rig.genuine
        rig.sim.do(*lines, "keys *")
        rig.sim.settle()
        names, delays = outward(rig.sim.events[before:])
        seen.append((names[:3], delays[0] - len(words) // 8, delays[1]))
    assert [reason for reason in refusals(rig) if reason != "new-code"][1:] == [
        "no-digits",
        "unknown-code",
    ]
    for names, after_digits, after_phrase in seen:
        assert names == seen[0][0] and after_digits > 1300
        assert after_phrase == pytest.approx(seen[0][2], abs=40)


def test_a_unit_holds_only_what_it_asks_for_and_nothing_of_a_removed_customer(start):
    rig = start()
    parts = rig.site.voices.reference(rig.customer.id), rig.site.digits.digit_file(rig.customer.id)

    def held():
        with rig.connect() as unit:
            found = unit.digests(folders=contents.FOLDERS)
            file = unit.read(voices.path_of(rig.customer.id))
        return [*(part in file for part in parts), "prompts/digit-0" in found]

    assert held() == [False, True, True] and not rig.sync().sent
    rig.configure(challenge="phrase")
    assert held() == [True, False, False]
    rig.configure(challenge="both")
    assert held() == [True, True, True]
    rig.site.customers.remove("customer")
    rig.sync()
    assert held() == [False, False, True]


def test_what_a_unit_has_heard_outlives_a_spell_of_digits(start):
    rig = start(challenge="phrase", guard=True)
    assert rig.admits(rig.code)
    rig.configure(challenge="digits")
    rig.configure(challenge="phrase")
    assert not rig.admits(rig.code) and refusals(rig)[0] == "replay"


def test_a_site_may_record_its_own_digits(start, answers, speech):
    rig = start()
    rig.configure(**{f"prompt.digit-{d}": real.files(speech, 3, d)[0] for d in DIGITS})
    visit = rig.visit(rig.code, answers[0])
    assert visit.prompts == ["repeat", *["other"] * 5, "accepted"]


def test_a_unit_scores_a_file_as_the_host_does(start, speech):
    rig = start(challenge="both")
    with rig.connect() as unit:
        for said in ("40917", "40317"):
            samples = real.answer(speech, said)
            there, here = (
                verifier(rig.site, "customer", u, "40917")(samples) for u in (unit, None)
            )
            assert there == here and here.accepted == (said == "40917")


def test_a_unit_that_is_full_of_digits_syncs_and_erases(start, speech, monkeypatch):
    rig = start("line")
    takes = real.enrolment(speech)
    digit_file = rig.site.digits.learn(takes)
    monkeypatch.setattr(type(rig.site.digits), "learn", lambda *_: digit_file)
    most = capacity.most_voices(rig.site, rig.site.units.all()[0])
    for number in range(1, most):
        rig.site.customers.enrol(str(number), None, digits=takes[:1])
    assert rig.sync().customers == most >= 180 and not rig.sync().sent
    with rig.connect() as unit:
        free = unit.description["flash_free"] // capacity.BLOCK
        installed = firmware.files("line", unit.description["mpy"])  # larger than the chip's
    free += sum(capacity.blocks(len(installed[path])) for path in firmware.ARCHIVES)
    assert free >= journal.FILES + capacity.WORKING_BLOCKS + 2 * sum(firmware.ARCHIVES.values())
    assert rig.play("erase on", "wait 8", "erase off").of("boot")
    with rig.connect() as unit:
        assert not unit.digests(folders=["voices"])
