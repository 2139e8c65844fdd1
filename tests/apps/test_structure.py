"""Jobs with a structure, a solve or the 3M method, against NumPy."""

import itertools
import json
import unittest

import numpy as np
from command import CommandTest

ORDER, SIDES = 150, 70


def meant(stored, structure, triangle):
    half = np.tril(stored, -1) if triangle == "lower" else np.triu(stored, 1)
    diagonal = np.diag(np.diag(stored))
    return {"symmetric": half + half.T + diagonal,
            "hermitian": half + half.conj().T + diagonal.real,
            "antisymmetric": half - half.T,
            "triangular": half + diagonal,
            "unit-triangular": half + np.eye(len(stored))}[structure]


def after(op, matrix):
    return {"N": matrix, "T": matrix.T, "C": matrix.conj().T}[op]


class StructureTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.draw = np.random.default_rng(1)
        self.jobs, self.expected = [], []

    def matrix(self, rows, columns):
        return self.draw.normal(size=(rows, columns, 2)) @ [1, 1j]

    def add(self, expected, matrices, keys):
        number = len(self.jobs)
        for operand, matrix in matrices.items():
            keys[f"{operand}.file"] = f"{operand}{number}.npy"
            np.save(keys[f"{operand}.file"], matrix)
        self.jobs.append({**keys, "c.save": f"result{number}.npy",
                          **({"block_sizes": {"m": [5, 0, 13, 1]}} if "storage" in keys
                             else {"block": 7})})
        self.expected.append(expected)

    def check(self, ranks):
        records = self.records(self.jobs, "--against", "scalapack", "--against", "limit",
                               ranks=ranks)
        for job, expected, record in zip(self.jobs, self.expected, records, strict=True):
            self.assertTrue(record["verify"]["conclusive"], job)
            self.assertNotIn("differs", record["against"]["scalapack"], job)
            np.testing.assert_allclose(np.load(job["c.save"]), expected, atol=1e-11,
                                       err_msg=str(job))
        return records

    def poisoned(self, triangle):
        stored = self.matrix(ORDER, ORDER) / ORDER + np.eye(ORDER)
        unread = np.tri(ORDER, k=-1, dtype=bool)
        stored[unread.T if triangle == "lower" else unread] = np.nan
        return stored

    def test_inputs(self):
        for structure in "symmetric", "hermitian", "triangular", "unit-triangular":
            for triangle, op in ("lower", "N"), ("upper", "C"):
                a, b = self.poisoned(triangle), self.matrix(ORDER, SIDES)
                self.add(after(op, meant(a, structure, triangle)) @ b, {"a": a, "b": b},
                         {"a.structure": structure, "a.triangle": triangle, "trans_a": op})
        records = self.check(4)
        self.assertEqual(records[0]["flops"], 8 * ORDER * ORDER * SIDES)
        self.assertEqual(records[-1]["flops"], 4 * ORDER * (ORDER + 1) * SIDES)

    def test_one_triangle_of_c(self):
        a, b = self.matrix(ORDER, SIDES), self.matrix(ORDER, SIDES)
        c = self.matrix(ORDER, ORDER)
        lower = np.tri(ORDER, dtype=bool)
        keys = {"trans_b": "T", "beta": 2, "c.triangle": "lower"}
        self.add(np.where(lower, a @ a.T + 2 * c, c), {"a": a, "c": c}, {**keys, "b.same_as": "a"})
        self.add(np.where(lower, a @ b.T + b @ a.T + 2 * c, c), {"a": a, "b": b, "c": c},
                 {**keys, "operation": "rank-2k"})
        record = self.check(3)[0]
        self.assertEqual(record["flops"], 4 * ORDER * (ORDER + 1) * SIDES)
        self.assertGreater(sum(rank["executed_flops"] for rank in record["ranks"]), record["flops"])

    def test_block_sparse(self):
        """A triangle is taken by elements, of any product. One list of block sizes serves all."""
        sparse = {"storage": "block-sparse"}
        lower = np.tri(ORDER, dtype=bool)
        for structure, (triangle, op) in itertools.product(
                ("symmetric", "hermitian", "antisymmetric"), (("lower", "T"), ("upper", "C"))):
            a, b, c = self.poisoned(triangle), self.matrix(ORDER, ORDER), self.poisoned(triangle)
            whole = meant(a, structure, triangle)
            computed = lower if triangle == "lower" else lower.T
            keys = {**sparse, "a.structure": structure, "a.triangle": triangle, "trans_a": op,
                    "beta": [1, 2], "c.triangle": triangle}
            for product, matrices, more in ((after(op, whole) @ b, {"b": b}, {}),
                                            (after(op, whole) @ whole, {}, {"b.same_as": "a"}),
                                            (after(op, whole), {}, {"operation": "transpose"})):
                self.add(np.where(computed, product + (1 + 2j) * c, c),
                         {"a": a, "c": c, **matrices}, {**keys, **more})
            self.add(b @ whole, {"a": b, "b": a},
                     {**sparse, "b.structure": structure, "b.triangle": triangle})
        records = self.check(6)
        self.assertAlmostEqual(records[0]["flops"] / records[3]["flops"], 0.5, delta=0.05)

    def test_b_takes_the_structure_that_a_states(self):
        """Nothing tests B for a symmetry then, which would use C as scratch."""
        a, c = self.matrix(ORDER, ORDER), self.matrix(ORDER, ORDER)
        whole = meant(a, "symmetric", "lower")
        for storage in {}, {"storage": "block-sparse"}:
            self.add(whole @ whole + c, {"a": a, "c": c},
                     {**storage, "a.structure": "symmetric", "b.same_as": "a", "beta": 1})
        self.check(2)

    def test_block_sparse_sweep_and_plan(self):
        job = {"storage": "block-sparse", "size": 600, "block_sizes": [5], "a.occupancy": 0.3,
               "a.pattern": "decay", "b.same_as": "a", "filter_eps": 1e-7,
               "sweep": {"a.structure": ["symmetric", "antisymmetric"],
                         "c.triangle": ["both", "upper"]}}
        records = self.records(job, ranks=4)
        self.assertEqual(len({record["case_id"] for record in records}), 4)
        for whole, half in zip(records[0]["ranks"], records[1]["ranks"]):
            self.assertAlmostEqual(half["flops"] / whole["flops"], 0.5, delta=0.1)
        plans = self.weft("plan", "job.json", "--json", "--ranks", 4).stdout.splitlines()
        whole, half = (sum(rank["flops"] for rank in json.loads(plan)["ranks"])
                       for plan in plans[2:])
        self.assertAlmostEqual(half / whole, 0.5, delta=0.01)

    def test_solves(self):
        for side, triangle, op in ("left", "lower", "N"), ("right", "upper", "C"):
            a = self.poisoned(triangle)
            inverse = np.linalg.inv(after(op, meant(a, "triangular", triangle)))
            b = self.matrix(*((ORDER, SIDES) if side == "left" else (SIDES, ORDER)))
            self.add(3 * (inverse @ b if side == "left" else b @ inverse), {"a": a, "b": b},
                     {"operation": "solve", "side": side, "a.triangle": triangle, "trans_a": op,
                      "alpha": 3})
        self.check(6)

    def test_3m_is_used_only_when_asked_for(self):
        a, b = self.matrix(300, 280), self.matrix(310, 280)
        for keys in {}, {"complex_products": 4}, {"complex_products": 3}:
            self.add(a @ b.conj().T, {"a": a, "b": b}, {**keys, "trans_b": "C"})
        self.check(2)
        usual, by_four, by_three = (np.load(job["c.save"]) for job in self.jobs)
        self.assertTrue((usual == by_four).all() and (usual != by_three).any())
        self.records(self.jobs[0], ranks=2, environment={"WEFT_COMPLEX_PRODUCTS": "3"})
        self.assertTrue((np.load("result0.npy") == by_three).all())

    def test_defaults_do_not_change_the_case_id(self):
        defaults = {"a.structure": "general", "c.triangle": "both", "complex_products": 4}
        job = {"size": 20, "type": "z"}
        same, plain, other = (self.records({**job, **keys})[0]["case_id"]
                              for keys in (defaults, {}, {"c.triangle": "lower"}))
        self.assertEqual(same, plain)
        self.assertNotEqual(other, plain)

    def test_sweep_and_plan(self):
        job = {"operation": "solve", "m": 300, "n": 200, "threads": 1, "verify": "scalapack",
               "sweep": {"side": ["left", "right"], "a.triangle": ["lower", "upper"]}}
        records = self.records(job, ranks=4)
        plans = self.weft("plan", "job.json", "--json", "--ranks", 4).stdout.splitlines()
        self.assertEqual(len({record["case_id"] for record in records}), 4)
        for plan, record in zip(map(json.loads, plans), records, strict=True):
            self.assertEqual([rank["flops"] for rank in plan["ranks"]],
                             [rank["flops"] for rank in record["ranks"]])

    def test_refusals(self):
        sparse = {"size": 40, "storage": "block-sparse"}
        self.assert_refused({**sparse, "a.structure": "triangular"}, "block-sparse", "structure")
        self.assert_refused({**sparse, "c.triangle": "lower", "block_sizes": {"m": 4, "n": [4, 5]}},
                            "block_sizes", "m and n")
        self.assert_refused({**sparse, "b.same_as": "a", "b.structure": "symmetric"}, "same_as")
        np.save("upper.npy", np.triu(np.ones((40, 40))))
        self.assert_refused({**sparse, "a.file": "upper.npy", "a.structure": "symmetric"},
                            "only its upper triangle", "a.triangle")
        self.assert_refused({"size": 4, "a.structure": "antisymmetric"}, "block-sparse")
        self.assert_refused({"m": 4, "n": 5, "k": 6, "a.structure": "symmetric"}, "square")
        self.assert_refused({"size": 4, "operation": "solve", "a.structure": "symmetric"},
                            "triangular")
        self.assert_refused({"size": 4, "type": "z", "complex_products": 2}, "complex_products")


if __name__ == "__main__":
    unittest.main()
