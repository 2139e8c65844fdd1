"""Every operator and solver gives what NumPy gives, or raises and changes nothing."""

import copy
import itertools
import operator
import warnings

import numpy
import scipy.io
import scipy.linalg
from numpy.linalg import LinAlgError, inv

import weft
from case import TYPES, VIEWS, WORLD, Case

TRIANGLES = {"lower": numpy.tril, "upper": numpy.triu}
SPARSE = ["sparse", *(f"sparse {structure}" for structure in (
    "symmetric", "hermitian", "antisymmetric", "triangular"))]
STRUCTURES = "general", "symmetric", "hermitian", "triangular", "unit", *SPARSE
NUMBERS = (49, -3.0, 1, 0, 0.0, True, 2 - 1j, 2 + 0j, 1e-39, 1e-320, 1e300, numpy.inf, numpy.nan,
           numpy.float32(7), numpy.float64(0.1), numpy.complex64(1j), numpy.int64(3))


class Operators(Case):
    def operand(self, structure, dtype, triangle, has_nan=False):
        """A 5 x 5 matrix in some view, and NumPy's equal."""
        x = self.array(5, 5, dtype)
        x[2, 2] = numpy.nan if has_nan else x[2, 2]
        is_sparse, structure = structure in SPARSE, structure.split()[-1]
        if is_sparse:
            x[:2, 2:4] = x[4:, 2:4] = 0
        a = self.scatter(x, grid=self.grid(), **(
            {"block_sizes": [2, 2, 1]} if is_sparse else {"block": self.pick([1, 2, 9])}))
        strict = TRIANGLES[triangle](x, -1 if triangle == "lower" else 1)
        if structure == "symmetric":
            a, x = a.symmetric(triangle), strict + strict.T + numpy.diag(x.diagonal())
        elif structure == "hermitian":
            a, x = a.hermitian(triangle), strict + strict.conj().T + numpy.diag(x.diagonal().real)
        elif structure == "antisymmetric":
            a, x = a.antisymmetric(triangle), strict - strict.T
        elif structure == "triangular":
            a, x = a.triangular(triangle), TRIANGLES[triangle](x)
        elif structure == "unit":
            a, x = a.triangular(triangle, unit=True), strict + numpy.eye(5, dtype=dtype)
        ours, theirs = self.pick(VIEWS)
        return ours(a), theirs(x)

    def values(self, a):
        return (a.to_dense() if a.is_sparse else a).gather(None)

    def compare(self, operation, ours, theirs, tolerance):
        """Whether Weft gave a result. NumPy 1.24 has no @=, so the type is worked out here."""
        in_place = operation.__name__.startswith("i")
        with numpy.errstate(all="ignore"):
            expected = getattr(operator, operation.__name__[in_place:])(*theirs)
            if in_place and numpy.can_cast(expected.dtype, theirs[0].dtype, "same_kind"):
                expected = expected.astype(theirs[0].dtype)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error")
                result = operation(*ours)
        except (TypeError, ValueError):
            result = None
        for a, x in zip(ours, theirs):
            if isinstance(x, numpy.ndarray) and a is not result:
                numpy.testing.assert_equal(self.values(a), x)
        if result is not None:
            got, case = self.values(result), f"{operation.__name__}{ours}"
            self.assertEqual((got.dtype, result is ours[0]), (expected.dtype, in_place), case)
            is_finite = numpy.isfinite(expected)
            numpy.testing.assert_equal(numpy.isfinite(got), is_finite, case)
            if got.dtype.kind == "c":
                got, expected = got[is_finite], expected[is_finite]
            numpy.testing.assert_allclose(got, expected, *tolerance, err_msg=case)
        return result is not None

    def test_operators_between_matrices(self):
        operations = [getattr(operator, prefix + name)
                      for prefix in ("", "i") for name in ("add", "sub", "matmul")]
        cases = itertools.product(operations, STRUCTURES, STRUCTURES)
        for operation, first, second in itertools.islice(cases, 0, None, 1 + 6 * (WORLD.size > 1)):
            types = self.pick(TYPES), self.pick(TYPES)
            pairs = [self.operand(structure, dtype, self.pick(list(TRIANGLES)))
                     for structure, dtype in zip((first, second), types)]
            succeeds = self.compare(operation, *zip(*pairs), (0, 1e-5))
            fits = first == "general" and numpy.can_cast(*types[::-1])
            self.assertTrue(succeeds or operation in operations[3:] and not fits)

    def test_operators_with_numbers(self):
        operations = operator.mul, operator.truediv, operator.imul, operator.itruediv
        cases = itertools.product(operations, STRUCTURES, NUMBERS)
        for operation, structure, number in itertools.islice(cases, 0, None,
                                                             1 + 6 * (WORLD.size > 1)):
            a, x = self.operand(structure, self.pick(TYPES), self.pick(list(TRIANGLES)), True)
            is_real = x.dtype.kind == "f" and not numpy.iscomplexobj(number)
            succeeds = self.compare(operation, (a, number), (x, number),
                                    (0, 0) if is_real else (1e-6, 1e-44))
            if number in (49, -3) or structure == "general" and is_real:
                self.assertEqual(succeeds, structure != "unit" or operation in operations[:2])

    def test_a_matrix_with_itself(self):
        for structure, dtype in itertools.product(STRUCTURES, TYPES[1:3]):
            for operation in operator.iadd, operator.isub, operator.imatmul:
                a, x = self.operand(structure, dtype, "lower", operation != operator.imatmul)
                refusing = ("symmetric", "hermitian") if operation == operator.imatmul else "unit"
                self.assertEqual(self.compare(operation, (a, a), (x, x), (0, 1e-5)),
                                 not structure.endswith(refusing))
            a, x = self.operand(structure, dtype, "upper")
            self.check(-a, -x)
            self.check(numpy.float32(3) * a, 3 * x)
            for use in (lambda: a == a.copy(), lambda: a != a, lambda: x == a, lambda: bool(a),
                        lambda: a < a, lambda: a * a, lambda: a + 1, lambda: 1 / a):
                self.refuses(TypeError, "", use)
            self.assertIn(a, {a})

    def test_matrices_that_are_wrapped_around_one_array(self):
        x = self.array(5, 5)
        a = self.scatter(x, block=2)
        b = self.context.wrap(a.local, 5, block=2)
        b += a.T
        weft.add(self.scatter(x), a, out=b)
        self.check(a, 2 * x + x.T)

    def test_a_view_of_a_view_reads_only_what_that_stores(self):
        a, _ = self.dense(4, 4)
        self.refuses(ValueError, "symmetric view, lower", a.symmetric().triangular, "upper")
        self.refuses(ValueError, "does not store", a.triangular(unit=True).symmetric)

    def test_vdot_promotes(self):
        for types in itertools.product(TYPES, repeat=2):
            (a, x), (b, y) = (self.operand(self.pick(SPARSE), dtype, self.pick(list(TRIANGLES)))
                              for dtype in types)
            self.assertAlmostEqual(a.vdot(b), numpy.vdot(x, y), delta=1e-5)

    def test_sparse_structures_stand_for_the_whole_matrix(self):
        for structure, triangle, dtype in itertools.product(SPARSE[1:], TRIANGLES, TYPES[1::2]):
            a, x = self.operand(structure, dtype, triangle)
            self.check(a, x)
            self.assertEqual((a.structure, a.copy().structure), (structure.split()[1], "general"))
            numpy.testing.assert_allclose(
                [a.norm(), a.trace(), a.largest(), a.gershgorin(), *a.diagonal()],
                [numpy.linalg.norm(x), x.trace(), abs(x).max(), abs(x).sum(1).max(), *x.diagonal()])
            a.save("a.mtx")
            numpy.testing.assert_equal(scipy.io.mmread("a.mtx").toarray(), x)
            mirrors = {"general": False, "symmetric": (x == x.T).all(),
                       "hermitian": (x == x.conj().T).all(), "skew-symmetric": (x == -x.T).all()}
            self.assertEqual(mirrors[scipy.io.mminfo("a.mtx")[-1]], a.structure != "triangular")
            loaded = self.context.load("a.mtx", block_sizes=2)
            self.check(getattr(loaded, a.structure)(a.triangle), x)

    def test_a_sparse_result_with_a_structure(self):
        sizes = [2, 1, 3] * 4
        a, x = self.sparse(sizes, [4, 2], "complex128")
        for structure, triangle, alpha, b, expected in (
                ("symmetric", "upper", 1j, a.T, 1j * x @ x.T),
                ("hermitian", "lower", 2, a.H, 2 * x @ x.conj().T),
                ("triangular", "upper", 1j, a.H, numpy.triu(1j * x @ x.conj().T))):
            c = self.context.sparse(sizes, dtype=complex, structure=structure, triangle=triangle)
            self.check(weft.matmul(a, b, c, alpha=alpha), expected)
            for row, column, _ in c.blocks():
                self.assertTrue(row <= column if triangle == "upper" else row >= column)
        c = c.hermitian("upper")
        self.refuses_and_keeps(c, ValueError, "stay hermitian", c.scale_rows, range(24))
        self.refuses_and_keeps(c, ValueError, "must be real", c.add_to_diagonal, 1j)
        self.refuses_and_keeps(c, ValueError, "hermitian, upper", operator.imul, c, 1j)
        self.refuses(ValueError, "upper triangle", c.put_block, 1, 0, [[1, 2]])
        self.refuses(ValueError, "same block sizes", a.symmetric)
        self.refuses(ValueError, "cannot be unit", c.triangular, unit=True)


