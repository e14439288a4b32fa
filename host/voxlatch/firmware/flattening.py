"""Takes the firmware's modules out of their packages.

Of a module in a package MicroPython keeps the whole path, the whole name, its last part, and each
spelling by which it is imported. Flat, `speech/model.py` has one short name, `speech__model`.
"""

import ast
from collections.abc import Collection, Iterator
from pathlib import Path

from .inlining import Edit, edited

PACKAGE = "voxlatch_unit"


def flat_name(source: Path) -> str:
    """`source` is a path within the package. The loader's entry stays where the loader looks."""
    parts = [part for part in source.with_suffix("").parts if part != "__init__"]
    return ".".join([PACKAGE, *parts]) if parts in ([], ["app"]) else "__".join(parts)


def file_of(name: str) -> str:
    """The source, given what a traceback calls it."""
    if name.endswith(".py"):
        return name
    return name.removeprefix(PACKAGE + ".").replace("__", "/") + ".py"


def flattened(source: Path, text: str, sources: Collection[Path]) -> str:
    """With each import of one of `sources` by its flat name, and on its own line still."""
    return edited(text, _edits(source, ast.parse(text), sources))


def _edits(source: Path, tree: ast.Module, sources: Collection[Path]) -> Iterator[Edit]:
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = source.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            statements, names = [], []
            for alias in node.names:
                if _is_module(base / alias.name, sources):
                    module = flat_name(base / alias.name)
                    statements.append(f"import {module} as {alias.asname or alias.name}")
                else:
                    names.append(ast.unparse(alias))
            if names:
                module = flat_name(base / "__init__")
                statements.append(f"from {module} import {', '.join(names)}")
            yield node, "; ".join(statements)


def _is_module(path: Path, sources: Collection[Path]) -> bool:
    return path.with_suffix(".py") in sources or path / "__init__.py" in sources
