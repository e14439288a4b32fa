"""Enrolling, verifying and measuring digits from the command line."""

import json

import pytest
import soundfile

from tests import digits as real
from tests.rig import SYNTHETIC
from voxlatch.enrolling.recording_digits import ROUNDS
from voxlatch.site import Site
from voxlatch.speech.digits import DIGITS, shipped_calibration
from voxlatch_unit import RATE


@pytest.fixture
def folder(speech, tmp_path):
    return real.folder_of(speech, tmp_path / "digits")


@pytest.fixture
def answer(speech, tmp_path):
    soundfile.write(tmp_path / "answer.wav", real.answer(speech, "40917"), RATE)
    return tmp_path / "answer.wav"


def test_digits_go_alone_or_beside_a_phrase(host, site, folder, answer):
    (folder / "3/.DS_Store").write_text("not a take")
    [enrolled] = host("enroll", "a", "--digits", folder, "--json").records
    assert len(enrolled["code"]) == 6 and not enrolled["warnings"]
    assert [host("verify", "a", answer, "--digits", d).status for d in ("40917", "40971")] == [0, 1]
    assert host("verify", "a", answer).is_error("has enrolled no phrase")
    assert host("verify", "a", answer, "--digits", "4091").is_error("A prompt is 3 digits")
    assert host("enroll", "a", "--digits", folder).is_error("already enrolled")
    assert host("enroll", "a", *SYNTHETIC.takes, "--json").records[0]["code"] == enrolled["code"]
    before = site.customers.get("a")
    assert host("enroll", "a", "--digits", folder, "--replace").status == 0
    assert site.customers.get("a").enrolment == before.enrolment  # so units keep their adaptation
    assert host("verify", "a", SYNTHETIC.genuine).status == 0
    assert host("list", "--json").records[0]["voice"] == ["digits", "phrase"]


def test_who_is_phrase_only_is_shown_until_they_have_digits(host, folder):
    assert "phrase only" in host("enroll", "Ann", *SYNTHETIC.takes).out
    assert "phrase only" in host("list").out
    assert [r["phrase_only"] for r in host("status", "--json").records if "phrase_only" in r] == [
        ["Ann"]
    ]
    host("enroll", "Ann", "--digits", folder)
    assert "hrase only" not in host("list").out + host("status").out


def test_a_folder_that_lacks_a_digit_is_refused(host, folder):
    (folder / "7").rename(folder / "seven")
    assert host("enroll", "a", "--digits", folder).is_error("has no takes of 7")
    assert host("enroll", "a", "--digits", folder / "none").is_error("is not a folder")


def test_the_1980_method_has_no_digits(host):
    assert host("config", "challenge=both", "method=cepstrum").is_error("Only the default method")


def test_digits_outlive_a_backup_and_a_new_calibration(host, folder, answer, tmp_path, monkeypatch):
    host("enroll", "a", *SYNTHETIC.takes, "--digits", folder)
    host("backup", tmp_path / "backup", "--plain")
    host("restore", tmp_path / "backup", site=tmp_path / "copy")
    calibration = shipped_calibration()._replace(thresholds=[222] * 3)
    (tmp_path / "new.json").write_text(json.dumps(calibration._asdict()))
    monkeypatch.setattr("voxlatch.speech.digits.calibration.FILE", tmp_path / "new.json")
    outcome = host("verify", "a", answer, "--digits", "40917", "--json", site=tmp_path / "copy")
    assert outcome.status == 0 and outcome.records[0]["threshold"] == 222


@pytest.mark.parametrize("command", [["remove"], ["enroll", "--replace", "--code-only"]])
def test_digits_go_with_the_voice(host, speech, folder, tmp_path, command):
    host("enroll", "a", "--digits", folder)
    with Site(tmp_path / "site") as site:
        digit_file = site.digits.digit_file(site.customers.get("a").id)
    traces = digit_file[500:540], real.enrolment(speech)[7].samples[900:920].tobytes()
    assert all(trace in site.database.path.read_bytes() for trace in traces)
    assert host(*command, "a", "--yes").status == 0
    assert not any(trace in site.database.path.read_bytes() for trace in traces)


@pytest.mark.parametrize("challenge", ["digits", "phrase"])
def test_guided_enrolment_adds_digits_in_under_90_s(rig, host, speech, tmp_path, challenge):
    customer = rig.enrol("a")
    rig.configure(challenge=challenge)
    rig.sim.do(*(f"say {path}" for path in real.rounds(speech, tmp_path)))
    later = f"answer {real.folder_of(speech, tmp_path / 'later', takes=slice(6, 7))}"
    tried = challenge == "digits"  # or else they are enrolled ahead of a change of setting
    rig.sim.do(*[later] * tried)
    options = () if tried else ("--challenge", "digits")
    [enrolled] = host("enroll", "a", *options, "--port", rig.sim.port, "--json").records
    assert enrolled["code"] == customer.code and enrolled["trial"] == (tried or None)
    asked = [event for event in rig.sim.events if event["event"] == "challenge"]
    assert [event["digits"] for event in asked][:8] == list(ROUNDS)
    assert (asked[7]["ms"] - asked[0]["ms"]) * 9 / 7 < 90_000  # eight rounds and the trial
    rig.configure(challenge="digits")
    assert rig.visit(customer.code, later).decisions == [True]


def test_evaluate_knows_a_corpus_of_digits(host, speech, tmp_path, monkeypatch):
    monkeypatch.setattr("voxlatch.evaluation.digits._ANSWERS", 30)
    for digit in DIGITS:
        for speaker, count in enumerate((7, 7, 2)):
            (own := tmp_path / "corpus" / digit / str(speaker)).mkdir(parents=True)
            for path in real.files(speech, speaker, digit)[:count]:
                (own / path.name).write_bytes(path.read_bytes())
    [found] = host("evaluate", tmp_path / "corpus", "--json").records
    assert found["left_out"] == ["2"] and found["trials"]["genuine"] == 30
    assert found["false_reject"] < 15
    assert max(found["one_digit_off"], found["swapped"], found["omitted"]) < 10
    assert found["false_accept"] == found["other_prompt"] == 0
