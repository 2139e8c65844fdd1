"""A context: its settings, counters and grids, and the ways to make a matrix."""

from __future__ import annotations

import ctypes
import math
import re
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Callable, Hashable

import numpy
from numpy.typing import ArrayLike, DTypeLike

from . import dense, rows, sparse
from .algebra import Operand, copy, matmul
from .constants import (DEFAULT_DEVICE, MAX_BLOCK, Backend, Counter, EventKind, FileFlag, NodeFact,
                        Option, Order, ShapeCounter, Structure, Triangle, Type)
from .dense import DenseStorage, Matrix
from .library import Error, check, create, lib
from .machine import Device, decode, device_at, encode_option, grid_for
from .resources import Grid, Resources, position_in
from .signatures import Event, Layout, Observer
from .sparse import SparseMatrix
from .values import (TYPES, Array, FileName, Pair, as_array, choice, column_stride, element_type,
                     file_arguments, integer, integers, layout, pair)

if TYPE_CHECKING:
    from mpi4py import MPI

_IS_HDF5 = re.compile(rb"\.(h5|hdf5|mat)(:|$)", re.IGNORECASE)
_USUAL_BLOCK = 16  # of a block-sparse matrix that is made of a dense one


@dataclass(frozen=True)
class FileFacts:
    shape: tuple[int, int] | None  # a .bin file tells neither this nor the type
    dtype: numpy.dtype[Any]
    digits: int
    left_out: str  # the lines and columns of a table that are not the matrix's
    sparse_block: int = 0  # the size that suits it, if it is a sparse matrix in HDF5


