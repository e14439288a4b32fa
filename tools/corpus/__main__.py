import argparse
from pathlib import Path

import soundfile

from . import __doc__ as usage
from .sets import SOURCES


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "python -m tools.corpus", description=usage, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("sources", type=Path, metavar="SOURCES")
    parser.add_argument("out", type=Path, metavar="OUT")
    given = parser.parse_args(arguments)
    if missing := [name for name in SOURCES if not any((given.sources / name).glob("[!.]*"))]:
        raise SystemExit(f"{given.sources} lacks {', '.join(missing)}: check each out from GitHub.")
    if any(given.out.glob("*")):  # what is there would be taken for part of the corpus
        raise SystemExit(f"{given.out} is not empty: name a new folder.")
    for name, build in SOURCES.items():
        print(name, flush=True)
        try:
            build(given.sources / name, given.out)
        except (OSError, soundfile.SoundFileError) as error:
            raise SystemExit(f"Stopped at {name}: {error}") from None


if __name__ == "__main__":
    main()
