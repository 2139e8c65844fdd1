"""The least traffic of a case on two ranks, worked out from its layout alone.

On a 1 x 2 or 2 x 1 grid, one index of a matrix decides who owns an element. So each of the indices
i, j and k, which run along m, n and k, falls into two classes, which are taken as equally large."""

import itertools
import statistics

from racing.cases import Case

ELEMENT_BYTES = {"s": 4, "d": 8, "c": 8, "z": 16}

# In a factorisation or inversion, every element of the triangle meets elements of both ranks. So it
# crosses the link once, or a partial sum does in its place, and each rank sends half a triangle.
# That is also enough for an inverse from a factor: a rank that has L can solve for its own columns.
# In L^-1 A L^-H the same holds for L and for A.
TRIANGLES_SENT = {"cholesky": 1 / 2, "invert": 1 / 2, "cholesky-invert": 1 / 2,
                  "square-triangle": 1 / 2, "standard-form": 1}

# A matrix as a product uses it: its name, and the indices of its stored rows and columns.
Use = tuple[str, str]


def list_uses(case: Case) -> list[Use]:
    """In C(i, j) += A(i, k) B(k, j). A solve is such a sum too, in which the solution stands for
    one input and the right-hand sides for C."""
    def stored(operand: str, indices: str) -> Use:
        is_transposed = case.job.get(f"trans_{operand}", "N") != "N"
        return case.job.get(f"{operand}.same_as", operand), indices[::-1 if is_transposed else 1]

    left, right = ("b", "a") if case.job.get("side") == "right" else ("a", "b")
    uses = [stored(left, "ik"), stored(right, "kj")]
    if case.operation == "rank-2k":
        uses += [("a", uses[1][1]), ("b", uses[0][1])]
    mirrors = [(name, indices[::-1]) for name, indices in uses
               if case.job.get(f"{name}.structure") in ("symmetric", "hermitian")
               or (name, case.operation) == ("a", "cholesky-solve")]
    return [*uses, *mirrors, ("c", "ij")]


def sparse_density(case: Case, operand: str) -> float:
    """The expected share of a matrix that is stored, and has a product with one class of the index
    that it lacks. Its other blocks need never cross."""
    a, b = (float(case.job[f"{name}.occupancy"]) for name in "ab")
    stored, chance, length = {"a": (a, b, case.sizes[1]), "b": (b, a, case.sizes[0]),
                              "c": (1, a * b, case.sizes[2])}[operand]
    blocks = length / statistics.mean(case.job["block_sizes"]) / 2
    return float(stored * (1 - (1 - chance) ** blocks))


def density(case: Case, operand: str) -> float:
    """The share of a matrix's elements that count."""
    if case.is_sparse:
        return sparse_density(case, operand)
    job = case.job
    is_triangle = (f"{operand}.structure" in job or f"{operand}.triangle" in job
                   or (operand, case.operation) in (("a", "solve"), ("a", "cholesky-solve"),
                                                    ("c", "rank-2k")))
    return 1 / 2 if is_triangle else 1


def least_of_product(case: Case) -> float:
    """The classes cut each matrix into four quarters, and the products into eight parts. This tries
    every way to give each rank four of the parts. A quarter crosses the link once if the rank that
    does not own it needs it: an input away from its owner, a partial sum of C towards it."""
    sizes = dict(zip("ijk", case.sizes))
    uses = list_uses(case)
    elements = {name: sizes[indices[0]] * sizes[indices[1]] * density(case, name) / 4
                for name, indices in uses}
    parts = [dict(zip("ijk", classes)) for classes in itertools.product((0, 1), repeat=3)]

    def busier_direction(of_first_rank: tuple[dict[str, int], ...]) -> float:
        sent: tuple[set[tuple[str, int, int]], ...] = set(), set()
        for part, (name, indices) in itertools.product(parts, uses):
            worker = int(part not in of_first_rank)
            owner = part[indices[case.distributed_dimension(name)]]
            if worker != owner:
                sent[worker if name == "c" else owner].add(
                    (name, part[indices[0]], part[indices[1]]))
        return max(sum(elements[name] for name, _, _ in quarters) for quarters in sent)

    return min(map(busier_direction, itertools.combinations(parts, 4)))


def least_of_copy(case: Case) -> float:
    """Just the elements whose owner changes. If one owner follows from the row and the other from
    the column, a quarter of them go each way."""
    is_transposed = case.operation == "transpose"
    elements = case.sizes[0] * case.sizes[1] * density(case, "c")
    source, target = case.distributed_dimension("a"), case.distributed_dimension("c")
    if source ^ is_transposed != target:
        return elements / 4
    length = case.sizes[target]
    moves = [index // case.blocks[0][source] % 2 - index // case.blocks[2][target] % 2
             for index in range(length)]
    return elements * max(moves.count(1), moves.count(-1)) / length


def least_bytes(case: Case) -> int | None:
    """In the link's busier direction. None where unequal blocks leave the classes undefined."""
    if case.operation in TRIANGLES_SENT:
        elements = TRIANGLES_SENT[case.operation] * case.sizes[0] ** 2 / 2
    elif not case.multiplies:
        elements = least_of_copy(case)
    elif "grid" in case.job and (case.is_sparse or case.has_equal_blocks):
        elements = least_of_product(case)
    else:
        return None
    return round(elements * ELEMENT_BYTES[case.letter])
