"""Times how long taking access away takes to reach the doors, while other work is under way.

python -m tools.withdrawal_speed [PEOPLE EVENTS]

Each time runs from the call of the API until the site knows that both doors have stored the change.
The doors are simulated on CPython, and `host serve` and the other work are processes of their own.
Everybody has the same five takes, and a hundred of them are admitted at the front door.
"""

import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from datetime import date, timedelta
from pathlib import Path

from voxlatch.demo import VOICES
from voxlatch.link import connect
from voxlatch.sim import Simulator
from voxlatch.site import Customer, Site
from voxlatch.sync import sync

from .serve_speed import fill_log

_AT_THE_FRONT = 100
_ROUNDS = 3
_WITHDRAWALS: dict[str, Callable[[Site, Customer], object]] = {
    "lockdown": lambda site, _: site.doors.lock_down(site.units.all()),
    "removal": lambda site, whom: site.customers.remove(whom),
    "suspension": lambda site, whom: site.customers.suspend(whom),
    "cancelled code": lambda site, whom: site.customers.uninvite(whom),
    "replaced code": lambda site, whom: site.customers.reissue(whom),
}


def wait_for(condition: Callable[[], object]) -> None:
    while not condition():
        time.sleep(0.01)


def fill(site: Site, people: int, events: int) -> None:
    front, run = site.units.get("front"), site.database.run
    first, _ = site.customers.enrol("Person 0", sorted(VOICES.glob("customer-[1-5].flac")), [front])
    ids = [first.id]
    with site.database.transaction():
        for number in range(1, people):
            ids.append((person := site.customers.add(f"Person {number}")).id)
            site.customers.admit(person, [front] * (number < _AT_THE_FRONT))
            for table, columns in (("takes", "samples, rate"), ("voices", "model, reference")):
                copied = f"SELECT ?, {columns} FROM {table} WHERE customer = ?"
                run(f"INSERT INTO {table} (customer, {columns}) {copied}", person.id, first.id)
        run("UPDATE customers SET enrolled = ?", first.enrolled)
        fill_log(site, dict.fromkeys(ids, front), events)


def time_one(site: Site, kind: str, whom: Customer) -> float:
    def withdraw() -> None:
        with Site(site.folder) as own:
            _WITHDRAWALS[kind](own, whom)

    def arrived() -> bool:
        lacks = [site.doors.compare(unit, whom) for unit in site.units.all()]
        return not any(door.order or door.withdrawn for door in lacks)

    began, thread = time.monotonic(), threading.Thread(target=withdraw)
    thread.start()
    wait_for(lambda: not (thread.is_alive() and site.customers.with_id(whom.id)))  # erasing goes on
    wait_for(arrived)
    seconds = time.monotonic() - began
    thread.join()
    if kind == "lockdown":
        site.doors.release(site.units.all())
        wait_for(arrived)
    return seconds


def measure(site: Site, title: str, work: AbstractContextManager[Callable[[], str]]) -> None:
    """`work` gives a function that says how much of it was done meanwhile."""
    until, trials = date.today() + timedelta(days=1), [*_WITHDRAWALS] * _ROUNDS
    guests = [site.customers.invite(f"{title} {n}", until) for n in range(len(trials))]
    wait_for(lambda: not any(map(site.doors.is_behind, site.units.all())))
    with work as progress:
        times = []
        for kind, guest in zip(trials, guests, strict=True):
            time.sleep(random.uniform(0.2, 0.6))
            times.append((1000 * time_one(site, kind, guest), kind))
        median, (worst, kind) = statistics.median(ms for ms, _ in times), max(times)
        print(f"{title:28} median {median:4.0f} ms, worst {worst:4.0f} ms ({kind}) {progress()}")
    site.customers.remove([guest.id for guest in guests])


def command(site: Site, *arguments: object) -> list[str]:
    return [sys.executable, "-m", "voxlatch", "--site", *map(str, (site.folder, *arguments))]


