"""Dense helpers, uneven rows and default layouts, against NumPy and SciPy."""

import itertools

import numpy
import scipy.sparse

import weft
from case import IS_LAST, TYPES, VIEWS, WORLD, Case


def laplacian(side):
    line = scipy.sparse.diags([-1.0, 2, -1], [-1, 0, 1], (side, side))
    return scipy.sparse.kronsum(line, line).tocsr()


class Helpers(Case):
    def close(self, found, expected, dtype="float64"):
        numpy.testing.assert_allclose(found, expected, rtol=1e-13,
                                      atol=2000 * numpy.finfo(dtype).eps)
        self.assertEqual(len(set(WORLD.allgather(numpy.asarray(found).tobytes()))), 1)

    def structured(self, order, dtype):
        """A view whose other triangle is NaN, and what it stands for."""
        x, triangle = self.array(order, order, dtype), self.pick(["lower", "upper"])
        strict = numpy.tril(x, -1) if triangle == "lower" else numpy.triu(x, 1)
        diagonal = numpy.diag(x.diagonal())
        stored = numpy.where(strict + diagonal == 0, numpy.nan, x).astype(dtype)
        a = self.scatter(stored, block=self.random.integers(1, 5, 2), grid=self.grid())
        view, whole = self.pick([
            (a.symmetric(triangle), strict + strict.T + diagonal),
            (a.hermitian(triangle), strict + strict.T.conj() + diagonal.real),
            (a.triangular(triangle), strict + diagonal),
            (a.triangular(triangle, unit=True), strict + numpy.eye(order, dtype=dtype))])
        ours, theirs = self.pick(VIEWS)
        return ours(view), theirs(whole)

    def test_numbers_of_views_and_structures(self):
        for dtype in TYPES * 8:
            m, n = self.random.integers(1, 20, 2)
            is_square = self.random.random() < 0.6
            (a, x), (b, y) = (self.structured(m, dtype) if is_square and self.random.random() < 0.8
                              else self.dense(m, m if is_square else n, dtype) for _ in "ab")
            self.close([a.norm(), a.largest()], [numpy.linalg.norm(x), abs(x).max()], dtype)
            self.close([a.trace(), a.vdot(b), a.vdot(a)],
                       [x.trace(), numpy.vdot(x, y), numpy.vdot(x, x)], dtype)
            self.close(a.diagonal(), x.diagonal(), dtype)
            i, j = self.random.integers(-m, m), self.random.integers(x.shape[1])
            self.assertEqual((a[i, j], a[j % m, j % m]), (x[i, j], x[j % m, j % m]))
        everywhere = self.context.zeros((3, 4), source=None)
        everywhere[...] = 2
        self.close([everywhere.norm(), everywhere.trace(), *everywhere.diagonal()],
                   [48 ** 0.5, 6, 2, 2, 2])
        self.assertEqual(self.context.zeros((0, 3)).norm(), 0)

    def test_extreme_values(self):
        for dtype, size in zip(TYPES * 2, [1e37, 1e306] * 2 + [1e-40, 1e-310] * 2):
            value = numpy.dtype(dtype).type(size)
            a = self.scatter(numpy.full((9, 4), value * (1j if "complex" in dtype else 1), dtype),
                             block=2)
            self.assertAlmostEqual(a.norm() / abs(complex(value)), 6, 9)
            self.assertEqual(a.largest(), abs(complex(value)))
            a[0, 0] = numpy.inf
            self.assertEqual((a.norm(), a.largest()), (numpy.inf, numpy.inf))
            a[8, 3] = numpy.nan
            self.assertTrue(numpy.isnan([a.norm(), a.largest()]).all())

    def test_changes(self):
        for dtype in TYPES * 2:
            m, n = self.random.integers(1, 20, 2)
            (a, x), (u, v, d) = self.dense(m, n, dtype), self.array(3, 20, dtype)
            a.scale_rows(u[:m])
            a.scale_columns(v[:n])
            a.add_to_diagonal(d[0])
            x = u[:m, None] * x * v[:n] + d[0] * numpy.eye(m, n, dtype=dtype)
            self.check(a, x)
            a.set_diagonal(d[:min(m, n)])
            x[numpy.diag_indices(min(m, n))] = d[:min(m, n)]
            self.check(a, x)
        x = self.array(5, 5, "complex128")
        a = self.scatter(x, block=2)
        a.triangular("upper").scale_rows(numpy.arange(5))
        self.check(a, numpy.tril(x, -1) + numpy.triu(x) * numpy.arange(5)[:, None])
        for words, function, argument in [
                ("stay symmetric", a.symmetric().scale_rows, numpy.ones(5)),
                ("stay real", a.hermitian().add_to_diagonal, 1j),
                ("not stored", a.triangular(unit=True).set_diagonal, numpy.ones(5)),
                ("shape", a.scale_columns, numpy.ones(5 + IS_LAST))]:
            self.refuses_and_keeps(a, ValueError, words, function, argument)
        self.refuses(IndexError, "outside", lambda: a[5, 0])

    def test_long_columns_on_threads(self):
        self.context.set(threads=2)
        for shape in (400_000, 1), (700, 700):
            x, factors = self.array(*shape), self.array(shape[0], 1)
            a = self.scatter(x)
            a.scale_rows(factors[:, 0])
            x *= factors
            numpy.testing.assert_allclose([a.norm() ** 2, a.vdot(a), a.largest()],
                                          [(x * x).sum()] * 2 + [abs(x).max()], 1e-12)

    def test_constructors(self):
        self.check(self.context.eye((3, 5), "complex64"), numpy.eye(3, 5, dtype="complex64"))
        a, b = (self.context.random((40, 30), complex, seed=7, block=block, grid=self.grid())
                for block in (3, 16))
        x = a.gather(None)
        numpy.testing.assert_array_equal(x, b.gather(None))
        self.assertTrue(abs(x.mean()) < 0.1 and 0.3 < x.real.var() < 0.37
                        and abs(x.imag).max() < 1)
        self.assertNotIn(self.context.random(1, complex, seed=8)[0, 0], x)
        zeros = weft.zeros_like(a)
        self.assertEqual((zeros.norm(), zeros.block, zeros.dtype), (0, a.block, a.dtype))

    def test_products_with_arrays(self):
        for a, x in self.dense(7, 9, "complex64"), self.sparse([3, 4], [2, 2, 5]):
            right, left = self.array(9, 4), self.array(2, 7, "float32")
            self.check(a @ right, x @ right)
            numpy.testing.assert_allclose((left @ a).gather(None), left @ x, atol=1e-5)
            self.close(a @ right[:, 0], x @ right[:, 0])
            self.close(left[0] @ a, left[0] @ x, "float32")
            self.refuses(ValueError, "shapes", lambda: a @ left)
            if WORLD.size > 1:
                self.refuses(ValueError, "different arrays", lambda: a @ (right + IS_LAST))


