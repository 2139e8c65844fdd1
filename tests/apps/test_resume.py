"""Sweeps that are killed, stopped, changed or long."""

import os
import random
import re
import signal
import subprocess
import time
import unittest
from pathlib import Path

import numpy as np
import pandas as pd

from command import WEFT, CommandTest


def seeds(count, **keys):
    return {"size": 24, **keys, "sweep": {"seed": {"from": 1, "to": count, "step": 1}}}


def size_of(name):
    return os.path.getsize(name) if os.path.exists(name) else 0


class ResumeTest(CommandTest):
    def start(self, report, ranks=2):
        """Returns once the run has added to the report. The ranks' process ids are in pids."""
        Path("pids").unlink(missing_ok=True)
        size = size_of(report)
        run = subprocess.Popen(
            self.command("job.json", "--report", report, "--resume", "--quiet", ranks=ranks,
                         shell="echo $$ >>pids"),
            stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True,
            env={**os.environ, "OMPI_MCA_odls_base_sigkill_timeout": "0"})
        self.addCleanup(run.terminate)
        while size_of(report) <= size and run.poll() is None:
            time.sleep(0.002)
        return run, [int(pid) for pid in Path("pids").read_text().split()]

    def test_kills_at_random_moments(self):
        moments = random.Random(1)
        for report in "r.jsonl", "r.csv":
            self.write_job(seeds(1500, c={"save": report + "-{case}.npy"}))
            for _ in range(4):
                run, pids = self.start(report)
                time.sleep(moments.uniform(0, 0.03))
                subprocess.run(["kill", "-KILL", *map(str, pids)], stderr=subprocess.DEVNULL)
                run.communicate(timeout=60)
                self.assertNotEqual(run.returncode, 0)
            self.weft("job.json", "--report", report, "--resume", ranks=2)
            self.assertEqual([case["seed"] for case in self.read_cases(report)],
                             list(range(1, 1501)))
            self.assertEqual([np.load(path).shape for path in Path().glob(report + "-*")],
                             [(24, 24)] * 1500)
        self.assertEqual(list(pd.read_csv("r.ranks.csv")["rank"]), [0, 1] * 1500)

    def test_signals_stop_a_case_between_its_calls(self):
        self.write_job([{"size": 8}, {"size": 400, "repeat": 10**6, "c.save": "c.npy"}])
        for number, to_launcher in (signal.SIGUSR1, True), (signal.SIGTERM, False):
            run, pids = self.start(f"{number}.jsonl")
            os.kill(run.pid if to_launcher else pids[-1], number)
            errors = run.communicate(timeout=60)[1]
            self.assertEqual(run.returncode, 4, errors)
            self.assertEqual(errors.count(f"weft: stopped by {number.name}"), 1)
            self.assertEqual([case["m"] for case in self.read_cases(f"{number}.jsonl")], [8])
        self.assertEqual(list(Path().glob("c.npy*")), [])

    def test_opening_a_device_does_not_take_the_signals(self):
        if subprocess.run(self.command("--set", "size=1", "--set", "backend=opencl"),
                          stdin=subprocess.DEVNULL, capture_output=True, timeout=120).returncode:
            self.skipTest("needs an OpenCL device")
        self.write_job([{"size": 1, "backend": "opencl"}, {"size": 400, "repeat": 10**6}])
        run, pids = self.start("report.jsonl", ranks=1)
        os.kill(pids[0], signal.SIGUSR1)
        self.assertIn("stopped by SIGUSR1", run.communicate(timeout=60)[1])

    def test_only_changed_and_failed_cases_run_again(self):
        np.save("a.npy", np.ones((4, 4)))
        jobs = [{"size": 4}, {"size": 4, "a.file": "a.npy"}, {"size": 3_000_000}, {"size": 5}]
        first = self.records(jobs, status=3)
        np.save("a.npy", np.ones((4, 4), "f4"))
        jobs[0]["name"] = "renamed"
        jobs[3]["size"] = 6
        self.weft(self.write_job(jobs), "--report", "report.jsonl", "--resume", status=3)
        second = self.read_report()
        self.assertEqual(second[:3], [first[0], first[1], first[3]])
        self.assertEqual([record["job"]["m"] for record in second[3:]], [4, 3_000_000, 6])

    def test_identical_cases_each_get_a_record(self):
        self.records([{"size": 4, "name": name} for name in "ba"])
        job = self.write_job([{"size": 4, "name": name} for name in "acab"])
        for _ in range(2):
            self.weft(job, "--report", "report.jsonl", "--resume")
            self.assertEqual([case["name"] for case in self.read_cases("report.jsonl")],
                             list("baca"))

    def test_a_full_disk_leaves_whole_records(self):
        self.need_open_mpi("MPICH does not start under so low a limit on files")
        job = self.write_job(seeds(100))
        for report in "r.jsonl", "r.csv":
            # Without mpirun and its daemon, whose own files are larger than the limit.
            result = subprocess.run(
                ["bash", "-c", 'ulimit -f 16; exec "$@"', "-", WEFT, job, "--report", report],
                env={**os.environ, "OMPI_MCA_ess_singleton_isolated": "1"}, capture_output=True,
                text=True, timeout=120)
            self.assertEqual(result.returncode, 3, result.stderr)
            self.assert_one_error(result, report, "cannot write")
            self.assertTrue(Path(report).read_text().endswith("\n"))
            self.assertTrue(0 < len(self.read_cases(report)) < 100)
            self.weft(job, "--report", report, "--resume")
            self.assertEqual([case["seed"] for case in self.read_cases(report)],
                             list(range(1, 101)))
        self.assert_refused(seeds(3), "No space", arguments=("--report", "/dev/full"), status=3)

    def test_5000_cases_leak_nothing(self):
        job = {"size": 16, "sweep": {"seed": {"from": 1, "to": 625, "step": 1},
                                     "block": [1, 2, 3, 8], "grid": "all"}}
        records = self.records(job, ranks=2, shell="export LD_PRELOAD=$LEAK_COUNTER")
        self.assertEqual(len({record["case_id"] for record in records}), 5000)
        self.assertEqual(re.findall(r"^left (.*)", self.last.stderr, re.M), ["0", "0"])
        for rank in 0, 1:
            lines = re.findall(rf"census {rank} (\d+) (\d+) (\d+)", self.last.stderr)
            census = np.array(lines, int)
            self.assertEqual(len(census), 5)
            objects, heap, resident = census[-1] - census[0]
            self.assertEqual(objects, 0)
            self.assertLess(heap, 4000 * 16)
            self.assertLess(resident, 2**21)


if __name__ == "__main__":
    unittest.main()
