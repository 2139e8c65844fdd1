"""Block-sparse matrices."""

from __future__ import annotations

import ctypes
from functools import cached_property
from typing import TYPE_CHECKING, Any, Iterator, Sequence

import numpy
from numpy.typing import ArrayLike

from . import dense
from .algebra import Operand, Sparsity, Storage, check_operands, copy, result_type
from .constants import RETAIN_SPARSITY, Op, Structure, Triangle
from .helpers import Helpers
from .library import check, create, lib
from .rows import OwnedCsr, as_csr
from .signatures import Block, Blocking, Provider, Scalar
from .values import (TYPES, Array, FileName, Pair, array_at, as_array, choice, integer, integers,
                     scalar, vector_at)

if TYPE_CHECKING:
    from .context import Context
    from .resources import Grid


def _balanced(sizes: Array, parts: int) -> Array:
    owners = numpy.empty_like(sizes)
    check(lib.weft_sparse_balance(len(sizes), sizes.ctypes.data, parts, owners.ctypes.data))
    return owners


def _list_at(address: int, count: int) -> Array:
    values = vector_at(None, address, numpy.dtype(numpy.intc), count).copy()
    values.flags.writeable = False
    return values


def _sizes_of(blocking: Blocking) -> bytes:
    return ctypes.string_at(blocking.sizes, blocking.count * ctypes.sizeof(ctypes.c_int))


class SparseStorage(Storage):
    def __init__(self, context: Context, grid: Grid, dtype: numpy.dtype[Any], handle: int) -> None:
        self.context, self.grid, self.dtype = context, grid, dtype
        self._free = lib.weft_sparse_free
        self.handle = handle
        self.shape = lib.weft_sparse_rows(handle), lib.weft_sparse_columns(handle)
        self.blockings: list[Blocking] = [lib.weft_sparse_row_blocking(handle),
                                          lib.weft_sparse_column_blocking(handle)]
        self.structure = Structure(lib.weft_sparse_structure(handle))
        self.triangle = Triangle(lib.weft_sparse_triangle(handle))
        self.borrowed: dict[tuple[int, int], Array] = {}

    def __del__(self) -> None:
        if self.handle:
            self._free(self.handle)

    @cached_property
    def sizes(self) -> list[Array]:
        return [_list_at(blocking.sizes, blocking.count) for blocking in self.blockings]

    @cached_property
    def owners(self) -> list[Array]:
        return [_list_at(blocking.owners, blocking.count) for blocking in self.blockings]


def _create(context: Context, grid: Grid, dtype: numpy.dtype[Any], blockings: Sequence[Blocking],
            structure: Structure = Structure.GENERAL, triangle: Triangle = Triangle.LOWER,
            is_default: bool = False) -> SparseMatrix:
    context._handle()
    handle = create(lib.weft_sparse_create_as, grid.handle, TYPES[dtype],
                    *map(ctypes.byref, blockings), structure, triangle)
    storage = SparseStorage(context, grid, dtype, handle)
    storage.is_default = is_default
    return SparseMatrix(storage)


def empty(context: Context, grid: Grid, dtype: numpy.dtype[Any], sizes: Sequence[Array],
          owners: Sequence[Array | None] = (None, None), structure: Structure = Structure.GENERAL,
          triangle: Triangle = Triangle.LOWER) -> SparseMatrix:
    """The lists hold C's integers, for rows and for columns. Missing owners are balanced."""
    context._handle()
    lists = [(blocking, _balanced(blocking, parts) if given is None else given)
             for blocking, given, parts in zip(sizes, owners, grid.shape)]
    if any(blocking.ndim != 1 or blocking.shape != given.shape for blocking, given in lists):
        raise ValueError("block sizes and their owners are lists of one length")
    blockings = [Blocking(len(blocking), blocking.ctypes.data, given.ctypes.data)
                 for blocking, given in lists]
    return _create(context, grid, dtype, blockings, structure, triangle)


def set_rows(matrix: SparseMatrix, source: Any) -> None:
    """Collective. A block exists if the source lists an entry of it."""
    csr, _lists = matrix._comm.agree(lambda: as_csr(source))
    matrix._comm.run(lib.weft_sparse_set_rows, matrix._handle(), ctypes.byref(csr))


def _any_default(*matrices: Operand) -> bool:
    """Blocks that the user did not choose must not keep matrices from meeting."""
    return any(matrix._storage.is_default for matrix in matrices)


