"""Resuming jobs whose cases save files, and read what others have saved."""

import os
import shutil
import unittest
from pathlib import Path

import numpy as np

from command import ALONE, CommandTest

RANDOM = np.random.default_rng(17)


def square(source, target):
    return {"name": target, "a.file": source + ".npy", "b.file": source + ".npy",
            "c.save": target + ".npy"}


def add(factor, target="x"):
    return {"operation": "redistribute", "a.fill": "identity", "alpha": factor, "beta": 1,
            "c.file": target + ".npy", "c.save": target + ".npy"}


def copy(source, target, **keys):
    return {"operation": "redistribute", "a.file": source + ".npy", "c.save": target + ".npy",
            **keys}


def make(name, order=4, dtype="f8"):
    matrix = RANDOM.uniform(-1, 1, (order, order)).astype(dtype)
    np.save(name + ".npy", matrix)
    return matrix


class ChainTest(CommandTest):
    report = "r.jsonl"

    def resume(self, jobs, status=0, ranks=ALONE):
        """Returns the numbers of the cases that ran."""
        self.last = self.weft(self.write_job(jobs), "--report", self.report, "--resume",
                              ranks=ranks, status=status)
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
        for lose, cases in ((Path("out.npy").unlink, [2]), (Path("t.npy").unlink, [1]),
                            (lambda: os.truncate("out.npy", 150), [2]), (lambda: make("out"), [2])):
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
        self.assertEqual(self.resume(jobs), [1, 2, 3])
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

    def assert_identity_times(self, factor, name="x"):
        np.testing.assert_array_equal(np.load(name + ".npy"), factor * np.eye(2))

    def test_updates_are_added_once(self):
        np.save("x.npy", np.zeros((2, 2)))
        os.chmod("x.npy", 0o640)
        jobs = [copy("x", "y"), add(1), add(10), {"size": 3}]
        for cases, ranks in ([1, 2, 3, 4], ALONE), ([], ALONE), ([4], 2), ([], 2):
            self.assertEqual(self.resume(jobs, ranks=ranks), cases)
            self.assert_identity_times(11)
            self.assert_identity_times(0, "y")
        self.assertEqual(os.stat("x.npy").st_mode & 0o777, 0o640)
        self.assertEqual(self.resume([*jobs, add(100)]), [5])
        self.assert_identity_times(111)

    def test_an_update_that_cannot_be_made_again_is_refused(self):
        Path("work").mkdir()
        os.chdir("work")
        np.save("x.npy", np.zeros((2, 2)))
        np.save("s.npy", np.eye(2))
        jobs = [copy("s", "t"), copy("t", "x", beta=1, c={"file": "x.npy"})]
        self.resume(jobs)
        Path("t.npy").unlink()
        self.assertEqual(self.resume(jobs), [1])
        self.resume([jobs[0], {**jobs[1], "alpha": 2}], status=2)
        self.assert_one_error(self.last, "x.npy already holds an update")
        np.save("s.npy", 2 * np.eye(2))
        self.resume(jobs, status=2)
        self.assert_one_error(self.last, "case 2", "x.npy as it was before")
        self.assert_identity_times(1, "t")
        os.chdir(shutil.copytree(".", "../moved"))
        self.resume(jobs, status=2)
        self.assert_identity_times(1)

    def test_an_update_whose_record_is_lost_is_not_made(self):
        np.save("x.npy", np.zeros((2, 2)))
        Path(self.report).symlink_to("/dev/full")
        self.resume(add(1), status=3)
        Path(self.report).unlink()
        self.resume(add(1))
        self.assert_identity_times(1)

    def test_an_update_may_change_the_shape_of_a_large_file(self):
        x = RANDOM.uniform(-1, 1, (1000, 701))
        np.save("x.npy", x)
        np.save("b.npy", np.eye(701, 700))
        jobs = [{"a.file": "x.npy", "b.file": "b.npy", "c.save": "x.npy"}, copy("x", "y")]
        for cases, ranks in ([1, 2], 3), ([], 3), ([], ALONE):
            self.assertEqual(self.resume(jobs, ranks=ranks), cases)
        np.testing.assert_array_equal(np.load("y.npy"), x[:, :700])

    def test_nothing_goes_on_from_a_case_that_has_failed(self):
        for name, factor in ("x", 0), ("t", 7), ("s", 1), ("expected", 5):
            np.save(name + ".npy", factor * np.eye(2))
        rest = [copy("t", "x", beta=1, c={"file": "x.npy"}), {"size": 3}]
        self.resume([copy("s", "t", verify={"file": "expected.npy"}), *rest], status=1)
        self.assertRegex(self.last.stderr, "(?s)C is saved as .*t.failed.npy.*case 2: not run")
        self.assertEqual([record["status"] for record in self.read_report(self.report)],
                         ["failed", "error", "ok"])
        for name, factor in ("x", 0), ("t", 7), ("t.failed", 1):
            self.assert_identity_times(factor, name)
        self.assertEqual(self.resume([copy("s", "t"), *rest]), [1, 2])
        self.assert_identity_times(1)
        for _ in range(2):
            self.resume(copy("s", "expected", verify={"file": "expected.npy"}), status=1)
        self.assert_identity_times(5, "expected")
        self.assert_identity_times(1, "expected.failed-2")

    def test_no_output_replaces_another_file_of_the_run(self):
        make("x")
        Path("link.npy").symlink_to("x.npy")
        for save, arguments in (("out.csv", ("--report", "./out.csv")),
                                ("out.ranks.csv", ("--report", "out.csv")),
                                ("out.csv", ("--trace", "out.csv")),
                                ("out.csv", ("--report", "r.jsonl", "--trace", "./r.jsonl")),
                                ("out.csv", ("--report", "link.npy"))):
            self.assert_refused({**copy("x", "y"), "c.save": save}, " is both ",
                                arguments=arguments, ranks=ALONE)
        self.assert_refused(copy("x", "x", a={"save": "link.npy"}), '"a.save"', ranks=ALONE)
        self.assertCountEqual(os.listdir(), ["x.npy", "link.npy", "job.json"])


if __name__ == "__main__":
    unittest.main()
