from pathlib import Path

from voxlatch import firmware
from voxlatch.firmware.flattening import file_of, flat_name, flattened

SOURCES = {Path(name) for name in ("__init__.py", "a/__init__.py", "a/b.py", "c/d.py")}


def test_imports_are_rewritten_and_keep_their_lines():
    source = "from .. import NAME, a\nfrom ..a import (\n    b as e,\n    f,\n)\nfrom .d import g\n"
    assert flattened(Path("c/x.py"), source, SOURCES).split("\n") == [
        "import a as a; from voxlatch_unit import NAME",
        "import a__b as e; from a import f",
        *[""] * 3,
        "from c__d import g",
        "",
    ]


def test_a_traceback_leads_back_to_each_module():
    for source in firmware.SOURCE.rglob("[a-z]*.py"):
        source = source.relative_to(firmware.SOURCE)
        assert file_of(flat_name(source)) == source.as_posix()
