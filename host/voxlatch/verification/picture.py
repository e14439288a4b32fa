"""Draws why a try was accepted or refused, as SVG.

Across, everything is placed in per cent, so that a narrow page squeezes the drawing and not its
text. Each colour has a class too, for a page with a dark theme.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np

from voxlatch_unit import BLOCK, RATE

from ..audio import Samples, bands
from ..speech.default.explaining import FRAME_S, Match
from ..text import printable

_WIDTH = 720
_COLOURS = {
    "paper": "#ffffff",
    "ink": "#17232b",
    "faint": "#56646e",
    "idle": "#c5cdd3",
    "alike": "#0f766e",
    "partly": "#e0a526",
    "unlike": "#b3261e",
}
_KEY = {"alike": "Alike", "partly": "Partly", "unlike": "Unlike", "idle": "No evidence"}
_ALIKE, _PARTLY = 0.48, 0.3  # most of a customer's states are above the first
_LEAST_WEIGHT = 0.12
_LEFT, _RIGHT = 3, 97  # per cent
_BARS_FROM, _BARS_TO = 65, 97
_LINE = 24  # pixels
_MARGIN_S = 0.3
_HELD_S = 0.11  # a state colours the sound for so long, unless the next comes sooner


@dataclass(frozen=True)
class Part:
    """The phrase, or the digits."""

    match: Match
    labels: dict[str, range]  # of stretches of its states


@dataclass(frozen=True)
class Strip:
    """The answer to one prompt."""

    samples: Samples
    parts: Sequence[Part] = ()


@dataclass(frozen=True)
class Try:
    title: str
    note: str  # the reason for the verdict, in a few words
    accepted: bool
    score: int | None
    threshold: int | None
    strips: Sequence[Strip]
    shares: dict[str, int]  # which add up to the score


def svg(tries: Sequence[Try]) -> str:
    """One picture, with each try under the one before."""
    drawn: list[str] = []
    top = 0
    for one in tries:
        sheet = _Sheet(top)
        drawn += _draw(sheet, one)
        top = sheet.y
    said = " ".join(filter(None, map(_described, tries)))
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" class="why" role="img" width="{_WIDTH}" '
            f'height="{top}" font-family="Inter, system-ui, sans-serif" font-size="13">',
            f"<title>{_escaped(said)}</title>",
            f'<rect width="100%" height="100%" {_paint("paper")}/>',
            *drawn,
            "</svg>\n",
        ]
    )


@dataclass
class _Sheet:
    y: int

    def down(self, pixels: int) -> int:
        self.y += pixels
        return self.y


def _described(one: Try) -> str:
    """For a screen reader."""
    shares = "".join(f" {words}: {share}." for words, share in one.shares.items())
    needed = "" if one.score is None else f" The threshold is {one.threshold}."
    return f"{one.title}. {_summary(one)}.{needed} {one.note}{shares}"


def _summary(one: Try) -> str:
    verdict = "Accepted" if one.accepted else "Refused"
    if one.score is None:
        return f"{verdict}, with no score"
    return f"{verdict}, with a score of {one.score}"


def _draw(sheet: _Sheet, one: Try) -> Iterator[str]:
    yield _text(_LEFT, sheet.down(22), one.title, "faint")
    tone = "alike" if one.accepted else "unlike"
    yield _text(_LEFT, sheet.down(24), _summary(one), tone, 'font-size="16" font-weight="600"')
    if one.note:
        yield _text(_LEFT, sheet.down(20), one.note)
    for number, strip in enumerate(one.strips):
        yield from _in_time(sheet, strip, "And to the next prompt" if number else "What was said")
    if any(strip.parts for strip in one.strips):
        yield _key(sheet.down(22))
    if one.score is not None and one.threshold is not None:
        yield from _waterfall(sheet, one.shares, one.score, one.threshold, tone)
    sheet.down(18)


def _in_time(sheet: _Sheet, one: Strip, title: str) -> Iterator[str]:
    """The try's loudness above, the template's frames below, and ribbons between them."""
    sound = bands.lower(one.samples).astype(float)
    loudness = np.sqrt(np.resize(sound, (max(len(sound) // BLOCK, 1), BLOCK)).std(axis=1))
    times = np.arange(len(loudness)) * BLOCK / RATE
    spoken = [*times[loudness >= 0.4 * loudness.max()]]
    spoken += [second for part in one.parts for second in part.match.seconds]
    first, last = max(min(spoken) - _MARGIN_S, 0), max(spoken) + _MARGIN_S

    def across(seconds: float) -> float:
        return 100 * (seconds - first) / (last - first)

    yield _text(_LEFT, sheet.down(30), title, more='font-weight="600"')
    yield _text(_RIGHT, sheet.y, f"{last - first:.1f} s", "faint", 'text-anchor="end"')
    shapes, step = [], across(BLOCK / RATE) - across(0)
    kinds = np.full(len(times), "idle", object)
    states = sum(len(part.match.seconds) + 2 for part in one.parts) - 2
    width, at, labels = (_RIGHT - _LEFT) / max(states, 1) / 0.94, 0, []
    for part in one.parts:
        found = part.match
        for state, (second, kind) in enumerate(zip(found.seconds, _kinds(found), strict=True), at):
            kinds[(times > second - 0.001) & (times < second + _HELD_S)] = kind
            left, right = state * width, (state + 0.85) * width
            ends = across(second), across(second + 0.85 * FRAME_S)
            corners = f"{ends[0]:.2f},60 {ends[1]:.2f},60 {right:.2f},104 {left:.2f},104"
            shapes.append(f'<polygon points="{corners}" opacity="0.3" {_paint(kind)}/>')
            shapes.append(_box(left, 106, right - left, 20, kind))
        for label, stretch in part.labels.items():
            labels.append(((at + (stretch.start + stretch.stop) / 2) * width, label))
        at += len(found.seconds) + 2
    for second, level, kind in zip(times, loudness / max(loudness.max(), 8), kinds, strict=True):
        if first <= second < last:
            half = max(28 * level, 0.5)
            shapes.append(_box(across(second), 30 - half, 0.8 * step, 2 * half, kind))
    height = 126 if one.parts else 60
    yield (
        f'<svg x="{_LEFT}%" y="{sheet.down(6)}" width="{_RIGHT - _LEFT}%" height="{height}" '
        f'viewBox="0 0 100 {height}" preserveAspectRatio="none">{"".join(shapes)}</svg>'
    )
    sheet.down(height)
    if not one.parts:
        return
    sheet.down(16)
    for middle, label in labels:
        x = _LEFT + middle * (_RIGHT - _LEFT) / 100
        yield _text(x, sheet.y, label, more='text-anchor="middle"')


def _key(y: int) -> str:
    key = "".join(
        f'<tspan dx="{10 * bool(n)}" {_paint(kind)}>■</tspan> {words}'
        for n, (kind, words) in enumerate(_KEY.items())
    )
    return f'<text x="{_LEFT}%" y="{y}" font-size="12" {_paint("faint")}>{key}</text>'


def _kinds(found: Match) -> list[str]:
    kinds = np.select(
        [found.weight < _LEAST_WEIGHT, found.similarity >= _ALIKE, found.similarity >= _PARTLY],
        ["idle", "alike", "partly"],
        "unlike",
    )
    return kinds.tolist()


def _waterfall(
    sheet: _Sheet, shares: dict[str, int], score: int, threshold: int, tone: str
) -> Iterator[str]:
    """Each bar begins where the one above ended, and the last ends at the score."""
    sums = np.cumsum([0, *shares.values()]).tolist()
    low, high = min(*sums, score, threshold), max(*sums, score, threshold)

    def across(value: float) -> float:
        return _BARS_FROM + (_BARS_TO - _BARS_FROM) * (value - low) / (high - low or 1)

    def line(words: str, shown: str, start: int, end: int, kind: str, more: str = "") -> str:
        y, left, right = sheet.down(_LINE), across(min(start, end)), across(max(start, end))
        return (
            _text(_LEFT, y, words, more=more)
            + _text(_BARS_FROM - 2, y, shown.replace("-", "−"), more=f'text-anchor="end" {more}')
            + f'<rect x="{left:.2f}%" y="{y - 12}" width="{max(right - left, 0.2):.2f}%" '
            f'height="15" rx="2" {_paint(kind)}/>'
        )

    title = "What each cue added" if shares else "The score"
    yield _text(_LEFT, sheet.down(34), title, more='font-weight="600"')
    top = sheet.y + 6
    for number, (words, share) in enumerate(shares.items()):
        kind = "idle" if not number else "alike" if share >= 0 else "unlike"
        shown = f"{share:+}" if number and share else str(share)
        yield line(words, shown, sums[number], sums[number + 1], kind)
    yield line("Score", str(score), 0, score, tone, 'font-weight="600"')
    x = across(threshold)
    yield (
        f'<rect x="{x:.2f}%" y="{top}" width="1.5" height="{sheet.y + 10 - top}" {_paint("ink")}/>'
    )
    anchor = "end" if x > 84 else "middle"
    yield _text(x, sheet.down(24), f"Threshold {threshold}", more=f'text-anchor="{anchor}"')


def _paint(kind: str) -> str:
    return f'class="{kind}" fill="{_COLOURS[kind]}"'


def _box(x: float, y: float, width: float, height: float, kind: str) -> str:
    return (
        f'<rect x="{x:.2f}" y="{y:.1f}" width="{width:.2f}" height="{height:.1f}" {_paint(kind)}/>'
    )


def _text(x: float, y: int, words: str, kind: str = "ink", more: str = "") -> str:
    return f'<text x="{x:.1f}%" y="{y}" {_paint(kind)} {more}>{_escaped(words)}</text>'


def _escaped(words: str) -> str:
    return escape(printable(words)).replace("\ufffe", "").replace("\uffff", "")
