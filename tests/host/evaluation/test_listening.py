"""The listening test, with scripted listeners: none of this says anything about people."""

import io
import json
import shutil
import signal
import subprocess
import sys
from collections import Counter
from functools import partial

import numpy as np
import pytest
import soundfile
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.conftest import slow
from voxlatch import speech as verifiers
from voxlatch.evaluation import PitchGain
from voxlatch.evaluation.listening import results
from voxlatch.evaluation.listening.design import CONDITIONS, trials_for
from voxlatch.evaluation.listening.pages import create
from voxlatch.evaluation.listening.study import Study, begin

HURRY = """const play = HTMLMediaElement.prototype.play;
HTMLMediaElement.prototype.play = function () { this.playbackRate = 16; return play.call(this) }"""


@pytest.fixture
def folder(speech, tmp_path):
    for speaker in sorted((speech / "phrases/arabic/open-enter-forward").iterdir())[:5]:
        (tmp_path / "voices" / speaker.name).mkdir(parents=True)
        for take in sorted(speaker.iterdir())[:3]:
            shutil.copy(take, tmp_path / "voices" / speaker.name)
    return tmp_path / "voices"


@pytest.fixture
def answers(folder):
    begin(folder, folder.with_name("answers.jsonl"), 18, seed=1)
    return folder.with_name("answers.jsonl")


def test_each_listener_is_balanced_and_nine_give_each_pair_each_condition(folder, answers):
    study, met = Study(folder, answers), set()
    for pair in study.pairs:
        speakers = {take.split("/")[0] for take in (*pair.reference, pair.test)}
        assert len({*pair.reference, pair.test}) == 3 and (len(speakers) == 1) == pair.same
    for listener in range(1, 10):
        trials = study.trials(listener)
        cells = Counter(
            (t.reference_channel, t.test_channel, study.pairs[t.pair].same) for t in trials
        )
        assert set(cells.values()) == {1} and len({t.pair for t in trials}) == len(cells) == 18
        met |= set(trials)
    assert len(met) == 18 * len(CONDITIONS)
    assert len({tuple(t.pair for t in study.trials(listener)) for listener in range(9)}) == 9


def test_the_pages_are_blind_and_play_what_the_verifiers_get(folder, answers):
    study = Study(folder, answers)
    client, listener = create(study, "secret").test_client(), study.add_listener()
    assert client.get("/1/0/first.wav").status_code == 404
    pages = set()
    for number, trial in enumerate(study.trials(listener)[:6]):
        text = client.get("/secret/1").text
        pages.add("".join(letter for letter in text if not letter.isdigit()))
        heard, _ = soundfile.read(io.BytesIO(client.get(f"/secret/1/{number}/second.wav").data))
        assert np.array_equal(heard[:-4000] * 32768, study.test(trial))
        assert client.get(f"/secret/1/{number + 1}/second.wav").status_code == 404
        assert client.post(f"/secret/1/{number}", data={"answer": "maybe"}).status_code == 400
        for answer in "same", "different":  # the second is from a stale tab
            client.post(f"/secret/1/{number}", data={"answer": answer})
    assert len(pages) == 1 and study.answers == {1: [True] * 6}


def test_an_answer_that_a_crash_cut_short_is_asked_again(folder, answers):
    study = Study(folder, answers)
    study.answer(study.add_listener(), 0, True)
    study.answer(1, 1, True)
    answers.write_bytes(answers.read_bytes()[:-9])
    Study(folder, answers).answer(1, 1, False)
    assert Study(folder, answers).answers == {1: [True, False]}


def test_the_interval_finds_a_planted_cost_and_no_other():
    def listeners(matched_errors, mixed_errors, seed):
        chance = np.random.default_rng(seed)
        return [
            results.Judgement(n, t, t.pair % 2 == 0, (t.pair % 2 == 0) != (chance.random() < rate))
            for n in range(9)
            for t in trials_for(n, 72, seed)
            for rate in [matched_errors if t.matched else mixed_errors]
        ]

    planted = results.contrast("", listeners(0.1, 0.35, 0))
    assert 0 < planted.low < 25 < planted.high
    nothing = [results.contrast("", listeners(0.2, 0.2, seed)) for seed in range(20)]
    assert sum(found.low < 0 < found.high for found in nothing) >= 19


