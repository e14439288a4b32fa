"""Imports and exports, of files as spreadsheets save them."""

from datetime import date, datetime

import openpyxl
import pytest
from openpyxl.styles import Font

from voxlatch import people
from voxlatch.errors import VoxlatchError
from voxlatch.people import sheets
from voxlatch.site import Site

PEOPLE = [
    ("Müller, Zoë", "Staff", 1234, date(2027, 4, 3), date(2027, 12, 31)),
    ("René Lefèvre", None, None, None, None),
]
HEADER = "name,group,card,from,until\n"


@pytest.fixture
def load(site, host, tmp_path):
    site.groups.set("Staff", "always")

    def load(content, *options, edit=None, **more):
        path = tmp_path / "people.csv"
        if isinstance(content, list):
            book = openpyxl.Workbook()
            for row in content:
                book.active.append(row)
            if edit:
                edit(book.active)
            book.save(path := tmp_path / "people.xlsx")
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return host("import", path, *options, *["--yes"] * ("typed" not in more), **more)

    return load


def held(site):
    return [(c.name, c.group, c.card, c.first_day, c.last_day) for c in site.customers.all()]


FORMS = {
    "plain": HEADER + '"Müller, Zoë",staff,1234,2027-04-03,2027-12-31\nRené Lefèvre,,,,\n',
    "German Excel": "Name;Group;Card;From;Until\r\n"
    "Müller, Zoë;Staff;1.234;03.04.2027;31.12.2027\r\nRené Lefèvre;;;;\r\n;;;;\r\n",
    "American": "\ufeffStaff list,,\n\n Until ,NAME,card,from,group,notes\n"
    '12/31/27,"Müller, Zoë","1,234",4/3/27 0:00,staff,x\n,René  Lefèvre\n',
    "British, as Unicode text": "name\tgroup\tcard\tfrom\tuntil\n"
    "Müller, Zoë\tstaff\t01234\t03/04/2027\t31/12/2027\nRené Lefèvre\n".encode("utf-16"),
    "spelt out": "sep=|\rname|group|card|from|until\r"
    "Müller, Zoë|staff|1234.0|3-Apr-27|2027年12月31日\rRené Lefèvre||||",
    "a personnel system's": "Employee #,Last Name,First_Name,Department,Badge No.,HireDate,"
    "Termination date (DD/MM/YYYY),E-mail,Employment Status,Unheard of\n"
    '1,,"Müller, Zoë",Staff,1.234E+03,46480,2027-12-31 23:59:59,z@example.org,Active,\n'
    "2,Lefèvre,René,-,n/a,14/09/98,9999-12-31,,Active,\nTotal: 2,,,,,,,,,\n",
    "names whole and apart": "Employee,Name,First name,Group,Department,Card,From,Until\n"
    '1,"Müller, Zoë",Zoë,Staff,Sales,1234,20270403,46752\n'
    "2,Lefèvre,René,none,Sales,,1998-09-01,never\n,Grand total,,,,1234,,\n",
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
        ("b,,1.20E+03,,", "may be rounded"),
        ("b,,,2027,", "not a date"),
        ("b,,,,#N/A", "not a date"),
        ("b,,,,31/12/99", "may stand for no end"),
        ("b,,,,1900-01-01", "may stand for no end"),
        ("b,,,9999-12-31,", "2000 to 2099"),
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
        ("name,untill\na,2027-01-01", "has untill, which may limit access"),
        ("name,email expiry\na,2027-01-01", "may limit access"),
        ("name,,card\na,2027-01-01,1", "has column B, which"),
        ("Name;Vorname\nMarsh;Ada", "--column MEANING=Vorname"),
        ("Surname,card\nMarsh,1", "no column called first name"),
        ("name,until,Badge expiry\na,,2027-01-01", "two columns for until"),
        ("name,status\na,no", "1 problem"),
        ("name\nBegoña".encode("cp1252"), "Line 2 of"),
        ("name\nAda".encode("utf-16-le"), "is not text"),
        ("name,card,card\na,1,2", "two columns"),
        ('name,card\n"a,1\nb,2\n', "check its quotes"),
        ("", "no column called name"),
        (b"PK\x03\x04cut short", "no sound XLSX"),
        ([["name", "until"], ["a", "=TODAY()"]], "formulas with no results"),
        ("name\n" + "a\n" * (sheets.MOST_STATES + 1), "over 20,000 rows"),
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
    plan = people.plan(site, tmp_path / name)
    assert [column.heading for column in plan.source.table.columns] == list(people.COLUMNS)
    assert (plan.changes, plan.unchanged) == ([], 4)


def test_a_merged_cell_applies_to_all_its_rows(site, load):
    def merge(sheet):
        for area in ("A1:A2", "B1:B2", "C1:D1", "B3:B5", "D3:D4", "F1:XFD2"):
            sheet.merged_cells.add(area)

    ends = date(2027, 6, 30)
    rows = [["Name", "Group", "Dates"], [None, None, "From", "Until"]]
    assert load([*rows, ["a", "staff", None, ends], ["b"], ["c"]], edit=merge).status == 0
    assert [(c.group, c.last_day) for c in site.customers.all()] == [
        *[("Staff", ends)] * 2,
        ("Staff", None),
    ]


def hide(dimensions, key):
    return lambda sheet: setattr(getattr(sheet, dimensions)[key], "hidden", True)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda sheet: sheet.merge_cells("A3:B3"), "Row 3: Column until: it is merged"),
        (lambda sheet: setattr(sheet["A3"], "font", Font(strike=True)), "Row 3: Column name"),
        (hide("column_dimensions", "B"), "The column until of"),
    ],
)
def test_a_workbook_that_shows_other_than_it_holds_is_refused(site, load, edit, words):
    outcome = load([["name", "until"], ["a", date(2027, 6, 30)], ["b"]], edit=edit)
    assert outcome.status == 2 and words in outcome.err and not held(site)


