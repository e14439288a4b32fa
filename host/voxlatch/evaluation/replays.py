"""Customers' takes played back at the door: does the voice pass, and does the guard know them?"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np
from scipy import signal

from voxlatch_unit import BLOCK, RATE
from voxlatch_unit.storage.fingerprints import PASSED

from .. import audio
from ..audio import Samples
from ..speech import replay
from ..speech.phrase import Floats
from .bench import Bench
from .channels import CHANNELS, to_samples
from .conditions import Condition, add_noise, recording, reverberate
from .networks import transcode
from .result import Result, Table
from .systems import System

MOST_TAKES = 100
_DIRECT = 20  # samples after an impulse response's peak
_CODECS = (("mp3", "libmp3lame", 16000), ("ogg", "libopus", 12000), ("adts", "aac", 16000))

Change = Callable[[Floats], Floats]


class Scenes:
    """What may happen to a take. Each use draws its own room, noise, phone or speed."""

    def __init__(self, condition: Condition, seed: int = 0) -> None:
        """Of the condition, only its rooms and noises count. It may have neither."""
        self._random = np.random.default_rng(seed)
        self._rooms = [recording(path) for path in condition.rooms]
        self._noises = [recording(path) for path in condition.noises]

    def door(self, sound: Floats, direct_db: float = 6) -> Floats:
        """A room with that ratio of direct to reverberant sound, and noise at 20 dB."""
        if self._rooms:
            response = self._rooms[self._random.integers(len(self._rooms))]
            direct, echo = np.split(response, [np.abs(response).argmax() + _DIRECT])
            gain = np.linalg.norm(direct) / (np.linalg.norm(echo) or 1) * 10 ** (-direct_db / 20)
            sound = reverberate(sound, np.concatenate([direct, gain * echo]))[: len(sound)]
        return add_noise(sound, self._noise(len(sound)), 20) if self._noises else sound

    def _noise(self, length: int) -> Floats:
        """At any speed, either way: the files are short, and a stretch used twice is a replay."""
        noise = self._noises[self._random.integers(len(self._noises))]
        taken = round(length * self._random.uniform(0.7, 1.4))
        noise = np.resize(noise, max(len(noise), taken + 1))
        stretch = noise[self._random.integers(len(noise) - taken) :][:taken]
        return signal.resample(stretch[:: self._random.choice([1, -1])], length)

    def phone(self, sound: Floats) -> Floats:
        """Played at the door by a small loudspeaker: no bass, a resonance and soft clipping."""
        random = self._random
        bass = signal.butter(random.choice([2, 4]), random.uniform(400, 800), "high", fs=RATE)
        thin = signal.lfilter(*bass, sound[random.integers(BLOCK) :])
        resonance = signal.iirpeak(random.uniform(800, 3000), 2, fs=RATE)
        thin += random.uniform(0.5, 2) * signal.lfilter(*resonance, thin)
        peak = np.abs(thin).max()
        return self.door(peak * np.tanh(1.5 * thin / peak))

    def trim(self, sound: Floats) -> Floats:
        """Up to 0.1 s of the speech is cut from each end, and other silence put in its place."""
        loud = np.flatnonzero(np.abs(sound) > np.abs(sound).max() / 20)
        early, late, wait = self._random.integers([RATE // 10, RATE // 10, RATE])
        kept = sound[loud[0] + early : loud[-1] - late]
        return np.pad(kept if len(kept) else sound, (RATE // 4 + wait, RATE // 2))

    def encode(self, sound: Floats) -> Floats:
        """Through MP3, Opus or AAC at 12 to 16 kbit/s, GSM or G.711."""
        choice = self._random.integers(len(_CODECS) + 2)
        if choice >= len(_CODECS):
            return CHANNELS[("gsm", "g711")[choice - len(_CODECS)]](sound)
        return transcode(to_samples(sound), *_CODECS[choice]).astype(float)

    def hasten(self, sound: Floats) -> Floats:
        """Up to 5% fast or slow, as a tape would be."""
        return signal.resample_poly(sound, 1000, self._random.integers(950, 1051))

    def stretch(self, sound: Floats) -> Floats:
        """Up to 5% fast or slow at the same pitch, as a phone's player would do it."""
        graph = av.filter.Graph()
        graph.link_nodes(
            graph.add_abuffer(format="s16", sample_rate=RATE, layout="mono"),
            graph.add("atempo", str(self._random.uniform(0.95, 1.05))),
            graph.add("abuffersink"),
        ).configure()
        graph.push(_frame(sound))
        graph.push(None)
        pieces = []
        try:
            while True:
                pieces.append(graph.pull().to_ndarray()[0])
        except av.EOFError:
            return np.concatenate(pieces).astype(float)

    def replays(self) -> dict[str, tuple[Change, Change]]:
        """How the unit heard the person, and how it hears the recording."""
        quiet, door, phone = np.asarray, self.door, self.phone
        scenes: dict[str, tuple[Change, Change]] = {
            "exact": (quiet, quiet),
            "re-encoded": (quiet, self.encode),
            "by phone": (quiet, phone),
            "by phone, trimmed": (quiet, lambda sound: phone(self.trim(sound))),
            "by phone, fast or slow": (quiet, lambda sound: phone(self.hasten(sound))),
            "by phone, fast or slow at its own pitch": (quiet, lambda s: phone(self.stretch(s))),
        }
        if self._rooms:
            scenes["by phone, first heard at a door"] = door, phone
            scenes["by phone, filmed from afar"] = door, lambda sound: phone(door(sound, 0))
        return scenes


