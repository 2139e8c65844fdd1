"""Block-sparse matrices to and from SciPy's. Elements travel as rows, columns and values."""

from __future__ import annotations

import ctypes
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy

from .library import check, lib
from .values import Array

if TYPE_CHECKING:
    from .sparse import SparseMatrix


class _Blocks:
    """The blocks in which some elements lie."""

    def __init__(self, matrix: SparseMatrix, rows: Array, columns: Array) -> None:
        ends = [numpy.cumsum(sizes, dtype=numpy.int64) for sizes in matrix.block_sizes]
        width = max(len(ends[1]), 1)
        keys, self.of_element = numpy.unique(
            numpy.searchsorted(ends[0], rows, "right") * width
            + numpy.searchsorted(ends[1], columns, "right"), return_inverse=True)
        self.rows, self.columns = numpy.divmod(keys, width)
        self.heights = matrix.block_sizes[0][self.rows].astype(numpy.int64)
        self.widths = matrix.block_sizes[1][self.columns]
        self.first_rows = ends[0][self.rows] - self.heights
        self.first_columns = ends[1][self.columns] - self.widths


def _split_by_owner(matrix: SparseMatrix, source: Any) -> list[tuple[Array, ...]]:
    elements = source.tocoo()
    blocks = _Blocks(matrix, elements.row, elements.col)
    owners = numpy.fromiter(map(matrix.owner, blocks.rows.tolist(), blocks.columns.tolist()),
                            int)[blocks.of_element]
    counts = numpy.bincount(owners, minlength=matrix.context.size)
    return [(elements.row[chosen], elements.col[chosen], elements.data[chosen])
            for chosen in numpy.split(numpy.argsort(owners, kind="stable"), counts.cumsum()[:-1])]


def _put(matrix: SparseMatrix, rows: Array, columns: Array, values: Array) -> None:
    blocks = _Blocks(matrix, rows, columns)
    counts = blocks.heights * blocks.widths
    starts, each = counts.cumsum() - counts, blocks.of_element
    packed = numpy.zeros(counts.sum(), matrix.dtype)
    packed[starts[each] + rows - blocks.first_rows[each]
           + (columns - blocks.first_columns[each]) * blocks.heights[each]] = values
    addresses, handle = packed.ctypes.data + starts * packed.itemsize, matrix._handle()
    for block in zip(blocks.rows.tolist(), blocks.columns.tolist(), addresses.tolist()):
        check(lib.weft_sparse_put(handle, *block))


def scatter(matrix: SparseMatrix, source: Any, root: int) -> None:
    """Collective. A block exists if the source lists an entry of it."""
    comm = matrix.context._comm
    is_root = matrix.context.rank == root
    parts = comm.agree(lambda: _split_by_owner(matrix, source) if is_root else [])
    for rank, part in enumerate(parts):
        if rank != root:
            comm.mpi.send(part, rank)
    own = parts[root] if parts else comm.mpi.recv(source=root)
    comm.agree(lambda: _put(matrix, *own))


def _nonzeros(matrix: SparseMatrix) -> tuple[Array, ...]:
    table = numpy.array([(block.first_row, block.first_column, block.rows,
                          block.rows * block.columns, block.values or 0)
                         for block in matrix._walk()], numpy.int64).reshape(-1, 5)
    first_rows, first_columns, heights, counts, addresses = table.T
    ends = counts.cumsum()
    starts, packed = ends - counts, numpy.empty(counts.sum(), matrix.dtype)
    for move in zip((packed.ctypes.data + starts * packed.itemsize).tolist(), addresses.tolist(),
                    (counts * packed.itemsize).tolist()):
        ctypes.memmove(*move)
    places = numpy.flatnonzero(packed)
    each = numpy.searchsorted(ends, places, "right")
    columns, rows = numpy.divmod(places - starts[each], heights[each])
    return first_rows[each] + rows, first_columns[each] + columns, packed[places]


def _assemble(matrix: SparseMatrix, parts: list[tuple[Array, ...]]) -> Any:
    if not parts:
        return None
    from scipy.sparse import csr_array  # type: ignore[import]
    rows, columns, values = map(numpy.concatenate, zip(*parts))
    return csr_array((values, (rows, columns)), shape=matrix.shape)


def gather(matrix: SparseMatrix, root: int | None) -> Any:
    """Collective."""
    context, collector = matrix.context, matrix.context._checked_root(root or 0)
    comm = context._comm
    own = comm.agree(lambda: _nonzeros(matrix))
    parts = []
    if context.rank == collector:
        parts = [own if rank == collector else comm.mpi.recv(source=rank)
                 for rank in range(context.size)]
    else:
        comm.mpi.send(own, collector)
    whole = comm.agree(partial(_assemble, matrix, parts))
    return comm.mpi.bcast(whole, collector) if root is None else whole
