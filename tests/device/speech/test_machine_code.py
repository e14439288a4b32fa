"""The kernels as mpy-cross compiles them for the chip, against their portable forms.

The emulated core raises at an unaligned access, and at one outside a kernel's arguments.
"""

from array import array
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
import pytest

from tests import voices
from tests.conftest import slow
from tools import cycles
from tools.armv6m import Core, Fault
from voxlatch import audio
from voxlatch.speech import model_file
from voxlatch_unit.speech import (
    Model,
    Verifier,
    analyser,
    bands,
    endpointer,
    front_end,
    loops,
    matcher,
    network,
    upper_band,
)
from voxlatch_unit.speech.analyser import FRAME, Analyser, zeros
from voxlatch_unit.speech.cepstrum import contours, warp
from voxlatch_unit.speech.cepstrum import front_end as cepstrum_front_end
from voxlatch_unit.speech.cepstrum import matcher as cepstrum_matcher
from voxlatch_unit.speech.cepstrum.loops import distances

MODEL = Model(model_file("cepstrum"))


@pytest.fixture
def core():
    return cycles.chip("cepstrum")[0]


@pytest.fixture
def default_core():
    return cycles.chip("default")[0]


def check(core, kernel, *arguments):
    """Run both forms from the same buffers, which must end up the same."""
    twins = {
        id(each): each if isinstance(each, int) else array(memoryview(each).format, bytes(each))
        for each in arguments
    }
    copies = [twins[id(each)] for each in arguments]
    result, expected = core.call(kernel.__name__, *copies), kernel(*arguments)
    assert expected is None or result == expected, kernel.__name__
    for copy, argument in zip(copies, arguments, strict=True):
        assert isinstance(copy, int) or bytes(copy) == bytes(argument), kernel.__name__
    return expected


def checked(core, module, *names):
    """A context in which the module's calls of these kernels are all checked."""
    stack = ExitStack()
    for name in names:
        kernel = getattr(module, name)
        both = lambda *arguments, kernel=kernel: check(core, kernel, *arguments)  # noqa: E731
        stack.enter_context(patch.object(module, name, both))
    return stack


def random_array(kind, low, high, count, seed=0):
    return array(kind, np.random.default_rng(seed).integers(low, high, count).tolist())


