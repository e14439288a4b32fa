from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import brentq
from sklearn.metrics import det_curve, roc_curve

from voxlatch.evaluation import metrics
from voxlatch.evaluation.corpus import Take
from voxlatch.evaluation.metrics import Scores, Trial, by_customer, paired_interval, visit_errors


def trial(customer, speaker, score, threshold=0.0):
    accepted = score is not None and score >= threshold
    return Trial(customer, Take("", speaker, Path()), accepted, score, threshold)


@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_det_and_eer_agree_with_scikit_learn(decimals):
    random = np.random.default_rng(decimals)
    genuine = random.random(600) < 0.2
    values = np.round(random.normal(2 * genuine - 1), decimals)
    scores = Scores(
        [trial("a", "a" if g else "b", v) for g, v in zip(genuine, values, strict=True)]
    )

    ours = np.transpose(scores.det())
    for point in 100 * np.transpose(det_curve(genuine, values)[:2]):
        assert np.abs(ours - point).max(axis=1).min() < 1e-9
    false_accept, true_accept, _ = roc_curve(genuine, values, drop_intermediate=False)
    assert ours == pytest.approx(100 * np.transpose([false_accept, 1 - true_accept]), abs=1e-9)
    eer = brentq(lambda x: 1 - x - np.interp(x, false_accept, true_accept), 0, 1)
    assert scores.rates().eer == pytest.approx(100 * eer)
    costs = 0.01 * (1 - true_accept) + 0.99 * false_accept
    assert scores.min_dcf() == pytest.approx(costs.min() / 0.01)
    assert scores.rates().false_accept == pytest.approx(100 * np.mean(values[~genuine] >= 0))
    assert scores.rates().false_reject == pytest.approx(100 * np.mean(values[genuine] < 0))


@pytest.mark.parametrize(("customers", "eer"), [([1, None], 50), ([None], 100), ([1, 2], 0)])
def test_no_threshold_accepts_a_trial_without_a_score(customers, eer):
    trials = [trial("a", "a", score) for score in customers] + [trial("a", "b", None)]
    assert Scores(trials).rates().eer == eer


def test_scores_are_pooled_about_each_customers_threshold():
    trials = [
        trial("a", "a", 11, 10),
        trial("a", "b", 9, 10),
        trial("b", "b", 1),
        trial("b", "a", -1),
    ]
    assert Scores(trials).rates().eer == 0


def test_intervals_follow_speakers_and_not_trials():
    # One customer in ten is always refused: more takes of the same ten say nothing new.
    def interval(takes):
        names = "abcdefghij"
        trials = [trial(c, s, 1 if c == s != "a" else -1) for c in names for s in names] * takes
        assert next(iter(by_customer(trials))) == "a"
        return [end.false_reject for end in Scores(trials).intervals()]

    for low, high in map(interval, (1, 20)):
        assert low < 0.3 and 44.5 < high < 70  # 1 of 10 independent trials gives 0.25 to 44.5


def test_no_error_in_150_trials_leaves_room_for_some():
    names = "abcdef"
    trials = [trial(c, s, 1 if c == s else -1) for c in names for s in names] * 5
    low, high = Scores(trials).intervals()
    assert vars(low) == {"eer": 0, "false_accept": 0, "false_reject": 0}
    assert high.false_accept == pytest.approx(100 - 100 * 0.025 ** (1 / 150))
    assert high.false_accept < high.eer < high.false_reject


@pytest.mark.parametrize(("rate", "unlike"), [(0.005, 0), (0.05, 0), (0.1, 0.15)])
def test_intervals_hold_the_true_rate_95_times_in_100(rate, unlike, monkeypatch):
    """Among eight speakers. With `unlike`, some are refused far more often than others."""
    monkeypatch.setattr(metrics, "RESAMPLES", 40)
    random, names, held = np.random.default_rng(0), "abcdefgh", 0
    for _ in range(100):
        size = 1 / (unlike or 1e-9) - 1
        rates = random.beta(rate * size, (1 - rate) * size, len(names))
        trials = [trial(c, s, -1) for c, s in zip(names, reversed(names), strict=True)]
        for name, own in zip(names, rates, strict=True):
            trials += [trial(name, name, score) for score in np.sign(random.random(15) - own)]
        low, high = Scores(trials).intervals()
        held += low.false_reject <= 100 * rate <= high.false_reject
    assert held >= 95


def test_a_paired_interval_finds_a_small_gain_that_each_runs_own_interval_hides():
    random, names = np.random.default_rng(0), "abcdefghijklmnopqrst"
    pairs = [(c, s) for c in names for s in [*c * 40, *names]]
    skill = dict(zip(names, random.normal(1, 1.5, len(names)), strict=True))
    values = [random.normal(skill[c] if c == s else -3) for c, s in pairs]

    def run(gain):
        return Scores([trial(*pair, v + gain) for pair, v in zip(pairs, values, strict=True)])

    before, after = run(0), run(0.2)
    assert after.intervals()[1].false_reject > before.rates().false_reject
    low, high = paired_interval(after, before)
    assert low.false_reject < after.rates().false_reject - before.rates().false_reject
    assert high.false_reject < 0 == low.eer == high.eer


def test_a_visit_succeeds_if_any_of_three_tries_does():
    trials = [trial("a", s, score) for s in "ab" for score in (1, -1, -1, -1, -1, -1)]
    assert (visit_errors(trials, genuine=True), visit_errors(trials, genuine=False)) == (75, 25)
    assert visit_errors(trials[:2], genuine=True) is None


def test_no_carried_evidence_admits_a_score_under_the_lowest_pass():
    trials = [replace(trial("a", "b", 149, 200), carry=70)] * 3
    assert [visit_errors(trials, False, lowest) for lowest in (149, 150)] == [100, 0]
