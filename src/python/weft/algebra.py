"""Products, sums and copies, for dense and block-sparse matrices alike.

Every check here looks only at what all ranks know, so all of them raise or none does."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Complex, Real
from typing import TYPE_CHECKING, Any, Callable, TypeVar

import numpy
from numpy.typing import DTypeLike

from .constants import Op, Structure, Triangle
from .library import lib
from .values import Array, FileName, element_type, integer

if TYPE_CHECKING:
    from .context import Context
    from .resources import Grid

Same = TypeVar("Same", bound="Operand")

# By whether a view is transposed and conjugated. C has no op for the last.
_OPS = {(False, False): int(Op.N), (True, False): int(Op.T), (True, True): int(Op.C),
        (False, True): 0}
OTHER_TRIANGLE = {Triangle.LOWER: Triangle.UPPER, Triangle.UPPER: Triangle.LOWER}


class Storage:
    """A C matrix, which views of it share. Freeing it is local."""

    context: Context
    grid: Grid
    dtype: numpy.dtype[Any]
    shape: tuple[int, int]
    handle = 0
    is_default = False  # Weft chose its layout, and so chooses that of results anew
    structure, triangle = Structure.GENERAL, Triangle.LOWER


@dataclass(frozen=True)
class Sparsity:
    """What only a product of block-sparse matrices takes."""

    filter_eps: float
    retains: bool
    provider: Callable[[Array, Array], None] | None


class Operand(ABC):
    """A matrix that is distributed over a context's ranks, or its transpose or conjugate."""

    __array_ufunc__ = None  # so that NumPy's scalars leave a product to __rmul__
    is_sparse = False

    def __init__(self, storage: Storage, transposed: bool = False, conjugated: bool = False):
        self._storage = storage
        self._transposed = transposed
        self._conjugated = conjugated and storage.dtype.kind == "c"
        self._op = _OPS[transposed, self._conjugated]
        self.context, self.grid, self.dtype = storage.context, storage.grid, storage.dtype
        self._comm = storage.context._comm
        self.shape: tuple[int, int] = storage.shape[::-1] if transposed else storage.shape

    def __repr__(self) -> str:
        rows, columns = self.shape
        structure = f", {self.structure}{'' if self.is_sparse else ' view'}, {self.triangle}"
        return (f"<weft.{type(self).__name__} {rows} x {columns} {self.dtype}"
                f"{structure if self._storage.structure else ''}>")

    @property
    def T(self: Same) -> Same:
        """The transpose, in the same memory."""
        return type(self)(self._storage, not self._transposed, self._conjugated)

    @property
    def H(self: Same) -> Same:
        """The conjugate transpose, in the same memory."""
        return type(self)(self._storage, not self._transposed, not self._conjugated)

    def conj(self: Same) -> Same:
        """The conjugate, in the same memory. An operation that reads it makes a copy."""
        return type(self)(self._storage, self._transposed, not self._conjugated)

    @property
    def structure(self) -> str:
        return str(lib.weft_structure_name(self._storage.structure).decode())

    @property
    def triangle(self) -> str:
        """Which one a matrix with a structure stores."""
        stored = self._storage.triangle
        return (OTHER_TRIANGLE[stored] if self._transposed else stored).name.lower()

    def symmetric(self: Same, triangle: str = "lower") -> Same:
        """One triangle stands for the whole, and the other is never read.

        A dense matrix gives a view. A block-sparse one gives a copy, and the call is collective."""
        return self._with_structure(Structure.SYMMETRIC, triangle)

    def hermitian(self: Same, triangle: str = "lower") -> Same:
        return self._with_structure(Structure.HERMITIAN, triangle)

    def triangular(self: Same, triangle: str = "lower", unit: bool = False) -> Same:
        structure = Structure.UNIT_TRIANGULAR if unit else Structure.TRIANGULAR
        return self._with_structure(structure, triangle)

    def copy(self: Same) -> Same:
        """Collective. A general matrix with all of this one's values."""
        return copy(self)

    def astype(self: Same, dtype: DTypeLike) -> Same:
        """Collective. A copy with another type of element."""
        wanted = element_type(dtype)
        if (wanted != self.dtype and self._op == Op.N and not self._storage.structure
                and not getattr(self, "is_on_device", False)):
            self.context._handle()
            check_cast(self.dtype, wanted, "same_kind")
            return self._converted(wanted)
        return copy(self, self._like(wanted))

    @abstractmethod
    def gather(self, root: int | None = 0) -> Any:
        """Collective. The whole matrix on `root` and None elsewhere, or with None on every rank."""

    @abstractmethod
    def save(self, path: FileName, **keys: int | str) -> None:
        """Collective. The name's ending gives the format. Keys are dataset, format and order."""

    @abstractmethod
    def to_rows(self, count: int | None = None) -> Any:
        """Collective. Each rank takes so many consecutive rows, or by default an even share."""

    def _row_count(self, count: int | None) -> int:
        self.context._handle()
        rows, rank, ranks = self.shape[0], self._comm.rank, self._comm.size
        if count is None:
            return rows * (rank + 1) // ranks - rows * rank // ranks
        if not 0 <= integer(count, 64) <= rows:
            raise ValueError(f"rank {rank} asks for {count} of {rows} rows")
        return integer(count, 64)

    def _element_index(self, key: Any) -> tuple[int, int] | None:
        """If the key is two whole numbers. Negative ones count from the end."""
        if not (isinstance(key, tuple) and len(key) == 2 and all(
                isinstance(index, (int, numpy.integer)) and not isinstance(index, bool)
                for index in key)):
            return None
        rows, columns = self.shape
        if not (-rows <= key[0] < rows and -columns <= key[1] < columns):
            raise IndexError(f"{key} is outside a matrix of shape {self.shape}")
        return int(key[0]) % rows, int(key[1]) % columns

    def _element(self, row: int, column: int) -> Any:
        """Collective."""
        self._comm.check_same("indices", [row, column])
        row, column = (column, row) if self._transposed else (row, column)
        structure = self._storage.structure
        is_image = bool(structure) and row != column and (
            (row < column) != (self._storage.triangle == Triangle.UPPER))
        value = self._stored_element(*((column, row) if is_image else (row, column)))
        if is_image:
            value = {Structure.SYMMETRIC: value, Structure.HERMITIAN: value.conjugate(),
                     Structure.ANTISYMMETRIC: -value}.get(structure, 0)
        elif row == column:
            value = {Structure.HERMITIAN: value.real,
                     Structure.UNIT_TRIANGULAR: 1}.get(structure, value)
        return self.dtype.type(value.conjugate() if self._conjugated else value)

    @abstractmethod
    def _stored_element(self, row: int, column: int) -> Any: ...

    def __copy__(self: Same) -> Same:
        return self.copy()

    def __deepcopy__(self: Same, memo: object) -> Same:
        return self.copy()

    def __reduce__(self) -> str:
        raise TypeError("a distributed matrix cannot be pickled: gather or save it")

    def __array__(self, *arguments: object, **options: object) -> Array:
        raise TypeError("a distributed matrix is no array: use gather(), or .local for a part")

    def __bool__(self) -> bool:
        raise TypeError("a matrix is neither true nor false")

    def __eq__(self, other: object) -> bool:
        raise TypeError("distributed matrices cannot be compared: compare their gather(None)")

    __hash__ = object.__hash__

    def __matmul__(self, other: Any) -> Any:
        """Every rank gives the same NumPy array, if one is a factor. A vector gives a vector."""
        if isinstance(other, numpy.ndarray):
            return self.context._multiply_array(self, other, False)
        return matmul(self, other) if isinstance(other, Operand) else NotImplemented

    def __rmatmul__(self, other: Any) -> Any:
        if isinstance(other, numpy.ndarray):
            return self.context._multiply_array(self, other, True)
        return NotImplemented

    def __add__(self: Same, other: Same) -> Same:
        return add(self, other) if isinstance(other, Operand) else NotImplemented

    def __sub__(self: Same, other: Same) -> Same:
        return add(self, other, beta=-1) if isinstance(other, Operand) else NotImplemented

    def __mul__(self: Same, factor: complex) -> Same:
        return self._with_number(numpy.multiply, factor, False)

    __rmul__ = __mul__

    def __truediv__(self: Same, divisor: complex) -> Same:
        return self._with_number(numpy.divide, divisor, False)

    def __neg__(self: Same) -> Same:
        return copy(self, alpha=-1)

    def __imatmul__(self, other: Any) -> Any:
        check_operands(self, other)
        self._check_can_hold(other._properties() & {"lower", "upper", "unit"})
        return matmul(self, other, self)

    def __iadd__(self: Same, other: Same) -> Same:
        return self._add_in_place(1, other)

    def __isub__(self: Same, other: Same) -> Same:
        return self._add_in_place(-1, other)

    def __imul__(self: Same, factor: complex) -> Same:
        return self._with_number(numpy.multiply, factor, True)

    def __itruediv__(self: Same, divisor: complex) -> Same:
        return self._with_number(numpy.divide, divisor, True)

    def _add_in_place(self: Same, sign: int, other: Same) -> Same:
        check_operands(self, other)
        self._check_can_hold(other._properties() - {"unit"})
        return copy(other, self, alpha=sign, beta=1)

    def _with_number(self: Same, operation: numpy.ufunc, number: Any, in_place: bool) -> Same:
        """NumPy's multiply or divide, with its type of result and its infinities and NaN."""
        self.context._handle()
        is_number = isinstance(number, Complex)
        if is_number and not isinstance(number, numpy.generic):
            number = float(number) if isinstance(number, Real) else complex(number)
        self._comm.check_same("numbers", [number] * is_number)
        if not is_number:
            return NotImplemented
        dtype = element_type(numpy.result_type(self.dtype, number))
        # A warning may be set to raise, and only the ranks that hold certain elements would see it.
        with numpy.errstate(all="ignore"):
            value = dtype.type(number)
            keeps_zeros = operation(dtype.type(0), value) == 0
            if self.is_sparse and not keeps_zeros:
                raise ValueError(f"to {operation.__name__} by {value} would make the absent "
                                 "blocks NaN: use to_dense()")
            if in_place:
                check_out(self, self.shape, dtype, "same_kind")
                lost = {"unit", "hermitian"} if value.imag else {"unit"}
                self._check_can_hold(self._properties() - lost if keeps_zeros else set())
            # C does not read a matrix whose factor is 0, as BLAS does not.
            if operation is numpy.multiply and value and keeps_zeros and dtype == self.dtype:
                return copy(self, self if in_place else None, alpha=value)
            return self._elementwise(operation, value, in_place)

    def _properties(self) -> set[str]:
        """What the structure makes certain: a symmetry, or lower or upper, and unit."""
        structure = self._storage.structure
        if structure == Structure.UNIT_TRIANGULAR:
            return {self.triangle, "unit"}
        if structure == Structure.TRIANGULAR:
            return {self.triangle}
        if structure in (Structure.SYMMETRIC, Structure.HERMITIAN) and self.dtype.kind != "c":
            return {"symmetric", "hermitian"}
        return {self.structure} if structure else set()

    def _check_can_hold(self, properties: set[str]) -> None:
        """An in-place operator writes only the stored triangle, so it must keep the structure."""
        if not self._properties() <= properties:
            raise ValueError(f"{self!r} cannot hold the result: write x = x + y for x += y, or "
                             "work on its copy()")

    def _readable(self: Same, dtype: numpy.dtype[Any]) -> Same:
        """The same values in a form that C can read with an op."""
        result = self if self.dtype == dtype else self._converted(dtype)
        return result if result._op else result.H._as_stored().H

    def _handle(self) -> int:
        """For the calls that work on what is stored."""
        self.context._handle()
        if self._op != Op.N:
            raise ValueError("this needs the matrix itself or a copy(), not its .T, .H or conj()")
        return self._storage.handle

    @abstractmethod
    def _as_stored(self: Same) -> Same:
        """The same values and structure in a form that needs no op."""

    @abstractmethod
    def _with_structure(self: Same, structure: Structure, triangle: str) -> Same: ...

    @abstractmethod
    def _like(self: Same, dtype: numpy.dtype[Any]) -> Same:
        """General zeros of this view's shape."""

    @abstractmethod
    def _for_product(self: Same, a: Any, b: Any, dtype: numpy.dtype[Any]) -> Same:
        """Zeros for a product of which this is a factor."""

    @abstractmethod
    def _converted(self: Same, dtype: numpy.dtype[Any]) -> Same: ...

    @abstractmethod
    def _elementwise(self: Same, operation: numpy.ufunc, value: Any, in_place: bool) -> Same:
        """Multiplies or divides by a NumPy scalar, which has the result's type."""

    @abstractmethod
    def _overlaps(self, other: Operand) -> bool:
        """Collective."""

    @abstractmethod
    def _has_layout_of(self, other: Operand) -> bool:
        """Whether adding the other to this one is local work, which C cannot refuse."""

    @abstractmethod
    def _is_same_view(self, other: Operand) -> bool: ...

    # These write a matrix without an op, from readable ones that do not overlap it.

    @abstractmethod
    def _multiply(self, alpha: complex, a: Any, b: Any, beta: complex,
                  sparsity: Sparsity | None) -> None: ...

    @abstractmethod
    def _update(self, alpha: complex, a: Any, beta: complex) -> None: ...

    @abstractmethod
    def _scale(self, factor: complex) -> None: ...