def test_hidden_rows_are_left_out_and_named(site, load):
    rows = [["name", "status"], ["a", "active"], ["b", "left"], ["c", "active"]]
    assert "hidden or filtered: row 3" in load(rows, edit=hide("row_dimensions", 3)).err
    assert [row[0] for row in held(site)] == ["a", "c"]


def test_a_serial_counts_from_its_workbooks_first_day(site, load):
    def on_a_mac(sheet):
        sheet.parent.epoch = datetime(1904, 1, 1)

    load([["name", "until"], ["a", 46419]])
    load([["name", "until"], ["b", 46419 - 1462]], edit=on_a_mac)
    assert [row[4] for row in held(site)] == [date(2027, 2, 1)] * 2


def test_the_site_remembers_columns_and_an_encoding_only_once_they_are_used(site, load):
    def sheet(name, encoding="cp1252"):
        return f"Prénom;Nom;Départ;Bureau\n{name};31.12.2027;4\n".encode(encoding)

    told = ["first-name=prénom", "last name=Nom", "until=Départ", "ignore=Bureau"]
    options = ["--encoding=cp1252", *(f"--column={pair}" for pair in told)]
    assert load(sheet("Begoña;Ruiz"), *options, typed="n\n").is_error("Nothing was changed")
    assert load(sheet("Begoña;Ruiz")).is_error("save it as CSV UTF-8")
    assert load(sheet("Begoña;Ruiz"), *options).status == 0
    assert "not used: Bureau" in load(sheet("Mary;O’Hara")).err
    assert load(sheet("Zoë;Marsh", "utf-8")).is_error("would garble")
    assert load(sheet("Zoë;Marsh", "utf-8-sig")).status == 0
    assert [(row[0], row[4]) for row in held(site)] == [
        (name, date(2027, 12, 31)) for name in ("Begoña Ruiz", "Mary O’Hara", "Zoë Marsh")
    ]


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--column=until", "names no column"),
        ("--column=end=name", "cannot hold end"),
        ("--column=until=Austritt", "no column called Austritt"),
        ("--encoding=hex", "no encoding called hex"),
    ],
)
def test_a_mistyped_option_is_refused(load, option, words):
    assert load("name\na\n", option).is_error(words)


def test_many_rows_with_one_fault_are_one_message(load):
    outcome = load("name,group\n" + "".join(f"p{n},Night shift\n" for n in range(40)))
    assert outcome.is_error("the 1 problem above") and outcome.err.count("\n") == 2
    assert "Rows 2-41: " in outcome.err and "host group 'Night shift' --hours" in outcome.err


def test_a_status_suspends_and_never_resumes(site, load):
    load("name,Active\na,yes\nb,no\nc,\n")
    assert "stay suspended: b" in load("name,status\na,Terminated\nb,Active\n").err
    assert [customer.suspended for customer in site.customers.all()] == [True, True, False]


