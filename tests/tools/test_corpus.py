"""Synthetic sources. A file that must never be opened is empty, so that reading it would fail."""

import json

import numpy as np
import pytest
import soundfile

import tools.corpus
from tools.corpus import sets
from tools.corpus.__main__ import main


def record(path, seed, seconds=0.3, rate=16000, **how):
    """A second of faint noise, with a burst of that length in it."""
    sound = np.random.default_rng(seed).normal(0, 0.001, rate)
    sound[rate // 5 : rate // 5 + round(seconds * rate)] *= 100
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, sound, rate, **how)


def written(out):
    """The length of each file, in hundredths of a second."""
    return {
        path.relative_to(out).as_posix(): round(100 * soundfile.info(path).duration)
        for path in out.rglob("*.flac")
    }


def test_held_back_speakers_and_words_are_not_opened_and_ids_cannot_shift(tmp_path):
    for who in range(30):
        for word in "eight", "three", "seven", "four":
            path = tmp_path / f"dataset/{word}/{who + 1:08}_NO_01.wav"
            record(path, [who, *word.encode()], 0.3 if who in (0, 28) else 0)
            if who % 3 == 2 or word == "four":
                path.write_bytes(b"")
    sets.arabic(tmp_path, tmp_path / "out")
    expected = {}
    for who in "a00", "a28":
        expected[f"phrases/arabic/eight-three-seven/{who}/01.flac"] = 40 + 3 * 36 + 40
        expected |= {f"words/arabic/{w}/{who}/01.flac": 36 for w in ("eight", "three", "seven")}
    assert written(tmp_path / "out") == expected
    for path in tmp_path.glob("dataset/*/00000001_*"):
        path.unlink()
    with pytest.raises(SystemExit, match="29 speakers"):
        sets.arabic(tmp_path, tmp_path / "out")


def test_calls_are_grouped_by_full_name_and_numbered_by_date(tmp_path):
    entries, raw = [], {"rate": 8000, "format": "RAW", "subtype": "ULAW"}
    for call, name in enumerate(["{smack} Ada King", "Ada", "Bo Li", "ada [noise] king"]):
        about = {"sessionNumber": call, "gender": "female", "phonetype": "cellphone"}
        about |= {"dateRecorded": f"2002-01-0{9 - call}T10:00", "transcription": name}
        for word in "000", "001", "004", "005":
            record(tmp_path / f"{call}_{word}.ulaw", [call, int(word)], **raw)
            place = {"filePath": f"{call}_{word}.ulaw", "startTime": 0.2, "endTime": 0.5}
            entries.append(about | place | {"utteranceNumber": word})
    (tmp_path / "data.json").write_text(json.dumps({"entries": entries}))
    sets.calls(tmp_path, tmp_path)
    assert (tmp_path / "calls.csv").read_text().splitlines()[1:] == [
        f"operator-wildfire-voyager/{take}.flac,female,cellphone,2002-01-0{day}"
        for take, day in [("c000/01", 6), ("c000/02", 9), ("c001/01", 7)]
    ]
    assert list(written(tmp_path / "phrases").values()) == [188] * 3


def test_a_sentence_is_unchanged(tmp_path):
    record(original := tmp_path / "WAVE/SPEAKER0001/01.WAV", 0)
    sets.SOURCES["jimbozhang/speechocean762"](tmp_path, tmp_path)
    copy, rate = soundfile.read(tmp_path / "sentences/speechocean/SPEAKER0001/01.flac")
    assert rate == 16000 and np.array_equal(copy, soundfile.read(original)[0])


def test_every_source_is_credited_and_one_that_is_missing_or_partial_is_named(tmp_path):
    arguments = [str(tmp_path), str(tmp_path / "out")]
    for name in sets.SOURCES:
        assert name in tools.corpus.__doc__
        with pytest.raises(SystemExit, match=f"lacks {name}"):
            main(arguments)
        (tmp_path / name / "docs").mkdir(parents=True)
    with pytest.raises(SystemExit, match="arabic-speech-commands-dataset has no dataset/"):
        main(arguments)
    with pytest.raises(SystemExit, match="not empty"):
        main([str(tmp_path)] * 2)
