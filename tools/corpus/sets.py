"""Which speakers, words and takes come from each repository, and where they go."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import soundfile

from .cutting import Sound, phrase, read, with_peak, word_in, write

Takes = dict[tuple[str, int], Path]  # one speaker's, by word and round
Call = dict[str, dict[str, Any]]  # the entries of its utterances, by their numbers

RATE, WIDE_RATE = 8000, 16_000
_ACTORS, _SENTENCES = range(1, 13), {"kids": "01", "dogs": "02"}
# Mood (neutral or calm), intensity and repetition.
_CALM_TAKES = [(1, 1, 1), (1, 1, 2), (2, 1, 1), (2, 1, 2), (2, 2, 1), (2, 2, 2)]
_CALLERS_NAME, _CALLERS_WORDS = "000", ("001", "004", "005")
_ROOMS = {
    "hallway": "Old Home Hallway Near",
    "porch": "Gas Station 1 Overhang",
    "stairs": "University Garage 3 Outdoor Stair Close",
}


def arabic(source: Path, out: Path) -> None:
    takes = _by_speaker(
        source, "dataset/*/*.wav", r"(?P<word>[^/]+)/(?P<who>\d+)_NO_(?P<round>\d+)"
    )
    said = "eight three seven", "open enter forward", "record options rotate"
    phrases = {text.replace(" ", "-"): text.split() for text in said}
    held_back = {"four", "five", "nine", "cancel", "receive", "next", "direction", "left", "stop"}
    _words_and_phrases(out, "arabic", _numbered(source, takes, 30), phrases, held_back)


def mandarin(source: Path, out: Path) -> None:
    takes = _by_speaker(source, "speech_data/*/*.wav", r"(?P<who>\d+)-(?P<word>\d+)-(?P<round>\d+)")
    takes.pop("15307130191", None)  # whose takes are copies of one another
    phrases = {
        "zhongguo-beijing-shanghai": ["04", "06", "08"],
        "speaker-signal-open": ["13", "14", "17"],
    }
    held_back = {"00", "01", "03", "15", "18", "19"}
    _words_and_phrases(out, "mandarin", _numbered(source, takes, 33), phrases, held_back)


def commands(source: Path, out: Path) -> None:
    naming = r"(?P<word>[a-z]+)/(?P<who>\w+)_nohash_(?P<round>\d+)"
    for who, takes in _by_speaker(source, "*/*/*_nohash_*.wav", naming).items():
        for (word, round_), path in takes.items():
            _write_word(out / f"words/commands/{word}/{who}/{round_ + 1:02}.flac", path)


def sentences(name: str, pattern: str, source: Path, out: Path) -> None:
    for path in _files(source, pattern):
        folder = out / "sentences" / name / path.parent.name
        folder.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / f"{path.stem}.flac", *soundfile.read(path, dtype="int16"))


def studio(source: Path, out: Path) -> None:
    for actor, (name, sentence) in product(_ACTORS, _SENTENCES.items()):
        folder = source / f"Audio_Speech_Actors_01-24/Actor_{actor:02}"
        stems = (
            f"03-01-{mood:02}-{intensity:02}-{sentence}-{repetition:02}-{actor:02}"
            for mood, intensity, repetition in _CALM_TAKES
        )
        takes = (with_peak(read(folder / f"{stem}.wav", WIDE_RATE), 0.25) for stem in stems)
        _write_takes(out / f"phrases/studio/{name}/s{actor:02}", takes, WIDE_RATE)


def noise(source: Path, out: Path) -> None:
    for name in "city", "coffee-shop", "rain", "wind":
        sound = read(source / f"data/resources/sounds/{name}.ogg", WIDE_RATE)[: 40 * WIDE_RATE]
        write(out / f"noise/{name}.flac", with_peak(sound, 0.5), WIDE_RATE)


def rooms(source: Path, out: Path) -> None:
    for name, title in _ROOMS.items():
        response = read(_files(source, f"**/{title}.wav")[0], WIDE_RATE)[:WIDE_RATE]
        write(out / f"rooms/{name}.flac", with_peak(response, 0.5), WIDE_RATE)


def english(source: Path, out: Path) -> None:
    """Its words are trimmed already."""
    speakers = _by_speaker(source, "recordings/*.wav", r"(?P<word>\d)_(?P<who>\w+)_(?P<round>\d+)")
    for number, takes in enumerate(_numbered(source, speakers, 6)):
        joined = (phrase(words, words, RATE) for words in _rounds(takes, [*"70291"], RATE))
        _write_takes(out / f"phrases/english/7-0-2-9-1/e{number:02}", joined, RATE)
        for digit in "0123456789":
            spread = (read(takes[digit, round_], RATE) for round_ in range(0, 48, 4))
            _write_takes(out / f"digits/english/{digit}/e{number:02}", spread, RATE)


def azerbaijani(source: Path, out: Path) -> None:
    """Those with five takes of a phrase. Some takes of a digit are missing, so the rest move up."""
    naming = r"(?P<word>\d)_(?P<who>\d+)_(?P<round>\d+)"
    for who, takes in _by_speaker(source, "data/*/*.wav", naming).items():
        for digits in "70281", "63549":
            said = ([takes[key] for key in sorted(takes) if key[0] == digit] for digit in digits)
            rounds = [[read(path, WIDE_RATE) for path in own] for own in zip(*said, strict=False)]
            joined = (
                phrase([word_in(r, WIDE_RATE) for r in own], own, WIDE_RATE) for own in rounds
            )
            if len(whole := [take for take in joined if take is not None]) >= 5:
                folder = out / "phrases/azerbaijani" / "-".join(digits) / f"z{int(who):02}"
                _write_takes(folder, whole, WIDE_RATE)


def calls(source: Path, out: Path) -> None:
    rows = [("file", "gender", "phone", "day")]
    for number, own in enumerate(_callers(source)):
        usable = [(call, take) for call in own if (take := _call_phrase(source, call)) is not None]
        for count, (call, take) in enumerate(usable, 1):
            file, about = f"operator-wildfire-voyager/c{number:03}/{count:02}.flac", _about(call)
            write(out / "phrases/calls" / file, take, RATE)
            rows.append((file, about["gender"], about["phonetype"], about["dateRecorded"][:10]))
    with (out / "calls.csv").open("w", encoding="utf-8", newline="") as table:
        csv.writer(table, lineterminator="\n").writerows(rows)


SOURCES: dict[str, Callable[[Path, Path], None]] = {
    "abdulkaderghandoura/arabic-speech-commands-dataset": arabic,
    "zhongyuchen/DSPSpeech-20": mandarin,
    "KhanhAn22/speech_command": commands,
    "manashmandal/DeadSimpleSpeechRecognizer": commands,
    "cmusphinx/an4": partial(sentences, "an4", "wav/*/*/*.wav"),
    "jimbozhang/speechocean762": partial(sentences, "speechocean", "WAVE/*/*.WAV"),
    "ZenvilleErasmus/RAVDESS-emotions-speech-audio-only": studio,
    "rafaelmardojai/blanket": noise,
    "itsmusician/IR-Library": rooms,
    "Natavan-A/AudioMNIST_AZ": azerbaijani,
    "Jakobovski/free-spoken-digit-dataset": english,
    "wake-up-word/wuw-corpus-ii": calls,
}


def _files(source: Path, pattern: str) -> list[Path]:
    if found := sorted(source.glob(pattern)):
        return found
    raise SystemExit(f"{source} has no {pattern}: check out the whole repository.")


def _by_speaker(source: Path, pattern: str, naming: str) -> dict[str, Takes]:
    speakers: dict[str, Takes] = defaultdict(dict)
    for path in _files(source, pattern):
        if named := re.search(naming + r"\.wav$", path.as_posix()):
            speakers[named["who"]][named["word"], int(named["round"])] = path
    return speakers


def _numbered(source: Path, speakers: dict[str, Takes], expected: int) -> list[Takes]:
    """An id is a place in this list, so one speaker more or fewer would change who is held back."""
    if len(speakers) != expected:
        raise SystemExit(f"{source} gives {len(speakers)} speakers, and the ids need {expected}.")
    return [speakers[who] for who in sorted(speakers)]


def _words_and_phrases(
    out: Path,
    name: str,
    speakers: list[Takes],
    phrases: dict[str, list[str]],
    held_back_words: Collection[str],
) -> None:
    rounds = sorted({round_ for takes in speakers for _, round_ in takes})
    spread = [rounds[third * (len(rounds) - 1) // 3] for third in range(4)]
    for number, takes in enumerate(speakers):
        if number % 3 == 2:  # held back
            continue
        who = f"{name[0]}{number:02}"
        for (word, round_), path in takes.items():
            if round_ in spread and word not in held_back_words:
                folder = out / "words" / name / word.replace(" ", "-") / who
                _write_word(folder / f"{spread.index(round_) + 1:02}.flac", path)
        for title, words in phrases.items():
            joined = (
                phrase([word_in(each, WIDE_RATE) for each in recordings], recordings, WIDE_RATE)
                for recordings in _rounds(takes, words, WIDE_RATE)
            )
            _write_takes(out / "phrases" / name / title / who, joined, WIDE_RATE)


def _rounds(takes: Takes, words: list[str], rate: int) -> Iterable[list[Sound]]:
    """The words from each round that has them all, and has no copy of an earlier recording."""
    used: set[bytes] = set()
    for round_ in sorted({round_ for _, round_ in takes}):
        if all((word, round_) in takes for word in words):
            recordings = [read(takes[word, round_], rate) for word in words]
            if used.isdisjoint(contents := [recording.tobytes() for recording in recordings]):
                used.update(contents)
                yield recordings


def _write_word(path: Path, recording: Path) -> None:
    if (word := word_in(read(recording, WIDE_RATE), WIDE_RATE)) is not None:
        write(path, word, WIDE_RATE)


def _write_takes(folder: Path, takes: Iterable[Sound | None], rate: int) -> None:
    for number, take in enumerate((take for take in takes if take is not None), 1):
        write(folder / f"{number:02}.flac", take, rate)


def _callers(source: Path) -> list[list[Call]]:
    """Each one's calls, oldest first. With no ids given, a caller is a full name of one gender."""
    sessions: dict[str, Call] = defaultdict(dict)
    for entry in json.loads((source / "data.json").read_bytes())["entries"]:
        sessions[entry["sessionNumber"]][entry["utteranceNumber"]] = entry
    by_name = defaultdict(list)
    for call in sessions.values():
        without_noises = re.sub(r"\[.*?]|{.*?}", " ", _about(call).get("transcription") or "")
        name = tuple(re.findall("[a-z]+", without_noises.lower()))
        if len(name) > 1 and all(call.get(word, {}).get("endTime") for word in _CALLERS_WORDS):
            by_name[name].append(call)
    return [
        sorted(own, key=lambda call: _about(call)["dateRecorded"])
        for own in by_name.values()
        if len({_about(call)["gender"] for call in own}) == 1
    ]


def _about(call: Call) -> dict[str, Any]:
    return call.get(_CALLERS_NAME, {})


def _call_phrase(source: Path, call: Call) -> Sound | None:
    """Each word is sought within 0.1 s of where the source marks it."""
    recordings, words = [], []
    for entry in (call[word] for word in _CALLERS_WORDS):
        recordings.append(read(source / entry["filePath"], RATE))
        start, end = max(entry["startTime"] - 0.1, 0), entry["endTime"] + 0.1
        words.append(word_in(recordings[-1][int(start * RATE) : int(end * RATE)], RATE))
    return phrase(words, recordings, RATE)