def check_operands(*operands: Operand) -> None:
    for operand in operands:
        if not isinstance(operand, Operand):
            raise TypeError(f"expected a matrix of Weft's, not {type(operand).__name__}")
        if operand.context is not operands[0].context:
            raise ValueError("the matrices belong to different contexts")
    operands[0].context._handle()


def result_type(a: Operand, b: Operand, *factors: complex) -> numpy.dtype[Any]:
    """As in NumPy 2, a factor can make a result complex, but not more precise."""
    dtype = a.dtype if a.dtype == b.dtype else numpy.result_type(a.dtype, b.dtype)
    for factor in factors:
        if not isinstance(factor, (float, int, Complex)):
            raise TypeError(f"a factor is a number, not {type(factor).__name__}")
        if factor.imag:
            dtype = numpy.result_type(dtype, "complex64")
    return dtype


def check_cast(dtype: numpy.dtype[Any], wanted: numpy.dtype[Any], casting: Any) -> None:
    if wanted != dtype and not numpy.can_cast(dtype, wanted, casting):
        raise TypeError(f"the result is {dtype}, but out is {wanted}")


def check_out(out: Operand, shape: tuple[int, ...], dtype: numpy.dtype[Any], casting: Any) -> None:
    if out.shape != shape:
        raise ValueError(f"the result has shape {shape}, but out has {out.shape}")
    check_cast(dtype, out.dtype, casting)


