"""Files written by NumPy go in, and NumPy checks what comes out."""

import itertools
import os
import unittest
from pathlib import Path

import numpy as np
from command import CommandTest

TYPES = ["float32", "float64", "complex64", "complex128"]
RANDOM = np.random.default_rng(7)


def random_matrix(rows, columns, dtype="float64"):
    values = RANDOM.uniform(-1, 1, (rows, columns))
    if np.dtype(dtype).kind == "c":
        values = values + 1j * RANDOM.uniform(-1, 1, (rows, columns))
    return values.astype(dtype)


def apply(op, matrix):
    return {"N": matrix, "T": matrix.T, "C": matrix.conj().T}[op]


def split_mix(state, index):
    mask = 2**64 - 1
    bits = (state + (index + 1) * 0x9E3779B97F4A7C15) & mask
    bits = ((bits ^ bits >> 30) * 0xBF58476D1CE4E5B9) & mask
    bits = ((bits ^ bits >> 27) * 0x94D049BB133111EB) & mask
    return bits ^ bits >> 31


class NpyTest(CommandTest):
    def test_products_of_every_type_and_op(self):
        jobs, expected = [], []
        for number, (dtype, op_a, op_b) in enumerate(itertools.product(TYPES, "NTC", "NTC")):
            a, b, c = (random_matrix(*shape, dtype) for shape in ((37, 51), (51, 29), (37, 29)))
            for name, matrix in ("a", apply(op_a, a)), ("b", apply(op_b, b)), ("c", c):
                np.save(f"{name}{number}.npy", matrix)
            alpha = [2, 0.5 if "complex" in dtype else 0]
            jobs.append({"trans_a": op_a, "trans_b": op_b, "alpha": alpha, "beta": -3, "block": 4,
                         "repeat": 2, "a.file": f"a{number}.npy", "b.file": f"b{number}.npy",
                         "c": {"file": f"c{number}.npy", "save": f"c{number}.npy"}})
            expected.append((dtype, complex(*alpha) * (a @ b) - 3 * c))
        self.records(jobs, ranks=6)
        for number, (dtype, product) in enumerate(expected):
            saved = np.load(f"c{number}.npy")
            self.assertEqual(saved.dtype, dtype)
            np.testing.assert_allclose(saved, product, rtol=0, atol=200 * np.finfo(dtype).eps)

    def test_every_way_of_saving_gives_the_same_matrix(self):
        whole = RANDOM.integers(-100, 100, (23, 17))
        forms = [(whole > 0, "?"), (abs(whole), "u1"), (abs(whole), ">u4"), (whole, "i1"),
                 (whole, ">i2"), (whole, "<i4"), (whole, "<i8"), (whole / 2**20, "<f2"),
                 (whole / 7, ">f4"), (whole / 7, ">f8"), (whole / (7 + 1j), ">c8"),
                 (whole / (7 + 1j), ">c16")]
        jobs, expected = [], []
        for number, ((values, dtype), order) in enumerate(itertools.product(forms, "CF")):
            matrix = values.astype(dtype, order=order)
            with open(f"in{number}.npy", "wb") as file:
                np.lib.format.write_array(file, matrix, version=(number % 3 + 1, 0))
            jobs.append({"operation": "redistribute", "block": 3, "a.file": f"in{number}.npy",
                         "c.save": f"out{number}.npy"})
            expected.append(matrix)
        self.records(jobs, ranks=4)
        for number, matrix in enumerate(expected):
            np.testing.assert_array_equal(np.load(f"out{number}.npy"), matrix)

    def test_files_that_take_several_rounds(self):
        shapes = [(1500, 1300), (1_700_000, 2), (2, 1_700_000), (0, 5)]
        matrices = [random_matrix(*shape).copy(order) for shape in shapes for order in "CF"]
        for number, matrix in enumerate(matrices):
            np.save(f"in{number}.npy", matrix)
        self.records([{"operation": "transpose", "verify": "none", "a.file": f"in{number}.npy",
                       "c.save": f"out{number}.npy"} for number in range(len(matrices))], ranks=3)
        for number, matrix in enumerate(matrices):
            np.testing.assert_array_equal(np.load(f"out{number}.npy"), matrix.T)

    def test_parts_of_files_on_grids_of_their_own(self):
        a, b, c = random_matrix(30, 30), random_matrix(25, 40), random_matrix(20, 20)
        for name, matrix in zip("abc", (a, b, c)):
            np.save(name + ".npy", matrix)
        c[3:13, 5:12] += a[4:14, 6:18] @ b[13:, 1:8]
        np.save("part.npy", c[3:13, 5:12])
        np.save("whole.npy", c)
        job = {"m": 10, "n": 7, "k": 12, "beta": 1, "block": 3,
               "a": {"file": "a.npy", "offset": [4, 6], "grid": [1, 3], "source": [0, -1]},
               "b": {"file": "b.npy", "offset": [13, 1], "first_block": [1, 7]},
               "c": {"file": "c.npy", "offset": [3, 5], "save": "out.npy"}}
        self.records([{**job, "verify": verify} for verify in
                      ("probe", "scalapack", {"file": "part.npy"}, {"file": "whole.npy"})], ranks=4)
        np.testing.assert_allclose(np.load("out.npy"), c, rtol=0, atol=1e-14)

    def test_the_generator_is_pinned(self):
        job = {"m": 5, "n": 4, "k": 6, "seed": 9, "block": 2, "c.fill": "identity", "alpha": 0,
               "beta": 1, "c.save": "c.npy"}
        self.records([{**job, "type": "z", "b.save": "z.npy"}, {**job, "a.save": "d.npy"},
                      {**job, "type": "s", "a.save": "s.npy"}], ranks=4)

        def bits(operand, row, column, part=0):
            return split_mix(split_mix(split_mix(9, operand), column), 2 * row + part)

        z, d, s = (np.load(name + ".npy") for name in "zds")
        for i, j in itertools.product(range(5), range(4)):
            self.assertEqual(d[i, j], (bits(0, i, j) >> 11) / 2**52 - 1)
            self.assertEqual(s[i, j], (bits(0, i, j) >> 40) / 2**23 - 1)
            self.assertEqual(z[i, j].imag, (bits(1, i, j, 1) >> 11) / 2**52 - 1)
        np.testing.assert_array_equal(np.load("c.npy"), np.eye(5, 4))

    def test_a_wrong_reference_fails(self):
        a = random_matrix(20, 20)
        np.save("a.npy", a)
        product = a @ a
        product[7, 9] += 1e-6
        np.save("expected.npy", product)
        job = {"a.file": "a.npy", "b.file": "a.npy", "grid": [2, 2], "block": 4,
               "verify.file": "expected.npy"}
        record, = self.records(job, ranks=4, status=1)
        self.assert_one_error(self.last, "C[7, 9], owned by rank 2", f"{product[7, 9]:.17g}")
        self.assertEqual(record["status"], "failed")
        self.assertGreater(record["verify"]["error"], record["verify"]["tolerance"])
        self.records(job, "--set", "verify.tolerance=1e-5", ranks=4)

    def test_awkward_values_pass_verification(self):
        signs = np.repeat([1.0, -1.0], 20000)[:, None]
        cases = [(np.full((8, 300), 0.1), np.full((300, 8), 0.7)),
                 (RANDOM.uniform(1, 2, (8, 40000)), signs * RANDOM.uniform(1, 2, (40000, 8))),
                 (random_matrix(9, 9) * 1e-22, random_matrix(9, 9) * 1e-22),
                 (random_matrix(9, 9) * np.logspace(-15, 15, 9)[:, None], random_matrix(9, 9)),
                 (np.array([[np.nan, 1], [np.inf, 2], [3, 4]]), random_matrix(2, 5))]
        for number, (a, b) in enumerate(cases):
            np.save(f"a{number}.npy", a)
            np.save(f"b{number}.npy", b)
        self.records([{"type": dtype, "verify": verify, "a.file": f"a{number}.npy",
                       "b.file": f"b{number}.npy"} for number in range(len(cases))
                      for dtype in "sd" for verify in ("probe", "scalapack")], ranks=2, status=5)
        self.assertIn("cannot check 2 of 3 rows", self.last.stderr)

    def test_bad_files_are_refused(self):
        np.save("good.npy", random_matrix(6, 4))
        good = Path("good.npy").read_bytes()
        np.save("complex.npy", random_matrix(6, 4, "complex64"))
        np.save("cube.npy", np.ones((5, 1, 1)))
        np.save("text.npy", np.array([["a"]]))
        Path("cut.npy").write_bytes(good[:-8])
        Path("header.npy").write_bytes(good[:40])
        Path("huge.npy").write_bytes(good.replace(b"(6, 4), }" + b" " * 9, b"(600000, 400000),}"))
        Path("other.npy").write_text("1 2\n3 4\n")
        for name, words in [("missing", "No such file"), ("cut", "cut off"), ("header", "cut off"),
                            ("huge", "cut off"), ("other", "not a .npy"), ("text", "dtype"),
                            ("cube", "3-dimensional"), ("complex", "complex values")]:
            self.assert_refused({"operation": "transpose", "type": "d", "a.file": name + ".npy",
                                 "c.save": "out.npy"}, "job.json", name + ".npy", words, ranks=3)
        self.assert_refused({"m": 7, "n": 2, "a.file": "good.npy"}, '"m" is 7', "6 x 4")
        self.assert_refused({"a.file": "good.npy", "b.file": "good.npy"}, '"k" is 4 from')
        self.assert_refused({"size": 5, "verify.file": "good.npy"}, "6 x 4", "C is 5 x 5")
        self.assertFalse(Path("out.npy").exists())

    def test_a_failed_save_leaves_the_old_file(self):
        Path("c.npy").write_text("earlier")
        self.assert_refused({"operation": "transpose", "size": 1500, "c.save": "c.npy"}, "c.npy",
                            "cannot write", status=3, shell="ulimit -f 12000")
        self.assertEqual(Path("c.npy").read_text(), "earlier")
        self.assertEqual(sorted(os.listdir()), ["c.npy", "job.json"])
        self.assert_refused({"size": 5, "c.save": "nowhere/c.npy"}, "c.save", status=3)
        self.assert_refused({"size": 5, "c.save": "c.xls"}, "c.save", ".npy")


if __name__ == "__main__":
    unittest.main()
