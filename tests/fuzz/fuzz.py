"""usage: fuzz.py PROGRAM ENDING [options of libFuzzer]

Seeds ./corpus with files of that ending, and fuzzes. What an earlier run found stays in it.
"""

import gzip
import json
import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
SKIPPED = 77


def seed_jobs(corpus):
    for path in (ROOT / "configs").glob("*.json"):
        shutil.copy(path, corpus)
    for key in set(re.findall(r"`([a-z_.]+)`", (ROOT / "docs/jobs.md").read_text("utf-8"))):
        (corpus / key).write_text(json.dumps({"size": 4, "sweep": {key: [1, "1x1", "auto"]}}))
    (corpus / "typed").write_text(
        '\ufeff[{"M": "4e1", "size": 3, /* c */ "type": "z", "alpha": [1, 2], "notes": {"x": [0]},'
        '"a": {"shape": [50, 9], "offset": "1,2", "source": -1}, "memory_limit": "1 MiB",},\r\n'
        '{"sweep_together": {"size": {"from": 1, "to": 4, "factor": 2}, "seed": [1, 2, 3]}, # c\n'
        '"sweep": {"grid": "all", "b": {"block": {"from": 9, "to": 1, "step": -4}},'
        '"verify": [{"file": "x", "tolerance": 1}, "none"]}}]', encoding="utf-8")


def seed_npy(corpus):
    for number, dtype in enumerate(["<f8", ">f4", "<c8", ">c16", "<i8", ">u2", "i1", "?", "<f2"]):
        matrix = np.arange(12).reshape(3, 4).astype(dtype, order="CF"[number % 2])
        with open(corpus / f"seed{number}", "wb") as file:
            np.lib.format.write_array(file, matrix, version=(number % 3 + 1, 0))


def seed_market(corpus):
    bodies = ["coordinate real general\n% note\n3 4 2\n1 1 1D-3\n3 4 -2.5e+1\n",
              "coordinate complex hermitian\r\n2 2 2\r\n1 1 1 0\r\n2 1 0.1-100-0.2E+00\r\n",
              "coordinate pattern symmetric\n3 3 1\n\n 3 1",
              "array integer skew-symmetric\n3 3\n1\n2\n3\n", "array real general\n1 2\nnan\n.5\n"]
    for number, body in enumerate(bodies):
        text = b"%%MatrixMarket matrix " + body.encode()
        (corpus / f"seed{number}").write_bytes(text)
    (corpus / "compressed").write_bytes(gzip.compress(text, mtime=0))


def seed_tables(corpus):
    for number, text in enumerate([
            '\ufefftitle;;\r\n"";"x"\r\n"1";1,5e-3;\r\n;;\r\n', "1 2.0D0 # c\n% d\n3 nan",
            ",0,1\n0,(1+2j),\u22123i\n1,NA,\n", "a\tb\n\n0.5\t-7\n\t\n", '3.5\n""\n\n1e39\n',
            "x y\np (1.0, 2.0) 0.1-100\nq 3 4\n", "2 1\n0.12345678E+01-0.5E-01\n3 4\n",
            "%%MatrixMarket matrix array real symmetric\n2 2\n1\n2\n3\n"]):
        (corpus / f"seed{number}").write_bytes(text.encode())


SEEDS = {".json": seed_jobs, ".npy": seed_npy, ".mtx": seed_market, ".csv": seed_tables,
         ".txt": seed_tables}


def main(program, ending, *options):
    if not Path(program).exists():
        print("Skipped: the fuzzers need clang and its libFuzzer.")
        sys.exit(SKIPPED)
    corpus = Path("corpus")
    corpus.mkdir(exist_ok=True)
    SEEDS[ending](corpus)
    # Open MPI leaks, and needs no daemon for one rank.
    os.environ.update(FUZZ_ENDING=ending, ASAN_OPTIONS="detect_leaks=0",
                      OMPI_MCA_ess_singleton_isolated="1", OPENBLAS_NUM_THREADS="1")
    os.execv(program, [program, "-timeout=20", "-max_len=2048", *options, corpus])


if __name__ == "__main__":
    main(*sys.argv[1:])
