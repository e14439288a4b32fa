"""Everything that is made from one board's circuit."""

import csv
import io
from collections import Counter, defaultdict

from skidl.logger import erc_logger

from hw.board import Board

from .drawing import drawings
from .drilling import template
from .netlist import netlist
from .schematic import schematic
from .svg import picture


def files(board: Board) -> dict[str, str]:
    """The text of each file, by its path under hw/."""
    if rule_check(board):
        raise ValueError(f"The {board.name} fails its electrical rule check.")
    made = {"netlist.net": netlist(board), "parts.csv": parts_list(board)}
    sheets = {sheet: drawings(board, sheet) for sheet in board.sheets}
    made |= schematic(board, sheets)
    for sheet, blocks in sheets.items():
        made[f"{sheet}.svg"] = picture(f"{board.title}: {sheet}", blocks)
    if board.name == "door-panel":
        made["drilling.svg"] = template()
    return {f"{board.name}/{name}": text for name, text in made.items()}


def rule_check(board: Board) -> int:
    """The number of errors and warnings, each of which SKiDL prints."""
    board.circuit.ERC()
    return erc_logger.error.count + erc_logger.warning.count


def parts_list(board: Board) -> str:
    """What is on the board, then what goes with it."""
    groups = defaultdict(list)
    for part in sorted(board.parts.values(), key=lambda part: in_order(part.ref)):
        groups[part.kind.order].append(part)
    rows = []
    for order, group in groups.items():
        refs = " ".join(part.ref for part in group)
        values = "; ".join(dict.fromkeys(part.value for part in group))
        rows.append((refs, len(group), values, order, group[0].footprint, group[0].kind.price))
    fittings = Counter(board.fittings)
    fittings.update(fitting for part in board.parts.values() for fitting in part.kind.fittings)
    rows += [("", n, what, order, "", price) for (what, order, price), n in fittings.items()]

    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(["References", "Quantity", "Value", "Part", "Footprint", "Rough cost (USD)"])
    table.writerows([*row[:-1], f"{row[1] * row[-1]:.2f}"] for row in rows)
    table.writerow(["Total", "", "", "", "", f"{sum(row[1] * row[-1] for row in rows):.2f}"])
    return text.getvalue()


def in_order(ref: str) -> tuple[str, int]:
    letters = ref.rstrip("0123456789")
    return letters, int(ref.removeprefix(letters))
