import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.rig import SYNTHETIC
from tests.voices import takes
from tools.fake_microphone import english
from voxlatch import audio
from voxlatch.enrolling.recording_digits import ROUNDS
from voxlatch.speech import verify
from voxlatch.speech.default.explaining import START, WORDS
from voxlatch.speech.digits import Said
from voxlatch.verification import verifier
from voxlatch.verification.explaining import Answer, explained
from voxlatch_unit.speech.cues import CUES


def test_every_cue_has_words():
    assert set(range(CUES)) <= WORDS.keys()


def test_the_shares_add_up_to_the_score_and_a_changed_stretch_shows(site, speech):
    own, other = takes(speech, "studio", 1, 1), takes(speech, "studio", 3, 1)[0]
    customer = site.customers.enrol("Customer", own[:5])[0]
    spliced, middle = own[5].copy(), slice(len(own[5]) // 2 - 1600, len(own[5]) // 2 + 1600)
    spliced[middle] = other[-8000:][:3200][::-1]

    def drawn(samples):
        decision = verify("default", site.voices.reference(customer.id), samples)
        return explained(site, customer, [Answer(samples)], decision, "")

    genuine, impostor, changed = tries = [drawn(one) for one in (own[5], other, spliced)]
    assert [one.accepted for one in tries[:2]] == [True, False]
    for one in tries:
        assert sum(one.shares.values()) == one.score
        assert one.shares[START] > one.threshold
    assert min(impostor.shares, key=impostor.shares.get) == "Similarity of the sounds"
    inside = np.abs(changed.strips[0].parts[0].match.seconds - len(spliced) / 2 / 8000) < 0.15
    before, after = (one.strips[0].parts[0].match.similarity for one in (genuine, changed))
    assert after[inside].mean() < before[inside].mean() / 2
    assert after[~inside].mean() > 0.8 * before[~inside].mean()


def test_a_phrase_with_digits_is_explained_whichever_part_fails(host, site, speech, tmp_path):
    own, other = english(speech, "e01"), english(speech, "e02")
    phrases = [own.answer("phrase") for _ in range(5)]
    digits = [Said(said, own.answer(said)) for said in ROUNDS]
    customer = site.customers.enrol("Customer", phrases, digits=digits)[0]
    answers = [
        (own.answer("phrase 409"), "^$"),
        (other.answer("phrase 409"), "The voice"),
        (own.answer("phrase 751"), "digits"),
        (np.r_[own.answer("phrase"), other.answer("409")], "digits"),
    ]
    for number, (samples, blamed) in enumerate(answers):
        decision = verifier(site, customer, digits="409")(samples)
        drawn = explained(site, customer, [Answer(samples, "409")], decision, "")
        assert sum(drawn.shares.values()) == decision.score and drawn.accepted == (not number)
        assert re.search(blamed, drawn.note), drawn.shares
    phrase, after = drawn.strips[0].parts
    assert [*after.labels] == [*"409"] and phrase.match.seconds[-1] < after.match.seconds[0]

    audio.write(file := tmp_path / "answer.wav", own.answer("40917"))
    options = "--digits", "40917", "--plot", (plot := tmp_path / "why.svg")
    assert host("verify", "Customer", file, *options).status == 0
    assert "Similarity of the digits" in plot.read_text()


@pytest.mark.parametrize("method", ["default", "cepstrum"])
def test_the_picture_has_each_files_verdict_and_keeps_its_name_as_text(host, tmp_path, method):
    host("config", f"method={method}")
    host("enroll", "Customer", *SYNTHETIC.takes)
    odd, quiet, plot = tmp_path / "a&b ]]>.flac", tmp_path / "quiet.wav", tmp_path / "why.svg"
    shutil.copy(SYNTHETIC.impostor, odd)
    audio.write(quiet, np.zeros(10, np.int16))
    outcome = host("verify", "Customer", SYNTHETIC.genuine, odd, quiet, "--plot", plot, "--json")
    first, second, _ = outcome.records
    texts = [*ElementTree.parse(plot).getroot().itertext()]
    assert outcome.status == 1 and odd.name in texts and not re.search("nan|inf", plot.read_text())
    assert [text for text in texts if re.match("Accepted|Refused", text)] == [
        f"Accepted, with a score of {first['score']}",
        f"Refused, with a score of {second['score']}"
        if "score" in second
        else "Refused, with no score",
        "Refused, with no score",
    ]
    assert f"Threshold {first['threshold']}" in texts


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["why.png"], "why.svg"),
        (["absent/why.svg"], "folder"),
        (["a.svg", "--port", "x"], "--port"),
    ],
)
def test_a_picture_that_cannot_be_made_is_refused(host, options, words):
    assert host("verify", "Customer", SYNTHETIC.genuine, "--plot", *options).is_error(words)
