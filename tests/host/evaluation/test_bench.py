import csv
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import pytest

from voxlatch.errors import VoxlatchError
from voxlatch.evaluation import Bench, Condition, Protocol, Verdict, cases, kaldi
from voxlatch.evaluation.conclusion import by_day, conclusion
from voxlatch.evaluation.corpus import Corpus, Take

from .helpers import paper_corpus


@pytest.fixture(autouse=True)
def takes_stand_for_their_sound(monkeypatch):
    monkeypatch.setattr(Condition, "hear", lambda condition, take: (take, condition.channel))


@dataclass(frozen=True)
class Spy:
    """Knows every voice, and reports what each reference was made from."""

    name: str = "spy"
    refuses: str = ""

    def analyse(self, heard):
        return heard

    def enrol(self, takes, others):
        if takes[0][0].speaker == self.refuses:
            raise VoxlatchError("too quiet")
        return takes, list(chain(*others))

    def score(self, reference, takes):
        right = [take.speaker == reference[0][0][0].speaker for take, _ in takes]
        seen = [(self.name, channel, *reference) for _, channel in takes]
        return [Verdict(r, r - 0.5, 0, s) for r, s in zip(right, seen, strict=True)]


@pytest.mark.parametrize("takes", [3, 12])
@pytest.mark.parametrize("spread", [False, True])
@pytest.mark.parametrize("others", [False, True])
def test_no_test_take_or_test_impostor_helps_to_make_a_reference(takes, spread, others):
    corpus = paper_corpus(**dict.fromkeys("abcdefg", takes))
    protocol = Protocol(5, spread, others)
    result = Bench(1).run(corpus, Spy(), protocol, Condition("gsm"), Condition("lpc"))
    for trial in result.trials:
        _, channel, own, theirs = trial.reason
        assert trial.take not in [take for take, _ in own]
        assert trial.take.speaker not in [take.speaker for take, _ in theirs]
        assert bool(theirs) == others
        assert (channel, {heard for _, heard in own + theirs}) == ("lpc", {"gsm"})
    assert len(result.trials) == 7 * (3 * 7 if takes == 3 else 7 + 6 * 5)


def test_a_trial_is_scored_once_by_a_fold_that_holds_both_its_speakers():
    folds = [(Spy(speakers), set(speakers)) for speakers in ("abc", "bcd")]
    trials = Bench(1).run(paper_corpus(a=6, b=6, c=6, d=6), folds).trials
    assert all({t.customer, t.take.speaker} <= set(t.reason[0]) for t in trials)
    pairs = sorted(trial.customer + trial.take.speaker for trial in trials)
    assert pairs == [c + s for c in "abcd" for s in "abcd" if {c, s} != {"a", "d"}]


def test_a_customer_who_cannot_enrol_is_named_and_always_rejected():
    result = Bench(1).run(paper_corpus(a=8, b=8, c=8, d=8), Spy(refuses="b"))
    assert result.failures == {"b": "too quiet"}
    assert vars(result.rates) == pytest.approx({"eer": 25, "false_accept": 0, "false_reject": 25})
    assert result.summary["customer_worst_eer"] == 100
    assert result.summary["visit_false_reject"] == 25


@pytest.mark.parametrize("others", [False, True])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_trial_list_names_takes_in_several_ways_and_its_labels_rule(tmp_path, encoding, others):
    corpus = paper_corpus(a=4, b=4, c=4, **{"张 三": 4})
    lines = ["b\ta-1  nontarget", "", "a a/1 Target", "b b\\2", "a 张%20三/1", "b b/1 nontarget"]
    (tmp_path / "list").write_text("\r\n".join(lines), encoding)
    listed = kaldi.read_trials(tmp_path / "list", None, corpus, Protocol(others=others))
    result = Bench(1).run(corpus, Spy(), listed)
    assert {t.customer: [take.name for take, _ in t.reason[2]] for t in result.trials} == {
        "a": ["a/2", "a/3", "a/4"],
        "b": ["b/3", "b/4"],
    }
    assert result.summary["false_accept"] == pytest.approx(100 / 3, abs=0.001)
    kaldi.write(tmp_path / "out", result, listed)
    assert (tmp_path / "out/scores").read_text("utf-8").splitlines() == [
        *("b a-1 -0.5", "a a/1 0.5", "b b\\2 0.5", "a 张%20三/1 -0.5", "b b/1 0.5")
    ]


