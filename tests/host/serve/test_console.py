"""What the console refuses, and what it does with awkward input. test_browser.py has its jobs."""

import re
import socket
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest

from tests.host.serve.conftest import PASSWORD, Visitor
from voxlatch.errors import VoxlatchError
from voxlatch.serve import console
from voxlatch.serve.console import signing_in
from voxlatch.serve.console.pages import Page
from voxlatch.serve.running import serve
from voxlatch.serve.service import Service

TOMORROW = datetime.now(UTC) + timedelta(days=1)


def everything(site):
    """Each page's path, with the actions that it has."""
    number = site.customers.enrol("Porter", None)[0].id
    app, _ = console.create(Service(site.folder), tls=False)
    pages = {
        re.sub("<.*?>", "0", re.sub("<.*?>", str(number), rule.rule, count=1)): page
        for rule in app.url_map.iter_rules()
        if isinstance(page := getattr(app.view_functions[rule.endpoint], "__self__", None), Page)
    }
    others = {rule.endpoint for rule in app.url_map.iter_rules() if "signing_in" in rule.endpoint}
    assert len(pages) + len(others) + 1 == len(app.view_functions)  # and the static files
    return {path: [name for name in page._views if name] for path, page in pages.items()}


def test_nothing_is_open_without_signing_in(site, running):
    stranger, pages = Visitor(running.address), everything(site)
    before = site.database.revision(), site.audit.latest(9)
    for path, actions in pages.items():
        answers = [stranger.get(path), *(stranger.post(path, do=action) for action in actions)]
        assert {(a.status, a.headers["Location"][:8]) for a in answers} == {(303, "/sign-in")}
    assert stranger.get("/", {"X-Seen": "0"}).status == 401
    assert (site.database.revision(), site.audit.latest(9)) == before


def test_a_receptionist_only_opens_and_adds_visitors(site, running):
    site.accounts.set("Desk", "receptionist", PASSWORD)
    desk, allowed = Visitor(running.address), set()
    assert desk.sign_in("desk").status == 303
    for path, actions in everything(site).items():
        allowed |= {path} if desk.get(path).status not in (403, 404) else set()
        allowed |= {action for action in actions if desk.post(path, do=action).status != 403}
    assert allowed == {"/", "/alarms", "/visitors", "/password"} | {
        "open_once",
        "add",
        "change_password",
    }
    until = f"{TOMORROW:%Y-%m-%d}"
    assert desk.post("/people", do="add", name="Friend").status == 403
    assert desk.post("/visitors", do="add", name="porter", until=until, lend="yes").status == 422
    assert not site.customers.get("Porter").visitor_code
    slip = desk.post("/visitors", do="add", name="Courier", until=until)
    assert site.customers.get("Courier").visitor_code in slip.text


def test_no_form_or_address_crashes_on_nonsense(site, owner):
    fields = "key name until from card uses at unit first last role group monday".split()  # noqa: SIM905
    for path, actions in everything(site).items():
        for junk in ("", "9" * 30, "\0<é>٣"):
            query = f"?page={len(junk)}&name=%00&at=x&since=x&group=x&event=x" * bool(junk)
            assert owner.get(path + query).status < 500, path
            for action in set(actions) - {"remove"}:
                sent = dict.fromkeys(fields, junk) | {"consent": "yes"}
                assert owner.post(path, do=action, **sent).status < 500, (path, action, junk)


def test_other_sites_pages_can_do_nothing(site, owner):
    add = {"do": "add", "name": "Friend"}
    assert owner.post("/people", **add, csrf="").status == 403
    for origin in ("http://localhost:1", "null"):
        assert owner.post("/people", {"Origin": origin}, **add).status == 403
        assert owner.post("/sign-in", {"Origin": origin}).status == 403
    for name in ("rebound.example", "127.0.0.1.example", "localhost.example:80"):
        answer = owner.get("/people", {"Host": name})
        assert answer.status == 400 and owner.csrf not in answer.text
    assert not site.customers.all()
    headers = owner.get("/").headers
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert headers["Cache-Control"] == "no-store"
    assert owner.post("/people", {"Origin": owner.address}, **add).status == 303


def test_guesses_are_limited_whether_or_not_the_name_exists(site, running):
    site.accounts.set("Boss", "manager", PASSWORD)
    guesser = Visitor(running.address)
    for name in ("Boss", "Nobody"):
        assert [guesser.sign_in(name, "wrong").status for _ in range(6)] == [403] * 5 + [429]
    assert guesser.sign_in("BOSS").status == 429
    with mock.patch.object(signing_in, "time", **{"time.return_value": TOMORROW.timestamp() - 60}):
        assert guesser.sign_in("Boss").status == 303
    assert PASSWORD.encode() not in site.database.path.read_bytes()