class SparseMatrix(Helpers):
    """A matrix that is cut into blocks, of which only some exist. A Context makes them.

    With a structure, only the blocks of one triangle exist."""

    _storage: SparseStorage
    is_sparse = True
    __iter__ = None

    @property
    def block_sizes(self) -> tuple[Array, Array]:
        """Of the rows, and of the columns."""
        sizes = self._storage.sizes
        return sizes[self._transposed], sizes[not self._transposed]

    @property
    def local_blocks(self) -> int:
        """How many blocks this rank holds."""
        self.context._handle()
        return int(lib.weft_sparse_local_blocks(self._storage.handle))

    def owner(self, row: int, column: int) -> int:
        """The rank where a block lives, whether it exists or not."""
        rank: int = lib.weft_sparse_owner(self._handle(), integer(row), integer(column))
        if rank < 0:
            raise IndexError(f"block ({row}, {column}) is outside the matrix")
        return rank

    def _block_shape(self, row: int, column: int) -> tuple[int, int]:
        self.owner(row, column)
        return int(self._storage.sizes[0][row]), int(self._storage.sizes[1][column])

    def get_block(self, row: int, column: int) -> Array | None:
        """A copy, since operations move blocks; None if it does not exist on this rank."""
        shape = self._block_shape(row, column)
        address = lib.weft_sparse_get(self._handle(), row, column)
        return array_at(self, address, self.dtype, shape, shape[0]).copy("F") if address else None

    def put_block(self, row: int, column: int, values: ArrayLike) -> None:
        """On the block's owner: makes it exist, with a copy of the values."""
        array = self._checked(values, self._block_shape(row, column))
        check(lib.weft_sparse_put(self._handle(), row, column, array.ctypes.data))

    def borrow(self, row: int, column: int, array: Array) -> None:
        """On the block's owner: makes it exist in an array, which operations read and write."""
        shape = self._block_shape(row, column)
        fits = (as_array(array).shape, array.dtype) == (shape, self.dtype)
        if not (fits and array.flags.f_contiguous and array.flags.behaved):
            raise ValueError(f"block ({row}, {column}) needs a writable {self.dtype} array of "
                             f"shape {shape}, in Fortran's order")
        check(lib.weft_sparse_borrow(self._handle(), row, column, array.ctypes.data))
        self._storage.borrowed[row, column] = array

    def reserve(self, rows: ArrayLike, columns: ArrayLike) -> None:
        """On their owner: makes blocks exist. New ones are zeros."""
        lists = integers(rows), integers(columns)
        if lists[0].shape != lists[1].shape:
            raise ValueError("there must be as many rows as columns")
        check(lib.weft_sparse_reserve(self._handle(), lists[0].size,
                                      *(indices.ctypes.data for indices in lists)))

    def blocks(self) -> Iterator[tuple[int, int, Array]]:
        """The row, the column and a copy of each of this rank's blocks."""
        for row, column in [(block.row, block.column) for block in self._walk()]:
            values = self.get_block(row, column)
            if values is not None:
                yield row, column, values

    def _walk(self) -> Iterator[Block]:
        handle, block = self._handle(), Block()
        while lib.weft_sparse_next(handle, ctypes.byref(block)):
            yield block

    def clear(self) -> None:
        """Removes this rank's blocks."""
        lib.weft_sparse_clear(SparseMatrix(self._storage)._handle())
        self._storage.borrowed.clear()

    def filter(self, eps: float) -> None:
        """Removes those of this rank's blocks whose Frobenius norm is below eps."""
        lib.weft_sparse_filter(SparseMatrix(self._storage)._handle(), float(eps))

    # The rest is collective.

    def antisymmetric(self, triangle: str = "lower") -> SparseMatrix:
        """A copy of one triangle, whose negated transpose is the other. Its diagonal is 0."""
        return self._with_structure(Structure.ANTISYMMETRIC, triangle)

    def __getitem__(self, key: Any) -> Any:
        """One element, by its row and column."""
        index = self._element_index(key)
        if index is None:
            raise TypeError(f"a block-sparse matrix takes an element's two indices, not {key!r}")
        return self._element(*index)

    def _stored_element(self, row: int, column: int) -> Any:
        stored, places = SparseMatrix(self._storage), []
        for sizes, index in zip(self._storage.sizes, (row, column)):
            ends = sizes.cumsum(dtype=numpy.int64)
            block = int(ends.searchsorted(index, "right"))
            places.append((block, index - ends[block] + sizes[block]))
        (row, i), (column, j) = places
        values = stored.get_block(row, column)
        element = numpy.full(1, 0 if values is None else values[i, j], self.dtype)
        self._comm.mpi.Bcast(element, stored.owner(row, column))
        return element[0]

    def norm(self) -> float:
        return float(lib.weft_sparse_norm(SparseMatrix(self._storage)._handle()))

    def largest(self) -> float:
        return float(lib.weft_sparse_largest(SparseMatrix(self._storage)._handle()))

    def trace(self) -> complex:
        return self._number(lib.weft_sparse_trace(SparseMatrix(self._storage)._handle()))

    def gershgorin(self) -> float:
        """The largest sum of magnitudes in a row, which no eigenvalue exceeds."""
        stored, bound = self._as_stored(), ctypes.c_double()
        check(lib.weft_sparse_gershgorin(stored._handle(), ctypes.byref(bound)))
        return bound.value

    def vdot(self, other: SparseMatrix) -> complex:
        check_operands(self, other)
        if not other.is_sparse:
            raise TypeError("vdot needs two block-sparse matrices")
        dtype, total = result_type(self, other), Scalar()
        a, b = (each._readable(dtype)._as_stored() for each in (self, other))
        b = b._cut_into(a._blocking(0), a._blocking(1)) if _any_default(a, b) else b
        self._comm.run(lib.weft_sparse_dot, a._handle(), b._handle(), ctypes.byref(total))
        return a._number(total)

    def to_dense(self, block: Pair | None = None) -> dense.Matrix:
        stored = self._as_stored()
        result = self.context.zeros(self.shape, self.dtype, block=block, grid=self.grid)
        self._comm.run(lib.weft_sparse_to_dense, stored._handle(), result._handle())
        return result

    def _get_rows(self, count: int | None, is_wanted: bool = True) -> Any:
        own = OwnedCsr(self._comm.agree(lambda: self._row_count(count)))
        stored = self._as_stored()
        self._comm.run(lib.weft_sparse_get_rows, stored._handle(), own.pointer)

        def as_scipy() -> Any:
            return own.as_scipy(self.shape[1], self.dtype) if is_wanted else None

        return self._comm.agree(as_scipy)

    def to_rows(self, count: int | None = None) -> Any:
        """They are SciPy's csr_array, without the zeros inside blocks."""
        return self._get_rows(count)

    def gather(self, root: int | None = 0) -> Any:
        """Likewise."""
        collector = self.context._checked_root(root or 0)
        is_collector = self.context.rank == collector
        whole = self._get_rows(self.shape[0] * is_collector, is_collector)
        return self._comm.mpi.bcast(whole, collector) if root is None else whole

    def save(self, path: FileName, **keys: int | str) -> None:
        arguments, stored = self.context._file_arguments(path, keys), self._as_stored()
        self._comm.run(lib.weft_sparse_save_as, stored._handle(), *arguments)

    def _blocking_on(self, grid: Grid, dimension: int) -> Blocking:
        """Its own, or if a result cannot keep the owners, one with balanced ones."""
        own = self._blocking(dimension)
        if grid is self.grid and not self._transposed:
            return own
        owners = _balanced(self.block_sizes[dimension], grid.shape[dimension])
        blocking = Blocking(own.count, own.sizes, owners.ctypes.data)
        blocking.memory = owners
        return blocking

    def _like(self, dtype: numpy.dtype[Any], structure: Structure = Structure.GENERAL,
              triangle: str = "lower") -> SparseMatrix:
        return _create(self.context, self.grid, dtype,
                       [self._blocking_on(self.grid, dimension) for dimension in (0, 1)], structure,
                       choice(Triangle, triangle), self._storage.is_default)

    def _blocking(self, dimension: int) -> Blocking:
        return self._storage.blockings[dimension != self._transposed]

    def _cut_into(self, rows: Blocking, columns: Blocking) -> SparseMatrix:
        """The same values in blocks of these sizes."""
        wanted = [rows, columns][::-1 if self._transposed else 1]
        if list(map(_sizes_of, self._storage.blockings)) == list(map(_sizes_of, wanted)):
            return self
        result = empty(self.context, self.grid, self.dtype,
                       [_list_at(blocking.sizes, blocking.count) for blocking in wanted])
        self._comm.run(lib.weft_sparse_convert, self._storage.handle, result._handle())
        return SparseMatrix(result._storage, self._transposed, self._conjugated)

    def _with_structure(self, structure: Structure, triangle: str) -> SparseMatrix:
        return copy(self, self._like(self.dtype, structure, triangle))

    def _as_stored(self) -> SparseMatrix:
        structure = self._storage.structure
        return self if self._op == Op.N else self._with_structure(structure, self.triangle)

    def _for_product(self, a: SparseMatrix, b: SparseMatrix,
                     dtype: numpy.dtype[Any]) -> SparseMatrix:
        return _create(self.context, a.grid, dtype,
                       (a._blocking_on(a.grid, 0), b._blocking_on(a.grid, 1)),
                       is_default=_any_default(a, b))

    def _converted(self, dtype: numpy.dtype[Any]) -> SparseMatrix:
        stored = SparseMatrix(self._storage)
        result = stored._like(dtype, stored._storage.structure, stored.triangle)
        self._comm.run(lib.weft_sparse_convert, stored._handle(), result._handle())
        return SparseMatrix(result._storage, self._transposed, self._conjugated)

    def _elementwise(self, operation: numpy.ufunc, value: Any, in_place: bool) -> SparseMatrix:
        breaks_mirror = operation is numpy.multiply and self._storage.structure  # by scale_rows
        is_direct = in_place and value.dtype == self.dtype and not breaks_mirror
        result = self if is_direct else self.astype(value.dtype)
        stored = SparseMatrix(result._storage)
        value = value.conjugate() if result._conjugated else value
        if operation is numpy.divide:
            check(lib.weft_sparse_divide(stored._handle(), scalar(value)))
        else:
            stored.scale_rows(numpy.full(stored.shape[0], value))
        return copy(result, self) if in_place else result

    def _has_layout_of(self, other: Operand) -> bool:
        ours, theirs = self._storage, other._storage
        return (isinstance(theirs, SparseStorage) and not ours.structure
                and (ours.grid, self._op) == (theirs.grid, other._op)
                and all(map(numpy.array_equal, ours.sizes + ours.owners,
                            theirs.sizes + theirs.owners)))

    def _overlaps(self, other: Operand) -> bool:
        return other._storage is self._storage

    def _is_same_view(self, other: Operand) -> bool:
        return self._overlaps(other) and self._op == other._op

    def _multiply(self, alpha: complex, a: SparseMatrix, b: SparseMatrix, beta: complex,
                  sparsity: Sparsity | None) -> None:
        assert sparsity
        if _any_default(self, a, b):
            inner = b._blocking(0) if a._storage.is_default else a._blocking(1)
            a, b = a._cut_into(self._blocking(0), inner), b._cut_into(inner, self._blocking(1))
        arguments = (self.context._handle(), a._op, b._op, scalar(alpha), a._storage.handle,
                     b._storage.handle, scalar(beta), self._storage.handle, sparsity.filter_eps,
                     RETAIN_SPARSITY if sparsity.retains else 0)
        provider = sparsity.provider
        if provider is None:
            return self._comm.run(lib.weft_sparse_multiply, *arguments)

        def provide(c: int, count: int, rows: int, columns: int, user: None) -> None:
            assert provider
            provider(_list_at(rows, count), _list_at(columns, count))

        self._comm.run(lib.weft_sparse_multiply_into, *arguments,
                       self._comm.callback(Provider, provide), None, has_callback=True)

    def _apply(self, alpha: complex, x: dense.Matrix, beta: complex, y: dense.Matrix) -> None:
        self._comm.run(lib.weft_sparse_multiply_dense, self.context._handle(), self._op,
                       scalar(alpha), self._storage.handle, x._handle(), scalar(beta), y._handle())

    def _update(self, alpha: complex, a: Any, beta: complex) -> None:
        if isinstance(a, dense.Matrix):
            whole, a = a._general_on_host(), self._like(self.dtype)
            self._comm.run(lib.weft_sparse_from_dense, a._handle(), whole._handle())
        elif _any_default(self, a):
            a = a._cut_into(self._blocking(0), self._blocking(1))
        self._comm.run(lib.weft_sparse_add, self.context._handle(), a._op, scalar(alpha),
                       a._storage.handle, scalar(beta), self._storage.handle)

    def _scale(self, factor: complex) -> None:
        check(lib.weft_sparse_scale(self._handle(), scalar(factor)))
