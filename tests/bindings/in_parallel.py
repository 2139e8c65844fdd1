"""The Python package against NumPy and SciPy, on every rank."""

import contextlib
import gc
import itertools
import resource
import sys
import threading
import traceback
import unittest
import weakref
from pathlib import Path

import numpy
import scipy.linalg
import scipy.sparse

import weft
from case import IS_LAST, TYPES, WORLD, Case
from helpers import Defaults, Helpers, Rows  # noqa: F401
from operators import Operators, Solvers  # noqa: F401


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


class NeedsTwo(LookupError):
    """It can be pickled, but not unpickled."""

    def __init__(self, text, number):
        super().__init__(text)


class Algebra(Case):
    def test_random_products(self):
        for _ in range(30):
            m, n, k = self.random.integers(0, 30, 3)
            (a, x), (b, y) = self.dense(m, k, self.pick(TYPES)), self.dense(k, n, self.pick(TYPES))
            self.check(a @ b, x @ y)
            c, z = self.dense(m, n, (x @ y).dtype.name)
            alpha = 0.5 + 2j if z.dtype.kind == "c" else 0.5
            self.assertIs(weft.matmul(a, b, out=c, alpha=alpha, beta=-alpha), c)
            self.check(c, alpha * (x @ y - z))

    def test_random_sparse_products(self):
        for _ in range(12):
            m, n, k = ([1, *self.random.integers(0, 6, self.random.integers(6))] for _ in "mnk")
            dtype = self.pick(TYPES)
            (a, x), (b, y) = self.sparse(m, k, dtype), self.sparse(k, n, self.pick(TYPES))
            self.check(a @ b, x @ y)
            c, z = self.sparse(m, n, (x @ y).dtype.name)
            self.check(weft.matmul(a, b, out=c, alpha=2, beta=-1), 2 * x @ y - z)
            (right, r), (left, w) = self.dense(sum(k), 3, dtype), self.dense(2, sum(m), dtype)
            self.check(a @ right, x @ r)
            self.check(left @ a, w @ x)

    def test_sums_and_scalars(self):
        makers = (lambda t: self.dense(7, 7, t)), (lambda t: self.sparse([3, 4], [3, 4], t))
        for first, second, dtype in itertools.product(makers, makers, TYPES[1:3]):
            (a, x), (b, y) = first(dtype), second(dtype)
            self.check(numpy.float32(2) * a - b / 4 + -a.T * 1j, 2 * x - y / 4 - x.T * 1j)
            self.assertEqual((a + b).is_sparse, a.is_sparse and b.is_sparse)
            a += b
            a -= a.T
            a *= 3
            a /= 2
            x = 1.5 * (x + y - (x + y).T)
            self.check(a, x)
            self.check(weft.add(a.T, a, out=a, beta=2), x.T + 2 * x)
            self.check(weft.add(b, a.T, out=a, alpha=0), x + 2 * x.T)
            b @= b
            self.check(b, y @ y)
            self.check(b.astype("complex64"), y @ y, "complex64")

    def test_parts(self):
        a, x = self.dense(9, 8, "complex128")
        x = x.copy()
        for each in a, x:
            each[1:5, 2:6] = each[2:6, 3:7]
            each[-2:] += each[:2, ...]
            each[:, 7:99] = 2j
        self.check(a, x)
        self.check(a[5:2], x[5:2])
        weft.matmul(a[:4, :4], a[:4, 4:], out=a[4:8, :4])
        x[4:8, :4] = x[:4, :4] @ x[:4, 4:]
        self.check(a, x)


