"""One enrolment is one voice."""

from itertools import combinations

import numpy as np
import pytest

from tests import digits
from tests.conftest import slow
from tests.voices import takes
from tools.accuracy import voices
from voxlatch.evaluation import read_corpus
from voxlatch.evaluation.bench import CLEAR
from voxlatch.speech.clustering import TwoVoicesError, require_one_voice


@slow
@pytest.mark.parametrize("name", ["studio", "english"])
def test_two_voices_are_told_from_one(speech, name):
    corpus = read_corpus(speech / "phrases" / name)
    refused = voices.refusals(corpus, CLEAR, CLEAR, by_sex=False)
    assert np.mean(refused[voices.ONE]) < 0.01
    assert np.mean(refused["Two people, 3 and 3"]) >= 0.95
    assert np.mean(refused["4 and 2"]) >= 0.95


def test_the_takes_of_each_voice_are_named(speech):
    one, other = takes(speech, "studio", 0), takes(speech, "studio", 4)  # two men, one microphone
    silence = np.zeros_like(one[0])
    with pytest.raises(TwoVoicesError, match=r"Takes 1, 4 and 6 seem .* and 2, 5 and 7 of another"):
        require_one_voice([one[0], other[0], silence, one[1], other[1], one[2], other[2]])


def test_a_site_refuses_two_voices_and_keeps_what_it_had(speech, site):
    one, other = takes(speech, "studio", 1), takes(speech, "studio", 5)
    with pytest.raises(TwoVoicesError):
        site.customers.enrol("a", [*one[:3], *other[:3]])
    assert not site.customers.all()
    customer, _ = site.customers.enrol("a", one[:5])
    reference = site.voices.reference(customer.id)
    with pytest.raises(TwoVoicesError, match="6 and 7 of another"):
        site.customers.enrol("a", [*one[:5], *other[:2]], replace=True)  # as `--more` does
    assert site.voices.reference(customer.id) == reference


def test_two_voices_that_a_site_has_stored_still_make_a_reference(speech, site, monkeypatch):
    one, other = takes(speech, "studio", 1), takes(speech, "studio", 5)
    with monkeypatch.context() as patch:
        patch.setattr("voxlatch.speech.clustering.require_one_voice", lambda takes: None)
        customer, _ = site.customers.enrol("a", [*one[:3], *other[:3]])
    site.database.run("DELETE FROM voices")  # as a new model does
    assert site.voices.reference(customer.id)


def test_digits_of_two_voices_are_refused(speech, site):
    def said(speaker, rounds):
        return [each for n, each in enumerate(digits.enrolment(speech, speaker)) if n % 5 in rounds]

    for one, other in list(combinations(range(6), 2))[::5]:
        with pytest.raises(TwoVoicesError, match=r"Each digit's takes 1 and 2 .* 3 and 4"):
            site.customers.enrol("a", None, digits=said(one, (0, 1)) + said(other, (2, 3)))
    assert not site.customers.all()
