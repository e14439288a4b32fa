"""Imports and exports, of files as spreadsheets save them."""

from datetime import date, datetime

import openpyxl
import pytest

from voxlatch import people
from voxlatch.errors import VoxlatchError
from voxlatch.people import sheets

PEOPLE = [
    ("Müller, Zoë", "Staff", 1234, date(2027, 4, 3), date(2027, 12, 31)),
    ("René Lefèvre", None, None, None, None),
]
HEADER = "name,group,card,from,until\n"


@pytest.fixture
def load(site, host, tmp_path):
    site.groups.set("Staff", "always")

    def load(content, *options, **more):
        path = tmp_path / "people.csv"
        if isinstance(content, list):
            book = openpyxl.Workbook()
            for row in content:
                book.active.append(row)
            book.save(path := tmp_path / "people.xlsx")
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return host("import", path, *(options or ["--yes"]), **more)

    return load


def held(site):
    return [(c.name, c.group, c.card, c.first_day, c.last_day) for c in site.customers.all()]


FORMS = {
    "plain": HEADER + '"Müller, Zoë",staff,1234,2027-04-03,2027-12-31\nRené Lefèvre,,,,\n',
    "German Excel": "Name;Group;Card;From;Until\r\n"
    "Müller, Zoë;Staff;1.234;03.04.2027;31.12.2027\r\nRené Lefèvre;;;;\r\n;;;;\r\n".encode(
        "cp1252"
    ),
    "American": "\ufeffStaff list,,\n\n Until ,NAME,card,from,group,notes\n"
    '12/31/27,"Müller, Zoë","1,234",4/3/27 0:00,staff,x\n,René  Lefèvre\n',
    "British, as Unicode text": "name\tgroup\tcard\tfrom\tuntil\n"
    "Müller, Zoë\tstaff\t01234\t03/04/2027\t31/12/2027\nRené Lefèvre\n".encode("utf-16"),
    "spelt out": "sep=|\rname|group|card|from|until\r"
    "Müller, Zoë|staff|1234.0|3-Apr-27|2027年12月31日\rRené Lefèvre||||",
    "workbook": [
        [None, "Our staff"],
        [None, *people.COLUMNS],
        [None, "Müller, Zoë", "staff", 1234.0, datetime(2027, 4, 3), "December 31st, 2027"],
        [],
        [None, "René Lefèvre"],
    ],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_people(site, load, form):
    outcome = load(FORMS[form])
    assert outcome.status == 0 and held(site) == PEOPLE, outcome.err


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("b,,,03/04/2027,", "its day or its month first"),
        ("b,,,,2027-02-30", "not a date"),
        ("b,,,2027-02-03 14:00,", "no time of day"),
        ("b,,,2027-02-03,2027-02-02", "after their last"),
        ("b,,,,2127-02-02", "2000 to 2099"),
        ("b,staf,,,", "did you mean Staff"),
        ("b,,70000,,", "no card number"),
        ("b,,1.5,,", "no card number"),
        ("b,,7,,", "a has card 7 too"),
        (" A ,,,,", "in row 2 too"),
        (",staff,,,", "it is empty"),
        ("#N/A,,,,", "no name"),
        ("Total,,7000,,", "no name"),
        ("-----,,,,", "no name"),
        ("b,,,,,extra", "no heading"),
    ],
)
def test_a_problem_is_told_by_its_row_and_nothing_is_imported(site, load, row, words):
    outcome = load(f"{HEADER}a,,7,,\n\n{row}\n")
    assert outcome.is_error("Nothing was imported") and not held(site)
    assert outcome.err.startswith("Row 4: ") and words in outcome.err


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("name,until\na,31/12/2027\nb,12/31/2027\nc,03/04/2027", "3 problems"),
        ("name,untill\na,2027-01-01", "call it until"),
        ("name,valid until\na,2027-01-01", "call it until"),
        ("name,card,card\na,1,2", "two columns"),
        ('name,card\n"a,1\nb,2\n', "check its quotes"),
        ("", "no column called name"),
        (b"PK\x03\x04cut short", "no sound XLSX"),
        ([["name", "until"], ["a", "=TODAY()"]], "formulas with no results"),
        ("name\n" + "a\n" * (sheets.MOST_ROWS + 1), "over 20,000 rows"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_trusted_is_refused(site, load, content, words):
    assert load(content).is_error(words) and not held(site)


def test_an_import_shows_its_changes_asks_and_touches_only_its_columns(site, load, host):
    a, _ = site.customers.enrol("a", None, card=1, group="staff", last_day=date(2030, 1, 1))
    site.customers.enrol("b", None, card=2)
    before, swapped = held(site), "name,card,until\nA,2,\nb,1,\nc,,\n"
    asked = load(swapped, "--json", typed="n\n")
    assert asked.is_error("Nothing was changed") and held(site) == before
    assert [r["action"] for r in asked.records] == ["change", "change", "add"]
    assert asked.records[0]["before"] == {"card": 1, "until": "2030-01-01"}
    assert load(swapped).status == 0 and site.customers.get("a").code == a.code
    assert [row[:3] for row in held(site)] == [("a", "Staff", 2), ("b", None, 1), ("c", None, None)]
    assert "3 unchanged" in load(swapped).out

    unit = site.units.register("board", "door")
    waiting = host("list", "--codes", "--json").records[2]
    assert (waiting["state"], waiting["code"], waiting["units"]) == ("waiting", None, [])
    assert host("enroll", "c", "--code-only", "--json").records[0]["warnings"] == []
    assert len(site.units.customers(unit)) == 3


def test_a_plan_is_not_applied_to_a_site_that_has_changed(site, tmp_path):
    (tmp_path / "a.csv").write_text("name\na\n")
    plan = people.plan(site, tmp_path / "a.csv")
    site.customers.enrol("b", None)
    with pytest.raises(VoxlatchError, match="changed meanwhile"):
        people.apply(site, plan)


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_an_export_holds_no_formula_or_code_and_imports_as_it_was(site, load, host, tmp_path, name):
    load(FORMS["plain"] + "=1+1,,,,\n007,,0,,\n")
    assert host("export", tmp_path / name).status == 0
    assert host("export", tmp_path / name).is_error("exists")
    if name.endswith("csv"):
        assert "\n'=1+1," in (tmp_path / name).read_text(encoding="utf-8")
    assert sheets.read(tmp_path / name, "name", people.COLUMNS).columns == list(people.COLUMNS)
    plan = people.plan(site, tmp_path / name)
    assert (plan.changes, plan.unchanged) == ([], 4)
