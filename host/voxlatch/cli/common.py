"""What the commands share: options, and ways to speak to a person or a program."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from ..errors import VoxlatchError
from ..text import printable

if TYPE_CHECKING:
    from ..site import Customer, Done, Site
    from ..site.customers import Terms
    from ..site.doors import Report

_BATCH = 10_000  # rows of a table that are aligned and printed at once
_CLEARS = {
    "group": ("none",),
    "card": ("none",),
    "first_day": ("none", "now"),
    "last_day": ("none", "never"),
}


@dataclass
class _Options:
    """The options that may stand before the command as well as after it."""

    site: Path | None = None
    json: bool = False


options = _Options()


def _remember(parameter: typer.CallbackParam, value: Any) -> Any:
    if value:
        setattr(options, str(parameter.name), value)
    return value


def _new_file(path: Path | None) -> Path | None:
    if path and (path.exists() or not path.parent.is_dir()):
        raise VoxlatchError(f"{path} exists, or its folder does not: name a new file.")
    return path


Json = Annotated[
    bool, typer.Option("--json", callback=_remember, help="Write one JSON object a line.")
]
SiteFolder = Annotated[
    Path | None,
    typer.Option(
        "--site",
        metavar="DIR",
        callback=_remember,
        help="The site's folder, if not the one in your data folder.",
    ),
]
Port = Annotated[
    str | None,
    typer.Option("--port", metavar="PORT", help="The unit's name, or a port such as /dev/ttyACM0."),
]
At = Annotated[
    list[str] | None,
    typer.Option("--at", metavar="UNIT", help="A unit that admits them; may be repeated."),
]
Channel = Annotated[
    int | None,
    typer.Option(
        "--channel", min=1, metavar="N", help="The speaker's channel, as in a call; 1 is the left."
    ),
]
Name = Annotated[str, typer.Argument(metavar="NAME", help="The customer.", show_default=False)]
Every = Annotated[bool, typer.Option("--all", help="Every unit of the site.")]
Group = Annotated[
    str | None, typer.Option("--group", metavar="GROUP|none", help="Whose hours they keep.")
]
From = Annotated[
    str | None, typer.Option("--from", metavar="YYYY-MM-DD|now", help="Their first day.")
]
Until = Annotated[
    str | None, typer.Option("--until", metavar="YYYY-MM-DD|never", help="Their last day.")
]
Card = Annotated[
    str | None, typer.Option("--card", metavar="N|none", help="Their number for an access panel.")
]
Slip = Annotated[
    Path | None,
    typer.Option("--slip", metavar="FILE", callback=_new_file, help="Write their slip, to print."),
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]


def open_site() -> "Site":
    from ..site import Site

    return Site(options.site)


def ask(question: str, instead: str) -> str:
    print(printable(question), end=" ", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if not answer:
        print(file=sys.stderr)
        raise VoxlatchError(f"That needs an answer: run the command at a terminal, or {instead}.")
    return answer.strip()


def confirm(question: str) -> None:
    if ask(f"{question} [y/N]", "give --yes").lower() not in ("y", "yes"):
        raise VoxlatchError("Nothing was changed: answer y to go ahead.")


def parse_terms(
    site: "Site",
    group: str | None,
    first: str | None,
    last: str | None,
    card: str | None,
    visitor: bool = False,
) -> "Terms":
    """Those of --group, --from, --until and --card that were given."""
    from ..site.customers import parse_card
    from ..times import parse_day, parse_moment

    day = partial(parse_day, zone=site.config.zone())
    given: dict[str, tuple[str | None, Callable[[str], Any]]] = {
        "group": (group, str),
        "first_day": (first, day),
        "last_day": (last, partial(parse_moment, zone=site.config.zone()) if visitor else day),
        "card": (card, parse_card),
    }
    terms = {
        name: None if text.lower() in _CLEARS[name] else parse(text)
        for name, (text, parse) in given.items()
        if text is not None
    }
    return cast("Terms", terms)


def check_output(path: Path | None, inputs: Iterable[Path] = ()) -> None:
    """Check the output's path before a long run, so that the run is not wasted."""
    if path and (path.is_dir() or not path.parent.is_dir()):
        raise VoxlatchError(f"Cannot write {path}: name a file in a folder that exists.")
    if path and path.resolve() in map(Path.resolve, inputs):
        raise VoxlatchError(f"That would overwrite {path}: name another file.")


