import subprocess
import sys

from voxlatch.cli import COMMANDS, SECTIONS

# Runs the command line as if the extra were not installed.
_WITHOUT_EXTRA = """
import sys
sys.modules.update(scipy=None, matplotlib=None)
from voxlatch.cli import main
main()
"""


def without_extra(*arguments):
    command = [sys.executable, "-c", _WITHOUT_EXTRA, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_help_lists_each_command_once_under_who_uses_it(host):
    listed = {}
    for section in host("--help").out.split("\n\n"):
        heading, *lines = section.splitlines()
        listed[heading.rstrip(":")] = [line.split()[0] for line in lines if line[2] != " "]
    assert all(listed[heading] == [*names] for heading, names in SECTIONS.items())
    assert sum(map(len, SECTIONS.values())) == len(COMMANDS)


def test_a_mistyped_command_gets_the_nearest(host):
    outcome = host("lsit")
    assert outcome.status == 2 and "Did you mean 'list'?" in outcome.err


def test_a_command_names_the_extra_that_it_lacks(tmp_path):
    outcome = without_extra("evaluate", tmp_path)
    assert outcome.returncode == 2 and "pip install 'voxlatch[evaluate]'" in outcome.stderr
