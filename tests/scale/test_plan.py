"""weft plan: its figures against real runs, its size, and its refusals."""

import json
import random
import unittest

from command import CommandTest

FIGURES = "flops", "bytes_sent", "bytes_received", "messages_sent", "workspace_bytes"


def random_layout(draw, ranks, grid):
    if draw.random() < 0.2:
        rows = draw.randint(1, ranks)
        grid = [rows, draw.randint(1, ranks // rows)]
    block = [draw.randint(1, 24), draw.randint(1, 24)]
    return {"grid": grid, "block": block, "first_block": [draw.randint(1, 30), block[1]],
            "source": [draw.randint(-1, side - 1) for side in grid],
            "offset": [draw.randint(0, 9), draw.randint(0, 9)]}


def random_job(seed, ranks):
    draw = random.Random(seed)
    divisors = [d for d in range(1, ranks + 1) if ranks % d == 0]
    rows = draw.choice(divisors)
    job = {"operation": draw.choice(["multiply"] * 5 + ["transpose", "redistribute"]),
           "type": draw.choice("sdcz"), "grid": [rows, ranks // rows], "threads": 1,
           "grid_order": draw.choice(["row", "column"]), "block": draw.randint(1, 20),
           "beta": draw.choice([0, 1, -0.5]), "verify": "scalapack", "seed": seed}
    multiplies = job["operation"] == "multiply"
    for size in "mnk" if multiplies else "mn":
        job[size] = draw.randint(1, draw.choice([6, 150, 300]))
    for operand in "abc" if multiplies else "ac":
        if draw.random() < 0.4:
            job[operand] = random_layout(draw, ranks, job["grid"])
    if draw.random() < 0.5:
        job["memory_limit"] = draw.randint(12, 30) * {"s": 4000, "z": 16000}.get(job["type"], 8000)
    if multiplies:
        job.update(trans_a=draw.choice("NTC"), trans_b=draw.choice("NTC"),
                   algorithm=draw.choice(["auto", "layered", "layered", "stationary-a",
                                          "stationary-b", "stationary-c"]))
        if draw.random() < 0.5 and "c" not in job:
            job["layers"] = draw.choice(divisors)
    return job


class PlanTest(CommandTest):
    def plans(self, job, *arguments, **settings):
        result = self.weft("plan", self.write_job(job), "--json", *arguments, **settings)
        return [json.loads(line) for line in result.stdout.splitlines()]

    def check_against_run(self, jobs, ranks, environment=None):
        records = self.records(jobs, ranks=ranks, environment=environment)
        hosts = [rank["host"] for rank in records[0]["ranks"]]
        nodes = ("--ranks-per-node", hosts.count(hosts[0])) if len(set(hosts)) > 1 else ()
        plans = self.plans(jobs, "--ranks", ranks, *nodes, environment=environment)
        self.assertEqual(len(plans), len(jobs))
        for plan, record in zip(plans, records, strict=True):
            with self.subTest(job=record["job"]):
                for key in "job", "algorithm", "steps":
                    self.assertEqual(plan[key], record[key])
                for figure in FIGURES:
                    counted = [rank[figure] for rank in record["ranks"]]
                    self.assertEqual([rank[figure] for rank in plan["ranks"]], counted, figure)
                    self.assertEqual(plan[figure],
                                     {"mean": sum(counted) / ranks, "max": max(counted)})
                self.assertLessEqual(plan.get("lower_bound_bytes", 0),
                                     plan["bytes_sent"]["mean"] + self.slack(plan))
        return records

    @staticmethod
    def slack(plan):
        """The bound is for an even split of the flops."""
        return 1e-6 if plan["flops"]["max"] == plan["flops"]["mean"] else float("inf")

    def test_figures_equal_a_run(self):
        records = self.check_against_run([random_job(seed, 8) for seed in range(120)], 8)
        layered = [record for record in records
                   if record["algorithm"] == "layered" and record["job"]["layers"] > 1]
        self.assertGreater(len(layered), 10)
        self.assertGreater(sum(record["steps"] > 8 for record in records), 5)

    def test_figures_equal_a_run_without_shared_memory(self):
        self.check_against_run([random_job(seed, 6) for seed in range(200, 280)], 6,
                               {"WEFT_SHARED_MEMORY": "0"})

    def test_a_deep_rank_2k_sends_only_its_triangle_across_a_network(self):
        jobs = [{"operation": "rank-2k", "type": kind, "m": 257, "n": 257, "k": 180, "block": 6,
                 "grid": grid, trans: op, "alpha": alpha, "beta": beta, "threads": 1,
                 "c": {"triangle": triangle}, "verify": "scalapack"}
                for grid, trans in (([1, 3], "trans_b"), ([3, 1], "trans_a"))
                for kind, op, alpha in (("d", "T", 2), ("c", "T", [1, 2]), ("z", "C", [1, 2]))
                for triangle, beta in (("lower", 0), ("upper", -0.5))]
        for record in self.check_against_run(jobs, 3, {"WEFT_SHARED_MEMORY": "0"}):
            element = 16 if record["job"]["type"] == "complex128" else 8
            self.assertEqual(sum(rank["bytes_sent"] for rank in record["ranks"]),
                             2 * 257 * 258 // 2 * element)

    def test_files_and_empty_products(self):
        self.records({"size": 600, "operation": "transpose", "c": {"save": "a.npy"}})
        self.check_against_run([{"a": {"file": "a.npy"}, "n": 8, "threads": 1},
                                {"size": 9, "k": 0, "threads": 1},
                                {"size": 9, "alpha": 0, "threads": 1}], 2)

    def test_a_record_runs_the_same_plan_again(self):
        job = {"size": 2048, "block": 32, "grid": [8, 8]}
        [first] = self.plans(job, "--ranks", 64, "--ranks-per-node", 1)
        [again] = self.plans(first["job"], "--ranks", 64, "--ranks-per-node", 1)
        self.assertEqual((first["algorithm"], first["split"]), ("layered", [4, 4, 4]))
        self.assertEqual(first["ranks"], again["ranks"])
        # Three faces of a 512^3 box, less the rank's three 256^2 parts.
        self.assertAlmostEqual(first["lower_bound_bytes"], 3 * (512**2 - 256**2) * 8, places=3)

    def test_layers_follow_memory_and_nodes(self):
        def layers(limit, ranks_per_node):
            job = {"size": 2048, "block": 32, "grid": [8, 8], "memory_limit": limit}
            [plan] = self.plans(job, "--ranks", 64, "--ranks-per-node", ranks_per_node)
            return plan["job"]["layers"]

        self.assertEqual([layers("1GiB", 1), layers("2MiB", 1), layers("1GiB", 64)], [4, 1, 1])

    def test_65536_ranks(self):
        jobs = [{"size": 10**6}, {"size": 17408, "k": 3473408, "trans_a": "T"},
                {"size": 10**6, "operation": "transpose", "grid": [255, 257], "block": 7}]
        square, long_k, transpose = self.plans(jobs, "--ranks", 65536,
                                               shell="ulimit -v 4000000")
        self.assertEqual(square["flops"]["mean"], 2 * 10**18 / 65536)
        self.assertGreater(long_k["job"]["layers"], 16)
        self.assertLess(long_k["bytes_sent"]["mean"], 2 * long_k["lower_bound_bytes"])
        self.assertAlmostEqual(transpose["bytes_sent"]["mean"] * 65536 / 8e12, 1, places=4)

    def test_a_large_cholesky(self):
        order = 100000
        [plan] = self.plans({"operation": "cholesky", "size": order}, "--ranks", 256)
        self.assertEqual(plan["flops"]["mean"] * 256, order * (order + 1) * (order + 2) / 3)

    def test_solvers_with_too_many_steps(self):
        for operation in "cholesky", "solve", "square-triangle", "standard-form":
            with self.subTest(operation):
                job = self.write_job({"operation": operation, "size": 2**36})
                result = self.weft("plan", job, "--ranks", 4096, status=2)
                self.assert_one_error(result, "more than 65536 copies, multiplies")

    def test_sparse_estimate(self):
        job = {"storage": "block-sparse", "size": 1600, "block_sizes": [8], "grid": [2, 2],
               "a": {"occupancy": 0.2}, "b": {"occupancy": 0.3}}
        [plan] = self.plans(job, "--ranks", 4)
        [record] = self.records(job, ranks=4)
        self.assertFalse(plan["exact"])
        self.assertAlmostEqual(plan["flops"]["mean"] * 4 / record["flops"], 1, delta=0.1)

    def test_page(self):
        page = self.weft("plan", "--set", "size=96", "--set", "block=32", "--set", "grid=2x3",
                         "--ranks", 6).stdout
        for words in "2 x 3", "L = 6", "lower bound", "stationary-a", "  0  1  2\n    3  4  5\n":
            self.assertIn(words, page)

    def test_refusals(self):
        for arguments, status, words in [
                ((), 2, "--ranks N"), (("--ranks", "0"), 2, "whole number"),
                (("--ranks", "2.5"), 2, "2.5"), (("--ranks", "1e9"), 2, "1048576"),
                (("--ranks", 4, "--ranks-per-node", "x"), 2, "--ranks-per-node"),
                (("--ranks", 4, "--set", "grid=3x3"), 2, "use --ranks 9"),
                (("--ranks", 4, "--set", "layers=3"), 2, "does not divide"),
                (("--ranks", 4, "--set", "memory_limit=7000"), 3, "too small"),
                (("--ranks", 4, "--set", "size=1e12", "--set", "block=1"), 2, "2^28")]:
            with self.subTest(arguments):
                result = self.weft("plan", self.write_job({"size": 500}), *arguments, status=status)
                self.assert_one_error(result, words)


unittest.main()
