"""weft compare, and the advice that ends a sweep. Times are written into real records."""

import csv
import json
import os
import re
import unittest
from pathlib import Path

from command import ALONE, ROOT, CommandTest

SWEEP = {"name": "s", "repeat": 2, "sweep": {"size": [8, 9], "block": [1, 2, 4]}}


def write(name, records, medians, spread=0.01):
    Path(name).write_text("".join(
        json.dumps({**record, "final": [], "disturbance": 0, "probe_seconds": 0,
                    "seconds": {"median": median, "min": median * (1 - spread),
                                "max": median * (1 + spread)}}) + "\n"
        for record, median in zip(records, medians)))
    return name


def rows(text):
    return re.findall(r"^ +\S+ .?s +\S+ .?s +([\d.]+)  (\S.*?)  +(.*)$", text, re.M)


class Compare(CommandTest):
    def compare(self, *arguments, status=0):
        self.last = self.weft("compare", *arguments, status=status)
        return self.last.stdout

    def test_ratios_scatter_and_threshold(self):
        records = self.records(SWEEP)
        write("before.jsonl", records[:5], [1] * 5)
        records[2]["environment"] = {**records[2]["environment"], "blas_core": "Other"}
        write("after.jsonl", records[:0:-1], [9, 1, 1.01, 0.5, 4])
        text = self.compare("before.jsonl", "after.jsonl")
        self.assertEqual([row[:2] for row in rows(text)],
                         [("4.000", "slower"), ("0.500", "faster"), ("1.010", "within scatter"),
                          ("1.000", "within scatter")])
        for words in (f"4 ratios is {2.02 ** 0.25:.3f}",
                      "Only in before: s: multiply float64 8x8x8 NN, block=1",
                      "Only in after: s: multiply float64 9x9x9 NN, block=4"):
            self.assertIn(words, text)
        self.assertRegex(text, r"differ:\n  blas_core: .* -> .*Other.*\n\n")
        write("before.jsonl", records[1:5], [1] * 4)
        self.compare("before.jsonl", "after.jsonl", "--max-slowdown", "301%")
        self.compare("before.jsonl", "after.jsonl", "--max-slowdown=10", status=1)
        self.assert_one_error(self.last, "1 of 4", "300.0%", "8x8x8 NN, block=2")
        write("after.jsonl", [records[0], {**records[1], "status": "failed"}], [1, 1])
        self.compare("before.jsonl", "after.jsonl", "--max-slowdown=10", status=1)
        self.assertIn("Failed in after", self.last.stdout)

    def test_cases_are_matched_across_ranks_formats_and_spreadsheets(self):
        self.weft(self.write_job(SWEEP), "--report", "a.jsonl", "--report", "a.csv")
        self.weft("job.json", "--report", "b.jsonl", "--against", "limit", ranks=2,
                  environment={"WEFT_SIMD": "portable"})
        self.assertRegex(self.read_report("a.jsonl")[0]["date"], r"^20\d\d-\d\d-\d\dT[\d:]{8}Z$")
        text = self.compare("a.csv", "b.jsonl")
        self.assertEqual(len(rows(text)), 6)
        self.assertRegex(text, "ranks: 1 -> 2(.|\n)*variables: .* -> .*WEFT_SIMD=portable")
        with open("a.csv", newline="") as file:
            table = [[re.sub(r"^(\d+)\.(\d+)(e-\d+)?$", r"\1,\2\3", cell) for cell in row]
                     for row in csv.reader(file)]
        with open("again.csv", "w", newline="", encoding="utf-8-sig") as file:
            csv.writer(file, delimiter=";").writerows([["My runs"], [], *table, [""] * 9])
        for other in "a.csv", "again.csv":
            text = self.compare("a.jsonl", other)
            self.assertEqual({row[0] for row in rows(text)}, {"1.000"})
            self.assertEqual((len(rows(text)), self.last.stderr), (6, ""))
            self.assertIn("environments are the same", text)
        self.weft("plot", "a.jsonl", "again.csv", "-o", "page.html")
        released = ROOT / "tests/released/0.1.0"
        self.assertNotIn("Only in",
                         self.compare(released / "report.csv", released / "report.jsonl"))

    def test_refusals(self):
        self.records({"size": 3})
        for *arguments, words in [
                ("report.jsonl", "two reports"), ("report.jsonl", "job.json", "not a report"),
                ("report.jsonl", "report.jsonl", "--max-slowdown=much", "percentage")]:
            self.compare(*arguments, status=2)
            self.assert_one_error(self.last, words)

    def test_resuming_two_reports_in_another_environment(self):
        command = self.write_job(SWEEP), "--report", "r.jsonl", "--report", "r.csv", "--resume"
        self.weft(*command)
        write("r.jsonl", self.read_report("r.jsonl")[:4], [1] * 4)
        result = self.weft(*command, environment={"WEFT_SHARED_MEMORY": "0"})
        self.assertRegex(result.stderr, "keeps cases whose .*variables was .*WEFT_SHARED_MEMORY=0")
        self.assertEqual([len(self.read_cases(name)) for name in ("r.jsonl", "r.csv")], [6, 6])
        self.weft("plot", "r.csv", "-o", "page.html")
        self.assertEqual(re.findall(r"<h2>s \((\d) cases", Path("page.html").read_text()),
                         ["4", "2"])