@contextmanager
def repeated(site: Site, arguments: Callable[[int], list[object]]) -> Iterator[Callable[[], str]]:
    ended, statuses = threading.Event(), list[int]()

    def repeat() -> None:
        while not ended.is_set():
            run = subprocess.run(command(site, *arguments(len(statuses))), capture_output=True)
            statuses.append(run.returncode)

    def progress() -> str:
        ended.set()
        thread.join()
        return f"{statuses.count(0)} of {len(statuses)} done"

    thread = threading.Thread(target=repeat)
    thread.start()
    yield progress


@contextmanager
def rebuilding(site: Site) -> Iterator[Callable[[], str]]:
    def built() -> int:
        sql = "SELECT count(*) FROM voices WHERE model = ?"
        return site.database.value(sql, site.voices.model())

    site.database.run("UPDATE voices SET model = x''")
    site.config.set({"adapt": "on"})  # any change starts a sync
    wait_for(built)
    yield lambda: f"{built()} of {_AT_THE_FRONT} built"


@contextmanager
def enrolling(site: Site, sim: Simulator, url: str | None) -> Iterator[Callable[[], str]]:
    """By the console at that address, or else by a command. Nobody speaks, so each take is long."""

    def takes() -> int:
        return sum(event.get("name") == "speak" for event in sim.events)

    person, before = site.customers.add(f"Starter {bool(url)}"), takes()
    with ExitStack() as stack:
        if url:
            browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor)
            csrf = re.findall(r'name="csrf" value="(.*?)"', browser.open(url).read().decode())[0]
            page = urllib.parse.urljoin(url, f"/people/{person.id}")
            form = f"csrf={csrf}&consent=yes&unit={site.units.get('front').id}&do="
            browser.open(page, f"{form}enrol".encode())
            stack.callback(browser.open, f"{page}/enrolment", f"{form}stop".encode())
        else:
            enroll = command(site, "enroll", person.name, "--port", "front", "--yes")
            process = stack.enter_context(subprocess.Popen(enroll, stdout=subprocess.DEVNULL))
            stack.callback(process.terminate)
        wait_for(lambda: takes() > before)
        yield lambda: f"{takes() - before} takes begun"


def staff_list(folder: Path, people: int, number: int) -> Path:
    rows = (f"Person {n},{2090 + number}-01-01" for n in range(people // 2, people))
    new = (f"Newcomer {number} {n}," for n in range(people // 2))
    (folder / "staff.csv").write_text("\n".join(["name,until", *rows, *new]))
    return folder / "staff.csv"


def main(people: int = 1000, events: int = 1_000_000) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        site = stack.enter_context(Site(folder / "site"))
        for name in ("shed", "front"):
            sim = stack.enter_context(Simulator("door", slow_for="takes"))
            with connect(site, sim.port, pair=True) as unit:
                site.units.name(site.units.of(unit), name)
                sync(site, unit)
        fill(site, people, events)
        print(f"The site has {site.database.path.stat().st_size // 10**6} MB.")
        serve = command(site, "serve", "--json", "--listen", "127.0.0.1:0")
        service = stack.enter_context(
            subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        )
        stack.callback(service.terminate)
        assert service.stdout
        url = json.loads(service.stdout.readline())["url"]
        others: dict[str, Callable[[int], list[object]]] = {
            "Erasures": lambda n: ["remove", f"Person {_AT_THE_FRONT + n}", "--yes"],
            "Backups": lambda _: ["backup", folder / "backup", "--plain", "--yes"],
            "Imports": lambda n: ["import", staff_list(folder, people, n), "--yes"],
        }
        measure(site, "Nothing else", nullcontext(str))
        measure(site, "An enrolment by the console", enrolling(site, sim, url))
        measure(site, "An enrolment by a command", enrolling(site, sim, None))
        measure(site, "A rebuild of references", rebuilding(site))
        for title, arguments in others.items():
            measure(site, title, repeated(site, arguments))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