def with_doors(site):
    site.groups.set("Staff", "mon-fri 08:00-18:00")
    for number, name in enumerate(("front", 'vault; "B"', "all")):
        site.units.name(site.units.register(str(number), "door"), name)
    site.config.set({"admit": "listed"}, site.units.get('vault; "B"'))
    return site.units.all()


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_an_export_takes_doors_and_suspensions_to_another_site(site, tmp_path, name):
    def everything(of):
        doors = [{u.name for u in of.units.listing(c)} for c in of.customers.all()]
        return held(of), doors, [(c.everywhere, c.suspended) for c in of.customers.all()]

    units = with_doors(site)
    for number, (at, everywhere) in enumerate([([], 1), ([], 0), (units, 0), (units[2:], 1)]):
        customer = site.customers.enrol(f"p{number}", None, group="staff", card=number)[0]
        site.customers.admit(customer, at, everywhere)
    site.customers.suspend("p2")
    people.export(site, tmp_path / name)
    assert not people.plan(site, tmp_path / name).changes
    with Site(tmp_path / "other") as other:
        with_doors(other)
        people.apply(other, people.plan(other, tmp_path / name))
        assert everything(other) == everything(site)


def test_an_enrolment_keeps_the_doors_of_the_list(site, load, host):
    with_doors(site)
    assert "no unit called frnot: did you mean front" in load("name,doors\na,frnot\n").err
    load("name,doors\na,Front\nb,\n")
    for name, doors in {"a": ["front"], "b": []}.items():
        assert host("enroll", name, "--code-only").status == 0
        assert [unit.name for unit in site.units.admitting(site.customers.get(name))] == doors


@pytest.mark.parametrize(
    ("column", "value", "gains"),
    [
        ("until", "", ["a later last day"]),
        ("until", "2090-06-01", []),
        ("from", "1998-01-01", ["an earlier first day"]),
        ("from", "2090-02-01", []),
        ("group", "n/a", ["more hours"]),
        ("group", "nights", ["more hours"]),
        ("group", "mornings", []),
        ("doors", "everywhere", ["more doors"]),
        ("doors", "none", []),
        ("card", "9", []),
    ],
)
def test_more_access_is_told_first_and_apart(site, load, column, value, gains):
    front = with_doors(site)[1]
    site.groups.set("nights", "sun 22:00-02:00")
    site.groups.set("mornings", "tue 08:00-12:00")
    days = {"first_day": date(2090, 1, 1), "last_day": date(2090, 12, 31)}
    site.customers.enrol("known", None, [front], group="staff", **days)
    sheet = f"name,{column}\nnew,\nknown,{value}\n"
    out = load(sheet, typed="n\n").out
    assert out.startswith("This gives more access to 1 customer:\nchange known") == bool(gains)
    records = {record["name"]: record for record in load(sheet, "--json").records}
    assert (records["known"]["widens"], records["new"]["widens"]) == (gains, [])


def test_the_site_is_locked_for_as_few_statements_however_long_the_list(site, tmp_path):
    def statements(prefix, rows):
        lines = (f"{prefix}{n},{n + rows}\n" for n in range(rows))
        (tmp_path / "a.csv").write_text("name,card\n" + "".join(lines))
        plan, seen = people.plan(site, tmp_path / "a.csv"), []
        site.database.connection.set_trace_callback(seen.append)
        people.apply(site, plan)
        return len(seen) - seen.index("BEGIN IMMEDIATE")

    assert statements("a", 2) == statements("b", 500)
    assert len({customer.code for customer in site.customers.all()}) == 502
    assert site.audit.latest(1)[0].action.startswith("Imported a staff list: 500 new")


@pytest.mark.parametrize(
    ("column", "value", "withdraws"),
    [
        ("until", "2090-01-01", True),
        ("status", "left", True),
        ("doors", "none", True),
        ("until", "", False),
    ],
)
def test_a_unit_that_is_away_is_said_to_lack_what_an_import_took(
    rig, tmp_path, column, value, withdraws
):
    site, file = rig.site, tmp_path / "staff.csv"
    site.customers.enrol("a", None, last_day=date(2090, 6, 1))
    unit = site.units.get(rig.sync().unit)
    file.write_text(f"name,{column}\na,{value}\n")
    people.apply(site, people.plan(site, file))
    lacks = site.doors.compare(unit)
    assert lacks.rules and bool(lacks.withdrawn) == withdraws
