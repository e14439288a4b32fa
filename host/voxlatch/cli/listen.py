import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import VoxlatchError
from .common import Json, emit, emit_table, progress, say, warn

if TYPE_CHECKING:
    from ..evaluation.listening.study import Study

_TRIALS = 72


def listen(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Holds PHRASE/SPEAKER/TAKE or SPEAKER/TAKE.")
    ],
    answers: Annotated[
        Path, typer.Option(metavar="FILE", help="The test's file, to begin or to go on with.")
    ] = Path("listening.jsonl"),
    trials: Annotated[
        int | None, typer.Option(metavar="N", help=f"For each listener: {_TRIALS} unless given.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="To repeat a design.")] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the results as HTML, and stop.")
    ] = None,
    json: Json = False,
) -> None:
    """Test people's ears on pairs of voices, beside the verifiers.

    \b
    Examples:
      host listen recordings
      host listen recordings --report listening.html
    """
    from filelock import FileLock, Timeout

    from ..evaluation.listening.pages import served
    from ..evaluation.listening.study import Study, begin

    if answers.exists() and (trials, seed) != (None, None):
        raise VoxlatchError(
            f"The test in {answers} is designed already: leave out --trials and --seed, "
            "or begin another with --answers."
        )
    if report:
        if not answers.exists():
            raise VoxlatchError(f"There is no {answers}: name the test's file with --answers.")
        if report.exists() and report.samefile(answers):
            raise VoxlatchError("The report would overwrite the answers: name another file.")
        _report(Study(folder, answers), report)
        return
    if not answers.exists():
        skipped = begin(folder, answers, _TRIALS if trials is None else trials, seed)
        for name, reason in skipped.items():
            warn(f"Left out {name}: {reason}")
    try:
        with FileLock(f"{answers}.lock", timeout=0), served(Study(folder, answers)) as url:
            text = f"Listeners open {url}\nAnswers go to {answers}. Press Ctrl-C to stop."
            emit({"url": url, "answers": str(answers)}, text)
            with suppress(KeyboardInterrupt):
                while True:
                    time.sleep(1)
    except Timeout:
        raise VoxlatchError(f"Another `host listen` is using {answers}: stop that first.") from None


def _report(study: "Study", path: Path) -> None:
    from ..evaluation.listening import results

    with progress("Giving the verifiers the same trials") as advance:
        judged = results.judge(study, advance)
    results.write_report(path, study, judged)
    for rows in results.by_channels(judged), [results.contrast(*one) for one in judged.items()]:
        records = [asdict(row) for row in rows]
        emit_table(records, list(records[0]))
        say()
    say(f"A false alarm refuses the true speaker, and a miss accepts an impostor. Wrote {path}.")
