"""The float reference against other routes to its numbers, and fixed point against it."""

from itertools import pairwise, product

import numpy as np
import pytest
from scipy.linalg import solve_toeplitz

from tests import voices
from voxlatch.speech import compare, method_of, model_file, models, paper
from voxlatch.speech.cepstrum import training
from voxlatch_unit.speech import Model

MODEL = model_file("cepstrum")


def test_cepstrum_is_that_of_the_all_pole_spectrum():
    signal = paper.emphasise(voices.demo("customer-1").astype(float), 0.95)
    lags = paper.autocorrelate(signal, 8000, np.array([0.9]), 10)
    column = lags[0, :-1] + paper.HISS * np.eye(10)[0]
    polynomial = np.r_[1, solve_toeplitz(column, -lags[0, 1:])]
    expected = 2 * np.fft.irfft(-np.log(np.abs(np.fft.rfft(polynomial, 8192))))[1:15]
    assert paper.cepstrum(paper.predict(lags, 0), 14)[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_warping_finds_the_best_of_all_paths(seed):
    model = Model(MODEL)
    model.end_tolerance, model.band = 1, 256
    reference, test = np.split(np.random.default_rng(seed).normal(size=(15, 2)), [7])
    weights = np.array([1.0, 3.0])

    def cost(path):
        return np.mean((reference - test[path]) ** 2 * weights)

    paths = [
        np.cumsum([start, *steps])
        for start in (0, 1)
        for steps in product((0, 1, 2), repeat=6)
        if start + sum(steps) in (6, 7) and (0, 0) not in pairwise(steps)
    ]
    best = min(map(cost, paths))
    assert paper.distance(model, reference, test, weights) == pytest.approx(best)
    assert cost(paper.register(model, reference, test, weights)) == pytest.approx(best)


def test_the_papers_rate_keeps_the_timing_and_changes_the_spectrum():
    usual, papers = (
        method_of(MODEL, True, rate).analyse(voices.demo("customer-1")) for rate in (0, 1)
    )
    assert usual.parameters.shape == papers.parameters.shape == (len(usual.parameters), 30)
    first = usual.parameters[:, 0], papers.parameters[:, 0]
    assert 0.7 < np.corrcoef(*first)[0, 1] < 0.999


@pytest.mark.parametrize("name", ["arabic", "mandarin", "english", "calls"])
def test_fixed_point_cepstra_are_within_40_db(speech, name):
    for speaker in range(6):
        assert compare.compare(MODEL, voices.takes(speech, name, speaker)[0]).snr_db("cepstra") > 40


def test_fixed_point_scores_follow_the_floats(speech):
    customer, impostor = (voices.takes(speech, "arabic", speaker) for speaker in (2, 3))
    scores = []
    for method in (method_of(MODEL), method_of(MODEL, floats=True)):
        takes = [method.analyse(samples) for samples in customer + impostor]
        decisions = method.score(method.enrol(takes[:5]).reference, takes[5:])
        scores.append([decision.score for decision in decisions])
    assert scores[0] == pytest.approx(scores[1], rel=0.03)


def test_training_is_seeded_and_finds_what_the_paper_did(speech):
    fold = [[voices.takes(speech, "arabic", speaker) for speaker in range(4)]]
    model = training.train(fold)
    assert model == training.train(fold)
    values = models.settings(model)["enrolment"]
    ratios = np.divide(values["between"], values["within"]).reshape(3, 10).mean(axis=1)
    assert ratios[0] > ratios[1] > ratios[2] > 1


def test_the_shipped_model_has_the_present_design():
    design = {key: value for key, value in training.design().items() if key != "margins"}
    assert design.items() <= models.settings(MODEL).items()
