from array import array
from pathlib import Path

import numpy as np
import pytest

from tools.armv6m import Core
from voxlatch_unit import BLOCK
from voxlatch_unit.drivers import convert

RING = 2048
STARTS = (0, 1, -160, -1, 1888, 1889, 2047)


def both_forms(name, halves, start, count=BLOCK):
    core = Core()
    core.load(Path(convert.__file__).with_name("convert_thumb.py"))
    portable, thumb = array("h", bytes(2 * count)), array("h", bytes(2 * count))
    getattr(convert, name)(array("H", halves.tobytes()), start, portable)
    core.call(name, halves, start, thumb)
    assert core.cycles[name] <= 20 * count
    assert thumb == portable
    return np.array(portable)


@pytest.mark.parametrize("start", STARTS)
def test_microphone_samples_gain_18_db_and_saturate(start):
    edges = [0, -1, 31, 32, 2**20 - 1, 2**20, -(2**20), -(2**20) - 1, 2**23 - 1, -(2**23)]
    samples = np.random.default_rng(1).integers(-(2**21), 2**21, RING)
    samples[: len(edges)] = edges
    words = np.roll(samples & 0xFFFFFF, start).astype(np.uint32)
    expected = (samples[: 2 * BLOCK] >> 5).clip(-32768, 32767)
    assert np.array_equal(both_forms("from_microphone", words, start, 2 * BLOCK), expected)


@pytest.mark.parametrize("start", STARTS)
def test_line_samples_are_the_steps_of_a_sum_that_wraps(start):
    samples = np.random.default_rng(2).integers(-32768, 32753, RING)
    samples[1:3] = -32768, 32752
    sums = np.roll(np.cumsum(samples + 32768), start - 1).astype(np.uint16)
    assert np.array_equal(both_forms("from_sums", sums, start), samples[1 : BLOCK + 1])
