"""The `host` command. Each command imports what it needs when it runs, so that help is quick."""

import io
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from voxlatch_unit import VERSION

from ..errors import VoxlatchError, file_errors
from .common import Json, SiteFolder, options, say, warn

# Under each heading of the help, each command's "module:function".
SECTIONS = {
    "To try it": {
        "demo": "demo:demo",
        "sim": "sim:sim",
    },
    "For owners": {
        "serve": "serve:serve",
        "account": "accounts:account",
        "enroll": "enroll:enroll",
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
        "log": "log:log",
        "backup": "backup:backup",
        "restore": "backup:restore",
    },
    "For technicians": {
        "install": "units:install",
        "sync": "units:sync",
        "status": "status:status",
        "config": "config:config",
        "selftest": "selftest:selftest",
        "osdp": "osdp:osdp",
        "rekey": "customers:rekey",
        "retire": "units:retire",
        "repl": "units:repl",
    },
    "For testers": {
        "verify": "verify:verify",
        "gather": "gather:gather",
        "evaluate": "evaluate:evaluate",
        "compare": "compare:compare",
        "listen": "listen:listen",
        "bench": "bench:bench",
    },
}
COMMANDS = {name: place for section in SECTIONS.values() for name, place in section.items()}
_EXTRAS = {"matplotlib": "evaluate", "scipy": "evaluate"}


def _function(command: str) -> Callable[..., None]:
    module, function = COMMANDS[command].split(":")
    return getattr(import_module(f".{module}", __name__), function)


def _summary(command: str) -> str:
    return str(_function(command).__doc__).splitlines()[0]


class _Commands(TyperGroup):
    """Builds only the command that is run."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            alike = "".join(
                f" Did you mean {name!r}?" for name in get_close_matches(cmd_name, COMMANDS, 1)
            )
            ctx.fail(f"No such command {cmd_name!r}.{alike}")
        single = typer.Typer(add_completion=False, rich_markup_mode=None)
        single.command(cmd_name)(_function(cmd_name))
        return typer.main.get_command(single)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, COMMANDS))
        for heading, names in SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), _summary(name)) for name in names])


app = typer.Typer(
    cls=_Commands,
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


_command = typer.main.get_command(app)


@contextmanager
def _extras_named() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if not (extra := _EXTRAS.get(package := str(error.name).split(".")[0])):
            raise
        raise VoxlatchError(
            f"That needs {package}, which is in the extra `{extra}`: "
            f"run `pip install 'voxlatch[{extra}]'`."
        ) from error


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a name's script
    options.site, options.json = None, False
    try:
        with file_errors(), _extras_named():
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
