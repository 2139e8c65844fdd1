"""The examples of all three languages give LAPACK's Q."""

import os
import re
import subprocess
import sys
import unittest

import h5py
import numpy

from command import ROOT, CommandTest


class CholeskyQR(CommandTest):
    def run_example(self, *command):
        a = numpy.random.default_rng(1).normal(size=(900, 70)) * numpy.logspace(0, -3, 70)
        a = a @ numpy.linalg.qr(a[:70])[0]
        with h5py.File("data.h5", "w") as file:
            file.create_dataset("a", data=a, compression="gzip")
        output = subprocess.run([ROOT / "scripts/launch", "3", *command, "data.h5"], check=True,
                                capture_output=True, text=True, timeout=120).stdout
        self.assertLess(float(re.search(r"= (\S+); rank 0 has 100 rows", output)[1]), 1e-13)
        q, r = numpy.linalg.qr(a)
        with h5py.File("data.h5") as file:
            numpy.testing.assert_array_equal(file["a"], a)
            numpy.testing.assert_allclose(file["q"], q * numpy.sign(r.diagonal()), atol=1e-11)

    def test_c(self):
        self.run_example(os.environ["IN_C"])

    @unittest.skipUnless(os.environ["IN_FORTRAN"], "needs the Fortran module")
    def test_fortran(self):
        self.run_example(os.environ["IN_FORTRAN"])

    def test_python(self):
        self.run_example(sys.executable, "-B", "-m", "mpi4py", ROOT / "examples/cholesky_qr.py")


if __name__ == "__main__":
    unittest.main()
