"""Times `host serve` on a large site, and takes the README's screenshot.

python -m tools.serve_speed [UNITS PEOPLE ROWS]
python -m tools.serve_speed screenshot

The units are simulated, and the log's rows are made up: a year of tries, a tenth of them refused.
It needs `chromium` on the PATH.
"""

import json
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from voxlatch.link import connect
from voxlatch.serve.demo import furnished
from voxlatch.sim import Simulator
from voxlatch.site import Site, UnitRecord
from voxlatch.sync import sync

_YEAR_S = 365 * 86400
_TIMES = 20
# From the request to the last byte, as the browser sees it.
_FETCH = """async (path) => {
    const began = performance.now();
    const answer = await fetch(path);
    await answer.text();
    if (!answer.ok || answer.redirected) throw new Error(path);
    return performance.now() - began;
}"""
_NOTE_CHANGES = """new MutationObserver(() => (window.changedAt = Date.now()))
    .observe(document.getElementById("events"), {childList: true})"""


@contextmanager
def browser_tab() -> Iterator[Page]:
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.set_default_timeout(120_000)
        yield tab


def fill(site: Site, people: int, rows: int) -> None:
    """Each person is admitted at one unit, by a code alone."""
    units, homes = site.units.all(), {}
    site.groups.set("staff", "daily 00:00-24:00")
    with site.database.transaction():
        for number in range(people):
            home = units[number % len(units)]
            homes[site.customers.enrol(f"Person {number}", None, [home], group="staff")[0].id] = (
                home
            )
        site.database.run("UPDATE customers SET enrolled = ?", int(time.time()) - _YEAR_S)
        fill_log(site, homes, rows)


def fill_log(site: Site, homes: dict[int, UnitRecord], rows: int) -> None:
    """`homes` has each person's unit, by their id."""
    chance, people, now = random.Random(1), list(homes), int(time.time())

    def entry(number: int) -> tuple:
        person, when = chance.choice(people), now - _YEAR_S + number * _YEAR_S // rows
        score = round(chance.gauss(-220, 80))
        event, reason = ("accepted", "") if score >= -320 else ("refused", "voice")
        if chance.random() < 0.001:
            return homes[person].id, when, "propped", None, None, "", None
        return homes[person].id, when, event, person, score, reason, -320

    site.database.connection.executemany(
        """INSERT INTO log (unit, time, latest, boot, uptime, event, customer, score, reason,
                            threshold) VALUES (?1, ?2, ?2, 1, 0, ?3, ?4, ?5, ?6, ?7)""",
        map(entry, range(rows)),
    )
    site.database.run("UPDATE units SET log_reported = ?", site.log.newest())


def report(what: str, measure: Callable[[], float]) -> None:
    times = [measure() for _ in range(_TIMES)]
    print(
        f"{what:44} median {statistics.median(times):4.0f} ms, worst {max(times):4.0f} ms",
        flush=True,
    )


def wait_for_sync(site: Site, names: list[str]) -> None:
    while any(site.doors.is_behind(site.units.get(name)) for name in names):
        time.sleep(0.05)


def event_to_screen(tab: Page, sims: list[Simulator]) -> float:
    time.sleep(1 + random.random())
    tab.evaluate("window.changedAt = 0")
    began = time.time()
    random.choice(sims).do("exit-button")
    while not (changed_at := tab.evaluate("window.changedAt")):
        time.sleep(0.5)
    return changed_at - 1000 * began


def change_to_unit(site: Site) -> float:
    time.sleep(random.random())
    person = site.customers.get("Person 0")
    names = [unit.name for unit in site.units.admitting(person)]
    began = time.monotonic()
    site.customers.suspend(person, not person.suspended)
    wait_for_sync(site, names)
    return 1000 * (time.monotonic() - began)


def measure(units: int = 20, people: int = 2000, rows: int = 1_000_000) -> None:
    with ExitStack() as stack:
        site = stack.enter_context(Site(stack.enter_context(tempfile.TemporaryDirectory())))
        sims = [stack.enter_context(Simulator("door")) for _ in range(units)]
        for sim in sims:
            with connect(site, sim.port, pair=True) as unit:
                sync(site, unit)
        fill(site, people, rows)
        command = [sys.executable, "-m", "voxlatch", "serve", "--site", str(site.folder), "--json"]
        service = subprocess.Popen([*command, "--listen", "127.0.0.1:0"], stdout=subprocess.PIPE)
        stack.enter_context(service)
        stack.callback(service.terminate)
        assert service.stdout
        url = json.loads(service.stdout.readline())["url"]
        wait_for_sync(site, [unit.name for unit in site.units.all()])
        tab = stack.enter_context(browser_tab())
        tab.goto(url)
        person, door = site.customers.get("Person 1").id, site.units.all()[0].id
        for path in (
            *("/", "/people", "/people?q=son+19", f"/people/{person}", "/people/struggling"),
            *("/visitors", "/groups", "/settings", "/log/changes", "/log", "/log?page=100"),
            *("/log?name=Person+1", "/log?event=tries", f"/log?event=alarms&at={door}"),
            *(f"/log?event=tamper&at={door}", "/log?event=refused&until=200d"),
        ):
            report(path, partial(tab.evaluate, _FETCH, path))
        tab.evaluate(_NOTE_CHANGES)
        report("From an exit button to the screen", partial(event_to_screen, tab, sims))
        report("From a suspension to its unit", partial(change_to_unit, site))


def screenshot() -> None:
    with furnished("127.0.0.1:0") as running, browser_tab() as tab:
        tab.set_viewport_size({"width": 1280, "height": 720})
        tab.goto(running.url)
        tab.goto(running.address)
        tab.get_by_role("button", name="Hold Front door").click()
        tab.get_by_role("button", name="Hold unlocked").click()
        tab.get_by_text("Stands unlocked", exact=True).wait_for()
        tab.reload()
        tab.screenshot(path=Path(__file__).parents[1] / "docs" / "console.png")


if __name__ == "__main__":
    if sys.argv[1:] == ["screenshot"]:
        screenshot()
    else:
        measure(*map(int, sys.argv[1:]))
