"""The race as data: the contenders, and the suites with their targets."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

from racing.bounds import least_bytes
from racing.cases import Case, read_cases
from racing.draws import Job, draw_any_call, draw_general, draw_structured

WEFT, DROP_IN, LIMIT = "Weft", "drop-in", "limit"
LINK = "link"  # the case's least traffic, sent as one message
BOUND = "bound"  # the lower bound across a link: the larger of the limit and that
BEST_PEER = "peer"
SCALAPACK = "{peers}/libscalapack.so"


@dataclass
class Contender:
    """Its name goes to `weft --against`, which picks the adapter by it."""
    library: str = ""
    takes: Callable[[Case], bool] = lambda case: True
    preload: tuple[str, ...] = (SCALAPACK,)
    runs_apart: bool = False  # from the others, in a race of its own with Weft


def has_few_blocks(case: Case) -> bool:
    """COSMA and COSTA keep a record for each block."""
    return math.prod(sorted(case.sizes)[-2:]) <= 1024**2 * min(map(math.prod, case.blocks))


def has_one_square_layout(case: Case) -> bool:
    return len(set(case.sizes)) == 1 and case.has_equal_blocks


def has_stripes(case: Case) -> bool:
    """SpLA takes A B and A^T B on a P x 1 grid, and of the second also one triangle."""
    job = case.job
    is_rank_k = "b.same_as" in job and job.get("trans_a", "N") != "N"
    return ((case.is_general or is_rank_k) and job.get("trans_b", "N") == "N"
            and job["grid"] == [case.ranks, 1] and case.has_equal_blocks)


PEERS = {
    "ScaLAPACK": Contender(SCALAPACK),
    # All of MKL is preloaded, as if the program linked it. So Weft runs on its BLAS too.
    "MKL": Contender("{mkl}/libmkl_scalapack_lp64.so", runs_apart=True, preload=tuple(
        f"{{mkl}}/libmkl_{layer}.so"
        for layer in ("scalapack_lp64", "blacs_openmpi_lp64", "intel_lp64", "sequential", "core"))),
    "COSMA": Contender("{peers}/libcosma_pxgemm.so",
                       lambda case: case.is_general and case.multiplies and has_few_blocks(case)),
    "COSTA": Contender("{peers}/libcosta_scalapack.so",
                       lambda case: not case.multiplies and has_few_blocks(case)),
    "ELPA": Contender("{peers}/libelpa.so",
                      lambda case: case.multiplies and has_one_square_layout(case)),
    "SpLA": Contender("{peers}/libspla.so", has_stripes),
    "DBM": Contender("{peers}/libcp2k.so"),
    # Together with DBM, it would run out of memory on the very sparse case.
    "DBCSR": Contender("{peers}/libdbcsr_c.so", runs_apart=True),
}
CONTENDERS = {
    LIMIT: Contender(),
    LINK: Contender(takes=lambda case: bool(case.link) and least_bytes(case) is not None),
    **PEERS,
    DROP_IN: Contender("{build}/lib/libweft_scalapack.so"),
    # For --release. Each holds a drop-in together with the library of its build.
    "release": Contender("{output}/release-scalapack.so"),
    "DBM-drop-in": Contender("{output}/current-dbm.so"),
    "DBM-release": Contender("{output}/release-dbm.so"),
}


@dataclass
class Suite:
    """A figure such as "Weft/limit" is one contender's time over another's. Its target is the least
    it may be if it starts with a peer, and else the most.

    A case's `notes` may hold a target for the subject over the limit within a node: under the
    suite's name, or else under "target"."""
    title: str
    cases: list[Case] | Callable[[Random], Job]  # or what draws a job at random
    contenders: tuple[str, ...] = ()
    subject: str = WEFT  # whose standing it is; the drop-in gets plain arrays, as from a program
    targets: dict[str, float] = field(default_factory=dict)  # for each case
    spare_seconds: float = 0  # a time within this of the other meets any target
    mean_targets: dict[str, float] = field(default_factory=dict)  # for the geometric mean
    counts_in_mean: Callable[[Case], bool] = lambda case: True
    method: str = "time"  # one of METHODS in __main__.py
    links: tuple[str, ...] = ("",)  # the rates at which it runs, with "" for within a node
    count: int = 30  # of its cases, if they are drawn
    patience_seconds: float = 1200  # for one case
    variables: dict[str, str] = field(default_factory=dict)
    is_published: bool = True  # in the manual's standings and chart


def is_large_product(case: Case) -> bool:
    return case.multiplies and min(case.sizes) >= 1500


FACTORISATIONS = [
    Case({"name": name, "size": size, "block": block, "grid": grid, "rounds": rounds,
          "command": "{build}/tests/scalapack/factorisation_benchmark {name} {size} {block} "
                     "{grid[0]} {rounds}"})
    for size, block, rounds in ((300, 32, 101), (3000, 64, 5))
    for name in ("pdgetrf", "pdgeqrf", "pdsyevd", "pdsygvx") for grid in ([1, 2], [2, 1])]

IN_PYTHON = ("/usr/bin/python3 -B {root}/tests/bindings/benchmark.py "
             "{build}/tests/bindings/libmultiply_in_c.so")
