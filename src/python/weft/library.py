"""The shared library. It is loaded at its first use, so that reading a report starts no MPI."""

from __future__ import annotations

import ctypes
import functools
from pathlib import Path
from typing import Any

from numpy.linalg import LinAlgError

from .constants import VERSION_MAJOR, Status
from .signatures import SIGNATURES


class Error(Exception):
    """A failure that the C library reports. Each kind is also the built-in one that fits."""


class ArgumentError(Error, ValueError):
    """A wrong argument or WEFT_ environment variable."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation failed, or the memory limit is too small."""


class ReadError(Error, OSError):
    """A file is missing, damaged, or does not fit the matrix."""


class WriteError(Error, OSError):
    """A file could not be written."""


class UnavailableError(Error, RuntimeError):
    """This machine or build lacks what was asked for."""


class DeviceError(Error, RuntimeError):
    """A device, its driver or its compiler reported an error."""


class PivotError(Error, LinAlgError):
    """A matrix is not positive definite, or is singular, from the row `index` on."""

    index = -1


_ERRORS: dict[int, type[Error]] = {
    Status.ERROR_ARGUMENT: ArgumentError, Status.ERROR_MEMORY: OutOfMemoryError,
    Status.ERROR_READ: ReadError, Status.ERROR_WRITE: WriteError,
    Status.ERROR_UNAVAILABLE: UnavailableError, Status.ERROR_DEVICE: DeviceError,
    Status.ERROR_PIVOT: PivotError}


def _describe_mpi(user: ctypes.CDLL) -> str:
    text = ctypes.create_string_buffer(1 << 16)
    user.MPI_Get_library_version(text, ctypes.byref(ctypes.c_int()))
    return " ".join(text.value.decode(errors="replace").split("\n")[0].split(",")[0].split())


@functools.lru_cache(maxsize=None)
def _load() -> ctypes.CDLL:
    # First, so that of two libraries with one name, mpi4py's is the one that both get.
    from mpi4py import MPI

    # This is a link, unless pip made the package. The library finds its parts beside the real file.
    path = Path(__file__).with_name(f"libweft.so.{VERSION_MAJOR}").resolve()
    users = ctypes.CDLL(str(path)), ctypes.CDLL(MPI.__file__)
    if len({ctypes.cast(user.PMPI_Comm_dup, ctypes.c_void_p).value for user in users}) > 1:
        ours, theirs = map(_describe_mpi, users)
        raise ImportError(f"Weft is built on one MPI ({ours}) and mpi4py on another ({theirs}). "
                          "Build one of them again, with the other's mpicc.")
    return users[0]


class Library:
    """Each C function is an attribute. A call releases the interpreter's lock."""

    def __getattr__(self, name: str) -> Any:
        if name not in SIGNATURES:
            raise AttributeError(name)
        function = getattr(_load(), name)
        function.restype, *function.argtypes = SIGNATURES[name]
        setattr(self, name, function)
        return function


lib = Library()


def check(status: int) -> None:
    if status:
        raise _ERRORS.get(status, Error)(lib.weft_error_message().decode(errors="replace"))


def create(constructor: Any, *arguments: Any) -> int:
    """Calls a function whose last parameter receives a handle."""
    handle = ctypes.c_void_p()
    check(constructor(*arguments, ctypes.byref(handle)))
    return handle.value or 0