def _frame(sound: Floats) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(to_samples(sound)[None], "s16", "mono")
    frame.sample_rate, frame.pts = RATE, 0
    return frame


def through(change: Change, take: Samples) -> Samples:
    return to_samples(change(take.astype(float)))


def caught(
    system: System, reference: Any, take: Samples, first: Change, second: Change
) -> tuple[bool, bool]:
    """Whether the voice alone would pass the recording, and whether the guard knows it."""
    played = through(second, take)
    peaks = replay.peaks_of(played)
    peaks.index()
    known = peaks.copy_of(replay.peaks_of(through(first, take)).fingerprint(PASSED))
    return system.score(reference, [system.analyse(played)])[0].accepted, known


def measure(
    bench: Bench, system: System, result: Result, enrol: Condition, test: Condition
) -> list[dict[str, Any]]:
    """A record a scene, over some of the genuine takes that the run accepted."""
    passed = [trial for trial in result.trials if trial.genuine and trial.accepted]
    jobs = [
        (seed, bench.reference(system, trial.claim, enrol), trial.take.path)
        for seed, trial in enumerate(passed[:: 1 + (len(passed) - 1) // MOST_TAKES or 1])
        if trial.claim
    ]
    outcomes = bench.map(partial(_replay, system, test), jobs)
    records = []
    for scene in outcomes[0] if outcomes else ():
        passes, known = np.transpose([each[scene] for each in outcomes])
        shares = {"voice_passes": passes, "known": known, "admitted": passes & ~known}
        percents = {key: round(100 * float(share.mean()), 3) for key, share in shares.items()}
        records.append({"scene": scene, "tries": len(outcomes), **percents})
    return records


def _replay(system: System, place: Condition, job: tuple[int, Any, Path]) -> dict[str, Any]:
    seed, reference, path = job
    take, scenes = audio.read(path), Scenes(place, seed).replays()
    return {name: caught(system, reference, take, *changes) for name, changes in scenes.items()}


def table(records: list[dict[str, Any]]) -> Table:
    header = [
        "The recording",
        "Tries",
        "The voice passes, %",
        "Known as a replay, %",
        "Admitted, %",
    ]
    note = "The unit has heard each take once. One that it has never heard is not known."
    return Table("Replays", header, [list(record.values()) for record in records], note)
