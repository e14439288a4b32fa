from pathlib import Path

from voxlatch.firmware.inlining import inline_all

KEPT = """
LARGE = 1 << 30
NAME, ON = "a", True
TWICE = 1
TWICE = 2
HIDDEN = 4
lower = 5
print(LARGE, NAME, ON, TWICE, lower, anything.HIDDEN)
"""


def inlined(**sources):
    paths = {Path("unit", name + ".py"): source for name, source in sources.items()}
    return list(inline_all(paths).values())


def test_numbers_are_written_out_across_modules():
    top, sizes, user = inlined(
        __init__="BLOCK = const(160)",
        sizes="from . import BLOCK\nHALF, _LOW = BLOCK // 2, -3 << 1\nshift = 1 - _LOW",
        user="from . import sizes\ndef f():\n    from .sizes import HALF as H, shift\n"
        "    return f'é{H}', sizes.HALF.to_bytes(1)",
    )
    assert (top, sizes) == ("pass", "pass\npass\nshift = 1 - (-6)")
    assert user.endswith("from .sizes import shift\n    return f'é{(80)}', (80).to_bytes(1)")


def test_whatever_might_change_or_be_asked_for_stays():
    either = "if fast:\n    from . import a as c\nelse:\n    from . import b as c\nprint(c.SIZE)"
    sources = {"kept": KEPT, "a": "SIZE = 1", "b": "SIZE = 2", "either": either}
    assert inlined(**sources) == list(sources.values())