def test_one_address_cannot_try_name_after_name():
    tries = signing_in.Tries()
    waits = [tries.charge(name=str(number), address="one") for number in range(21)]
    assert not any(waits[:20]) and waits[20] > 29
    assert not tries.charge(name="0", address="another")


def test_a_session_ends_with_its_password_its_account_or_its_time(site, running, host):
    def signed_in():
        assert host("account", "Boss", "--role", "manager", typed=PASSWORD + "\n").status == 0
        boss = Visitor(running.address)
        cookie = boss.sign_in("Boss").headers["Set-Cookie"]
        assert "HttpOnly" in cookie and "SameSite" in cookie and boss.get("/").status == 200
        return boss

    first, second = signed_in(), signed_in()
    assert first.get("/").status == 303
    with mock.patch.object(signing_in, "time", **{"time.return_value": TOMORROW.timestamp()}):
        assert second.get("/").status == 303
        assert second.get(running.url.removeprefix(running.address)).status == 403
    cookie = second.cookie
    second.post("/sign-out")
    assert second.get("/", {"Cookie": cookie}).status == 303
    third = signed_in()
    assert host("account", "boss", "--remove").status == 0 and third.get("/").status == 303
    assert host("account", "Boss", "--role", "manager", typed="short\n").is_error("10 to 200")


def test_a_code_is_shown_only_when_asked_for_and_that_is_logged(site, owner):
    pages = everything(site)
    site.customers.set_duress("Porter", True)
    porter = site.customers.invite("Porter", TOMORROW)
    shown = "".join(owner.get(path).text for path in pages)
    assert "Porter" in shown
    assert not any(c in shown for c in (porter.code, porter.duress_code, porter.visitor_code))
    assert porter.code in owner.post(f"/people/{porter.id}", do="show_code").text
    [entry] = site.audit.latest(1)
    assert (entry.action, entry.name) == ("Was shown the code", "Porter")


def test_a_removal_erases_the_name_from_the_changes_too(site, owner):
    page = owner.post("/people", do="add", name="Xylophonist").headers["Location"]
    owner.post(page, do="save", name="Zitherist", everywhere="yes")
    assert "Zitherist" in owner.get("/log/changes").text
    assert owner.post(page, do="remove").status == 303
    assert not re.search(b"ylophonist|itherist", site.database.path.read_bytes())


def test_an_upload_has_a_limit_and_its_problems_are_listed(site, owner):
    announced = {"Content-Length": "21000000", "Content-Type": "multipart/form-data; boundary=x"}
    assert "20 MB" in owner.request("POST", "/people/import", announced).text
    answer = owner.upload("/people/import", "staff.csv", b"name,card\nA,x\nB,1\nC,1\n", do="check")
    assert answer.status == 422 and "staff.csv has 2 problems" in answer.text
    assert "B has card 1 too" in answer.text and not site.customers.all()


def test_a_voice_is_not_taken_without_consent(served, manager):
    page = f"/people/{served.site.customers.add('Starter').id}"
    for action in ("enrol", "invite"):
        answer = manager.post(page, do=action, unit=served.front.id, until="tomorrow")
        assert answer.status == 422 and "consent" in answer.text
    starter = served.site.customers.get("Starter")
    assert not starter.invited and not served.service.enrolment(starter)


def test_other_computers_need_tls(site, host):
    assert host("serve", "--listen", "0.0.0.0:0").is_error("only over TLS")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"listen": "8080"}, "no address and port"),
        ({"mqtt": "http://127.0.0.1"}, "no broker's address"),
        ({"webhook": "127.0.0.1/alarm"}, "no web address"),
        ({"certificate": __file__}, "as PEM"),
        ({"ports": ["frnot"]}, "no unit called"),
    ],
)
def test_bad_options_are_refused(site, options, words):
    options = {"listen": "127.0.0.1:0"} | options
    with pytest.raises(VoxlatchError, match=words), serve(site.folder, **options):
        pass


def test_a_port_in_use_is_told(site, host):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert host("serve", "--listen", f"127.0.0.1:{taken.getsockname()[1]}").is_error("in use")


def test_it_serves_over_tls(site, tls):
    with serve(site.folder, "localhost:0", **tls) as running:
        owner = Visitor(running.address, ca_certs=str(tls["certificate"])).enter(running.url)
        assert running.url.startswith("https://") and owner.cookie.startswith("__Host-")
        assert owner.post("/people", {"Origin": running.address}, do="add", name="A").status == 303
