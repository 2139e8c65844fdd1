"""The race's tables and chart, from made-up results."""

import subprocess
import sys
import unittest
from pathlib import Path
from xml.etree import ElementTree

from command import ROOT, CommandTest
from racing.cases import list_cases
from racing.records import Record, Result, keep

CASES = list_cases(30, 1)
ENVIRONMENT = {"cpu": "Abacus", "mpi": "MPI 9", "blas": "BLAS 8"}


def timed(seconds, **fields):
    return Result(first=3 * seconds, turns=[seconds * factor for factor in (1, 9, 0.9, 1.1, 0.8)],
                  peak_bytes=5 << 20, **fields)


def add(label, **results):
    case, = (case for case in CASES if case.label.startswith(label))
    results = {name.replace("_", " " if name == "no_sharing" else "-"): result
               for name, result in results.items()}
    keep(Record(case, ENVIRONMENT, "stationary-c", results), Path("results.jsonl"))


class TablesTest(CommandTest):
    def race(self, *arguments, status=0):
        result = subprocess.run([sys.executable, "-B", "-m", "racing", "--no-run", "--results",
                                 "results.jsonl", *arguments], capture_output=True, text=True)
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stdout + result.stderr

    def assert_rows(self, text, *rows):
        for row in rows:
            self.assertIn(f" {row} |\n", text)

    def test_dense_figures_stand_beside_their_targets(self):
        add("square: 4096", limit=timed(1), Weft=timed(9))  # an earlier run
        add("square: 4096", limit=timed(2), Weft=timed(2.08), no_sharing=timed(2.3),
            drop_in=timed(2.2), stationary_a=timed(1.6), ScaLAPACK=timed(4.16),
            COSMA=timed(1, status="wrong", message="off by 3"))
        add("tiny:", limit=timed(1e-5), Weft=timed(2e-5), no_sharing=timed(2e-5),
            drop_in=timed(1.5e-5), stationary_a=timed(3e-5), ScaLAPACK=timed(1.8e-5),
            COSMA=Result("failed", "bad_alloc"))
        text = self.race()
        self.assert_rows(
            text,
            "2.00 s ±10% | ≤ 1.05 | 1.04 ±10% met | 2.08 ±10% | wrong | 2.00 met",
            "10.0 µs ±10% | ≤ 1.8 | 2.00 ±10% **missed** | 1.80 ±10% | failed | 0.900 **missed**",
            "1.15 ±10% met | ≤ 1.08 | 1.10 ±10% **missed** | 1.89 met | stationary-c "
            "| 1.30 **missed**",
            "≤ 1.98 | 2.00 ±10% **missed** | ≤ 2.5 | 1.50 ±10% met | 1.20 met | stationary-c "
            "| 1.00 met",
            "6.24 s, 5 MiB | 6.90 s, 5 MiB | 6.60 s, 5 MiB | 12.5 s, 5 MiB",
            "Each case's target | 1 of 2 cases | **missed**",
            "Faster than every peer, through the drop-in | 2 of 2 cases | met",
            "best peer in the geometric mean | 1.34 | **missed**",
            "best peer in the geometric mean, through the drop-in | 1.51 | met")
        self.assertIn("grid 1x2: bad_alloc\n", text)
        self.assertNotIn("4096", self.race("--case", "tiny"))

    def test_sparse_figures_are_shares_of_the_dense_rate(self):
        add("water", limit=timed(1), Weft=timed(1.6), no_sharing=timed(2.1), DBM=timed(5),
            DBCSR=timed(20, is_cut_short=True))
        self.assert_rows(self.race("sparse"),
                         "≥ 0.55 | 0.625 ±10% met | 0.200 ±10% | 0.0500 ±10%† | 3.12 met",
                         "≥ 0.5 | 0.476 ±10% **missed**", "DBM in the geometric mean | 3.12 | met")

    def test_a_failure_of_weft_misses_its_targets(self):
        add("water", limit=timed(1), Weft=Result("failed", "C is wrong"), DBM=timed(5))
        self.assert_rows(self.race(status=1), "failed | 0.200 ±10% | none **missed**",
                         "Each case's target | 0 of 1 cases | **missed**",
                         "geometric mean | none | **missed**")

    def test_publishing_fills_the_manual_and_draws_the_chart(self):
        add("cyclic: 1024²", limit=timed(1), Weft=timed(2), ScaLAPACK=timed(8), COSTA=timed(999))
        add("1, float", limit=timed(1), Weft=timed(7))
        manual = (ROOT / "docs/performance.md").read_text()
        page = Path("page.md")
        page.write_text(manual)
        self.race("copy", "--publish", page)
        text = page.read_text()
        self.assert_rows(text, "1.00 s ±10% | 2.00 ±10% | 8.00 ±10% | 999 ±10% | 4.00",
                         "1.00 s ±10% | 7.00 ±10%", "ScaLAPACK | 1 of 1 cases | 4.00 | 4.00")
        self.assertIn("Abacus; MPI 9; BLAS 8", text)
        self.assertEqual(text.count("Not raced yet."), 6)
        self.assertEqual(*([line for line in each.splitlines() if line.startswith(("#", "<!--"))]
                           for each in (text, manual)))
        self.race("--publish", page)
        self.assertEqual(page.read_text(), text)

        # On a logarithmic axis, the target of 4 lies half way from Weft's 2 to ScaLAPACK's 8.
        shapes = list(ElementTree.parse("race.svg").getroot())
        scalapack, weft = (float(shape.get("cx")) for shape in (shapes[-4], shapes[-2]))
        target = float(shapes[-1].get("d")[1:].split()[0])
        self.assertLess(weft, scalapack)
        self.assertAlmostEqual(target, (weft + scalapack) / 2, delta=0.2)

    def test_wrong_selections_are_refused(self):
        self.assertIn("no such section: dense", self.race("dense", status=2))
        self.assertIn("no case matches", self.race("--case", "nothing", status=1))
        self.assertIn("no results", self.race(status=1))

    def test_labels_tell_cases_apart_and_follow_the_seed(self):
        self.assertEqual(len({(case.section, case.label) for case in CASES}), len(CASES))
        self.assertEqual(list_cases(30, 1), CASES)
        self.assertNotEqual(list_cases(30, 2), CASES)


if __name__ == "__main__":
    unittest.main()
