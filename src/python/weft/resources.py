"""What a context holds, and when that is freed.

Freeing it is collective, so the garbage collector must not. A context that was never closed waits
for the next one on the same ranks, whose making is collective too."""

from __future__ import annotations

import ctypes
import itertools
import weakref
from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING, Callable, Hashable, Iterator

from .library import create, lib
from .communicator import Communicator

if TYPE_CHECKING:
    from mpi4py import MPI

# By the ranks in the world. All of those make their contexts in one order, and number them alike.
_open: dict[tuple[int, ...], dict[int, Resources]] = defaultdict(dict)
_numbers: dict[tuple[int, ...], Iterator[int]] = defaultdict(itertools.count)


@dataclass(frozen=True, eq=False)
class Grid:
    """Ranks in rows and columns. `position` is this rank's, or None outside the grid."""

    shape: tuple[int, int]
    position: tuple[int, int] | None
    handle: int


def position_in(grid: int) -> tuple[int, int] | None:
    row, column = ctypes.c_int(), ctypes.c_int()
    lib.weft_grid_position(grid, ctypes.byref(row), ctypes.byref(column))
    return (row.value, column.value) if row.value >= 0 else None


def _world_ranks(communicator: MPI.Intracomm) -> tuple[int, ...]:
    from mpi4py import MPI
    group, world = communicator.Get_group(), MPI.COMM_WORLD.Get_group()
    ranks = MPI.Group.Translate_ranks(group, range(group.size), world)
    group.Free()
    world.Free()
    return tuple(ranks)


class Resources:
    def __init__(self, user: object, communicator: MPI.Intracomm) -> None:
        """Collective."""
        from mpi4py import MPI
        self.handle = create(lib.weft_context_create_fortran, communicator.py2f())
        self.user: Callable[[], object] = weakref.ref(user)
        self.grids: dict[Hashable, Grid] = {}
        # Freeing these uses the context, so it waits for the thread that is calling Weft.
        self.on_device: set[int] = set()
        self.dropped_on_device: list[int] = []
        self.comm = Communicator(communicator)

        ranks = _world_ranks(communicator)
        self._siblings, self._number = _open[ranks], next(_numbers[ranks])
        # Some ranks may have closed a context that the others left by an exception.
        used = {number for number, other in self._siblings.items() if other.user() is not None}
        for number in sorted(set(self._siblings) - self.comm.mpi.allreduce(used, MPI.BOR)):
            self._siblings[number].free()
        self._siblings[self._number] = self

    def abandon(self) -> None:
        self.user = lambda: None

    def free_dropped(self) -> None:
        while self.dropped_on_device:
            handle = self.dropped_on_device.pop()
            self.on_device.remove(handle)
            lib.weft_matrix_free(handle)

    def free(self) -> None:
        """Collective. Matrices on the host may outlive it."""
        del self._siblings[self._number]
        for handle in self.on_device:
            lib.weft_matrix_free(handle)
        for grid in self.grids.values():
            lib.weft_grid_free(grid.handle)
        lib.weft_context_free(self.handle)
        self.comm.mpi.Free()