@pytest.mark.parametrize(
    ("line", "spk2utt", "words"),
    [
        ("a", "", "Line 3 of .* is not MODEL"),
        ("a a/9 target", "", "no usable take"),
        ("a 2 target", "", "more than one take"),
        ("z a/2 target", "", "no usable speaker"),
        ("a b/2 1", "", "write target or nontarget"),
        ("a a-1 target", "", "repeats"),
        ("a a/2 target", "", "fewer than 2"),
        ("a a/2 target", "a a/2\na a/3", "enrols with"),
        ("b a/2 target", "a a/2 a/3", "add it to"),
    ],
)
def test_a_faulty_trial_list_is_refused_with_its_line(tmp_path, line, spk2utt, words):
    (tmp_path / "list").write_text(f"a a/1 target\na b/1 nontarget\n{line}")
    (tmp_path / "spk2utt").write_text(spk2utt)
    files = tmp_path / "list", tmp_path / "spk2utt" if spk2utt else None
    with pytest.raises(VoxlatchError, match=words):
        kaldi.read_trials(*files, paper_corpus(a=3, b=3), Protocol())


@pytest.mark.parametrize(
    "data", ["Zoë b 1".encode("cp1252"), "a b 1".encode("utf-16-le"), "a b 1".encode("utf-16")[:-1]]
)
def test_a_lists_encoding_is_never_guessed(tmp_path, data):
    (tmp_path / "scores").write_bytes(data)
    with pytest.raises(VoxlatchError, match="scores is not UTF-8"):
        kaldi.read_scores(tmp_path / "scores")


def test_a_run_is_compared_with_the_scores_of_another(tmp_path):
    corpus = paper_corpus(a=8, b=8, c=8, d=8)
    worse, better = (Bench(1).run(corpus, Spy(refuses=name)) for name in ("b", ""))
    kaldi.write(tmp_path, worse, Protocol())
    found = cases.difference(
        kaldi.paired(better, Protocol(), kaldi.read_scores(tmp_path / "scores"))
    )
    assert (found["trials"], found["eer_difference"], found["false_reject_difference"]) == (
        48,
        -25,
        -25,
    )
    assert found["eer_interval"][0] < -25
    assert found["false_accept_interval"] == pytest.approx([-5.158, 5.158])  # of 36 that agree
    for text, words in (
        ("a b 1,5", "with a point"),
        ("a b 1\na b 2", "second"),
        ("a b 1", "other trials"),
    ):
        (tmp_path / "scores").write_text(text)
        with pytest.raises(VoxlatchError, match=words):
            kaldi.paired(better, Protocol(), kaldi.read_scores(tmp_path / "scores"))


def test_names_in_the_csv_are_never_formulas(tmp_path):
    Bench(1).run(paper_corpus(**{"=1+1": 6, "张": 6}), Spy()).write_csv(tmp_path / "trials.csv")
    rows = list(csv.DictReader((tmp_path / "trials.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["customer"], row["speaker"], row["score"]) for row in rows[:2]] == [
        ("'=1+1", "'=1+1", "0.5"),
        ("'=1+1", "张", "-0.5"),
    ]


def test_a_voxceleb_pair_list_is_run_and_its_speakers_are_not_its_videos(tmp_path):
    phrases = {
        name: {v: [Take(name, v, Path(name, v, "00001.wav"))] for v in (f"{name}x", f"{name}y")}
        for name in ("id1", "id2")
    }
    lines = [
        "1 id1/id1x/00001.wav id1/id1y/00001.wav",
        "0 id1/id1x/00001.wav id2/id2y/00001.wav",
        "1 id2/id2x/00001.wav id2/id2y/00001.wav",
    ]

    def run(*more):
        (tmp_path / "pairs").write_text("\n".join([*lines, *more]))
        corpus = Corpus(phrases, {})
        listed = kaldi.read_trials(tmp_path / "pairs", None, corpus, Protocol())
        return Bench(1).run(corpus, Spy(), listed)

    found = [(t.customer, t.take.speaker, t.genuine, t.accepted) for t in run().trials]
    assert found == [(a, b, a == b, a == b) for a, b in (["id1"] * 2, ("id1", "id2"), ["id2"] * 2)]
    for line, words in ((f"0{lines[0][1:]}", "contradicts"), ("2 a b", "Line 4 .* is not 1")):
        with pytest.raises(VoxlatchError, match=words):
            run(line)


def test_tries_on_the_day_of_enrolment_are_told_from_the_others():
    files = [f"2027-03-01_{n}.wav" for n in range(7)] + [f"2027-03-09_{n}.wav" for n in range(3)]
    speakers = {name: [Take("", name, Path(name, file)) for file in files] for name in "abcd"}
    result = Bench(1).run(Corpus({"": speakers}, {}), Spy(refuses="b"))
    days = by_day(result)
    assert [(d["genuine_trials"], d["false_reject"]) for d in days.values()] == [(8, 25), (12, 25)]
    said = conclusion(result, days)
    assert "accepted 0 of 60 tries by impostors: 0.0% (95% interval 0.0 to 6.0%)" in said
    assert "refused 5 of 20" in said and "On other days" in said and "too few" in said
    undated = Bench(1).run(paper_corpus(a=6, b=6), Spy())
    assert not by_day(undated) and "no dates" in conclusion(undated, {})
