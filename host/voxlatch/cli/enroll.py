import os
import sys
from collections.abc import Callable, Iterator, Set
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..errors import VoxlatchError
from .common import (
    At,
    Card,
    Channel,
    From,
    Group,
    Json,
    Port,
    SiteFolder,
    Slip,
    Until,
    Yes,
    ask,
    confirm,
    delivered,
    emit,
    open_site,
    parse_terms,
    progress,
    say,
    say_report,
    warn,
    write_slip,
)

if TYPE_CHECKING:
    from ..enrolling import Enrolled, Progress
    from ..link import Unit
    from ..site import Site


def enroll(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="The customer.")] = None,
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help="Recordings of their phrase.")
    ] = None,
    digits: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Recordings of digits, as DIR/DIGIT/TAKE.")
    ] = None,
    challenge: Annotated[
        Literal["phrase", "digits", "both"] | None,
        typer.Option(help="What to record at the unit, if not what it asks for."),
    ] = None,
    channel: Channel = None,
    port: Port = None,
    at: At = None,
    group: Group = None,
    first: From = None,
    until: Until = None,
    card: Card = None,
    slip: Slip = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Enrol somebody again; they keep their code.")
    ] = False,
    more: Annotated[
        bool, typer.Option("--more", help="Add takes of the same phrase to an enrolment.")
    ] = False,
    code_only: Annotated[
        bool, typer.Option("--code-only", help="No voice: a ten-digit code alone lets them in.")
    ] = False,
    yes: Yes = False,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Enrol a customer, through a unit or from recordings.

    With no FILE or --digits, records through the unit whatever it asks for and they lack. A FILE
    may hold several takes, with pauses between. The person must have agreed to have their voice
    stored.

    \b
    Examples:
      host enroll --port /dev/ttyACM0
      host enroll NAME take1.wav take2.wav take3.wav
      host enroll NAME --digits recordings/digits
      host enroll NAME --challenge phrase --port /dev/ttyACM0
      host enroll NAME --more --port /dev/ttyACM0
      host enroll NAME --code-only --at front
      host enroll NAME --group cleaners --until 2027-06-30 --slip slip.txt
    """
    if code_only and (files or digits):
        raise VoxlatchError("A customer with --code-only has no recordings: leave out one of them.")
    if more and (replace or code_only or not name):
        raise VoxlatchError("--more needs a name, and goes with neither --replace nor --code-only.")
    if more and digits:
        raise VoxlatchError("--more adds takes of a phrase: for new digits, use --replace.")
    if challenge and (files or digits or code_only or more):
        raise VoxlatchError("--challenge chooses what a unit records anew: leave it out here.")
    if channel and not (files or digits):
        raise VoxlatchError("--channel chooses within recordings: name them, or leave it out.")
    if name and Path(name).suffix and os.path.isfile(name):
        raise VoxlatchError(f"{name} is a file: give the customer's name before the recordings.")
    if files and not files[0].suffix and not files[0].exists():
        raise VoxlatchError(f"There is no file {files[0]}: put a name with spaces in quotes.")
    live = not (files or digits or code_only)
    guided = not yes and (name is None or sys.stdin.isatty())
    with open_site() as store, ExitStack() as stack:
        from .. import digit_folders, enrolling
        from ..site.settings import CHALLENGES

        terms = parse_terms(store, group, first, until, card)
        told = _progress(stack)
        known = store.customers.find(name) if name else None
        earlier = enrolling.kept_takes(store, name) if name and more else []
        replace = replace or more
        takes = enrolling.read_takes(store, files, channel, told, earlier) if files else None
        said = digit_folders.read(digits, channel) if digits else None
        unit = (
            stack.enter_context(_reach(store, port, guided or yes, yes)) if live or port else None
        )
        places = [store.units.get(place) for place in at or []]
        name = name or ask("Name of the person:", "give the name")
        whom = known or store.customers.find(name) or name
        parts: Set[str] = {part for part, given in (("phrase", takes), ("digits", said)) if given}
        if unit and live:
            parts = CHALLENGES.get(challenge or "") or enrolling.needed(store, whom, unit, replace)
        store.customers.check_name(whom, replace, parts)
        if guided and (doubt := store.customers.unchosen_group(name, terms)):
            confirm(f"{doubt} Enrol them so?")
            terms["group"] = None
        if code_only and replace and not yes and store.customers.get(name).has_voice:
            confirm(f"Erase the voice of {name}, and give them a new code that opens by itself?")
        if live and guided:
            confirm(f"Does {name} agree to have their voice stored, until they ask to erase it?")
        try:
            if unit and live:
                enrolled = enrolling.enrol_through(
                    store, whom, unit, places, replace, told, earlier, parts, **terms
                )
            else:
                enrolled = enrolling.enrol(
                    store, whom, takes, unit, places, replace, told, said, **terms
                )
        except enrolling.NotCarriedError as error:
            _announce(store, error.enrolled, slip, live, stack)
            raise
        _announce(store, enrolled, slip, live, stack)


@contextmanager
def _reach(site: "Site", port: str | None, may_install: bool, yes: bool) -> Iterator["Unit"]:
    """The unit, after an offer to install the firmware if it is a blank Pico."""
    from ..install import install
    from ..link import NotAUnitError, connect, locate
    from ..sync import attending

    port = locate(site, port)
    with ExitStack() as stack:
        try:
            unit = stack.enter_context(connect(site, port, pair=True))
        except NotAUnitError:
            if not may_install:
                raise
            if not yes:
                confirm(f"No Voxlatch unit answers on {port}. Install the door firmware there?")
            with progress("Installing") as advance:
                install(site, port, advance=advance)
            unit = stack.enter_context(connect(site, port))
        with attending(site, unit):
            yield unit


def _progress(stack: ExitStack) -> "Progress":
    """One progress bar at a time, each lasting until the next message."""
    from ..audio.diagnosis import level_db
    from ..enrolling import Progress

    shown = stack.enter_context(ExitStack())
    bars: dict[str, Callable[[int, int], None]] = {}

    def clear() -> None:
        shown.close()
        bars.clear()

    def move(label: str, done: int, total: int) -> None:
        if label not in bars:
            clear()
            bars[label] = shown.enter_context(progress(label, timed=label != "Level"))
        bars[label](done, total)

    def after_clearing(speak: Callable[[str], None], text: str) -> None:
        clear()
        speak(text)

    return Progress(
        partial(after_clearing, say),
        partial(after_clearing, warn),
        lambda samples: move("Level", max(0, round(level_db(samples)) + 70), 70),
        partial(move, "Syncing"),
    )


def _announce(
    site: "Site", enrolled: "Enrolled", path: Path | None, live: bool, port: ExitStack
) -> None:
    from ..slip import slip

    customer, warnings, trial = enrolled.customer, enrolled.warnings, enrolled.trial
    admitting = [unit.name for unit in site.units.admitting(customer)]
    lines = [f"Enrolled {customer.name}. Their code is {customer.code}: tell it only to them."]
    if trial is not None:
        lines.insert(0, "The trial passed." if trial else "The trial did not pass: test it again.")
    if (rejects := enrolled.rejects) is not None:
        lines.append(f"In quiet, expect about {rejects:.0f}% of their tries to be refused.")
    if admitting and len(site.units.all()) > 1:
        lines.append(f"They are enrolled for {', '.join(admitting)}.")
    if customer.phrase_only and "digits" in (site.units.asked_of(customer) or site.config.asks()):
        lines.append(
            "They are phrase only, so a recording may pass for them: "
            "`host enroll NAME` at a unit adds digits."
        )
    if customer.suspended:
        lines.append("They stay suspended until `host change NAME --resume`.")
    elif not admitting:
        lines.append("No unit is set to admit them yet.")
    record = {"name": customer.name, "code": customer.code, "trial": trial, "warnings": warnings}
    emit(record | {"predicted_rejects": rejects}, "\n".join(lines))
    port.close()
    say_report(delivered(site, customer), new_code=True)
    if path:
        write_slip(path, slip(site, customer))
    elif live:
        say("\n" + slip(site, customer))
