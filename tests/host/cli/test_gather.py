import json
import os
from datetime import date
from unittest import mock

import pytest

from voxlatch import evaluation
from voxlatch.enrolling import gathering
from voxlatch.evaluation import Bench


def test_volunteers_are_recorded_over_days_evaluated_and_erased(
    front, host, speech, tmp_path, monkeypatch
):
    folder, names = tmp_path / "gathered", ("../Zoë", "=Second")
    options = "--port", "front", "--json"
    declined = host("gather", folder, "Third", "--phrase", "Kids, talking", *options, typed="n\n")
    assert declined.is_error("Nothing was changed") and not folder.exists()
    for day, numbers in ((1, slice(3)), (9, slice(3, 4))):
        monkeypatch.setattr(gathering, "date", mock.Mock(today=lambda d=day: date(2027, 3, d)))
        for name, own in zip(names, sorted(speech.glob("phrases/studio/kids/*")), strict=False):
            said = sorted(own.iterdir())[numbers]
            front.sim.do(*(f"say {take}" for take in said))
            first = ["--phrase", "Kids, talking"] * (day == 1)
            more = "--takes", len(said), *first, *options
            (record,) = host("gather", folder, name, *more, typed="y\n" * (day == 1)).records
    assert (record["takes"], record["days"]) == (4, 2) and not front.site.customers.all()
    consent = json.loads((folder / "_consent" / f"{record['speaker']}.json").read_text())
    assert (consent["name"], consent["statement"]) == (names[1], gathering.STATEMENT)
    assert os.name == "nt" or not any(path.stat().st_mode & 0o077 for path in folder.rglob("*.*"))

    monkeypatch.setattr(evaluation, "Bench", lambda: Bench(workers=1))
    outcome = host("evaluate", folder, "--takes", 2, "--json")
    (figures,) = outcome.records
    assert [own["genuine_trials"] for own in figures["by_day"].values()] == [2, 2]
    assert (figures["skipped_files"], figures["eer"]) == (0, 0) and "Second" not in outcome.out

    assert host("gather", folder, "=second", "--erase", "--yes", "--json").records[0]["erased"] == 4
    assert not [*folder.rglob(f"{record['speaker']}*")] and len([*folder.rglob("*.wav")]) == 4


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "--phrase"),
        (["--phrase", "../.."], "letters"),
        (["Somebody", "--phrase", "a b"], "--port"),
        (["Somebody", "--erase"], "Nobody called"),
    ],
)
def test_what_cannot_work_is_refused(host, tmp_path, arguments, words):
    assert host("gather", tmp_path / "gathered", *arguments).is_error(words)
