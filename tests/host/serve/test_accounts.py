"""Accounts and signing in."""

from unittest import mock
from urllib.parse import quote

import pytest

from tests.host.serve.conftest import PASSWORD, Visitor
from voxlatch.cli import accounts
from voxlatch.errors import VoxlatchError
from voxlatch.serve.running import serve
from voxlatch.site import backup


@pytest.fixture
def running(site):
    site.accounts.add("Boss", "manager", PASSWORD)
    with serve(site.folder, "127.0.0.1:0") as running:
        yield running


def test_each_change_to_an_account_has_one_entry_and_makes_a_backup_due(site, host, tmp_path):
    for options in (["--role", "receptionist"], [], ["--remove"]):
        backup.backup(site, tmp_path / "backup", overwrite=True, plain=True)
        assert host("account", "Desk", *options, typed=PASSWORD + "\n").status == 0
        assert backup.is_due(site)
    actions = [entry.action for entry in site.audit.latest(9) if "Desk" in entry.action]
    assert actions == ["Removed the account Desk", *["Set the account Desk, as receptionist"] * 2]


def test_changing_a_password_does_not_bring_back_a_removed_account(site):
    account = site.accounts.add("Desk", "receptionist", PASSWORD)
    site.accounts.remove("desk")
    with pytest.raises(VoxlatchError, match="sign in again"):
        site.accounts.change_password(account, PASSWORD)
    assert not site.accounts.all()


def test_the_last_manager_goes_only_with_a_warning(site, running, host):
    owner = Visitor(running.address).enter(running.url)
    assert "This is the last manager" in owner.get("/settings/accounts").text
    site.accounts.add("Deputy", "manager", PASSWORD)
    assert "last manager" not in owner.get("/settings/accounts").text
    assert host("account", "Deputy", "--remove").err == ""
    demoted = host("account", "boss", "--role", "receptionist", typed=PASSWORD + "\n")
    assert demoted.status == 0 and "Boss is the last manager" in demoted.err
    assert "With no manager's account" in owner.get("/settings/accounts").text


def test_a_terminal_is_asked_before_the_last_manager_goes(site, host, monkeypatch):
    site.accounts.add("Boss", "manager", PASSWORD)
    monkeypatch.setattr(accounts, "sys", mock.Mock(**{"stdin.isatty.return_value": True}))
    assert host("account", "Boss", "--remove", typed="n\n").is_error("Nothing was changed")
    assert host("account", "Boss", "--remove", "--yes").status == 0 and not site.accounts.all()


def test_a_new_password_does_not_wait_out_the_old_ones_failures(site, running):
    boss = Visitor(running.address)
    assert [boss.sign_in("Boss", "wrong").status for _ in range(6)][-1] == 429
    site.accounts.set("Boss", "manager", "a new password")
    assert boss.sign_in("Boss", "a new password").status == 303


def test_signing_in_returns_to_the_page_and_never_leaves_the_console(running):
    def lands(form):
        return Visitor(running.address).post(form, name="Boss", password=PASSWORD).headers

    form = Visitor(running.address).get("/log?name=zo%C3%AB+b&page=2").headers["Location"]
    assert lands(form)["Location"] == "/log?name=zo%C3%AB+b&page=2"
    for elsewhere in ("//a.example", "/\\a.example", "/\t/a.example", "https://a.example"):
        assert lands(f"/sign-in?then={quote(elsewhere)}")["Location"] == "/"
