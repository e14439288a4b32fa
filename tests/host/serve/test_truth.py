"""The console says what the doors do, and a stale or repeated form does no harm."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta

import pytest

from tests.host.serve.conftest import PASSWORD, Visitor, serving, until
from tests.rig import read
from voxlatch.speech.digits import Said

TOMORROW = datetime.now(UTC) + timedelta(days=1)


@pytest.fixture
def desk(site, running):
    site.accounts.add("Desk", "receptionist", PASSWORD)
    desk = Visitor(running.address)
    desk.sign_in("Desk")
    return desk


def told(client, path, **fields):
    """The page that a form leads to."""
    answer = client.post(path, **fields)
    return client.get(answer.headers["Location"]).text if answer.status == 303 else answer.text


def hidden(page, name):
    return re.search(rf'name="{name}" value="(.*?)">', page.text)[1]


def opened(page):
    """What a page's Save form sends, if nothing in it is touched."""
    was = hidden(page, "was")
    return json.loads(was) | {"was": was, "do": "save", "once": hidden(page, "once")}


def unplug(served):
    served.rig.play("unplug")
    until(lambda: served.front.offline)


def test_a_lockdown_outlasts_the_service_and_its_end_is_not_claimed_early(rig):
    code = rig.site.customers.enrol("Porter", None)[0].code
    with serving(rig) as served:
        unplug(served)
        page = told(Visitor(served.address).enter(served.url), "/", do="lock_down")
        assert "front is NOT YET in lockdown" in page and "In lockdown: " not in page
    rig.play("plug")
    with serving(rig) as served:
        assert not rig.opens(code)
        unplug(served)
        manager = Visitor(served.address).enter(served.url)
        assert "In lockdown" in manager.get("/").text
        page = told(manager, "/", do="release")
        assert "front is not yet released" in page and "Back to normal" not in page
        rig.play("plug")
        served.synced()
        assert rig.opens(code) and "release waits" not in manager.get("/").text


def test_each_page_names_the_door_that_lacks_a_change(served, manager):
    site = served.site
    porter, guest = (
        site.customers.enrol("Porter", None)[0],
        site.customers.invite("Guest", TOMORROW),
    )
    page = f"/people/{porter.id}"
    served.synced()
    assert "Admitted now at: front" in manager.get(page).text
    unplug(served)
    slip = told(manager, page, do="new_code")
    assert "NOT YET at front" in slip and "Does not work yet at: front" in slip
    assert "NOT YET at front" in told(manager, "/visitors", do="cancel", key=guest.id)
    new = manager.post("/visitors", do="add", name="Courier", until="tomorrow")
    assert "Does not work yet at: front" in new.text and "front: any time" not in new.text
    assert "Admitted now at: no unit" in manager.get(page).text
    doors = manager.get("/").text
    assert "STILL ADMITS, as before: Guest, Porter." in doors and "latest for Courier" in doors
    assert "host sync" not in slip + doors

    served.rig.play("plug")
    served.synced()
    assert "front: any time" in manager.get(new.path).text
    assert "STILL" not in manager.get("/").text and not served.rig.opens(porter.code)


def test_a_used_up_code_a_lockout_and_the_end_of_a_hold_are_shown(served, manager):
    site, rig = served.site, served.rig
    guest, porter = (
        site.customers.invite("Guest", TOMORROW, 1),
        site.customers.enrol("Porter", None)[0],
    )
    site.customers.suspend(porter)
    served.synced()
    assert 'good">Issued' in manager.get("/visitors").text and rig.opens(guest.visitor_code)
    until(lambda: 'plain">Used up' in manager.get("/visitors").text)
    rig.play(*[f"keys {porter.code}#", "wait 901"] * 20)
    site.customers.suspend(porter, False)
    until(lambda: 'bad">Locked out' in manager.get("/people").text)
    assert "front refuses them, as they are locked out" in manager.get(f"/people/{porter.id}").text
    assert "Admitted now at: front" in told(manager, f"/people/{porter.id}", do="forgive")

    told(manager, "/", do="hold", key=served.front.id, until="2090-01-02 17:30")
    assert "Stands unlocked until 2090-01-02 17:30" in manager.get("/").text


def test_a_form_opened_earlier_saves_only_what_was_changed_in_it(site, owner):
    porter = site.customers.enrol("Porter", None)[0]
    site.groups.set("staff", "mon 08:00-09:00")
    paths = f"/people/{porter.id}", "/settings", "/groups/edit?name=staff"
    person, settings, group = (opened(owner.get(path)) for path in paths)
    site.customers.set_last_day(porter, date(2090, 1, 1))
    site.customers.admit(porter, [site.units.register("01", "door")])
    site.config.set({"strictness": "strict"})
    site.groups.set("staff", "never")
    edits = person | {"card": 7}, settings | {"open_seconds": 9}, group | {"friday": "10:00-11:00"}
    for path, form in zip(paths, edits, strict=True):
        assert owner.post(path, **form).status == 303
    porter, values = site.customers.get(porter), site.config.values()
    assert (porter.card, porter.last_day, porter.everywhere) == (7, date(2090, 1, 1), False)
    assert site.units.listing(porter) and (values["strictness"], values["open_seconds"]) == (
        "strict",
        9,
    )
    assert site.groups.all() == {"staff": {None: "fri 10:00-11:00"}}