BINDINGS = [
    Case({"name": name, "size": size, "command": f"{program} {{size}} {calls} 41"})
    for name, program in (("Fortran", "{build}/tests/bindings/fortran_benchmark"),
                          ("Python, with out", f"{IN_PYTHON} out"),
                          ("Python, a @ b", f"{IN_PYTHON} new"))
    for size, calls in ((2000, 1), (8, 2000))]

DENSE = (LIMIT, LINK, "ScaLAPACK", "COSMA", "COSTA", "ELPA", "SpLA")
STRUCTURED = (LIMIT, LINK, "ScaLAPACK", "MKL")
WINS = {"peer/Weft": 1.0}
DROP_IN_WINS = {"peer/drop-in": 1.0}

# A node of 64 cores with 100 Gbit/s has 1.6 Gbit/s for each core.
CLUSTER_LINK = "1600mbit"
LINKS = ("400mbit", CLUSTER_LINK, "6400mbit")
LINK_DENSE = (LIMIT, LINK, "ScaLAPACK", "COSMA", "COSTA", "SpLA")


def products_across_link(title: str, name: str, over_bound: float) -> Suite:
    return Suite(title, read_cases(f"link/{name}"), LINK_DENSE, DROP_IN,
                 {"drop-in/bound": over_bound, "peer/drop-in": 1.2},
                 mean_targets={"peer/drop-in": 1.6}, links=LINKS)


SUITES = {
    "multiply": Suite("Dense multiply", read_cases("multiply"), DENSE, targets=WINS,
                      mean_targets={"peer/Weft": 1.35}),
    "copy": Suite("Transpose and redistribution", read_cases("copy"), DENSE, targets=WINS),
    "drop-in": Suite("Dense multiply and copies", read_cases("multiply") + read_cases("copy"),
                     DENSE, DROP_IN, DROP_IN_WINS, mean_targets={"peer/drop-in": 1.35},
                     counts_in_mean=lambda case: case.multiplies, is_published=False),
    "structured": Suite("Symmetric and triangular", read_cases("structured"), STRUCTURED,
                        DROP_IN, DROP_IN_WINS, mean_targets={"peer/drop-in": 1.5},
                        counts_in_mean=is_large_product),
    "solvers": Suite("The Cholesky family", read_cases("solvers"), STRUCTURED, DROP_IN,
                     DROP_IN_WINS),
    "small": Suite("Orders 8 to 128", read_cases("small"), ("ScaLAPACK",), DROP_IN,
                   {"drop-in/ScaLAPACK": 1.05}, spare_seconds=1e-6),
    "random": Suite("Random calls of every routine", draw_any_call, ("ScaLAPACK",), DROP_IN,
                    {"drop-in/ScaLAPACK": 1.05, "Weft/ScaLAPACK": 1.05}, spare_seconds=1e-6,
                    method="search", links=("", CLUSTER_LINK), count=300, patience_seconds=60),
    "random-general": Suite("Random multiplies and transposes", draw_general, DENSE, targets=WINS),
    "random-structured": Suite("Random symmetric and triangular", draw_structured, STRUCTURED,
                               DROP_IN, DROP_IN_WINS, mean_targets={"peer/drop-in": 1.5},
                               counts_in_mean=is_large_product),
    "sparse": Suite("Block-sparse multiply", read_cases("sparse"), (LIMIT, "DBM", "DBCSR"),
                    targets=WINS, mean_targets={"DBM/Weft": 3}),
    "small-sparse": Suite("Block-sparse, orders 15 to 120", read_cases("small-sparse"), ("DBM",),
                          targets=WINS),

    "link-multiply": products_across_link("Dense multiply", "multiply", 1.15),
    "link-structured": products_across_link("Symmetric and triangular", "structured", 1.25),
    "link-solvers": products_across_link("The Cholesky family", "solvers", 1.5),
    "link-copy": Suite("Transpose and redistribution", read_cases("link/copy"), LINK_DENSE, DROP_IN,
                       DROP_IN_WINS, links=LINKS),
    "link-sparse": Suite("Block-sparse multiply", read_cases("link/sparse"), (LIMIT, LINK, "DBM"),
                         targets=WINS, links=LINKS),

    "traffic": Suite("Bytes that a rank sends", read_cases("scaling/traffic"),
                     ("ScaLAPACK", "COSMA"), targets={"Weft/peer": 1}, method="traffic",
                     is_published=False),
    "simulated": Suite("A simulated cluster, whose limit is its peak",
                       read_cases("scaling/simulated"), method="simulation", is_published=False),
    "factorisations": Suite("ScaLAPACK's other solvers, on Weft's routines and alone",
                            FACTORISATIONS, targets={"Weft/baseline": 1.05},
                            method="program", is_published=False),
    "bindings": Suite("A multiply from Fortran or Python, and from C", BINDINGS,
                      targets={"Weft/baseline": 1.02}, spare_seconds=20e-6, method="program",
                      variables={"PYTHONPATH": "{build}/python"}, is_published=False),
}

# With --release: the two contenders to add, by whether a case is block-sparse, and their target.
RELEASE_PAIRS = {False: (DROP_IN, "release"), True: ("DBM-drop-in", "DBM-release")}
RELEASE_TARGETS = {"/".join(pair): 1.03 for pair in RELEASE_PAIRS.values()}
