import numpy as np
import pytest

from tests import voices
from tests.conftest import sampled
from voxlatch import audio, speech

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


@pytest.mark.parametrize("name", sampled(["mandarin", "arabic", "calls", "english", "studio"], 3))
def test_every_real_speakers_takes_are_found_whole(request, name):
    """But for a speaker who pauses for a second within a take, which ends a try on a unit too."""
    pausing, tested = set(), 0
    for speaker in sorted(request.getfixturevalue("speech").glob(f"phrases/{name}/*/*")):
        takes = [audio.read(file) for file in sorted(speaker.iterdir())[:5]]
        if loudest(speech.split("default", joined(takes, 0))) != loudest(takes):
            assert any(len(speech.split("default", take)) > 1 for take in takes), speaker
            pausing.add(speaker.name)
        tested += 1
    assert tested >= 6 and pausing <= {"m00"}


@pytest.mark.parametrize("samples", [TAKES[0], voices.pcm(voices.hiss(3)), np.zeros(0, np.int16)])
def test_one_take_or_none_is_left_as_it_is(samples):
    [found] = speech.split("default", samples)
    assert found is samples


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