class Data(Case):
    def test_arrays_of_any_kind(self):
        x = numpy.arange(48).reshape(6, 8)
        for array in x, x.tolist(), x > 9, x.astype(">f8"), (x + 0.5)[::-2, ::3], (x + 0.5)[1:, 2:]:
            self.check(self.scatter(array, block=2), numpy.array(array, float))
        self.check(self.scatter(x[0]), x[:1].T * 1.0)
        self.assertEqual(self.scatter(x).gather() is None, WORLD.rank > 0)
        twice = scipy.sparse.coo_matrix(([1, 2, 4], ([0, 0, 4], [1, 1, 2])), (5, 3))
        self.check(self.scatter(twice, block_sizes=2), twice.toarray() * 1.0)
        self.assertEqual(list(self.scatter(x, block_sizes=[1, 2, 2]).block_sizes[1]),
                         [1, 2, 2, 1, 2])

    def test_the_callers_arrays_stay_as_they_are(self):
        lists = [numpy.array(each) for each in ([1, 2, 4], [1, 1, 0], [0, 2, 3])]
        for kind, is_writable in itertools.product(("csr", "csc"), (True, False)):
            source = getattr(scipy.sparse, kind + "_matrix")(tuple(lists), copy=True)
            arrays = source.data, source.indices, source.indptr
            for array in arrays:
                array.flags.writeable = is_writable
            self.check(self.scatter(source), source.toarray() * 1.0)
            numpy.testing.assert_equal([source.data, source.indices, source.indptr], lists)
        masked = numpy.ma.masked_equal(numpy.eye(2), 0)
        self.check(self.scatter(numpy.ma.array(numpy.eye(2))), numpy.eye(2))
        a, s = self.context.zeros(2), self.context.sparse([2])
        for use in (lambda: self.scatter(masked), lambda: self.scatter(list(masked)),
                    lambda: self.context.wrap(masked.T, 2, source=None),
                    lambda: s.put_block(0, 0, masked), lambda: s.borrow(0, 0, masked.T),
                    lambda: s.set_diagonal(masked[0]), lambda: weft.blas_gemm(masked, masked),
                    lambda: a.__setitem__(..., numpy.ma.masked)):
            self.refuses(TypeError, "masked", use)

    def test_global_indices_are_those_of_the_c_library(self):
        for _ in range(30):
            grid = self.context._as_grid(self.grid())
            source = self.pick([None, [self.random.integers(parts) for parts in grid.shape]])
            shape, block, first, corner = self.random.integers([0, 1, 0, 0], [40, 9, 12, 9],
                                                               (2, 4)).T
            a = self.context.zeros(shape, block=self.pick([block, block, 2 ** 62]), grid=grid,
                                   first_block=first, source=source)[corner[0]:, corner[1]:]
            for ours, count, find in zip((a.global_rows, a.global_columns), a.local.shape, (
                    weft.lib.weft_matrix_global_row, weft.lib.weft_matrix_global_column)):
                self.assertEqual(list(ours), [find(a._handle(), i) for i in range(count)])

    def test_local_parts(self):
        x = self.array(600, 11)
        a = self.scatter(x, block=(7, 2), grid=self.grid())[3:, 1:].T
        numpy.testing.assert_equal(a.local, x[3:, 1:].T[numpy.ix_(a.global_rows, a.global_columns)])
        a.local *= 2
        self.check(a, 2 * x[3:, 1:].T)
        own = numpy.zeros(self.context.local_shape((5, 9), block=2, grid=(1, WORLD.size)),
                          order="F")
        wrapped = self.context.wrap(own, (5, 9), block=2, grid=(1, WORLD.size))
        wrapped[...] = a[:5, :9]
        numpy.testing.assert_equal(own, 2 * x[3:, 1:].T[:5, wrapped.global_columns])
        grid = self.context.grid_from_positions(0, WORLD.rank)
        self.check(self.context.wrap_descriptor(own, [1, 0, 5, 9, 2, 2, 0, 0, 5], grid),
                   2 * x[3:, 1:].T[:5, :9])

    def test_files(self):
        a, x = self.dense(6, 9, "complex64")
        s, y = self.sparse([2, 3], [3, 1, 2])
        for name in "a.npy", "a.mtx", "a.bin":
            a.save(Path(name))
            self.check(self.context.load(name, "complex64", shape=(6, 9), block=2), x)
        numpy.testing.assert_equal(numpy.load("a.npy"), x)
        self.check(self.context.load("a.npy"), x)
        s.save("s.mtx")
        self.check(self.context.load("s.mtx", block_sizes=2), y)
        self.refuses(OSError, "absent.npy", self.context.load, "absent.npy")
        self.refuses(ValueError, "give shape", self.context.load, "a.bin")
        self.refuses(weft.WriteError, "absent", a.save, "absent/a.npy")

    def test_blocks_and_figures(self):
        view, x = self.sparse([3, 1, 4, 2], [3, 1, 4, 2], "complex128")
        a = view.copy()
        numpy.testing.assert_allclose(
            [view.norm(), view.trace(), view.largest(), view.gershgorin(), view.vdot(a.T)],
            [numpy.linalg.norm(x), x.trace(), abs(x).max(), abs(x).sum(1).max(),
             numpy.vdot(x, x.T)])
        numpy.testing.assert_equal(view.diagonal(), x.diagonal())
        factors = self.array(1, 10)[0]
        a.set_diagonal(factors)
        a.add_to_diagonal(1j)
        a.scale_rows(factors)
        a.scale_columns(range(10))
        x = factors[:, None] * (x + numpy.diag(factors + 1j - x.diagonal())) * range(10)
        self.check(a.to_dense(), x)
        edges = [0, 3, 4, 8, 10]
        for row, column, values in a.blocks():
            numpy.testing.assert_allclose(values, x[slice(*edges[row:row + 2]),
                                                    slice(*edges[column:column + 2])])
        a.clear()
        if a.owner(2, 0) == WORLD.rank:
            a.reserve([2], [0])
        self.assertEqual(WORLD.allreduce(a.local_blocks), 1)

    def test_filter_and_lent_blocks(self):
        x = scipy.linalg.block_diag(*(scale * self.array(2, 2) for scale in (1, 1e-4, 1e-9)))
        a = self.scatter(scipy.sparse.csr_matrix(x), block_sizes=[2], filter_eps=1e-6)
        self.assertEqual(WORLD.allreduce(a.local_blocks), 2)
        c, lent = self.context.sparse([2, 2, 2]), {}

        def lend(rows, columns):
            for place in zip(rows, columns):
                lent[place] = numpy.empty((2, 2), order="F")
                c.borrow(*place, lent[place])

        weft.matmul(a, a, out=c, filter_eps=1e-6, provider=lend)
        self.assertEqual(list(lent), [(0, 0)] * (c.owner(0, 0) == WORLD.rank))
        for values in lent.values():
            numpy.testing.assert_allclose(values, x[:2, :2] @ x[:2, :2])
        self.assertEqual(WORLD.allreduce(sum(row["products"] for row in self.context.shapes())), 1)
        weft.matmul(a, a, c, retain_sparsity=True)
        self.assertEqual(WORLD.allreduce(c.local_blocks), 1)

    def test_counters_options_and_plans(self):
        options = {"algorithm": "stationary-c", "memory_limit": "32MiB"}
        self.context.set(**options)
        self.assertEqual([self.context.options[name] for name in options],
                         ["stationary-c", 2 ** 25])
        a, events = self.context.zeros(30, block=4), []
        self.context.observe(events.append)
        a @ a
        counters = self.context.counters()
        self.assertEqual(counters["flops"], 60 * a.local.size)
        self.assertEqual(sum(event["flops"] for event in events if event["kind"] == "gemm"),
                         counters["flops"])
        plan = weft.Plan(WORLD.size, WORLD.bcast(self.context.node()["ranks"]), **options)
        for name in "abc":
            plan.operand(name, 30, block=4)
        plan.multiply()
        for key in "flops", "bytes_sent", "algorithm":
            self.assertEqual(plan.counters(WORLD.rank)[key], counters[key])
        self.assertEqual(plan.split, (*a.grid.shape, 1))
        self.context.reset_counters()
        self.assertEqual(self.context.counters()["flops"], 0)
        x, y = self.array(4, 5), self.array(5, 3)
        numpy.testing.assert_allclose(weft.blas_gemm(x, y, 2), 2 * x @ y)


