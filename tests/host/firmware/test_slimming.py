from pathlib import Path

from voxlatch.firmware.slimming import slim, slim_all, without_prose


def test_what_is_for_a_type_checker_goes():
    source = "from .compat import TYPE_CHECKING, ptr8, view\nif TYPE_CHECKING:\n    import typing\n"
    assert slim(source + "a, b = b, a") == "from .compat import view\n\n\na, b = b, a"


BASE = """
OWN, SHARED = "a", 3
class Base:
    def __init__(self):
        self._both, self._first, self._probed, self._reached = OWN, len("é"), 5, 7
"""
HEIR = """
from base import SHARED, Base
class Heir(Base):
    def _all(self):
        self._added = SHARED
        return self._both, self._first, f"{self._added}", getattr(self, "_probed"), Base()._reached
"""
STRANGER = "class Stranger:\n    _alone = 1"


def test_private_names_are_shared_out_only_among_strangers():
    sources = {Path("base"): BASE, Path("heir"): HEIR, Path("stranger"): STRANGER}
    base, heir, stranger = map(slim_all(sources).get, sources)
    assert stranger == "class Stranger:\n    _0 = 1"
    assert "self._1, self._2, self._probed, self._reached = _OWN," in base
    scope = {}
    exec(base + heir.replace("from base import SHARED, Base", ""), scope)
    assert scope["Heir"]()._all() == ("a", 1, "3", 5, 7)


PARAMETERS = """
shadowed = 1
def outer(plain: int, named, shadowed, captured=5, *rest):
    return plain, named, shadowed, (lambda len: len + captured)(2), rest
def caller():
    return outer(shadowed, named=len("ab"), shadowed=3)
"""


def test_parameters_are_numbered_unless_anything_else_needs_their_names():
    [slimmed] = slim_all({Path("module"): PARAMETERS}).values()
    assert "def outer(_1: int, named, shadowed, _0=5, *_2):" in slimmed
    scope = {}
    exec(slimmed, scope)
    assert scope["caller"]() == (1, 2, 3, 7, ())


def test_prose_goes_and_lines_stay():
    source = '"""One,\ntwo."""\ndef f():\n    """Only."""\nx = "#"  # why\n'
    assert without_prose(source) == 'pass\n\ndef f():\n    pass\nx = "#"\n'
