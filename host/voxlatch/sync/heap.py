"""Keeps a unit's free heap above its floor, which the link and an update need."""

import json
from array import array
from collections.abc import Mapping
from typing import Any

from voxlatch_unit.speech import Model, Verifier
from voxlatch_unit.storage import records, voices

from .. import firmware
from ..errors import VoxlatchError
from ..firmware import boards
from ..link import Unit
from ..methods import IMPLEMENTATIONS

FLOOR = 25_000
# Loaded code takes at least so much more than its files, for its names and objects.
_LOADED = 1.15
_MODULES = {
    **{name: each.firmware for name, each in IMPLEMENTATIONS.items()},
    "osdp": ("dialogue/reader.py",),
}
_ADVICE = "set an `output` other than osdp, or fit a Pico 2"


def check(unit: Unit, name: str, files: Mapping[str, bytes]) -> None:
    """Refuse a model or settings, if they are among the files, that would break the floor.

    The estimate errs towards sending, and `warnings` then has the unit's own figure.
    """
    if not (files.keys() & {"model", "settings"} and unit.description["mpy"]):
        return
    facts = unit.request("describe")
    more = 0
    if "model" in files:
        more += for_model(facts, files["model"]) - facts["model_heap"]
    if "settings" in files:
        held, wanted = _features(unit.read("settings")), _features(files["settings"])
        more += _for_code(facts, *wanted) - _for_code(facts, *held)
    if more > 0 and facts["heap_free"] - more < FLOOR:
        raise VoxlatchError(
            f"{name} has {_kb(facts['heap_free'])} of heap free, and its new model or settings "
            f"would take {_kb(more)}, leaving under the {_kb(FLOOR)} that it needs, so they "
            f"were not sent: {_ADVICE}."
        )


def check_trial(unit: Unit, name: str) -> None:
    """Refuse the firmware that is on trial, if it leaves too little."""
    if lack := _lack(unit.description):
        raise VoxlatchError(
            f"With the new firmware {name} {lack}, so it keeps the old: {_ADVICE}, "
            "and run `host install` again."
        )


def warnings(unit: Unit, name: str) -> list[str]:
    lack = _lack(unit.request("describe")) if unit.description["mpy"] else ""
    return [f"{name} {lack}: {_ADVICE}."] if lack else []


def _lack(facts: Mapping[str, Any]) -> str:
    if facts.get("model_fault", "").startswith("MemoryError"):
        return "has no memory for its model, and admits nobody"
    if facts["mpy"] and facts["heap_free"] < FLOOR:  # CPython has no such limit
        return f"has {_kb(facts['heap_free'])} of heap free, of the {_kb(FLOOR)} that it needs"
    return ""


def _features(settings: bytes) -> set[str]:
    try:
        values = json.loads(bytes(records.unseal("settings", settings)))
    except records.RecordError:
        return set()
    on_bus = values["kind"] == "door" and values.get("output") == "osdp"
    return {"osdp"} if on_bus else set()


def _for_code(facts: Mapping[str, Any], *parts: str) -> int:
    modules = [module for part in parts for module in _MODULES[part]]
    return round(_LOADED * firmware.code_size(facts["kind"], facts["mpy"], *modules))


def for_model(facts: Mapping[str, Any], file: bytes) -> int:
    """The least that it and its verifier take, on the unit that `facts` describes."""
    model, lent = Model(file), bytearray(voices.FILE_LIMIT)
    elsewhere = {id(lent)}
    if len(model.weights) <= boards.named(facts["board"]).mapped_bytes:
        elsewhere.add(id(model.weights.obj))
    return _buffers(Verifier(model, memoryview(lent)), elsewhere) + _for_code(facts, model.method)


def _buffers(part: object, counted: set[int]) -> int:
    """The bytes of all that it holds."""
    part = part.obj if isinstance(part, memoryview) else part
    if id(part) in counted:
        return 0
    counted.add(id(part))
    if isinstance(part, array | bytearray):
        return memoryview(part).nbytes
    within = part if isinstance(part, list | tuple) else getattr(part, "__dict__", {}).values()
    return sum(_buffers(each, counted) for each in within)


def _kb(size: int) -> str:
    return f"{size // 1000} kB"
