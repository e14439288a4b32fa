"""Real speakers' digits, to enrol with and to answer prompts with."""

from functools import cache

import soundfile

from voxlatch import audio
from voxlatch.audio.words import joined, trimmed
from voxlatch.enrolling.recording_digits import ROUNDS
from voxlatch.speech import enrol
from voxlatch.speech.digits import DIGITS, DigitEnroller, Said
from voxlatch_unit import RATE


def files(speech, speaker, digit):
    return sorted(sorted((speech / "digits/english" / digit).iterdir())[speaker].iterdir())


@cache
def enrolment(speech, speaker=0):
    return [Said(d, audio.read(path)) for d in DIGITS for path in files(speech, speaker, d)[:5]]


@cache
def digit_file(speech, speaker=0):
    return DigitEnroller().digit_file(enrolment(speech, speaker)).data


def phrases(speech, speaker=0):
    """The first twelve are joined from the takes of the digits."""
    return sorted(sorted((speech / "phrases/english/7-0-2-9-1").iterdir())[speaker].iterdir())[12:]


def phrase(speech, speaker=0, take=6):
    return audio.read(phrases(speech, speaker)[take])


@cache
def reference(speech, speaker=0):
    return enrol("default", [phrase(speech, speaker, take) for take in range(5)], {}).reference


def answer(speech, digits, speaker=0, take=6, pause=0.15, after=None):
    words = [] if after is None else [trimmed(after)]
    words += [audio.read(files(speech, speaker, digit)[take]) for digit in digits]
    return joined(words, [pause] * (len(words) - 1))


def rounds(speech, folder):
    """A file for each round of a guided enrolment."""
    for number, digits in enumerate(ROUNDS):
        said = answer(speech, digits, take=number // 2, pause=0.2)
        soundfile.write(folder / f"{digits}.wav", said, RATE)
    return [folder / f"{digits}.wav" for digits in ROUNDS]


def folder_of(speech, folder, speaker=0, takes=slice(5)):
    """As a user would lay them out."""
    for digit in DIGITS:
        (folder / digit).mkdir(parents=True)
        for path in files(speech, speaker, digit)[takes]:
            (folder / digit / path.name).write_bytes(path.read_bytes())
    return folder
