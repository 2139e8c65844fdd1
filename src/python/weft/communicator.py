"""How a context's ranks choose together and fail together."""

from __future__ import annotations

import array
import pickle
import sys
import traceback
import zlib
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Callable, Sequence, TypeVar

import numpy

from .constants import Status
from .library import check

if TYPE_CHECKING:
    from mpi4py import MPI

Result = TypeVar("Result")
_SAMPLE = 512


def _pickles(error: BaseException) -> list[bytes]:
    """Of the exception, and then of its text in each of its classes. Empty ones have failed."""
    text = "".join(traceback.format_exception_only(type(error), error)).strip()
    pickles = []
    for kind in None, *type(error).__mro__:
        try:
            pickles.append(pickle.dumps(kind(text) if kind else error))
        except Exception:
            pickles.append(b"")
    return pickles


def _unpickled(data: bytes) -> Any:
    with suppress(Exception):
        return pickle.loads(data)


class Communicator:
    """The ranks of a context. Every method but `callback` is collective."""

    def __init__(self, communicator: MPI.Intracomm) -> None:
        from mpi4py import MPI
        from mpi4py.util import pkl5

        # Plain mpi4py sends no object of 2 GiB.
        self.mpi = pkl5.Intracomm(communicator.Dup())
        self.rank: int = communicator.rank
        self.size: int = communicator.size
        self.observer: object = None
        self._in_place, self._maximum = MPI.IN_PLACE, MPI.MAX
        self._callback_errors: list[BaseException] = []

    def maximum(self, *numbers: float) -> array.array[float]:
        """Of each number over the ranks. None may be NaN."""
        values = array.array("d", numbers)
        self.mpi.Allreduce(self._in_place, values, self._maximum)
        return values

    def check_same(self, name: str, numbers: Any) -> None:
        self._check_digest(name, zlib.crc32(numpy.array(numbers, complex).tobytes()))

    def check_same_array(self, name: str, values: Any) -> None:
        """Of a long one, by a sample and the sum of its bits. A checksum would outlast the call."""
        flat = values.ravel("K")
        digest = zlib.crc32(repr(values.shape).encode())
        if flat.size > _SAMPLE:
            words = flat.view(numpy.uint64 if flat.itemsize >= 8 else numpy.uint32)
            digest = zlib.crc32(words.sum(dtype=words.dtype).tobytes(), digest)
            values = values.flat[::flat.size // _SAMPLE]
        self._check_digest(name, zlib.crc32(values.tobytes(), digest))

    def _check_digest(self, name: str, digest: int) -> None:
        if sum(self.maximum(digest, -digest)):
            raise ValueError(f"the ranks gave different {name}")

    def _raise_first(self, error: BaseException | None) -> None:
        """Raises on all ranks the exception of the lowest that has one."""
        rank, ranks = self.rank, self.size
        first = -int(self.maximum(-ranks if error is None else -rank)[0])
        if first == ranks:
            return
        pickles = error is not None and rank == first and _pickles(error)
        copies = [_unpickled(data) for data in self.mpi.bcast(pickles, first)]
        # All ranks must raise one class, or they would take different `except` clauses.
        lacking = self.maximum(*(not isinstance(copy, BaseException) for copy in copies))
        if error is not None and rank == first and not lacking[0]:
            raise error
        raise copies[lacking.index(0)]

    def agree(self, step: Callable[[], Result]) -> Result:
        """Runs a local step. If it fails on any rank, it fails on all."""
        try:
            result = step()
        except BaseException as error:
            self._raise_first(error)
            raise
        self._raise_first(None)
        return result

    def share(self, step: Callable[[], Sequence[int]]) -> list[tuple[int, ...]]:
        """Likewise, for a step that gives some whole numbers. Returns all ranks' numbers."""
        own = array.array("q", self.agree(step))
        table = own * self.size
        self.mpi.Allgather(own, table)
        return list(zip(*[iter(table)] * len(own)))

    def callback(self, prototype: Any, function: Callable[..., object]) -> Any:
        """A function for C to call. Its exception waits until `run` can raise it."""
        def guarded(*arguments: Any) -> int:
            try:
                if not self._callback_errors:
                    function(*arguments)
            except BaseException as error:
                self._callback_errors.append(error)
            return Status.OK

        return prototype(guarded)

    def run(self, function: Any, *arguments: Any, has_callback: bool = False) -> None:
        """Calls a collective C function that may call back, if only to one rank's observer."""
        if not self.maximum(has_callback or self.observer is not None)[0]:
            return check(function(*arguments))
        errors, other_hook = self._callback_errors, sys.unraisablehook

        # Ctrl-C during the C call is raised as `guarded` starts, before its `try`.
        def hook(lost: Any) -> None:
            if lost.exc_traceback and lost.exc_traceback.tb_frame.f_globals is globals():
                errors.append(lost.exc_value)
            else:
                other_hook(lost)

        sys.unraisablehook = hook
        try:
            status = function(*arguments)
        finally:
            sys.unraisablehook, self._callback_errors = other_hook, []
        self._raise_first(errors[0] if errors else None)
        check(status)