def _block_sizes(extent: int, block_sizes: ArrayLike) -> Array:
    """The list, repeated. Only a single size is cut short, so that a wrong list is noticed."""
    if type(block_sizes) is int and 0 < block_sizes <= MAX_BLOCK:
        equal = numpy.full(-(-extent // block_sizes), block_sizes, numpy.intc)
        equal[-1:] = (extent - 1) % block_sizes + 1
        return equal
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


def _local_shape(grid: Grid, c_layout: Layout) -> tuple[int, int]:
    extents = ctypes.c_int64(), ctypes.c_int64()
    check(lib.weft_local_shape(grid.handle, *map(ctypes.byref, (c_layout, *extents))))
    return extents[0].value, extents[1].value


def _check_local(array: Array, shape: tuple[int, int]) -> None:
    if array.ndim != 2 or (array.shape != shape and (array.size > 0 or 0 not in shape)):
        raise ValueError(f"the array has shape {array.shape}, but the rank's part has {shape}")
    if not (column_stride(array) and array.flags.writeable):
        raise ValueError('the array must be writable and stored by columns: use order="F"')


class Context:
    """A group of ranks, with the plans and buffers that last between calls."""

    def __init__(self, communicator: MPI.Intracomm | None = None, **options: int | str) -> None:
        """Collective, by default over all ranks. The options are those of `set`."""
        from mpi4py import MPI
        communicator = MPI.COMM_WORLD if communicator is None else communicator
        if not isinstance(communicator, MPI.Comm):
            raise TypeError(f"expected an mpi4py communicator, not {type(communicator).__name__}")
        self._resources = Resources(self, communicator)
        self._comm = self._resources.comm
        self._is_open = True
        self._root_grids: dict[int | None, Grid] = {}
        self.rank: int = communicator.rank
        self.size: int = communicator.size
        self._comm.agree(lambda: self.set(**options))

    def _handle(self) -> int:
        if not self._is_open:
            raise ValueError("the context is closed")
        return self._resources.handle

    def _checked_root(self, root: int) -> int:
        self._handle()
        if not 0 <= integer(root) < self.size:
            raise ValueError(f"the root is {root}, but there are {self.size} ranks")
        return root

    def close(self) -> None:
        """Collective. Of its matrices, only the `local` arrays remain usable."""
        if self._is_open:
            self._is_open = False
            self._resources.free()

    def __enter__(self) -> Context:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        # The exception may be this rank's alone, and must reach the user in place of a hang.
        if kind is not None:
            self._is_open = False
            self._resources.abandon()
        self.close()

    def __reduce__(self) -> str:
        raise TypeError("a context cannot be copied or pickled")

    def trim(self) -> None:
        """Collective. Gives back the buffers that are kept between calls."""
        handle = self._handle()
        self._resources.free_dropped()
        lib.weft_context_trim(handle)

    def set(self, **options: int | str) -> None:
        """Such as threads=2, memory_limit="256MiB" or algorithm="stationary-c"."""
        handle = self._handle()
        settings = dict(map(encode_option, options, options.values()))
        before = {option: lib.weft_context_get(handle, option) for option in settings}
        try:
            for setting in settings.items():
                check(lib.weft_context_set(handle, *setting))
        except Error:
            for setting in before.items():
                lib.weft_context_set(handle, *setting)
            raise

    @property
    def options(self) -> dict[str, Any]:
        return {option.name.lower(): decode(option, lib.weft_context_get(self._handle(), option))
                for option in Option}

    def node(self) -> dict[str, int]:
        """Facts about this rank's node."""
        return {fact.name.lower(): lib.weft_node(self._handle(), fact) for fact in NodeFact}

    def use(self, backend: str, device: int = DEFAULT_DEVICE) -> None:
        """Collective. Later products are computed on "cpu", "cuda", "opencl" or "auto"."""
        handle = self._handle()
        self._resources.free_dropped()
        check(lib.weft_context_use(handle, choice(Backend, backend), integer(device)))

    @property
    def backend(self) -> str:
        return str(lib.weft_backend_name(lib.weft_context_backend(self._handle())).decode())

    @property
    def device(self) -> Device | None:
        address = lib.weft_context_device(self._handle())
        return device_at(address) if address else None

    def native(self) -> int:
        """The cl_context or CUcontext of this rank's device."""
        return create(lib.weft_context_native, self._handle())

    def counters(self) -> dict[str, Any]:
        """This rank's totals, and the plan of the latest operation."""
        return {key.name.lower(): decode(key, lib.weft_counter_read(self._handle(), key))
                for key in Counter}

    def reset_counters(self) -> None:
        lib.weft_counters_reset(self._handle())

    def shapes(self) -> list[dict[str, int]]:
        """This rank's part of the latest block-sparse product, by the shape of its blocks."""
        handle = self._handle()
        return [{key.name.lower(): lib.weft_shape_read(handle, shape, key) for key in ShapeCounter}
                for shape in range(lib.weft_shape_count(handle))]

    def observe(self, observer: Callable[[dict[str, Any]], object] | None) -> None:
        """Calls a function after each local product, copy, wait and message. None ends that.

        If the function raises an exception, the operation ends first, and all ranks raise it."""
        def tell(event: int, user: None) -> None:
            assert observer
            found = Event.from_address(event)
            fields = {field[0]: getattr(found, field[0]) for field in Event._fields_}
            observer({**fields, "kind": EventKind(fields["kind"]).name.lower()})

        callback = None if observer is None else self._comm.callback(Observer, tell)
        lib.weft_context_observe(self._handle(), callback, None)
        self._comm.observer = callback

    def _cached_grid(self, key: Hashable, shape: tuple[int, int], make: Callable[[], int]) -> Grid:
        grids = self._resources.grids
        if key not in grids:
            handle = make()
            grids[key] = Grid(shape, position_in(handle), handle)
        return grids[key]

    def grid(self, rows: int, columns: int, order: str = "row-major") -> Grid:
        """The first rows * columns ranks, in "row-major" or "column-major" order."""
        handle, key = self._handle(), (integer(rows), integer(columns), choice(Order, order))
        return self._cached_grid(key, key[:2], lambda: create(lib.weft_grid_create, handle, *key))

    def grid_of(self, ranks: ArrayLike) -> Grid:
        """The grid in which rank ranks[row][column] is at (row, column)."""
        handle, table = self._handle(), integers(ranks)
        rows, columns = table.shape if table.ndim == 2 else (0, 0)
        return self._cached_grid((rows, table.tobytes()), (rows, columns), lambda: create(
            lib.weft_grid_create_mapped, handle, rows, columns, table.ctypes.data))

    def grid_from_positions(self, row: int, column: int) -> Grid:
        """Collective. Each rank says where it is, as BLACS has told it, or -1 and -1."""
        handle = self._handle()
        place = self._comm.agree(lambda: (integer(row), integer(column)))
        places = tuple(self._comm.mpi.allgather(place))
        rows, columns = (max(indices) + 1 for indices in zip(*places))
        return self._cached_grid(places, (rows, columns), lambda: create(
            lib.weft_grid_create_from_positions, handle, *place))

    def _as_grid(self, grid: Grid | Pair | None) -> Grid:
        self._handle()
        if not isinstance(grid, Grid):
            return self.grid(*(grid_for(self.size) if grid is None else pair(grid, "grid")))
        if grid not in self._resources.grids.values():
            raise ValueError("the grid belongs to another context")
        return grid

    def _grid_of_root(self, root: int | None) -> Grid:
        """In which one rank, or each, holds a whole matrix."""
        if root not in self._root_grids:
            self._root_grids[root] = (self.grid(1, self.size) if root is None
                                      else self.grid_of([[root]]))
        return self._root_grids[root]

    def _layout(self, shape: Pair, block: Pair | None, grid: Grid | Pair | None,
                first_block: Pair = 0, source: Pair | None = 0) -> tuple[Grid, Layout]:
        """What is not given follows the shape, as in the command."""
        extents = pair(shape, "shape")
        ranks = self._as_grid(grid_for(self.size, extents) if grid is None else grid)
        if block is None:
            block = lib.weft_block_choose(*extents, *ranks.shape)
        return ranks, layout(extents, block, first_block, source)

    def _default_layout(self, shape: tuple[int, int]) -> tuple[Grid, Layout]:
        return self._layout(shape, None, None)

    def _multiply_array(self, matrix: Operand, array: Array, is_on_left: bool) -> Any:
        def prepare() -> Any:
            source = rows.as_source(array)
            return source.astype(numpy.result_type(matrix.dtype, source.dtype), "F", copy=False)

        self._handle()
        values = self._comm.agree(prepare)
        self._comm.check_same_array("arrays", values)
        whole = dense.wrap_whole(self, None, values.shape, values)
        if array.ndim == 2:
            factor = copy(whole, self.zeros(values.shape, values.dtype))
            return factor @ matrix if is_on_left else matrix @ factor
        matrix = matrix.T if is_on_left else matrix
        result = self._comm.agree(lambda: numpy.empty((matrix.shape[0], 1), values.dtype))
        matmul(matrix, whole, dense.wrap_whole(self, None, result.shape, result))
        return result[:, 0]

    # The rest is collective, but for `local_shape`. A `grid` is a Grid or its shape.

    def zeros(self, shape: Pair, dtype: DTypeLike = float, *, block: Pair | None = None,
              grid: Grid | Pair | None = None, first_block: Pair = 0, source: Pair | None = 0,
              on_device: bool = False) -> Matrix:
        """`source` is the grid position of the first block; with None every rank holds all."""
        return dense.zeros(self, *self._layout(shape, block, grid, first_block, source),
                           element_type(dtype), on_device, block is None and grid is None)

    def eye(self, shape: Pair, dtype: DTypeLike = float, **options: Any) -> Matrix:
        """The identity. The options are those of `zeros`."""
        matrix = self.zeros(shape, dtype, **options)
        matrix.add_to_diagonal(1)
        return matrix

    def random(self, shape: Pair, dtype: DTypeLike = float, *, seed: int = 1,
               **options: Any) -> Matrix:
        """Uniform in [-1, 1). The values depend on the seed, and not on the layout or the ranks."""
        matrix, number = self.zeros(shape, dtype, **options), integer(seed, 64)
        self._comm.check_same("seeds", divmod(number, 2**32))
        matrix._call(lib.weft_matrix_set_random, number, changes=True)
        return matrix

    def sparse(self, block_sizes: ArrayLike, column_block_sizes: ArrayLike | None = None,
               dtype: DTypeLike = float, *, grid: Grid | Pair | None = None,
               row_owners: ArrayLike | None = None, column_owners: ArrayLike | None = None,
               structure: str = "general", triangle: str = "lower") -> SparseMatrix:
        """A matrix without blocks. Its owners are rows and columns of the grid, or balanced.

        If it is symmetric, hermitian, antisymmetric or triangular, it stores only one triangle."""
        sizes = block_sizes, block_sizes if column_block_sizes is None else column_block_sizes
        return sparse.empty(self, self._as_grid(grid), element_type(dtype),
                            [numpy.atleast_1d(integers(cut)) for cut in sizes],
                            [None if owners is None else integers(owners)
                             for owners in (row_owners, column_owners)],
                            choice(Structure, structure), choice(Triangle, triangle))

    def _sparse_of_shape(self, shape: tuple[int, int], dtype: DTypeLike, grid: Grid | Pair | None,
                         sizes: ArrayLike, column_sizes: ArrayLike | None) -> SparseMatrix:
        """The command's grid is the squarest, with its longer side along the matrix's."""
        if grid is None:
            short = max(side for side in range(1, math.isqrt(self.size) + 1)
                        if self.size % side == 0)
            grid = (self.size // short, short)[::1 if shape[0] > shape[1] else -1]
        return sparse.empty(self, self._as_grid(grid), element_type(dtype), [
            _block_sizes(shape[0], sizes),
            _block_sizes(shape[1], sizes if column_sizes is None else column_sizes)])

    def _from_rows(self, given: rows.Rows, fill: Callable[[Matrix], object], block: Pair | None,
                   grid: Grid | Pair | None, sizes: ArrayLike | None,
                   column_sizes: ArrayLike | None, filter_eps: float) -> Any:
        """`fill` puts dense rows into a dense matrix."""
        if not given.is_sparse and sizes is None and column_sizes is None:
            if filter_eps:
                raise ValueError("filter_eps needs a block-sparse matrix: give block_sizes")
            matrix = self.zeros(given.shape, given.dtype, block=block, grid=grid)
            fill(matrix)
            return matrix
        is_default = sizes is None and block is None
        if sizes is None:
            sizes = (integer(block) if block is not None else
                     rows.choose_block(self._comm, given) if given.is_sparse else _USUAL_BLOCK)
        blocks = self._sparse_of_shape(given.shape, given.dtype, grid, sizes, column_sizes)
        blocks._storage.is_default = is_default
        if given.is_sparse:
            sparse.set_rows(blocks, given.own)
        else:
            matrix = self.zeros(given.shape, given.dtype)
            fill(matrix)
            copy(matrix, blocks)
        if filter_eps:
            blocks.filter(filter_eps)
        return blocks

    def from_rows(self, array: Any, *, block: Pair | None = None, grid: Grid | Pair | None = None,
                  block_sizes: ArrayLike | None = None,
                  column_block_sizes: ArrayLike | None = None, filter_eps: float = 0) -> Any:
        """A copy of the ranks' arrays, one below the other. A rank may give any number of rows.

        It is block-sparse from SciPy, or with `block_sizes`."""
        self._handle()
        given = rows.survey(self._comm, array)
        return self._from_rows(given, lambda matrix: dense.set_rows(matrix, given.own), block, grid,
                               block_sizes, column_block_sizes, filter_eps)

    def scatter(self, array: Any, *, block: Pair | None = None, grid: Grid | Pair | None = None,
                root: int = 0, block_sizes: ArrayLike | None = None,
                column_block_sizes: ArrayLike | None = None, filter_eps: float = 0) -> Any:
        """A copy of the root's array. It is block-sparse from SciPy, or with `block_sizes`."""
        given = rows.survey(self._comm, array if self.rank == self._checked_root(root) else None)

        def fill(matrix: Matrix) -> None:
            copy(dense.wrap_whole(self, root, given.shape[::-1], given.own.T).T if given.is_by_rows
                 else dense.wrap_whole(self, root, given.shape, given.own), matrix)

        return self._from_rows(given, fill, block, grid, block_sizes, column_block_sizes,
                               filter_eps)

    def local_shape(self, shape: Pair, *, block: Pair | None = None,
                    grid: Grid | Pair | None = None, first_block: Pair = 0,
                    source: Pair | None = 0) -> tuple[int, int]:
        """Of this rank's part of such a matrix."""
        return _local_shape(*self._layout(shape, block, grid, first_block, source))

    def wrap(self, local: Array, shape: Pair, *, block: Pair | None = None,
             grid: Grid | Pair | None = None, first_block: Pair = 0,
             source: Pair | None = 0) -> Matrix:
        """A matrix in the ranks' own arrays, which are stored by columns. Nothing is copied."""
        self._handle()

        def wrap_own() -> Matrix:
            element_type(as_array(local).dtype)
            where = self._layout(shape, block, grid, first_block, source)
            _check_local(local, _local_shape(*where))
            return dense.wrap(self, *where, local)

        return self._comm.agree(wrap_own)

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

        return self._comm.agree(wrap_own)

    def wrap_on_device(self, buffer: int, offset: int, stride: int, shape: Pair, dtype: DTypeLike,
                       *, block: Pair | None = None, grid: Grid | Pair | None = None,
                       first_block: Pair = 0, source: Pair | None = 0) -> Matrix:
        """A matrix in a CUDA pointer or a cl_mem, which the caller keeps alive."""
        ranks, c_layout = self._layout(shape, block, grid, first_block, source)
        element = element_type(dtype)
        return self._comm.agree(lambda: Matrix(DenseStorage(self, ranks, element, create(
            lib.weft_matrix_wrap_on_device, ranks.handle, TYPES[element], ctypes.byref(c_layout),
            buffer, integer(offset, 64), integer(stride, 64)))))

    def inspect(self, path: FileName, **keys: int | str) -> FileFacts:
        """A matrix file's shape, the smallest type that holds it, and the digits that it keeps."""
        return self._inspect(*self._file_arguments(path, keys))

    def _file_arguments(self, path: FileName, keys: dict[str, int | str]) -> tuple[bytes, int]:
        self._handle()
        return self._comm.agree(partial(file_arguments, path, keys))

    def _inspect(self, name: bytes, flags: int) -> FileFacts:
        code, digits = ctypes.c_int(Type.FLOAT64), ctypes.c_int()
        rows, columns = ctypes.c_int64(), ctypes.c_int64()
        check(lib.weft_file_inspect_as(self._handle(), name, flags,
                                       *map(ctypes.byref, (code, rows, columns))))
        left_out, sparse_block = lib.weft_file_left_out().decode(), lib.weft_file_sparse_block()
        check(lib.weft_file_digits(self._handle(), name, ctypes.byref(digits)))
        return FileFacts((rows.value, columns.value) if rows.value >= 0 else None,
                         numpy.dtype(lib.weft_type_name(code).decode()), digits.value, left_out,
                         sparse_block)

    def load(self, path: FileName, dtype: DTypeLike | None = None, *,
             shape: tuple[int, int] | None = None, block: Pair | None = None,
             grid: Grid | Pair | None = None, block_sizes: ArrayLike | None = None,
             column_block_sizes: ArrayLike | None = None, **keys: int | str) -> Any:
        """A matrix file, which every rank must see. It is block-sparse with `block_sizes`, or if it
        is sparse in HDF5 and there is no `block`.

        The keys are a job's: dataset, header, index, skip_rows, empty, decimal, format and order.
        """
        name, flags = self._file_arguments(path, keys)
        if block_sizes is None and column_block_sizes is not None:
            raise ValueError("column_block_sizes needs block_sizes")
        is_default = False
        if shape is None or dtype is None or _IS_HDF5.search(name):
            is_complex = dtype is not None and numpy.dtype(dtype).kind == "c"
            facts = self._inspect(name, flags | FileFlag.COMPLEX * is_complex)
            shape, dtype = shape or facts.shape, facts.dtype if dtype is None else dtype
            is_default = block_sizes is None and block is None and facts.sparse_block > 0
            block_sizes = facts.sparse_block if is_default else block_sizes
        if shape is None:
            raise ValueError(f"{path} does not tell its shape: give shape, and dtype")
        if block_sizes is None:
            matrix = self.zeros(shape, dtype, block=block, grid=grid)
            self._comm.run(lib.weft_matrix_load_as, matrix._handle(), name, flags)
            return matrix
        blocks = self._sparse_of_shape(shape, dtype, grid, block_sizes, column_block_sizes)
        blocks._storage.is_default = is_default
        self._comm.run(lib.weft_sparse_load_as, blocks._handle(), name, flags)
        return blocks
