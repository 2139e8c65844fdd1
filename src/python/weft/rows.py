"""The rows that each rank holds as NumPy's or SciPy's, on their way to and from C."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy

from .constants import MAX_BLOCK
from .library import check, lib
from .signatures import Csr
from .values import (DTYPES, TYPES, Array, address, as_array, column_stride, element_type_for,
                     vector_at)

if TYPE_CHECKING:
    from .communicator import Communicator

# Smaller blocks of a BSR matrix are faster as CSR.
_LEAST_BLOCK_ELEMENTS = 9


class Rows(NamedTuple):
    """One rank's, and what all have together."""

    own: Any
    first: int
    shape: tuple[int, int]
    dtype: numpy.dtype[Any]
    is_sparse: bool
    is_by_rows: bool  # how the rank with the most stores a dense array


def as_source(array: Any) -> Any:
    """A CSR or BSR matrix, or an array that is stored by columns or by rows."""
    source = array if hasattr(array, "tocsr") else as_array(array)
    dtype = element_type_for(source.dtype)
    if source.ndim not in (1, 2):
        raise ValueError(f"a matrix has two dimensions, not {source.ndim}")
    source = source.reshape((source.shape[0], 1)) if source.ndim == 1 else source
    if isinstance(source, numpy.ndarray):
        is_usable = source.dtype == dtype and (column_stride(source) or column_stride(source.T))
        return source if is_usable else source.astype(dtype, "F")
    if source.dtype != dtype:
        # SciPy sums repeated entries in place, even in astype.
        source = source.tocsr(copy=True)
        source.sum_duplicates()
        return source.astype(dtype)
    height, width = getattr(source, "blocksize", (1, 1))
    return source if height * width >= _LEAST_BLOCK_ELEMENTS else source.tocsr()


def survey(comm: Communicator, array: Any) -> Rows:
    """Collective. A rank without rows may give None. Types are promoted."""
    own = None

    def describe() -> tuple[int, ...]:
        nonlocal own
        if array is None:
            return -1, 0, 0, 0, 0
        own = as_source(array)
        is_dense = isinstance(own, numpy.ndarray)
        return (*own.shape, TYPES[own.dtype], not is_dense, is_dense and not column_stride(own))

    facts = comm.share(describe)
    largest = max(facts)
    if largest[0] < 0:
        raise ValueError("there is no array on any rank, or on the root of a scatter")
    _, columns, code, is_sparse, is_by_rows = largest
    dtype, rows, first = DTYPES[code], 0, 0
    for rank, other in enumerate(facts):
        first = rows if rank == comm.rank else first
        if other[0] > 0:
            rows += other[0]
            if (other[1], other[3]) != (columns, is_sparse):
                raise ValueError("all ranks' rows must have one length, and be all dense or all "
                                 "sparse")
            dtype = dtype if other[2] == code else numpy.result_type(dtype, DTYPES[other[2]])
    if own is None or facts[comm.rank][0] == 0:
        own = numpy.empty((0, columns), dtype)
    if any(other[0] > 0 and DTYPES[other[2]] != dtype for other in facts):
        def promoted(given: Any = own) -> Any:
            return given if given.dtype == dtype else given.copy().astype(dtype)

        own = comm.agree(promoted)
    return Rows(own, first, (rows, columns), dtype, bool(is_sparse), bool(is_by_rows))


def as_csr(source: Any) -> tuple[Csr, tuple[Array, ...]]:
    """Also gives the arrays, which must outlive it. An array without rows counts too."""
    if isinstance(source, numpy.ndarray):
        starts = numpy.zeros(1, numpy.intc)
        return Csr(starts=address(starts), index_bytes=4), (starts,)
    is_narrow = source.indptr.dtype == source.indices.dtype == numpy.int32
    index = numpy.int32 if is_narrow else numpy.int64
    lists = (numpy.ascontiguousarray(source.indptr, index),
             numpy.ascontiguousarray(source.indices, index), numpy.ascontiguousarray(source.data))
    block = getattr(source, "blocksize", (1, 1))
    if len(lists[0]) != source.shape[0] // block[0] + 1:
        raise ValueError("the sparse matrix's indptr does not fit its shape")
    return Csr(source.shape[0], min(len(lists[1]), len(lists[2])), *map(address, lists),
               lists[0].itemsize, 0, *block), lists


def choose_block(comm: Communicator, rows: Rows) -> int:
    """Collective. That of the rank with the most entries."""
    def choose() -> tuple[int, int]:
        source, size = rows.own, ctypes.c_int()
        height, width = getattr(source, "blocksize", (0, 0))
        if 0 < height == width <= MAX_BLOCK:
            return source.data.size, height
        csr, _lists = as_csr(source.tocsr() if height else source)
        check(lib.weft_csr_choose_block(ctypes.byref(csr), rows.first, ctypes.byref(size)))
        return csr.entries, size.value

    return max(comm.share(choose))[1]


class OwnedCsr:
    """Rows in Weft's memory, which lasts as long as any array that is made of it."""

    def __init__(self, count: int) -> None:
        self.csr, self._free = Csr(count), lib.weft_csr_free
        self.pointer = ctypes.byref(self.csr)

    def __del__(self) -> None:
        self._free(self.pointer)

    def as_scipy(self, columns: int, dtype: numpy.dtype[Any]) -> Any:
        from scipy.sparse import csr_array  # type: ignore[import]
        csr = self.csr
        index = numpy.dtype(numpy.int32 if csr.index_bytes == 4 else numpy.int64)
        return csr_array((vector_at(self, csr.values, dtype, csr.entries),
                          vector_at(self, csr.columns, index, csr.entries),
                          vector_at(self, csr.starts, index, csr.rows + 1)), (csr.rows, columns))
