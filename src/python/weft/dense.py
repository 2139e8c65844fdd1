"""Dense block-cyclic matrices."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING, Any

import numpy

from .algebra import OTHER_TRIANGLE, Operand, Sparsity, Storage, check_operands, copy, result_type
from .constants import REPLICATED, Op, Order, Structure, Triangle
from .helpers import Helpers
from .library import create, lib
from .signatures import Layout, Scalar
from .values import (TYPES, Array, FileName, address, array_at, as_array, choice, column_stride,
                     scalar)

if TYPE_CHECKING:
    from .context import Context
    from .resources import Grid


class DenseStorage(Storage):
    corner = 0, 0  # in the matrix that owns the memory

    def __init__(self, context: Context, grid: Grid, dtype: numpy.dtype[Any], handle: int,
                 owner: object = None, is_wrapped: bool = True) -> None:
        self.context, self.grid, self.dtype, self.owner = context, grid, dtype, owner
        self.memory = object()  # the same in its views
        self.is_wrapped = is_wrapped  # so other matrices may lie in the same memory
        self.layout = lib.weft_matrix_layout(handle)
        self.shape = self.layout.rows, self.layout.columns
        self.is_on_device = bool(lib.weft_matrix_is_on_device(handle))
        self._free = lib.weft_matrix_free
        if self.is_on_device:
            context._resources.on_device.add(handle)
            self._free = context._resources.dropped_on_device.append
        self.handle = handle

    def __del__(self) -> None:
        if self.handle:
            self._free(self.handle)

    def _view(self, handle: int, row: int = 0, column: int = 0) -> DenseStorage:
        self.context._resources.free_dropped()
        # Not the parent itself, or a loop that takes views of views would keep them all.
        owner = self.owner if isinstance(self.owner, DenseStorage) else self
        view = DenseStorage(self.context, self.grid, self.dtype, handle, owner, self.is_wrapped)
        view.is_default = self.is_default
        view.memory, view.corner = self.memory, (self.corner[0] + row, self.corner[1] + column)
        return view

    def part(self, row: int, column: int, rows: int, columns: int) -> DenseStorage:
        self.context._handle()
        handle = create(lib.weft_matrix_view, self.handle, row, column, rows, columns)
        return self._view(handle, row, column)

    def view_as(self, structure: Structure, triangle: Triangle) -> DenseStorage:
        self.context._handle()
        view = self._view(create(lib.weft_matrix_view_as, self.handle, structure, triangle))
        view.structure, view.triangle = structure, triangle
        return view


def zeros(context: Context, grid: Grid, c_layout: Layout, dtype: numpy.dtype[Any],
          on_device: bool = False, is_default: bool = False) -> Matrix:
    context._handle()
    context._resources.free_dropped()
    constructor = lib.weft_matrix_create_on_device if on_device else lib.weft_matrix_create
    handle = create(constructor, grid.handle, TYPES[dtype], ctypes.byref(c_layout))
    storage = DenseStorage(context, grid, dtype, handle, is_wrapped=False)
    storage.is_default = is_default
    return Matrix(storage)


def wrap(context: Context, grid: Grid, c_layout: Layout, array: Array) -> Matrix:
    """The array must hold this rank's part by columns."""
    handle = create(lib.weft_matrix_wrap, grid.handle, TYPES[array.dtype], ctypes.byref(c_layout),
                    address(array), column_stride(array))
    return Matrix(DenseStorage(context, grid, array.dtype, handle, array))


def wrap_whole(context: Context, root: int | None, shape: tuple[int, ...], array: Array) -> Matrix:
    """A matrix that lies whole on one rank, or on each."""
    source = REPLICATED if root is None else 0
    return wrap(context, context._grid_of_root(root),
                Layout(*shape, shape[0] or 1, shape[1] or 1, 0, 0, source, source), array)


def set_rows(matrix: Matrix, rows: Array) -> None:
    """Collective. The array is stored by columns or by rows."""
    stride = column_stride(rows)
    matrix._comm.run(lib.weft_matrix_set_rows, matrix._handle(), len(rows),
                     Order.COLUMN_MAJOR if stride else Order.ROW_MAJOR, address(rows),
                     stride or column_stride(rows.T))


