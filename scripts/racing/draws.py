"""Jobs that are drawn at random."""

import math
from random import Random
from typing import Any

Job = dict[str, Any]

GRIDS = ([1, 2], [2, 1])
TRIANGLES = {"L": "lower", "U": "upper"}
DIAGONALS = {"N": "triangular", "U": "unit-triangular"}

SOLVERS = {"potrf": "cholesky", "potrs": "cholesky-solve", "potri": "cholesky-invert",
           "trtri": "invert", "lauum": "square-triangle",
           **dict.fromkeys(("sygst", "syngst", "hegst", "hengst"), "standard-form")}

# All that the drop-in serves.
ROUTINES = [f"p{letter}{family}" for letters, families in (
    ("sdcz", "gemm symm syrk syr2k trmm trsm geadd tradd gemr2d trmr2d"),
    ("sdcz", "potrf potrs potri trtri lauum"),
    ("sd", "tran sygst syngst"),
    ("cz", "hemm herk her2k tranu tranc hegst hengst"),
) for family in families.split() for letter in letters]


def draw_between(generator: Random, low: int, high: int) -> int:
    """Log-uniformly."""
    return round(math.exp(generator.uniform(math.log(low), math.log(high))))


def draw_call(generator: Random, routine: str, m: int, n: int, k: int) -> Job:
    """The job of a call with random flags, which follow the routine in its name. A square matrix
    has order m, and n is then the other size."""
    letter, family = routine[1], routine[2:]
    ops = "NTC" if letter in "cz" else "NT"
    side, uplo, op, second_op, diag = (generator.choice(letters)
                                       for letters in ("LR", "LU", ops, ops, "NU"))
    triangle = TRIANGLES[uplo]
    square = "a" if side == "L" or family == "trsm" else "b"
    beside_square = {"m": m if side == "L" else n, "n": n if side == "L" else m, "k": m,
                     f"{square}.triangle": triangle}
    job: Job
    if family == "gemm":
        flags, job = "", {"m": m, "n": n, "k": k, "trans_a": op, "trans_b": second_op}
    elif family in ("symm", "hemm"):
        structure = "symmetric" if family == "symm" else "hermitian"
        flags, job = side + uplo, {**beside_square, f"{square}.structure": structure}
    elif family in ("syrk", "herk", "syr2k", "her2k"):
        op, second_op = generator.sample("NT" if family.startswith("sy") else "NC", 2)
        flags, job = uplo + op, {"m": m, "n": m, "k": n, "trans_a": op, "trans_b": second_op,
                                 "c.triangle": triangle}
        job.update({"operation": "rank-2k"} if family.endswith("2k") else {"b.same_as": "a"})
    elif family in ("trmm", "trsm"):
        flags = side + uplo + op + diag
        job = {**beside_square, f"{square}.structure": DIAGONALS[diag], f"trans_{square}": op}
        if family == "trsm":
            job.update(operation="solve", side="left" if side == "L" else "right")
    elif family in SOLVERS:
        flags, job = uplo, {"operation": SOLVERS[family], "m": m, "a.triangle": triangle,
                            "n": n if family == "potrs" else m}
        if family == "trtri":
            flags, job["a.structure"] = uplo + diag, DIAGONALS[diag]
        if family.endswith("gst"):
            job["eigenproblem"] = generator.randint(1, 3)
            flags = f"{job['eigenproblem']}{uplo}"
    else:
        op = {"geadd": op, "tradd": op, "tran": "T", "tranu": "T", "tranc": "C"}.get(family, "N")
        if family == "trmr2d":  # a job has no tall upper or wide lower trapezoid of this kind
            m, n = sorted((m, n), reverse=uplo == "L")
        flags = {"geadd": op, "tradd": uplo + op, "trmr2d": uplo}.get(family, "")
        job = {"operation": "redistribute" if op == "N" else "transpose", "m": m, "n": n,
               "trans_a": op, **({"c.triangle": triangle} if family in ("tradd", "trmr2d") else {})}
    return {"name": " ".join([routine, *flags]), "type": letter, **job}


def draw_any_call(generator: Random) -> Job:
    """Most programs use one square block for all matrices, and ScaLAPACK's solvers demand it."""
    def block() -> int:
        return draw_between(generator, 1, 256)

    routine = generator.choice(ROUTINES)
    family = routine[2:]
    job = draw_call(generator, routine, *(draw_between(generator, 1, 4000) for _ in range(3)))
    job.update(block=block(), grid=generator.choice(GRIDS))
    if family.endswith("mr2d"):
        return {**job, "a.block": block(), "a.grid": generator.choice(GRIDS)}
    if family in SOLVERS:
        return job
    if generator.random() < 0.25:
        job.update({"a.block": [block(), block()], "block": [block(), block()]})
    job["alpha"] = generator.choice([1, -0.5])
    return job if family in ("trmm", "trsm") else {**job, "beta": generator.choice([0, 1, 0.5])}


def draw_structured(generator: Random) -> Job:
    """A third have sides of 1500 and more."""
    family = generator.choice(["symm", "syrk", "syr2k", "trmm", "trsm"])
    is_large = generator.random() < 1 / 3
    m, n = (draw_between(generator, *((1500, 2600) if is_large else (100, 2000))) for _ in range(2))
    job = draw_call(generator, f"p{generator.choice('ddscz')}{family}", m, n, 0)
    if min(m, n) >= 1500:
        job["notes"] = {"target": {"trmm": 1.25, "trsm": 1.3}.get(family, 1.2)}
    return {**job, "block": draw_between(generator, 4, 256), "grid": generator.choice(GRIDS)}


def draw_general(generator: Random) -> Job:
    """From under a millisecond to about a tenth of a second for a call."""
    def spread(low: int, high: int) -> int:
        return draw_between(generator, low, high)

    def block() -> int | list[int]:
        return spread(4, 256) if generator.random() < 0.7 else [spread(4, 256), spread(4, 256)]

    multiplies = generator.random() < 0.8
    while True:
        m, n, k = (spread(32, 20000) for _ in range(3))
        fits = 1e7 < m * n * k < 1.5e9 and max(m * n, m * k, k * n) < 1e7
        if fits if multiplies else 1e5 < m * n < 1e7:
            break
    element = generator.choice(["float64", "float64", "float32", "complex64", "complex128"])
    job = {"name": element, "type": element, "m": m, "n": n, "block": block(),
           "grid": generator.choice(GRIDS)}
    if multiplies:
        ops = "NNTC" if element.startswith("complex") else "NT"
        job.update(k=k, trans_a=generator.choice(ops), trans_b=generator.choice(ops))
    else:
        job.update(name=f"{element} transpose", operation="transpose")
    if generator.random() < 0.3:
        job["a.block"] = block()
    return job
