"""The manual's commands, example and links are true."""

import re
import shlex

import pytest

from tests.conftest import ROOT
from tests.rig import SYNTHETIC
from voxlatch.cli import COMMANDS
from voxlatch.site.log import EVENTS
from voxlatch.site.settings import DEFAULTS, SETTINGS

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("hw/*.md")]


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text(page), re.DOTALL)


README_LINES = "".join(blocks("README.md", "sh")).splitlines()


def test_the_readmes_host_commands_work(rig, host, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VOXLATCH_PASSPHRASE", "in place of a terminal")
    commands = [line for line in README_LINES if line.startswith("host ")]
    assert commands
    for line in commands:
        if line.startswith("host enroll"):
            rig.sim.do(*[f"say {take}" for take in SYNTHETIC.takes], rig.genuine)
        arguments = shlex.split(line.replace("/dev/ttyACM0", rig.sim.port))[1:]
        assert host(*arguments, typed="a\ny\n").status == 0, line


def test_the_readmes_other_commands_are_the_ones_that_ci_runs():
    others = [
        line.removesuffix(" --serve") for line in README_LINES if not line.startswith("host ")
    ]
    assert len(others) == 2 and set(others) <= set(text(".ci/run").splitlines())


def test_the_api_example_works(capsys):
    exec(blocks("docs/api.md", "python")[0], {})
    assert capsys.readouterr().out == "True True\n"


def test_every_command_event_and_setting_is_listed_with_its_default():
    page = text("docs/commands.md")
    assert [name for name in (*COMMANDS, *EVENTS) if f"`{name}" not in page] == []
    documented = dict(re.findall(r"^\| `(\w+)` \| ?`?(\w*)`? \|", page, re.MULTILINE))
    for name, setting in SETTINGS.items():
        value = setting.values.parse(documented[name])
        assert ("" if value is None else value) == DEFAULTS[name], name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_reason_that_the_dialogues_log_is_listed():
    firmware = ROOT / "device/voxlatch_unit"
    files = [firmware / "rules.py", firmware / "app.py", *firmware.glob("dialogue/*.py")]
    lines = [line for file in files for line in text(file).splitlines()]
    lines += [
        line
        for file in firmware.rglob("*.py")
        for line in text(file).splitlines()
        if "raise RecordError(" in line or "raise records.RecordError(" in line
    ]
    giving = re.compile(
        r'reason ?= ?"|return (None, |verdict.*)?"|_note\(|_leave\(|Error\(|Abandoned\('
    )
    code = [line.split("#")[0] for line in lines if giving.search(line)]
    reasons = {word for line in code for word in re.findall(r'"([a-z][a-z-]+[a-z])"', line)}
    reasons -= {"hung-up"}  # only a technician's host is told it
    assert len(reasons) > 30
    assert {reason for reason in reasons if f"`{reason}`" not in text("docs/commands.md")} == set()