class Solvers(Case):
    def test_solvers(self):
        for dtype, triangle in itertools.product(TYPES[1::2], ("lower", "upper")):
            y = self.array(11, 11, dtype)
            x = y @ y.conj().T / 11 + numpy.eye(11)
            keep = numpy.tril if triangle == "lower" else numpy.triu
            f = scipy.linalg.cholesky(x, lower=triangle == "lower")
            low = f if triangle == "lower" else f.conj().T
            a = self.scatter(numpy.where(keep(x) != 0, x, numpy.nan), block=3).hermitian(triangle)
            (b, z), inverse = self.dense(11, 4, dtype), numpy.linalg.inv
            self.check(a @ b, x @ z)
            factor = weft.cholesky(a)
            self.check(factor.general(), f)
            self.check(weft.solve(factor.H, b, alpha=2), 2 * inverse(f.conj().T) @ z)
            self.check(weft.solve(factor, b.T, side="right"), z.T @ inverse(f))
            self.check(weft.cholesky_solve(factor.H, b), inverse(x) @ z)
            self.check(weft.cholesky_invert(factor), inverse(x))
            self.check(weft.invert(factor.T), inverse(f.T))
            self.check(weft.invert(factor.triangular(triangle, unit=True)),
                       inverse(f - numpy.diag(f.diagonal() - 1)))
            self.check(weft.invert(a), inverse(x))
            self.check(weft.square_triangle(factor), low.conj().T @ low)
            self.check(weft.standard_form(a, factor), numpy.eye(11, dtype=dtype))
            self.check(weft.standard_form(a, factor, by_inverse=False), low.conj().T @ x @ low)
            p, q = b.copy(), b.copy()
            weft.multiply_in_place(factor, q)
            self.check(q, f @ z)
            self.assertTrue(weft.cholesky(a, out=a).shares_local_memory(a) or a.local.size == 0)
            self.check(a.triangular(triangle), f)
            weft.update_rank_2k(p, q.H, a)
            a.fill_other_triangle()
            self.check(a.general(), z @ (f @ z).conj().T + f @ z @ z.conj().T)

    def definite(self, dtype="float64"):
        y = self.array(7, 7, dtype)
        return (y @ y.conj().T / 7 + numpy.eye(7)).astype(dtype)

    def matrix(self, array):
        ours, theirs = self.pick(VIEWS)
        return ours(self.scatter(theirs(array), block=self.pick([1, 3, 9]), grid=self.grid()))

    def test_general_inputs_and_whole_results(self):
        for first, second in zip(TYPES, TYPES[1:] + TYPES[:1]):
            x, z = self.definite(first), self.definite(second)
            low, dtype = numpy.linalg.cholesky(x), (x @ z).dtype
            up, unit = low.conj().T, numpy.tril(low, -1) + numpy.eye(7, dtype=first)
            reduced = inv(low.astype(dtype)) @ z @ inv(up.astype(dtype))
            for function, arrays, expected in (
                    (weft.cholesky, [x], low), (weft.invert, [x], inv(x)),
                    (weft.cholesky_invert, [up], inv(x)), (weft.square_triangle, [low], up @ low),
                    (lambda a, out: weft.invert(a.triangular(unit=True), out), [low], inv(unit)),
                    (weft.solve, [up, z], inv(up) @ z), (weft.cholesky_solve, [low, z], inv(x) @ z),
                    (weft.standard_form, [z, low], reduced),
                    (weft.standard_form, [z, up], reduced)):
                for kind in "new", "other", "input":
                    inputs = [self.matrix(array) for array in arrays]
                    written = inputs[-1 if function in (weft.solve, weft.cholesky_solve) else 0]
                    out = {"new": None, "other": self.dense(7, 7, expected.dtype.name)[0],
                           "input": written if written.dtype == expected.dtype else None}[kind]
                    result = function(*inputs, out)
                    self.assertEqual(result.dtype, expected.dtype)
                    for whole in result, result.general(), result if out is None else out:
                        numpy.testing.assert_allclose(whole.gather(None), expected, atol=1e-5)

    def test_results_are_ordinary_operands(self):
        x, (b, z) = self.definite("complex128"), self.dense(7, 7, "complex128")
        s, low = self.scatter(x, block=2), numpy.linalg.cholesky(x)
        inverse, factor = weft.invert(s.hermitian()), weft.cholesky(s)
        inverse += b
        self.check(inverse, inv(x) + z)
        self.refuses_and_keeps(factor, ValueError, "triangular view, lower", operator.imatmul,
                               factor, factor.H)
        self.check(weft.solve(factor.conj(), b), inv(low.conj()) @ z)
        self.check(weft.solve(copy.deepcopy(factor), b), inv(low) @ z)
        weft.multiply_in_place(factor.conj(), b)
        self.check(b, low.conj() @ z)

    def test_a_view_as_out_keeps_the_other_triangle(self):
        x, y = self.definite(), self.array(7, 7)
        s, c = self.scatter(x, block=2), self.scatter(y, block=3)
        weft.invert(s, c.symmetric())
        self.check(c, numpy.tril(inv(x)) + numpy.triu(y, 1))
        self.refuses_and_keeps(c, ValueError, "does not store", weft.cholesky, s,
                               c.triangular("upper"))

    def test_nothing_is_dropped_unless_a_view_says_so(self):
        b = self.matrix(numpy.array([[4.0, 9], [6, 8]]))
        out, eye = b.copy(), self.matrix(numpy.eye(2))
        for array in [[2, 7], [5, 3]], [[4, 1], [1, 3]], [[4, numpy.nan], [1e-300, 3]]:
            a = self.matrix(numpy.array(array))
            for function, *inputs in ((weft.solve, a, b), (weft.cholesky_solve, a, b),
                                      (weft.solve, a.symmetric(), b), (weft.cholesky_invert, a),
                                      (weft.square_triangle, a), (weft.standard_form, eye, a)):
                self.refuses_and_keeps(out, ValueError, "not triangular", function, *inputs, out)
        for array, words in (([[4, 9], [1, 3]], "Hermitian"), ([[4, 1], [0, 3]], "Hermitian"),
                             ([[4, 1j], [1j, 3]], "Hermitian"), ([[4j, 0], [0, 3]], "Hermitian"),
                             ([[4, 1 + 1e-11], [1, 3]], "Hermitian"),
                             ([[1e-20, 0], [1e-15, 1]], "Hermitian"),
                             ([[4, numpy.nan], [1, 3]], "NaN"), ([[numpy.inf, 9], [1, 3]], "NaN")):
            a = self.matrix(numpy.array(array))
            for function, *inputs in (weft.cholesky, a), (weft.invert, a), (
                    weft.standard_form, a, eye):
                self.refuses(ValueError, words, function, *inputs)
        low = numpy.linalg.cholesky([[4.0, 1], [1, 3]])
        self.check(weft.cholesky(self.matrix(numpy.array([[4, 1 + 1e-13], [1, 3]]))), low)
        self.check(weft.cholesky(self.matrix(numpy.array([[4, 9], [1, 3]])).symmetric()), low)

    def test_a_bad_pivot_changes_nothing(self):
        x = self.definite()
        x[4, 4] = 0
        s, low, b = (self.scatter(each, block=2) for each in (x, numpy.tril(x), self.definite()))
        view = s.symmetric()
        for function, *inputs, out in (
                (weft.cholesky, s, b), (weft.cholesky, s, s), (weft.cholesky, view, view),
                (weft.invert, view, view), (weft.invert, low.triangular(), b),
                (weft.solve, low, b, b), (weft.solve, low.T, s, b), (weft.cholesky_invert, low, b),
                (weft.cholesky_solve, low, s, b), (weft.standard_form, b, low, b)):
            error = self.refuses_and_keeps(out, LinAlgError, "", function, *inputs, out)
            self.assertEqual(error.index, 4)
        self.check(weft.solve(low.triangular(unit=True), b),
                   inv(numpy.tril(x, -1) + numpy.eye(7)) @ b.gather(None))

    def test_rank_2k_takes_only_what_it_can_tell_apart(self):
        x, y = self.array(4, 4, "float32"), self.array(4, 4, "complex128")
        a, b, c = self.scatter(x), self.scatter(y), self.context.zeros(4, complex)
        weft.update_rank_2k(a, b.H, c, alpha=1j)
        self.check(c, 1j * x @ y.conj().T - 1j * y @ x.T)
        for factors in (b, b), (b.T, b.T), (b.conj(), b.T):
            self.refuses(ValueError, "one factor", weft.update_rank_2k, *factors, c)
        self.refuses(TypeError, "real matrix", weft.update_rank_2k, a.H, b, c)
