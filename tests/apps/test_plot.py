"""The page of weft plot, which is also well-formed XML."""

import json
import re
import subprocess
import unittest
from pathlib import Path
from xml.etree import ElementTree

from command import WEFT, CommandTest

NAME = '<script>alert("x")</script> & é'


class PlotTest(CommandTest):
    def plot(self, report, page="page.html", status=0):
        self.last = subprocess.run([WEFT, "plot", report, "-o", page], capture_output=True,
                                   text=True, timeout=60)
        self.assertEqual(self.last.returncode, status, self.last.stderr)
        if status == 0:
            self.assertNotRegex(Path(page).read_text(), r"\b(nan|inf)\b|<script|src=|href=|url\(")
            return ElementTree.parse(page).getroot()

    def test_the_charts_show_the_report(self):
        job = self.write_job({"name": NAME, "size": 40, "sweep": {
            "block": [2, 8, 32], "ranks": [1, 2], "type": ["s", "d"]}})
        for report in "r.csv", "r.jsonl":
            self.weft(job, "--report", report, "--against", "limit", ranks=2)
            page = self.plot(report)
            self.assertEqual(page.find(".//h2").text, NAME + " (12 cases)")
            self.assertEqual([figure.get("class") for figure in page.iter("figure")],
                             ["rates"] * 5 + ["heat"] * 3 + ["scaling", "cases", "ranks", "ranks"])
            self.assertIn("limit", page.find(".//div[@class='legend']").itertext())
        self.forget_noise("r.jsonl")
        page, records = self.plot("r.jsonl"), self.read_report("r.jsonl")
        best = [max(r["gflops"] for r in records if r["sweep"]["block"] == block
                    and r["job"]["type"] == "float32")
                for block in (2, 8, 32)]
        chart = page.find(".//figure[@class='rates']/svg")
        ticks = [float(text.text) for text in chart.findall("text[@text-anchor='end']")]
        rules = [float(re.split("[ H]", path.get("d"))[1]) for path in chart.findall("path")
                 if "H" in path.get("d")]
        for rate, marker in zip(best, chart.findall("g[@fill]")[-1].iter("circle"), strict=True):
            self.assertAlmostEqual(float(marker.get("cy")),
                                   rules[0] + (rules[-1] - rules[0]) * rate / ticks[-1], delta=0.2)

    def test_odd_reports(self):
        record, *_ = self.records([
            {"size": 0}, {"size": 3_000_000}, {"size": 5, "operation": "transpose"},
            {"size": 5, "sweep": {"m": [5]}},
            {"size": 9, "sweep_together": {"ranks": [1, 2], "m": [9, 18]}}], status=3, ranks=2)
        with open("report.jsonl", "a") as report:
            print(json.dumps({**record, "ranks": [7], "job": None}), file=report)
            report.write('{"schema":1,"case_')
        text = "".join(self.plot("report.jsonl").itertext())
        for words in "not enough memory", "GB/s", "Weak scaling":
            self.assertIn(words, text)
        self.assertIn("left out", self.last.stderr)

    def test_refusals(self):
        self.records({"size": 4})
        Path("empty.jsonl").touch()
        for report, page, status, words in [
                ("none.jsonl", "p.html", 2, "cannot read"), ("job.json", "p.html", 2, "not a rep"),
                ("empty.jsonl", "p.html", 2, "no records"),
                ("report.jsonl", "report.jsonl", 2, ".html"),
                ("report.jsonl", "no/p.html", 3, "cannot write")]:
            self.plot(report, page, status)
            self.assert_one_error(self.last, words)


if __name__ == "__main__":
    unittest.main()
