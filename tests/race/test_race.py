"""The race: small cases on the system's MPI and ScaLAPACK, and tables from made-up results."""

import random
import unittest
from pathlib import Path
from xml.etree import ElementTree

from command import ROOT
from race_command import RacingTest, keep
from racing.bounds import least_bytes
from racing.cases import Case
from racing.measure import Failure, Result, add_timings, run
from racing.suites import SUITES


def first_label(suite):
    source = SUITES[suite].cases
    return f"1, {Case(source(random.Random('1 1'))).label}" if callable(source) else source[0].label


class RaceTest(RacingTest):
    def test_jobs_and_programs_are_timed(self):
        self.need_scalapack()
        self.race("solvers", "factorisations", "--shrink", "10", "--set", "repeat=1",
                  "--case", "pdpotrs U: 30,|pdgeqrf: 30,.*1x2")
        job, program = self.read_report("results.jsonl")
        self.assertEqual(set(job["values"]), {"Weft", "drop-in", "limit", "ScaLAPACK"})
        self.assertEqual(set(program["values"]), {"Weft", "baseline"})
        self.assertIn("| peer/drop-in |", Path("solvers.md").read_text())

    def test_traffic_is_that_of_one_call(self):
        self.need_scalapack()
        self.need_open_mpi("it counts the traffic")
        self.race("traffic", "--case", "^pdgemm: 256, block 64", "--shrink", "8",
                  "--set", "grid=[1, 2]")
        # Each rank sends its half of A.
        for sent in self.read_report("results.jsonl")[0]["values"].values():
            self.assertAlmostEqual(sent, 256 * 128 * 8, delta=2000)

    def test_a_run_that_fails_is_reported(self):
        text = self.race("multiply", "--case", "tiny", "--set", "seed=many", status=1)
        self.assertRegex(text, r"\*\*Weft: the run failed: weft: .*seed")

    def test_a_further_run_is_scaled_and_a_differing_result_does_not_count(self):
        def record(weft, **against):
            return {"seconds": {"median": weft, "min": weft, "max": weft}, "against": against,
                    "algorithm": "auto", "job": {}, "environment": dict(cpu=1, mpi=2, blas=3)}

        result = Result()
        first = record(2, scalapack={"median": 3}, COSTA={"median": 1, "differs": True})
        add_timings(result, first, "Weft", ["ScaLAPACK", "COSTA"])
        add_timings(result, record(4, MKL={"median": 5}), "Weft", ["MKL"])
        self.assertEqual(result.values, {"Weft": 2, "ScaLAPACK": 3, "MKL": 2.5})
        self.assertEqual(list(result.faults), ["COSTA"])

    def test_figures_stand_beside_their_targets(self):
        square, tiny = "square: 4096, block 64, grid 1x2", "tiny: 64, block 16, grid 1x2"
        keep("multiply", square, Weft=9, limit=1)  # an earlier run
        keep("multiply", square, {"COSMA": "wrong"}, Weft=2.08, limit=2, ScaLAPACK=5, ELPA=4.16)
        keep("multiply", tiny, Weft=2e-5, limit=1e-5, ScaLAPACK=1.8e-5)
        keep("drop-in", tiny, drop_in=2e-5, limit=1e-5, release=1.9e-5)
        keep("small", "pdtran: 8, block 8, grid 1x2", drop_in=1.5e-6, ScaLAPACK=0.75e-6)
        keep("small", "pdtran: 16, block 8, grid 1x2", drop_in=3e-6, ScaLAPACK=1.5e-6)
        text = self.race("--no-run")
        for part in ("| 1.04 (≤ 1.05) | 2.00 (≥ 1) | **COSMA: wrong** |",
                     "| 2.00 (≤ 1.8) **missed** | 0.900 (≥ 1) **missed** |",
                     "over 2 cases is 1.34 (≥ 1.35) **missed**.\n\nTargets missed: 3.",
                     "| 2.00 (≤ 2.5) | 1.05 (≤ 1.03) **missed** |",
                     "| 0.750 µs | 2.00 (≤ 1.05) |", "| 1.50 µs | 2.00 (≤ 1.05) **missed** |"):
            self.assertIn(part, text)

    def test_publishing_fills_the_manual_and_draws_the_chart(self):
        manual = (ROOT / "docs/performance.md").read_text()
        Path("page.md").write_text(manual)
        keep("copy", "cyclic: 1024x1024, block 1, grid 1x2", Weft=2, ScaLAPACK=9, COSTA=8)
        self.assertIn("no results against a peer for multiply",
                      self.race("--no-run", "--publish", "page.md", status=1))
        published = [(name, rate) for name, suite in SUITES.items() if suite.is_published
                     for rate in suite.links if rate in ("", "1600mbit")]
        for name, rate in published:
            keep(name, first_label(name), {}, rate, Weft=1, drop_in=2, ScaLAPACK=1,
                 **({"limit": 0.5, "link": 0.8} if rate else {}))
        self.race("--no-run", "--publish", "page.md")
        text = Path("page.md").read_text()
        self.assertIn("redistribution | ScaLAPACK, COSTA | 1/2 | 1.00 | 2.00 | 4.00 |", text)
        self.assertIn("family† | ScaLAPACK | 0/1 | 0.500 | 0.500 | 0.500 |", text)
        self.assertIn("family† | 1600mbit | ScaLAPACK | 0/1 | 0.500 | 0.500 | 0.500 | "
                      "2.50 to 2.50, mean 2.50 |", text)
        self.assertIn("Measured on: Abacus.", text)
        self.assertEqual(text.split("<!-- end -->")[1], manual.split("<!-- end -->")[1])

        # On a logarithmic axis, a lead of 4 lies twice as far from 1 as one of 0.5.
        dots = [float(dot.get("cx")) for dot in ElementTree.parse("race.svg").iterfind("{*}circle")]
        self.assertEqual(len(dots), len(published) + 1)
        half, one, four = sorted(set(dots))
        self.assertAlmostEqual(four - one, 2 * (one - half), delta=0.3)

    def test_wrong_selections_are_refused(self):
        self.assertIn("no such suite: dense", self.race("dense", status=2))
        self.assertIn("written like 1600mbit", self.race("link", "--link", "1600", status=2))
        self.assertIn("serves no getrf", self.race("random", "--routine", "getrf", status=2))
        self.assertIn("no case matches", self.race("--case", "nothing", status=1))

    def test_a_resumed_race_runs_only_what_has_no_result(self):
        keep("multiply", "tiny: 64, block 16, grid 1x2", Weft=7, limit=1)
        self.race("multiply", "--case", "tiny|small", "--alone", "--resume", "--set", "repeat=1")
        self.assertEqual([result["case"][:4] for result in self.read_report("results.jsonl")],
                         ["tiny", "smal"])

    def test_a_run_that_makes_no_progress_is_ended(self):
        with self.assertRaisesRegex(Failure, "took over 0.5 s"):
            run(["sleep", "60"], {}, 0.5, Path("report.jsonl"))

    def test_labels_tell_a_suites_cases_apart(self):
        for name, suite in SUITES.items():
            if not callable(suite.cases):
                labels = [case.label for case in suite.cases]
                self.assertEqual(len(set(labels)), len(labels), name)


