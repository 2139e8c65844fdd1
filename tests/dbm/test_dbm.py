"""libweft_dbm, preloaded into a program that compares each product with DBM's own."""

import csv
import json
import os
import re
import unittest
from pathlib import Path

from command import CommandTest
from preload import DROP_IN, run_preloaded


class Preloaded(CommandTest):
    def run_program(self, ranks, *arguments, program="PROGRAM", status=0, **variables):
        """Gives Weft's lines."""
        result = run_preloaded(os.environ[program], ranks, *map(str, arguments),
                               **{"OMP_NUM_THREADS": "1", "WEFT_VERBOSE": "1", **variables})
        self.assertEqual(result.returncode, status, result.stderr)
        return "\n".join(line for line in result.stderr.splitlines() if line.startswith("weft:"))

    def assert_served(self, lines, calls):
        self.assertIn(f"weft: rank 0: dbm_multiply: served {calls} calls", lines)
        self.assertNotRegex(lines, "warning|passed on")

    def test_products_equal_dbms(self):
        for ranks, threads in (1, 1), (1, 3), (2, 1), (3, 2), (6, 1):
            with self.subTest(ranks=ranks, threads=threads):
                self.assert_served(self.run_program(ranks, 120, OMP_NUM_THREADS=str(threads)), 120)

    def test_it_is_silent_by_default(self):
        self.assertEqual(self.run_program(2, 5, WEFT_VERBOSE=""), "")

    def test_what_it_does_not_recognise_goes_to_dbm_with_one_warning(self):
        for program, mode, cause in [("STRANGE", "", "this DBM has no dbm_distribution_col_dist"),
                                     ("PROGRAM", "unseen", "did not see a matrix's distribution"),
                                     ("PROGRAM", "unusual", "alpha is 0")]:
            with self.subTest(cause):
                lines = self.run_program(3, 9, mode, program=program)
                self.assertEqual(lines.count("warning"), 1, lines)
                self.assertIn(cause, lines)
                self.assertIn("dbm_multiply: passed on 9 calls", lines)
                self.assertIn("no call of dbm_multiply was served", lines)

    def test_routines_can_leave_it_out(self):
        for routines in "none", "gemm", "-dbm":
            lines = self.run_program(2, 4, WEFT_ROUTINES=routines)
            self.assertIn("dbm_multiply: passed on 4 calls", lines)
            self.assertNotIn("warning", lines)
        self.assert_served(self.run_program(2, 4, WEFT_ROUTINES="dbm_multiply"), 4)

    def test_memory_limit(self):
        self.assert_served(self.run_program(4, 40, WEFT_MEMORY_LIMIT="300KiB"), 40)
        lines = self.run_program(1, 40, status=1, WEFT_MEMORY_LIMIT="4KiB")
        self.assertRegex(lines, "^weft: dbm_multiply: a memory limit of 4096 bytes is too small")

    def test_backend(self):
        self.assertRegex(self.run_program(1, 3, status=1, WEFT_BACKEND="abacus"),
                         "^weft: dbm_multiply: WEFT_BACKEND")
        if not re.search("^opencl +0:", self.weft("info").stdout, re.M):
            self.skipTest("needs an OpenCL device")
        lines = self.run_program(2, 4, WEFT_BACKEND="opencl", WEFT_OFFLOAD="all",
                                 WEFT_DEVICE_VERBOSE="1")
        self.assert_served(lines, 4)
        self.assertRegex(lines, "uniform|mixed")

    def test_a_record_replays_beside_the_other_drop_in(self):
        both = f"{DROP_IN} {os.environ['OTHER_DROP_IN']}"
        self.assert_served(self.run_program(2, 30, WEFT_RECORD="calls.json", LD_PRELOAD=both), 30)
        jobs = json.loads(Path("calls.json").read_text())
        with open("calls.ranks.csv", newline="") as file:
            self.assertEqual([row["calls"] for row in csv.DictReader(file)], ["30", "30"])
        self.assertEqual(sum(job["notes"]["calls"] * job["ranks"] for job in jobs), 60)
        for job in jobs:
            for side, sizes in job["block_sizes"].items():
                self.assertLessEqual(sum(sizes), max(job[side], 1))
        self.assertEqual({job["trans_a"] + job["trans_b"] for job in jobs},
                         {"NN", "NT", "TN", "TT"})
        self.assertGreater(len({job["a"]["occupancy"] for job in jobs}), 10)
        replay = self.weft("calls.json", "--against", "dbm=" + os.environ["STAND_IN"], ranks=2,
                           status=5)  # some filters are as large as the values
        self.assertNotRegex(replay.stderr, "another C|Weft counts")
        self.assertRegex(replay.stdout, r"dbm_multiply +\d+ .*\n +total")


if __name__ == "__main__":
    unittest.main()
