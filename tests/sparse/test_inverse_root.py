"""The example's inverse square root against SciPy's. usage: test_inverse_root.py PROGRAM"""

import subprocess
import sys
import unittest

import numpy
import scipy.io
import scipy.linalg
import scipy.sparse
from command import ROOT, CommandTest

PROGRAM = sys.argv.pop(1)


def overlap(order, dtype):
    """Hermitian and banded, with eigenvalues from about 0.1 to 2."""
    generator = numpy.random.default_rng(order)
    values = generator.uniform(-1, 1, (order, order, 2)) @ [1, 1j if dtype == complex else 0]
    distance = abs(numpy.subtract.outer(range(order), range(order)))
    band = numpy.triu(values * numpy.exp(-distance / 4) * (distance < 30), 1)
    band += band.conj().T
    return numpy.eye(order) + 0.9 * band / numpy.linalg.norm(band, 2)


class InverseRoot(CommandTest):
    def run_example(self, matrix, ranks):
        scipy.io.mmwrite("overlap.mtx", scipy.sparse.coo_matrix(matrix), precision=17)
        command = [ROOT / "scripts/launch", str(ranks), PROGRAM, "overlap.mtx", "root.npy"]
        return subprocess.run([*command, "13", "5", "5"], capture_output=True, text=True,
                              timeout=120)

    def test_it_agrees_with_scipy(self):
        for ranks, order, dtype in (1, 100, float), (3, 460, float), (4, 300, complex):
            with self.subTest(ranks=ranks):
                matrix = overlap(order, dtype)
                result = self.run_example(matrix, ranks)
                self.assertEqual(result.returncode, 0, result.stderr)
                expected = scipy.linalg.inv(scipy.linalg.sqrtm(matrix))
                numpy.testing.assert_allclose(numpy.load("root.npy"), expected, rtol=0, atol=1e-9)

    def test_an_indefinite_matrix_is_reported(self):
        result = self.run_example(overlap(50, float) - numpy.eye(50), 2)
        self.assertEqual(result.returncode, 1)
        self.assertIn("no convergence", result.stderr)


if __name__ == "__main__":
    unittest.main()
