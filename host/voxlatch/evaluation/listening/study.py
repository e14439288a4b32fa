"""A test's file: its design on the first line, then a line of JSON for each thing that happens."""

import hashlib
import json
import os
import secrets
import threading
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from ... import audio
from ...audio import Samples
from ...errors import VoxlatchError
from .. import channels, pitch, read_corpus
from .design import Pair, Trial, make_pairs, trials_for

_FORMAT = "voxlatch listening 1"
_SPEECH_RMS = 1600  # 26 dB under full scale, as is usual in listening tests


def begin(folder: Path, path: Path, trials: int, seed: int | None = None) -> dict[str, str]:
    """Design a test into a new file. Gives the files that were left out, each with the reason."""
    corpus, seed = read_corpus(folder), secrets.randbits(32) if seed is None else seed
    pairs = make_pairs(folder, corpus, trials, seed)
    digests = {take: _digest(folder / take) for p in pairs for take in (*p.reference, p.test)}
    design = {"format": _FORMAT, "seed": seed, "pairs": list(map(asdict, pairs)), "takes": digests}
    with path.open("x", encoding="utf-8") as file:
        file.write(json.dumps(design))
    return corpus.skipped


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16] if path.is_file() else ""


class Study:
    """Listeners are numbered from 1, and their trials from 0."""

    def __init__(self, folder: Path, path: Path) -> None:
        self._folder, self._path = folder, path
        self._writing = threading.Lock()
        self.answers: dict[int, list[bool]] = {}  # by listener: whether they heard one speaker
        try:
            first, *lines = path.read_text(encoding="utf-8-sig").splitlines()
            design = json.loads(first)
            if design["format"] != _FORMAT:
                raise ValueError
            self._seed, self._takes = design["seed"], design["takes"]
            self.pairs = [
                Pair(tuple(p["reference"]), p["test"], p["same"]) for p in design["pairs"]
            ]
            for line in lines:
                if line.rstrip().endswith("}"):  # or a crash cut it short, and it was asked again
                    self._take(json.loads(line))
        except (ValueError, KeyError, TypeError):
            raise VoxlatchError(
                f"{path} is not a listening test, or is damaged: name another with --answers."
            ) from None
        for take, digest in self._takes.items():
            if _digest(folder / take) != digest:
                raise VoxlatchError(
                    f"{folder / take} is missing or has changed since {path} was begun: "
                    "put it back, or begin another test with --answers."
                )

    def _take(self, line: dict[str, Any]) -> None:
        answers = self.answers.setdefault(line["listener"], [])
        if "said_same" in line:
            if line["trial"] != len(answers) or len(answers) == len(self.pairs):
                raise ValueError
            answers.append(line["said_same"])

    def _store(self, line: dict[str, Any]) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps(line))  # the newline first, in case the last was cut short
            file.flush()
            os.fsync(file.fileno())
        self._take(line)

    def add_listener(self) -> int:
        with self._writing:
            listener = max(self.answers, default=0) + 1
            self._store({"listener": listener})
        return listener

    def answer(self, listener: int, number: int, said_same: bool) -> None:
        """Only the first answer to a trial counts, whatever other tabs send."""
        with self._writing:
            if number == len(self.answers[listener]) < len(self.pairs):
                trial = self.trials(listener)[number]
                facts = asdict(trial) | {"same": self.pairs[trial.pair].same}
                self._store(
                    {"listener": listener, "trial": number, **facts, "said_same": said_same}
                )

    def trials(self, listener: int) -> list[Trial]:
        return trials_for(listener, len(self.pairs), self._seed)

    def reference(self, trial: Trial) -> list[Samples]:
        takes = self.pairs[trial.pair].reference
        return [self.sound(take, trial.reference_channel) for take in takes]

    def test(self, trial: Trial) -> Samples:
        return self.sound(self.pairs[trial.pair].test, trial.test_channel)

    def bystanders(self, pair: Pair) -> list[list[str]]:
        """The test's takes of the same phrase by people who are not in the pair, a list each."""
        folders = [PurePosixPath(take).parent for take in (pair.reference[0], pair.test)]
        others = defaultdict(list)
        for take in self._takes:
            folder = PurePosixPath(take).parent
            if folder.parent == folders[0].parent and folder not in folders:
                others[folder].append(take)
        return list(others.values())

    def sound(self, take: str, channel: str) -> Samples:
        """All at one level, which would otherwise be a clue to the speaker."""
        sound = audio.read(self._folder / take).astype(float)
        sound = channels.CHANNELS[channel](sound - sound.mean())
        gain = pitch.gain_db(sound)
        rms = np.sqrt(np.mean(10 ** (gain[pitch.speech_span(gain)] / 10)))
        return channels.to_samples(sound * _SPEECH_RMS / max(rms, 1))
