import numpy as np
import pytest

from tests import voices
from voxlatch import speech

TAKES = [voices.demo(f"customer-{n}") for n in range(1, 6)]


def joined(takes, seconds):
    return voices.pcm(*(part for take in takes for part in (take, voices.hiss(seconds))))


def loudest(takes):
    """Enough to tell the takes apart."""
    return [take[np.abs(take).argmax() :][:20].tolist() for take in takes]


@pytest.mark.parametrize("method", speech.METHODS)
@pytest.mark.parametrize("pause", [0.2, 1, 7])
def test_each_take_is_found_whole(method, pause):
    found = speech.split(method, joined(TAKES, pause))
    assert loudest(found) == loudest(TAKES)
    assert speech.take_faults(method, found) == [None] * 5


def test_real_takes_are_found(request):
    for speaker in range(3):
        takes = voices.takes(request.getfixturevalue("speech"), "english", speaker)[:5]
        assert loudest(speech.split("default", joined(takes, 0))) == loudest(takes)


@pytest.mark.parametrize("samples", [TAKES[0], voices.pcm(voices.hiss(3)), np.zeros(0, np.int16)])
def test_one_take_or_none_is_left_as_it_is(samples):
    [found] = speech.split("default", samples)
    assert np.array_equal(found, samples)


@pytest.mark.parametrize(("decibels", "count"), [(17, 3), (27, 2)])
def test_a_quiet_take_counts_and_faint_talk_does_not(decibels, count):
    between = TAKES[2] / 10 ** (decibels / 20)
    found = speech.split("default", joined([TAKES[0], between, TAKES[1]], 2))
    assert len(found) == count and loudest([found[0], found[-1]]) == loudest(TAKES[:2])


def test_the_api_enrols_from_all_the_takes_in_one_recording(site):
    recording = joined(TAKES, 1)
    customer, _ = site.customers.enrol("a", [recording])
    assert loudest(site.voices.takes(customer.id)) == loudest(TAKES)
    assert speech.enrol("default", [recording], {}).reference == site.voices.reference(customer.id)
