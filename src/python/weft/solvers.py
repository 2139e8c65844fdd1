"""Solves, the Cholesky family, and products with a triangular matrix. All are collective.

A view such as a.triangular() or a.hermitian() states which triangle is read. A general matrix must
itself be triangular or Hermitian. A result is whole, unless `out` is a view: then only the triangle
of that view is written. `out` may be the input, and a call that fails leaves it as it was."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy

from .algebra import check_out, check_operands, copy, result_type
from .constants import Op, Side, Solver, Structure
from .dense import Matrix
from .library import PivotError, check, lib
from .values import TYPES, choice, scalar

_TRIANGLES = Structure.TRIANGULAR, Structure.UNIT_TRIANGULAR
# How far a general matrix may be from Hermitian, in units of sqrt(size_i size_j), where size_i
# is the largest magnitude in column i.
_HERMITIAN_TOLERANCE = {dtype: 1000 * float(numpy.finfo(dtype).eps) for dtype in TYPES}


def _check_dense(*matrices: Matrix | None) -> None:
    given = [matrix for matrix in matrices if matrix is not None]
    check_operands(*given)
    if any(matrix.is_sparse for matrix in given):
        raise TypeError("this needs dense matrices")


def _check_square(a: Matrix, order: int) -> None:
    if a.shape != (order, order):
        raise ValueError(f"this needs a matrix of shape {(order, order)}, not {a.shape}")
    if a.is_on_device:
        raise ValueError("this needs matrices on the host")


def _as_triangular(a: Matrix, order: int) -> Matrix:
    """The view that was given, or the one that a general matrix's zeros allow."""
    _check_square(a, order)
    if a._storage.structure in _TRIANGLES:
        return a
    if not a._storage.structure:
        for triangle in "lower", "upper":
            view, holds = a.triangular(triangle), ctypes.c_int()
            check(lib.weft_matrix_is_triangular(a._storage.handle, view._storage.triangle,
                                                ctypes.byref(holds)))
            if holds:
                return view
    raise ValueError(f"{a!r} is not triangular: give what cholesky() returns, or state a triangle "
                     'with .triangular("lower") or .triangular("upper")')


def _as_hermitian(a: Matrix) -> Matrix:
    """The view that was given, or the lower one of a general matrix that is Hermitian."""
    _check_square(a, a.shape[0])
    if "hermitian" in a._properties():
        return a.hermitian(a.triangle)
    if not a._storage.structure:
        holds = ctypes.c_int()
        a._comm.run(lib.weft_matrix_is_hermitian, a._storage.handle, _HERMITIAN_TOLERANCE[a.dtype],
                    ctypes.byref(holds))
        if holds:
            return a.hermitian()
        if not numpy.isfinite(a.largest()):
            raise ValueError(f"{a!r} holds an infinity or NaN")
    raise ValueError(f"{a!r} is not Hermitian, or real and symmetric: state a triangle with a "
                     'view, such as .hermitian("lower")')


def _check_regular(a: Matrix) -> None:
    """C substitutes as BLAS does, and would divide by a zero on the diagonal."""
    diagonal = a.diagonal()
    if numpy.count_nonzero(diagonal) < len(diagonal):
        first = int(numpy.argmax(diagonal == 0))
        error = PivotError(f"A is singular: element {first} of its diagonal, counted from 0, is 0")
        error.index = first
        raise error


def _apply(solver: Solver, work: Matrix, factor: Matrix | None = None) -> None:
    stored = None if factor is None else factor._readable(work.dtype)._as_stored()
    pivot = ctypes.c_int64()
    try:
        work._comm.run(lib.weft_apply_solver, work.context._handle(), solver, work._handle(),
                       None if stored is None else stored._handle(), ctypes.byref(pivot))
    except PivotError as error:
        error.index = pivot.value
        raise


def _right_hand_sides(factor: Matrix, b: Matrix, out: Matrix | None, alpha: complex = 1) -> Matrix:
    """A matrix with b's values that C may overwrite. That is `out` only if `out` is b."""
    dtype = result_type(factor, b, alpha)
    if out is None:
        return copy(b, b._like(dtype))
    check_out(out, b.shape, dtype, "safe")
    if out._storage.structure:
        raise ValueError(f"{out!r} cannot hold the result: give its general()")
    if out._op == Op.N and out._is_same_view(b) and not out._overlaps(factor):
        return out
    return copy(b, out._like(out.dtype))


def _deliver(work: Matrix, out: Matrix | None) -> Matrix:
    return work if out is None or out is work else copy(work, out)


def _by_triangle(function: Any, a: Matrix, b: Matrix, out: Matrix | None, side: str,
                 alpha: complex) -> Matrix:
    _check_dense(a, b, out)
    where = choice(Side, side)
    a = _as_triangular(a, b.shape[where == Side.RIGHT])
    if function is lib.weft_solve:
        _check_regular(a)
    work = _right_hand_sides(a, b, out, alpha)
    a = a._readable(work.dtype)
    a._comm.run(function, a.context._handle(), where, a._op, scalar(alpha), a._storage.handle,
                work._handle())
    return _deliver(work, out)


def solve(a: Matrix, b: Matrix, out: Matrix | None = None, *, side: str = "left",
          alpha: complex = 1) -> Matrix:
    """alpha * inv(a) @ b, or on the right alpha * b @ inv(a), for a triangular a.

    A zero on the diagonal raises PivotError."""
    return _by_triangle(lib.weft_solve, a, b, out, side, alpha)


