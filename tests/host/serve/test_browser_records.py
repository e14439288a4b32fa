"""The log, backups, imports and signing in, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.host.serve.conftest import PASSWORD
from tests.host.serve.test_browser import browser, follow, press, sees, tab  # noqa: F401
from tests.host.site.test_log import visit
from voxlatch.serve.running import serve
from voxlatch.site import backup, encryption


@pytest.fixture
def page(site, tab):  # noqa: F811
    with serve(site.folder, "127.0.0.1:0") as running:
        tab.goto(running.url)
        yield tab


def test_the_export_has_the_filters_that_are_typed(site, page):
    for name in ("Zoë Marsh", "Ben Okafor"):
        visit(site, site.customers.enrol(name, None)[0], 0)
    follow(page, "Log")
    page.get_by_label("Person").fill("zoe")
    with page.expect_download() as export:
        press(page, "Export as CSV")
    rows = export.value.path().read_text(encoding="utf-8").splitlines()[1:]
    assert [row.split(",")[3] for row in rows] == ["Zoë Marsh"]
    press(page, "Filter")
    expect(page.get_by_role("row", name="Accepted")).to_have_count(1)


def test_a_download_shows_as_the_last_backup_and_leaves_no_passphrase(
    site, page, tmp_path, monkeypatch
):
    monkeypatch.setattr(encryption, "WORK", 2)
    site.customers.enrol("Porter", None)
    follow(page, "Settings", "Backup")
    for _ in range(2):
        sees(page, "One is due")
        fields = [page.get_by_label(label) for label in ("Passphrase", "The same again")]
        for field in fields:
            field.fill(PASSWORD)
        with page.expect_download() as file:
            press(page, "Download")
        sees(page, "Up to date")
        expect(page.get_by_text("never")).to_be_hidden()
        assert [field.input_value() for field in fields] == ["", ""]
        backup.restore(file.value.path(), tmp_path / "new", True, PASSWORD)
        site.accounts.set("Desk", "receptionist", PASSWORD)


def test_a_session_that_ends_returns_to_its_page(site, page):
    site.accounts.add("Boss", "manager", PASSWORD)
    follow(page, "Settings", "Accounts")
    wanted = page.url
    page.context.clear_cookies()
    sees(page, "No account, or a lost password?")
    for password in ("wrong", PASSWORD):
        page.get_by_label("Name").fill("Boss")
        page.get_by_label("Password").fill(password)
        press(page, "Sign in")
    expect(page).to_have_url(wanted)


def test_an_import_asks_for_the_encoding_and_the_columns_once(site, page, tmp_path):
    def check(row):
        file = tmp_path / "staff.csv"
        file.write_text(f"Name;Vorname;Gruppe\n{row}\n", encoding="cp1252")
        follow(page, "People", "Import")
        page.get_by_label("File").set_input_files(file)
        press(page, "Check the file")

    check("Ruiz;Begoña;staff")
    sees(page, "is not in the encoding utf-8")
    page.get_by_label("Encoding").select_option(label="Begoña · Western European (Windows)")
    press(page, "Check again")
    page.get_by_label("Vorname").select_option("first-name")
    page.get_by_label("Gruppe").select_option("group")
    press(page, "Check again")
    sees(page, "Open Groups")
    site.groups.set("staff", "mon-fri 08:00-18:00")
    press(page, "Check again")
    press(page, "Import them")
    expect(page.get_by_role("row", name="Begoña Ruiz")).to_contain_text("staff")
    check("Ruiz;Begoña;")
    sees(page, "More access for 1 customer")
    expect(page.get_by_role("row", name="Begoña Ruiz")).to_contain_text("More hours")
    page.get_by_label("Gruppe").select_option("ignore")
    expect(page.get_by_role("button", name="Import them")).to_be_disabled()
