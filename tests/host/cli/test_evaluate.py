import csv
import re
import shutil
from datetime import date
from itertools import product
from typing import get_args

import pytest

from voxlatch import audio, evaluation
from voxlatch import speech as verifier
from voxlatch.cli.evaluate import Channel, Strictness
from voxlatch.evaluation import Bench, Pipeline, channels, paper_1979, read_corpus, replays
from voxlatch.evaluation.channels import CHANNELS
from voxlatch_unit import VERSION
from voxlatch_unit.speech import STRICTNESS

NAMES = ("=1+1", "a&amp;b $_$", "张")


@pytest.fixture
def folder(speech, tmp_path):
    """Three speakers with four takes, one with a single take, and a note."""
    for number, name in enumerate([*NAMES, "brief"]):
        (tmp_path / "takes" / name).mkdir(parents=True)
        takes = sorted(speech.glob(f"phrases/english/*/e0{number}/*"))
        for take in takes[: 4 if name in NAMES else 1]:
            shutil.copy(take, tmp_path / "takes" / name)
    (tmp_path / "takes" / "notes.txt").write_text("recorded on Monday")
    return tmp_path / "takes"


@pytest.fixture
def alone(monkeypatch):
    """Worker processes take seconds to start."""
    monkeypatch.setattr(evaluation, "Bench", lambda: Bench(workers=1))


def test_the_scores_are_those_of_enroll_and_verify(host, folder, tmp_path):
    outcome = host("evaluate", folder, "--takes", 3, "--csv", tmp_path / "trials.csv", "--json")
    (summary,) = outcome.records
    assert outcome.status == 0
    counts = "genuine_trials", "impostor_trials", "short_speakers", "skipped_files"
    assert [summary[key] for key in counts] == [3, 6, 1, 1]
    assert {"eer", "false_accept", "false_reject"} <= set(summary)
    assert "brief: 1 take" in outcome.err
    assert "notes.txt" in outcome.err

    takes = [audio.read(path) for path in sorted((folder / "张").iterdir())]
    reference = verifier.enrol("default", takes[:3], {}).reference
    decision = verifier.verify("default", reference, takes[3])
    rows = csv.DictReader((tmp_path / "trials.csv").read_text("utf-8-sig").splitlines())
    (row,) = (row for row in rows if row["customer"] == row["speaker"] == "张")
    assert (int(row["score"]), int(row["threshold"])) == (decision.score, decision.threshold)


def test_the_report_stands_alone_and_keeps_names_as_text(
    host, folder, tmp_path, monkeypatch, alone
):
    monkeypatch.setattr(paper_1979, "CHANNELS", ["clear", "g711"])
    monkeypatch.setattr(channels, "TODAYS", ["opus"])
    report = tmp_path / "report.html"
    outcome = host("evaluate", folder, "--method", "pitch-gain", "--takes", 2, "--report", report)
    page = report.read_text(encoding="utf-8")
    assert outcome.status == 0
    assert {source[:19] for source in re.findall(r'(?:src|href)="([^"]*)', page)} == {
        "data:image/svg+xml;"
    }
    for words in ("a&amp;amp;b", "notes.txt", "weakest customers", "Channels: pooled EER"):
        assert words in page
    for words in (str(date.today()), VERSION, "tries by impostors", "s channels, at 8 kHz"):
        assert words in page
    assert "0.00-0.00" not in page


def test_a_run_read_back_as_a_trial_list_is_the_same_run(host, folder, tmp_path, alone):
    first, second = tmp_path / "first", tmp_path / "second"
    (written,) = host("evaluate", folder, "--kaldi", first, "--json").records
    options = "--trials", first / "trials", "--spk2utt", first / "spk2utt", "--kaldi", second
    (read,) = host("evaluate", folder, *options, "--against", first / "scores", "--json").records
    for name in "trials", "scores", "spk2utt":
        assert (first / name).read_bytes() == (second / name).read_bytes()
    for key in "eer", "min_dcf", "worst_customers", "by_strictness":
        assert read[key] == written[key]
    assert read["against"]["trials"] == 48 and read["against"]["eer_interval"] == [0, 0]
    assert host("evaluate", folder, *options[:4], "--kaldi", first).is_error("overwrite")


def test_conditions_and_replays_stand_beside_the_run(host, folder, speech, alone, monkeypatch):
    monkeypatch.setattr(replays, "MOST_TAKES", 1)
    noise = "--noise", speech / "noise/city.flac", "--snr", 30
    room = "--room", min(speech.glob("rooms/*")), "--direct", 20
    options = "evaluate", folder, "--takes", 3, "--json"
    (whole,) = host(*options, *noise, *room, "--conditions", "--replays").records
    cases = whole["by_condition"]
    assert list(cases) == ["Quiet", "Noise at 30 dB", "A room", "Enrolled in that room"]
    assert cases["Quiet"] != cases["Noise at 30 dB"]
    assert host(*options, *noise).records[0].items() >= cases["Noise at 30 dB"].items()
    exact = {"scene": "exact", "tries": 1, "voice_passes": 100, "known": 100, "admitted": 0}
    assert whole["replays"][0] == exact and len(whole["replays"]) == 8


@pytest.mark.parametrize("method", verifier.METHODS)
def test_another_strictness_restated_is_that_strictness_run_anew(speech, method):
    corpus, bench = read_corpus(speech / "phrases/mandarin").sample(3, 15), Bench(1)
    systems = [Pipeline.shipped(method, strictness=name) for name in STRICTNESS]
    runs = [bench.run(corpus, system) for system in systems]
    assert len({run.rates.false_reject for run in runs}) > 1
    for (system, run), like in product(zip(systems, runs, strict=True), runs):
        assert bench.run(corpus, system, like=like).trials == run.trials


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--snr", "10"], "--noise"),
        (["--noise", "absent.wav"], "absent.wav"),
        (["--csv", "absent/trials.csv"], "folder that exists"),
        (["--conditions"], "--noise"),
        (["--spk2utt", "list"], "--trials"),
        (["--against", "absent"], "absent"),
        (["--overall"], "pitch-gain"),
        (["--method", "pitch-gain", "--strictness", "strict"], "--strictness"),
    ],
)
def test_options_that_cannot_work_are_refused_before_the_run(host, tmp_path, options, words):
    assert host("evaluate", tmp_path, *options).is_error(words)


def test_the_options_offer_every_channel_and_strictness():
    assert (get_args(Channel), get_args(Strictness)) == (tuple(CHANNELS), STRICTNESS)
