"""Resuming jobs whose cases save files, and read what others have saved."""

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

    def test_a_file_that_turns_out_not_to_fit(self):
        make("x", order=5)
        jobs = [square("x", "t"), {**square("t", "out"), "m": 4}, {"size": 3}]
        self.assertEqual(self.resume(jobs, status=2), [1])
        self.assert_one_error(self.last, '"m" is 4', "5 x 5")
        make("x", order=5)
        make("t", order=4)
        self.assertEqual(self.resume(jobs, status=2), [1, 2, 3])
        self.assert_one_error(self.last, '"m" is 4', "5 x 5")
        self.assertEqual([record["status"] for record in self.read_report(self.report)],
                         ["ok", "ok", "error", "ok"])


if __name__ == "__main__":
    unittest.main()
