"""The drop-ins for 32-bit and 64-bit integers, each in programs of both kinds."""

import os
import re
import subprocess
import unittest

import numpy

from command import ROOT, WEFT, CommandTest

PROGRAMS = {bits: os.environ[f"PROGRAM_{bits}"] for bits in (32, 64)}
DROP_INS = {bits: os.environ[f"DROP_IN_{bits}"] for bits in (32, 64)}
ROUTINES = {"pdgemm", "pdtran", "pdsymm", "pdsyrk", "pdtrsm", "pdgemr2d", "pdpotrf", "pdpotrs",
            "pdtrtri", "pdsyngst"}


class Widths(CommandTest):
    def run_program(self, *words):
        result = subprocess.run([ROOT / "scripts/launch", "4", *words], capture_output=True,
                                text=True, timeout=120, env=self.environment({"WEFT_VERBOSE": "1"}))
        self.assertEqual(result.returncode, 0, result.stderr)
        lines = re.findall(r"pd\w+ (-?\d+) (\S+e[-+]\d\d)", result.stdout)
        self.assertEqual(len(lines), 13)
        return numpy.array(lines, float), result.stderr

    def check(self, bits):
        expected, _ = self.run_program(PROGRAMS[bits])
        own, other = DROP_INS[bits], DROP_INS[96 - bits]
        for start in ([WEFT, "exec"], *(["env", f"LD_PRELOAD={files}"]
                                        for files in (own, other, f"{own}:{other}"))):
            with self.subTest(start):
                found, errors = self.run_program(*start, PROGRAMS[bits])
                numpy.testing.assert_allclose(found, expected, 1e-12)
                served = re.findall(r"rank 0: (\w+): served", errors)
                if start[-1] == f"LD_PRELOAD={other}":
                    self.assertEqual(served, [])
                    self.assertEqual(errors.count(f"ScaLAPACK has {bits}-bit integers"), 1)
                else:
                    self.assertEqual(sorted(served), sorted(ROUTINES))
                    self.assertIn("pdgemm: passed on 1 call ", errors)
                    self.assertNotRegex(errors, "warning|for ScaLAPACK|nothing was")

    def test_32_bits(self):
        self.check(32)

    def test_64_bits(self):
        self.check(64)


if __name__ == "__main__":
    unittest.main()