class Failures(Case):
    def test_shapes_that_do_not_fit(self):
        (a, _), (s, _) = self.dense(3, 4), self.sparse([1, 2], [4])
        for left, right in itertools.product((a, s), repeat=2):
            self.refuses(ValueError, r"\(3, 4\) and \(3, 4\)", lambda: left @ right)
            self.refuses(ValueError, r"\(3, 4\) and \(4, 3\)", lambda: left + right.T)
        self.refuses(ValueError, r"out has \(3, 4\)", weft.matmul, a, a.T, out=a)
        self.refuses(ValueError, "block", lambda: s @ self.context.sparse([2, 2]))
        self.refuses(ValueError, "do not fit a side of 9", self.scatter, numpy.eye(9),
                     block_sizes=[3, 4])
        self.refuses(ValueError, "grid needs", self.context.zeros, 4, grid=(7, 7))
        self.refuses(ValueError, "64 bits", self.context.zeros, 2 ** 64 + 1)
        self.refuses(ValueError, "step", lambda: a[::2])
        self.refuses(TypeError, "slices", lambda: a[1, :])
        self.refuses(TypeError, "", lambda: numpy.ones((3, 4)) + a)
        self.refuses(TypeError, "complex128, but out is float64", weft.copy, a, a, alpha=1j)
        self.refuses(ValueError, r"\(3, 3\), not \(3, 4\)", weft.solve, a, a)
        self.refuses(ValueError, "no out", weft.matmul, s, s.T, retain_sparsity=True)

    def test_what_one_rank_gets_wrong_is_raised_on_all(self):
        self.refuses(ValueError, "no array", self.scatter, None)
        self.refuses(ValueError, "not 3", self.scatter, numpy.ones((2, 2, 2)))
        self.refuses(TypeError, "<U1", self.scatter, [["a"]])
        own = numpy.ones((4, 4), order="C" if IS_LAST else "F")
        self.refuses(ValueError, "by columns", self.context.wrap, own, 4, source=None)
        self.refuses(MemoryError, "cannot allocate", self.context.zeros, 2 ** 30, grid=(1, 1))
        x = numpy.diag([1, 1, 1, -1, 1])
        error = self.refuses(numpy.linalg.LinAlgError, "definite", weft.cholesky, self.scatter(x))
        self.assertEqual(error.index, 3)
        a, s = self.scatter(x), self.scatter(x, block_sizes=1)
        self.check(a, x * 1.0)
        for use in a.save, s.save, self.context.load, self.context.inspect:
            self.refuses(TypeError, "NoneType", use, None if IS_LAST else "a.npy")
        self.refuses(ValueError, "shape", s.scale_rows, range(5 + IS_LAST))
        self.refuses(AttributeError, "", s.add_to_diagonal, None if IS_LAST else 1)

    @unittest.skipIf(WORLD.size == 1, "needs two ranks")
    def test_ranks_that_give_different_numbers_are_refused(self):
        numbers = WORLD.rank, 1 + IS_LAST, 1j if IS_LAST else 1, None if IS_LAST else 2
        for a in self.dense(5, 5)[0], self.sparse([2, 3], [2, 3])[0]:
            uses = a.__imul__, a.__itruediv__, a.__mul__, a.__truediv__
            for use, number in itertools.product(uses, numbers):
                self.refuses_and_keeps(a, ValueError, "different numbers", use, number)
            for name, number in itertools.product(("alpha", "beta"), numbers[:2]):
                self.refuses_and_keeps(a, ValueError, "different", weft.copy, a, a,
                                       **{name: number})
                self.refuses_and_keeps(a, ValueError, "different", weft.add, -a, 2 * a, a,
                                       **{name: number})
        s = a.copy()
        for use in s.scale_rows, s.scale_columns, s.set_diagonal:
            self.refuses_and_keeps(s, ValueError, "different vectors", use, [WORLD.rank] * 5)

    def test_a_refused_sum_or_setting_changes_nothing(self):
        a, c, other = (self.sparse(sizes, sizes)[0] for sizes in ([2, 3], [2, 3], [3, 2]))
        self.refuses_and_keeps(c, ValueError, "block sizes", weft.add, a, other, c)
        before = self.context.options
        self.refuses(ValueError, "", self.context.set, memory_limit="1GiB", complex_products=7)
        self.assertEqual(self.context.options, before)
        a, b, c = (self.scatter(self.array(90, 90), block=block) for block in (4, 7, 4))
        self.context.set(memory_limit=1)
        before = c.local.copy()
        self.refuses(MemoryError, "limit", weft.add, a, b.symmetric(), c)
        self.refuses(MemoryError, "limit", weft.solve, b.triangular(), a, c)
        numpy.testing.assert_equal(c.local, before)

    def test_a_callbacks_exception_is_raised_on_all(self):
        class Local(KeyError):
            pass

        x = self.array(6, 6)
        a, s = self.scatter(x, block=1), self.scatter(x, block_sizes=1)
        for error, kind in ((ZeroDivisionError("lost"), ZeroDivisionError),
                            (KeyboardInterrupt("lost"), KeyboardInterrupt),
                            (ValueError("lost", threading.Lock()), ValueError),
                            (NeedsTwo("lost", 2), LookupError), (Local("lost"), KeyError)):
            def fail(*_):
                if IS_LAST:
                    raise error

            c = self.context.sparse([1] * 6)
            self.refuses(kind, "lost", weft.matmul, s, s, c, provider=fail)
            self.check(c, x @ x)
            if IS_LAST:
                self.context.observe(fail)
            self.refuses(kind, "lost", lambda: a @ a)
            self.refuses(kind, "lost", lambda: s @ s)
            self.context.observe(None)
        self.check(a @ a, x @ x)

    def test_matrices_outlive_their_context_safely(self):
        with weft.Context() as other:
            a, s = other.scatter(numpy.ones((300, 300)), block=10), other.sparse([2])
            part, storage = a[1:].local, weakref.ref(a._storage)
            self.refuses(ValueError, "different contexts", lambda: a @ self.context.zeros(300))
        for use in a.gather, a.copy, lambda: a[1:], s.norm, s.gather, other.counters:
            self.refuses(ValueError, "closed", use)
        a = use = None
        gc.collect()
        self.assertTrue((part == 1).all())
        self.assertEqual(storage() is not None, part.size > 0)
        del part
        self.assertIsNone(storage())


