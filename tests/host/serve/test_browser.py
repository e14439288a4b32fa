"""The console's jobs, in Chromium, on a simulated door."""

import re
import time

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.conftest import slow
from tests.host.serve.conftest import PASSWORD, until
from tests.rig import ANSWER, DIGIT_ROUNDS, IMPOSTORS_ANSWER, SYNTHETIC
from voxlatch.serve.demo import furnished
from voxlatch.serve.running import serve
from voxlatch.site import backup
from voxlatch.site.database import Database

TAKES = [f"say {take}" for take in SYNTHETIC.takes]
AWKWARD = '<img src=x> {{7*7}} O\'Neil & "Zoë"'
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser(program):
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def tab(browser):
    """It fails the test if a script fails, is blocked, or fetches from elsewhere."""
    page, faults = browser.new_page(), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda r: re.match("http://127.0.0.1|data:", r.url) or faults.append(r.url))
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def page(served, tab):
    tab.goto(served.url)
    return tab


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, *names):
    for name in names:
        page.get_by_role("link", name=name, exact=True).first.click()


def answer(page, opener, button, tick=False, **fields):
    """Fill in a dialog."""
    press(page, opener)
    dialog = page.get_by_role("dialog")
    for label, value in fields.items():
        dialog.get_by_label(label.replace("_", " ")).fill(value)
    if tick:
        dialog.get_by_role("checkbox").check()
    press(dialog, button)


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def test_an_empty_site_says_what_to_do_and_its_owner_makes_an_account(site, tab):
    with serve(site.folder, "127.0.0.1:0") as running:
        tab.goto(running.url)
        sees(tab, "install --name front")
        follow(tab, "Make an account")
        answer(tab, "Add an account", "Add", Name="Boss", Password=PASSWORD, again=PASSWORD)
        press(tab, "Sign out")
        for keys in ("Boss", PASSWORD):  # by keyboard alone
            expect(tab.locator("input:focus")).to_be_visible()
            tab.keyboard.type(keys)
            tab.keyboard.press("Tab")
        tab.keyboard.press("Enter")
        expect(tab.get_by_role("link", name="Boss")).to_be_visible()
        site.units.register("00", "door")
        sees(tab, "It is not plugged into this computer.")
    sees(tab, "The service does not answer")


def test_doors_are_watched_and_worked(served, page):
    page.get_by_role("button", name="Open front").focus()
    served.sim.do("wait 2", "door open")
    sees(page, "Locked, and the door is open")
    sees(page, "Door forced at front")
    served.sim.do("door close")
    expect(page.get_by_text("door is open")).to_be_hidden()
    page.keyboard.press("Enter")  # the focus has outlasted the updates
    sees(page, "Opened front.")
    assert served.relay_moves()[0] is True
    press(page, "Acknowledge")
    expect(page.get_by_role("region", name="Alarms")).to_be_hidden()
    answer(page, "Hold front", "Hold unlocked")
    sees(page, "Stands unlocked")
    answer(page, "Lock down all", "Lock down")
    sees(page, "In lockdown: front.")
    assert served.relay_moves()[-1] is False
    press(page, "End lockdown front")
    sees(page, "Back to normal")
    until(lambda: not served.status.lockdown and served.logged("release"))


def test_somebody_is_added_enrolled_suspended_and_removed(served, page, monkeypatch):
    follow(page, "People")
    answer(page, "Add a person", "Add", Name=AWKWARD, Card="seven")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("alert")).to_contain_text("seven is no card number")
    expect(dialog.get_by_label("Name")).to_have_value(AWKWARD)
    dialog.get_by_label("Card").fill("7")
    press(dialog, "Add")
    expect(page.get_by_role("heading", level=1)).to_have_text(AWKWARD)

    answer(page, "Enrol now", "Begin", tick=True)
    expect(page.get_by_role("meter")).to_be_visible()
    served.sim.do(*TAKES, *DIGIT_ROUNDS, ANSWER)
    sees(page, "Enrolled, and the trial passed")
    expect(page.get_by_text("Good", exact=True)).to_have_count(5)
    press(page, "Show the slip")
    code = page.locator("#code").inner_text()
    follow(page, "Done")
    sees(page, "Consent was recorded by")
    assert served.rig.visit(code, *[IMPOSTORS_ANSWER] * 6).decisions == [False] * 3
    expect(page.locator("circle.refused")).to_have_count(3)
    follow(page, "People", "Struggling")
    sees(page, "somebody else may have their code: give them another.")

    follow(page, "Everybody")
    page.get_by_label("Name or card").fill("zoë NEIL")
    press(page, "Search")
    follow(page, AWKWARD)
    press(page, "Suspend")
    sees(page, "is suspended")
    assert served.site.customers.get(AWKWARD).suspended
    wipe = Database.secure_delete  # made slow, as on a large site, so the page sees them gone first
    monkeypatch.setattr(Database, "secure_delete", lambda database: time.sleep(1) or wipe(database))
    answer(page, "Remove", "Erase for good")
    sees(page, "Nobody is here yet")
    until(lambda: not served.site.units.held(served.front))


