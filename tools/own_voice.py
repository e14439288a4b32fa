"""Times the demo's door in Chromium, and takes the README's screenshot.

    python -m tools.own_voice SPEECH [TRIES]
    python -m tools.own_voice screenshot

SPEECH is the folder of the reference recordings, which are played as the microphone.
It needs `chromium` on the PATH.
"""

import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from voxlatch.demo import VOICES
from voxlatch.serve.demo import furnished

from .fake_microphone import Speaker, Voice, english, speaker

_THANKS_MS = 2500  # the door's last prompt, after which it takes a code again


@contextmanager
def enrolled(voice: Voice, rate: int) -> Iterator[tuple[Speaker, str]]:
    chromium, screen = shutil.which("chromium") or "chromium", {"width": 1280, "height": 872}
    with (
        tempfile.TemporaryDirectory() as folder,
        furnished("127.0.0.1:0") as running,
        sync_playwright() as playwright,
        speaker(playwright, chromium, Path(folder), rate, viewport=screen) as user,
    ):
        user.page.goto(running.url)
        began = time.monotonic()
        user.page.get_by_role("button", name="Enrol my voice").click()
        code = user.enrol(voice)
        print(f"At {rate} Hz, the code showed after {time.monotonic() - began:.0f} s.")
        yield user, code


def measure(speech: Path, tries: int) -> None:
    for rate, name in (44100, "e01"), (48000, "e03"):
        own, friend = english(speech, name), english(speech, "e02")
        verdicts: list[dict] = []
        with enrolled(own, rate) as (user, code):
            for voice in [own] * tries + [friend] * 3:
                if not verdicts or verdicts[-1]["accepted"]:
                    user.page.wait_for_timeout(_THANKS_MS)
                    user.page.keyboard.type(f"{code}#")
                verdicts.append(user.one_try(voice.answer))
                if not any(verdict["accepted"] for verdict in verdicts[-3:]) and verdicts[2:]:
                    break  # the visit is over
        for accepted, words in (True, "accepted"), (False, "refused"):
            if ms := [verdict["ms"] for verdict in verdicts if verdict["accepted"] == accepted]:
                print(
                    f"  {len(ms)} {words}, {min(ms):.0f} to {max(ms):.0f} ms after the last sound; "
                    f"median {statistics.median(ms):.0f}."
                )


def screenshot() -> None:
    """With the synthetic voice, whose recordings are ours to show."""
    voice = Voice(sorted(VOICES.glob("customer-*.flac")), lambda d: VOICES / "customer-digits" / d)
    with enrolled(voice, 48000) as (user, code):
        user.page.evaluate("trouble.remove()")  # those recordings are at 8 kHz, and it says so
        user.page.keyboard.type(f"{code}#")
        user.one_try(voice.answer)
        user.page.get_by_role("img", name="Accepted, with").wait_for()
        user.page.screenshot(path=Path(__file__).parents[1] / "docs" / "own-voice.png")


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 3:
        raise SystemExit(__doc__)
    if sys.argv[1] == "screenshot":
        screenshot()
    else:
        measure(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 5)