class Advice(CommandTest):
    def test_a_sweep_ends_in_the_setting_that_loses_least(self):
        records = self.records(SWEEP)
        for spread, tie in (0.01, False), (0.3, True):
            write("report.jsonl", records, [1, 1.1, 3, 20, 12, 10], spread)
            text = self.weft("job.json", "--report", "report.jsonl", "--resume").stdout
            self.assertIn("Use block=2. It is the best over all 2 problems, and loses "
                          f"{100 * (1.32 ** 0.5 - 1):.1f}%", text)
            self.assertRegex(text, r"loses +10.0% on .*8x8x8 NN\n +loses +20.0% on .*9x9x9")
            self.assertEqual("case 1, block=1; within the noise of block=2" in text, tie)
            self.assertEqual("These tie with it" in text, tie)

    def test_other_work_is_another_problem(self):
        self.records({"storage": "block-sparse", "size": 64,
                      "sweep": {"a.occupancy": [0.1, 1], "threads": [1, 2]}})
        self.assertEqual(re.findall(r"sparse, a.occupancy=([\d.]+): .*best of 2", self.last.stdout),
                         ["0.1", "1"])

    def test_cases_that_were_timed_once_give_advice_only_if_one_is_far_ahead(self):
        records = self.records({"size": 8, "sweep": {"block": [1, 2]}})
        for second, words in (1.1, "No advice, since"), (2, "Use block=1"):
            write("report.jsonl", records, [1, second], 0)
            self.assertIn(words, self.weft("job.json", "--report=report.jsonl", "--resume").stdout)

    def plan(self, job, ranks, *options):
        return self.weft("plan", self.write_job(job), "--ranks", ranks, *options).stdout

    def test_plan_ranks_a_sweep(self):
        job = {"sweep": {"size": [3000, 5000], "block": [64, 2000], "grid": "all"}}
        lines = [json.loads(line) for line in self.plan(job, 16, "--json").splitlines()]
        best = min(range(10),
                   key=lambda i: lines[i]["model_seconds"] * lines[i + 10]["model_seconds"])
        text, setting = self.plan(job, 16), lines[best]["job"]
        self.assertIn("Use block={} grid={}x{}.".format(setting["block"][0], *setting["grid"]),
                      text)
        self.assertLess(len(text.splitlines()), 15)

    def test_plan_says_what_more_memory_would_bring(self):
        job = {"size": 131072}
        line = json.loads(self.plan(job, 4096, "--json"))
        roomy = line["with_more_memory"]
        real = json.loads(self.plan({**job, "memory_limit": roomy["memory_limit"]}, 4096, "--json"))
        self.assertEqual(real["bytes_sent"], roomy["bytes_sent"])
        self.assertLess(real["bytes_sent"]["mean"], 0.8 * line["bytes_sent"]["mean"])
        self.assertRegex(self.plan(job, 4096), "memory +with a memory_limit of .* layered")
        self.assertIn("More memory", self.plan({**job, "sweep": {"block": [64, 128]}}, 4096))

    def test_plan_leaves_out_what_it_cannot_know_of_a_sparse_job(self):
        job = {"storage": "block-sparse", "size": 9000, "a.occupancy": 0.1}
        self.assertNotRegex(self.plan(job, 4), r"\d steps|stationary")
        self.assertNotIn("steps", json.loads(self.plan(job, 4, "--json")))

    def test_absurd_reports_are_refused(self):
        record, = self.records({"size": 4})
        line = json.dumps(record) + "\n"
        for name, text in ("zeros.jsonl", ""), ("zeros.csv", ""), ("late.jsonl", line):
            Path(name).write_text(text)
            os.truncate(name, 20 << 30)
        record["environment"] = {str(key): "" for key in range(100_000)}
        Path("keys.jsonl").write_text(json.dumps(record))
        for name, words in (("zeros.jsonl", "at most 64 MiB"), ("zeros.csv", "not a report"),
                            ("late.jsonl", "at most 64 MiB"), ("keys.jsonl", "1000 fields")):
            for arguments in ("compare", name, "report.jsonl"), ("plot", name, "-o", "page.html"):
                self.assert_one_error(self.weft(*arguments, ranks=ALONE, status=2), name, words)


if __name__ == "__main__":
    unittest.main()
