"""Weft: distributed matrices, dense and block-sparse, on NumPy and mpi4py.

    with weft.Context(MPI.COMM_WORLD) as context:
        a = context.scatter(array_or_none, block=16)
        gram = (a.H @ a).gather()
"""

from .algebra import add, copy, matmul, zeros_like
from .constants import VERSION_MAJOR, VERSION_MINOR, VERSION_PATCH
from .context import Context
from .dense import Matrix
from .library import (ArgumentError, DeviceError, Error, OutOfMemoryError, PivotError, ReadError,
                      UnavailableError, WriteError, lib)
from .machine import (Device, about, blas_gemm, choose_grid, default_memory_limit, devices,
                      set_blas_threads)
from .plan import Plan
from .reports import read_report
from .resources import Grid
from .solvers import (cholesky, cholesky_invert, cholesky_solve, invert, multiply_in_place, solve,
                      square_triangle, standard_form, update_rank_2k)
from .sparse import SparseMatrix

__version__ = f"{VERSION_MAJOR}.{VERSION_MINOR}.{VERSION_PATCH}"
__all__ = [
    "ArgumentError", "Context", "Device", "DeviceError", "Error", "Grid", "Matrix",
    "OutOfMemoryError", "PivotError", "Plan", "ReadError", "SparseMatrix", "UnavailableError",
    "WriteError", "about", "add", "blas_gemm", "cholesky", "cholesky_invert", "cholesky_solve",
    "choose_grid", "copy", "default_memory_limit", "devices", "invert", "lib", "matmul",
    "multiply_in_place", "read_report", "set_blas_threads", "solve", "square_triangle",
    "standard_form", "update_rank_2k", "zeros_like"]
