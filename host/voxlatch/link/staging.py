"""Changes several of a unit's files at once. The unit serves with the old ones until then."""

from collections.abc import Callable, Iterable

from voxlatch_unit.storage import flash, records

from .connection import RefusedError
from .unit import Unit

_UNFINISHED = (flash.SWITCH, flash.TRIAL, "probe")
_STAGED = ("firmware.zip", "link.zip", "kind", "model", *records.VERSIONS)


def stage(unit: Unit, files: dict[str, bytes], advance: Callable[[int, int], None]) -> bool:
    """Put the files beside those that they will replace. False, with none left, if it is full."""
    try:
        unit.write_all({path + flash.STAGED: data for path, data in files.items()}, advance)
    except RefusedError as refusal:
        if refusal.reason != "full":
            raise
        for path in files:
            unit.request("remove", path=path + flash.STAGED)
        return False
    return True


def switch(unit: Unit, paths: Iterable[str], on_trial: bool = False) -> None:
    """Restart with those staged files in force: for good, or until `confirm` or the next boot."""
    unit.write_all({flash.TRIAL if on_trial else flash.SWITCH: "\n".join(paths).encode()})
    unit.restart()


def discard(unit: Unit) -> None:
    """Clear away what an unfinished change staged, other than voices, which a sync sees to."""
    staged = [name + flash.STAGED for name in _STAGED if name not in records.OF_A_VOICE]
    for path in unit.digests([*_UNFINISHED, *staged]):
        unit.request("remove", path=path)
