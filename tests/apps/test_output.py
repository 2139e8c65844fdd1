"""What the command prints and reports."""

import os
import re
import shutil
import unittest
from pathlib import Path

from command import ONE_HOST, WEFT, CommandTest


class OutputTest(CommandTest):
    def test_a_record_is_complete_and_runs_again(self):
        notes = {"why": ['"quoted"\n<b>', 0.1 + 0.2, None]}
        job = {"m": 70, "n": 50, "k": 90, "type": "z", "beta": 0.1, "notes": notes}
        record, = self.records(job, "--against", "scalapack", "--against", "limit", ranks=4)
        self.assertEqual((record["schema"], record["status"]), (1, "ok"))
        self.assertEqual((record["job"]["notes"], record["job"]["name"]), (notes, "job.json"))
        self.assertEqual((record["job"]["warmup"], record["job"]["repeat"]), (1, 3))
        self.assertEqual(record["flops"], 8 * 70 * 50 * 90)
        self.assertEqual(sum(rank["flops"] for rank in record["ranks"]), record["flops"])
        self.assertAlmostEqual(record["gflops"] * record["seconds"]["median"],
                               record["flops"] / 1e9)
        for timing in record["seconds"], *record["against"].values():
            self.assertTrue(0 < timing["min"] <= timing["median"] <= timing["max"])
        self.assertIn("scalapack", record["against"]["scalapack"]["library"])
        self.assertLessEqual({"rank", "host", "row", "column", "gemm_calls", "device_flops",
                              "gemm_seconds", "wait_seconds", "bytes_sent", "bytes_received",
                              "workspace_bytes"}, set(record["ranks"][3]))
        self.assertLessEqual({"weft", "mpi", "blas", "cpu", "threads"}, set(record["environment"]))

        again, = self.records(record["job"], ranks=4)
        self.assertEqual(again["job"], record["job"])
        self.assertEqual(again["verify"], record["verify"])

    def test_a_contender_with_another_result_is_named(self):
        # The right result that ScaLAPACK leaves behind must not pass for the next contender's.
        jobs = [{"size": 30}, {"size": 30, "c.shape": [40, 40], "c.fill": "random"},
                {"size": 30, "storage": "block-sparse", "block_sizes": [5], "beta": 2}]
        records = self.records(jobs, "--against", "scalapack", "--against", "limit",
                               "--against", "idle=" + os.environ["WRONG_PEER"], ranks=2)
        for record in records:
            self.assertEqual([name for name, timing in record["against"].items()
                              if timing.get("differs")], ["idle"])
        self.assertEqual(self.last.stderr.count("idle gives another C than Weft"), 3)

    def test_a_library_on_another_mpi_is_refused(self):
        if "Open MPI" not in self.weft("info").stdout:
            self.skipTest("the library differs only from Open MPI")
        self.assert_one_error(self.weft("--set", "size=9", "--against",
                                        "peer=" + os.environ["PEER_ON_MPICH"], ranks=2, status=3),
                              "another MPI")

    def test_a_drop_in_from_elsewhere_is_said_to_share_the_library(self):
        drop_in = Path(WEFT).parents[1] / "lib/libweft_scalapack.so"
        shutil.copy(drop_in, "old.so")
        result = self.weft("--set", "size=9", "--against", f"own={drop_in}",
                           "--against", "old=old.so")
        self.assertEqual(re.findall(r"--against (\w+) runs on this command's", result.stderr),
                         ["old"])

    def test_case_ids_follow_what_is_measured(self):
        same, twin, other = self.records([{"size": 8}, {"m": 8, "n": 8, "k": 8, "grid": "auto"},
                                          {"size": 8, "seed": 2}])
        on_two, = self.records({"size": 8}, ranks=2)
        self.assertEqual(same["case_id"], twin["case_id"])
        self.assertEqual(len({same["case_id"], other["case_id"], on_two["case_id"]}), 3)

    def test_calls_add_up_to_the_flops(self):
        record, = self.records({"size": 300, "block": 7, "memory_limit": "100KiB"}, "--calls",
                               "--quiet", ranks=3)
        calls = [line.split() for line in self.last.stdout.strip().splitlines()[1:]]
        for rank in record["ranks"]:
            own = [call for call in calls if int(call[0]) == rank["rank"]]
            self.assertEqual(len(own), rank["gemm_calls"])
            self.assertEqual(sum(2 * int(m) * int(n) * int(k) for _, _, m, n, k, _ in own),
                             rank["flops"])
            self.assertLessEqual(rank["workspace_bytes"], 100 * 1024)

    def test_the_table_is_aligned_and_summarises_large_runs(self):
        for ranks in 3, 34:
            record, = self.records({"size": 200}, ranks=ranks)
            self.assertEqual(len(record["ranks"]), ranks)
            rows = re.findall(r"^ +(?:rank|mean|\d+) .*(?:B|workspace)$", self.last.stdout, re.M)
            self.assertEqual(len({len(row) for row in rows}), 1)
            self.assertEqual(len(rows), 4 if ranks == 3 else 14)
            self.assertIn("imbalance", self.last.stdout)

    def test_a_case_can_use_some_of_the_ranks(self):
        record, = self.records({"size": 40, "ranks": 2}, ranks=3)
        self.assertEqual([rank["flops"] > 0 for rank in record["ranks"]], [True, True, False])

    def test_auto_fits_the_grid_to_the_shape(self):
        tall, wide, square = self.records(
            [{"m": 8192, "size": 16}, {"n": 8192, "size": 16}, {"size": 512}], ranks=4)
        self.assertEqual([record["job"]["grid"] for record in (tall, wide, square)],
                         [[4, 1], [1, 4], [2, 2]])

    def test_ranks_divide_the_physical_cores(self):
        machine = {"HWLOC_SYNTHETIC": "package:2 core:3 pu:2", "OMP_NUM_THREADS": ""}
        shell = "; ".join(f"export {name}='{value}'" for name, value in machine.items())
        for ranks, threads in (1, 6), (2, 3), (4, 1), (7, 1):
            info = self.weft("info", ranks=ranks, shell=shell, environment=ONE_HOST)
            self.assertRegex(info.stdout, rf"threads +{threads} per rank")
        self.assertRegex(self.weft("info", shell="export OMP_NUM_THREADS=5").stdout,
                         r"threads +5 per rank")

    def test_lost_output_is_a_failure(self):
        job = self.write_job({"size": 4})
        for arguments in [job], ["plan", job, "--ranks", "2"], ["info"], ["--help"]:
            result = self.weft(*arguments, shell="exec >/dev/full", status=3)
            self.assert_one_error(result, "cannot write standard output")
        self.weft(job, "--quiet", shell="exec >/dev/full")

    def test_help_is_printed_once(self):
        self.assertEqual(self.weft("--help", ranks=2).stdout.count("usage:"), 1)
        self.assertRegex(self.weft("--version").stdout, r"^weft \d+\.\d+\.\d+\n$")


if __name__ == "__main__":
    unittest.main()
