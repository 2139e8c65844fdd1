"""usage: keep.py PREFIX PROGRAM

Adds a folder with what the release that is installed under PREFIX writes, and the names that it
documents. PROGRAM is tests/scalapack/recorded_program, as built."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

from samples import RANKS, SHAPE, WORKING_FOLDER, exported_names, set_input_time, values

HERE = Path(__file__).resolve().parent
LAUNCH = HERE.parents[1] / "scripts/launch"
LIBRARIES = "libweft", "libweft_pblas", "libweft_scalapack"
ENDINGS = "npy", "mtx", "mtx.gz", "txt", "bin", "csv", "tsv"

JOBS = [
    {"name": "defaults", "size": 8},
    {"name": "layout", "notes": {"said": "=1,\"2\""}, "type": "z", "m": 7, "n": 6, "k": 5,
     "trans_a": "C", "alpha": [1, -2], "beta": 0.5, "grid": [1, 2], "grid_order": "column",
     "threads": 1, "seed": 3, "algorithm": "stationary-a", "memory_limit": "1MiB", "repeat": 1,
     "a": {"block": [2, 3], "first_block": 1, "source": [0, 1], "shape": [9, 9], "offset": [1, 2]}},
    {"name": "sparse", "storage": "block-sparse", "size": 20, "block_sizes": [2, 3],
     "a.occupancy": 0.5, "filter_eps": 1e-9},
    {"name": "file", "operation": "transpose", "a.file": f"{WORKING_FOLDER}/float64.npy"},
    {"name": "sweep", "operation": "redistribute", "size": 6, "sweep": {"c.block": [1, 2]}},
    {"operation": "rank-2k", "size": 6},
    {"operation": "solve", "a.file": f"{WORKING_FOLDER}/float64.npy", "a.offset": [2, 0], "n": 2,
     "a.triangle": "lower", "b.fill": "random"},
    {"operation": "standard-form", "size": 6, "a.triangle": "upper"},
]
UPDATE = {"operation": "redistribute", "a.fill": "ones", "beta": 1,
          "c.file": f"{WORKING_FOLDER}/sum.npy", "c.save": f"{WORKING_FOLDER}/sum.npy"}
CHAIN = [{"operation": "transpose", "a.file": f"{WORKING_FOLDER}/sum.npy",
          "c.save": f"{WORKING_FOLDER}/before.npy"}, UPDATE, {**UPDATE, "alpha": 10}]
RUNS = [["jobs.json"], ["--set", "size=9", "--against", "limit"]]


def weft(prefix, *arguments):
    subprocess.run([LAUNCH, str(RANKS), prefix / "bin/weft", "--quiet", *arguments], check=True)


def keep_matrices(prefix):
    """The folder's matrices.json has a job for each file, which reads and transposes it."""
    readers = []
    for element_type in "float64", "complex64":
        np.save("source.npy", values(element_type).T)
        files = {f"{element_type}.{ending}": {} for ending in ENDINGS}
        files[f"{element_type}-sparse.mtx"] = {"storage": "block-sparse", "block_sizes": [2]}
        files[f"{element_type}-table.txt"] = {"c.format": "table"}
        for name, keys in files.items():
            job = {"operation": "transpose", "type": element_type, **keys}
            Path("job.json").write_text(json.dumps({**job, "a.file": "source.npy", "c.save": name}))
            job.pop("c.format", None)
            readers.append({**job, "a.file": name, "m": SHAPE[1], "n": SHAPE[0]})
            weft(prefix, "job.json")
    os.remove("source.npy")
    os.remove("job.json")
    write_lines("matrices.json", readers)


def keep_reports(prefix):
    write_lines("jobs.json", JOBS)
    write_lines("runs.json", RUNS)
    set_input_time("float64.npy")
    for report in "report.jsonl", "report.csv":
        for arguments in RUNS:
            weft(prefix, *arguments, "--report", report)
    # The one edit: where this machine keeps its BLAS does not belong in the repository.
    last = json.loads(Path("report.jsonl").read_text().splitlines()[-1])
    folder = os.path.dirname(last["against"]["limit"]["library"]) + "/"
    for report in Path("report.jsonl"), Path("report.csv"):
        report.write_bytes(report.read_bytes().replace(folder.encode(), b""))


def keep_chain(prefix):
    np.save("sum.npy", values("float64"))
    write_lines("chain.json", CHAIN)
    weft(prefix, "chain.json", "--report", "chain.jsonl")
    Path("chain.time").write_text(f"{os.stat('sum.npy').st_mtime_ns}\n")


def keep_calls(prefix, program):
    subprocess.run([LAUNCH, "4", "env", f"LD_PRELOAD={prefix}/lib/libweft_scalapack.so",
                    "WEFT_RECORD=calls.json", program], check=True)
    os.remove("calls.tally")


def keep_names(prefix):
    """The drop-ins export only ScaLAPACK's names, which the manual lists."""
    declared = {name for header in (prefix / "include").glob("*.h")
                for name in re.findall(r"weft_\w+", header.read_text())}
    for library in LIBRARIES:
        names = exported_names(prefix / f"lib/{library}.so")
        names &= declared if library == "libweft" else names
        Path(f"{library}.exports").write_text("".join(f"{name}\n" for name in sorted(names)))


def write_lines(name, items):
    Path(name).write_text("[\n" + ",\n".join(json.dumps(item) for item in items) + "\n]\n")


def main(prefix, program):
    version = subprocess.check_output([prefix / "bin/weft", "--version"], text=True).split()[1]
    (HERE / version).mkdir()
    os.chdir(HERE / version)
    keep_matrices(prefix)
    keep_reports(prefix)
    keep_chain(prefix)
    keep_calls(prefix, program)
    keep_names(prefix)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*(Path(name).resolve() for name in sys.argv[1:]))
