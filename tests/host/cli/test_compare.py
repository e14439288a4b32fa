import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from tests.conftest import sampled, slow
from tests.firmwares import changed, shipping
from tests.rig import SYNTHETIC, read, rig_of
from tests.voices import hiss, pcm, takes
from voxlatch import audio, evaluation
from voxlatch.evaluation import Bench, agreement, probing
from voxlatch.speech import METHODS, analysis, compare, method_of, model_file, vectors
from voxlatch.speech.method import Method
from voxlatch.speech.models import load
from voxlatch_unit.speech import Verifier, analyser, front_end, matcher, network
from voxlatch_unit.speech.cepstrum import front_end as contours
from voxlatch_unit.speech.cepstrum import matcher as paper_matcher

FILES = SYNTHETIC.genuine, SYNTHETIC.impostor


def pictures(path):
    return re.findall('<img alt="([^"]*)', path.read_text(encoding="utf-8"))


@pytest.fixture
def enrolled(site):
    site.customers.enrol("a", read(SYNTHETIC.takes))
    return site


def test_files_alone_give_a_line_for_each_stage_and_no_other(host, tmp_path):
    outcome = host("compare", "--json", *SYNTHETIC.takes[:2], "--report", tmp_path / "page.html")
    snr = {line["stage"]: (line["snr_db"], line["worst_snr_db"]) for line in outcome.records}
    assert outcome.status == 0 and snr["signal"] > snr["cepstra"] >= (40, 40)
    assert pictures(tmp_path / "page.html")[2:] == ["Contours", "Warp paths"]
    assert "The other is customer-2.flac" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_what_cannot_work_is_refused_by_name(host, enrolled, tmp_path):
    silent = tmp_path / "take.wav"
    soundfile.write(silent, pcm(hiss(1)), 8000)
    assert host("compare", silent).is_error("take.wav: No phrase")
    assert host("compare", silent, "--customer", "a").is_error("No phrase")
    assert host("compare", silent, "--report", silent).is_error("overwrite")
    assert host("compare", silent, "--port", "front").is_error("--customer")
    assert host("compare", silent, "--customer", "a", "--method", "cepstrum").is_error("site uses")
    assert host("compare", tmp_path, "--customer", "a").is_error("alone")
    assert host("compare", "--customer", "a").is_error("need recordings")


def test_a_customers_scores_are_those_of_verify_in_all_three_columns(host, rig, tmp_path):
    code = rig.enrol("a").code
    rig.configure(strictness="strict")
    options = "--port", rig.sim.port, "--report", tmp_path / "page.html", "--json"
    outcome = host("compare", "--customer", "a", *FILES, *options)
    *lines, summary = outcome.records
    assert (outcome.status, summary["agreement"], summary["passed"]) == (0, 100, True)
    for line, verified in zip(lines, host("verify", "a", *FILES, "--json").records, strict=False):
        assert line["fixed_score"] == line["unit_score"] == verified["score"]
        assert line["unit_threshold"] == line["float_threshold"] == verified["threshold"]
        assert line["float_accepted"] == line["unit_accepted"] == verified["accepted"]
    assert {line["stage"]: line["unit"] for line in lines[2:]}.items() >= {
        (stage, "same") for stage in ("signal", "lags", "slopes", "features", "warp", "score")
    }
    assert {"Where the error enters", "Warp paths"} < set(pictures(tmp_path / "page.html"))
    assert rig.admits(code)


def test_a_folder_gives_the_trials_of_evaluate(host, rig, speech, tmp_path, monkeypatch):
    monkeypatch.setattr(evaluation, "Bench", lambda workers: Bench(1))
    monkeypatch.setattr(agreement, "UNIT_TRIALS", 1)
    for speaker in sorted(speech.glob("phrases/english/*/*"))[:2]:
        (tmp_path / "takes" / speaker.name).mkdir(parents=True)
        for take in sorted(speaker.iterdir())[:7]:
            shutil.copy(take, tmp_path / "takes" / speaker.name)
    rig.sync()
    *lines, summary = host("compare", tmp_path / "takes", "--port", rig.sim.port, "--json").records
    corpus = evaluation.read_corpus(tmp_path / "takes")
    for side, floats in ("fixed", False), ("float", True):
        trials = Bench(1).run(corpus, evaluation.Pipeline.shipped("default", floats=floats)).trials
        assert [line[f"{side}_score"] for line in lines[:8]] == [trial.score for trial in trials]
    assert summary["trials"] == 8 and summary["passed"]
    assert sum("unit_score" in line for line in lines) == 1


def test_scores_that_stray_fail_with_status_1(host, enrolled, monkeypatch):
    def score(method, *arguments, true=Method.score):
        flipped = [
            replace(d, accepted=not d.accepted, score=d.score + 500)
            for d in true(method, *arguments)
        ]
        return flipped if method.exact else true(method, *arguments)

    monkeypatch.setattr(Method, "score", score)
    outcome = host("compare", "--customer", "a", *FILES)
    assert outcome.status == 1 and outcome.out.endswith("FAILED.\n")
    assert "2 decisions differ, and 1 may" in outcome.out and "Most scores differ" in outcome.out


