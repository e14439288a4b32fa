"""Fits the calibration of prompted digits to the default model, or measures them.

    python -m tools.digits SPEECH fit
    python -m tools.digits SPEECH table
    python -m tools.digits SPEECH splices

`fit` writes digits/calibration.json, from `arabic` and `mandarin`. `studio` can only raise its
thresholds, and `english` plays no part. `table` writes the rates into docs/security.md. `splices`
prints whether fingerprints would know digits that were cut from earlier answers. All are seeded.
"""

import argparse
import json
import re
from pathlib import Path

from voxlatch.evaluation import Condition
from voxlatch.speech.digits import Calibration, DigitEnroller, calibration
from voxlatch.speech.models import settings

from . import fitting, tables, trials

PAGE = Path(__file__).parents[2] / "docs" / "security.md"
FITTED_ON = ("arabic", "mandarin")
_ANSWERS = 15  # of five digits, by each speaker
_UNDER_THRESHOLD = 600  # a score that a path through only part of a phrase seldom reaches


def fit(folder: Path) -> Calibration:
    method = DigitEnroller()
    threshold = settings(method.model)["enrolment"]["threshold"]
    method.calibration = method.calibration._replace(least_phrase=threshold - _UNDER_THRESHOLD)
    conditions, sets, alone = trials.conditions(folder), [], []
    for name in FITTED_ON:
        enrolments = {enrol for enrol, _ in conditions.values()}
        people = {each: [*trials.speakers(folder, name, method, each)] for each in enrolments}
        sets.append(
            {
                key: trials.visits(people[enrol], method, test, trials.VISITS)
                for key, (enrol, test) in conditions.items()
            }
        )
        alone.append(trials.digits_alone(people[Condition()], method, _ANSWERS))
    studio = [trials.at_one_microphone(folder, method, c) for c in trials.doorways(folder).values()]
    return fitting.fit(method, sets, studio, alone)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path)
    parser.add_argument("job", choices=("fit", "table", "splices"))
    arguments = parser.parse_args()
    if arguments.job == "fit":
        text = json.dumps(fit(arguments.speech)._asdict())
        Path(str(calibration.FILE)).write_text(text + "\n")
        print(text)
    elif arguments.job == "splices":
        print(tables.splices(arguments.speech))
    else:
        for name, table in (("combined", tables.combined), ("digits", tables.alone)):
            print(text := table(arguments.speech))
            marked = re.compile(rf"(?<=<!-- {name} -->\n\n).*?(?=\n\n<!-- end -->)", re.DOTALL)
            PAGE.write_text(marked.sub(text, PAGE.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    main()
