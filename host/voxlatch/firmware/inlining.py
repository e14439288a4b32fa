"""Writes the firmware's named whole numbers out where they are used.

On the unit, a constant costs its name and a slot in each module that has or imports it. `const`
saves those only for a private one.
"""

import ast
import operator
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

_CONSTANT = re.compile(r"_?[A-Z][A-Z0-9_]*")
_OPERATORS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitOr: operator.or_,
}
_SMALL_INTEGERS = range(-(1 << 30), 1 << 30)  # others are objects, which must stay shared

Edit = tuple[ast.expr | ast.stmt | ast.arg, str]


def inline_all(sources: Mapping[Path, str]) -> dict[Path, str]:
    """A whole package, without those constants' definitions and imports."""
    modules: dict[Path, _Module] = {}
    modules.update((path, _Module(path, source, modules)) for path, source in sources.items())
    # Any module may be behind an attribute that cannot be followed, so those names stay.
    kept = {
        node.attr
        for module in modules.values()
        for node in module.nodes
        if isinstance(node, ast.Attribute) and module.number(node) is None
    }
    return {path: edited(sources[path], each.edits(kept)) for path, each in modules.items()}


def edited(source: str, edits: Iterable[Edit]) -> str:
    """With those texts in place of those nodes, which must not overlap."""
    lines = source.encode().split(b"\n")  # the columns count bytes
    for node, text in sorted(edits, key=lambda e: (e[0].lineno, e[0].col_offset), reverse=True):
        first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
        before, after = lines[first][: node.col_offset], lines[last][node.end_col_offset :]
        if isinstance(node, ast.expr):  # in some f-strings, 3.11 is mistaken
            assert lines[first] == before + ast.unparse(node).encode() + after, lines[first]
        lines[first : last + 1] = [before + text.encode() + after] + [b""] * (last - first)
    return b"\n".join(lines).decode()


class _Module:
    def __init__(self, path: Path, source: str, modules: Mapping[Path, "_Module"]) -> None:
        self._modules, self._tree = modules, ast.parse(source)
        self.nodes = list(ast.walk(self._tree))
        names = (node for node in self.nodes if isinstance(node, ast.Name))
        stores = Counter(name.id for name in names if not isinstance(name.ctx, ast.Load))
        self._defined = {
            name: value
            for statement in self._tree.body
            for name, value in _assigned(statement)
            if stores[name] == 1
        }
        self._imported: dict[str, tuple[Path, str]] = {}  # from where, and its name there
        for node in self.nodes:
            if isinstance(node, ast.ImportFrom) and node.level:
                base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
                for alias in node.names:
                    name = alias.asname or alias.name
                    if self._imported.setdefault(name, (base, alias.name)) != (base, alias.name):
                        stores[name] += 1
        self._imported = {name: at for name, at in self._imported.items() if not stores[name]}

    def number(self, node: ast.AST) -> int | None:
        """Its value, if that is a small integer that never changes."""
        found: Any = None
        match node:
            case ast.Name(name) if _CONSTANT.fullmatch(name):
                if name in self._defined:
                    found = self.number(self._defined[name])
                elif name in self._imported:
                    found = self._number_in(*self._imported[name])
            case ast.Attribute(ast.Name(owner), name) if owner in self._imported:
                found = self._number_in(Path(*self._imported[owner]), name)
            case ast.Call(ast.Name("const"), [value]):
                found = self.number(value)
            case ast.Constant(value):
                found = value
            case ast.UnaryOp(ast.USub(), value) if (size := self.number(value)) is not None:
                found = -size
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                both = self.number(left), self.number(right)
                found = None if None in both else _OPERATORS[type(sign)](*both)
        return found if type(found) is int and found in _SMALL_INTEGERS else None

    def _number_in(self, place: Path, name: str) -> int | None:
        module = self._modules.get(place.with_suffix(".py"))
        module = module or self._modules.get(place / "__init__.py")
        return module.number(ast.Name(name)) if module else None

    def edits(self, kept: set[str], node: ast.AST | None = None) -> Iterator[Edit]:
        def goes(name: str) -> bool:
            return name not in kept and self.number(ast.Name(name)) is not None

        for child in ast.iter_child_nodes(node or self._tree):
            match child:
                case ast.ImportFrom(module, aliases, level):
                    left = [alias for alias in aliases if not goes(alias.asname or alias.name)]
                    if left != aliases:
                        rest = ast.ImportFrom(module, left, level)
                        yield child, ast.unparse(rest) if left else "pass"
                case ast.Assign() if (names := dict(_assigned(child))) and all(map(goes, names)):
                    yield child, "pass"
                case ast.Name(ctx=ast.Load()) | ast.Attribute() if (
                    number := self.number(child)
                ) is not None:
                    yield child, f"({number})"
                case _:
                    yield from self.edits(kept, child)


def _assigned(statement: ast.stmt) -> list[tuple[str, ast.expr]]:
    match statement:
        case ast.Assign([ast.Name(name)], value):
            return [(name, value)]
        case ast.Assign([ast.Tuple(names)], ast.Tuple(values)):
            return list(zip(map(ast.unparse, names), values, strict=False))
    return []