def zeros_like(a: Same, dtype: DTypeLike | None = None) -> Same:
    """Collective. A general matrix with the shape and layout of another."""
    check_operands(a)
    return a._like(a.dtype if dtype is None else element_type(dtype))


def _without_overlap(out: Operand, operand: Same) -> Same:
    return (operand.copy() if out._overlaps(operand) else operand)._readable(out.dtype)


def _multiply(alpha: complex, a: Operand, b: Operand, beta: complex, out: Operand,
              sparsity: Sparsity | None) -> None:
    if out._conjugated:
        _multiply(alpha.conjugate(), a.conj(), b.conj(), beta.conjugate(), out.conj(), sparsity)
    elif out._transposed:
        _multiply(alpha, b.T, a.T, beta, out.T, sparsity)
    else:
        out._multiply(alpha, _without_overlap(out, a), _without_overlap(out, b), beta, sparsity)


def matmul(a: Same, b: Same, out: Same | None = None, *, alpha: complex = 1,
           beta: complex = 0, filter_eps: float = 0, retain_sparsity: bool = False,
           provider: Callable[[Array, Array], None] | None = None) -> Same:
    """Collective. out = alpha * a @ b + beta * out. It is block-sparse if both factors are.

    The last three arguments are for that case. `provider` is told the rows and columns of this
    rank's new blocks, and may lend `out` arrays for them with `borrow`. If it raises an exception,
    the product is completed in Weft's own memory, and then all ranks raise it.

    An `out` with a structure takes half the products. If it is block-sparse and has a symmetry, the
    product must have that symmetry too."""
    check_operands(a, b, a if out is None else out)
    if a.shape[1] != b.shape[0]:
        raise ValueError(f"shapes {a.shape} and {b.shape} cannot be multiplied")
    is_sparse = a.is_sparse and b.is_sparse
    if not is_sparse and (filter_eps or retain_sparsity or provider):
        raise ValueError("filter_eps, retain_sparsity and provider need two block-sparse factors")
    dtype = result_type(a, b, alpha, beta)
    if out is None and retain_sparsity:
        raise ValueError("retain_sparsity keeps the blocks of out, but there is no out")
    if out is None:
        out = (b if a.is_sparse else a)._for_product(a, b, dtype)
    elif out.is_sparse != is_sparse:
        raise TypeError(f"the result is {'block-sparse' if is_sparse else 'dense'}, but out is not")
    check_out(out, (a.shape[0], b.shape[1]), dtype, "safe")
    _multiply(alpha, a, b, beta, out,
              Sparsity(float(filter_eps), retain_sparsity, provider) if is_sparse else None)
    return out


