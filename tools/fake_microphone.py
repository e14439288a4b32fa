"""Somebody at a browser's microphone: Chromium's fake device plays their recordings."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from playwright.sync_api import Page, Playwright

from voxlatch import audio
from voxlatch.audio import Samples, bands
from voxlatch.audio.words import joined
from voxlatch.speech.digits import DIGITS

# The fake device reads its file when it is opened, and the page opens it again if it is unplugged.
# This also notes when the last loud sound left the microphone, and when a verdict showed.
_WATCH = """{
window.asked = [];
const open = navigator.mediaDevices?.getUserMedia.bind(navigator.mediaDevices);
if (open) navigator.mediaDevices.getUserMedia = async (wanted) => {
  const stream = await open(wanted);
  asked.push(wanted.audio);
  [window.track] = stream.getAudioTracks();
  return stream;
};
window.AudioContext = class extends AudioContext {
  constructor() { super({ sampleRate: RATE }); }
};
window.AudioWorkletNode = class extends AudioWorkletNode {
  constructor(...given) {
    super(...given);
    let peak = 0;
    this.port.addEventListener("message", ({ data }) => {
      const level = Math.hypot(...data.samples);
      peak = Math.max(level, 0.995 * peak);
      if (level > peak / 20) window.soundAt = performance.now();
    });
  }
};
window.verdicts = [];
let before;
new MutationObserver(([{ target }]) => {
  const { state } = target.dataset;
  if (state !== before && ["accepted", "refused"].includes(state)) {
    verdicts.push({ accepted: state === "accepted", ms: performance.now() - soundAt });
  }
  before = state;
}).observe(document, { subtree: true, attributeFilter: ["data-state"] });
}"""
_ROOM_S = 5
_PATIENCE_S = 120
_NOTHING = np.zeros(800, np.int16)


class Voice:
    """Answers each prompt with recordings that it has not used yet, while it has any."""

    def __init__(self, phrases: Sequence[Path], digits: Callable[[str], Path]) -> None:
        self._phrases = cycle(phrases)
        self._digits = {digit: cycle(sorted(digits(digit).iterdir())) for digit in DIGITS}
        self.said: list[Samples] = []

    def answer(self, asked: str) -> Samples:
        parts = [audio.read(next(self._phrases), wideband=True)] if "phrase" in asked else []
        if words := [
            audio.read(next(self._digits[d]), wideband=True) for d in re.findall(r"\d", asked)
        ]:
            parts.append(joined(words, [0.15] * (len(words) - 1)))
        self.said.append(np.concatenate(parts))
        return self.said[-1]


def english(speech: Path, name: str) -> Voice:
    """Only that set's speakers say both a phrase and every digit."""
    phrases = sorted(speech.glob(f"phrases/english/*/{name}/*"))
    return Voice(phrases, lambda digit: speech / "digits/english" / digit / name)


class Speaker:
    def __init__(self, page: Page, file: Path, rate: int) -> None:
        self.page, self._file, self._rate = page, file, rate
        self._random = np.random.default_rng(0)
        self._write(_NOTHING, 1)

    def _write(self, samples: Samples, gain: float) -> None:
        """Then comes the sound of the room, for longer than the unit waits."""
        pcm, rate = bands.to_pcm(samples)
        room = self._random.normal(0, max(pcm[: rate // 10].std(), 5), _ROOM_S * rate)
        sound = audio.resample(
            np.r_[gain * pcm.astype(float), bool(gain) * room] / 32768, rate, self._rate
        )
        soundfile.write(self._file, sound.clip(-1, 0.9999), self._rate, "PCM_16")

    def asked(self, unless: Callable[[], object] = lambda: False) -> str | None:
        """What the page says to say, once it is time to. None if `unless` comes true first."""
        deadline = time.monotonic() + _PATIENCE_S
        while not unless():
            if time.monotonic() > deadline:
                raise TimeoutError(self.page.locator("main").inner_text())
            if (cue := self.page.locator("#cue").text_content() or "").startswith("Now say "):
                return cue.removeprefix("Now say ")
            self.page.wait_for_timeout(30)
        return None

    def start(self, samples: Samples, gain: float = 1) -> None:
        self._write(samples, gain)
        self.page.evaluate("track.dispatchEvent(new Event('ended'))")

    def say(self, samples: Samples, gain: float = 1) -> None:
        """Returns once the unit has stopped listening."""
        self.start(samples, gain)
        self.page.locator("#speaking:not([data-state=speaking])").wait_for(state="attached")
        self._write(_NOTHING, 1)

    def answer(self, answer: Callable[[str], Samples], until: Callable[[], object]) -> None:
        while asked := self.asked(until):
            self.say(answer(asked))

    def enrol(self, voice: Voice) -> str:
        """At the demo's door, once it has been asked to begin. Gives the code."""
        self.answer(voice.answer, self.page.locator("#code, #step .bad").count)
        return self.page.locator("#code, #step .bad").first.inner_text()

    def one_try(self, answer: Callable[[str], Samples]) -> dict[str, Any]:
        """Whether it was `accepted`, and how many `ms` after the last sound the page said so."""
        before = self.page.evaluate("verdicts.length")
        self.answer(answer, lambda: self.page.evaluate("verdicts.length") > before)
        return self.page.evaluate("verdicts.at(-1)")


@contextmanager
def speaker(
    playwright: Playwright,
    chromium: str,
    folder: Path,
    rate: int = 48000,
    allowed: bool = True,
    fitted: bool = True,
    **page_options: Any,
) -> Iterator[Speaker]:
    """`rate` is that of the file, and of the page's audio. Unless `fitted`, there is no fake."""
    file = folder / "microphone.wav"
    arguments = [f"--use-fake-ui-for-media-stream{'' if allowed else '=deny'}"]
    if fitted:
        arguments.append("--use-fake-device-for-media-stream")
        arguments.append(f"--use-file-for-fake-audio-capture={file}%noloop")
    browser = playwright.chromium.launch(executable_path=chromium, args=arguments)
    try:
        page = browser.new_page(**page_options)
        page.set_default_timeout(60_000)
        page.add_init_script(_WATCH.replace("RATE", str(rate)))
        yield Speaker(page, file, rate)
    finally:
        browser.close()
