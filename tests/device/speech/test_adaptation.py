import struct
from itertools import starmap

import numpy as np
import pytest

from tests.voices import decision, demo, demo_reference, hiss, pcm, play, takes, tone
from voxlatch import audio
from voxlatch.speech import enrol, method_of, model_file
from voxlatch.speech.vectors import widened
from voxlatch_unit.speech import Verifier
from voxlatch_unit.speech.reference import ADAPTATION_HEADER, MOST_STATES, Reference
from voxlatch_unit.speech.upper_band import UPPER_WIDTH
from voxlatch_unit.storage import records, voices

METHOD = method_of(model_file("default"))


@pytest.mark.parametrize("wideband", [False, True])
def test_the_unit_learns_and_then_scores_as_the_host_does(wideband):
    reference, said = demo_reference("default", wideband), demo("customer-6", wideband)
    take = METHOD.analyse(said)
    first, _ = play("default", reference, said)
    before, learned = decision(first), bytes(first.adapt())
    assert learned == METHOD.adapt(reference, take)
    second, _ = play("default", reference, said, learned)
    assert [decision(second)] == METHOD.score(reference, [take], adaptation=learned)
    assert decision(second).score >= before.score
    third, _ = play("default", reference, said, bytes(second.adapt()))
    assert decision(third).score > before.score


def test_a_template_adapts_the_same_within_the_buffer_that_holds_its_file():
    reference, said = demo_reference("default", True), demo("customer-6", True)
    learned = METHOD.adapt(reference, METHOD.analyse(said))
    file = records.seal("reference", bytes(voices.ENROLMENT_SIZE), reference)
    file += records.seal("adaptation", bytes(voices.ENROLMENT_SIZE), learned)
    # So placed that the reference ends where the longest would.
    spare = MOST_STATES - Reference(METHOD.design, reference, b"").states
    start = spare * (METHOD.design.features + UPPER_WIDTH)
    buffer = memoryview(bytearray(start) + file.ljust(voices.FILE_LIMIT - start))
    voice, verifier = voices.Voice(buffer[start:]), Verifier(METHOD.design, buffer)
    verifier.begin(voice.reference, voice.adaptation, 1)
    assert any(starmap(verifier.hear, audio.blocks(said)))
    apart, _ = play("default", reference, said, learned)
    assert decision(verifier) == decision(apart)
    assert bytes(verifier.adapt()) == bytes(apart.adapt()) != learned
    assert voice.reference == reference


def test_nothing_is_learned_from_a_refusal_or_a_narrow_pass(speech):
    assert play("default", demo_reference("default"), demo("impostor-1"))[0].adapt() is None
    said = takes(speech, "arabic", 3)
    reference, clear = enrol("default", said[:5], {}).reference, METHOD.design.clear_margin
    noises = [hiss(len(said[5]) / 8000, said[5].std() / n) for n in np.geomspace(30, 0.5, 20)]
    tries = [METHOD.analyse(pcm(said[5] + noise)) for noise in noises]
    margins = [(d.score or 0) - d.threshold for d in METHOD.score(reference, tries)]
    assert any(0 <= margin < clear for margin in margins) and max(margins) >= clear
    learned = [bool(METHOD.adapt(reference, take)) for take in tries]
    assert learned == [margin >= clear for margin in margins]


def test_a_template_cannot_be_led_to_a_voice_that_the_enrolled_one_refuses():
    reference, stranger = demo_reference("default"), METHOD.analyse(demo("impostor-1"))
    own = Reference(METHOD.design, reference, b"")
    theirs = Reference(METHOD.design, METHOD.enrol([stranger] * 2).reference, b"")
    width = METHOD.design.features
    states = np.asarray(theirs.enrolled)[: theirs.states * width].reshape(-1, width)
    states = states[np.arange(own.states) * theirs.states // own.states].tobytes()
    astray = struct.pack(ADAPTATION_HEADER, own.checksum) + states + own.enrolled[len(states) :]
    [passed] = METHOD.score(reference, [stranger], adaptation=astray)
    assert passed.score > passed.threshold + METHOD.design.clear_margin
    assert METHOD.adapt(reference, stranger, astray) == astray


def test_much_learning_brings_strangers_no_nearer(speech):
    everybody = [[*map(METHOD.analyse, takes(speech, "english", n)[:35])] for n in range(6)]
    for said in everybody:
        reference, learned = METHOD.enrol(said[:5]).reference, b""
        for take in said[5:]:
            learned = METHOD.adapt(reference, take, learned)
        strangers = [take for own in everybody if own is not said for take in own[:3]]
        before, after = (
            [d.score for d in METHOD.score(reference, strangers, adaptation=adaptation)]
            for adaptation in (b"", learned)
        )
        assert learned and np.mean(after) <= np.mean(before) and max(after) <= max(before)


@pytest.mark.parametrize("spoil", [lambda a: a[:-1], lambda a: bytes([a[0] ^ 1]) + a[1:]])
def test_an_adaptation_of_another_template_is_ignored(spoil):
    reference, take = demo_reference("default"), METHOD.analyse(demo("customer-6"))
    stale = spoil(METHOD.adapt(reference, take))
    assert METHOD.score(reference, [take], adaptation=stale) == METHOD.score(reference, [take])


def test_the_longest_phrase_and_its_adaptation_fit_a_customers_flash():
    times = np.arange(round(3.9 * 8000)) / 8000
    siren = 8000 * np.sign(np.sin(2 * np.pi * (90 * times + 30 * times**2)))
    longest = pcm(hiss(0.4), siren * (1.05 + tone(3.9, 4, 1)) / 2, hiss(0.5))
    reference = enrol("default", [widened(longest)] * 2, {}).reference
    assert Reference(METHOD.design, reference, b"").wideband
    assert Reference(METHOD.design, reference, b"").states > 0.9 * MOST_STATES
    assert len(reference) <= 4000  # an adaptation is smaller than its reference
