import os
from pathlib import Path

import numpy as np
import pytest

from tools.train_default import calibration
from tools.train_default.calibration import Trial
from tools.train_default.design import design
from tools.train_default.training import Recipe, Trainer
from voxlatch.speech import model_file
from voxlatch.speech.models import settings
from voxlatch_unit.speech import cues


def test_the_shipped_model_has_the_scripts_settings():
    assert design().items() <= settings(model_file("default")).items()
    assert len(model_file("default")) <= 42_000


def test_calibration_finds_a_known_likelihood_ratio():
    """Of two Gaussians 200 apart, with deviations of 100, it is 2 nats for each 100."""
    random, trials = np.random.default_rng(0), []
    for genuine, similarity in ((True, 1000), (False, 800)):
        paths = random.normal(500, 100, (3000, calibration.TRAITS.stop))
        paths[:, cues.SIMILARITY] += similarity - 500
        paths[:, cues.MASKED] -= 420  # into its limits
        trials += [Trial(genuine, path) for path in paths]
    weights = calibration.fit(trials)["cue_weights"]
    assert np.divide(weights, 256) == pytest.approx([2] + [0] * (cues.CUES - 1), abs=0.2)


def test_training_is_seeded_and_carries_on_from_its_checkpoints(tmp_path, capsys):
    pytest.importorskip("torch", reason="needs the `train` extra")
    if not os.environ.get("VOXLATCH_CORPUS"):
        pytest.skip("needs VOXLATCH_CORPUS, what `python -m tools.corpus` wrote")
    speech, recipe = Path(os.environ["VOXLATCH_CORPUS"]), Recipe(1980, 30, 200, 24)
    first, second = (Trainer(speech, tmp_path / n, recipe).model((0,)) for n in "ab")
    capsys.readouterr()
    assert first == second == Trainer(speech, tmp_path / "a", recipe).model((0,))
    assert "Making" not in capsys.readouterr().out