def _bounds(index: object, extent: int) -> tuple[int, int]:
    if index is Ellipsis:
        return 0, extent
    if not isinstance(index, slice):
        raise TypeError(f"a matrix takes slices such as [2:3, :], not {index!r}")
    start, stop, step = index.indices(extent)
    if step != 1:
        raise ValueError(f"a slice has a step of 1, not {step}")
    return start, max(stop - start, 0)


class Matrix(Helpers):
    """A dense matrix in blocks that are distributed over a grid. A Context makes them."""

    _storage: DenseStorage
    __iter__ = None

    @property
    def block(self) -> tuple[int, int]:
        sizes = self._storage.layout.block_rows, self._storage.layout.block_columns
        return sizes[::-1] if self._transposed else sizes

    @property
    def is_on_device(self) -> bool:
        return self._storage.is_on_device

    @property
    def local(self) -> Array:
        """This rank's part as it is stored, in the matrix's own memory, which it keeps alive."""
        if self._conjugated or self.is_on_device:
            raise ValueError("a matrix that is conjugated or on a device has no local array")
        handle = self._storage.handle
        shape = lib.weft_matrix_local_rows(handle), lib.weft_matrix_local_columns(handle)
        part = array_at(self._storage, lib.weft_matrix_data(handle), self.dtype, shape,
                        lib.weft_matrix_stride(handle))
        return part.T if self._transposed else part

    @local.setter
    def local(self, values: Any) -> None:
        self.local[...] = as_array(values)

    def _global_indices(self, of_stored_columns: bool) -> Array:
        self.context._handle()
        stored, d = self._storage.layout, of_stored_columns
        count = (lib.weft_matrix_local_rows, lib.weft_matrix_local_columns)[d](self._storage.handle)
        source = (stored.source_row, stored.source_column)[d]
        if source == REPLICATED or self.grid.position is None or self.grid.shape[d] == 1:
            return numpy.arange(count)
        extent, parts = max(self._storage.shape[d], 1), self.grid.shape[d]
        block = min((stored.block_rows, stored.block_columns)[d], extent)
        first = min((stored.first_rows, stored.first_columns)[d] or block, extent)
        # The blocks after the first are cyclic from the part after the source.
        part = (self.grid.position[d] - source - 1) % parts
        head = min(first, count) * (part == parts - 1)
        cycles, width = -((head - count) // block), min(block, count)
        indices = numpy.empty(head + cycles * width, int)
        indices[:head] = numpy.arange(head)
        starts = first + (numpy.arange(cycles) * parts + part) * block
        numpy.add(starts[:, None], numpy.arange(width), out=indices[head:].reshape(cycles, width))
        return indices[:count]

    @property
    def global_rows(self) -> Array:
        """Where the rows of `local` lie in the whole matrix."""
        return self._global_indices(self._transposed)

    @property
    def global_columns(self) -> Array:
        return self._global_indices(not self._transposed)

    def device_buffer(self) -> tuple[int, int, int]:
        """The CUDA pointer or cl_mem of this rank's part, and its offset and stride in elements."""
        offset = ctypes.c_int64()
        buffer = lib.weft_matrix_buffer(self._handle(), ctypes.byref(offset))
        return buffer or 0, offset.value, lib.weft_matrix_stride(self._handle())

    def shares_local_memory(self, other: Matrix) -> bool:
        self.context._handle()
        other.context._handle()
        return bool(lib.weft_matrix_overlaps(self._storage.handle, other._storage.handle))

    def __getitem__(self, key: Any) -> Any:
        """Slices give a part, in the same memory. Two numbers give an element, collectively."""
        index = self._element_index(key)
        return self._part(key) if index is None else self._element(*index)

    def _stored_element(self, row: int, column: int) -> Any:
        return Matrix(self._storage.part(row, column, 1, 1)).gather(None)[0, 0]

    def _part(self, key: Any) -> Matrix:
        indices = key if isinstance(key, tuple) else (key, ...)
        if len(indices) != 2:
            raise IndexError(f"a matrix has two dimensions, not {len(indices)}")
        if self._storage.structure != Structure.GENERAL:
            raise ValueError(f"a {self.structure} view has no parts: take them of its copy()")
        bounds = list(map(_bounds, indices, self.shape))
        (row, rows), (column, columns) = bounds[::-1] if self._transposed else bounds
        return Matrix(self._storage.part(row, column, rows, columns), self._transposed,
                      self._conjugated)

    def __setitem__(self, key: Any, value: Operand | complex) -> None:
        """Collective for a matrix."""
        index = self._element_index(key)
        part = self._part(key if index is None else tuple(slice(i, i + 1) for i in index))
        if isinstance(value, Operand):
            copy(value, part)
        elif numpy.ndim(value) > 0:
            raise TypeError("a part takes a number, or a matrix of Weft's: scatter the array")
        elif self._conjugated:
            part.conj()[...] = value.conjugate()
        else:
            # Converted apart, since a rank without elements would not notice a wrong type.
            part.local[...] = as_array(value).astype(self.dtype, casting="same_kind")

    def _view_as(self, structure: Structure, triangle: str) -> Matrix:
        side = choice(Triangle, triangle)
        view = self._storage.view_as(structure, OTHER_TRIANGLE[side] if self._transposed else side)
        return Matrix(view, self._transposed, self._conjugated)

    def _with_structure(self, structure: Structure, triangle: str) -> Matrix:
        """A view of a view may read only what that stores."""
        view, own = self._view_as(structure, triangle), self._storage.structure
        lacks_diagonal = own == Structure.UNIT_TRIANGULAR != structure
        if own and (view.triangle != self.triangle or lacks_diagonal):
            raise ValueError(f"{self!r} does not store all of that triangle: take the view of its "
                             "copy(), or of its general()")
        return view

    def general(self) -> Matrix:
        """All that is stored."""
        return self._view_as(Structure.GENERAL, "lower")

    def fill_other_triangle(self) -> None:
        """Collective. Writes the mirror, or zeros, into the triangle that a view does not store."""
        self._comm.run(lib.weft_fill_other_triangle, self.context._handle(), self._storage.handle)

    def gather(self, root: int | None = 0) -> Any:
        has_it = root is None or root == self.context.rank
        self.context._handle()
        array = self._comm.agree(
            lambda: numpy.empty(self.shape if has_it else (0, 0), self.dtype, "F"))
        copy(self, wrap_whole(self.context, root, self.shape, array))
        return array if has_it else None

    def to_rows(self, count: int | None = None) -> Array:
        rows = self._comm.agree(
            lambda: numpy.empty((self._row_count(count), self.shape[1]), self.dtype))
        whole = self._general_on_host()
        self._comm.run(lib.weft_matrix_get_rows, whole._handle(), len(rows), Order.ROW_MAJOR,
                       address(rows), self.shape[1])
        return rows

    def _call(self, function: Any, *arguments: Any, changes: bool = False) -> None:
        if not self._storage.is_on_device:
            return super()._call(function, *arguments)
        on_host = Matrix(self._storage)._general_on_host()
        on_host._call(function, *arguments)
        if changes:
            copy(on_host, Matrix(self._storage))

    def norm(self) -> float:
        result = ctypes.c_double()
        self._call(lib.weft_matrix_norm, ctypes.byref(result))
        return result.value

    def largest(self) -> float:
        result = ctypes.c_double()
        self._call(lib.weft_matrix_largest, ctypes.byref(result))
        return result.value

    def trace(self) -> complex:
        result = Scalar()
        self._call(lib.weft_matrix_trace, ctypes.byref(result))
        return self._number(result)

    def vdot(self, other: Operand) -> complex:
        check_operands(self, other)
        if not isinstance(other, Matrix):
            raise TypeError("vdot needs two dense matrices, or two block-sparse ones")
        dtype, total = result_type(self, other), Scalar()
        pair = [each._general_on_host() if each.is_on_device else each for each in (self, other)]
        a, b = (each if each.dtype == dtype else each._converted(dtype) for each in pair)
        if a._op != b._op:
            a, b = a._as_stored(), b._as_stored()
        self._comm.run(lib.weft_matrix_dot, a._storage.handle, b._storage.handle,
                       ctypes.byref(total))
        return a._number(total)

    def save(self, path: FileName, **keys: int | str) -> None:
        arguments, whole = self.context._file_arguments(path, keys), self._general_on_host()
        self._comm.run(lib.weft_matrix_save_as, whole._handle(), *arguments)

    def _general_on_host(self) -> Matrix:
        """The same values on the host, all of them stored, and with no op."""
        if self._op == Op.N and not self._storage.structure and not self.is_on_device:
            return self
        return copy(self, self._for_shape(self.shape, self.block, self.dtype, False))

    def _for_shape(self, shape: tuple[int, int], block: tuple[int, int], dtype: numpy.dtype[Any],
                   on_device: bool) -> Matrix:
        """Zeros for a result. Only a layout that the user chose is passed on."""
        if self._storage.is_default:
            return zeros(self.context, *self.context._default_layout(shape), dtype, on_device, True)
        return zeros(self.context, self.grid, Layout(*shape, *block), dtype, on_device)

    def _as_stored(self) -> Matrix:
        if self._op == Op.N:
            return self
        return self.copy()._view_as(self._storage.structure, self.triangle)

    def _like(self, dtype: numpy.dtype[Any]) -> Matrix:
        stored = self._storage
        if self._transposed:
            return self._for_shape(self.shape, self.block, dtype, stored.is_on_device)
        return zeros(self.context, self.grid, stored.layout, dtype, stored.is_on_device,
                     stored.is_default)

    def _for_product(self, a: Operand, b: Operand, dtype: numpy.dtype[Any]) -> Matrix:
        left, right = (factor if isinstance(factor, Matrix) else self for factor in (a, b))
        return self._for_shape((a.shape[0], b.shape[1]), (left.block[0], right.block[1]), dtype,
                               left.is_on_device and right.is_on_device)

    def _converted(self, dtype: numpy.dtype[Any]) -> Matrix:
        stored = self._storage
        result = zeros(self.context, self.grid, stored.layout, dtype, False, stored.is_default)
        with numpy.errstate(all="ignore"):
            result.local[...] = Matrix(stored).local
        view = result._storage.view_as(stored.structure, stored.triangle)
        return Matrix(view, self._transposed, self._conjugated)

    def _elementwise(self, operation: numpy.ufunc, value: Any, in_place: bool) -> Matrix:
        source = self._general_on_host()
        if in_place or (source is not self and value.dtype == self.dtype):
            result = source
        else:
            result = source._like(value.dtype)
        operation(source.local, value, out=result.local, dtype=value.dtype)
        if in_place:
            return copy(result, self)
        return copy(result, self._like(value.dtype)) if self.is_on_device else result

    def _overlaps(self, other: Operand) -> bool:
        ours, theirs = self._storage, other._storage
        if not isinstance(theirs, DenseStorage):
            return False
        if ours.memory is not theirs.memory:
            return (ours.is_wrapped or theirs.is_wrapped) and bool(
                self._comm.maximum(lib.weft_matrix_overlaps(ours.handle, theirs.handle))[0])
        return all(max(first, second) < min(first + ours.shape[d], second + theirs.shape[d])
                   for d, (first, second) in enumerate(zip(ours.corner, theirs.corner)))

    def _has_layout_of(self, other: Operand) -> bool:
        ours, theirs = self._storage, other._storage
        return (isinstance(theirs, DenseStorage) and not (ours.structure or theirs.structure)
                and (ours.grid, bytes(ours.layout), ours.is_on_device, self._op)
                == (theirs.grid, bytes(theirs.layout), theirs.is_on_device, other._op))

    def _is_same_view(self, other: Operand) -> bool:
        ours, theirs = self._storage, other._storage
        return (isinstance(theirs, DenseStorage) and ours.memory is theirs.memory
                and (ours.corner, ours.shape, ours.structure, self._op)
                == (theirs.corner, theirs.shape, theirs.structure, other._op)
                and (not ours.structure or ours.triangle == theirs.triangle))

    def _multiply(self, alpha: complex, a: Any, b: Any, beta: complex,
                  sparsity: Sparsity | None) -> None:
        if a.is_sparse:
            a._apply(alpha, b._general_on_host(), beta, self)
        elif b.is_sparse:
            self._update(alpha, (b.T @ a.T).T, beta)
        else:
            self._comm.run(lib.weft_multiply, self.context._handle(), a._op, b._op, scalar(alpha),
                           a._storage.handle, b._storage.handle, scalar(beta), self._storage.handle)

    def _update(self, alpha: complex, a: Any, beta: complex) -> None:
        source = a.to_dense() if a.is_sparse else a
        self._comm.run(lib.weft_copy, self.context._handle(), source._op, scalar(alpha),
                       source._storage.handle, scalar(beta), self._storage.handle)

    def _scale(self, factor: complex) -> None:
        # A product of no terms, which also works on a device or a triangle.
        whole = self.general()
        self._multiply(0, whole[:, :0], whole[:0, :], factor, None)
