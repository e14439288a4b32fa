"""Imports the firmware under CPython, and makes up for two ways in which that is slow.

Each module is compiled once for all of a host's boots. And the two kernels that are plain dot
products, which take four fifths of the time of listening, go to NumPy, as on the chip they go to
assembler. The MicroPython runtime and the emulated chip do neither.
"""

import hashlib
import marshal
import os
import sys
import zipimport
from functools import cache
from types import CodeType, ModuleType
from typing import Any

_REAL_MODULES = {"os": os, "sys": sys, "time": sys.modules["time"]}


@cache
def _numpy() -> Any:
    """Imported at the first sound, with this computer's modules in place of the board's."""
    overlays = {name: sys.modules[name] for name in _REAL_MODULES}
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    sys.modules.update(_REAL_MODULES)
    try:
        return __import__("numpy")
    finally:
        sys.modules.update(overlays)


def correlate(frame: Any, lags: Any, count: int, length: int) -> None:
    np = _numpy()
    values = np.array(frame, np.int64)
    np.asarray(lags)[:count] = np.correlate(values[: length + count - 1], values[:length])


def project(matrix: Any, vector: Any, sums: Any, shape: Any) -> None:
    np = _numpy()
    rows, columns = shape
    weights = np.frombuffer(matrix, np.uint8, rows * columns).reshape(rows, columns)
    values = np.frombuffer(vector, np.uint8, columns).astype(np.float32)  # exact below 2^24
    np.asarray(sums)[:rows] = (weights.astype(np.float32) - 128) @ values


def install(bytecode_folder: str, shipped_loops: str) -> None:
    """Only the shipped speech/loops.py has its products replaced: another's may differ."""

    class Importer(zipimport.zipimporter):
        def get_filename(self, name: str) -> str:  # the base class compiles the module to learn it
            stem = os.path.join(self.archive, *name.split("."))
            return os.path.join(stem, "__init__.py") if self.is_package(name) else stem + ".py"

        def get_code(self, name: str) -> CodeType:
            return _compiled(str(self.get_source(name)), self.get_filename(name), bytecode_folder)

        def exec_module(self, module: ModuleType) -> None:
            super().exec_module(module)
            if module.__name__ == "voxlatch_unit.speech.loops":
                with open(shipped_loops, encoding="utf-8") as file:
                    if file.read() == self.get_source(module.__name__):
                        vars(module).update(correlate=correlate, project=project)

    sys.path_hooks.insert(0, Importer)


def _compiled(source: str, filename: str, folder: str) -> CodeType:
    path = os.path.join(folder, hashlib.sha256((filename + source).encode()).hexdigest())
    try:
        with open(path, "rb") as file:
            return marshal.loads(file.read())
    except (OSError, EOFError):  # not there yet, or another unit is writing it
        code = compile(source, filename, "exec", dont_inherit=True)
    with open(path, "wb") as file:
        marshal.dump(code, file)
    return code
