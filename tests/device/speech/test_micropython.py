"""The whole pipeline on MicroPython's unix port, whose viper has 64-bit words."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import voxlatch_unit
from tests import voices
from tests.conftest import slow
from voxlatch import audio
from voxlatch.speech import METHODS, enrol, model_file, vectors

each_method = pytest.mark.parametrize("method", METHODS)


def both_bands(samples):
    """An upper band of zeros must count as none."""
    return b"".join(bytes(low) + bytes(high or len(low) * 2) for low, high in audio.blocks(samples))


@pytest.fixture
def run(program, tmp_path):
    def run(method, reference, recordings):
        contents = [model_file(method), reference, *map(both_bands, recordings)]
        for number, content in enumerate(contents):
            (tmp_path / str(number)).write_bytes(content)
        script = Path(__file__).with_name("on_micropython.py")
        output = subprocess.check_output(
            [program("micropython"), script, *map(str, range(len(contents)))],
            cwd=tmp_path,
            env=os.environ | {"MICROPYPATH": str(Path(voxlatch_unit.__file__).parent.parent)},
        )
        return [json.loads(line) for line in output.splitlines()]

    return run


@each_method
def test_gives_the_frozen_vectors(run, method):
    reference, frozen = vectors.frozen(method)
    lines = run(method, reference, vectors.sounds().values())
    assert [results for results, _, _ in lines] == list(frozen.values())


@slow
@each_method
def test_equals_cpython_on_real_speech_and_allocates_nothing(run, method, speech):
    takes = [*map(vectors.widened, voices.takes(speech, "arabic", 0))]
    reference = enrol(method, takes[:5], {}).reference
    late = np.concatenate(
        [vectors.widened(voices.pcm(voices.hiss(4.6))), takes[6]]
    )  # the rings wrap
    recordings = [takes[5], voices.takes(speech, "arabic", 1)[0], late]
    accepted = []
    for line, samples in zip(run(method, reference, recordings), recordings, strict=True):
        verifier, _ = voices.play(method, reference, samples)
        results = vectors.results(model_file(method), reference, samples)
        assert line == [results, 0, list(verifier.adapt() or b"")]
        accepted.append(verifier.verdict().accepted)
    assert accepted == [True, False, True]
