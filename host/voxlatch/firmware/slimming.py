"""Takes out of a firmware module what would only cost the unit heap.

MicroPython keeps every name that a module mentions, even in code that never runs, and a slot for
each global. Only names and whole statements are rewritten: `ast.unparse` would put brackets
round the right of `a, b = c, d`, which makes MicroPython allocate a tuple.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from .inlining import Edit, edited, inline_all

_PRIVATE = re.compile(r"_[a-z]")
_PUBLIC_CONSTANT = re.compile(r"[A-Z][A-Z0-9_]+$")
# The compiler knows all but the first by their spelling.
_NEVER_READ = ("TYPE_CHECKING", "const", "micropython", "ptr8", "ptr16", "ptr32")


def slim_all(sources: Mapping[Path, str]) -> dict[Path, str]:
    """A whole package, each module slimmed, and all with as few different names as is safe."""
    sources = inline_all(sources)
    trees = {path: ast.parse(source) for path, source in sources.items()}
    mentioned = Counter(word for tree in trees.values() for word in _words(tree))
    # getattr() may be asked for any name that stands in a string, and a traceback shows the others.
    fixed = {word for tree in trees.values() for word in _fixed_words(tree)}
    slimmed = {}
    for family in _families(trees):
        words = {word for path in family for word in _words(trees[path])}
        private = sorted(filter(_PRIVATE.match, words - fixed))
        numbered = {name: f"_{number}" for number, name in enumerate(private)}
        for path in family:
            own = {n: "_" + n for n in _constants(trees[path]) if mentioned[n] == 1}
            own = {n: new for n, new in own.items() if n not in fixed and new not in words}
            slimmed[path] = slim(_renamed(sources[path], numbered | own))
    return slimmed


def _words(tree: ast.AST) -> set[str]:
    nodes = list(ast.walk(tree))
    words = {node.id for node in nodes if isinstance(node, ast.Name)}
    return words | {node.attr for node in nodes if isinstance(node, ast.Attribute)}


def _fixed_words(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Constant(str(word)) | ast.alias(word) | ast.keyword(str(word)):
                yield word
            case ast.FunctionDef(word) | ast.ClassDef(word) | ast.arg(word):
                yield word
            case ast.Global(words) | ast.Nonlocal(words):
                yield from words
            case ast.Attribute(owner, word) if ast.unparse(owner) != "self":
                yield word


def _constants(tree: ast.Module) -> set[str]:
    targets = (target for s in tree.body if isinstance(s, ast.Assign) for target in s.targets)
    return {word for target in targets for word in _words(target) if _PUBLIC_CONSTANT.match(word)}


def _families(trees: Mapping[Path, ast.Module]) -> list[set[Path]]:
    """Modules are of one family if their classes may share an object, and so its attributes."""
    classes = [
        (path, node)
        for path, tree in trees.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.ClassDef)
    ]
    families = [{path} for path in trees]
    for path, node in classes:
        bases = {word for base in node.bases for word in _words(base)}
        kin = {path} | {other for other, base in classes if base.name in bases}
        joined = kin.union(*(family for family in families if family & kin))
        families = [joined, *(family for family in families if not family & kin)]
    return families


def _renamed(source: str, names: Mapping[str, str]) -> str:
    edits: list[Edit] = []
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Name(name) if name in names:
                edits.append((node, names[name]))
            case ast.Attribute(ast.Name("self"), name) if name in names:
                edits.append((node, "self." + names[name]))
    return edited(source, edits)


def slim(source: str) -> str:
    """With nothing that is there for a type checker."""
    found = ((statement, _in_place_of(statement)) for statement in ast.parse(source).body)
    return edited(source, ((statement, text) for statement, text in found if text is not None))


def _in_place_of(statement: ast.stmt) -> str | None:
    match statement:
        case ast.If(ast.Name("TYPE_CHECKING"), orelse=[]):
            return ""
        case ast.ImportFrom("compat"):
            statement.names = [name for name in statement.names if name.name not in _NEVER_READ]
            return ast.unparse(statement) if statement.names else ""
    return None
