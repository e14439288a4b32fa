"""The `host` command. Each command imports what it needs when it runs, so that help is quick."""

import io
import os
import sys
import traceback
from importlib import import_module
from typing import Annotated

import typer

from voxlatch_unit import VERSION

from ..errors import VoxlatchError, file_errors
from .common import Json, SiteFolder, options, say, warn

# Command: "module:function", in the order of the help.
COMMANDS: dict[str, str] = {
    "demo": "demo:demo",
    "serve": "serve:serve",
    "account": "accounts:account",
    "install": "units:install",
    "enroll": "enroll:enroll",
    "verify": "verify:verify",
    "sync": "units:sync",
    "list": "customers:list_customers",
    "change": "customers:change",
    "remove": "customers:remove",
    "import": "people:import_people",
    "export": "people:export_people",
    "group": "rules:group",
    "holiday": "rules:holiday",
    "visitor": "rules:visitor",
    "open": "door:open_door",
    "hold": "door:hold",
    "lockdown": "door:lockdown",
    "release": "door:release",
    "config": "config:config",
    "osdp": "osdp:osdp",
    "status": "status:status",
    "selftest": "selftest:selftest",
    "log": "log:log",
    "backup": "backup:backup",
    "restore": "backup:restore",
    "rekey": "customers:rekey",
    "retire": "units:retire",
    "repl": "units:repl",
    "sim": "sim:sim",
    "bench": "bench:bench",
    "evaluate": "evaluate:evaluate",
    "compare": "compare:compare",
    "listen": "listen:listen",
}

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        say(f"voxlatch {VERSION}")
        raise typer.Exit


@app.callback()
def _root(
    site: SiteFolder = None,
    json: Json = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Enrol customers and look after Voxlatch door and telephone-line units.

    \b
    Examples:
      host demo
      host enroll --port /dev/ttyACM0
      host verify NAME take.wav

    Exit status: 0 done or all accepted, 1 something rejected, 2 an error.
    """


for _name, _place in COMMANDS.items():
    _module, _function = _place.split(":")
    app.command(_name)(getattr(import_module(f".{_module}", __name__), _function))


_command = typer.main.get_command(app)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a name's script
    options.site, options.json = None, False
    try:
        with file_errors():
            _command()
    except VoxlatchError as error:
        warn(str(error))
        sys.exit(2)
    except SystemExit as exit:
        # Typer ends with 1, which means rejected here, on a closed pipe or an ended input.
        if exit.code == 1 and not isinstance(exit.__context__, typer.Exit):
            sys.exit(2)
        raise
    except Exception as error:
        if os.environ.get("VOXLATCH_TRACEBACK"):
            traceback.print_exc()
        warn(
            f"Voxlatch failed unexpectedly ({type(error).__name__}: {error}): "
            "run it again with VOXLATCH_TRACEBACK=1 set, and report what it prints."
        )
        sys.exit(2)
