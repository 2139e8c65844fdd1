"""Resuming jobs whose cases save files, and read what others have saved."""

import re
import unittest
from pathlib import Path

import numpy as np

from command import CommandTest

RANDOM = np.random.default_rng(17)


def square(source, target):
    return {"name": target, "a.file": source + ".npy", "b.file": source + ".npy",
            "c.save": target + ".npy"}


def make(name, order=4, dtype="f8"):
    matrix = RANDOM.uniform(-1, 1, (order, order)).astype(dtype)
    np.save(name + ".npy", matrix)
    return matrix


class ChainTest(CommandTest):
    report = "r.jsonl"

    def resume(self, jobs, status=0):
        """Returns the numbers of the cases that ran."""
        self.last = self.weft(self.write_job(jobs), "--report", self.report, "--resume", ranks=2,
                              status=status)
        return [int(line.split("/")[0]) for line in self.last.stdout.splitlines()
                if line.split("/")[0].isdigit()]

    def assert_power(self, name, matrix, power):
        np.testing.assert_allclose(np.load(name + ".npy"), np.linalg.matrix_power(matrix, power),
                                   rtol=0, atol=1e-11)

    def test_a_changed_input_runs_all_that_follows_from_it(self):
        jobs = [square("x", "t"), {"size": 3}, square("./t", "out")]
        for self.report in "r.jsonl", "r.csv":
            make("x", dtype="f4")
            make("t", dtype="f4")
            self.assertEqual(self.resume(jobs), [1, 2, 3])
            self.assertEqual(self.resume(jobs), [])
            x = make("x", order=6)
            self.assertEqual(self.resume(jobs), [1, 3])
            self.assert_power("out", x, 4)
            self.assertEqual(self.resume(jobs), [])

    def test_a_saved_file_that_is_gone(self):
        x = make("x")
        jobs = [square("x", "t"), square("t", "out")]
        self.assertEqual(self.resume(jobs), [1, 2])
        for lose, cases in ((Path("out.npy").unlink, [2]), (Path("t.npy").unlink, [1, 2]),
                            (lambda: Path("out.npy").write_text(""), [2])):
            lose()
            self.assertEqual(self.resume(jobs), cases)
            self.assert_power("out", x, 4)
        sweep = {"size": 3, "c.save": "c-{case}.npy", "sweep": {"seed": [1, 2, 3]}}
        Path(self.report).unlink()
        self.resume(sweep)
        Path(self.read_report(self.report)[1]["job"]["c"]["save"]).unlink()
        self.assertEqual(self.resume(sweep), [2])
        self.assertEqual([case["seed"] for case in self.read_cases(self.report)], [1, 3, 2])

    def test_a_saved_file_that_another_case_has_overwritten(self):
        x, y = make("x"), make("y")
        for source, matrix in ("x", x), ("y", y), ("x", x):
            self.assertEqual(self.resume([square(source, "t"), {"size": 3}])[0], 1)
            self.assert_power("t", matrix, 2)
        jobs = [square("x", "t"), square("t", "first"), square("y", "t"), square("t", "second")]
        self.resume(jobs)
        Path("first.npy").unlink()
        self.assertEqual(self.resume(jobs), [1, 2, 3, 4])
        self.assert_power("first", x, 4)
        self.assert_power("second", y, 4)

    def test_a_file_is_updated_in_place_once(self):
        x = make("x")
        for cases in [1, 2], []:
            self.assertEqual(self.resume([square("x", "x"), {"size": 3}]), cases)
            self.assert_power("x", x, 2)

    def test_a_chain_is_checked_before_anything_runs(self):
        x = make("x", order=5)
        make("t", order=4)
        for ending in "npy", "csv", "bin":
            first = {**square("x", "t"), "c.save": "t." + ending}
            second = {"a.file": "t." + ending, "b.file": "x.npy", "c.save": "out.npy", "k": 5}
            self.assertEqual(self.resume([first, {**second, "m": 4}], status=2), [])
            self.assert_one_error(self.last, "case 2", "4 x 5" if ending == "bin" else "5 x 5")
            self.write_job([first, {**second, "m": 5}])
            self.assertIn("5 x 5 x 5", self.weft("plan", "job.json", "--ranks", 4).stdout)
            self.assertEqual(self.resume([first, {**second, "m": 5}]), [1, 2])
            self.assertRegex(self.last.stdout, f"A from t.{ending}.*; B from x.npy; C starts as "
                                               "zeros, saved to out.npy")
            self.assert_power("out", x, 3)

    def test_random_data_that_meets_a_file(self):
        make("x")
        for keys, warned in (({"n": 4}, "B"), ({"b.file": "x.npy", "beta": 1}, "C"),
                             ({"n": 4, "b.fill": "random"}, ""), ({"b.same_as": "a"}, "")):
            result = self.weft(self.write_job({"a.file": "x.npy", **keys}), ranks=2)
            self.assertEqual("".join(re.findall(r"(.) is random, and meets", result.stderr)),
                             warned)
            self.assertIn("operands   A from x.npy; B ", result.stdout)


if __name__ == "__main__":
    unittest.main()