class Rows(Case):
    def own(self, rows, multiple=1):
        """A slice for this rank, which may be empty."""
        cuts = [0, *numpy.sort(self.random.integers(0, rows // multiple + 1, WORLD.size - 1)),
                rows // multiple]
        return slice(multiple * cuts[WORLD.rank], multiple * cuts[WORLD.rank + 1])

    def test_dense(self):
        for dtype, order in itertools.product(TYPES, "CF"):
            x = numpy.array(self.array(*self.random.integers(1, 50, 2), dtype), order=order)
            a = self.context.from_rows(x[self.own(len(x))], grid=self.grid(),
                                       block=self.pick([None, 1, (3, 5)]))
            numpy.testing.assert_array_equal(a.gather(None), x)
            for ours, theirs in VIEWS:
                wanted = theirs(x)[self.own(len(theirs(x)))]
                numpy.testing.assert_array_equal(ours(a).to_rows(len(wanted)), wanted)
        self.assertEqual(WORLD.allreduce(len(a.to_rows())), len(x))

    def test_sparse(self):
        for dtype, form in itertools.product(TYPES, ["csr", "csc", "coo", "bsr"]):
            x = self.array(36, 30, dtype) * (self.random.random((36, 30)) < 0.1)
            own = scipy.sparse.csr_matrix(x[self.own(36, 3)])
            own = own.tobsr((3, 5)) if form == "bsr" and own.shape[0] else own.asformat(form)
            a = self.context.from_rows(own, grid=self.grid(),
                                       block_sizes=self.pick([None, 1, 7, [1, 0, 5]]))
            self.check(a.to_dense(), x)
            for ours, theirs in VIEWS:
                wanted = theirs(x)[self.own(len(theirs(x)))]
                rows = ours(a).to_rows(len(wanted))
                numpy.testing.assert_array_equal(rows.toarray(), wanted)
                self.assertEqual((rows.nnz, rows.has_canonical_format),
                                 (numpy.count_nonzero(wanted), True))
            self.assertEqual([a.T[j, i] for i, j in numpy.argwhere(x)[:3]], list(x[x != 0][:3]))

    def test_unsorted_and_repeated_entries(self):
        x = scipy.sparse.csr_matrix(([1.0, 2, 4, 8], [3, 0, 3, 1], [0, 3, 4]), (2, 4))
        self.check(self.scatter(x, block_sizes=2), numpy.array([[2.0, 0, 0, 5], [0, 8, 0, 0]]))
        x.indices[1] = 4
        self.refuses(ValueError, "index 4", self.scatter, x)

    def test_refusals(self):
        a = self.context.from_rows(numpy.ones((2, 3), "complex64" if IS_LAST else float))
        self.assertEqual(a.dtype, "complex64" if WORLD.size == 1 else "complex128")
        self.refuses(ValueError, "rows together", a.to_rows, 1)
        self.refuses(ValueError, "asks for -1", a.to_rows, -1 if IS_LAST else 2)
        if WORLD.size > 1:
            self.refuses(ValueError, "one length", self.context.from_rows,
                         numpy.ones((2, 3 + IS_LAST)))


class Defaults(Case):
    def test_every_rank_holds_its_share(self):
        tall = self.context.zeros((20000, 64))
        for a in tall, tall.T.copy(), tall @ numpy.eye(64):
            self.assertLess(abs(a.local.size * WORLD.size / (20000 * 64) - 1), 0.15)
        self.assertEqual(self.context.local_shape((20000, 64)), tall.local.shape)

    def test_blocks_suit_the_pattern_and_still_meet(self):
        blocks = scipy.sparse.kron(scipy.sparse.random(40, 40, 0.2, random_state=1),
                                   numpy.ones((10, 10))).tocsr()
        thin = scipy.sparse.random(400, 400, 0.005, 'csr', random_state=2)
        a, b = self.scatter(blocks), self.scatter(thin)
        self.assertEqual(a.block_sizes[0][0], 10)
        self.assertEqual(b.block_sizes[0][0], 1)
        chosen = self.scatter(thin, block_sizes=16)
        self.check(a @ b.T + b - chosen @ a, (blocks @ thin.T + thin - thin @ blocks).toarray())
        self.check(weft.matmul(chosen, chosen, out=weft.zeros_like(a)), (thin @ thin).toarray())
        self.assertAlmostEqual(a.vdot(b), blocks.multiply(thin).sum())
