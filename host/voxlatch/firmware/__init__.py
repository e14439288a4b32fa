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
from .flattening import PACKAGE, flat_name, flattened
from .slimming import slim_all, without_prose, without_radio

SOURCE = Path(voxlatch_unit.__file__).parent
KINDS = ("door", "line")
ARCHIVES = {"firmware.zip": 32, "link.zip": 5}  # the blocks of flash that each may take

_ONLY_FOR = {
    "door": "dialogue/door.py dialogue/reader.py osdp/* i2s.py keypad.py rs485.py wiegand.py "
    "bands.py lifting*.py",
    "line": "dialogue/line.py dialogue/ringing.py tones/* analogue.py",
}
_FOR_A_RADIO = ("wifi/*", "radio.py")
_PROCESSORS = {1: "x86", 2: "x64", 4: "armv6m", 7: "armv7emsp"}
_SMALL_INT_BITS = 31


def files(kind: str, mpy: int, board: Board = PICO) -> dict[str, bytes]:
    """A fresh unit's files, in the order to write them.

    `mpy` is the unit's `sys.implementation._mpy`, or 0 for CPython.
    """
    archive = modules(kind, mpy, board)
    if mpy:  # the loader never reads a zip file's index, which would take two blocks
        archive = archive[: zipfile.ZipFile(io.BytesIO(archive)).start_dir]
    return {
        "firmware.zip": archive,
        "link.zip": _link_only(SOURCE, board.radio),
        "kind": kind.encode(),
        "main.py": _loader(board),
    }


def modules(kind: str, mpy: int, board: Board = PICO) -> bytes:
    """The firmware as a whole zip file."""
    return _firmware(SOURCE, kind, mpy, board.radio)


def _loader(board: Board) -> bytes:
    """It can import nothing of ours, so the one register that it needs is written into it."""
    old, new = (b"0x%X" % each.failed_starts for each in (PICO, board))
    return _text(SOURCE / "main.py").replace(old, new)


@cache
def _firmware(package: Path, kind: str, mpy: int, radio: bool) -> bytes:
    if not mpy:
        return _archive(_packaged(package, _sources(package, kind, "", radio), radio))
    members = {f"{PACKAGE}/": b""}
    for source, module in _compiled(package, kind, mpy, radio).items():
        name = flat_name(source).replace(".", "/")
        members[name + ("/__init__.mpy" if name == PACKAGE else ".mpy")] = module
    return _archive(members)


def _sources(package: Path, kind: str, processor: str, radio: bool) -> list[Path]:
    """The modules that such a unit may import."""
    left_out = ["main.py", "link_only.py"]
    left_out += [name for other in KINDS if other != kind for name in _ONLY_FOR[other].split()]
    if not radio:
        left_out += _FOR_A_RADIO
    if processor != "armv7emsp":
        left_out.append("*_m33.py")
    if not processor.startswith("arm"):
        left_out.append("*_thumb.py")
    sources = {s for s in package.rglob("*.py") if not any(map(s.match, left_out))}
    return sorted(s for s in sources if s.with_stem(s.stem + "_thumb") not in sources)


@cache
def _compiled(package: Path, kind: str, mpy: int, radio: bool) -> dict[Path, bytes]:
    """By their sources' paths within the package."""
    every = {source.relative_to(package) for source in package.rglob("*.py")}
    sources = _sources(package, kind, _processor(mpy), radio)
    slimmed = slim_all({source: _text(source, radio).decode() for source in sources})
    texts = {source.relative_to(package): text for source, text in slimmed.items()}
    return {
        source: _compile(flat_name(source), flattened(source, text, every), mpy)
        for source, text in texts.items()
        if source.parent == Path() or _does_something(text)
    }


def _does_something(text: str) -> bool:
    """Most packages' own modules are only a docstring, and nothing imports those."""
    return any(not isinstance(statement, ast.Expr) for statement in ast.parse(text).body)


def code_size(kind: str, mpy: int, *modules: str) -> int:
    """The compiled bytes of those modules and all they import, less what every unit has loaded."""
    added = _with_imports(SOURCE / name for name in modules) - _with_imports([SOURCE / "app.py"])
    compiled = _compiled(SOURCE, kind, mpy, False)
    files = [compiled[path] for s in added if (path := s.relative_to(SOURCE)) in compiled]
    # The unix port keeps machine code outside its heap.
    return sum(len(file) for file in files if _processor(mpy).startswith("arm") or not file[2] >> 2)


@cache
def _link_only(package: Path, radio: bool) -> bytes:
    roots = ["link_only.py", *["link/wifi/network.py"] * radio]
    members = _packaged(package, _with_imports(package / root for root in roots), radio)
    bare = {name: without_prose(text.decode()).encode() for name, text in members.items()}
    return _archive(bare, zipfile.ZIP_DEFLATED)


def _with_imports(roots: Iterable[Path]) -> set[Path]:
    sources = list(roots)
    for source in sources:  # which grows, until it has all that they import
        sources += {*_imports(source), source.with_name("__init__.py")} - {*sources}
    return set(sources)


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


def _packaged(package: Path, sources: Iterable[Path], radio: bool) -> dict[str, bytes]:
    """An archive's members for those sources, as they are, and for their folders."""
    members = {s.relative_to(package.parent).as_posix(): _text(s, radio) for s in sources}
    return members | {name.rpartition("/")[0] + "/": b"" for name in members}


def _archive(members: dict[str, bytes], compression: int = zipfile.ZIP_STORED) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in sorted(members.items()):
            # A bare ZipInfo has a fixed date, so the same source gives the same archive.
            method = zipfile.ZIP_STORED if name.endswith("/") else compression
            archive.writestr(zipfile.ZipInfo(name), content, method)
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
        # -O1 leaves out assertions, and keeps line numbers. The unit has the module's name anyway,
        # so as its file's in a traceback it costs no more heap.
        options = ("-O1", f"-march={processor}", "-s", name)
        arguments = (*options, "-o", str(compiled), str(slimmed))
        compiler = mpy_cross.run(*arguments, stderr=subprocess.PIPE, text=True)
        _, complaint = compiler.communicate()
        if compiler.returncode:
            raise RuntimeError(f"mpy-cross cannot compile {name}: {complaint}")
        module = compiled.read_bytes()
    _check_header(module, mpy)
    return module


def _text(source: Path, radio: bool = True) -> bytes:
    text = source.read_text(encoding="utf-8")
    return (text if radio else without_radio(text)).encode()
