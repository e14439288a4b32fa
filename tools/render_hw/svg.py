"""A sheet as SVG, for those who have no KiCad."""

from collections.abc import Iterator
from html import escape

from . import wires
from .drawing import LETTER, RAILS, Drawing, Figure, Text, arrange
from .symbols import BOXES, LEFT, rail

_PIXELS = 14  # to a grid step
_WIDTH = 91
_MARGIN = 1 + 3j
_STYLE = (
    "path{fill:none;stroke:#222;stroke-width:.1;stroke-linecap:round;stroke-linejoin:round}"
    "text{font-size:12px;font-family:'DejaVu Sans Mono',Menlo,Consolas,monospace;fill:#222}"
    ".wire{stroke:#176b2c}circle{fill:#176b2c}.frame{stroke:#bbb}.title{font-weight:bold}"
    ".net{fill:#1346a8}.rail{fill:#a31515}.note{fill:#666}"
)


def picture(title: str, blocks: list[Drawing]) -> str:
    offsets, size = arrange(blocks, _WIDTH)
    size += _MARGIN + 1 + 1j
    elements = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_xy(size)}" '
        f'width="{size.real * _PIXELS:g}" height="{size.imag * _PIXELS:g}">',
        f'<style>{_STYLE}</style><rect width="100%" height="100%" fill="white"/>',
        _text(Text(f"{title}. No board has been built.", 1 + 2j), "title"),
    ]
    for drawing, offset in zip(blocks, offsets, strict=True):
        elements += [f'<g transform="translate({_xy(_MARGIN + offset)})">', *_block(drawing)]
        elements.append("</g>")
    return "\n".join([*elements, "</svg>\n"])


def _block(drawing: Drawing) -> Iterator[str]:
    for figure in drawing.figures:
        yield from _figure(figure)
    for at in drawing.open_pins:
        yield _path(f"M{_xy(at - 0.3 - 0.3j)}l.6 .6m0 -.6l-.6 .6")
    for net, at, way, text in drawing.labels:
        if net in RAILS and way.imag:
            yield _placed(rail(net), at, way, way * 1j)
        yield _text(text, "rail" if net in RAILS else "net")
    for net, wire in drawing.wires.items():
        yield _path("".join(f"M{_xy(start)}L{_xy(end)}" for start, end in wires.runs(wire)), "wire")
        for at in drawing.junctions(net):
            yield f'<circle cx="{at.real:g}" cy="{at.imag:g}" r=".25"/>'
    width, height = drawing.size.real, drawing.size.imag
    yield _path(f"M{_xy(drawing.corner)}h{width:g}v{height:g}h{-width:g}Z", "frame")
    yield from (_text(drawing.title, "title"), _text(drawing.note, "note"))


def _figure(figure: Figure) -> Iterator[str]:
    yield _placed(figure.symbol.path, figure.origin, figure.across, figure.down)
    yield from map(_text, figure.captions)
    for pin, at, way in figure.pins:
        if figure.placed.symbol in BOXES:
            start = at - 1.3 * way + 0.3j - (way != LEFT) * LETTER * len(pin.name)
            yield _text(Text(pin.name, start))
        if figure.symbol.numbered:
            beside = -0.4 * way - 0.25j if way.real else 0.7 - 0.5 * way + 0.3j
            yield _text(Text(str(pin.num), at + beside - LETTER * len(str(pin.num)) / 2), "note")


def _placed(path: str, origin: complex, across: complex, down: complex) -> str:
    return f'<path transform="matrix({_xy(across)} {_xy(down)} {_xy(origin)})" d="{path}"/>'


def _path(path: str, style: str = "") -> str:
    return f'<path class="{style}" d="{path}"/>'


def _text(text: Text, style: str = "") -> str:
    # Scaled, since viewers round a font size of under one unit.
    place = f'transform="translate({_xy(text.start)}) scale(.069)"'
    return f'<text {place} class="{style}">{escape(text.words)}</text>'


def _xy(point: complex) -> str:
    return f"{point.real + 0:g} {point.imag + 0:g}"
