"""Jobs that read and save datasets, and saves that cannot finish."""

import os
import subprocess
import unittest
from pathlib import Path

import h5py
import numpy as np

from command import ALONE, CommandTest

A, B = np.arange(12.0).reshape(3, 4), np.arange(8.0).reshape(4, 2)


def contents(name="data.h5"):
    with h5py.File(name) as file:
        return {key: value[()].tolist() for key, value in file.items()}


def place(dataset, key="file", name="data.h5"):
    return {key: name, "dataset": dataset}


class Jobs(CommandTest):
    def setUp(self):
        super().setUp()
        with h5py.File("data.h5", "w") as file:
            file["a"], file["b"] = A, B
        self.before = contents()

    def test_results_join_their_inputs(self):
        job = [{"a": place("a"), "b": place("/b"), "c": place("ab", "save")},
               {"operation": "transpose", "a": place("ab"), "c": place("ba", "save")}]
        for _ in range(2):
            self.weft(self.write_job(job), "--report", "r.jsonl", "--resume", ranks=2)
            self.assertEqual(contents(), {**self.before, "ab": (A @ B).tolist(),
                                          "ba": (A @ B).T.tolist()})
        self.assertEqual(len(self.read_report("r.jsonl")), 2)
        self.assertEqual(sorted(os.listdir()), ["data.h5", "job.json", "r.jsonl"])
        self.records({"a": place("a"), "b": place("b"), "verify": place("ab"),
                      "storage": "block-sparse", "block_sizes": 2, "c.save": "sparse.h5"})
        self.records({"a": place("a"), "b": place("b"), "verify.file": "sparse.h5"})

    def test_resuming_makes_all_datasets_of_a_lost_file(self):
        job = [{"size": 2, "a": place("x", "save", "new.h5"), "c": place("y", "save", "new.h5")},
               {"size": 3, "c.save": "new.h5"}]
        for _ in range(2):
            Path("new.h5").unlink(missing_ok=True)
            self.weft(self.write_job(job), "--report", "r.jsonl", "--resume")
            self.assertEqual(sorted(contents("new.h5")), ["matrix", "x", "y"])

    def test_runs_that_save_to_one_file_take_turns(self):
        """Every other one reads the file too, and so saves by way of a draft."""
        jobs = [{"n": 60000, "b.fill": "ones", "c": place(f"c{number}", "save"),
                 **({"a": place("a")} if number % 2 else {"m": 3, "k": 4, "a.fill": "ones"})}
                for number in range(8)]
        runs = [subprocess.Popen(self.command(self.write_job(job, f"{number}.json"), ranks=ALONE),
                                 stdout=subprocess.DEVNULL, env=self.environment({}))
                for number, job in enumerate(jobs)]
        self.assertEqual([run.wait(120) for run in runs], [0] * 8)
        with h5py.File("data.h5") as file:
            self.assertEqual([file[f"c{number}"][2, -1] for number in range(8)], [4, 38] * 4)

    def test_refusals(self):
        self.assert_refused({"a.file": "data.h5", "n": 2}, '"dataset"', "a (3 x 4), b (4 x 2)")
        self.assert_refused({"size": 2, "c": place("x", "save", "c.npy")}, '"c.dataset"')
        self.assert_refused({"size": 2, "a.save": "x.h5", "c.save": "x.h5"}, "is also")

    def test_a_save_that_fails_changes_nothing(self):
        job = {"size": 1500, "k": 1, "c.save": "data.h5"}
        self.assert_refused(job, "data.h5", "too large", status=3,
                            shell="trap '' XFSZ; ulimit -f 9000")
        with h5py.File("data.h5", "a"):
            self.assert_refused(job, "another program", status=3)
        self.assertEqual(contents(), self.before)
        self.assertEqual(sorted(os.listdir()), ["data.h5", "job.json"])


if __name__ == "__main__":
    unittest.main()
