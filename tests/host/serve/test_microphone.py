"""The pages that listen, in Chromium, with real speech as its microphone. They run in real time."""

import re
import shutil
from contextlib import ExitStack

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.conftest import slow
from tests.host.serve.conftest import until
from tests.voices import takes
from tools.fake_microphone import english, speaker
from voxlatch import audio
from voxlatch.audio import bands, diagnosis
from voxlatch.enrolling.gathering import Collection
from voxlatch.serve.demo import furnished
from voxlatch.serve.gathering import gathering

DESK, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 680}
expect.set_options(timeout=60_000)


@pytest.fixture
def sit(program, tmp_path):
    """Opens a page. It fails the test if a script fails, or is blocked."""
    faults, chromium = [], program("chromium")
    with sync_playwright() as playwright, ExitStack() as stack:

        def sit(url, rate=48000, **options):
            one = stack.enter_context(speaker(playwright, chromium, tmp_path, rate, **options))
            one.page.on("pageerror", lambda error: faults.append(error))
            one.page.on("console", lambda m: "Security Policy" in m.text and faults.append(m.text))
            one.page.goto(url)
            return one

        yield sit
    assert faults == []


@pytest.fixture
def collection(tmp_path):
    return Collection(tmp_path / "gathered")


@pytest.fixture
def gather(collection):
    with gathering(collection, "kids <b>talking", 2, "127.0.0.1:0") as running:
        yield running.url


def suits_its_screen(page):
    found = Axe().run(page)
    assert not found.violations_count, found.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def adds_up(picture, verdict):
    """The shares are worked out anew from the sound, and the score is from the unit's log."""
    expect(picture).to_contain_text(f"{verdict}, with a score of")
    said = picture.locator("title").text_content()
    shares = map(int, re.findall(r"[a-z]: (-?\d+)\.", said))
    assert sum(shares) == int(re.search(r"score of (-?\d+)", said)[1]), said


def press_by_keyboard(page, name):
    wanted = page.get_by_role("button", name=name, exact=True)
    for _ in range(60):
        if wanted.evaluate("button => button === document.activeElement"):
            return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {name}")


def volunteer(page, name="Zoë <i>"):
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_role("checkbox").check()
    page.get_by_role("button", name="Agree and record").click()


@slow
def test_by_keyboard_on_a_phone_the_demo_admits_its_user_and_no_friend_or_recording(sit, speech):
    own, friend = english(speech, "e01"), english(speech, "e02")
    with furnished("127.0.0.1:0") as running:
        user = sit(running.url, 48000, viewport=PHONE)
        page, why = user.page, user.page.get_by_role("img", name="The try at")
        suits_its_screen(page)
        press_by_keyboard(page, "Enrol my voice")
        code = user.enrol(own)
        assert code.isdecimal(), code
        raw = dict.fromkeys(["echoCancellation", "noiseSuppression", "autoGainControl"], False)
        assert page.evaluate("track.getSettings()").items() >= raw.items()

        page.keyboard.type(f"{code}#")
        assert any(user.one_try(own.answer)["accepted"] for _ in range(3))  # the digits are random
        expect(page.get_by_text("Unlocked")).to_be_visible()
        adds_up(why, "Accepted")
        expect(page.locator("#cue")).to_be_in_viewport()
        suits_its_screen(page)

        page.wait_for_timeout(2000)  # while it thanks them
        page.keyboard.type(f"{code}#")
        assert not user.one_try(friend.answer)["accepted"]
        adds_up(why, "Refused")
        shown = why.text_content()
        assert not user.one_try(lambda _: own.said[-1])["accepted"]
        expect(why).not_to_have_text(shown)
        adds_up(why, "Refused")
        expect(why).to_contain_text(re.compile("The digits are|not the digits|heard before"))

        press_by_keyboard(page, "Erase my voice now")
        expect(page.get_by_role("button", name="Enrol my voice")).to_be_visible()
        expect(why).to_be_hidden()


@slow
def test_a_voice_enrolled_at_the_desk_opens_the_real_door(served, sit, speech, tmp_path):
    own = english(speech, "e03")
    person = served.site.customers.add("Starter")
    manager = sit(served.url, 44100, viewport=DESK)
    page = manager.page
    page.goto(f"{served.address}/people/{person.id}")
    page.get_by_role("link", name="Enrol at this computer").click()
    expect(page.get_by_role("row", name="At a laptop")).to_contain_text("%")
    suits_its_screen(page)
    page.get_by_role("checkbox").check()
    page.get_by_role("button", name="Begin").click()
    slip = page.get_by_role("button", name="Show the slip")
    manager.answer(own.answer, slip.count)
    until(lambda: page.evaluate("track.readyState") == "ended")
    slip.click()
    code = page.locator("#code").inner_text()
    served.synced()
    assert served.site.customers.get(person).parts == {"phrase", "digits"}
    for digit in "0123456789":
        shutil.copytree(speech / "digits/english" / digit / "e03", tmp_path / "digits" / digit)
    phrase = max(speech.glob("phrases/english/*/e03/*"))
    later = f"answer {tmp_path / 'digits'} after {phrase}"
    assert True in served.rig.visit(code, *[later] * 4).decisions
    assert [unit.name for unit in served.site.units.all()] == ["front"]
    page.goto(f"{served.address}/people/{person.id}")
    expect(page.get_by_text("Consent was recorded by")).to_be_visible()
    assert not page.locator("svg.why").count()


@slow
def test_a_volunteer_is_recorded_and_told_of_each_trouble_with_the_microphone(
    gather, collection, sit, speech
):
    tester, said = sit(gather, 44100, viewport=PHONE), takes(speech, "studio", 1, 1)
    page, trouble = tester.page, tester.page.locator("#trouble")
    volunteer(page)
    tester.asked()
    tester.start(said[0], gain=0)
    expect(trouble).to_have_text(diagnosis.SILENT)
    tester.say(said[0], gain=40)
    expect(trouble).to_have_text(diagnosis.CLIPPING)
    tester.asked()
    tester.say(bands.lower(said[1]))
    expect(trouble).to_have_text(diagnosis.NARROW)
    tester.asked()
    tester.start(said[2])
    page.wait_for_function("() => meter.value > -40")
    expect(page.get_by_role("row", name="Zoë <i>")).to_contain_text("2 takes on 1 day")
    expect(trouble).to_be_hidden()
    suits_its_screen(page)
    page.get_by_role("button", name="Record Zoë <i>").click()
    tester.asked()
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("It was stopped.")).to_be_visible()
    kept = sorted(collection.folder.glob("kids-b-talking/*/*.wav"))
    assert len(kept) == 2 and audio.read(kept[1], wideband=True).dtype == bands.WIDEBAND


@pytest.mark.parametrize(
    ("lack", "words"), [("allowed", "was refused the microphone"), ("fitted", "no microphone")]
)
def test_without_a_microphone_it_says_why_and_begins_nothing(gather, collection, sit, lack, words):
    page = sit(gather, **{lack: False}).page
    kinds = page.evaluate("navigator.mediaDevices.enumerateDevices().then(d => d.map(d => d.kind))")
    if lack == "fitted" and "audioinput" in kinds:
        pytest.skip("this computer has a microphone")
    volunteer(page)
    expect(page.locator("#trouble")).to_contain_text(words)
    assert not collection.volunteers()
