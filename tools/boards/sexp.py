"""Reads and writes KiCad's files, which are lists in brackets."""

import json
import re
from pathlib import Path
from textwrap import indent
from typing import Any, NamedTuple

Node = list[Any]


class Component(NamedTuple):
    value: str
    footprint: str
    fields: dict[str, str]
    path: str  # to its symbol in the schematic
    nets: dict[str, str]  # by pad number


def read(path: Path) -> Node:
    stack: list[Node] = [[]]
    for token in re.findall(r'"(?:\\.|[^"\\])*"|[()]|[^\s()]+', path.read_text(encoding="utf-8")):
        if token == "(":
            stack.append([])
        elif token == ")":
            stack[-2].append(stack.pop())
        else:
            stack[-1].append(token.strip('"'))
    return stack[0][0]


def form(name: str, *items: object) -> str:
    """One list. Items go in as they are, so text must be `quoted`."""
    words = (f"{round(item, 3) + 0:g}" if isinstance(item, float) else str(item) for item in items)
    return f"({' '.join([name, *filter(None, words)])})"


def lines(name: str, *items: str) -> str:
    """A list with an item to a line."""
    return "\n".join([f"({name}", *(indent(item, "  ") for item in items), ")"])


def quoted(text: object) -> str:
    return json.dumps(str(text), ensure_ascii=False)


def children(node: Node, name: str) -> list[Node]:
    return [child for child in node if isinstance(child, list) and child[0] == name]


def value(node: Node, name: str) -> str:
    return children(node, name)[0][1]


def read_netlist(path: Path) -> dict[str, Component]:
    netlist = read(path)
    components = {}
    for comp in children(children(netlist, "components")[0], "comp"):
        fields = children(children(comp, "fields")[0], "field")
        components[value(comp, "ref")] = Component(
            value(comp, "value"),
            value(comp, "footprint"),
            {value(field, "name"): field[2] for field in fields if field[2:]},
            value(children(comp, "sheetpath")[0], "tstamps") + value(comp, "tstamps"),
            {},
        )
    for net in children(children(netlist, "nets")[0], "net"):
        for node in children(net, "node"):
            components[value(node, "ref")].nets[value(node, "pin")] = value(net, "name")
    return components