def test_somebody_enrols_alone_and_is_approved(served, page):
    page.goto(f"{served.address}/people/{served.site.customers.add('Starter').id}")
    answer(page, "Invite", "Make the invitation", tick=True)
    invitation = page.locator("#code").inner_text()
    follow(page, "Doors")
    served.synced()
    served.sim.do(f"keys {invitation}#", *TAKES, *DIGIT_ROUNDS)
    sees(page, "waits for approval")
    follow(page, "Starter")
    take = page.locator("audio").first
    assert take.evaluate("audio => audio.play().then(() => audio.duration)") > 1
    press(page, "Approve")
    code = page.locator("#code").inner_text()
    served.synced()
    assert served.rig.visit(code, ANSWER).decisions == [True] and not served.site.offers.all()


def test_an_open_dialog_sees_a_unit_come_back_and_a_reloaded_slip_keeps_its_code(served, page):
    porter = served.site.customers.enrol("Porter", None)[0]
    served.rig.play("exit-button", "tamper open", "tamper close")
    until(lambda: served.logged("tamper"))
    served.rig.play("unplug")
    page.goto(address := f"{served.address}/people/{porter.id}")
    press(page, "Acknowledge")
    sees(page, "The alarms are acknowledged")
    assert page.url == address
    press(page, "Enrol now")
    sees(page, "No unit is online")
    served.sim.do("plug")
    expect(page.get_by_role("dialog").get_by_label("Unit", exact=True)).to_be_visible()
    press(page, "Cancel")
    press(page, "New code")
    page.get_by_role("button", name="Issue a new code").dblclick()
    code = page.locator("#code").inner_text()
    page.reload()
    assert page.locator("#code").inner_text() == code == served.site.customers.get(porter).code


def test_groups_an_import_a_visitor_the_log_settings_and_a_backup(served, page, tmp_path):
    site = served.site
    follow(page, "Groups", "Add a group")
    page.get_by_label("Name").fill("staff")
    page.get_by_label("Friday").fill("22:00-2:00")
    saturday = page.locator(".day").nth(5)
    width = saturday.bounding_box()["width"]
    ends = [{"x": width * hour / 24, "y": 5} for hour in (9, 13)]
    saturday.drag_to(saturday, source_position=ends[0], target_position=ends[1])
    press(page, "Save")
    sees(page, "mon-thu 08:00-18:00, fri 22:00-02:00, sat 09:00-13:00")

    follow(page, "People", "Import")
    (tmp_path / "staff.csv").write_text("Name;Group\nClerk;staff\nPorter;\n")
    page.get_by_label("File").set_input_files(tmp_path / "staff.csv")
    press(page, "Check the file")
    sees(page, "2 changes to make")
    assert not site.customers.all()
    press(page, "Import them")
    expect(page.get_by_role("row", name="Clerk")).to_contain_text("staff")

    follow(page, "Visitors")
    answer(page, "Add a visitor", "Issue the code", Name="Courier", Uses="1")
    code = page.locator("#code").inner_text()
    follow(page, "Log")
    page.get_by_label("Event", exact=True).select_option("Every try")
    press(page, "Filter")
    sees(page, "No events")
    served.synced()
    served.sim.do(f"keys {code}#")
    expect(page.get_by_role("row", name="Courier")).to_contain_text("Accepted")
    with page.expect_download() as log:
        press(page, "Export as CSV")
    assert "front,accepted,Courier" in log.value.path().read_text().splitlines()[1]

    follow(page, "Settings", "front")
    page.get_by_label("Open seconds").fill("9")
    press(page, "Save")
    sees(page, "Set open_seconds to 9 at front. In force at front.")
    assert site.config.own(served.front) == ["open_seconds"]
    follow(page, "Backup")
    for label in ("Passphrase", "The same again"):
        page.get_by_label(label).fill(PASSWORD)
    with page.expect_download() as file:
        press(page, "Download")
    backup.restore(file.value.path(), tmp_path / "restored", passphrase=PASSWORD)
    follow(page, "Log", "Who changed what")
    sees(page, "Set open_seconds to 9 at front")


@slow
def test_the_demos_door_works_and_its_pages_suit_a_phone_and_a_screen_reader(tab):
    with furnished("127.0.0.1:0") as running:
        tab.goto(running.url)
        follow(tab, "Synthetic voices")
        press(tab, "Key the code and speak")
        sees(tab, "Unlocked")
        press(tab, "Force the door")
        follow(tab, "Doors")
        expect(tab.get_by_role("region", name="Store room")).to_contain_text("Wi-Fi")
        press(tab, "Open Store room")
        sees(tab, "Opened Store room.")
        follow(tab, "People", "Demo customer")
        paths = [
            "/",
            "/voice",
            "/people",
            tab.url.removeprefix(running.address),
            "/people/struggling",
        ]
        paths += ["/visitors", "/groups", "/groups/edit", "/log", "/settings", "/sign-in"]
        for number, path in enumerate(paths):
            tab.emulate_media(color_scheme=("light", "dark")[number % 2])
            tab.set_viewport_size({"width": 1280, "height": 800})
            tab.goto(running.address + path)
            found = Axe().run(tab)
            assert not found.violations_count, found.generate_report()
            tab.set_viewport_size({"width": 320, "height": 640})
            assert tab.evaluate("document.documentElement.scrollWidth") <= 320, path
