"""The firmware as it is compiled for the RP2350, on Unicorn's Cortex-M33."""

import re
import struct
import subprocess
from array import array

import pytest

from tests import voices
from tests.conftest import slow
from tests.device.speech.test_machine_code import check, random_array
from tools import armv8m, cycles
from voxlatch_unit.speech import loops
from voxlatch_unit.speech.analyser import zeros


@pytest.fixture
def core():
    return cycles.chip("default", armv8m.Core)[0]


@pytest.mark.parametrize("columns", [16, 48, 256])
@pytest.mark.parametrize("rows", [1, 3, 4, 9, 14])
def test_projecting_any_shape_at_full_scale(core, rows, columns):
    random = bytes(random_array("B", 0, 256, rows * columns))
    for matrix in (random, b"\xff" * len(random), bytes(len(random))):
        for vector in (b"\x7f" * columns, bytes(random_array("B", 0, 128, columns, seed=1))):
            check(
                core, loops.project, matrix, vector, zeros("i", rows), array("i", [rows, columns])
            )


@pytest.mark.parametrize("count", [2, 4, 6, 18, 44])
@pytest.mark.parametrize("length", [4, 96, 240])
def test_correlating_any_shape(core, count, length):
    frame = random_array("i", -2100, 2100, length) + zeros("i", count)
    check(core, loops.correlate, frame, zeros("i", count), count, length)


@pytest.mark.parametrize("spike", [32767, 32768, -32768, -32769, 33090, -33090])
def test_correlating_a_spike_that_passes_16_bits(core, spike):
    frame = random_array("i", -9, 10, 240) + zeros("i", 18)
    frame[101] = spike
    check(core, loops.correlate, frame, zeros("i", 18), 18, 240)


def test_each_encoding_is_the_instruction_beside_it(program, tmp_path):
    program("arm-none-eabi-gcc")
    source = (cycles.SOURCE / "loops_m33.py").read_text(encoding="utf-8")
    codes, texts = zip(*re.findall(r"data\(2, (.*)\)  # (.*)", source), strict=True)
    assert len(codes) == source.count("data(")
    halves = [int(half, 16) for code in codes for half in code.split(", ")]
    (tmp_path / "a.s").write_text("\n".join([".syntax unified", ".thumb", *texts, ""]))
    for command in ("as -mcpu=cortex-m33 a.s", "objcopy -O binary a.out"):
        subprocess.run(f"arm-none-eabi-{command}".split(), cwd=tmp_path, check=True)
    assert (tmp_path / "a.out").read_bytes() == struct.pack(f"<{len(halves)}H", *halves)


def test_the_model_counts_words_and_taken_branches():
    core = armv8m.Core()
    # ldm r0!, {r1, r2}; smlad r0, r1, r2, r1; b over a nop; bx lr
    core.add("f", bytes.fromhex("06c8 21fb0210 00e0 00bf 7047"))
    assert core.call("f", array("i", [2 << 16 | 3, 5 << 16 | 7])) == 10 + 21 + (2 << 16 | 3)
    assert core.cycles["f"] == 2 + 1 + 2 + 2


@slow
@pytest.mark.parametrize("method", ["default", "cepstrum"])
def test_a_whole_verification_scores_the_same_and_takes_half_of_cs_cycles(program, method):
    program("arm-none-eabi-gcc")
    ours, best_c = cycles.race(method, armv8m.Core)
    portable, _ = voices.play(
        method, voices.demo_reference(method, True), voices.demo("customer-6", True)
    )
    assert ours.verifier.verdict().score == portable.verdict().score
    for name in {"correlate", "project"} & best_c.keys():
        assert ours.core.cycles[name] <= best_c[name] / 2
