"""Takes out of a firmware module what would only cost the unit heap.

MicroPython keeps every name that a module mentions, even in code that never runs, and a slot for
each global. So private attributes and parameters get numbers for names, which modules share.
Only names and whole statements are rewritten: `ast.unparse` would put brackets round the right of
`a, b = c, d`, which makes MicroPython allocate a tuple.
"""

import ast
import io
import re
import symtable
import tokenize
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from .inlining import Edit, edited, inline_all

_PRIVATE = re.compile(r"_[a-z]")
_PUBLIC_CONSTANT = re.compile(r"[A-Z][A-Z0-9_]+$")
_KNOWN = {"self", "r0", "r1", "r2", "r3"}  # to the compiler, as parameters
# The compiler knows all but the first by their spelling.
_NEVER_READ = ("TYPE_CHECKING", "const", "micropython", "ptr8", "ptr16", "ptr32")


def slim_all(sources: Mapping[Path, str]) -> dict[Path, str]:
    """A whole package, each module slimmed, and all with as few different names as is safe."""
    sources = inline_all(sources)
    trees = {path: ast.parse(source) for path, source in sources.items()}
    mentioned = Counter(word for tree in trees.values() for word in _words(tree))
    # getattr() may be asked for any name that stands in a string, and a traceback shows the others.
    fixed = {word for tree in trees.values() for node in ast.walk(tree) for word in _fixed(node)}
    needed = {word for tree in trees.values() for word in _needed_words(tree)}
    slimmed = {}
    for family in _families(trees):
        words = {word for path in family for word in _words(trees[path])}
        private = sorted(filter(_PRIVATE.match, words - fixed))
        numbered = {name: f"_{number}" for number, name in enumerate(private)}
        for path in family:
            own = {n: "_" + n for n in _constants(trees[path]) if mentioned[n] == 1}
            own = {n: new for n, new in own.items() if n not in fixed and new not in words}
            text = slim(_renamed(sources[path], numbered | own))
            slimmed[path] = _with_numbered_parameters(text, len(numbered), needed)
    return slimmed


def _words(tree: ast.AST) -> set[str]:
    nodes = list(ast.walk(tree))
    words = {node.id for node in nodes if isinstance(node, ast.Name)}
    return words | {node.attr for node in nodes if isinstance(node, ast.Attribute)}


def _fixed(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Constant(str(word)) | ast.keyword(str(word)):
            yield word
        case ast.alias(word, other):
            yield from (word, other or word)
        case ast.FunctionDef(word) | ast.ClassDef(word) | ast.arg(word):
            yield word
        case ast.Global(words) | ast.Nonlocal(words):
            yield from words
        case ast.Attribute(owner, word) if ast.unparse(owner) != "self":
            yield word


def _needed_words(tree: ast.AST) -> Iterator[str]:
    """Those that a parameter must keep, or gains nothing by losing."""
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(attr=word) | ast.ExceptHandler(name=str(word)):
                yield word
            case ast.arg():
                pass
            case _:
                yield from _fixed(node)


def _with_numbered_parameters(source: str, first: int, needed: set[str]) -> str:
    """MicroPython keeps their names, in case a call gives one by keyword."""
    nodes = list(ast.walk(ast.parse(source)))
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)} - needed - _KNOWN
    scopes = [symtable.symtable(source, "", "exec")]
    for scope in scopes:  # which grows, to hold all within it
        scopes += scope.get_children()
        if isinstance(scope, symtable.Function):
            parameters -= {*scope.get_globals()}
        else:
            parameters -= {*scope.get_identifiers()}
    names = {name: f"_{number}" for number, name in enumerate(sorted(parameters), first)}
    edits: list[Edit] = []
    for node in nodes:
        match node:
            case ast.Name(name) if name in names:
                edits.append((node, names[name]))
            case ast.arg(name, annotation) if name in names:
                edits.append((node, ast.unparse(ast.arg(names[name], annotation))))
    return edited(source, edits)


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


def without_prose(source: str) -> str:
    """For source that travels: no comments or docstrings, and all else on its own line still."""
    lines = source.split("\n")
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT:
            row, column = token.start
            lines[row - 1] = lines[row - 1][:column].rstrip()
    source = "\n".join(lines)
    statements = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Expr))
    return edited(source, ((s, "pass") for s in statements if isinstance(s.value, ast.Constant)))


def without_radio(source: str) -> str:
    """With no trace of `RADIO`, or of what depends on it, and all else on its own line still."""
    edits: list[Edit] = []
    for node in ast.walk(ast.parse(source)) if "RADIO" in source else ():
        match node:
            case ast.If(ast.Name("RADIO"), orelse=[]) | ast.Assign([ast.Name("RADIO")]):
                edits.append((node, ""))
            case ast.ImportFrom("compat", names):
                node.names = [name for name in names if name.name != "RADIO"]
                edits.append((node, ast.unparse(node) if node.names else ""))
    return edited(source, edits)


def _in_place_of(statement: ast.stmt) -> str | None:
    match statement:
        case ast.If(ast.Name("TYPE_CHECKING"), orelse=[]):
            return ""
        case ast.ImportFrom("compat"):
            statement.names = [name for name in statement.names if name.name not in _NEVER_READ]
            return ast.unparse(statement) if statement.names else ""
    return None
