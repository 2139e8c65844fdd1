"""The drop-in in programs of many kinds, and the variables that steer and show it."""

import json
import os
import re
import shutil
import sys
import unittest
from pathlib import Path

from command import CommandTest
from preload import run_preloaded

PROGRAM = os.environ["PROGRAM"]
LU = os.environ["LU"]
LU_MODULE = os.environ["LU_MODULE"]
LU_ON_OTHER_MPI = os.environ["LU_ON_OTHER_MPI"]
SCALAPACK = os.environ["SCALAPACK"]
UPDATES = 96 // 8 - 1  # pdgetrf's calls of pdgemm: one after each block but the last

# ctypes opens libraries with RTLD_LOCAL, as the import of a module does.
PYTHON = [sys.executable, "-c",
          "import ctypes, sys; [ctypes.CDLL(name) for name in sys.argv[1:]][-1].main()"]


def summary(result, rank=0):
    lines = re.findall(rf"^weft: rank {rank}: (\w+): ([a-z ]+) (\d+) calls? in \d+\.\d+ s$",
                       result.stderr, re.M)
    return {name: (fate, int(calls)) for name, fate, calls in lines}


def recorded():
    return {job["name"].lower() for job in json.loads(Path("calls.json").read_text())}


class HostTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.plain_lu = run_preloaded(LU, 2, LD_PRELOAD="").stdout

    def succeed(self, program, ranks, *arguments, **variables):
        result = run_preloaded(program, ranks, *arguments, **variables)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def assert_aborts(self, result, *words):
        self.assertNotEqual(result.returncode, 0)
        self.assert_one_error(result, *words)

    def test_scalapack_under_a_private_module(self):
        for routines, fate in ("all", "served"), ("none", "passed on"):
            result = self.succeed(PYTHON[0], 2, *PYTHON[1:], LU_MODULE, WEFT_VERBOSE="1",
                                  WEFT_ROUTINES=routines)
            self.assertAlmostEqual(float(result.stdout), float(self.plain_lu), 5)
            self.assertEqual(summary(result), dict.fromkeys(("pdgemm", "pdtrsm"), (fate, UPDATES)))
            self.assertEqual("no call was served" in result.stderr, routines == "none")

    def test_two_private_blacs_are_refused(self):
        twin = shutil.copy(SCALAPACK, self.folder / "libtwin.so")
        result = run_preloaded(PYTHON[0], 1, *PYTHON[1:], SCALAPACK, twin, LU_MODULE)
        self.assert_aborts(result, "two BLACS", "libtwin.so", "libscalapack")

    @unittest.skipUnless(LU_ON_OTHER_MPI, "needs a ScaLAPACK that was built with another MPI")
    def test_program_on_another_mpi(self):
        self.assert_aborts(run_preloaded(LU_ON_OTHER_MPI, 0), "MPICH", "Open MPI")

    def test_routines_can_be_switched_off(self):
        calls = {"pdgemm": 5, "pztranc": 1, "pdgemr2d": 1}
        for routines, served in [("", set(calls)), ("gemm, PZTRANC", {"pdgemm", "pztranc"}),
                                 ("-tran", {"pdgemm", "pdgemr2d"}),
                                 ("gemm,gemr2d,-pdgemm", {"pdgemr2d"}), ("none", set())]:
            with self.subTest(routines):
                result = self.succeed(PROGRAM, 4, WEFT_ROUTINES=routines, WEFT_VERBOSE="1",
                                      WEFT_RECORD="calls.json")
                self.assertEqual(recorded(), served)
                self.assertEqual(summary(result), {
                    name: ("served" if name in served else "passed on", count)
                    for name, count in calls.items()})
                self.assertEqual(summary(result, rank=1), {})
        self.assertEqual(Path("calls.ranks.csv").read_text().count("\n"), 1)

    def test_short_calls_are_passed_on_unless_they_are_named(self):
        for routines, short in ("", ["pdgemm", "pdtrsm"]), ("-tran", ["pdgemm", "pdtrsm"]), \
                               ("all", []):
            result = self.succeed(LU, 2, WEFT_VERBOSE="1", WEFT_ROUTINES=routines)
            self.assertAlmostEqual(float(result.stdout), float(self.plain_lu), 5)
            self.assertEqual(summary(result), {
                name: ("passed on" if name in short else "served", UPDATES)
                for name in ("pdgemm", "pdtrsm")})

    def test_a_record_on_one_rank_has_the_short_calls(self):
        self.succeed("sh", 2, "-c", 'test "$OMPI_COMM_WORLD_RANK$PMI_RANK" = 0 && '
                     f"export WEFT_RECORD=calls.json; exec {LU}")
        self.assertEqual(recorded(), {"pdgemm", "pdtrsm"})

    def test_routine_that_only_scalapack_has_is_a_warning(self):
        result = self.succeed(LU, 2, WEFT_ROUTINES="gemm,laswp", WEFT_VERBOSE="2")
        self.assertEqual(len(re.findall("^weft: warning: .*laswp", result.stderr, re.M)), 1)
        self.assertEqual([summary(result, rank) for rank in (0, 1)],
                         [{"pdgemm": ("served", UPDATES), "pdtrsm": ("passed on", UPDATES)}] * 2)

    def test_wrong_variables(self):
        self.assert_aborts(run_preloaded(LU, 2, WEFT_ROUTINES="tran,gem"), "WEFT_ROUTINES", '"gem"')
        self.assert_aborts(run_preloaded(LU, 2, WEFT_VERBOSE="yes"), "WEFT_VERBOSE", '"yes"')

    def test_program_that_makes_no_call(self):
        Path("calls.json").write_text('[\n  {"name": "older", "notes": {"calls": 1}}\n]\n')
        variables = {"WEFT_RECORD": "calls.json", "WEFT_VERBOSE": "1"}
        shell = self.succeed("true", 2, **variables)
        self.assertEqual((recorded(), shell.stderr), ({"older"}, ""))
        result = self.succeed(PROGRAM, 4, "idle", **variables)
        self.assertEqual((recorded(), result.stderr),
                         (set(), "weft: rank 0: no call was served for ScaLAPACK\n"))

    def test_record_of_calls_that_the_first_rank_has_no_part_in(self):
        self.succeed(PROGRAM, 4, "second-half", WEFT_RECORD="calls.json")
        self.assertEqual(recorded(), {"pdgemm"})


if __name__ == "__main__":
    unittest.main()
