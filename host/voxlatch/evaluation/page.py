"""The parts of a self-contained HTML page. Every text that goes in is escaped here."""

import base64
import html
import io
from collections.abc import Iterable
from datetime import date
from pathlib import Path

from matplotlib.figure import Figure

from voxlatch_unit import VERSION

from ..text import printable
from .result import Table

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#777777"  # told apart by the colour-blind too

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff;
       max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 1.6rem; margin-top: 2.5rem }
h2 { font-size: 1.2rem; margin: 2rem 0 .5rem }
img { max-width: 100% }
div { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .75rem; border-bottom: 1px solid #ddd; text-align: left;
         vertical-align: top; unicode-bidi: isolate }
.number { text-align: right; white-space: nowrap }
"""


def write(path: Path, title: str, parts: Iterable[str]) -> None:
    head = (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"{element('title', title)}\n<style>{_STYLE}</style>"
    )
    made = element("p", f"Made on {date.today()}, with Voxlatch {VERSION}.")
    lines = [head, element("h1", title), made, *parts, "</html>\n"]
    path.write_text("\n".join(lines), encoding="utf-8")


def element(tag: str, text: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>{html.escape(printable(text))}</{tag}>"


def table(content: Table) -> str:
    styles = [' class="number"' if numeric else "" for numeric in content.numeric_columns()]
    lines = [element("h2", content.title), "<div><table>"]
    for number, row in enumerate(content.cells()):
        tag = "td" if number else "th"
        cells = (element(tag, text, style) for text, style in zip(row, styles, strict=True))
        lines.append(f"<tr>{''.join(cells)}</tr>")
    return "\n".join([*lines, "</table></div>", element("p", content.note)])


def new_figure(height: float) -> Figure:
    return Figure((9.6, height), layout="constrained")


def picture(title: str, figure: Figure, note: str) -> str:
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None})
    source = "data:image/svg+xml;base64," + base64.b64encode(drawing.getvalue()).decode()
    image = f'<img alt="{html.escape(printable(title))}" src="{source}">'
    return "\n".join([element("h2", title), image, element("p", note)])
