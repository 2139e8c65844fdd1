"""Jobs of the Cholesky family, against NumPy."""

import unittest

import numpy as np
from command import CommandTest

ORDER = 300


class SolverTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.draw = np.random.default_rng(1)

    def matrix(self, columns=ORDER):
        return self.draw.normal(size=(ORDER, columns, 2)) @ [1, 1j]

    def definite(self, condition):
        basis = np.linalg.qr(self.matrix())[0]
        a = basis * np.geomspace(1, 1 / condition, ORDER) @ basis.conj().T
        return (a + a.conj().T) / 2

    def cases(self, definite, triangle):
        """Each operation's keys, inputs and result."""
        inverse, lower = np.linalg.inv(definite), np.linalg.cholesky(definite)
        back, other, sides = np.linalg.inv(lower), self.definite(10), self.matrix(30)
        stored = (lambda x: x) if triangle == "lower" else (lambda x: x.conj().T)
        factor = stored(lower)
        return [({"operation": "cholesky"}, definite, None, factor),
                ({"operation": "invert"}, definite, None, inverse),
                ({"operation": "invert", "a.structure": "triangular"}, factor, None, stored(back)),
                ({"operation": "cholesky-solve"}, factor, sides, inverse @ sides),
                ({"operation": "cholesky-invert"}, factor, None, inverse),
                ({"operation": "square-triangle"}, factor, None, lower.conj().T @ lower),
                ({"operation": "standard-form"}, other, factor, back @ other @ back.conj().T),
                ({"operation": "standard-form", "eigenproblem": 2}, other, factor,
                 lower.conj().T @ other @ lower)]

    def jobs(self, cases, triangle, **keys):
        jobs = []
        for number, (own, a, b, _) in enumerate(cases):
            jobs.append({**own, **keys, "a.triangle": triangle, "c.save": f"c{number}.npy"})
            for operand, matrix in ("a", a), ("b", b):
                if matrix is not None:
                    jobs[-1][f"{operand}.file"] = f"{operand}{number}.npy"
                    np.save(f"{operand}{number}.npy", matrix)
        return jobs

    def test_results(self):
        for triangle, ranks in ("lower", 4), ("upper", 3):
            cases = self.cases(self.definite(100), triangle)
            jobs = self.jobs(cases, triangle, block=9, verify="scalapack")
            records = self.records(jobs, "--against", "limit", "--against", "scalapack",
                                   ranks=ranks)
            self.assertNotIn("another C", self.last.stderr)
            for job, (*_, expected), record in zip(jobs, cases, records, strict=True):
                np.testing.assert_allclose(np.load(job["c.save"]), expected, atol=1e-10,
                                           err_msg=str(job))
                self.assertLess(record["verify"]["resolution"], 1e-9)
            self.assertAlmostEqual(records[0]["flops"] / (4 * ORDER**3 / 3), 1, delta=0.05)

    def test_hard_inputs_raise_no_false_alarm(self):
        scales = np.geomspace(1e-4, 1e4, ORDER)
        for definite in self.definite(1e10), scales[:, None] * self.definite(100) * scales:
            for triangle in "lower", "upper":
                self.records(self.jobs(self.cases(definite, triangle), triangle), ranks=2,
                             status=(0, 5))

    def test_one_wrong_element_is_caught(self):
        cases = self.cases(self.definite(100), "lower")
        jobs = self.jobs(cases, "lower")
        for factor, status in (1, 0), (1 + 1e-7, 1):
            for number, (*_, expected) in enumerate(cases):
                wrong = expected.copy()
                wrong[100, 20] *= factor
                np.save(f"expected{number}.npy", wrong)
                jobs[number]["verify"] = {"file": f"expected{number}.npy"}
            records = self.records(jobs, ranks=2, status=status)
            self.assertEqual({record["status"] for record in records},
                             {"failed" if status else "ok"})

    def test_the_generated_matrix_is_hermitian_and_definite(self):
        self.records({"operation": "invert", "size": 50, "type": "z", "a.save": "a.npy"}, ranks=2)
        a = np.load("a.npy")
        self.assertTrue((a == a.conj().T).all() and np.linalg.eigvalsh(a).min() > 1)

    def test_refusals(self):
        indefinite = self.definite(10)
        indefinite[190, 190] = -1
        np.save("indefinite.npy", indefinite)
        np.save("general.npy", self.matrix())
        np.save("singular.npy", np.diag([1.0, 2, 0, 0]))
        for ranks in 1, 4:
            self.assert_refused({"operation": "cholesky", "a.file": "indefinite.npy"},
                                "not positive definite", "order 191", ranks=ranks)
        self.assert_refused({"operation": "invert", "a.file": "general.npy"}, "not symmetric")
        self.assert_refused({"operation": "invert", "a.file": "singular.npy",
                             "a.structure": "triangular"}, "singular", "element 2")
        self.assert_refused({"operation": "cholesky", "m": 4, "n": 5}, "square")
        self.assert_refused({"operation": "cholesky", "size": 4, "type": "z",
                             "a.structure": "symmetric"}, "hermitian")
        self.assert_refused({"operation": "cholesky", "size": 40, "block": [4, 5],
                             "verify": "scalapack"}, "square blocks")


if __name__ == "__main__":
    unittest.main()
