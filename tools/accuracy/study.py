"""The reference sets, and the models that may fairly be measured on each."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from voxlatch import audio
from voxlatch.evaluation import Bench, Condition, Corpus, Pipeline, read_corpus
from voxlatch.evaluation.bench import Fold
from voxlatch.speech import model_file
from voxlatch.speech.cepstrum import training

from ..train_default.training import CHECKPOINTS, FOLDS, Recipe, Trainer

SETS = ("arabic", "mandarin", "english", "calls")
TRAINING_SETS = SETS[:2]  # which train the 1980 method, and calibrate the default


class Study:
    def __init__(self, speech: Path, bench: Bench, checkpoints: Path = CHECKPOINTS) -> None:
        self.speech, self.bench, self.checkpoints = speech, bench, checkpoints
        self.sets = {name: read_corpus(speech / "phrases" / name) for name in SETS}
        self.studio = read_corpus(speech / "phrases" / "studio")
        self.street = Condition(noises=(speech / "noise" / "city.flac",), snr_db=15)
        self.any_noise = Condition(noises=tuple(sorted(speech.glob("noise/*.flac"))), snr_db=15)
        self.room = Condition(rooms=tuple(sorted(speech.glob("rooms/*.flac"))), direct_db=6)
        self.one_room = replace(self.room, rooms=self.room.rooms[:1])
        self._models: dict[tuple[str, int], bytes] = {}

    def folds(self, method: str, name: str, **options: Any) -> list[Fold]:
        """The shipped model for a set that it never heard; otherwise one trained for each fold."""
        speakers = speakers_of(self.sets[name])
        if name not in TRAINING_SETS:
            return [(Pipeline(method, model_file(method), **options), speakers)]
        return [
            (Pipeline(method, self.model(method, fold), **options), speakers[fold::FOLDS])
            for fold in range(FOLDS)
        ]

    def model(self, method: str, fold: int) -> bytes:
        if (method, fold) not in self._models:
            self._models[method, fold] = TRAINERS[method](self, other_folds(fold))
        return self._models[method, fold]


def other_folds(fold: int) -> tuple[int, ...]:
    return tuple(other for other in range(FOLDS) if other != fold)


def speakers_of(corpus: Corpus) -> list[str]:
    return sorted(set(chain(*corpus.phrases.values())))


def _train_cepstrum(study: Study, folds: tuple[int, ...]) -> bytes:
    phrases = []
    for corpus in map(study.sets.__getitem__, TRAINING_SETS):
        heard = {name for fold in folds for name in speakers_of(corpus)[fold::FOLDS]}
        phrases += [
            [[audio.read(t.path) for t in own] for name, own in phrase.items() if name in heard]
            for phrase in corpus.phrases.values()
        ]
    return training.train(phrases)


# How to make each method's model from some folds of the training sets' speakers.
TRAINERS: dict[str, Callable[[Study, tuple[int, ...]], bytes]] = {
    "cepstrum": _train_cepstrum,
    "default": lambda study, folds: Trainer(study.speech, study.checkpoints, Recipe()).model(folds),
}
