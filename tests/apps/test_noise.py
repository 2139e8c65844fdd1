"""Sweeps and comparisons on a noisy machine. Seeded or recorded samples are written into real
records."""

import json
import os
import statistics
import subprocess
import unittest
from pathlib import Path

import numpy

from command import ROOT, CommandTest

SWEEP = {"name": "s", "warmup": 1, "repeat": 5,
         "sweep": {"size": [8, 9, 10, 11, 12, 13], "block": [1, 2, 4, 8]}}


def with_samples(record, samples, **fields):
    seconds = {"median": numpy.median(samples), "min": min(samples), "max": max(samples),
               "samples": list(samples)}
    return json.dumps({**record, "seconds": seconds, "final": [], "disturbance": 0,
                       "probe_seconds": 1e-4, **fields}) + "\n"


def write_recorded(name, records, rows):
    Path(name).write_text("".join(
        with_samples(record, row[2:] / 1e6, disturbance=row[0], probe_seconds=row[1] / 1e6)
        for record, row in zip(records, rows)))


def write(name, records, times, seed, **fields):
    """Runs scatter by 1.5%, and calls by 2%. One call in ten takes twice as long."""
    random = numpy.random.default_rng(seed)
    with open(name, "w") as file:
        for record, time in zip(records, times):
            samples = (time * random.lognormal(0, 0.015) * random.lognormal(0, 0.02, 5) *
                       random.choice([1, 2], 5, p=[0.9, 0.1]))
            file.write(with_samples(record, samples, **fields))


class Gate(CommandTest):
    def setUp(self):
        super().setUp()
        self.cases = self.records(SWEEP)
        write("before.jsonl", self.cases, [1] * 24, 0)

    def gate(self, status):
        return self.weft("compare", "before.jsonl", "after.jsonl", "--max-slowdown=10",
                         status=status)

    def test_noise_passes_and_one_slow_case_fails(self):
        for seed in 1, 2:
            write("after.jsonl", self.cases, [1] * 24, seed)
            self.gate(0)
            write("after.jsonl", self.cases, [1.3] + [1] * 23, seed)
            self.assert_one_error(self.gate(1), "1 of 24", "8x8x8 NN, block=1")

    def test_recorded_noise_passes_and_one_slow_case_fails(self):
        pairs = numpy.loadtxt(ROOT / "tests/apps/noise_samples.txt").reshape(5, 2, 24, 7)
        for slow_case, (before, after) in zip(range(0, 24, 5), pairs):
            write_recorded("before.jsonl", self.cases, before)
            write_recorded("after.jsonl", self.cases, after)
            self.gate(0)
            after[slow_case, 2:] *= 1.2
            write_recorded("after.jsonl", self.cases, after)
            self.assert_one_error(self.gate(1), "1 of 24")

    def test_a_missing_case_fails(self):
        write("after.jsonl", self.cases[1:], [1] * 23, 1)
        self.assert_one_error(self.gate(1), "lacks 1 of", "8x8x8 NN, block=1")

    def test_a_slow_machine_is_no_slowdown(self):
        for fields in {"disturbance": 2}, {"probe_seconds": 2e-4}:
            write("after.jsonl", self.cases, [2] * 24, 1, **fields)
            self.assertIn("disturbed", self.gate(0).stdout)
        write("after.jsonl", self.cases, [2] * 24, 1)
        self.gate(1)


class Sweep(CommandTest):
    def test_records_keep_the_samples(self):
        seconds = self.records({"size": 8, "repeat": 5})[0]["seconds"]
        self.assertEqual(len(seconds["samples"]), 5)
        self.assertAlmostEqual(statistics.median(seconds["samples"]) / seconds["median"], 1, 3)

    def test_the_final_overrules_a_drift_and_all_ties_are_named(self):
        cases = self.records({**SWEEP, "sweep": {"block": [1, 2, 4, 8]}, "size": 8})
        final = [{"case_id": case["case_id"], "turns": 4, "median": median, "error": 0.01}
                 for case, median in zip(cases, [1.2, 1, 1.01, 1.02])]
        for fields, words in (({}, r"Use block=1\. Next"),
                              ({"final": final}, r"Use block=2\. These tie .*block=4.*block=8")):
            write("report.jsonl", cases, [0.5, 1, 1, 1], 1, **fields)
            self.weft("plot", "report.jsonl", "-o", "page.html")
            self.assertRegex(Path("page.html").read_text(), words)

    def test_a_case_that_shares_its_core_is_marked(self):
        cores = os.sched_getaffinity(0)
        self.addCleanup(os.sched_setaffinity, 0, cores)
        if not Path("/proc/self/schedstat").exists():
            self.skipTest("the kernel does not count the time that threads wait for a core")
        os.sched_setaffinity(0, {min(cores)})
        with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as load:
            try:
                self.weft(self.write_job({"size": 600, "repeat": 10}), "--report", "r.jsonl",
                          environment={"OMPI_MCA_hwloc_base_binding_policy": "none"})
            finally:
                load.kill()
        self.assertGreater(self.read_report("r.jsonl")[0]["disturbance"], 1.04)


class Plan(CommandTest):
    def test_a_job_that_does_not_fit_is_told_so(self):
        """Three matrices of order 2¹⁶ take 96 GiB, which is 24 on each of four nodes."""
        plan = "plan", self.write_job({"size": 65536}), "--ranks", 16, "--ranks-per-node", 4
        for memory, fits in ("23GiB", False), ("64GiB", True):
            told = *plan, "--memory-per-node", memory
            self.assertEqual(json.loads(self.weft(*told, "--json").stdout)["fits"], fits)
            self.assertEqual("DOES NOT FIT" in self.weft(*told).stdout, not fits)
        self.assert_one_error(self.weft(*plan, "--memory-per-node=much", status=2), "256GiB")


if __name__ == "__main__":
    unittest.main()