def write_slip(path: Path, text: str) -> None:
    path.touch(mode=0o600, exist_ok=False)
    path.write_text(text + "\n", encoding="utf-8")


def on_units(
    site: "Site", port: str | None, every: bool, work: Callable[[str | None], None]
) -> None:
    """Do the work at that port, or with --all at every unit attached, whichever of them fail."""
    from ..link import attached

    if not every:
        work(port)
        return
    if port:
        raise VoxlatchError("--all and --port both say where: give one of them.")
    present, failed = attached(site), []
    if not present:
        raise VoxlatchError("None of the site's units is attached: plug them in.")
    for name in present:
        try:
            work(name)
        except VoxlatchError as error:
            warn(f"{name}: {error}")
            failed.append(name)
    if absent := [unit.name for unit in site.units.all() if unit.name not in present]:
        warn(f"Not attached, so left as they are: {', '.join(absent)}.")
    if failed:
        raise VoxlatchError(f"That failed at {', '.join(failed)}: see above.")


def delivered(
    site: "Site", about: "Done | Customer | None" = None, visit: bool = False
) -> "Report":
    """Bring a change to each unit in reach, and warn of why any of those lacks it."""
    from ..sync.delivery import NOT_ATTACHED, deliver

    with progress("Syncing") as advance:
        troubles = deliver(site, about, advance)
    report = site.doors.report(about, visit)
    for unit in report.behind:
        if troubles.get(unit, NOT_ATTACHED) != NOT_ATTACHED:
            warn(f"{unit}: {troubles[unit]}")
    return report


def say_report(report: "Report", new_code: bool = False) -> None:
    """Of a `new_code`, name only the units that it opens."""
    opens = f"It works now at {', '.join(report.admitting)}." if report.admitting else ""
    for line in filter(None, [opens if new_code else report.text, *report.warnings]):
        say(line)


def tell(site: "Site", done: "Done | None" = None) -> None:
    """Deliver a change, and say which units have it."""
    for warning in done.warnings if done else ():
        warn(warning)
    say_report(delivered(site, done))


def say(text: str = "") -> None:
    """Print for a person: to standard error with --json, otherwise to standard output."""
    lines = "\n".join(printable(line) for line in text.split("\n"))
    print(lines, file=sys.stderr if options.json else sys.stdout, flush=True)


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def emit(record: dict[str, Any], text: str) -> None:
    """Give a result: the record with --json, otherwise the text."""
    if options.json:
        print(json.dumps(record), flush=True)
    else:
        say(text)


def emit_table(records: Iterable[dict[str, Any]], columns: Sequence[str]) -> None:
    """Give results: a record a line with --json, otherwise the named keys in columns."""
    records = iter(records)
    batches = iter(lambda: list(islice(records, _BATCH)), [])
    if options.json:
        for batch in batches:
            print("\n".join(map(json.dumps, batch)), flush=True)
        return
    from rich.cells import cell_len

    rows = [[column.replace("_", " ").upper() for column in columns]]
    widths = [0] * len(columns)
    for batch in chain([next(batches, [])], batches):
        rows += [[printable(_shown(record.get(name))) for name in columns] for record in batch]
        sizes = [[len(text) if text.isascii() else cell_len(text) for text in row] for row in rows]
        widths = [max(column) for column in zip(widths, *sizes, strict=True)]
        padded = (map(_pad, row, own, widths) for row, own in zip(rows, sizes, strict=True))
        print("\n".join("  ".join(row).rstrip() for row in padded), flush=True)
        rows = []


def _pad(text: str, size: int, width: int) -> str:
    return text + " " * (width - size)


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)


@contextmanager
def progress(label: str, timed: bool = True) -> Iterator[Callable[[int, int], None]]:
    """A bar on the terminal, moved by calling what this yields with (done, total)."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import BarColumn, Progress

    console = Console(stderr=True)
    columns = () if timed else ("{task.description}", BarColumn())
    with Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task(escape(printable(label)), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
