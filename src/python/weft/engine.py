"""A context's life, settings, grids and counters."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING, Any, Callable, Hashable, TypeVar

from numpy.typing import ArrayLike

from .constants import (DEFAULT_DEVICE, Backend, Counter, EventKind, NodeFact, Op, Option, Order,
                        ShapeCounter)
from .errors import Error
from .library import check, create, lib
from .machine import Device, decode, device_at, encode_option
from .resources import Grid, Resources, position_in
from .signatures import Event, Observer
from .values import Pair, choice, integer, integers, pair

if TYPE_CHECKING:
    from mpi4py import MPI

Same = TypeVar("Same", bound="Engine")
_TYPICAL_ORDER = 4096


def choose_grid(ranks: int, m: int = _TYPICAL_ORDER, n: int = _TYPICAL_ORDER,
                k: int = _TYPICAL_ORDER, ops: str = "NN") -> tuple[int, int]:
    """The shape of grid that suits an m x n x k product best."""
    op_a, op_b = (choice(Op, letter) for letter in ops)
    rows, columns = ctypes.c_int(), ctypes.c_int()
    check(lib.weft_grid_choose(integer(ranks), op_a, op_b, *(integer(x, 64) for x in (m, n, k)),
                               ctypes.byref(rows), ctypes.byref(columns)))
    return rows.value, columns.value


class Engine:
    """All of a Context but the making of matrices."""

    def __init__(self, communicator: MPI.Intracomm | None = None, **options: int | str) -> None:
        """Collective, by default over all ranks. The options are those of `set`."""
        from mpi4py import MPI
        communicator = MPI.COMM_WORLD if communicator is None else communicator
        if not isinstance(communicator, MPI.Comm):
            raise TypeError(f"expected an mpi4py communicator, not {type(communicator).__name__}")
        self._resources = Resources(self, communicator)
        self._team = self._resources.team
        self._is_open = True
        self.rank: int = communicator.rank
        self.size: int = communicator.size
        self._team.agree(lambda: self.set(**options))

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

    def __enter__(self: Same) -> Same:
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
        def tell(event: Any, user: None) -> None:
            assert observer
            fields = {field[0]: getattr(event.contents, field[0]) for field in Event._fields_}
            observer({**fields, "kind": EventKind(fields["kind"]).name.lower()})

        callback = None if observer is None else self._team.callback(Observer, tell)
        lib.weft_context_observe(self._handle(), callback, None)
        self._team.observer = callback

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
        place = self._team.agree(lambda: (integer(row), integer(column)))
        places = tuple(self._team.communicator.allgather(place))
        rows, columns = (max(indices) + 1 for indices in zip(*places))
        return self._cached_grid(places, (rows, columns), lambda: create(
            lib.weft_grid_create_from_positions, handle, *place))

    def _as_grid(self, grid: Grid | Pair | None) -> Grid:
        self._handle()
        if not isinstance(grid, Grid):
            return self.grid(*(choose_grid(self.size) if grid is None else pair(grid, "grid")))
        if grid not in self._resources.grids.values():
            raise ValueError("the grid belongs to another context")
        return grid
