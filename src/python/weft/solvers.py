"""Solves, the Cholesky family, and the products that only views with a structure have.

All are collective. `out` may be the matrix that is read, and then no memory is taken."""

from __future__ import annotations

import ctypes

from .algebra import check_out, check_together, copy, result_type
from .constants import Side, Solver, Structure
from .dense import Matrix
from .errors import PivotError
from .library import check, failure, lib
from .values import choice, scalar

_TRIANGLES = Structure.TRIANGULAR, Structure.UNIT_TRIANGULAR


def _check_dense(*matrices: Matrix | None) -> None:
    given = [matrix for matrix in matrices if matrix is not None]
    check_together(*given)
    if any(matrix.is_sparse for matrix in given):
        raise TypeError("this needs dense matrices")


def _check_factor(factor: Matrix, b: Matrix, dimension: int, out: Matrix | None) -> None:
    """Before `out` is overwritten."""
    _check_dense(factor, b, out)
    if factor._storage.structure not in _TRIANGLES:
        raise ValueError(f"the factor is {factor.structure}: give its triangular() view, or what "
                         "cholesky() returns")
    if factor.shape != (b.shape[dimension],) * 2:
        raise ValueError(f"a factor of shape {factor.shape} does not fit shape {b.shape}")
    if out is not None and out._overlaps(factor):
        raise ValueError("out overlaps the factor")


def _holding(b: Matrix, factor: Matrix, out: Matrix | None, alpha: complex = 1) -> Matrix:
    """The matrix in which the work is done, with b's values."""
    dtype = result_type(factor, b, alpha)
    target = b._like(dtype) if out is None else out
    check_out(target, b.shape, dtype, "safe")
    target._handle()
    copy(b, target)
    return target


def solve(a: Matrix, b: Matrix, out: Matrix | None = None, *, side: str = "left",
          alpha: complex = 1) -> Matrix:
    """alpha * inv(a) @ b, or on the right alpha * b @ inv(a), for a triangular view a."""
    where = choice(Side, side)
    _check_factor(a, b, where == Side.RIGHT, out)
    target = _holding(b, a, out, alpha)
    a = a._readable(target.dtype)
    check(lib.weft_solve(a.context._handle(), where, a._op, scalar(alpha), a._storage.handle,
                         target._handle()))
    return target


def multiply_in_place(a: Matrix, b: Matrix, *, side: str = "left", alpha: complex = 1) -> None:
    """b = alpha * a @ b, or on the right alpha * b @ a, for a triangular view a."""
    where = choice(Side, side)
    _check_factor(a, b, where == Side.RIGHT, b)
    check_out(b, b.shape, result_type(a, b, alpha), "safe")
    a = a._readable(b.dtype)
    check(lib.weft_multiply_in_place(a.context._handle(), where, a._op, scalar(alpha),
                                     a._storage.handle, b._handle()))


def update_rank_2k(a: Matrix, b: Matrix, out: Matrix, *, alpha: complex = 1,
                   beta: complex = 0) -> None:
    """With x and y.H, out = alpha * x @ y.H + conj(alpha) * y @ x.H + beta * out.

    Likewise with x.H and y, and with .T, which conjugates nothing."""
    _check_dense(a, b, out)
    check(lib.weft_update_rank_2k(a.context._handle(), a._op, b._op, scalar(alpha),
                                  a._storage.handle, b._storage.handle, scalar(beta),
                                  out._handle()))


def _apply(solver: Solver, target: Matrix, factor: Matrix | None) -> None:
    stored = None if factor is None else factor._readable(target.dtype)._as_stored()
    pivot = ctypes.c_int64()
    status = lib.weft_apply_solver(target.context._handle(), solver, target._handle(),
                                   stored and stored._handle(), ctypes.byref(pivot))
    if status:
        error = failure(status)
        if isinstance(error, PivotError):
            error.index = pivot.value
        raise error


def _on_triangle(solver: Solver, a: Matrix, out: Matrix | None, result: Structure,
                 factor: Matrix | None = None) -> Matrix:
    whole = a._like(result_type(a, factor or a)) if out is None else out
    target = _holding(a, factor or a, whole._seen_as(a._storage.structure, a.triangle))
    _apply(solver, target, factor)
    return target._seen_as(result, a.triangle)


def _hermitian(a: Matrix, out: Matrix | None) -> Matrix:
    _check_dense(a, out)
    return a if a._storage.structure else a.hermitian()


def cholesky(a: Matrix, out: Matrix | None = None) -> Matrix:
    """The triangular view L of a = L @ L.H, or for an upper view the U of a = U.H @ U.

    Of a general matrix the lower triangle is read. PivotError tells where it is not definite."""
    return _on_triangle(Solver.CHOLESKY, _hermitian(a, out), out, Structure.TRIANGULAR)


def cholesky_solve(factor: Matrix, b: Matrix, out: Matrix | None = None) -> Matrix:
    """inv(a) @ b, from a's Cholesky factor."""
    _check_factor(factor, b, 0, out)
    target = _holding(b, factor, out)
    _apply(Solver.CHOLESKY_SOLVE, target, factor)
    return target


def cholesky_invert(factor: Matrix, out: Matrix | None = None) -> Matrix:
    """inv(a) as a Hermitian view, from a's Cholesky factor."""
    _check_dense(factor, out)
    _check_factor(factor, factor, 0, None)
    return _on_triangle(Solver.CHOLESKY_INVERT, factor, out, Structure.HERMITIAN)


def square_triangle(a: Matrix, out: Matrix | None = None) -> Matrix:
    """L.H @ L for a lower triangular view, or U @ U.H, as a Hermitian view."""
    _check_dense(a, out)
    _check_factor(a, a, 0, None)
    return _on_triangle(Solver.SQUARE_TRIANGLE, a, out, Structure.HERMITIAN)


def invert(a: Matrix, out: Matrix | None = None) -> Matrix:
    """The inverse of a triangular view, or of a Hermitian one that is positive definite."""
    _check_dense(a, out)
    structure = a._storage.structure
    if structure == Structure.GENERAL:
        raise ValueError("only a triangular(), symmetric() or hermitian() view can be inverted")
    solver = Solver.INVERT_TRIANGLE if structure in _TRIANGLES else Solver.INVERT_DEFINITE
    return _on_triangle(solver, a, out, structure)


def standard_form(a: Matrix, factor: Matrix, out: Matrix | None = None, *,
                  by_inverse: bool = True) -> Matrix:
    """inv(L) @ a @ inv(L).H, or else L.H @ a @ L: a generalised eigenproblem as a standard one."""
    _check_factor(factor, a, 0, out)
    solver = Solver.REDUCE_BY_INVERSE if by_inverse else Solver.REDUCE_BY_FACTOR
    return _on_triangle(solver, _hermitian(a, out), out, Structure.HERMITIAN, factor)
