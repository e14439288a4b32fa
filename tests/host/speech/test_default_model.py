"""The default model: its kernels, its enrolment, and guards on its accuracy."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter, resample

from tests.conftest import sampled, slow
from tests.voices import (
    ROOM_TONE,
    decision,
    demo,
    demo_reference,
    extremes,
    hiss,
    pcm,
    play,
    takes,
    tone,
    unsteady_takes,
)
from tools.train_default.acoustics import whisper
from tools.train_default.training import of_one_sex
from voxlatch import audio
from voxlatch.audio import bands
from voxlatch.errors import VoxlatchError
from voxlatch.evaluation import Bench, Condition, Pipeline, Protocol, read_corpus
from voxlatch.evaluation.bench import CLEAR
from voxlatch.speech import FEW_REJECTS, enrol, method_of, model_file, take_fault, verify
from voxlatch.speech.compare import compare
from voxlatch.speech.default.matching import Template, warps
from voxlatch.speech.models import load, matrices, pack_model, settings
from voxlatch_unit.speech import Verifier
from voxlatch_unit.speech.inputs import CEPSTRA
from voxlatch_unit.speech.matcher import Matcher
from voxlatch_unit.speech.network import OUTPUT_SHIFT
from voxlatch_unit.speech.upper_band import UPPER_WIDTH

MODEL = model_file("default")
METHOD = method_of(MODEL)


@pytest.fixture(scope="module")
def bench():
    return Bench(1)


def test_accuracy_on_six_speakers_that_it_never_heard(bench, speech):
    english, system = read_corpus(speech / "phrases" / "english"), Pipeline.shipped("default")
    quiet = bench.run(english, system).rates
    street = Condition(noises=(speech / "noise" / "city.flac",), snr_db=15)
    noisy = bench.run(english, system, test=street).rates
    room = Condition(rooms=tuple(sorted(speech.glob("rooms/*.flac"))), direct_db=6)
    echoing = bench.run(english, system, test=room).rates
    assert quiet.eer <= 0.7
    assert quiet.false_reject <= 15
    assert max(noisy.eer, echoing.eer) <= 2.5
    assert max(quiet.false_accept, noisy.false_accept, echoing.false_accept) <= 1


@pytest.mark.parametrize("takes", sampled([5, 2], 2))
def test_false_accepts_on_real_calls(bench, speech, takes):
    calls = read_corpus(speech / "phrases" / "calls")
    result = bench.run(calls, Pipeline.shipped("default"), Protocol(takes))
    assert result.rates.false_accept <= 1
    impostors = result.scores.margins[~result.scores.genuine]
    for margin, stated in zip(load(MODEL).margins, (3, 1, 0.3), strict=True):
        assert 100 * np.mean(impostors >= margin) <= stated


@pytest.mark.parametrize("takes", sampled([5, 2], 2))
def test_false_rejects_on_real_calls(bench, speech, takes):
    calls = read_corpus(speech / "phrases" / "calls")
    assert bench.run(calls, Pipeline.shipped("default"), Protocol(takes)).rates.false_reject <= 20


@pytest.mark.xfail(strict=True, reason="the Cllr is 0.29")
@pytest.mark.parametrize("takes", sampled([5, 2], 2))
def test_scores_part_the_speakers_of_real_calls(bench, speech, takes):
    calls = read_corpus(speech / "phrases" / "calls")
    result = bench.run(calls, Pipeline.shipped("default"), Protocol(takes))
    assert result.rates.eer <= 5 and result.scores.cllr() <= 0.25


def at_one_microphone(bench, speech, enrol=CLEAR, test=CLEAR):
    studio, system = read_corpus(speech / "phrases" / "studio"), Pipeline.shipped("default")
    run = bench.run(studio, system, Protocol(rotate=True), enrol, test)
    return replace(run, trials=of_one_sex(run.trials))


def test_strangers_of_the_same_sex_at_one_microphone_get_the_stated_rates(bench, speech):
    result = at_one_microphone(bench, speech)
    impostors = result.scores.margins[~result.scores.genuine]
    for margin, stated in zip(load(MODEL).margins, (3, 1, 0.3), strict=True):
        assert 100 * np.mean(impostors >= margin) <= stated
    assert result.rates.false_reject <= 5


@slow
@pytest.mark.parametrize("place", ["8 kHz", "hallway", "porch", "stairs"])
def test_they_get_no_more_at_8_khz_or_where_all_share_a_room(bench, speech, place):
    rooms = tuple(speech.glob(f"rooms/{place}.flac"))
    door = Condition(rooms=rooms, direct_db=6, narrowband=not rooms)
    assert at_one_microphone(bench, speech, door, door).rates.false_accept <= 1


def test_the_upper_band_only_ever_adds_to_a_score(speech):
    """So nobody gains by leaving it out. Without it, a score is that of narrowband takes."""
    own = takes(speech, "studio", 0)
    wide, narrow = (enrol("default", t, {}).reference for t in (own[:5], map(bands.lower, own[:5])))
    gains = []
    for take in [own[5], *(takes(speech, "studio", n)[5] for n in range(2, 12, 2))]:
        hissing = bands.paired(take["lower"], pcm(hiss(len(take) / 8000, 3000)))
        whole, cut, masked = (verify("default", wide, x) for x in (take, take["lower"], hissing))
        assert cut == verify("default", narrow, take)
        assert whole.accepted or whole.score >= cut.score
        assert not masked.accepted or whole.accepted
        gains.append(whole.score - cut.score)
    assert gains[0] > max(gains[1:])


def test_the_quiet_before_a_phrase_is_not_taken_for_it(speech):
    said = [*map(audio.as_samples, sorted(speech.glob("phrases/studio/kids/s10/*")))]
    reference = enrol("default", said[:4] + said[5:], {}).reference
    assert verify("default", reference, said[4]).accepted


def test_a_part_left_out_is_the_reason_for_its_refusal(speech):
    said = takes(speech, "arabic", 1)
    reference = enrol("default", said[:5], {}).reference
    cut = pcm(said[0][: ROOM_TONE + (len(said[0]) - 2 * ROOM_TONE) * 6 // 10], said[0][-ROOM_TONE:])
    assert decision(play("default", reference, cut)[0]) == verify("default", reference, cut)
    assert verify("default", reference, cut).reason == "incomplete"
    assert verify("default", reference, takes(speech, "arabic", 2)[0]).reason == ""


@slow
def test_a_door_that_colours_every_voice_alike_is_allowed_for(bench, speech):
    """It holds what has been reached. The aim is 1%."""
    calls, room = read_corpus(speech / "phrases" / "calls"), speech / "rooms" / "hallway.flac"
    door = Condition(rooms=(room,), direct_db=6)
    result = bench.run(calls, Pipeline.shipped("default"), enrol=door, test=door)
    assert result.rates.false_accept <= 1.2


def test_saying_the_phrase_again_gains_an_impostor_nothing(speech):
    """Even if their second go is as good as the customer's own."""
    own = takes(speech, "english", 0)
    reference = enrol("default", own[:5], {}).reference
    near = pcm(resample(own[6], int(len(own[6]) * 1.1)))  # a deeper voice
    once, twice = (
        verify("default", reference, s) for s in (near, pcm(near[:-2400], own[5][2400:]))
    )
    assert verify("default", reference, own[5]).accepted
    assert load(MODEL).recognised <= once.score < once.threshold
    assert not twice.accepted


