"""What each release wrote still opens whole, and the names that it documented are still there.

A folder beside this file holds a release's files as keep.py made them. They are never edited."""

import csv
import json
import os
import shutil
import unittest
from pathlib import Path

import numpy as np

from command import CommandTest
from samples import RANKS, exported_names, set_input_time, values

RELEASES = sorted(path.parent for path in Path(__file__).resolve().parent.glob("*/runs.json"))
LIBRARIES = Path(os.environ["LIBRARIES"])
REPORTS = {"report.jsonl": ["report.jsonl"], "report.csv": ["report.csv", "report.ranks.csv"]}


def rows(name):
    with open(name, newline="") as file:
        if name.endswith(".csv"):
            return list(csv.DictReader(file, strict=True))
        return [json.loads(line) for line in file]


def fields(value, path=""):
    """The dotted names of a record's values."""
    if isinstance(value, dict):
        return {name for key in value for name in fields(value[key], f"{path}.{key}")}
    if isinstance(value, list):
        return {name for item in value for name in fields(item, f"{path}[]")}
    return {path}


class ReleaseChecks:
    release = None

    def setUp(self):
        super().setUp()
        shutil.copytree(self.release, ".", dirs_exist_ok=True)
        set_input_time("float64.npy")
        self.runs = json.loads(Path("runs.json").read_text())

    def test_reports_resume_without_a_rerun(self):
        for report, files in REPORTS.items():
            for arguments in self.runs:
                self.weft(*arguments, "--report", report, "--resume", ranks=RANKS)
            for name in files:
                self.assertEqual(Path(name).read_bytes(), (self.release / name).read_bytes(), name)

    def test_reports_take_a_new_case_and_are_plotted(self):
        for report, files in REPORTS.items():
            before = {name: rows(name) for name in files}
            self.weft("--set", "size=11", "--report", report, "--resume", ranks=RANKS)
            for name, old_rows in before.items():
                now = rows(name)
                self.assertEqual(len(now) - len(old_rows), RANKS if "ranks" in name else 1)
                for old, row in zip(old_rows, now):
                    self.assertEqual({key: row[key] for key in old}, old)
            self.weft("plot", report, "-o", "page.html")
            self.assertIn("complex128", Path("page.html").read_text())

    def test_a_new_report_has_the_same_identities_and_fields(self):
        for arguments in self.runs:
            self.weft(*arguments, "--report", "new.jsonl", ranks=RANKS)
        for old, new in zip(rows("report.jsonl"), rows("new.jsonl"), strict=True):
            for key in "schema", "case_id", "status", "problem":
                self.assertEqual(new[key], old[key])
            self.assertEqual(fields(old) - fields(new), set())

    def test_recorded_jobs_run_again(self):
        old = rows("report.jsonl")
        self.weft(self.write_job([record["job"] for record in old]), "--report", "new.jsonl",
                  ranks=RANKS)
        self.assertEqual([(record["problem"], record["status"]) for record in rows("new.jsonl")],
                         [(record["problem"], "ok") for record in old])

    def test_matrices_open_whole(self):
        readers = json.loads(Path("matrices.json").read_text())
        self.weft(self.write_job([{**job, "c.save": f"{number}.npy"}
                                  for number, job in enumerate(readers)]), ranks=3)
        for number, job in enumerate(readers):
            np.testing.assert_array_equal(np.load(f"{number}.npy").T, values(job["type"]),
                                          job["a.file"])

    def need(self, name):
        if not Path(name).exists():
            self.skipTest(f"this release kept no {name}")

    def test_a_finished_chain_stays_as_it_is(self):
        self.need("chain.jsonl")
        os.utime("sum.npy", ns=(int(Path("chain.time").read_text()),) * 2)
        self.weft("chain.json", "--report", "chain.jsonl", "--resume", ranks=RANKS)
        for name in "chain.jsonl", "sum.npy", "before.npy":
            self.assertEqual(Path(name).read_bytes(), (self.release / name).read_bytes(), name)
        jobs = json.loads(Path("chain.json").read_text())
        self.write_job([*jobs, {**jobs[-1], "alpha": 100}], "chain.json")
        for _ in range(2):
            self.weft("chain.json", "--report", "chain.jsonl", "--resume", ranks=RANKS)
            np.testing.assert_allclose(np.load("sum.npy"), values("float64") + 111)

    def test_recorded_calls_replay(self):
        self.need("calls.json")
        self.assertIn("4 ok", self.weft("calls.json", "--against", "scalapack", ranks=4).stdout)

    def test_names_are_still_exported(self):
        lists = list(self.release.glob("*.exports"))
        self.assertTrue(lists)
        for listing in lists:
            archives = LIBRARIES.glob(f"{listing.stem}.a")
            for library in LIBRARIES / f"{listing.stem}.so", *archives:
                self.assertEqual(set(listing.read_text().split()) - exported_names(library), set(),
                                 library)


def load_tests(loader, tests, pattern):
    assert RELEASES
    return unittest.TestSuite(
        loader.loadTestsFromTestCase(
            type(f"Release {release.name}", (ReleaseChecks, CommandTest), {"release": release}))
        for release in RELEASES)


if __name__ == "__main__":
    unittest.main()
