"""Jobs as people type them, and the messages for jobs that are wrong."""

import os
import unittest
from pathlib import Path

from command import ROOT, CommandTest

CLEAN = {"name": "x", "operation": "multiply", "type": "complex64", "m": 4000, "n": 12, "k": 8,
         "trans_a": "T", "alpha": 2.5, "grid": [1, 2], "algorithm": "stationary-b",
         "memory_limit": 1048576, "a": {"block": [4, 8]}}

TYPED = """\ufeff// A comment, with a "quote and a {brace\r
{ "Name": "x", "OPERATION": "Multiply", "type": "C", /* in\r
  two lines */ "M": 4e3, "n": "12", "k": 8.0, "Trans_A": " t", "alpha": "2.5",\r
  "grid": "1X2", "algorithm": "Stationary_B",  # another kind\r
  "memory_limit": "1 mib", "A": {"Block": "4x8",},\r
}\r
"""


class JobTest(CommandTest):
    def assert_same_case(self, first, second):
        self.assertEqual(first["job"], second["job"])
        self.assertEqual(first["case_id"], second["case_id"])

    def test_typed_jobs_equal_clean_ones(self):
        clean, = self.records(CLEAN, ranks=2)
        typed, = self.records(TYPED, ranks=2)
        self.assert_same_case(clean, typed)
        self.weft("run", "-", "--report", "piped.jsonl", stdin=TYPED, ranks=2)
        settings = ["name=x", "type=c", "m=4000", "n=12", "k=8", "trans_a=t", "alpha=2.5",
                    "grid=1x2", "algorithm=stationary-b", "memory_limit=1MiB", "a.block=[4,8]"]
        self.weft(*(f"--set={setting}" for setting in settings), "--report=piped.jsonl", ranks=2)
        piped, from_settings = self.read_report("piped.jsonl")
        self.assert_same_case(clean, piped)
        self.assert_same_case(clean, from_settings)

    def test_wrong_jobs_are_refused_with_their_cause(self):
        for job, *words in [
                ({"size": 8, "blok": 4}, '"blok"', 'did you mean "block"'),
                ({"size": 8, "a": {"flie": "x"}}, 'did you mean "a.file"'),
                ('{"m": 8, "size": 8, "M": 9}', '"m" is given twice'),
                ('{"size": 8, "a.block": 2, "a": {"block": 3}}', '"a.block" is given twice'),
                ('{"size": 8, "a": {}, "A": {}}', '"a" is given twice'),
                ('{"size": 8}\n\n{"size": 9}', "line 3", "text after"),
                ('{\n"size": 8\n"block": 2}', "line 3", "not valid JSON"),
                ('{"size": 8', "ends before"),
                ("", "empty"),
                ('{"size": 8}'.encode("utf-16"), "UTF-8"),
                (b'{"size": 8,\n"name": "\xe9"}', "line 2", "UTF-8"),
                ({"size": 8.5}, '"size" is 8.5', "whole number"),
                ({"size": "7" * 80}, '"size"'),
                ({"size": -8}, '"size" is -8'),
                ({"size": "1,024"}, '"size"'),
                ({"size": 8, "block": "1,024"}, '"block"'),
                ({"size": 8, "block": 0}, '"block" is 0'),
                ({"size": 8, "type": "half"}, "float32, float64"),
                ({"size": 8, "alpha": [1, 2]}, '"alpha" is complex'),
                ({"m": 8, "n": 8}, '"k" is not given'),
                ({"size": 8, "grid": [2, 3]}, "-np 6"),
                ({"size": 8, "ranks": 5}, "-np 5"),
                ({"size": 8, "grid": [1, 2], "b.source": [1, 0]}, '"b.source"'),
                ({"size": 8, "a": {"shape": [9, 9], "offset": [2, 0]}}, '"a.offset"'),
                ({"size": 8, "a": {"fill": "ones", "file": "a.npy"}}, "both"),
                ([{"size": 8}, {"size": 8, "seed": "x"}], "case 2", '"seed"')]:
            self.assert_refused(job, "job.json", *words, arguments=("--report", "report.jsonl"))
        self.assertFalse(Path("report.jsonl").exists())

    def test_limits(self):
        self.assert_refused('{"size": 8, "notes": ' + "[" * 32 + "]" * 32 + "}", "32 levels")
        self.records('{"size": 8, "notes": ' + "[" * 31 + "]" * 31 + "}")
        self.assert_refused('{"size": 8}' + " " * 2**24, "16 MiB")
        self.assert_refused([{"size": 1}] * 100_001, "100000")

    def test_wrong_options(self):
        job = {"size": 8}
        self.assert_refused(job, "did you mean --report", arguments=("--reprot", "x"))
        self.assert_refused(job, "needs a value", arguments=("--set",))
        self.assert_refused(job, "needs --report", arguments=("--resume",))
        self.assert_refused(job, "KEY=VALUE", arguments=("--set", "m"))
        self.assert_refused(job, "scalapack, limit", arguments=("--against", "cosma"))
        self.assert_refused(job, "none.so", arguments=("--against", "x=./none.so"), status=3)
        self.assert_refused(job, "not a report", arguments=("--report", self.write_job(job, "x")))
        self.assert_refused(job, "cannot write", arguments=("--report", "no/r.jsonl"), status=3)
        self.assert_refused(job, "WEFT_MEMORY_LIMIT", environment={"WEFT_MEMORY_LIMIT": "lots"})
        self.assert_one_error(self.weft("missing.json", ranks=3, status=2), "missing.json")

    def test_jobs_that_do_not_fit(self):
        self.assert_refused({"size": 3_000_000}, "not enough memory", status=3)
        self.assert_refused({"size": 2**40}, "not enough memory", status=3)
        self.assert_refused({"size": 200, "memory_limit": 100}, "too small", status=3)
        # The operands take 1 GiB, and the copy of C for repeats as much again.
        job = {"m": 2**14, "n": 2**13, "k": 1, "beta": 1, "repeat": 2, "threads": 1}
        self.assert_refused(job, "ulimit -v", status=3, ranks=1, shell="ulimit -v 2200000")

    def test_keys_that_do_not_apply_and_idle_ranks_warn(self):
        record, = self.records({"operation": "transpose", "size": 9, "k": 3, "grid": [1, 2]},
                               "--quiet", ranks=3)
        self.assertEqual(self.last.stdout, "")
        self.assertEqual(self.last.stderr.count('"k" does not apply'), 1)
        self.assertEqual(self.last.stderr.count("stay idle"), 1)
        self.assertEqual([rank["column"] for rank in record["ranks"]], [0, 1, None])
        self.assertNotIn("k", record["job"])

    def test_paths_start_from_the_job_or_the_working_directory(self):
        os.mkdir("inner")
        self.write_job({"size": 4, "a.save": "a.npy"}, "inner/job.json")
        self.weft("inner/job.json", "--set", "b.save=b.npy")
        self.assertTrue(Path("inner/a.npy").exists() and Path("b.npy").exists())

    def test_the_examples_run(self):
        for path in sorted((ROOT / "configs").glob("*.json")):
            with self.subTest(path.name):
                self.assertIn("passed by", self.weft(path, ranks=2).stdout)
        for path in sorted((ROOT / "configs/benchmarks").glob("*.json")):
            with self.subTest(path.name):
                shrunk = [f"--set={key}=70" for key in ("m", "n", "k")]
                result = self.weft(path, *shrunk, "--set=repeat=1", "--set=seed=1", ranks=2)
                cases = result.stdout.count("passed by")
                self.assertIn(f"{cases} of {cases} cases are done: {cases} ok", result.stdout)


if __name__ == "__main__":
    unittest.main()
