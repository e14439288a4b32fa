"""Builds the files that make a MicroPython board a unit."""

import ast
import io
import subprocess
import tempfile
import zipfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import mpy_cross

import voxlatch_unit

from ..errors import VoxlatchError
from .boards import IMAGES, PICO, Board
from .slimming import slim_all

SOURCE = Path(voxlatch_unit.__file__).parent
KINDS = ("door", "line")
ARCHIVES = {"firmware.zip": 32, "link.zip": 6}  # the blocks of flash that each may take

_PROCESSORS = {1: "x86", 2: "x64", 4: "armv6m", 7: "armv7emsp"}
_SMALL_INT_BITS = 31


def files(kind: str, mpy: int, board: Board = PICO) -> dict[str, bytes]:
    """A fresh unit's files, in the order to write them.

    `mpy` is the unit's `sys.implementation._mpy`, or 0 for CPython.
    """
    archive = modules(mpy)
    if mpy:  # the loader never reads a zip file's index, which would take two blocks
        archive = archive[: zipfile.ZipFile(io.BytesIO(archive)).start_dir]
    return {
        "firmware.zip": archive,
        "link.zip": _link_only(SOURCE),
        "kind": kind.encode(),
        "main.py": _loader(board),
    }


def modules(mpy: int) -> bytes:
    """The firmware as a whole zip file."""
    return _firmware(SOURCE, mpy)


def _loader(board: Board) -> bytes:
    """It can import nothing of ours, so the one register that it needs is written into it."""
    old, new = (b"0x%X" % each.failed_starts for each in (PICO, board))
    return _text(SOURCE / "main.py").replace(old, new)


@cache
def _firmware(package: Path, mpy: int) -> bytes:
    thumb = bool(mpy) and _processor(mpy).startswith("arm")
    sources = [
        source
        for source in package.rglob("*.py")
        if source.name not in ("main.py", "link_only.py")
        and not (_has_thumb_twin(source) if thumb else source.name.endswith("thumb.py"))
    ]
    if not mpy:
        return _archive(package, ((source, _text(source)) for source in sources))
    slimmed = slim_all({source: _text(source).decode() for source in sources}).items()
    compiled = ((s.with_suffix(".mpy"), _compile(_name(package, s), t, mpy)) for s, t in slimmed)
    return _archive(package, compiled)


def _name(package: Path, source: Path) -> str:
    """The module's. A unit keeps it anyway, so in a traceback it costs no more heap."""
    parts = source.relative_to(package.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def _has_thumb_twin(source: Path) -> bool:
    return source.with_stem(source.stem + "_thumb").exists()


@cache
def _link_only(package: Path) -> bytes:
    sources = [package / "link_only.py"]
    for source in sources:  # which grows, until it has all that they import
        needed = {*_imports(source), source.with_name("__init__.py")}
        sources += sorted(needed - {*sources})
    return _archive(package, ((source, _text(source)) for source in sources), zipfile.ZIP_DEFLATED)


def _imports(source: Path) -> Iterable[Path]:
    """The modules of ours that it imports at its top."""
    for statement in ast.parse(_text(source)).body:
        if isinstance(statement, ast.ImportFrom) and statement.level:
            base = source.parents[statement.level - 1].joinpath(
                *(statement.module or "").split(".")
            )
            paths = [base / f"{alias.name}.py" for alias in statement.names]
            paths += [base.with_suffix(".py"), base / "__init__.py"]
            yield from filter(Path.is_file, paths)


def _archive(
    package: Path, modules: Iterable[tuple[Path, bytes]], compression: int = zipfile.ZIP_STORED
) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path, content in sorted(modules):
            name = path.relative_to(package.parent).as_posix()
            # A bare ZipInfo has a fixed date, so the same source gives the same archive.
            if path.stem == "__init__":
                archive.writestr(zipfile.ZipInfo(name.removesuffix(path.name)), b"")
            archive.writestr(zipfile.ZipInfo(name), content, compression)
    return packed.getvalue()


def _processor(mpy: int) -> str:
    if mpy >> 10 not in _PROCESSORS:
        raise VoxlatchError("The firmware is not for this processor: use a Pico's Arm image.")
    return _PROCESSORS[mpy >> 10]


def _check_header(module: bytes, mpy: int) -> None:
    """As MicroPython will: the version must match and, for machine code, all else too."""
    magic, version, features, small_int_bits = module[:4]
    native = features >> 2
    suits = magic == ord("M") and version == mpy & 0xFF and small_int_bits <= _SMALL_INT_BITS
    if not suits or (native and features != mpy >> 8):
        theirs = f"{version}.{features & 3}" if native else version
        raise VoxlatchError(
            f"This computer's mpy-cross writes modules of format {theirs}, which "
            f"the board's MicroPython (format {mpy & 0xFF}.{mpy >> 8 & 3}) cannot run: put version "
            f"1.29 on it from {IMAGES}, and run `pip install 'mpy-cross<1.30'`."
        )


@cache
def _compile(name: str, text: str, mpy: int) -> bytes:
    processor = _processor(mpy)
    with tempfile.TemporaryDirectory() as folder:
        slimmed, compiled = Path(folder, "module.py"), Path(folder, "module.mpy")
        slimmed.write_text(text, encoding="utf-8")
        # -O3 leaves out assertions and line numbers, which would take 4 kB of heap.
        options = ("-O3", f"-march={processor}", "-s", name)
        arguments = (*options, "-o", str(compiled), str(slimmed))
        compiler = mpy_cross.run(*arguments, stderr=subprocess.PIPE, text=True)
        _, complaint = compiler.communicate()
        if compiler.returncode:
            raise RuntimeError(f"mpy-cross cannot compile {name}: {complaint}")
        module = compiled.read_bytes()
    _check_header(module, mpy)
    return module


def _text(source: Path) -> bytes:
    return source.read_text(encoding="utf-8").encode()
