"""The diagonal and the scaling of rows and columns, for dense and block-sparse matrices alike."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any

import numpy
from numpy.typing import ArrayLike

from .algebra import Operand
from .library import check, lib
from .signatures import Scalar
from .values import Array, address, as_array, scalar


class Helpers(Operand):
    """All of these are collective. A matrix with a structure stands for the whole."""

    def _call(self, function: Any, *arguments: Any, changes: bool = False) -> None:
        """Calls a C function on what is stored, without this view's op."""
        self.context._handle()
        check(function(self._storage.handle, *arguments))

    @abstractmethod
    def norm(self) -> float:
        """The Frobenius norm."""

    @abstractmethod
    def largest(self) -> float:
        """The largest magnitude of an element."""

    @abstractmethod
    def trace(self) -> complex: ...

    @abstractmethod
    def vdot(self, other: Any) -> complex:
        """The sum of conj(self) * other over all elements."""

    def _number(self, value: Scalar) -> complex:
        """From what is stored."""
        if self.dtype.kind != "c":
            return float(value.real)
        return complex(value.real, -value.imaginary if self._conjugated else value.imaginary)

    def _checked(self, values: ArrayLike, shape: tuple[int, ...]) -> Array:
        array = as_array(values).astype(self.dtype, "F", "same_kind")
        if array.shape != shape:
            raise ValueError(f"the values have shape {array.shape}, not {shape}")
        return array

    def _change_by_vector(self, function: Any, values: ArrayLike, length: int) -> None:
        self.context._handle()
        vector = self._comm.agree(lambda: self._checked(values, (length,)))
        self._comm.check_same_array("vectors", vector)
        vector = vector.conj() if self._conjugated else vector
        self._call(function, address(vector), changes=True)

    def scale_rows(self, factors: ArrayLike) -> None:
        """Every rank gives the factors of all rows."""
        functions = ((lib.weft_sparse_scale_rows, lib.weft_sparse_scale_columns) if self.is_sparse
                     else (lib.weft_matrix_scale_rows, lib.weft_matrix_scale_columns))
        self._change_by_vector(functions[self._transposed], factors, self.shape[0])

    def scale_columns(self, factors: ArrayLike) -> None:
        self.T.scale_rows(factors)

    def diagonal(self) -> Array:
        """All of it, on every rank."""
        values = numpy.empty(min(self.shape), self.dtype)
        self._call(lib.weft_sparse_get_diagonal if self.is_sparse else lib.weft_matrix_get_diagonal,
                   address(values))
        return values.conj() if self._conjugated else values

    def set_diagonal(self, values: ArrayLike) -> None:
        function = lib.weft_sparse_set_diagonal if self.is_sparse else lib.weft_matrix_set_diagonal
        self._change_by_vector(function, values, min(self.shape))

    def add_to_diagonal(self, value: complex) -> None:
        self.context._handle()
        number = self._comm.agree(lambda: scalar(value.conjugate() if self._conjugated else value))
        self._call(lib.weft_sparse_add_to_diagonal if self.is_sparse
                   else lib.weft_matrix_add_to_diagonal, number, changes=True)