def test_a_conflict_is_shown_and_saving_again_undoes_nothing_else(site, owner):
    page = f"/people/{site.customers.enrol('Porter', None)[0].id}"
    form = opened(owner.get(page))
    site.customers.set_terms("Porter", last_day=date(2090, 1, 1), card=7)
    conflict = owner.post(page, **form | {"until": "2091-01-01"})
    assert conflict.status == 422 and "the last day is now 2090-01-01" in conflict.text
    assert site.customers.get("Porter").last_day == date(2090, 1, 1)
    assert 'value="2091-01-01"' in conflict.text and 'value="7"' in conflict.text
    assert owner.post(page, **opened(conflict) | {"until": "2091-01-01"}).status == 303
    assert site.customers.get("Porter").card == 7
    assert owner.post(page, do="save", was="[").status == 422


def code_on(page):
    return re.search(r'id="code">(\d+)', page.text)[1]


def test_a_slip_or_its_form_sent_again_issues_no_other_code(site, owner, desk):
    page = f"/people/{site.customers.enrol('Porter', None)[0].id}"
    form = {"do": "new_code", "once": hidden(owner.get(page), "once")}
    slip = owner.post(page, **form)
    again = owner.get(slip.path), owner.post(page, **form)
    assert {code_on(shown) for shown in (slip, *again)} == {site.customers.get("Porter").code}
    assert desk.get(slip.path).status == 404
    owner.post(page, do="new_code", once=hidden(owner.get(page), "once"))
    stale = owner.get(slip.path).text
    assert "since been replaced" in stale and site.customers.get("Porter").code not in stale


def test_a_double_click_on_approve_gives_the_slip_twice(site, owner, rig):
    starter = site.customers.invite_to_enrol(site.customers.add("Starter"), TOMORROW)
    takes = [Said("", take) for take in read(rig.voices.takes)]
    site.offers.add(starter, site.units.register("01", "door"), takes)
    page = f"/people/{starter.id}"
    form = {
        "do": "approve",
        "key": site.offers.all()[0].time,
        "once": hidden(owner.get(page), "once"),
    }
    with ThreadPoolExecutor(2) as pool:
        slips = pool.map(lambda _: code_on(owner.post(page, **form)), range(2))
    assert [*slips] == [starter.code] * 2


def test_a_form_sent_again_later_says_that_it_did_nothing(site, owner):
    page = f"/people/{site.customers.enrol('Porter', None)[0].id}"
    site.customers.suspend("Porter")
    form = {"do": "resume", "once": hidden(owner.get(page), "once")}
    assert "is not suspended" in told(owner, page, **form)
    site.customers.suspend("Porter")
    assert "nothing more was done" in told(owner, page, **form)
    assert site.customers.get("Porter").suspended


def test_on_a_site_with_groups_none_has_to_be_chosen(site, owner):
    site.groups.set("staff", "always")
    assert "any hour: choose one" in owner.post("/people", do="add", name="A").text
    assert owner.post("/people", do="add", name="A", group="none").status == 303


def test_a_receptionist_ends_no_code_and_issues_none_for_long(site, desk):
    code = site.customers.invite("Courier", TOMORROW).visitor_code
    assert "ask a manager to end it." in told(
        desk, "/visitors", do="add", name="courier", until="2h"
    )
    assert "7 days at most" in told(desk, "/visitors", do="add", name="B", until="2099-01-01")
    assert [customer.visitor_code for customer in site.customers.all()] == [code]


def test_a_duress_code_can_be_removed(served, manager):
    page = f"/people/{served.site.customers.enrol('Porter', None)[0].id}"
    code = code_on(manager.post(page, do="duress_code"))
    assert "Remove the duress code" in manager.get(page).text
    assert "has no duress code. In force at front." in told(manager, page, do="remove_duress_code")
    assert not served.rig.opens(code)


def log(site, event, customer=0, reason=""):
    now = int(datetime.now(UTC).timestamp()) + 5
    entry = {"date": now, "boot": 1, "uptime": 1, "customer": customer, "score": None}
    site.log.add(
        site.units.register("01", "door"), [entry | {"event": event, "reason": reason}] * 3, now, 0
    )


def test_a_receptionist_sees_an_alarm_and_acknowledging_it_keeps_the_page(site, owner, desk):
    log(site, "forced")
    assert "Door forced" in desk.get("/visitors").text and "Acknowledge" not in desk.get("/").text
    for came_from, back in ((f"{owner.address}/people?q=a",) * 2, ("http://localhost:1/", "/")):
        answer = owner.post("/", {"Referer": came_from}, do="acknowledge", key=site.log.newest())
        assert answer.headers["Location"] == back
    assert "Door forced" not in desk.get("/").text


def test_advice_names_no_command(site, owner):
    site.customers.suspend(porter := site.customers.enrol("Porter", None)[0])
    for reason in ("suspended", "voice", "no-date", "wrong length", "no-digits", "missing"):
        site.database.run("DELETE FROM log")
        log(site, "refused", porter.id, reason)
        page = owner.get("/people/struggling").text
        assert "Porter" in page and "host " not in page
