"""Usage: tidy.py BUILD_FOLDER FILE...

Runs clang-tidy for scripts/lint. A file spends most of its time in library headers, so files with the same
compiler flags are first checked as one text. Where that fails, as it does when two files use one local name,
its halves are checked, and so on. Only what a single file gives is a finding.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = ["clang-tidy-22", "--quiet", f"--config-file={Path(__file__).resolve().parent.parent}/.clang-tidy"]
BATCH_SIZE = 12
# Any #undef makes readability-duplicate-include forget what was included before it.
SEPARATOR = "\n#undef NEXT_FILE\n"

Flags = tuple[str, ...]


def read_flags(build: Path) -> dict[Path, Flags]:
    """Each compiled file's flags. CMake writes them as: compiler flags... -o object -c source."""
    entries = json.loads((build / "compile_commands.json").read_text())
    return {Path(entry["file"]).resolve(): tuple(shlex.split(entry["command"])[1:-4]) for entry in entries}


def passes_joined(files: list[Path], flags: Flags) -> bool:
    """Pastes the files together rather than including them, since some checks see only the main file."""
    with tempfile.NamedTemporaryFile("w", suffix=files[0].suffix) as joined:
        joined.write(SEPARATOR.join(file.read_text() for file in files))
        joined.flush()
        command = [*TIDY, joined.name, "--", *flags, f"-iquote{files[0].parent}", "-Wfatal-errors"]
        return subprocess.run(command, capture_output=True).returncode == 0


def check(build: Path, files: list[Path], flags: Flags) -> bool:
    """Prints the files' findings, and says whether there were none."""
    if len(files) == 1:
        result = subprocess.run([*TIDY, f"-p={build}", str(files[0])], capture_output=True, text=True)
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
    flags_of = read_flags(build)
    batches: list[tuple[list[Path], Flags]] = [([file], ()) for file in files if file not in flags_of]
    alike = defaultdict(list)
    for file in files:
        if file in flags_of:
            alike[flags_of[file]].append(file)
    for flags, group in alike.items():
        batches += [(group[i : i + BATCH_SIZE], flags) for i in range(0, len(group), BATCH_SIZE)]
    # The largest go first, so that no core is left with a long one at the end.
    batches.sort(key=lambda batch: -len(batch[0]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(lambda batch: check(build, *batch), batches)))


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1]), [Path(name).resolve() for name in sys.argv[2:]]) else 1)
