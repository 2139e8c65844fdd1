"""What needs no context: facts about the library, the devices, and the local BLAS."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy

from . import signatures
from .constants import (MAX_EXTENT, Algorithm, Backend, Counter, Offload, Op, Option, Topic,
                        Transport)
from .library import check, create, lib
from .values import TYPES, Array, as_array, choice, column_stride, element_type, integer, scalar

_TYPICAL_ORDER = 4096


@dataclass(frozen=True)
class Device:
    backend: str
    number: int
    name: str
    pci_address: str
    memory_bytes: int
    has_float64: bool
    is_processor: bool


def device_at(address: int) -> Device:
    found = signatures.Device.from_address(address)
    return Device(lib.weft_backend_name(found.backend).decode(), found.number,
                  found.name.decode(errors="replace"), found.pci_address.decode(),
                  found.memory_bytes, bool(found.has_float64), bool(found.is_processor))


def devices(backend: str) -> list[Device]:
    """Those of "cuda" or "opencl". If there is none, UnavailableError says why."""
    code, count = choice(Backend, backend), ctypes.c_int()
    check(lib.weft_device_count(code, ctypes.byref(count)))
    return [device_at(create(lib.weft_device_describe, code, number))
            for number in range(count.value)]


def about() -> dict[str, Any]:
    """The library's version, its BLAS and its kernels."""
    facts = {topic.name.lower(): lib.weft_about(topic).decode(errors="replace") for topic in Topic}
    return {**facts, "blas_most_callers": lib.weft_blas_most_callers()}


def choose_grid(ranks: int, m: int = _TYPICAL_ORDER, n: int = _TYPICAL_ORDER,
                k: int = _TYPICAL_ORDER, ops: str = "NN") -> tuple[int, int]:
    """The shape of grid that suits an m x n x k product best."""
    op_a, op_b = (choice(Op, letter) for letter in ops)
    rows, columns = ctypes.c_int(), ctypes.c_int()
    check(lib.weft_grid_choose(integer(ranks), op_a, op_b, *(integer(x, 64) for x in (m, n, k)),
                               ctypes.byref(rows), ctypes.byref(columns)))
    return rows.value, columns.value


@lru_cache(maxsize=256)
def grid_for(ranks: int, shape: tuple[int, int] = (_TYPICAL_ORDER,) * 2) -> tuple[int, int]:
    """The command's, for the matrix's product with a square one on its shorter side."""
    m, n = (min(max(extent, 1), MAX_EXTENT) for extent in shape)
    return choose_grid(ranks, m, n, min(m, n))


def default_memory_limit(operand_bytes: int) -> int:
    return int(lib.weft_default_memory_limit(integer(operand_bytes, 64)))


def set_blas_threads(count: int) -> None:
    """For `blas_gemm` and the program's own calls. Matrices follow the option `threads`."""
    check(lib.weft_blas_set_threads(integer(count)))


def blas_gemm(a: Array, b: Array, alpha: complex = 1) -> Array:
    """alpha * a @ b for two arrays of this rank's, on the BLAS that Weft uses."""
    a, b = as_array(a), as_array(b)
    if a.ndim != 2 or b.ndim != 2 or a.shape[1] != b.shape[0]:
        raise ValueError(f"shapes {a.shape} and {b.shape} cannot be multiplied")
    dtype = element_type(numpy.result_type(a, b))
    a, b = (numpy.require(array, dtype, ["F", "A"]) for array in (a, b))
    c = numpy.empty((a.shape[0], b.shape[1]), dtype, "F")
    check(lib.weft_blas_gemm(TYPES[dtype], Op.N, Op.N, *c.shape, a.shape[1], scalar(alpha),
                             a.ctypes.data, column_stride(a), b.ctypes.data, column_stride(b),
                             scalar(0), c.ctypes.data, column_stride(c)))
    return c


def encode_option(name: str, value: int | str) -> tuple[Option, int]:
    option = choice(Option, name)
    if not isinstance(value, str):
        return option, integer(value, 64)
    if option in (Option.MEMORY_LIMIT, Option.DEVICE_MEMORY):
        size = ctypes.c_int64()
        check(lib.weft_parse_bytes(value.encode(), ctypes.byref(size)))
        return option, size.value
    if option == Option.ALGORITHM:
        return option, choice(Algorithm, value)
    if option == Option.OFFLOAD:
        return option, choice(Offload, value)
    if option == Option.TRANSPORT:
        return option, choice(Transport, value)
    raise TypeError(f"{name} is a number, not {value!r}")


def decode(key: Option | Counter, value: int) -> Any:
    """The value of an option or a counter, as a word if it has one."""
    if key.name == "ALGORITHM":
        return lib.weft_algorithm_name(value).decode()
    if key.name == "TRANSPORT":
        return lib.weft_transport_name(value).decode()
    return lib.weft_offload_name(value).decode() if key.name == "OFFLOAD" else value