def check_front_end(core, model, samples):
    front = Analyser(model, 1, 4)
    kernels = "emphasise", "taper", "correlate", "level", "condition", "predict", "cepstrum"
    with checked(core, analyser, *kernels):
        for block, _ in list(audio.blocks(samples))[: len(samples) // 160]:
            front.analyse(block)
    assert all(core.calls[name] for name in kernels)


def test_front_end_on_real_speech(core, speech):
    check_front_end(core, MODEL, voices.takes(speech, "calls", 0)[0][2800:6000])


@pytest.mark.parametrize(("order", "cepstra", "white_bits"), [(10, 10, 12), (16, 24, 16)])
def test_front_end_on_extremes(core, order, cepstra, white_bits):
    model = Model(model_file("cepstrum"))
    model.order, model.cepstra, model.white_bits = order, cepstra, white_bits
    model.hop, model.frames_per_block = 160, 1
    check_front_end(core, model, voices.extremes().reshape(-1, 800)[:, 160:480].ravel())


@slow
def test_endpointer_and_matcher_on_real_speech(core, speech):
    take = voices.takes(speech, "arabic", 0)[0]
    with (
        checked(core, endpointer, "_note", "_locate", "_keep"),
        checked(core, cepstrum_front_end, "gather", "centre", "extend", "mix"),
        checked(core, cepstrum_matcher, "weigh", "warp"),
    ):
        verifier, _ = voices.play("cepstrum", voices.demo_reference("cepstrum"), take)
    assert verifier.verdict().score is not None


@pytest.mark.parametrize("width", [1, 7, 8, 9, 18, 32])
def test_distances_of_any_width(core, width):
    template = bytes(width) + bytes(random_array("B", 0, 256, width))
    features = bytes(random_array("B", 0, 256, 4 * width, seed=1)) + b"\xff" * width
    for row in ([0, 0, 5, width], [1, 2, 1, width]):
        check(core, distances, template, features, zeros("i", 5), array("i", row))


@pytest.mark.parametrize(("rows", "columns"), [(30, 30), (30, 19), (19, 30), (30, 12)])
def test_warp_between_frames_as_unlike_as_can_be(core, rows, columns):
    template, features = (
        bytes(255 * bit for bit in random_array("B", 0, 2, 32 * count, seed))
        for seed, count in enumerate((rows, columns))
    )
    buffers = zeros("i", columns), zeros("i", 2 * columns + 4), array("i", [0, 0, 0, 32])
    total = check(core, warp.warp, template, rows, features, columns, 4, 1, *buffers)
    assert (total == warp.FAR) == (rows > 2 * columns)


def test_mixing_and_weighing_at_full_scale(core):
    rows = array("h", [-32768, 32767] * 6) + random_array("h", -32768, 32768, 48)
    job = array("i", [1, 6, 2, 3, 2, 3, 9])
    check(core, loops.mix, rows, array("i", [-2000, 1000, 1095]), zeros("h", 30), job)
    features = bytearray(30)
    check(core, contours.weigh, rows, 10, 6, b"\0\1\5", array("H", [32767, 32767, 9]), 3, features)
    assert {0, 255} < set(features)


@pytest.mark.parametrize("taps", range(1, 10))
def test_mixing_any_number_of_taps(core, taps):
    source, weights = random_array("h", -32768, 32768, 40), random_array("i", -450, 450, taps)
    check(core, loops.mix, source, weights, zeros("h", 3), array("i", [1, 5, 3, taps, 0, 1, 3]))


@pytest.mark.parametrize("columns", [16, 48, 256])
def test_projecting_at_full_scale(default_core, columns):
    matrix = b"\xff" * columns + bytes(columns) + bytes(random_array("B", 0, 256, 3 * columns))
    for vector in (b"\x7f" * columns, bytes(random_array("B", 0, 128, columns, seed=1))):
        check(default_core, loops.project, matrix, vector, zeros("i", 5), array("i", [5, columns]))


@slow
@pytest.mark.parametrize(("method", "share"), [("default", 0.15), ("cepstrum", 0.05)])
def test_a_whole_verification_against_its_budget_and_against_c(program, method, share):
    program("arm-none-eabi-gcc")
    ours, best_c = cycles.race(method)
    assert ours.share <= share
    ratios = {name: ours.core.cycles[name] / count for name, count in best_c.items()}
    assert len(ratios) >= 7 and max(ratios.values()) <= 0.9, ratios
    assert max(ratios.get(name, 0) for name in ("lift", "correlate", "project")) <= 0.6, ratios


def test_cycle_budgets(core):
    lags = MODEL.order + 1
    core.call("correlate", zeros("i", FRAME + lags + 1), zeros("i", lags + 1), lags + 1, FRAME)
    assert core.cycles["correlate"] / sum(FRAME - lag for lag in range(lags)) <= 7
    width = MODEL.features
    core.call(
        "distances", bytes(width), bytes(50 * width), zeros("i", 50), array("i", [0, 0, 50, width])
    )
    assert core.cycles["distances"] / (50 * width) <= 11


def test_the_core_counts_cycles_and_catches_faults():
    core = Core()
    core.add("load", bytes.fromhex("4058 7047"))  # ldr r0, [r0, r1]; bx lr
    assert core.call("load", array("i", [5, -6]), 4) == -6
    assert core.cycles["load"] == 4
    with pytest.raises(Fault, match="unaligned"):
        core.call("load", array("i", [5, -6]), 2)
    with pytest.raises(Fault, match="outside"):
        core.call("load", array("i", [5, -6]), 8)


def test_the_network_front_end_on_speech_and_extremes(default_core):
    extremes = voices.extremes().reshape(-1, 800)[:, 160:480].ravel()
    samples = voices.pcm(voices.demo("customer-1")[4000:5600], extremes)
    verifier = Verifier(Model(model_file("default")))
    kernels = "mix", "window_low_band", "amplify", "correlate", "find_pitch", "code_pitch"
    shared = "code_spectrum", "code_level", "standardise", "project", "rectify"
    outputs = "_finish", "_normalise"
    with (
        checked(default_core, front_end, *kernels, *shared),
        checked(default_core, upper_band, *shared),
        checked(default_core, network, *outputs),
    ):
        for block, _ in list(audio.blocks(samples))[: len(samples) // 160]:
            verifier.hear(block, block[::-1])
    assert all(default_core.calls[name] for name in kernels + shared + outputs)


def test_the_band_split_on_extremes(default_core):
    splitter, kernels = bands.Splitter(), ("lift", "_deal")
    with checked(default_core, bands, *kernels):
        for sound in voices.extremes().reshape(-1, 800)[:, 160:480]:
            splitter.fresh[:] = array("h", sound.tobytes())
            splitter.split(array("h", bytes(320)))
    assert all(default_core.calls[name] for name in kernels)


def test_the_streaming_matcher_and_its_adaptation(default_core):
    kernels = (
        "_remember",
        "advance",
        "backtrace",
        "backtrace_upper",
        "measure",
        "shared_channel",
        "_blend",
    )
    reference = voices.demo_reference("default", True)
    with checked(default_core, matcher, *kernels):
        verifier, _ = voices.play("default", reference, voices.demo("customer-6", True))
        assert verifier.adapt()
    assert all(default_core.calls[name] for name in kernels)
