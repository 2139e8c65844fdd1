"""libweft_dbcsr, in a program whose results are compared with those that it has without it.

The class `Products` also runs on a real DBCSR."""

import json
import os
import unittest
from pathlib import Path

import numpy as np
from command import CommandTest
from preload import run_preloaded

CASES = int(os.environ.get("CASES", "100"))


class Comparison(CommandTest):
    def run_program(self, program, ranks, arguments, **variables):
        """Gives Weft's lines, and the words of every line of results."""
        result = run_preloaded(os.environ[program], ranks, *map(str, arguments),
                               **{"OMP_NUM_THREADS": "1", "WEFT_VERBOSE": "1", **variables})
        self.assertEqual(result.returncode, 0, result.stderr)
        return ("\n".join(line for line in result.stderr.splitlines() if line.startswith("weft:")),
                [line.split() for rank in range(ranks)
                 for line in Path(f"result.{rank}").read_text().splitlines()])

    def compare(self, ranks, *arguments, program="PROGRAM", **variables):
        """Each rank must have the same blocks, values and flops. Gives Weft's lines."""
        _, expected = self.run_program(program, ranks, arguments,
                                       **{**variables, "WEFT_ROUTINES": "none"})
        lines, results = self.run_program(program, ranks, arguments, **variables)
        self.assertGreater(len(expected), 4 * arguments[0])
        for got, wanted in zip(results, expected):
            self.assertEqual(got[:3], wanted[:3])
            if got[1] != "flops":
                errors = np.array(got[3:], float) - np.array(wanted[3:], float)
                self.assertLess(abs(errors).max(initial=0), 1e-13, got[:3])
        self.assertEqual(len(results), len(expected))
        return lines

    def assert_served(self, lines, cases):
        self.assertIn(f"weft: rank 0: dbcsr_multiply: served {2 * cases} calls", lines)
        self.assertNotRegex(lines, "warning|passed on")


class Products(Comparison):
    def test_products_equal_dbcsrs(self):
        for ranks, threads in (1, 1), (2, 2), (4, 1), (6, 1):
            with self.subTest(ranks=ranks, threads=threads):
                self.assert_served(self.compare(ranks, CASES, OMP_NUM_THREADS=str(threads)), CASES)

    def test_unusual_calls_are_passed_on_silently(self):
        lines = self.compare(2, 20, "unusual")
        self.assertRegex(lines, "dbcsr_multiply: passed on [2-4][0-9] calls")
        self.assertNotIn("warning", lines)


class StandIn(Comparison):
    def test_a_static_dbcsr(self):
        self.assert_served(self.compare(2, 20, program="STATIC", LD_PRELOAD=""), 20)

    def test_what_it_does_not_recognise_goes_to_dbcsr_with_one_warning(self):
        for program, variables, cause in [("STRANGE", {}, "does not export __dbcsr_api_MOD_dbcsr_"),
                                          ("PROGRAM", {"STAND_IN_GPUS": "1"}, "it uses a GPU")]:
            with self.subTest(cause):
                lines = self.compare(3, 5, program=program, **variables)
                self.assertEqual(lines.count("warning"), 1, lines)
                self.assertIn(cause, lines)
                self.assertIn("dbcsr_multiply: passed on 10 calls", lines)

    def test_routines_can_leave_it_out(self):
        for routines, fate in ("-dbcsr", "passed on"), ("dbm", "passed on"), ("dbcsr", "served"):
            lines, _ = self.run_program("PROGRAM", 1, [2], WEFT_ROUTINES=routines)
            self.assertIn(f"dbcsr_multiply: {fate} 4 calls", lines)

    def test_a_record(self):
        self.run_program("PROGRAM", 2, [30], WEFT_RECORD="calls.json")
        jobs = json.loads(Path("calls.json").read_text())
        self.assertEqual(sum(job["notes"]["calls"] for job in jobs), 60)
        self.assertEqual({job["a"].get("structure") for job in jobs},
                         {None, "symmetric", "antisymmetric"})
        self.assertEqual({job["c"].get("triangle") for job in jobs}, {None, "upper"})
        replay = self.weft("calls.json", "--report", "report.jsonl", ranks=2)
        self.assertIn("--against dbcsr=", replay.stdout)
        self.assertEqual([record["verify"]["conclusive"] for record in self.read_report()],
                         [True] * len(jobs))


if __name__ == "__main__":
    unittest.main()
