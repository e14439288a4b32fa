"""Measure what enrolling at a desk costs at the door, and write it where the console reads it.

    python -m tools.other_microphone SPEECH

SPEECH is the folder of the reference recordings. Nobody in them was recorded through two
microphones, so `studio` is given simulated ones: each speaker's has its own random response.
The laptop is in a simulated office, the headsets are in no room, and Bluetooth is cut to 8 kHz.
Every try is through the studio's own microphone, in one of the set's rooms.
"""

import json
import sys
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from voxlatch.audio import Samples, bands
from voxlatch.evaluation import Bench, Condition, Pipeline, Protocol, Result, read_corpus
from voxlatch.evaluation.channels import to_samples
from voxlatch.evaluation.conditions import reverberate
from voxlatch.evaluation.corpus import Take
from voxlatch.serve import console
from voxlatch.serve.console.desk import COST_FILE

DIRECT_DB = 6  # over the echoes, at the door and at a laptop
OFFICE_S = 0.4  # its reverberation time
LOWEST_HZ = (80, 300)  # the range of a microphone's corner
RIPPLE_DB = 3  # the deviation of its response, at each octave


@dataclass(frozen=True)
class OtherMicrophone(Condition):
    office: bool = False

    def hear(self, take: Take) -> Samples:
        pcm, rate = bands.to_pcm(super().hear(take))
        random, sound = np.random.default_rng(zlib.crc32(take.speaker.encode())), pcm.astype(float)
        hertz = np.fft.rfftfreq(2 * len(sound), 1 / rate).clip(1)
        ripple = np.interp(np.log2(hertz / 125), range(7), random.normal(0, RIPPLE_DB, 7))
        gains = 10 ** (ripple / 20) / np.sqrt(1 + (random.uniform(*LOWEST_HZ) / hertz) ** 4)
        sound = np.fft.irfft(np.fft.rfft(sound, 2 * len(sound)) * gains)[: len(sound)]
        if self.office:
            seconds = np.arange(round(OFFICE_S * rate)) / rate
            echoes = 0.02 * random.standard_normal(len(seconds)) * 1000 ** (-seconds / OFFICE_S)
            sound = reverberate(sound, np.r_[1, echoes], DIRECT_DB, rate)
        return bands.from_pcm(to_samples(sound), rate)


def measure(speech: Path) -> dict:
    corpus, system = read_corpus(speech / "phrases/studio"), Pipeline.shipped("default")
    runs: dict[str, list[Result]] = {}
    with Bench(workers=1) as bench:
        for room in sorted((speech / "rooms").iterdir()):
            door = Condition(rooms=(room,), direct_db=DIRECT_DB)
            places = {
                "At the door": door,
                "There, by another microphone": OtherMicrophone(**vars(door)),
                "At a laptop": OtherMicrophone(office=True),
                "By wired headset": OtherMicrophone(),
                "By Bluetooth headset": OtherMicrophone(narrowband=True),
            }
            for place, enrol in places.items():
                result = bench.run(corpus, system, Protocol(rotate=True), enrol, door)
                runs.setdefault(place, []).append(result)
    pooled = {
        place: replace(each[0], trials=[trial for run in each for trial in run.trials]).rates
        for place, each in runs.items()
    }
    return {
        "speakers": len({name for speakers in corpus.phrases.values() for name in speakers}),
        "places": {
            place: {key: round(rate, 2) for key, rate in vars(rates).items()}
            for place, rates in pooled.items()
        },
    }


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    text = json.dumps(measure(Path(sys.argv[1])), indent=2)
    Path(console.__file__).with_name(COST_FILE).write_text(text + "\n")
    print(text)