class Lifetimes(Case):
    def growth(self, count, step):
        for number in range(count + count // 10):
            if number == count // 10:
                before = resident_bytes()
            step(number)
        return resident_bytes() - before

    def test_temporaries_keep_memory_flat(self):
        a, s = self.context.zeros(48, block=8), self.scatter(numpy.eye(48), block_sizes=8)

        def step(number):
            held = [(a[1:] @ a.T).T if number % 2 else s + s]
            # Some ranks free it at once, and the others when their collector next runs.
            if WORLD.rank % 2:
                held.append(held)

        self.assertLess(self.growth(10000 if WORLD.size < 3 else 300, step), 16 << 20)

    def test_contexts_that_are_never_closed_are_freed_in_the_end(self):
        kept = []

        def step(number):
            context = weft.Context()
            context.zeros(200) @ context.zeros(200)
            kept[:] = [*kept[-2:], context][:WORLD.rank * 3]

        self.growth(20, step)
        self.assertLess(len(self.context._resources._siblings), 7)

    def test_a_context_that_one_rank_leaves_by_an_exception_is_freed(self):
        def mappings():
            return Path("/proc/self/maps").read_text().count("\n")

        for number in range(25):
            if number == 5:
                before = mappings()
            with contextlib.suppress(ZeroDivisionError), weft.Context() as context:
                context.zeros(200) @ context.zeros(200)
                1 / WORLD.rank
        self.assertLess(mappings() - before, 10)
        self.assertLess(len(self.context._resources._siblings), 3)

    def test_other_threads_run_during_a_product(self):
        a, ticks, done = self.context.zeros(1000), [], threading.Event()

        def tick():
            while not done.wait(0.0005):
                ticks.append(None)

        thread, interval = threading.Thread(target=tick), sys.getswitchinterval()
        # So the interpreter does not hand its lock over of its own accord.
        sys.setswitchinterval(100)
        thread.start()
        ticks.clear()
        for _ in range(3):
            a @ a
        count = len(ticks)
        done.set()
        sys.setswitchinterval(interval)
        thread.join()
        self.assertGreater(count, 0)


class Abort(unittest.TextTestResult):
    """The other ranks would wait for one that has failed."""

    def addError(self, test, error):
        traceback.print_exception(*error)
        WORLD.Abort(1)

    addFailure = addError


if __name__ == "__main__":
    unittest.main(testRunner=unittest.TextTestRunner(resultclass=Abort))
