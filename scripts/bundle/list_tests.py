"""Turns CTest's list of tests, on standard input, into a script for each in a bundle, and copies
their programs there. The machine with the GPU then needs no CMake.

usage: list_tests.py BUILD BUNDLE"""

import json
import shlex
import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
build, bundle = map(Path, sys.argv[1:])


def moved(word: str) -> str:
    """As the shell is to read it."""
    file = Path(word.rpartition("=")[2])
    if file.is_file() and file.is_relative_to(build):
        copy = bundle / "build" / file.relative_to(build)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    quoted = f"'{word}'" if shlex.quote(word) == word else shlex.quote(word)
    return (quoted.replace(str(build), "'\"$BUNDLE\"'/build")
            .replace(f"{ROOT}/scripts", "'\"$BUNDLE\"'"))


(bundle / "tests").mkdir()
for test in json.load(sys.stdin)["tests"]:
    settings = {entry["name"]: entry["value"] for entry in test["properties"]}["ENVIRONMENT"]
    variables = [moved(setting) + ':"$LD_LIBRARY_PATH"' * setting.startswith("LD_LIBRARY_PATH=")
                 for setting in settings if "MPIEXEC" not in setting and "tmpdir" not in setting]
    (bundle / "tests" / test["name"]).write_text(
        " ".join(["exec env", *variables, *map(moved, test["command"])]) + "\n")
