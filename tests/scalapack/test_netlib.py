"""Netlib's own test programs, as installed, with the drop-in preloaded."""

import json
import os
import re
import sys
import unittest
from pathlib import Path

from command import CommandTest
from preload import run_preloaded

TESTERS = Path(os.environ["TESTERS"])


class NetlibTest(CommandTest):
    def enter_inputs(self, program):
        """Without refinement. There each column of the grid runs its own p?lacon, and if they do
        not get the same bits, ScaLAPACK hangs, with Weft or without."""
        folder = self.folder / "inputs"
        folder.mkdir(exist_ok=True)
        for path in program.parent.glob("*.dat"):
            (folder / path.name).write_text(
                re.sub(r"^T(?=\s.*Iter\. Ref\.)", "F", path.read_text(), flags=re.M))
        os.chdir(folder)

    def run_tester(self, program, routines):
        """A run that records proves that the calls reach Weft."""
        record = self.folder / f"{program.name}.json"
        for variables in {"WEFT_RECORD": str(record)}, {}:
            self.enter_inputs(program)
            result = run_preloaded(program, 4, **variables)
            self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
            yield result.stdout
        self.assertLessEqual(routines, {job["name"] for job in json.loads(record.read_text())})

    def test_level_3_pblas(self):
        for letter in "SDCZ":
            names = "GEMM SYMM SYRK SYR2K TRMM TRSM GEADD TRADD"
            names += " HEMM HERK HER2K" if letter in "CZ" else ""
            routines = {f"P{letter}{name}" for name in names.split()}
            for output in self.run_tester(TESTERS / f"PBLAS/{letter.lower()}pb3tst", routines):
                rows = re.findall(r"\|\s+(P\w+)\s+(\d+)\s+(\d+)\s+(\d+)\s+(\d+)", output)
                self.assertEqual(routines, {row[0] for row in rows}, output)
                for name, total, passed, failed, skipped in rows:
                    self.assertEqual((passed, failed, skipped), (total, "0", "0"), name)
                    self.assertGreater(int(passed), 0)
                self.assertIn("Error-exit tests completed", output)
                self.assertNotRegex(output, r"\*\*\*.*ERROR")

    def test_calls_replay(self):
        for program in "PBLAS/zpb3tst", "xdllt", "xcinv", "xdgsep":
            next(self.run_tester(TESTERS / program, set()))
            os.chdir(self.folder)
            jobs = json.loads(Path(f"{Path(program).name}.json").read_text())
            self.records(jobs[:60], "--against", "scalapack", "--set", "repeat=1", ranks=4)
            self.assertRegex(self.last.stdout, r"Weft (saves|loses) .* of wall time")

    def test_solvers(self):
        for letter in "sdcz":
            for name, routines in (("lu", "GEMM TRSM"), ("llt", "POTRF POTRS"),
                                   ("inv", "TRTRI POTRF POTRI")):
                served = {f"P{letter.upper()}{routine}" for routine in routines.split()}
                for output in self.run_tester(TESTERS / f"x{letter}{name}", served):
                    self.assertRegex(output, r"[1-9]\d* tests completed and passed")
                    self.assertRegex(output, r"\s0 tests completed and failed")
                    self.assertRegex(output, r"\s0 tests skipped")

    def test_generalised_eigenproblems(self):
        for program, routine in ("xdgsep", "PDSYNGST"), ("xcgsep", "PCHENGST"):
            for output in self.run_tester(TESTERS / program, {routine}):
                self.assertRegex(output, r"[1-9]\d* tests completed and passed")
                self.assertRegex(output, r"\s0 tests completed and failed")


if __name__ == "__main__":
    if not (TESTERS / "xdlu").exists():
        print("Netlib's testers were not found: install scalapack-mpi-test.")
        sys.exit(77)
    unittest.main()