def _update(alpha: complex, a: Operand, beta: complex, out: Operand) -> None:
    if out._conjugated:
        _update(alpha.conjugate(), a.conj(), beta.conjugate(), out.conj())
    elif out._transposed:
        _update(alpha, a.T, beta, out.T)
    elif not out._is_same_view(a):
        out._update(alpha, _without_overlap(out, a), beta)
    else:
        out._comm.check_same("numbers", [alpha, beta])
        if beta:
            out._update(alpha, a.copy(), beta)
        elif alpha != 1:
            out._scale(alpha)


def copy(a: Same, out: Same | None = None, *, alpha: complex = 1, beta: complex = 0) -> Same:
    """Collective. out = alpha * a + beta * out, between any layouts and grids."""
    check_operands(a, a if out is None else out)
    dtype = result_type(a, a, alpha, beta)
    if out is None:
        out = a._like(dtype)
    check_out(out, a.shape, dtype, "same_kind")
    _update(alpha, a, beta, out)
    return out


def _add(alpha: complex, a: Operand, beta: complex, b: Operand, out: Same) -> Same:
    _update(alpha, a, 0, out)
    _update(beta, b, 1, out)
    return out


def add(a: Same, b: Same, out: Same | None = None, *, alpha: complex = 1,
        beta: complex = 1) -> Same:
    """Collective. out = alpha * a + beta * b. A new result is block-sparse if both terms are."""
    check_operands(a, b, a if out is None else out)
    if a.shape != b.shape:
        raise ValueError(f"shapes {a.shape} and {b.shape} cannot be added")
    dtype = result_type(a, b, alpha, beta)
    if out is None:
        return _add(alpha, a, beta, b, (b if a.is_sparse and not b.is_sparse else a)._like(dtype))
    check_out(out, a.shape, dtype, "same_kind")
    out._comm.check_same("numbers", [alpha, beta])
    if out._is_same_view(b):
        return copy(a, out, alpha=alpha, beta=beta)
    if out._is_same_view(a):
        return copy(b, out, alpha=beta, beta=alpha)
    # C must not refuse the second term once the first is in out.
    if out._has_layout_of(b) and not out._overlaps(b):
        return _add(alpha, a, beta, b, out)
    return copy(_add(alpha, a, beta, b, out._like(dtype)), out)