@pytest.mark.parametrize("speaker", range(3))
def test_other_sounds_around_the_phrase_cost_nothing(speech, speaker):
    said, other = takes(speech, "mandarin", speaker), takes(speech, "english", speaker)[0]
    reference, take = enrol("default", said[:5], {}).reference, said[5]
    cough = hiss(0.3, take.std() * 4) * np.hanning(2400)
    alone = verify("default", reference, take).score
    for sound in (cough, other[ROOM_TONE:][:6400]):
        for parts in ((take[:ROOM_TONE], sound, take[1600:]), (take[:-1600], sound, hiss(0.4))):
            assert verify("default", reference, pcm(*parts)).score > alone - 100


def test_no_input_can_overflow_the_outputs():
    design = load(MODEL)
    biases = design.output_biases, design.upper_output_biases
    for weights, own in zip(matrices(design)[1::2], biases, strict=True):
        assert np.max(127 * np.abs(weights).sum(axis=1) + np.abs(own)) < 32768 << OUTPUT_SHIFT


@pytest.mark.parametrize("wideband", [False, True])
def test_numpy_frames_equal_the_units(wideband):
    samples, unit, frames = pcm(demo("customer-1")[:8000], extremes()), Verifier(load(MODEL)), []
    samples = bands.paired(samples, samples[::-1] if wideband else None)
    for block, upper in audio.blocks(samples):
        finished = unit.listener.hear(block)
        if frame := unit.front_end.describe(unit.listener.endpointer, upper):
            frames.append(list(frame))
        if finished:
            break
    assert METHOD.analyse(samples).frames.tolist() == frames