def multiply_in_place(a: Matrix, b: Matrix, *, side: str = "left", alpha: complex = 1) -> None:
    """b = alpha * a @ b, or on the right alpha * b @ a, for a triangular a."""
    _by_triangle(lib.weft_multiply_in_place, a, b, b, side, alpha)


def cholesky_solve(factor: Matrix, b: Matrix, out: Matrix | None = None) -> Matrix:
    """inv(a) @ b, from a's Cholesky factor."""
    _check_dense(factor, b, out)
    factor = _as_triangular(factor, b.shape[0])
    _check_regular(factor)
    work = _right_hand_sides(factor, b, out)
    _apply(Solver.CHOLESKY_SOLVE, work, factor)
    return _deliver(work, out)


def update_rank_2k(a: Matrix, b: Matrix, out: Matrix, *, alpha: complex = 1,
                   beta: complex = 0) -> None:
    """With x and y.H, out = alpha * x @ y.H + conj(alpha) * y @ x.H + beta * out.

    Likewise with x.H and y, and with .T, which conjugates nothing."""
    _check_dense(a, b, out)
    # Only the ops tell C what x and y are, and whether the sum is symmetric or Hermitian.
    transposed, other = (a, b) if a._transposed else (b, a)
    if not transposed._transposed or other._op != Op.N:
        raise ValueError("one factor must be a matrix's .T or .H, and the other a matrix itself or "
                         "a copy()")
    check_out(out, (a.shape[0], b.shape[1]), result_type(a, b, alpha, beta), "safe")
    if transposed.dtype.kind != out.dtype.kind:
        raise TypeError(f"the .T and .H of a real matrix are the same: take one of its "
                        f"astype({out.dtype})")
    a, b = a._readable(out.dtype), b._readable(out.dtype)
    a._comm.run(lib.weft_update_rank_2k, a.context._handle(), a._op, b._op, scalar(alpha),
                a._storage.handle, b._storage.handle, scalar(beta), out._handle())


def _on_triangle(solver: Solver, a: Matrix, out: Matrix | None, result: Structure,
                 factor: Matrix | None = None) -> Matrix:
    """Runs a solver that turns one triangle of a into that of a result with this structure."""
    structure, triangle = a._storage.structure, (a if factor is None else factor).triangle
    dtype = result_type(a, a if factor is None else factor)
    target = a._like(dtype) if out is None else out
    check_out(target, a.shape, dtype, "safe")
    _check_square(target, a.shape[0])
    is_whole = not target._storage.structure
    if not is_whole:
        target._with_structure(result, triangle)  # fails unless out stores that triangle
    # C refuses a call before it writes, but a factorisation finds a bad pivot part way.
    is_direct = out is None or (
        solver not in (Solver.CHOLESKY, Solver.INVERT_DEFINITE) and out._op == Op.N
        and out._view_as(structure, triangle)._is_same_view(a)
        and (factor is None or not out._overlaps(factor)))
    work = (target if is_direct else target._like(target.dtype))._view_as(structure, triangle)
    _apply(solver, copy(a, work), factor)
    answer = work._view_as(result, triangle)
    if not is_direct:
        copy(answer, target.general() if is_whole else target._view_as(result, triangle))
    elif is_whole and (out is not None or result not in _TRIANGLES):
        answer.fill_other_triangle()
    if result == Structure.UNIT_TRIANGULAR != target._storage.structure:
        target.general().set_diagonal(numpy.ones(a.shape[0]))
    return target if is_whole and result not in _TRIANGLES else target._view_as(result, triangle)


def cholesky(a: Matrix, out: Matrix | None = None) -> Matrix:
    """The triangular view L of a = L @ L.H, or for an upper view the U of a = U.H @ U.

    If a is not positive definite, PivotError tells the row."""
    _check_dense(a, out)
    return _on_triangle(Solver.CHOLESKY, _as_hermitian(a), out, Structure.TRIANGULAR)


def cholesky_invert(factor: Matrix, out: Matrix | None = None) -> Matrix:
    """inv(a), from a's Cholesky factor."""
    _check_dense(factor, out)
    return _on_triangle(Solver.CHOLESKY_INVERT, _as_triangular(factor, factor.shape[0]), out,
                        Structure.HERMITIAN)


def square_triangle(a: Matrix, out: Matrix | None = None) -> Matrix:
    """L.H @ L for a lower triangular a, or U @ U.H for an upper one."""
    _check_dense(a, out)
    return _on_triangle(Solver.SQUARE_TRIANGLE, _as_triangular(a, a.shape[0]), out,
                        Structure.HERMITIAN)


def invert(a: Matrix, out: Matrix | None = None) -> Matrix:
    """The inverse of a positive definite matrix, or that of a triangular view as such a view."""
    _check_dense(a, out)
    if a._storage.structure in _TRIANGLES:
        return _on_triangle(Solver.INVERT_TRIANGLE, _as_triangular(a, a.shape[0]), out,
                            a._storage.structure)
    return _on_triangle(Solver.INVERT_DEFINITE, _as_hermitian(a), out, Structure.HERMITIAN)


def standard_form(a: Matrix, factor: Matrix, out: Matrix | None = None, *,
                  by_inverse: bool = True) -> Matrix:
    """inv(L) @ a @ inv(L).H, or else L.H @ a @ L: a generalised eigenproblem as a standard one.

    L is the factor, or factor.H if that is upper triangular."""
    _check_dense(a, factor, out)
    factor = _as_triangular(factor, a.shape[0])
    if by_inverse:
        _check_regular(factor)
    solver = Solver.REDUCE_BY_INVERSE if by_inverse else Solver.REDUCE_BY_FACTOR
    return _on_triangle(solver, _as_hermitian(a), out, Structure.HERMITIAN, factor)
