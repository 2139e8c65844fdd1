"""What the Python package's tests on several ranks share. All draw the same random numbers."""

import unittest

import numpy
import scipy.sparse
from mpi4py import MPI

import weft

WORLD = MPI.COMM_WORLD
IS_LAST = WORLD.rank == WORLD.size - 1
TYPES = "float32", "float64", "complex64", "complex128"
VIEWS = [(lambda x: x,) * 2, (lambda x: x.T,) * 2, (lambda x: x.conj(),) * 2,
         (lambda x: x.H, lambda x: x.conj().T)]


class Case(unittest.TestCase):
    def setUp(self):
        self.random = numpy.random.default_rng(WORLD.size)
        self.context = weft.Context(WORLD)

    def tearDown(self):
        self.context.close()

    def pick(self, options):
        return options[self.random.integers(len(options))]

    def array(self, rows, columns, dtype="float64"):
        parts = self.random.uniform(-1, 1, (2, rows, columns))
        return (parts[0] + 1j * parts[1] if "complex" in dtype else parts[0]).astype(dtype)

    def grid(self):
        rows = self.random.integers(1, WORLD.size + 1)
        return self.pick([None, (rows, WORLD.size // rows), self.context.grid_of(
            self.random.permutation(WORLD.size)[:rows * (WORLD.size // rows)].reshape(rows, -1))])

    def scatter(self, array, **options):
        root = int(self.random.integers(WORLD.size))
        return self.context.scatter(array if WORLD.rank == root else None, root=root, **options)

    def dense(self, rows, columns, dtype="float64"):
        """A view of a part of a matrix in some layout, and NumPy's equal."""
        ours, theirs = self.pick(VIEWS)
        shape = theirs(numpy.empty((rows + 3, columns + 2))).shape
        array = numpy.array(self.array(*shape, dtype), order=self.pick("CF"))
        matrix = self.scatter(array, block=self.random.integers(1, 9, 2), grid=self.grid())
        return ours(matrix)[2:-1, 2:], theirs(array)[2:-1, 2:]

    def sparse(self, rows, columns, dtype="float64"):
        """Likewise, from the sizes of the blocks."""
        ours, theirs = self.pick(VIEWS)
        if theirs(numpy.empty((1, 2))).shape != (1, 2):
            rows, columns = columns, rows
        exists = self.random.random((len(rows), len(columns))) < 0.4
        array = self.array(sum(rows), sum(columns), dtype)
        array *= exists.repeat(rows, 0).repeat(columns, 1)
        source = self.pick([scipy.sparse.csr_matrix, scipy.sparse.coo_array, numpy.array])(array)
        matrix = self.scatter(source, block_sizes=rows, column_block_sizes=columns,
                              grid=self.grid())
        return ours(matrix), theirs(array)

    def check(self, matrix, expected, dtype=None):
        whole = matrix.gather(None)
        self.assertEqual((matrix.shape, whole.dtype), (expected.shape, dtype or expected.dtype))
        numpy.testing.assert_allclose(whole.toarray() if matrix.is_sparse else whole, expected,
                                      rtol=0, atol=500 * numpy.finfo(whole.dtype).eps)

    def refuses(self, kind, words, function, *arguments, **options):
        with self.assertRaisesRegex(kind, words) as caught:
            function(*arguments, **options)
        self.assertEqual(len(set(WORLD.allgather(repr(caught.exception)))), 1)
        return caught.exception

    def refuses_and_keeps(self, out, kind, words, function, *arguments, **options):
        stored = out if out.is_sparse else out.general()
        before = stored.to_dense().gather(None) if out.is_sparse else stored.gather(None)
        error = self.refuses(kind, words, function, *arguments, **options)
        self.check(stored, before)
        return error
