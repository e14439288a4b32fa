import pytest

from tests.voices import decision, demo, demo_reference, extreme_phrase, hiss, pcm, play, takes
from voxlatch import speech as host
from voxlatch.speech import models, vectors
from voxlatch_unit import RATE
from voxlatch_unit.speech import Model, Verifier
from voxlatch_unit.speech.verdict import Tally

each_method = pytest.mark.parametrize("method", host.METHODS)


@each_method
def test_every_stage_gives_its_frozen_vectors(method):
    """Those of `cepstrum` are also what 0.1.0 gives."""
    model, (reference, frozen) = host.model_file(method), vectors.frozen(method)
    sounds = vectors.sounds()
    assert {name: vectors.results(model, reference, sounds[name]) for name in sounds} == frozen
    assert all(all(results.values()) for results in frozen.values())
    for name, samples in sounds.items():
        assert host.verify(method, reference, samples).score == frozen[name]["score"]


@each_method
def test_accepts_soon_after_the_last_sound(method, speech):
    said = takes(speech, "arabic", 0)
    reference = host.enrol(method, said[:5], {}).reference
    verifier, heard = play(method, reference, said[5])
    assert decision(verifier).accepted
    assert heard - (len(said[5]) / RATE - 0.4) < {"default": 0.1, "cepstrum": 0.4}[method]
    assert decision(verifier) == host.verify(method, reference, said[5])


@each_method
def test_an_unknown_code_takes_as_long_as_a_wrong_voice(method):
    wrong, wrong_time = play(method, demo_reference(method), demo("impostor-1"))
    unknown, unknown_time = play(method, None, demo("impostor-1"))
    wrong, unknown = decision(wrong), decision(unknown)
    assert wrong.score is not None
    assert (wrong.accepted, unknown.accepted, unknown.score) == (False, False, None)
    assert wrong_time == unknown_time


@each_method
@pytest.mark.parametrize(
    "samples",
    [extreme_phrase(), pcm(hiss(1)), pcm(demo("customer-6")[:6400], hiss(0.7), demo("customer-6"))],
    ids=["extremes", "no speech", "two pauses"],
)
def test_the_hosts_numpy_forms_decide_the_same(method, samples):
    verifier, _ = play(method, demo_reference(method), samples)
    assert decision(verifier) == host.verify(method, demo_reference(method), samples)


@each_method
def test_a_damaged_or_newer_model_is_refused(method):
    good = host.model_file(method)
    for bad in (b"", good[:-1], good[:50] + b"?" + good[51:], good[:3] + b"\x63" + good[4:]):
        with pytest.raises(ValueError, match=r"damaged|version"):
            Model(bytearray(bad))


@each_method
def test_a_damaged_reference_or_another_models_is_refused(method):
    model, reference = host.model_file(method), demo_reference(method)
    for bad in (b"", reference[:-1], reference + b"\0"):
        with pytest.raises(ValueError, match="damaged"):
            Verifier(Model(model)).begin(bad, b"", 1)
    retrained = models.pack_model(models.settings(model) | {"band": 20}, Model(model).weights)
    with pytest.raises(ValueError, match="another model"):
        Verifier(Model(retrained)).begin(reference, b"", 1)


def visit(*shortfalls, strictness=1):
    """Which of the tries, each so far below the threshold, are accepted."""
    model, carried, accepted = Model(host.model_file("default")), 0, []
    for shortfall in shortfalls:
        tally = Tally(model, 300, strictness, carried)
        tally.note(300 + model.margins[strictness] - shortfall)
        carried += tally.verdict("").carry
        accepted.append(tally.accepted)
    return accepted


def test_near_misses_add_up_and_a_wide_miss_counts_against():
    assert visit(25, 25) == [False, True]
    assert visit(60, 60, 35) == [False, False, True]
    assert visit(75, 75, 75) == [False] * 3
    assert visit(600, -25, -25) == [False, False, True]
    assert visit(600, 600, -100) == [False, False, True]


@pytest.mark.parametrize("strictness", range(3))
def test_no_visit_lets_in_a_part_of_the_phrase(strictness):
    design = Model(host.model_file("default"))
    assert not visit(
        1, 1, 300 + design.margins[strictness] - (design.lowest_pass - 1), strictness=strictness
    )[2]
