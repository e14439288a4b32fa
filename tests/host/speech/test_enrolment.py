import numpy as np
import pytest

from tests.voices import ROOM_TONE, demo, demo_reference, hiss, pcm, takes, tone
from voxlatch import audio
from voxlatch.errors import VoxlatchError
from voxlatch.speech import METHODS, enrol, method_of, model_file, take_fault, verify
from voxlatch_unit.speech import STRICTNESS

each_method = pytest.mark.parametrize("method", METHODS)


def test_the_papers_method_lets_in_at_most_one_impostor_in_a_hundred(speech):
    method = method_of(model_file("cepstrum"))
    said = [[method.analyse(t) for t in takes(speech, "arabic", n)[:7]] for n in range(12)]
    genuine, impostor = [], []
    for own in said:
        reference = method.enrol(own[:5]).reference
        others = [take for theirs in said if theirs is not own for take in theirs[5:]]
        genuine += [decision.accepted for decision in method.score(reference, own[5:])]
        impostor += [decision.accepted for decision in method.score(reference, others)]
    assert np.mean(impostor) <= 0.01
    assert np.mean(genuine) >= 0.7


@each_method
@pytest.mark.parametrize("speaker", range(4))
def test_only_the_whole_phrase_will_do(method, speech, speaker):
    said = takes(speech, "arabic", speaker)
    reference = enrol(method, said[:5], {}).reference
    half, quiet = len(said[0]) // 2, hiss(0.5)
    cafe = audio.read(speech / "noise" / "coffee-shop.flac", 600)[:40000]
    wrong = [said[0][:half], said[0][half:], said[0][::-1], cafe, pcm(np.zeros(16000))]
    wrong += [takes(speech, "arabic", speaker, phrase)[0] for phrase in (1, 2)]
    wrong += [pcm(quiet, sound, quiet) for sound in (hiss(0.9, 3000), tone(0.9, 440), hiss(2, 900))]
    assert not any(verify(method, reference, samples, "relaxed").accepted for samples in wrong)


def test_others_who_say_the_phrase_set_the_threshold(speech):
    said = takes(speech, "calls", 0)[:1] * 2

    def threshold(others):
        enrolment = enrol("cepstrum", said, others)
        assert enrolment == enrol("cepstrum", said, others)
        return verify("cepstrum", enrolment.reference, said[0]).threshold, enrolment.used

    alone, _ = threshold({})
    same, used = threshold({n: takes(speech, "calls", n)[:1] for n in range(1, 12)})
    assert same != alone
    assert len(used) >= 4
    assert threshold({n: takes(speech, "arabic", n)[:1] for n in range(8)}) == (alone, set())


@each_method
def test_the_same_voice_twice_is_confusable(method, speech):
    said = takes(speech, "arabic", 0)
    others = {7: said[5:], 8: takes(speech, "arabic", 1)}
    assert enrol(method, said[:5], others).confusable == {7}


@each_method
def test_the_longest_phrase_fits_a_customers_flash(method):
    syllables = tone(4.1, 700) * (1.05 + tone(4.1, 4, 1))
    longest = pcm(hiss(0.4), syllables + hiss(4.1, 30), hiss(0.5))
    assert len(enrol(method, [longest] * 2, {}).reference) <= 8000


@each_method
def test_takes_without_a_phrase_are_left_out(method):
    good, empty = [demo("customer-1"), demo("customer-2")], pcm(hiss(2))
    enrolment = enrol(method, [*good, empty], {})
    assert enrolment.reference == enrol(method, good, {}).reference
    assert "Take 3 was left out: no speech." in enrolment.warnings
    with pytest.raises(VoxlatchError, match="two good takes"):
        enrol(method, [good[0], empty], {})


@each_method
def test_take_faults(method, speech):
    first, take = takes(speech, "arabic", 0)[:2]
    cases = [
        (take, None),
        (take // 1000, "too quiet"),
        (pcm(take * 20.0), "clipped"),
        (take[: ROOM_TONE + 3500], "too short"),
        (np.tile(take[ROOM_TONE:-ROOM_TONE], 4), "too long"),
        (takes(speech, "arabic", 0, phrase=2)[0], "unlike the others"),
    ]
    assert [take_fault(method, samples, [first]) for samples, _ in cases] == [f for _, f in cases]


@each_method
def test_strictness_raises_the_threshold(method):
    reference, take = demo_reference(method), demo("customer-6")
    relaxed, normal, strict = (verify(method, reference, take, s).threshold for s in STRICTNESS)
    assert relaxed < normal < strict