class BoundTest(RacingTest):
    def test_the_link_needs_a_length(self):
        self.assert_refused({"size": 8}, "link_bytes", arguments=("--against", "link"))

    def test_the_bound_is_the_larger_of_limit_and_link(self):
        label = "pdpotrf L: 3000, block 64, grid "
        keep("link-solvers", label + "1x2", {}, "400mbit", drop_in=4, limit=1, link=2, ScaLAPACK=4)
        keep("link-solvers", label + "2x1", {}, "400mbit", drop_in=4, limit=3.2, link=2,
             ScaLAPACK=16)
        text = self.race("link", "--no-run")
        for part in ("| 2.00 (≤ 1.5) **missed** | 1.00 (≥ 1.2) **missed** |",
                     "| 1.25 (≤ 1.5) | 4.00 (≥ 1.2) |", "drop-in/bound is 1.25 to 2.00.",
                     "over 2 cases is 2.00 (≥ 1.6).", "Targets missed: 2."):
            self.assertIn(part, text)

    def test_the_least_traffic_is_that_of_the_best_known_schedule(self):
        """In elements, for m = 400, n = 200 and k = 1000 unless the job says otherwise."""
        square, rank_k = {"n": 400, "k": 400}, {"n": 400, "b.same_as": "a", "c.triangle": "lower"}
        for job, grid, elements in (
                ({"k": 100}, [1, 2], 400 * 100 / 2),  # half of A
                ({}, [1, 2], 1000 * 200 / 4 + 400 * 200 / 2),  # B to A's owners, and sums of C
                ({}, [2, 1], 1000 * 200 / 2),  # half of B
                ({"trans_a": "T"}, [2, 1], 400 * 200 / 2),  # sums of C
                ({"trans_a": "T"}, [1, 2], 1000 * 200 / 2 + 400 * 200 / 4),  # B, and C's quarter
                ({**rank_k, "trans_b": "T"}, [1, 2], 400 * 400 / 4),  # sums of the triangle
                # The ranks halve k where i and j have different owners.
                ({**rank_k, "trans_a": "T"}, [1, 2], 1000 * 400 / 4 + 400 * 400 / 8),
                ({**square, "a.structure": "symmetric"}, [1, 2], 400 * 400 / 4),
                ({**square, "operation": "solve"}, [1, 2], 400 * 400 / 4),  # half the triangle
                ({**square, "operation": "solve", "side": "right"}, [1, 2], 400 * 400 / 2),
                ({"k": 400, "n": 10, "operation": "solve"}, [2, 1], 400 * 10 / 2),  # half of X
                ({"operation": "cholesky", "n": 400}, [1, 2], 400 * 400 / 4),
                ({"operation": "transpose"}, [1, 2], 400 * 200 / 4),
                ({"operation": "transpose", "a.grid": [2, 1]}, [1, 2], 0),
                ({"operation": "redistribute", "a.block": 200}, [1, 2], 400 * 200 / 2),
                # The other rank has two blocks in a row of B, and needs A's unless both are empty.
                ({"storage": "block-sparse", "n": 400, "block_sizes": [100], "a.occupancy": 0.1,
                  "b.occupancy": 0.5}, [1, 2], 0.75 * 0.1 * 400 * 1000 / 2)):
            case = Case({"m": 400, "n": 200, "k": 1000, "block": 4, "grid": grid, **job})
            self.assertEqual(least_bytes(case), round(8 * elements), case)


if __name__ == "__main__":
    unittest.main()