@slow
def test_a_listener_in_a_browser_outlasts_a_closed_tab_and_a_restart(
    program, folder, host, tmp_path
):
    answers = tmp_path / "listening.jsonl"

    def sitting(browser, way_in, trials, *options):
        command = [sys.executable, "-m", "voxlatch", "listen", folder, "--json", *options]
        heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
        server = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, preexec_fn=heed)
        try:
            url, page = json.loads(server.stdout.readline())["url"], browser.new_page()
            assert host("listen", folder, "--answers", answers).is_error("Another")
            study = Study(folder, answers)
            page.add_init_script(HURRY)
            page.goto(url)
            page.get_by_text(way_in).click()
            for number in trials:
                expect(page.get_by_role("heading")).to_have_text(f"Trial {number + 1} of 18")
                page.wait_for_load_state()
                trial = study.trials(1)[number]
                # It hears every true speaker over mixed channels as somebody else.
                same = study.pairs[trial.pair].same and trial.matched
                button = page.get_by_role("button", name="Same" if same else "Different")
                assert button.is_disabled()
                if not number:
                    assert not Axe().run(page).violations_count
                page.get_by_role("button", name="Play").click()
                button.click()
            expect(page.get_by_role("heading")).not_to_have_text(f"Trial {number + 1} of 18")
            heading = page.get_by_role("heading").inner_text()
            page.close()
        finally:
            server.send_signal(signal.SIGINT)
            server.communicate(timeout=60)
        assert server.returncode == 0
        return heading

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        assert sitting(browser, "Begin as", range(2), "--trials", "18") == "Trial 3 of 18"
        assert sitting(browser, "Go on as listener 1", range(2, 18)) == "Thank you"

    report = tmp_path / "report.html"
    rows = host("listen", folder, "--answers", answers, "--report", report, "--json").records
    assert [(r["judge"], r["channels"], r["same_trials"]) for r in rows[:8]] == [
        (judge, *kind)
        for judge in ("listeners", "default", "cepstrum", "pitch-gain")
        for kind in (("matched", 3), ("mixed", 6))
    ]
    assert [(r["false_alarms"], r["misses"]) for r in rows[:2]] == [(0, 0), (100, 0)]
    assert rows[8] == {"judge": "listeners", "mixed_less_matched": 50, "low": None, "high": None}
    assert "18 answers from 1 listener." in report.read_text(encoding="utf-8")

    study, refused = Study(folder, answers), 0
    for trial in study.trials(1):
        if trial.matched and study.pairs[trial.pair].same:
            reference = verifiers.enrol("cepstrum", study.reference(trial), {}).reference
            refused += not verifiers.verify("cepstrum", reference, study.test(trial)).accepted
    assert rows[4]["false_alarms"] == round(100 * refused / 3, 2)


def test_pitch_and_gain_trains_on_neither_speaker_of_a_trial(folder, answers, monkeypatch):
    monkeypatch.setattr(verifiers, "METHODS", ())
    study = Study(folder, answers)
    study.answers[1] = [True] * 4
    system, judged = PitchGain(), results.judge(study)["pitch-gain"]
    assert len(judged) == 4
    for judgement in judged:
        trial, pair = judgement.trial, study.pairs[judgement.trial.pair]
        others = study.bystanders(pair)
        names = {take.split("/")[0] for takes in others for take in takes}
        assert len(names) == 3 + pair.same
        assert names.isdisjoint(take.split("/")[0] for take in (*pair.reference, pair.test))
    heard = [[system.analyse(study.sound(t, trial.reference_channel)) for t in o] for o in others]
    reference = system.enrol([*map(system.analyse, study.reference(trial))], heard)
    [verdict] = system.score(reference, [system.analyse(study.test(trial))])
    assert verdict.accepted == judgement.said_same

    monkeypatch.setattr(study, "bystanders", lambda pair: [])  # as with only two speakers
    results.write_report(answers.with_name("page.html"), study, judged := results.judge(study))
    assert judged["pitch-gain"] == []


def test_what_cannot_work_is_refused_by_name(folder, answers, host, tmp_path):
    def listen(*options, where=folder, file=answers):
        return host("listen", where, "--answers", file, *options)

    report, new = ("--report", tmp_path / "report.html"), tmp_path / "new.jsonl"
    assert listen("--trials", 36).is_error("designed already")
    assert listen(*report).is_error("Nobody has answered")
    assert listen("--report", answers).is_error("overwrite")
    assert listen(*report, file=new).is_error("There is no")
    assert listen("--trials", 20, file=new).is_error("multiple of 18")
    take = folder / Study(folder, answers).pairs[0].test
    assert listen(*report, file=take).is_error("not a listening test")
    shutil.copytree(take.parent, tmp_path / "alone" / "one")
    assert listen(where=tmp_path / "alone", file=new).is_error("two speakers")
    take.unlink()
    assert listen().is_error("missing or has changed") and not new.exists()
