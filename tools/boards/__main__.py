import argparse
import sys
from pathlib import Path

from hw.kicad import HW, PROJECTS

from .export import export

parser = argparse.ArgumentParser("python3 -m tools.boards")
parser.add_argument("action", choices=("export",))
parser.add_argument("boards", nargs="*", default=PROJECTS, help=f"of {', '.join(PROJECTS)}")
parser.add_argument("--hw", type=Path, default=HW, help="where the projects are")
parser.add_argument("--to", type=Path, default=HW.parent / "build" / "boards")
options = parser.parse_args()
if unknown := set(options.boards) - set(PROJECTS):
    parser.error(f"there is no board named {unknown.pop()}")

passed = True
for name in options.boards:
    path = options.hw / name / f"{name}.kicad_pcb"
    faults = export(path, options.to / name)
    print(f"{name}: fails its rule check\n{faults}" if faults else options.to / name)
    passed &= not faults
sys.exit(not passed)
