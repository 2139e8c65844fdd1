"""The ways to make a matrix."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy
from numpy.typing import ArrayLike, DTypeLike

from . import dense, sparse, triplets
from .algebra import copy
from .constants import FileFlag, Type
from .dense import DenseStorage, Matrix
from .engine import Engine
from .library import check, create, lib
from .resources import Grid
from .sparse import SparseMatrix
from .values import (DEFAULT_BLOCK, TYPES, Array, FileName, Pair, as_array, column_stride,
                     element_type, file_arguments, holding_type, integer, integers, layout)

_DEFAULT_SPARSE_BLOCK = 16


@dataclass(frozen=True)
class FileFacts:
    shape: tuple[int, int] | None  # a .bin file tells neither this nor the type
    dtype: numpy.dtype[Any]
    digits: int
    left_out: str  # the lines and columns of a table that are not the matrix's


def _cut(extent: int, block_sizes: ArrayLike) -> Array:
    """The list, repeated. Only a single size is cut short, so that a wrong list is noticed."""
    sizes = numpy.atleast_1d(integers(block_sizes))
    if sizes.ndim != 1 or (sizes < 0).any() or (extent > 0 and not sizes.any()):
        raise ValueError(f"block sizes are a list of positive numbers, not {block_sizes!r}")
    period = int(sizes.sum(dtype=numpy.int64))
    whole, rest = divmod(extent, period) if period else (1, 0)
    ends = sizes.cumsum(dtype=numpy.int64)
    if rest and len(sizes) > 1 and rest not in ends:
        raise ValueError(f"block sizes that add up to {period} do not fit a side of {extent}")
    tail = numpy.diff([0, *ends[ends < rest], rest]) if rest else sizes[:0]
    return integers(numpy.concatenate([numpy.tile(sizes, whole), tail]))


def _as_source(array: Any, is_root: bool) -> Any:
    """A CSR matrix without repeated entries, or an array that is stored by columns or by rows."""
    if not is_root:
        return None
    if array is None:
        raise ValueError("the root has no array to scatter")
    source = array if hasattr(array, "tocsr") else as_array(array)
    dtype = holding_type(source.dtype)
    if source.ndim not in (1, 2):
        raise ValueError(f"a matrix has two dimensions, not {source.ndim}")
    source = source.reshape((source.shape[0], 1)) if source.ndim == 1 else source
    if not isinstance(source, numpy.ndarray):
        # SciPy sums repeated entries in place, even in astype.
        canonical = source.tocsr(copy=True)
        canonical.sum_duplicates()
        return canonical.astype(dtype, copy=False)
    is_usable = source.dtype == dtype and (column_stride(source) or column_stride(source.T))
    return source if is_usable else source.astype(dtype, "F")


def _check_local(array: Array, shape: tuple[int, int]) -> None:
    if array.ndim != 2 or (array.shape != shape and (array.size > 0 or 0 not in shape)):
        raise ValueError(f"the array has shape {array.shape}, but the rank's part has {shape}")
    if not (column_stride(array) and array.flags.writeable):
        raise ValueError('the array must be writable and stored by columns: use order="F"')


class Context(Engine):
    """A group of ranks, with the plans and buffers that last between calls.

    All of these methods but `local_shape` are collective. A `grid` is a Grid or its shape."""

    def zeros(self, shape: Pair, dtype: DTypeLike = float, *, block: Pair = DEFAULT_BLOCK,
              grid: Grid | Pair | None = None, first_block: Pair = 0, source: Pair | None = 0,
              on_device: bool = False) -> Matrix:
        """`source` is the grid position of the first block; with None every rank holds all."""
        return dense.zeros(self, self._as_grid(grid), element_type(dtype),
                           layout(shape, block, first_block, source), on_device)

    def sparse(self, block_sizes: ArrayLike, column_block_sizes: ArrayLike | None = None,
               dtype: DTypeLike = float, *, grid: Grid | Pair | None = None,
               row_owners: ArrayLike | None = None,
               column_owners: ArrayLike | None = None) -> SparseMatrix:
        """A matrix without blocks. Its owners are rows and columns of the grid, or balanced."""
        sizes = block_sizes, block_sizes if column_block_sizes is None else column_block_sizes
        return sparse.empty(self, self._as_grid(grid), element_type(dtype),
                            [numpy.atleast_1d(integers(cut)) for cut in sizes],
                            [None if owners is None else integers(owners)
                             for owners in (row_owners, column_owners)])

    def _cut_into(self, shape: tuple[int, int], dtype: DTypeLike, grid: Grid | Pair | None,
                  sizes: ArrayLike, column_sizes: ArrayLike | None) -> SparseMatrix:
        columns = _cut(shape[1], sizes if column_sizes is None else column_sizes)
        return self.sparse(_cut(shape[0], sizes), columns, dtype, grid=grid)

    def scatter(self, array: Any, *, block: Pair | None = None, grid: Grid | Pair | None = None,
                root: int = 0, block_sizes: ArrayLike | None = None,
                column_block_sizes: ArrayLike | None = None, filter_eps: float = 0) -> Any:
        """A copy of the root's array. It is block-sparse from SciPy, or with `block_sizes`."""
        is_root = self.rank == self._checked_root(root)
        source = self._team.agree(partial(_as_source, array, is_root))
        is_dense = isinstance(source, numpy.ndarray)
        facts = is_root and (source.shape, source.dtype, is_dense,
                             is_dense and not column_stride(source))
        shape, dtype, is_dense, is_by_rows = self._team.communicator.bcast(facts, root)
        result: Matrix | SparseMatrix
        if is_dense and block_sizes is None and column_block_sizes is None:
            if filter_eps:
                raise ValueError("filter_eps needs a block-sparse matrix: give block_sizes")
            result = self.zeros(shape, dtype, block=DEFAULT_BLOCK if block is None else block,
                                grid=grid)
        else:
            if block_sizes is None:
                block_sizes = _DEFAULT_SPARSE_BLOCK if block is None else integer(block)
            result = self._cut_into(shape, dtype, grid, block_sizes, column_block_sizes)
        if is_dense:
            part = source if is_root else numpy.empty((0, 0), dtype)
            copy(dense.whole_on(self, root, shape[::-1], part.T).T if is_by_rows
                 else dense.whole_on(self, root, shape, part), result)
        if isinstance(result, SparseMatrix):
            if not is_dense:
                triplets.scatter(result, source, root)
            result.filter(filter_eps)
        return result

    def local_shape(self, shape: Pair, *, block: Pair = DEFAULT_BLOCK,
                    grid: Grid | Pair | None = None, first_block: Pair = 0,
                    source: Pair | None = 0) -> tuple[int, int]:
        """Of this rank's part of such a matrix."""
        rows, columns = ctypes.c_int64(), ctypes.c_int64()
        check(lib.weft_local_shape(self._as_grid(grid).handle,
                                   ctypes.byref(layout(shape, block, first_block, source)),
                                   ctypes.byref(rows), ctypes.byref(columns)))
        return rows.value, columns.value

    def wrap(self, local: Array, shape: Pair, *, block: Pair = DEFAULT_BLOCK,
             grid: Grid | Pair | None = None, first_block: Pair = 0,
             source: Pair | None = 0) -> Matrix:
        """A matrix in the ranks' own arrays, which are stored by columns. Nothing is copied."""
        ranks = self._as_grid(grid)

        def wrap_own() -> Matrix:
            element_type(as_array(local).dtype)
            _check_local(local, self.local_shape(shape, block=block, grid=ranks,
                                                 first_block=first_block, source=source))
            return dense.around(self, ranks, layout(shape, block, first_block, source), local)

        return self._team.agree(wrap_own)

    def wrap_descriptor(self, local: Array, descriptor: ArrayLike, grid: Grid | Pair) -> Matrix:
        """Likewise, with the layout and stride of a ScaLAPACK descriptor."""
        ranks = self._as_grid(grid)

        def wrap_own() -> Matrix:
            entries, dtype = integers(descriptor).ravel(), element_type(as_array(local).dtype)
            if len(entries) < (11 if 2 in entries[:1] else 9):
                raise ValueError(f"the descriptor has only {len(entries)} entries")
            handle = create(lib.weft_matrix_wrap_descriptor, ranks.handle, TYPES[dtype],
                            entries.ctypes.data, local.ctypes.data)
            matrix = Matrix(DenseStorage(self, ranks, dtype, handle, local))
            (rows, columns), stride = matrix.local.shape, lib.weft_matrix_stride(handle)
            needed = stride * (columns - 1) + rows if rows and columns else 0
            if not (local.flags.f_contiguous and local.flags.behaved and local.size >= needed):
                raise ValueError(f"the descriptor needs a writable array of {needed} elements, "
                                 "stored by columns without gaps")
            return matrix

        return self._team.agree(wrap_own)

    def wrap_on_device(self, buffer: int, offset: int, stride: int, shape: Pair, dtype: DTypeLike,
                       *, block: Pair = DEFAULT_BLOCK, grid: Grid | Pair | None = None,
                       first_block: Pair = 0, source: Pair | None = 0) -> Matrix:
        """A matrix in a CUDA pointer or a cl_mem, which the caller keeps alive."""
        ranks, element = self._as_grid(grid), element_type(dtype)
        spread = layout(shape, block, first_block, source)
        return self._team.agree(lambda: Matrix(DenseStorage(self, ranks, element, create(
            lib.weft_matrix_wrap_on_device, ranks.handle, TYPES[element], ctypes.byref(spread),
            buffer, integer(offset, 64), integer(stride, 64)))))

    def inspect(self, path: FileName, **keys: int | str) -> FileFacts:
        """A matrix file's shape, the smallest type that holds it, and the digits that it keeps."""
        return self._inspect(*self._file_arguments(path, keys))

    def _file_arguments(self, path: FileName, keys: dict[str, int | str]) -> tuple[bytes, int]:
        self._handle()
        return self._team.agree(partial(file_arguments, path, keys))

    def _inspect(self, name: bytes, flags: int) -> FileFacts:
        code, digits = ctypes.c_int(Type.FLOAT64), ctypes.c_int()
        rows, columns = ctypes.c_int64(), ctypes.c_int64()
        check(lib.weft_file_inspect_as(self._handle(), name, flags,
                                       *map(ctypes.byref, (code, rows, columns))))
        left_out = lib.weft_file_left_out().decode()
        check(lib.weft_file_digits(self._handle(), name, ctypes.byref(digits)))
        return FileFacts((rows.value, columns.value) if rows.value >= 0 else None,
                         numpy.dtype(lib.weft_type_name(code).decode()), digits.value, left_out)

    def load(self, path: FileName, dtype: DTypeLike | None = None, *,
             shape: tuple[int, int] | None = None, block: Pair = DEFAULT_BLOCK,
             grid: Grid | Pair | None = None, block_sizes: ArrayLike | None = None,
             column_block_sizes: ArrayLike | None = None, **keys: int | str) -> Any:
        """A matrix file, which every rank must see. It is block-sparse with `block_sizes`.

        The keys are a job's: header, index, skip_rows, empty, decimal, format and order."""
        name, flags = self._file_arguments(path, keys)
        if block_sizes is None and column_block_sizes is not None:
            raise ValueError("column_block_sizes needs block_sizes")
        if shape is None or dtype is None:
            is_complex = dtype is not None and numpy.dtype(dtype).kind == "c"
            facts = self._inspect(name, flags | FileFlag.COMPLEX * is_complex)
            shape, dtype = shape or facts.shape, facts.dtype if dtype is None else dtype
        if shape is None:
            raise ValueError(f"{path} does not tell its shape: give shape, and dtype")
        if block_sizes is None:
            matrix = self.zeros(shape, dtype, block=block, grid=grid)
            self._team.run(lib.weft_matrix_load_as, matrix._handle(), name, flags)
            return matrix
        blocks = self._cut_into(shape, dtype, grid, block_sizes, column_block_sizes)
        self._team.run(lib.weft_sparse_load_as, blocks._handle(), name, flags)
        return blocks
