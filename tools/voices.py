"""Synthesise the shipped prompts and the demo's recordings.

    pip install -e ".[voices]"
    python -m tools.voices [PROMPT... | digits]

With names, it makes only those prompts, or the demo's digits. Piper draws its own random
numbers, so every run gives slightly different files.
"""

import sys
from pathlib import Path

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from piper import PiperVoice, SynthesisConfig
from scipy import signal

from voxlatch.audio.prompts import tidy
from voxlatch_unit import RATE

PACKAGE = Path(__file__).parent.parent / "host" / "voxlatch"

DIGITS = ("Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")

# The words, and the blocks of a unit's flash that they may take.
WORDS: dict[str, tuple[str, float]] = {
    "enter-code": ("Enter your code, then hash.", 4),
    "speak": ("Say your phrase.", 3),
    "again": ("Please try again.", 3),
    "accepted": ("Accepted. Thank you.", 3),
    "refused": ("Sorry, not accepted.", 3),
    "wait": ("Please try later.", 2),
    "hold": ("Please hold.", 2),
    "phrase-then": ("Phrase then", 1.5),
    "repeat": ("Please say these digits.", 3),
    **{f"digit-{digit}": (word + ".", 1) for digit, word in enumerate(DIGITS)},
}
BLOCK_BYTES = 4090  # littlefs keeps a few of each for itself
ENDING_IN_A_BEEP = ("speak", "again")

PHRASE = "Seven yellow lanterns in the morning."
PACES = (1.0, 0.95, 1.06, 0.98, 1.03, 1.01, 0.97)

# Neither a telephone line nor a small speaker carries bass, which would only use up headroom.
WITHOUT_BASS = signal.butter(2, 200, "highpass", fs=RATE, output="sos")


def load_voice(name: str) -> PiperVoice:
    model = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    return PiperVoice.load(
        hf_hub_download("rhasspy/piper-voices", model),
        hf_hub_download("rhasspy/piper-voices", model + ".json"),
    )


def speak(voice: PiperVoice, text: str, pace: float = 1.0) -> NDArray[np.int16]:
    noise = 0.4 if " " in text else 0.15  # a word by itself comes out too differently each time
    style = SynthesisConfig(
        length_scale=pace,
        noise_scale=None if " " in text else noise,
        noise_w_scale=noise,
        volume=0.5,
    )
    sound = np.concatenate([part.audio_int16_array for part in voice.synthesize(text, style)])
    sound = signal.resample_poly(sound.astype(float), RATE, voice.config.sample_rate)
    return tidy(signal.sosfilt(WITHOUT_BASS, sound).astype(np.int16))


def beep() -> NDArray[np.int16]:
    """120 ms at 1 kHz, which is neither a DTMF nor a call-progress frequency."""
    time = np.arange(RATE * 120 // 1000) / RATE
    envelope = signal.windows.tukey(len(time), 0.15)
    return (5800 * envelope * np.sin(2 * np.pi * 1000 * time)).astype(np.int16)


def prompt(voice: PiperVoice, name: str) -> NDArray[np.int16]:
    """At the slowest pace that fits."""
    text, blocks = WORDS[name]
    for pace in np.linspace(1, 0.7, 16):
        sound = speak(voice, text, float(pace))
        if name in ENDING_IN_A_BEEP:
            sound = np.concatenate([sound, np.zeros(RATE // 10, np.int16), beep()])
        if len(sound) <= blocks * BLOCK_BYTES:
            return sound
    raise SystemExit(f"'{text}' does not fit {blocks} blocks: run this again, or shorten it.")


def write_prompts(voice: PiperVoice, names: list[str]) -> None:
    for name in names:
        sound = beep() if name == "beep" else prompt(voice, name)
        soundfile.write(PACKAGE / "audio" / "prompts" / f"{name}.wav", sound, RATE, subtype="ULAW")


def write_takes(
    voice: PiperVoice, stem: str, paces: tuple[float, ...], text: str = PHRASE, margin: float = 0.4
) -> None:
    """Takes differ in pace and level, and lie in room tone about 45 dB below the speech."""
    random = np.random.default_rng(len(paces))
    for number, pace in enumerate(paces, 1):
        sound = np.pad(speak(voice, text, pace) * random.uniform(0.5, 0.9), round(RATE * margin))
        sound += signal.lfilter([1], [1, -0.7], random.normal(0, 12, len(sound)))
        path = PACKAGE / "demo_voices" / f"{stem}{number}.flac"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, sound.astype(np.int16), RATE)


def main() -> None:
    john, ljspeech, names = load_voice("john"), load_voice("ljspeech"), sys.argv[1:]
    write_prompts(ljspeech, [name for name in names or [*WORDS, "beep"] if name != "digits"])
    if not names:
        write_takes(john, "customer-", PACES)
        write_takes(ljspeech, "impostor-", PACES[:1])
    if not names or "digits" in names:
        for digit, word in enumerate(DIGITS):
            write_takes(john, f"customer-digits/{digit}/", PACES[:5], word + ".", 0.02)
            write_takes(ljspeech, f"impostor-digits/{digit}/", PACES[:1], word + ".", 0.02)


if __name__ == "__main__":
    main()
