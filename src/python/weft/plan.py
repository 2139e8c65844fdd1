"""What a dense call would cost on any number of ranks, without the matrices."""

from __future__ import annotations

import ctypes
from typing import Any

from numpy.typing import DTypeLike

from .constants import Counter, Op, Operand, Order, Side, Solver, Structure, Triangle
from .library import check, create, lib
from .machine import decode, encode_option, grid_for
from .values import TYPES, Pair, choice, element_type, integer, layout, pair, scalar


class Plan:
    """Describe the operands "a", "b" and "c", plan a call, and read its figures."""

    _handle = 0

    def __init__(self, ranks: int, ranks_per_node: int = 1, **options: int | str) -> None:
        self._free = lib.weft_plan_free
        self._handle = create(lib.weft_plan_create, integer(ranks), integer(ranks_per_node))
        self.ranks = ranks
        for name, value in options.items():
            check(lib.weft_plan_set(self._handle, *encode_option(name, value)))

    def __del__(self) -> None:
        if self._handle:
            self._free(self._handle)

    def __reduce__(self) -> str:
        raise TypeError("a plan cannot be copied or pickled")

    def operand(self, name: str, shape: Pair, dtype: DTypeLike = float, *,
                block: Pair | None = None, grid: Pair | None = None, order: str = "row-major",
                first_block: Pair = 0, source: Pair | None = 0) -> None:
        extents = pair(shape, "shape")
        rows, columns = grid_for(self.ranks, extents) if grid is None else pair(grid, "grid", 32)
        block = lib.weft_block_choose(*extents, rows, columns) if block is None else block
        check(lib.weft_plan_operand(self._handle, choice(Operand, name), rows, columns,
                                    choice(Order, order), TYPES[element_type(dtype)],
                                    ctypes.byref(layout(shape, block, first_block, source))))

    def view(self, name: str, corner: Pair, shape: Pair) -> None:
        """Narrows an operand to a part of itself."""
        check(lib.weft_plan_view(self._handle, choice(Operand, name), *pair(corner, "corner"),
                                 *pair(shape, "shape")))

    def view_as(self, name: str, structure: str, triangle: str = "lower") -> None:
        check(lib.weft_plan_view_as(self._handle, choice(Operand, name),
                                    choice(Structure, structure), choice(Triangle, triangle)))

    def multiply(self, op_a: str = "N", op_b: str = "N", alpha: complex = 1) -> None:
        check(lib.weft_plan_multiply(self._handle, choice(Op, op_a), choice(Op, op_b),
                                     scalar(alpha)))

    def update_rank_2k(self, op_a: str = "N", op_b: str = "T", alpha: complex = 1) -> None:
        check(lib.weft_plan_update_rank_2k(self._handle, choice(Op, op_a), choice(Op, op_b),
                                           scalar(alpha)))

    def copy(self, op: str = "N", alpha: complex = 1) -> None:
        check(lib.weft_plan_copy(self._handle, choice(Op, op), scalar(alpha)))

    # These three work on "c" in place, with "a" as the triangle or the factor.

    def multiply_in_place(self, side: str = "left", op: str = "N", alpha: complex = 1) -> None:
        check(lib.weft_plan_multiply_in_place(self._handle, choice(Side, side), choice(Op, op),
                                              scalar(alpha), Operand.A))

    def solve(self, side: str = "left", op: str = "N", alpha: complex = 1) -> None:
        check(lib.weft_plan_solve(self._handle, choice(Side, side), choice(Op, op), scalar(alpha),
                                  Operand.A))

    def apply_solver(self, solver: str) -> None:
        check(lib.weft_plan_apply_solver(self._handle, choice(Solver, solver), Operand.A))

    def counters(self, rank: int) -> dict[str, Any]:
        """Those that a plan can know."""
        values = {key: lib.weft_plan_read(self._handle, integer(rank), key) for key in Counter}
        return {key.name.lower(): decode(key, value) for key, value in values.items() if value >= 0}

    @property
    def split(self) -> tuple[int, ...]:
        """Among how many ranks a product divides m, n and k."""
        parts = [ctypes.c_int() for _ in "mnk"]
        lib.weft_plan_split(self._handle, *map(ctypes.byref, parts))
        return tuple(part.value for part in parts)

    @property
    def seconds(self) -> float:
        """On the planner's model of a core. It serves to compare plans."""
        return float(lib.weft_plan_seconds(self._handle))