@pytest.mark.parametrize("method", METHODS)
def test_micropython_gives_the_frozen_vectors(host, program, tmp_path, method):
    program("micropython")
    with rig_of(tmp_path, runtime="micropython") as rig:
        rig.configure(method=method)
        *stages, summary = host("compare", "--port", rig.sim.port, "--json").records
    assert {stage["unit"] for stage in stages} == {"same"}
    assert summary.items() >= {"trials": 5, "agreement": 100, "passed": True}.items()


@slow
def test_a_unit_that_loses_a_bit_fails_from_that_stage(host, program, tmp_path):
    program("micropython")
    fault = "speech/spectrum.py", "// (4 * (n + 1))", "// (8 * (n + 1)) << 1"
    with shipping(changed(tmp_path, fault)), rig_of(tmp_path, runtime="micropython") as rig:
        rig.sync()
        outcome = host("compare", "--port", rig.sim.port, "--json")
    assert (outcome.status, outcome.records[-1]["agreement"]) == (1, 0)
    assert outcome.records[-1]["faults"] == ["The unit differs from `cepstra` on."]


# The method and stage, the kernel that writes it, and the argument that it writes, if any.
KERNELS = [
    ("cepstrum", "signal", analyser, "emphasise", 1),
    ("cepstrum", "window", analyser, "taper", 2),
    ("cepstrum", "lags", analyser, "correlate", 1),
    ("cepstrum", "energy", analyser, "level", None),
    ("cepstrum", "predictor", analyser, "predict", 1),
    ("cepstrum", "cepstra", analyser, "cepstrum", 3),
    ("cepstrum", "contours", contours, "mix", 2),
    ("cepstrum", "features", paper_matcher, "weigh", -1),
    ("cepstrum", "warp", paper_matcher, "warp", -2),
    ("default", "pitch", front_end, "find_pitch", None),
    ("default", "inputs", front_end, "code_spectrum", -1),
    ("default", "hidden", front_end, "rectify", -1),
    ("default", "features", network, "_normalise", 2),
    ("default", "warp", matcher, "advance", 5),
    ("default", "cues", matcher, "measure", -1),
]


@pytest.mark.parametrize(("method", "stage", "module", "name", "written"), sampled(KERNELS, 4))
def test_one_bit_less_from_any_kernel_is_found(monkeypatch, method, stage, module, name, written):
    kernel = getattr(module, name)
    unused = 2 if stage == "predictor" else 0  # low bits that the next stage rounds away

    def coarse(*arguments):
        result = kernel(*arguments)
        if written is None:
            return result & ~1
        values = np.asarray(memoryview(arguments[written]))
        values -= values & 1 << unused
        return result

    monkeypatch.setattr(module, name, coarse)
    assert probing.changed_stages(method)[0] == stage


@pytest.mark.parametrize("method", METHODS)
def test_the_floats_alone_find_a_coarser_stage(speech, monkeypatch, method):
    """One bit where a stage only rounds. The others' errors vary with the sound, and hide some."""
    bits = {"energy": 2, "cepstra": 3, "pitch": 3, "normalised": 2}
    model, take = model_file(method), takes(speech, "calls", 1)[0]
    kind = type(method_of(model))
    spectra, stages = analysis.in_fixed_point, kind.stages
    sound = compare.compare(model, take).stages
    for name, stage in sound.items():
        step = np.diff(np.unique(stage.fixed)).min() * 2 ** bits.get(name, 1)

        def cut(values, own, name=name, step=step):
            return np.floor(values / step + 1e-9) * step if own == name else values

        def coarse_spectra(*arguments, cut=cut):
            fine = spectra(*arguments)
            parts = zip(
                list(vars(fine).values())[1:4], ("signal", "energy", "cepstra"), strict=True
            )
            return analysis.Analysis(fine.samples, *(cut(*part) for part in parts))

        def coarse_stages(self, *arguments, cut=cut):
            frames, own = stages(self, *arguments)
            return frames, own if self.exact else {key: cut(own[key], key) for key in own}

        monkeypatch.setattr(analysis, "in_fixed_point", coarse_spectra)
        monkeypatch.setattr(kind, "stages", coarse_stages)
        spoilt = compare.compare(model, take).stages[name]
        assert stage.own_error < stage.tolerance < spoilt.own_error, name


def test_saturations_are_those_of_the_units_own_buffers():
    model, sound = model_file("default"), vectors.sounds()["clipped"]
    method, verifier, held = method_of(model), Verifier(load(model)), []
    verifier.begin(None, b"", 1)
    for block, upper in audio.blocks(sound):
        verifier.hear(block, upper)
        held.append(list(verifier.front_end._values[: front_end.INPUTS]))
    spectra = method.spectra(sound)
    frames, _ = method.stages(spectra, method.endpoints(spectra))
    railed = np.isin(np.array(held)[frames + front_end.REACH], (0, 127)).sum()
    counts = {n: (s.fills >= 1).sum() for n, s in compare.compare(model, sound).stages.items()}
    assert counts.pop("signal") == np.sum(np.abs(sound.astype(int)) >= 32767)
    assert sum(counts.values()) - counts["features"] == railed > 0
