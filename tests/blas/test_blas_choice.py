"""Which BLAS Weft takes, and how it treats each kind, seen by the stand-ins of stand_in.c."""

import json
import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from command import ONE_HOST, ROOT, CommandTest

STAND_INS = Path(os.environ["STAND_INS"])
DROP_IN = os.environ["DROP_IN"]
LIBRARY = os.environ["LIBRARY"]
ITS_COUNT = 4

DENSE = {"size": 200, "repeat": 1, "warmup": 0}
LARGE_BLOCKS = {"storage": "block-sparse", "size": 1024, "block_sizes": [64], "repeat": 1,
                "warmup": 0, "a.occupancy": 0.15, "b.occupancy": 0.15}

# Python stands for any program that opens its modules privately.
PYTHON_HOST = """
import ctypes, sys
weft = ctypes.CDLL(sys.argv[1])
weft.weft_about.restype = weft.weft_error_message.restype = ctypes.c_char_p
"""

needs_scalapack = unittest.skipUnless((STAND_INS / "blas_host").exists(), "needs ScaLAPACK")


def seen_by_stand_in(result):
    reports = re.findall(r"^stand-in: (.*)$", result.stderr, re.M)
    return json.loads(reports[0]) if reports else {"calls": 0}


def run(*command, **variables):
    result = subprocess.run([str(part) for part in command], env={**os.environ, **variables},
                            stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
    if result.returncode != 0:
        raise AssertionError(result.stdout + result.stderr)
    return result


def run_on_a_rank(*command, **variables):
    settings = [f"{name}={value}" for name, value in variables.items()]
    return run(ROOT / "scripts/launch", 1, "env", *settings, *command, **ONE_HOST)


class VendorTest(CommandTest):
    def run_on(self, kind, *jobs):
        """Gives the first record, and what the stand-in saw."""
        records = self.records(list(jobs), shell="export OMP_NUM_THREADS=4 "
                               f"LD_PRELOAD={STAND_INS}/libstand_in_{kind}.so")
        return records[0], seen_by_stand_in(self.last)

    def assert_threads(self, record, threads):
        self.assertEqual(record["environment"]["threads"], threads)
        self.assertEqual(record["ranks"][0]["threads"], threads)
        self.assertRegex(self.last.stdout, rf"threads +{threads} per rank")

    def test_serial_openblas_gets_one_caller_and_a_warning(self):
        record, seen = self.run_on("openblas_serial", {**DENSE, "threads": 2},
                                   {**LARGE_BLOCKS, "threads": 2})
        self.assertEqual(seen["callers"], 1)
        self.assertEqual(record["environment"]["threads"], 1)
        record, _ = self.run_on("openblas_serial", {**DENSE, "threads": 2})
        self.assert_threads(record, 1)
        self.assertRegex(self.last.stderr, "warning: .*1 of a rank's 2 threads.*SINGLE_THREADED")

    def test_each_other_kind_gets_all_callers_and_starts_no_threads(self):
        for kind, name in (("openblas_locking", "OpenBLAS stand-in SINGLE_THREADED"),
                           ("openblas_pthreads", "OpenBLAS stand-in MAX_THREADS=25"),
                           ("flexiblas", "FlexiBLAS 3.4.5 LOOPS"),
                           ("nameless", "libstand_in_nameless.so")):
            with self.subTest(kind):
                record, seen = self.run_on(kind, {**DENSE, "threads": 2})
                self.assertEqual((seen["callers"], seen["threads"]), (2, 1))
                self.assertEqual(record["environment"]["blas"], name)
                self.assert_threads(record, 2)
                self.assertNotRegex(self.last.stderr, "warning: .*BLAS")

    def test_openmp_builds_start_no_threads_for_a_lone_caller(self):
        for kind in "openblas_openmp", "nameless":
            _, seen = self.run_on(kind, {**DENSE, "threads": 1})
            self.assertEqual(seen["threads"], 1, kind)

    def test_the_limit_gets_the_threads_of_the_same_blas(self):
        record, = self.records({**DENSE, "threads": 3}, "--against", "limit",
                               shell=f"export LD_PRELOAD={STAND_INS}/libstand_in_flexiblas.so")
        self.assertEqual(seen_by_stand_in(self.last)["threads"], 3)
        self.assertIn("flexiblas", record["against"]["limit"]["library"])

    def test_callers_stay_within_the_buffers_of_openblas(self):
        record, _ = self.run_on("openblas_pthreads", {**DENSE, "threads": 26})
        self.assert_threads(record, 25)
        calls = [self.run_on("openblas_pthreads", {**LARGE_BLOCKS, "threads": threads})[1]["calls"]
                 for threads in (25, 26)]
        self.assertGreater(calls[0], 0)
        self.assertEqual(calls[1], 0)


class HostTest(CommandTest):
    def assert_served(self):
        self.assertEqual(len(json.loads(Path("calls.json").read_text())), 2)

    @needs_scalapack
    def test_drop_in_on_the_real_blas_and_blacs(self):
        run_on_a_rank(STAND_INS / "blas_host", LD_PRELOAD=DROP_IN, WEFT_RECORD="calls.json")
        self.assert_served()

    @needs_scalapack
    def test_drop_in_takes_the_blas_of_scalapack_past_a_cblas(self):
        result = run_on_a_rank(STAND_INS / "blas_host_with_its_own", LD_PRELOAD=DROP_IN,
                               OMP_NUM_THREADS=2, WEFT_RECORD="calls.json", WEFT_VERBOSE=1)
        self.assert_served()
        self.assertRegex(result.stderr, "BLAS is OpenBLAS stand-in .*stand_in_openblas_pthreads.so")
        seen = seen_by_stand_in(result)
        # The small product is one call. The large one is a call from each thread.
        self.assertEqual((seen["calls"], seen["callers"], seen["count"]), (3, 2, ITS_COUNT))

    @needs_scalapack
    def test_a_private_scalapack_keeps_its_blas_and_weft_takes_it(self):
        script = PYTHON_HOST + ("ctypes.CDLL(sys.argv[2], ctypes.RTLD_LOCAL).main()\n"
                                "print(weft.weft_about(5).decode())")
        result = run_on_a_rank(sys.executable, "-c", script, LIBRARY,
                               STAND_INS / "libblas_host_module.so", LD_PRELOAD=LIBRARY)
        self.assertGreater(seen_by_stand_in(result)["calls"], 0)
        self.assertEqual(Path(result.stdout.strip()).name, "libstand_in_openblas_pthreads.so")

    def test_a_preloaded_shell_gets_no_blas(self):
        maps = run("cat", "/proc/self/maps", LD_PRELOAD=DROP_IN).stdout
        self.assertIn("libweft", maps)
        self.assertNotRegex(maps, "/lib(openblas|blas|blis|mkl|weft_blas)")

    def test_its_own_blas_is_found_after_a_change_of_folder(self):
        script = PYTHON_HOST + "import os; os.chdir('/'); print(weft.weft_blas_set_threads(1))"
        self.assertEqual(run(sys.executable, "-c", script, os.path.relpath(LIBRARY)).stdout, "0\n")

    def test_a_missing_module_is_named(self):
        script = PYTHON_HOST + ("print(weft.weft_about(1), weft.weft_blas_set_threads(1) != 0, "
                                "weft.weft_error_message())")
        output = run(sys.executable, "-c", script, shutil.copy(LIBRARY, self.folder)).stdout
        self.assertRegex(output, "unavailable.* True .*no BLAS.*libweft_blas.so")


if __name__ == "__main__":
    unittest.main()
