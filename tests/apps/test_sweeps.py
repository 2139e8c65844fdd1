"""Which cases a sweep makes, and what it prints."""

import itertools
import os
import pty
import re
import subprocess
import unittest
from pathlib import Path

import numpy as np

from command import CommandTest


class SweepTest(CommandTest):
    def settings(self, job, *arguments, **options):
        return [record["sweep"] for record in self.records(job, *arguments, **options)]

    def test_every_combination_is_a_case(self):
        records = self.records({"size": 9, "sweep": {
            "m": {"from": 10, "to": 31, "step": 10}, "a": {"block": [2, [3, 4]]},
            "verify": ["probe", "none"]}}, ranks=2)
        self.assertEqual(
            [(r["job"]["m"], r["job"]["a"]["block"], r["verify"]["method"]) for r in records],
            list(itertools.product([10, 20, 30], [[2, 2], [3, 4]], ["probe", "none"])))
        self.assertEqual(len(re.findall(r"^ ?\d+/12 ", self.last.stdout, re.M)), 12)
        self.assertNotIn("\x1b", self.last.stdout)
        self.forget_noise()
        text = self.weft("job.json", "--report", "report.jsonl", "--resume", ranks=2).stdout
        for m in 10, 20, 30:
            times = [r["seconds"]["median"] if r["job"]["m"] == m else np.inf for r in records]
            case = re.search(rf"{m}x9x9 NN: .*best of 4: case (\d+),", text)[1]
            self.assertEqual(times[int(case) - 1], min(times))

    def test_ranges(self):
        ranges = [("m", {"from": 1, "to": 1000, "factor": 10}, [1, 10, 100, 1000]),
                  ("m", {"from": 1, "to": 4, "factor": 1.3}, [1, 2, 3, 4]),
                  ("m", {"from": 8, "to": 1, "factor": 0.5}, [8, 4, 2, 1]),
                  ("m", {"From": "9", "to": 2, "step": -3}, [9, 6, 3]),
                  ("alpha", {"from": 0.1, "to": 0.3, "step": 0.1}, [0.1, 0.2, 0.3]),
                  ("memory_limit", {"from": "1MiB", "to": "2MiB", "factor": 2}, [2**20, 2**21])]
        self.assertEqual(self.settings([{"size": 4, "sweep": {key: r}} for key, r, _ in ranges]),
                         [{key: value} for key, _, values in ranges for value in values])

    def test_all_grids_follow_the_ranks_of_the_case(self):
        records = self.records({"size": 12, "sweep": {"grid": "all"},
                                "sweep_together": {"ranks": [1, 3, 4], "m": [5, 15, 20]}}, ranks=4)
        self.assertEqual([(r["job"]["m"], r["job"]["grid"]) for r in records],
                         [(5, [1, 1]), (15, [1, 3]), (15, [3, 1]),
                          (20, [1, 4]), (20, [2, 2]), (20, [4, 1])])

    def test_set_fixes_or_sweeps_a_key(self):
        self.assertEqual(
            self.settings({"size": 4, "sweep": {"block": [1, 2], "seed": [7, 8]}},
                          "--set", "block=3", "--set", "sweep.seed=[5]", "--set", "sweep.k=[1,2]"),
            [{"seed": 5, "k": 1}, {"seed": 5, "k": 2}])

    def test_a_typed_sweep_equals_a_clean_one(self):
        clean = self.records({"size": 8, "sweep": {"block": [2, [3, 4]], "type": ["float32"]}})
        typed = self.records('\ufeff{"SIZE": 8,\r\n"Sweep": {"Block": ["2", "3x4",], // two\r\n'
                             '"TYPE": ["S"]}}\r\n')
        for name in "case_id", "sweep", "job":
            self.assertEqual([r[name] for r in typed], [r[name] for r in clean])

    def test_wrong_sweeps_are_refused_before_any_case_runs(self):
        many = {"from": 1, "to": 1000, "step": 1}
        for keys, *words in [
                ({"sweep": {"blok": [1]}}, 'did you mean "block"'),
                ({"sweep": {"block": []}}, '"block"', "list"),
                ({"sweep": {"block": [4, 0]}}, '"block" is 0'),
                ({"sweep": {"a.block": [1], "a": {"block": [2]}}}, "twice"),
                ({"sweep": {"m": {"from": 1, "to": 9, "factor": 1}}}, "never leads"),
                ({"sweep": {"m": {"from": 1, "to": 9}}}, '"step"'),
                ({"sweep": {"grid": [[1, 2], [2, 2]]}}, "case 2 (grid=2x2)", "-np 4"),
                ({"sweep_together": {"m": [1, 2], "n": [1]}}, "one length"),
                ({"sweep": {"m": {**many, "to": 1e12}}}, "100000"),
                ({"sweep": {"m": many, "n": many, "k": many}}, "100000"),
                ({"sweep": {"m": many, "n": {**many, "to": 100}, "grid": "all"}}, "100000"),
                ({"sweep": {"m": [1, 2]}, "c.save": "c.npy"}, "{case}")]:
            self.assert_refused({"size": 8, **keys}, "job.json", *words,
                                arguments=("--report", "report.jsonl"))
        self.assertFalse(Path("report.jsonl").exists())

    def test_bad_cases_are_recorded_and_the_others_go_on(self):
        records = self.records({"sweep": {"size": [4, 3_000_000, 5]}}, status=3, ranks=2)
        self.assertEqual([record["status"] for record in records], ["ok", "error", "ok"])
        self.assert_one_error(self.last, "case 2 (size=3000000)", "not enough memory")
        np.save("wrong.npy", np.ones((4, 4)))
        records = self.records([{"size": 4, "verify": {"file": "wrong.npy"}}, {"size": 3_000_000},
                                {"size": 4}], status=1, ranks=2)
        self.assertEqual([record["status"] for record in records], ["failed", "error", "ok"])

    def test_each_case_saves_a_file_of_its_own(self):
        for record in self.records({"size": 3, "a.fill": "ones", "b.fill": "ones",
                                    "c.save": "c-{case}.npy", "sweep": {"k": [1, 5]}}, ranks=2):
            np.testing.assert_array_equal(np.load(f"c-{record['case_id']}.npy"),
                                          np.full((3, 3), record["sweep"]["k"]))

    def test_a_warning_is_given_once(self):
        self.records({"operation": "transpose", "size": 4, "sweep": {"k": [1, 2, 3]}})
        self.assertEqual(self.last.stderr.count("does not apply"), 1)

    def test_a_terminal_gets_a_bar(self):
        self.need_open_mpi("only Open MPI's launcher gives its ranks a terminal")
        job = self.write_job({"sweep": {"size": [4, 5, 6]}})
        ours, theirs = pty.openpty()
        subprocess.run(self.command(job, ranks=2), stdin=subprocess.DEVNULL, stdout=theirs,
                       env={**os.environ, "TERM": "xterm"}, timeout=120, check=True)
        os.close(theirs)
        shown = b""
        while b"are done" not in shown:
            shown += os.read(ours, 65536)
        os.close(ours)
        self.assertRegex(shown.decode(), r"\[#{20} {10}\] 2/3, about \d+:\d\d:\d\d left")


if __name__ == "__main__":
    unittest.main()
