"""The page of weft plot as a browser lays it out, wide and narrow."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from command import CommandTest

# A browser's window has a least width, and a frame has none.
PROBE = """<body onload="const results = [...document.querySelectorAll('iframe')].map(frame => {
    const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
    const lines = cell => { const range = page.createRange(); range.selectNodeContents(cell);
                            return range.getClientRects().length; };
    return {width: Math.max(page.documentElement.scrollWidth,
                            ...all('td,svg').map(part => part.getBoundingClientRect().right)),
            lines: Math.max(...all('td.figure').map(lines)),
            rows: all('tr').map(row => [...row.querySelectorAll('td')].map(cell => cell.innerText)),
            charts: all('figure').map(figure => figure.querySelector('h3').innerText),
            ratios: all('.ratios text').map(text => text.textContent)};
}); document.body.innerText = JSON.stringify(results);">
<iframe src="page.html" width="390" height="9000"></iframe>
<iframe src="page.html" width="1200" height="9000"></iframe>"""
SHAPES = {"name": "shapes", "repeat": 2,
          "sweep_together": {"m": [90, 90, 20], "n": [90, 20, 90], "k": [20, 90, 300]},
          "sweep": {"block": [4, 16], "grid": "all"}}
SPARSE = {"name": "sparse", "storage": "block-sparse", "size": 200, "block_sizes": [5],
          "sweep": {"a.occupancy": [0.02, 1], "grid": "all"}}


class Browser(CommandTest):
    def look_at(self, *reports):
        self.weft("plot", *reports, "-o", "page.html")
        Path("probe.html").write_text(PROBE)
        dump = subprocess.run(
            ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
             "--disable-background-networking", "--disable-component-update", "--disable-sync",
             "--allow-file-access-from-files", f"--user-data-dir={self.folder}/profile",
             *["--no-sandbox"] * (os.geteuid() == 0), "--dump-dom", f"{self.folder}/probe.html"],
            capture_output=True, text=True, timeout=120).stdout
        narrow, wide = json.loads(html.unescape(re.search(r">(\[\{.*\}\])<", dump)[1]))
        for page, width in (narrow, 390), (wide, 1200):
            self.assertLessEqual(page["width"], width)
            self.assertEqual(page["lines"], 1)
        return wide

    def test_a_sweep_of_shapes(self):
        self.records(SHAPES, "--against", "limit", ranks=2)
        self.assertEqual(self.look_at("report.jsonl")["charts"][:10], [
            "Rate against m x n x k",
            *(f"Rate against {key}, for m x n x k = {shape}" for key in ("block", "grid")
              for shape in ("20x90x300", "90x20x90", "90x90x20")),
            "Weft's rate by m x n x k and block", "Weft's rate by m x n x k and grid",
            "Weft's rate by block and grid, for m x n x k = 20x90x300"])

    def test_each_row_of_a_sparse_sweep_is_one_case(self):
        records = self.records(SPARSE, "--against", "limit", ranks=2)
        self.forget_noise()
        rows = [row for row in self.look_at("report.jsonl")["rows"] if row]
        for row, cases in zip(rows, (records[:2], records[2:]), strict=True):
            best = min(cases, key=lambda record: record["seconds"]["median"])
            self.assertEqual(row[1].split(";")[0], "grid={}x{}".format(*best["job"]["grid"]))
            for cell, timing in zip(row[3:5], (best["seconds"], best["against"]["limit"])):
                self.assertAlmostEqual(float(cell) * 1e9 * timing["median"] / best["flops"], 1,
                                       delta=0.006)

    def test_a_comparison_with_long_names(self):
        job = {"name": "x" * 90, "sweep": {"size": [30, 40]}}
        before = self.records(job)
        Path("report.jsonl").rename("before.jsonl")
        after = self.records(job, ranks=2)
        self.assertEqual(
            sorted(self.look_at("before.jsonl", "report.jsonl")["ratios"][1::2]),
            sorted(f"{b['seconds']['median'] / a['seconds']['median']:.3f}"
                   for a, b in zip(before, after)))


if __name__ == "__main__":
    if not shutil.which("chromium"):
        sys.exit(77)
    unittest.main()
