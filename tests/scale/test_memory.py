"""Peak resident memory of dense operations, as the kernel reports it."""

import re
import sys
import unittest
from pathlib import Path

from command import CommandTest

MIB = 1 << 20
# MPI's buffers fill a little differently from run to run, and large arrays end on huge pages.
SLACK = 3 * MIB
# MPICH's ranks reach their launcher through a descriptor that they inherit.
NOTE_PEAK = """import os, resource, subprocess, sys
status = subprocess.call(sys.argv[1:], close_fds=False)
with open(f"peak.{os.getpid()}", "w") as file:
    file.write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
sys.exit(status)
"""


class MemoryTest(CommandTest):
    def peak(self, job, ranks, environment=None):
        for stale in Path().glob("peak.*"):
            stale.unlink()
        Path("note_peak.py").write_text(NOTE_PEAK)
        self.weft(self.write_job({"verify": "none", "threads": 1, **job}), ranks=ranks,
                  shell=f'exec {sys.executable} note_peak.py "$@"', environment=environment)
        peaks = [1024 * int(path.read_text()) for path in Path().glob("peak.*")]
        self.assertEqual(len(peaks), ranks)
        return max(peaks)

    def check(self, job, ranks, operands, environment=None):
        """The baseline is a product in which each rank calls BLAS on its own small matrices."""
        warm = {"m": 512 * ranks, "n": 512, "k": 512, "grid": [ranks, 1], "block": 512,
                "b": {"source": [-1, 0]}}
        baseline = self.peak(warm, ranks, environment) - 3 * 512 * 512 * 8
        for limit in MIB, 12 * MIB:
            with self.subTest(job=job, limit=limit):
                peak = self.peak({**job, "memory_limit": limit}, ranks, environment)
                self.assertGreater(peak, operands)
                self.assertLess(peak, operands + limit + baseline + SLACK)

    def test_layered_multiply_among_neighbours(self):
        job = {"size": 2000, "grid": [2, 4], "block": 50, "layers": 2, "trans_a": "T"}
        self.check(job, 8, 3 * 2000 * 2000)

    def test_multiply_through_mpi(self):
        self.check({"size": 2000, "grid": [1, 2], "block": 50}, 2, 3 * 2000 * 2000 * 4,
                   {"WEFT_SHARED_MEMORY": "0"})

    def test_transpose(self):
        job = {"operation": "transpose", "size": 4200, "grid": [2, 3], "block": 35}
        self.check(job, 6, 2 * 4200 * 4200 * 8 // 6)

    def test_the_smallest_limit_that_is_named_works(self):
        job = {"size": 120, "grid": [2, 2], "block": 8, "layers": 2, "memory_limit": 7000}
        refusal = self.weft(self.write_job(job), ranks=4, status=3).stderr
        least = int(re.search(r"too small: this call needs (\d+)", refusal)[1])
        self.weft(self.write_job({**job, "memory_limit": least - 1}), ranks=4, status=3)
        [record] = self.records({**job, "memory_limit": least}, ranks=4)
        self.assertLessEqual(max(rank["workspace_bytes"] for rank in record["ranks"]), least)


unittest.main()
