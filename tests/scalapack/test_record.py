"""WEFT_RECORD, the replay of a record, and what the drop-in prints."""

import csv
import json
import os
import unittest
from pathlib import Path

from command import CommandTest
from preload import DROP_IN, run_preloaded


class RecordTest(CommandTest):
    def program(self, *arguments, **variables):
        return run_preloaded(os.environ["PROGRAM"], 4, *arguments, **variables)

    def test_is_silent_unless_asked(self):
        result = self.program()
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "", ""))
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_record_and_replay(self):
        for _ in range(2):  # the second run replaces the first one's record
            result = self.program(WEFT_RECORD="calls.json")
            self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "", ""))
        self.assertCountEqual([path.name for path in self.folder.iterdir()],
                              ["calls.json", "calls.ranks.csv", "calls.tally"])
        jobs = json.loads(Path("calls.json").read_text())
        self.assertCountEqual([(job["name"], job["m"], job["notes"]["calls"]) for job in jobs],
                              [("PDGEMM", 60, 3), ("PDGEMM", 20, 2), ("PZTRANC", 30, 1),
                               ("PDGEMR2D", 50, 1)])
        seconds = [job["notes"]["seconds"] for job in jobs]
        self.assertEqual(seconds, sorted(seconds, reverse=True))
        self.assertGreater(seconds[-1], 0)

        by_rows = {job["m"]: job for job in jobs}
        self.assertEqual(by_rows[60]["a"],
                         {"block": [8, 8], "shape": [100, 100], "offset": [4, 0]})
        self.assertEqual([by_rows[30][key] for key in ("trans_a", "alpha")], ["C", [1, -2]])
        self.assertEqual([by_rows[30]["a"][key] for key in ("first_block", "source")],
                         [[3, 5], [1, -1]])
        self.assertEqual([by_rows[50]["a"]["grid"], by_rows[50]["grid"]], [[1, 2], [2, 2]])

        ranks = list(csv.DictReader(Path("calls.ranks.csv").read_text().splitlines()))
        self.assertEqual([(row["rank"], row["calls"]) for row in ranks],
                         [(str(rank), "6") for rank in range(4)])
        self.assertEqual(sum(int(row["flops"]) for row in ranks), 2 * (3 * 60 + 2 * 20) * 70 * 80)

        for contender in "scalapack", f"dropin={DROP_IN}":
            records = self.records(jobs, "--against", contender, ranks=4)
            for line in self.last.stderr.splitlines():
                self.assertRegex(line, "share a core|slow fallback on this processor")
            self.assertEqual([(record["status"], list(record["against"])) for record in records],
                             [("ok", [contender.split("=")[0]])] * 4)

    def test_a_replay_weighs_each_case_by_its_calls(self):
        notes = {"seconds": 1, "program_seconds": 50}
        jobs = [{"name": name, "size": size, "operation": operation,
                 "notes": {**notes, "calls": calls}}
                for name, operation, size, calls in (("PDPOTRF", "cholesky", 90, 7000),
                                                     ("PDGEMM", "multiply", 60, 300),
                                                     ("PDPOTRF", "cholesky", 40, 20000))]
        records = self.records(jobs, "--against", "scalapack", ranks=2)
        again = self.weft("job.json", "--against", "scalapack", "--report", "report.jsonl",
                          "--resume", ranks=2)
        for output in self.last.stdout, again.stdout:
            rows = {words[0]: words[1:] for words in map(str.split, output.splitlines()) if words}
            for name in "PDGEMM", "PDPOTRF", "total":
                calls, theirs, ours = (
                    sum(record["job"]["notes"]["calls"] * figure(record) for record in records
                        if name in ("total", record["job"]["name"]))
                    for figure in (lambda _: 1, lambda r: r["against"]["scalapack"]["median"],
                                   lambda r: r["seconds"]["median"]))
                for shown, expected in zip(rows[name], (calls, theirs, ours, theirs - ours),
                                           strict=True):
                    self.assertAlmostEqual(float(shown), expected, 5)
            self.assertIn(f"{2 * abs(theirs - ours):.1f}% of the 50 s", output)

    def test_a_file_that_is_no_record_stays(self):
        for name, text in ("job.json", '{"size": 8}'), ("job.ranks.csv", '"schema","case_id"\n'):
            Path(name).write_text(text)
            self.assertIn("weft: WEFT_RECORD, job.json: it or its .ranks.csv exists and is not a "
                          "record", self.program(WEFT_RECORD="job.json").stderr)
            self.assertEqual(Path(name).read_text(), text)
            Path(name).unlink()

    def test_a_program_that_does_not_finalize_leaves_no_stale_record(self):
        self.program(WEFT_RECORD="calls.json")
        self.assertIn("without MPI_Finalize", self.program("exit", WEFT_RECORD="calls.json").stderr)
        self.assertEqual([job["m"] for job in json.loads(Path("calls.json").read_text())], [20])
        self.program("crash", WEFT_RECORD="calls.json")
        self.assertIn("has not reached MPI_Finalize", Path("calls.json").read_text())
        self.assert_one_error(self.weft("calls.json", status=2), "holds no jobs")
        self.assertEqual(Path("calls.ranks.csv").read_text(), "")

    def test_unwritable_record_only_warns(self):
        result = self.program(WEFT_RECORD="missing/calls.json")
        self.assertEqual(result.returncode, 0)
        self.assertIn("cannot write WEFT_RECORD, missing/calls.json", result.stderr)

    def test_failures_end_the_program_with_one_error(self):
        for limit, cause in ("lots", "WEFT_MEMORY_LIMIT"), ("100", "too small"):
            result = self.program(WEFT_MEMORY_LIMIT=limit)
            self.assertNotEqual(result.returncode, 0)
            self.assert_one_error(result, "PDGEMM", cause)


if __name__ == "__main__":
    unittest.main()
