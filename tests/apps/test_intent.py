"""A job gives the answer that its author meant, or is refused with the key that settles it."""

import unittest
from pathlib import Path

import numpy as np
import scipy.linalg

from command import ALONE, CommandTest

A = np.array([[2., 7], [5, 3]])
B = np.array([[4., 9], [6, 8]])
DEFINITE = np.array([[4., 1], [1, 3]])
FILES = {"a.file": "a.npy", "b.file": "b.npy", "c.save": "c.npy"}
OF_A = {"a.file": "a.npy", "c.save": "c.npy"}
SPARSE = {"storage": "block-sparse", "block_sizes": [1]}


class IntentTest(CommandTest):
    def setUp(self):
        super().setUp()
        np.save("a.npy", A)
        np.save("b.npy", B)

    def refused(self, job, *words, a=None, status=2, ranks=ALONE):
        if a is not None:
            np.save("a.npy", a)
        Path("c.npy").unlink(missing_ok=True)
        self.assert_refused(job, *words, status=status, ranks=ranks)
        self.assertFalse(Path("c.npy").exists(), job)

    def gives(self, job, expected, a=None, status=0):
        if a is not None:
            np.save("a.npy", a)
        self.weft(self.write_job(job), ranks=2, status=status)
        np.testing.assert_allclose(np.load("c.npy"), expected, rtol=1e-13, err_msg=str(job))

    def test_no_triangle_is_dropped_unasked(self):
        solve = {"operation": "solve", **FILES}
        self.refused(solve, "not triangular", '"a.triangle"', ranks=2)
        self.gives({**solve, "a.triangle": "upper"}, np.linalg.solve(np.triu(A), B))
        self.gives({**solve, "a.structure": "triangular"}, np.linalg.solve(np.tril(A), B))
        self.gives(solve, np.linalg.solve(np.tril(A), B), a=np.tril(A))
        self.refused(solve, "not triangular", a=[[2, np.nan], [5, 3]])
        for keys in solve, {**FILES, "a.structure": "symmetric"}:
            self.refused(keys, '"a.triangle" to upper', a=np.triu(A))
        self.refused({**FILES, "a.triangle": "lower"}, '"a.structure"')
        self.refused({"operation": "solve", "size": 2, "a.fill": "ones"}, "not triangular")

    def test_the_cholesky_family_takes_what_it_says(self):
        cholesky = {"operation": "cholesky", **OF_A}
        scaled = scipy.linalg.block_diag(1e20, [[4, 9], [1, 3]])
        for matrix in [[4., 9], [1, 3]], scaled, DEFINITE + 1j * np.eye(2):
            self.refused(cholesky, "not symmetric or Hermitian", '"a.triangle"', a=matrix, ranks=2)
        self.refused(cholesky, '"a.triangle" to upper', a=np.triu(DEFINITE))
        self.gives(cholesky, np.linalg.cholesky(DEFINITE), a=np.tril(DEFINITE))
        for keys in {}, {"a.triangle": "lower"}:
            self.refused({**cholesky, "operation": "invert", **keys}, '"a.structure"')
        self.gives({**cholesky, "a.triangle": "upper"}, scipy.linalg.cholesky(DEFINITE), a=DEFINITE)
        solve = {"operation": "cholesky-solve", **FILES}
        for job in (solve, {**OF_A, "operation": "cholesky-invert"},
                    {**OF_A, "operation": "square-triangle"},
                    {**FILES, "operation": "standard-form"}):
            self.refused(job, "Cholesky factor, not the matrix")
        self.refused(solve, '"a.triangle" to upper', a=scipy.linalg.cholesky(DEFINITE))
        self.gives({**solve, "a.triangle": "upper"}, np.linalg.solve(DEFINITE, B))

    def test_a_zero_is_not_divided_by(self):
        for operation in "solve", "cholesky-solve":
            self.refused({"operation": operation, **FILES}, "singular", "element 1",
                         a=[[2., 0], [5, 0]], ranks=2)

    def test_no_random_value_is_saved_unasked(self):
        self.refused({**OF_A, "n": 2}, '"b.file"', '"b.fill"')
        self.refused({**FILES, "beta": 1}, '"c.file"', '"c.fill"')
        self.refused({**FILES, **SPARSE, "beta": 1}, '"c.fill"')
        self.refused({"operation": "redistribute", "size": 2, "a.fill": "identity", "beta": 1,
                      "c.save": "c.npy"}, '"c.file"')
        self.weft(self.write_job([{**OF_A, "n": 2, "b.fill": "random"}, {"a.file": "a.npy", "n": 2},
                                  {"size": 2, "beta": 1, "c.save": "d.npy"}]), ranks=ALONE)

    def test_no_values_of_c_are_dropped_unasked(self):
        for job in ({**FILES, "c.file": "b.npy"}, {**FILES, "c.file": "b.npy", "c.save": "./b.npy"},
                    {**FILES, "c.fill": "identity"}):
            self.refused(job, '"beta"')
        self.refused({"operation": "cholesky", **OF_A, "c.file": "b.npy"}, '"c.file"', '"a.file"')
        np.testing.assert_array_equal(np.load("b.npy"), B)
        self.gives({**FILES, "c.file": "b.npy", "beta": 0}, A @ B)
        self.gives({**FILES, "c.file": "b.npy", "c.triangle": "lower"},
                   np.tril(A @ B) + np.triu(B, 1))

    def test_no_key_that_would_change_the_result_is_ignored(self):
        for operation, key, value in (
                ("redistribute", "trans_a", "T"), ("invert", "alpha", 2), ("solve", "beta", 1),
                ("transpose", "b.file", "b.npy"), ("transpose", "b.save", "d.npy"),
                ("cholesky", "c.triangle", "upper"), ("multiply", "side", "right"),
                ("solve", "trans_b", "T"), ("multiply", "filter_eps", 0.1),
                ("multiply", "a.occupancy", 0.5), ("rank-2k", "a.structure", "symmetric"),
                ("cholesky", "eigenproblem", 2)):
            self.refused({"operation": operation, "size": 2, key: value}, f'"{key}" does not apply')
        self.refused({**FILES, "b.same_as": "a"}, '"b.file"', '"b.same_as"')
        self.refused({**FILES, **SPARSE, "a.offset": [1, 0]}, '"a.offset"', '"storage"')
        self.refused({**FILES, **SPARSE, "a.occupancy": 0.5}, '"a.occupancy"')
        self.refused({**FILES, **SPARSE, "retain_sparsity": True}, '"c.file"')
        self.gives({"operation": "redistribute", **OF_A, "trans_a": "N", "k": 7}, A)
        self.weft(self.write_job({"size": 8, "a.occupancy": 0.5,
                                  "sweep": {"storage": ["dense", "block-sparse"]}}), ranks=ALONE)

    def test_a_saved_rank_2k_is_whole(self):
        a, b = A + 1j * B.T, B - 2j * A
        np.save("b.npy", b)
        job = {"operation": "rank-2k", **FILES, "trans_b": "C", "alpha": [1, 2]}
        whole = (1 + 2j) * a @ b.conj().T + (1 - 2j) * b @ a.conj().T
        self.gives(job, whole, a=a)
        self.gives({**job, "c.file": "a.npy", "beta": 3, "verify": "scalapack"}, whole + 3 * a)
        self.gives({**job, "c.triangle": "lower"}, np.tril(whole))

    def test_finite_inputs_give_a_finite_result_or_fail(self):
        for keys in {}, SPARSE, {"verify": "none"}, {"verify": "scalapack"}:
            self.refused({**OF_A, "b.file": "a.npy", **keys}, "overflowed float64",
                         a=[[1e200]], status=1, ranks=2)
        self.refused({"operation": "solve", **FILES}, "overflowed", a=np.diag([1, 1e-310]),
                     status=1)

    def test_a_check_that_could_tell_nothing_ends_with_status_5(self):
        np.save("b.npy", [[4, np.nan], [6, 8]])
        self.gives(FILES, A @ np.load("b.npy"), status=5)
        gaps = np.array([[np.nan, 1], [2, -np.inf]])
        self.gives({"operation": "transpose", **OF_A, "alpha": 3}, 3 * gaps.T, a=gaps)
        np.save("a.npy", scipy.linalg.pascal(20))  # ill-conditioned, but its factor is exact
        job = self.write_job([{"operation": "invert", **OF_A}, {"size": 3}])
        for _ in range(2):
            self.weft(job, "--report", "r.csv", "--resume", ranks=2, status=5)
        self.weft(job, "--set", "verify=none", ranks=ALONE)

    def test_a_vast_matrix_without_elements_takes_no_time(self):
        vast = 2**40
        shapes = [{"m": 0, "n": vast}, {"m": vast, "n": 0}]
        jobs = [{"operation": operation, **shape, "beta": 1, "verify": verify}
                for operation in ("transpose", "redistribute") for shape in shapes
                for verify in ("probe", "none")]
        jobs += [{**shape, "k": 0, "c.triangle": triangle}
                 for shape in shapes for triangle in ("both", "lower")]
        jobs += [{"m": 0, "n": 0, "k": vast, "c.save": "c.npy", "a.save": "vast.npy"},
                 {"a.file": "vast.npy", "b.same_as": "a", "trans_b": "T", "verify.file": "c.npy"},
                 {"operation": "solve", "m": 0, "n": vast}]
        self.weft(self.write_job(jobs), ranks=2)


if __name__ == "__main__":
    unittest.main()
