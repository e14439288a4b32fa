"""Somebody at a browser's microphone. Chromium's fake device plays their recordings."""

import re
import time
from contextlib import contextmanager

import numpy as np
import soundfile

from voxlatch import audio
from voxlatch.audio import bands
from voxlatch.speech.digits import joined

# The fake device reads its file when it is opened, and the page opens it again if it is unplugged.
# This also notes when the last loud sound left the microphone, and when a verdict showed.
WATCH = """{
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


class Speaker:
    def __init__(self, page, file, rate):
        self.page, self._file, self._rate = page, file, rate
        self._random = np.random.default_rng(0)
        self.write(np.zeros(800, np.int16))

    def write(self, samples, gain=1):
        """Then comes the sound of the room, for longer than the unit waits."""
        pcm, rate = bands.to_pcm(samples)
        room = self._random.normal(0, max(pcm[: rate // 10].std(), 2), _ROOM_S * rate)
        sound = audio.resample(np.r_[pcm, room] / 32768, rate, self._rate)
        soundfile.write(self._file, (gain * sound).clip(-1, 0.9999), self._rate, "PCM_16")

    def asked(self, unless=lambda: False):
        """What the page says to say, once it is time to. None if `unless` comes true first."""
        deadline = time.monotonic() + 120
        while not unless():
            assert time.monotonic() < deadline, self.page.locator("main").inner_text()
            if (cue := self.page.locator("#cue").text_content()).startswith("Now say "):
                return cue.removeprefix("Now say ")
            self.page.wait_for_timeout(30)
        return None

    def say(self, samples, gain=1):
        """Until the unit stops listening."""
        self.write(samples, gain)
        self.page.evaluate("track.dispatchEvent(new Event('ended'))")
        self.page.locator("#speaking:not([data-state=speaking])").wait_for(state="attached")
        self.write(np.zeros(800, np.int16))

    def answer(self, voice, unless):
        """Every prompt."""
        while asked := self.asked(unless):
            self.say(voice.answer(asked))

    @property
    def verdicts(self):
        return [verdict["accepted"] for verdict in self.page.evaluate("verdicts")]


class Voice:
    """One of the `english` speakers, who say a phrase and each digit many times."""

    def __init__(self, speech, name):
        self._phrases = iter(sorted((speech / "phrases/english/7-0-2-9-1" / name).iterdir()))
        folders = {d: speech / "digits/english" / d / name for d in "0123456789"}
        self._digits = {d: iter(sorted(folder.iterdir())) for d, folder in folders.items()}
        self.said = []

    def answer(self, asked):
        parts = [audio.read(next(self._phrases))] if "phrase" in asked else []
        if words := [audio.read(next(self._digits[d])) for d in re.findall(r"\d", asked)]:
            parts.append(joined(words, [0.15] * 4))
        self.said.append(np.concatenate(parts))
        return self.said[-1]


@contextmanager
def speaker(playwright, chromium, folder, rate=48000, allowed=True, device=True, **page_options):
    file, faults = folder / "microphone.wav", []
    arguments = [
        "--use-fake-device-for-media-stream" + ("" if device else "=device-count=0"),
        f"--use-file-for-fake-audio-capture={file}%noloop",
        "--use-fake-ui-for-media-stream" + ("" if allowed else "=deny"),
    ]
    browser = playwright.chromium.launch(executable_path=chromium, args=arguments)
    page = browser.new_page(**page_options)
    page.set_default_timeout(60_000)
    page.add_init_script(WATCH.replace("RATE", str(rate)))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    try:
        yield Speaker(page, file, rate)
    finally:
        browser.close()
    assert faults == [], faults
