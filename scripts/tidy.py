"""Usage: tidy.py BUILD_FOLDER FILE...

Runs clang-tidy for scripts/lint. A file spends most of its time in library headers, so the files that the
build compiles as one unit are first checked as one text. Where that fails, its halves are checked, and so on.
Only what a single file gives is a finding.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = ["clang-tidy-22", "--quiet", f"--config-file={Path(__file__).resolve().parent.parent}/.clang-tidy"]
# Any #undef makes readability-duplicate-include forget what was included before it.
SEPARATOR = "\n#undef NEXT_FILE\n"

Flags = tuple[str, ...]


def read_units(build: Path) -> list[tuple[list[Path], Flags]]:
    """The files and the flags of each command. CMake writes one as: compiler flags... -o object -c source."""
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        is_unit = source.parent.name == "Unity"
        names = re.findall(r'#include "(.+)"', source.read_text()) if is_unit else [source]
        units.append(([Path(name).resolve() for name in names], tuple(shlex.split(entry["command"])[1:-4])))
    return units


def passes_joined(files: list[Path], flags: Flags) -> bool:
    """Pastes the files together rather than including them, since some checks see only the main file."""
    with tempfile.NamedTemporaryFile("w", suffix=files[0].suffix) as joined:
        joined.write(SEPARATOR.join(file.read_text() for file in files))
        joined.flush()
        # A name may shadow one that is local to another file.
        extra = [f"-iquote{files[0].parent}", "-Wfatal-errors", "-Wno-shadow"]
        command = [*TIDY, joined.name, "--", *flags, *extra]
        return subprocess.run(command, capture_output=True).returncode == 0


def check(build: Path, files: list[Path], flags: Flags) -> bool:
    """Prints the files' findings, and says whether there were none."""
    if len(files) == 1:
        how = ["--", *flags] if flags else [f"-p={build}"]
        result = subprocess.run([*TIDY, str(files[0]), *how], capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout + result.stderr, flush=True)
        return result.returncode == 0
    if passes_joined(files, flags):
        return True
    half = len(files) // 2
    results = [check(build, part, flags) for part in (files[:half], files[half:])]
    return all(results)


def main(build: Path, files: list[Path]) -> bool:
    """Checks the files on all cores, and says whether they passed."""
    left = set(files)
    batches: list[tuple[list[Path], Flags]] = []
    for unit, flags in read_units(build):
        if wanted := [file for file in unit if file in left]:
            batches.append((wanted, flags))
            left -= set(wanted)
    for file in sorted(left):
        # clang-tidy guesses a header's flags from the files near it.
        if file.suffix in (".h", ".hpp"):
            batches.append(([file], ()))
        else:
            print(f"clang-tidy skips {file}, which this build does not compile.")
    # The largest go first, so that no core is left with a long one at the end.
    batches.sort(key=lambda batch: -len(batch[0]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(lambda batch: check(build, *batch), batches)))


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1]), [Path(name).resolve() for name in sys.argv[2:]]) else 1)
