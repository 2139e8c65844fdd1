"""The search for losses among random calls."""

import random
import re
import subprocess
import unittest
from types import SimpleNamespace

from race_command import BUILD, RacingTest, keep
from racing.cases import Case
from racing.draws import ROUTINES, draw_any_call
from racing.measure import Failure
from racing.search import search
from racing.suites import SUITES


class SearchTest(RacingTest):
    def test_every_served_routine_is_drawn_and_called(self):
        self.need_scalapack()
        symbols = subprocess.check_output(
            ["nm", "-D", "--defined-only", f"{BUILD}/lib/libweft_scalapack.so"], text=True)
        self.assertCountEqual(ROUTINES, re.findall(r" (p\w+)_$", symbols, re.M))
        jobs = {}
        generator = random.Random(1)
        while len(jobs) < len(ROUTINES):
            case = Case(draw_any_call(generator)).shrunk(40)
            jobs[case.routine] = {**case.job, "notes": {"calls": 1, "seconds": 0}, "repeat": 1}
        self.records(list(jobs.values()), "--against", "scalapack", "--against",
                     f"drop-in={BUILD}/lib/libweft_scalapack.so", ranks=2,
                     environment={"WEFT_VERBOSE": "1"})
        self.assertNotIn("another C", self.last.stderr)
        self.assertCountEqual(
            set(re.findall(r"rank 0: (p\w+): (?:served|passed)", self.last.stderr)), ROUTINES)

    def test_the_printed_command_repeats_a_case(self):
        self.need_scalapack()
        quick = "--shrink", "40", "--set", "repeat=1"
        text = self.race("random", "--link", "none", "--seed", "5", "--count", "2",
                         "--routine", "trsm", *quick)
        rows = re.findall(r"^\| (\d+, p.trsm [^|]+)\|.*`scripts/race (.*)`", text, re.M)
        self.assertEqual(len(rows), 2, text)
        label, command = rows[0]
        again = self.race(*command.split(), *quick, "--no-run")
        self.assertEqual(re.findall(r"^\| (\d[^|]+)", again, re.M), [label])

    def test_noise_is_timed_away_and_a_crash_ends_no_search(self):
        """The drop-in's times in turn, where ScaLAPACK takes 1 ms."""
        times = {"fast": [0.5], "noisy": [2, 1], "crash": [0.7], "narrow": [1.2, 1.1, 1],
                 "slow": [3, 2]}
        records = []

        def weft(_suite, cases, names):
            records.clear()
            for case in cases:
                if case.job["name"] == "crash" and "ScaLAPACK" in names:
                    raise Failure("signal 11")
                own = {"median": times[case.job["name"]].pop(0) / 1e3}
                records.append({"status": "ok", "algorithm": "auto", "job": {},
                                "seconds": {"median": 1e-4},
                                "against": {"drop-in": {**own, "min": 0, "max": 0},
                                            "scalapack": {"median": 1e-3}},
                                "environment": dict(cpu=1, mpi=2, blas=3)})

        found = search(SimpleNamespace(weft=weft, records=records.copy), SUITES["random"],
                       [Case({"name": name, "size": 9}) for name in times], ["ScaLAPACK"])
        self.assertEqual([(round(result.values["drop-in"] * 1e3, 3), result.faults)
                          for _, result in found],
                         [(0.5, {}), (1, {}), (0.7, {"ScaLAPACK": "signal 11"}), (1, {}), (2, {})])
        self.assertEqual(sum(times.values(), []), [])

    def test_the_worst_losses_come_first(self):
        labels = [f"{number}, {Case(draw_any_call(random.Random(f'1 {number}'))).label}"
                  for number in (1, 2, 3)]
        for label, ours, theirs in zip(labels, (0.9e-6, 2, 3), (0.1e-6, 1, 1)):
            keep("random", label, drop_in=ours, ScaLAPACK=theirs)
        self.assertEqual(re.findall(r"--only (\d)", self.race("random", "--no-run")),
                         ["3", "2", "1"])


if __name__ == "__main__":
    unittest.main()
