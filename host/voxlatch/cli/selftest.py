from contextlib import closing
from dataclasses import asdict
from typing import Annotated

import typer

from .common import Json, Port, SiteFolder, Yes, ask, confirm, emit, open_site, say


def selftest(
    port: Port = None,
    skip: Annotated[
        list[str] | None,
        typer.Option(metavar="CHECK", help="Leave out what is not fitted; may be repeated."),
    ] = None,
    wait: Annotated[
        float, typer.Option(min=0, max=240, metavar="SECONDS", help="The time to work each input.")
    ] = 15,
    yes: Yes = False,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Walk through a unit's inputs and outputs, and say which wires are wrong.

    It opens the lock, and raises the alarm and duress outputs. The unit admits nobody until it is
    over. Exits with 1 if it finds a fault.

    \b
    Examples:
      host selftest --port /dev/ttyACM0
      host selftest --skip clock --skip wiegand_d0 --skip wiegand_d1
    """
    from ..link import connect
    from ..sync import attending
    from ..wiring import Technician, check_wiring

    technician = Technician(lambda _, action: say(action), _observe)
    passed = True
    with open_site() as store, connect(store, port) as unit, attending(store, unit):
        if not yes:
            confirm(
                "This opens the lock, and raises the alarm and duress outputs. "
                "Are the door and the tamper switches shut, and is any alarm centre warned?"
            )
        with closing(check_wiring(store, unit, technician, skip or (), wait)) as findings:
            for finding in findings:
                verdict = "ok" if finding.ok else f"WRONG. {finding.advice}"
                emit(asdict(finding), f"  {finding.check}: {verdict}")
                passed &= finding.ok
    if not passed:
        raise typer.Exit(1)


def _observe(signs: dict[str, str]) -> str:
    """The question does not name the right answer, since people see what they expect."""
    from ..wiring import AGAIN

    choices = ", ".join(f"{name} ({sign})" for name, sign in signs.items())
    answers = *signs, "none", AGAIN
    question = f"What came on? [{', '.join(answers)}]"
    while (answer := ask(question, "--skip each output").lower()) not in answers:
        say(f"Answer none, {AGAIN} to see it once more, or one of these: {choices}.")
    return "" if answer == "none" else answer
