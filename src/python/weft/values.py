"""Python's values as C takes them. ctypes would cut an integer short without a word."""

from __future__ import annotations

import functools
import operator
import os
from enum import IntEnum
from typing import Any, Mapping, Sequence, TypeVar, Union

import numpy
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .constants import REPLICATED, FileFlag, Type
from .signatures import Layout, Scalar

Array = NDArray[Any]
Pair = Union[int, Sequence[int]]
FileName = Union[str, "os.PathLike[str]"]
Choice = TypeVar("Choice", bound=IntEnum)

TYPES = {numpy.dtype(member.name.lower()): member for member in Type}
DTYPES = {int(member): dtype for dtype, member in TYPES.items()}


def integer(value: Any, bits: int = 32) -> int:
    number = operator.index(value)
    if number.bit_length() >= bits:
        raise ValueError(f"{number} does not fit in {bits} bits")
    return number


def as_array(values: Any) -> Array:
    """As numpy.asarray, which would drop a mask."""
    if type(values) is not numpy.ndarray:
        values = numpy.ma.MaskedArray(values)  # type: ignore[no-untyped-call]
        if values.mask.any():
            raise TypeError("a matrix has no masked elements: give the array's filled(value)")
    return numpy.asarray(values)


def integers(values: ArrayLike) -> Array:
    array = as_array(values)
    if array.size > 0 and array.dtype.kind not in "iu":
        raise TypeError(f"expected whole numbers, not {array.dtype}")
    narrow = numpy.array(array, numpy.intc, order="C")
    if (narrow != array).any():
        raise ValueError("a number does not fit in 32 bits")
    return narrow


def pair(value: Pair, name: str, bits: int = 64) -> tuple[int, int]:
    """For rows and for columns. One number stands for both."""
    if isinstance(value, int):
        value = value, value
    if (isinstance(value, tuple) and len(value) == 2 and isinstance(value[0], int)
            and isinstance(value[1], int)):
        return integer(value[0], bits), integer(value[1], bits)
    both = numpy.ravel(numpy.array(value, object))
    if numpy.ndim(value) > 0 and len(both) != 2:
        raise ValueError(f"{name} is a number or a pair, not {value!r}")
    return integer(both[0], bits), integer(both[-1], bits)


def scalar(value: complex) -> Scalar:
    return Scalar(value.real, value.imag)


@functools.lru_cache(maxsize=64)
def _member(kind: type[IntEnum], name: str) -> Any:
    return kind.__members__.get(name.upper().replace("-", "_"))


def choice(kind: type[Choice], name: str) -> Choice:
    member: Choice | None = _member(kind, str(name))
    if member is None:
        raise ValueError(f"{name!r} is not one of {', '.join(each.name.lower() for each in kind)}")
    return member


def element_type(dtype: DTypeLike) -> numpy.dtype[Any]:
    found = numpy.dtype(dtype)
    if found not in TYPES:
        raise TypeError(f"a matrix holds {', '.join(map(str, TYPES))}; not {found}")
    return found


def element_type_for(dtype: numpy.dtype[Any]) -> numpy.dtype[Any]:
    """The type of element that data of a NumPy type becomes."""
    if dtype in TYPES:
        return dtype
    if dtype.kind in "biu":
        return numpy.dtype(float)
    return element_type(numpy.result_type(dtype, "float32") if dtype.kind in "fc" else dtype)


def layout(shape: Pair, block: Pair, first_block: Pair = 0, source: Pair | None = 0) -> Layout:
    """With no source, every rank of the grid holds everything."""
    return Layout(*pair(shape, "shape"), *pair(block, "block"), *pair(first_block, "first_block"),
                  *pair(REPLICATED if source is None else source, "source", 32))


_FILE_FLAGS: dict[str, dict[Any, int]] = {
    "header": {True: FileFlag.HEADER, False: FileFlag.NO_HEADER},
    "index": {True: FileFlag.INDEX, False: FileFlag.NO_INDEX},
    "decimal": {"point": FileFlag.DECIMAL_POINT, "comma": FileFlag.DECIMAL_COMMA},
    "empty": {"nan": FileFlag.EMPTY_NAN, "skip": FileFlag.EMPTY_SKIP},
    "format": {"auto": 0, "table": FileFlag.TABLE, "lawrite": FileFlag.LAWRITE},
    "order": {"row": FileFlag.BY_ROWS, "column": 0}}


def _file_flags(keys: Mapping[str, int | str]) -> int:
    """From the keys with which a job describes a file."""
    others = dict(keys)
    flags = integer(others.pop("skip_rows", 0)) * FileFlag.SKIP_ROW
    if not 0 <= flags < 2**31:
        raise ValueError(f"skip_rows is from 0 to {2**31 // FileFlag.SKIP_ROW - 1}")
    for key, value in others.items():
        if key not in _FILE_FLAGS:
            raise TypeError(f"unexpected keyword argument {key!r}")
        if value not in _FILE_FLAGS[key]:
            raise ValueError(f"{key} is one of {list(_FILE_FLAGS[key])}, not {value!r}")
        flags |= _FILE_FLAGS[key][value]
    return flags


def file_arguments(path: FileName, keys: Mapping[str, int | str]) -> tuple[bytes, int]:
    name, others = os.fsencode(path), dict(keys)
    if (dataset := others.pop("dataset", None)) is not None:
        if not name.lower().endswith((b".h5", b".hdf5", b".mat")):
            raise ValueError(f"dataset needs a file of HDF5, not {path!r}")
        name += b":" + str(dataset).encode()
    if b"\0" in name:
        raise ValueError(f"the file name {path!r} has a null character")
    return name, _file_flags(others)


def address(array: Array) -> int:
    return int(array.ctypes.data)


def column_stride(array: Array) -> int:
    """In elements; 0 unless it is a matrix that is stored by columns, which BLAS could use."""
    if array.ndim != 2 or not array.flags.aligned:
        return 0
    if array.flags.f_contiguous:
        return max(1, array.shape[0])
    stride, rest = divmod(array.strides[1], array.itemsize)
    has_columns = array.shape[0] == 1 or array.strides[0] == array.itemsize
    return stride if has_columns and rest == 0 and stride >= array.shape[0] else 0


class Memory:
    """Weft's memory as NumPy sees it. An array that is made of this keeps the owner alive."""

    def __init__(self, owner: object, address: int, dtype: numpy.dtype[Any],
                 shape: tuple[int, int], stride: int) -> None:
        self.owner = owner
        self.__array_interface__ = {"version": 3, "data": (address, False), "typestr": dtype.str,
                                    "shape": shape,
                                    "strides": (dtype.itemsize, stride * dtype.itemsize)}


def array_at(owner: object, address: int, dtype: numpy.dtype[Any], shape: tuple[int, int],
             stride: int) -> Array:
    if 0 in shape:
        return numpy.empty(shape, dtype, "F")
    return numpy.asarray(Memory(owner, address, dtype, shape, stride))


def vector_at(owner: object, address: int, dtype: numpy.dtype[Any], length: int) -> Array:
    return array_at(owner, address, dtype, (length, 1), length)[:, 0]