@pytest.mark.parametrize(("states", "count"), [(2, 9), (13, 40), (40, 50), (80, 250), (80, 300)])
@pytest.mark.parametrize("scatter", [0, 6, 30])
def test_numpy_scores_equal_the_units(states, count, scatter):
    random, width = np.random.default_rng(states), load(MODEL).features
    embeddings = random.normal(size=(states // 2 + 1, width - 1)).repeat(2, axis=0)[:states]  # ties
    heard = embeddings[np.arange(count) * 2 * states // count % states]
    heard = heard + random.normal(0, scatter / 20, heard.shape)
    embeddings, heard = (
        np.rint(radius * x / np.linalg.norm(x, axis=1, keepdims=True))
        for radius, x in ((127, embeddings), (63, heard))
    )
    heads = random.integers((0, 100), (32, 160), (count, 2))
    cepstra = random.integers(0, 128, (count, CEPSTRA))
    above = heard[:, : UPPER_WIDTH - 1] * 3 // 2 + 64, heads[::-1]
    frames = np.column_stack([heard + 64, np.zeros(count), heads, cepstra, *above]).astype(np.uint8)
    confidences = random.integers(1, 32, states)
    upper = (
        np.column_stack([embeddings[:, : UPPER_WIDTH - 1], confidences[::-1]]) if scatter else None
    )
    template = Template(embeddings, confidences, cepstra[0] * 2, 1000, upper=upper)
    unit = Matcher(load(MODEL))
    unit.begin(METHOD._pack(template), b"")
    scores = [(unit.push(bytearray(frame)), unit.penalty) for frame in frames]
    assert list(next(warps(load(MODEL), template, [frames], np.floor)).scores()) == scores
    assert count == 300 or any(score for score, _ in scores)  # at 300, every path is too long


def test_fixed_point_scores_follow_the_floats(speech):
    customer, impostor = (takes(speech, "english", speaker) for speaker in (2, 3))
    # A pass ends a try at whichever path first gets there, so nobody passes here.
    values, scores = settings(MODEL), []
    values = values | {"enrolment": values["enrolment"] | {"threshold": 9999}}
    model = pack_model(values, load(MODEL).weights)
    for method in (method_of(model), method_of(model, floats=True)):
        heard = [method.analyse(samples) for samples in customer[:8] + impostor[:3]]
        scores.append([d.score for d in method.score(method.enrol(heard[:5]).reference, heard[5:])])
    assert scores[0] == pytest.approx(scores[1], abs=60)


def test_fixed_point_is_near_the_floats(speech):
    comparison = compare(MODEL, *takes(speech, "calls", 1)[:2])
    assert comparison.snr_db("cepstra") > 40
    assert comparison.snr_db("features") > 25


@pytest.mark.parametrize("speaker", range(3))
def test_a_held_sound_or_a_wrong_word_never_passes(speech, speaker):
    said, other = takes(speech, "mandarin", speaker), takes(speech, "mandarin", speaker, 1)[0]
    reference = enrol("default", said[:5], {}).reference
    loudest = np.abs(said[0]).argmax()
    own_vowel = np.tile(said[0][loudest - 200 : loudest + 200], 40)
    vowel = lfilter([3000], [1, -1.7, 0.96], np.arange(16000) % 64 == 0)
    hum = sum(tone(2, 50 * n, 3000 / n) for n in range(1, 20))
    wrong = [pcm(hiss(0.4), sound, hiss(0.4)) for sound in (own_vowel, vowel, hum)]
    assert not any(verify("default", reference, take, "relaxed").accepted for take in wrong)
    spliced = pcm(said[5][: len(said[5]) // 2], other[len(other) // 2 :])
    assert not verify("default", reference, spliced).accepted


def test_somebody_elses_take_is_left_out():
    own, stray = [demo("customer-1"), demo("customer-2")], demo("impostor-1")
    enrolment = enrol("default", [stray, *own], {})
    assert enrolment.warnings == ["Take 1 was left out: unlike the others."]
    assert enrolment.reference == enrol("default", own, {}).reference
    with pytest.raises(VoxlatchError, match="unlike the others"):
        enrol("default", [own[0], stray], {})


def test_weak_enrolments_are_warned_of(speech):
    said = takes(speech, "arabic", 0)[:3]
    syllable = said[0][np.abs(said[0]).argmax() - 400 :][:800] * np.hanning(800) ** 0.2
    cases = {
        "short": [pcm(take[: ROOM_TONE + 6000], hiss(0.4)) for take in said],
        "few different sounds": [pcm(hiss(0.4), np.tile(syllable, 15), hiss(0.4))] * 2,
        "whispered": [
            pcm(whisper(np.random.default_rng(0), take / 1.0, 8000) * 20) for take in said
        ],
        "a copy": [*said, said[0]],
        "noisy": [pcm(take + hiss(len(take) / 8000, take.std() / 2)) for take in said],
    }
    assert enrol("default", takes(speech, "arabic", 0)[:5], {}).warnings == []
    for cause, recordings in cases.items():
        assert cause in " ".join(enrol("default", recordings, {}).warnings)


def test_only_a_near_neighbour_tightens_the_threshold():
    own = [demo(f"customer-{n}") for n in range(1, 6)]
    far, near = (enrol("default", own, {9: [demo(n)]}) for n in ("impostor-1", "customer-6"))
    assert (far.reference, far.used) == (demo_reference("default"), set())
    assert near.used == near.confusable == {9}
    loose, tight = (verify("default", e.reference, own[0]).threshold for e in (far, near))
    assert tight > loose


def test_takes_that_differ_predict_more_rejects():
    own = [demo(f"customer-{n}") for n in range(1, 6)]
    steady, unsteady = (enrol("default", each, {}) for each in (own, unsteady_takes()))
    assert steady.rejects < 10 and unsteady.rejects > FEW_REJECTS
    assert "--more" in unsteady.warnings[-1]


def test_a_take_with_a_word_missing_is_asked_for_again(speech):
    first, second = takes(speech, "arabic", 0)[:2]
    assert take_fault("default", pcm(second[:-7000], hiss(0.4)), [first]) == "unlike the others"


@pytest.mark.parametrize("speaker", range(3))
def test_silence_does_not_stand_for_the_end_of_the_phrase(speech, speaker):
    """Even if all that is said is an enrolment take's own sound."""
    said = takes(speech, "arabic", speaker)
    reference, spoken = enrol("default", said[:5], {}).reference, len(said[0]) - 2 * ROOM_TONE
    for share in (0.4, 0.5, 0.6):
        cut = pcm(said[0][: ROOM_TONE + int(share * spoken)], said[0][-ROOM_TONE:])
        assert not verify("default", reference, cut, "relaxed").accepted
