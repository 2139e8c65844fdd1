"""Times the public functions of the Python package and the Fortran module, on small and large
matrices, beside NumPy or SciPy on one core. See scripts/time-bindings.

usage: time_functions.py FORTRAN_TIMES [PATTERN]"""

import os
import re
import statistics
import sys
import time
from pathlib import Path

import numpy
import scipy.linalg
import scipy.sparse
from mpi4py import MPI

import weft
from helpers import laplacian
from racing.tables import MISSED, duration, number, table

WORLD = MPI.COMM_WORLD
SMALL, SOLVED, LARGE = 8, 1500, 3536  # the last has 100 MB
SMALL_SECONDS = 50e-6

# Weft's statement, its equal, the most that it may take of that when large, and Fortran's name.
# An equal that works on `own` is a pass of every rank over its share of the memory.
PASSES = [
    ("a.norm()", "numpy.vdot(own, own)", 1.3, "norm"),
    ("a.largest()", "numpy.vdot(own, own)", 1.3, "largest"),
    ("a.vdot(b)", "numpy.vdot(own, rows)", 1.3, "dot"),
    ("a.symmetric().norm()", "numpy.vdot(own, own)", 1.3),
    ("a.trace()", "x.trace()", 0, "trace"),
    ("a.scale_rows(ones)", "own.__imul__(1.0)", 1.3, "scale_rows"),
    ("a.scale_columns(ones)", "own.__imul__(1.0)", 1.3, "scale_columns"),
    ("a.diagonal()", "x.diagonal().copy()", 0, "get_diagonal"),
    ("b.set_diagonal(ones)", "numpy.fill_diagonal(y, ones)", 0, "set_diagonal"),
    ("b.add_to_diagonal(1)", "numpy.fill_diagonal(y, y.diagonal() + 1)", 0, "add_to_diagonal"),
    ("context.zeros(n)", "numpy.zeros((n, n))", 0, "create"),
    ("weft.zeros_like(a)", "numpy.zeros((n, n))"), ("context.eye(n)", "numpy.eye(n)"),
    ("context.random(n)", "random.random((n, n))", 0, "set_random"),
    ("context.scatter(x)", "x.copy()"), ("a.gather()", "x.copy()"),
    ("context.from_rows(rows)", "x.copy()", 0, "set_rows"),
    ("a.to_rows(len(rows))", "x.copy()", 0, "get_rows"),
    ("context.wrap(a.local, n)", "x.view()"), ("context.local_shape(n)", "x.shape"),
    ("a.copy()", "x.copy()"), ("weft.copy(a, b)", "numpy.copyto(y, x)", 0, "copy"),
    ("a.T.copy()", "x.T.copy()"), ("a.H.conj()", "x.T"), ("a.astype('f4')", "x.astype('f4')"),
    ("a + b", "x + y"), ("weft.add(a, b, b)", "numpy.add(x, y, y)"), ("2 * a", "2 * x"),
    ("a / 2", "x / 2"), ("a[1:, 2:]", "x[1:, 2:]"), ("a[1, 2]", "x[1, 2]"),
    ("b.__setitem__(..., 1)", "y.fill(1)"), ("a @ ones", "x @ ones"),
    ("a.global_rows, a.global_columns", "numpy.arange(n), numpy.arange(n)"),
    ("a.shares_local_memory(b)", "numpy.may_share_memory(x, y)"),
    ("b.hermitian().fill_other_triangle()", "numpy.copyto(y, x.T)", 0, "fill_other_triangle")]
PRODUCTS = [
    ("a @ b", "x @ y"), ("weft.matmul(a, a, b)", "numpy.matmul(x, x, y)", 0, "multiply"),
    ("a @ x", "x @ x"), ("weft.blas_gemm(x, y)", "x @ y"),
    ("weft.cholesky(a)", "numpy.linalg.cholesky(x)"),
    ("weft.cholesky(a.hermitian())", "numpy.linalg.cholesky(x)", 0, "cholesky"),
    ("weft.solve(factor, a)", "blas.dtrsm(1, lower, x, lower=1)", 0, "solve"),
    ("weft.multiply_in_place(eye.triangular(), b)", "blas.dtrmm(1, lower, x, lower=1)"),
    ("weft.cholesky_solve(factor, a)", "lapack.dpotrs(lower, x, 1)"),
    ("weft.cholesky_invert(factor)", "lapack.dpotri(lower, 1)"),
    ("weft.invert(a)", "lapack.dpotri(numpy.linalg.cholesky(x), 1)"),
    ("weft.square_triangle(factor)", "lapack.dlauum(lower, 1)"),
    ("weft.standard_form(a, factor)", "lapack.dsygst(x, lower, lower=1)"),
    ("weft.update_rank_2k(a, a.T, b.symmetric())", "blas.dsyr2k(1, x, x)")]
BLOCKS = [
    ("context.scatter(csr)", "csr.tobsr((side, side))", 2, "sparse_set_rows"),
    ("context.scatter(bsr)", "bsr.tocsr()", 2),
    ("context.from_rows(rows)", "csr.tobsr((side, side))"),
    ("s.gather()", "bsr.tocsr()", 2), ("s.to_rows()", "bsr.tocsr()", 0, "sparse_get_rows"),
    ("s.astype('f4')", "bsr.tocsr()", 2, "sparse_convert"),
    ("s.copy()", "bsr.copy()", 0, "sparse_add"), ("s.T.copy()", "bsr.T"), ("s + s", "bsr + bsr"),
    ("2 * s", "2 * bsr"), ("s / 2", "bsr / 2"), ("s @ ones", "bsr @ ones"),
    ("s[1, 2]", "csr[1, 2]"),
    ("s.norm()", "numpy.linalg.norm(csr.data)", 0, "sparse_norm"),
    ("s.largest()", "csr.data.max()"), ("s.gershgorin()", "abs(csr) @ ones"),
    ("s.vdot(s)", "csr.data @ csr.data"), ("s.trace()", "bsr.diagonal().sum()"),
    ("s.diagonal()", "bsr.diagonal()"), ("s.set_diagonal(ones)", "bsr.diagonal()"),
    ("s.add_to_diagonal(1)", "bsr.diagonal()"), ("s.filter(1e-9)", "csr.data.max()"),
    ("s.scale_rows(ones)", "csr.data.__imul__(1.0)", 0, "sparse_scale_rows"),
    ("s.scale_columns(ones)", "csr.data.__imul__(1.0)"),
    ("s.symmetric()", "bsr.copy()"), ("s.antisymmetric()", "bsr.copy()"),
    ("list(s.blocks())", "list(map(numpy.copy, bsr.data))"), ("s.get_block(0, 0)", "bsr.data[0]"),
    ("[s.put_block(*block) for block in first]", "bsr.data[0]"),
    ("context.sparse(s.block_sizes[0])", "scipy.sparse.bsr_matrix(bsr.shape)")]
LAPLACIAN = [("s @ column", "csr @ ones", 2), ("s @ ones", "csr @ ones", 2),
             ("s @ s", "csr @ csr", 2), ("context.scatter(csr)", "csr.tobsr((3, 3))")]
SPARSE_FILES = [("s.save(new('s.h5'))", "scipy.sparse.save_npz(new('s.npz'), csr, False)", 2),
                ("context.load('s.h5')", "scipy.sparse.load_npz('s.npz')", 2)]
# These are held against Weft's own .npy, on all ranks.
DENSE_FILES = [("a.save(new('a.h5'))", "a.save(new('a.npy'))", 1.2),
               ("context.load('a.h5')", "context.load('a.npy')", 1.2)]


def new(name):
    """A save that replaces a file also waits for the disk."""
    if WORLD.rank == 0:
        Path(name).unlink(missing_ok=True)
    return name


def dense(n):
    x = numpy.random.default_rng(n).random((n, n))
    x = x + x.T + n * numpy.eye(n)
    a, rows = context.scatter(x), numpy.array_split(x, WORLD.size)[WORLD.rank]
    names = dict(n=n, x=x, y=x.copy(), a=a, b=a.copy(), rows=rows, own=rows.copy(),
                 ones=numpy.ones(n))
    return names if n > SOLVED else dict(
        names, factor=weft.cholesky(a), eye=context.eye(n), blas=scipy.linalg.blas,
        lower=scipy.linalg.cholesky(x, lower=True), lapack=scipy.linalg.lapack)


def sparse(csr, side=1):
    s, ones = context.scatter(csr), numpy.ones(csr.shape[0])
    return dict(csr=csr, bsr=csr.tobsr((side, side)), side=side, s=s, ones=ones, rows=s.to_rows(),
                column=context.scatter(ones), first=list(s.blocks())[:1])


def blocks(count, side, occupancy):
    pattern = scipy.sparse.random(count, count, occupancy, random_state=1)
    return sparse(scipy.sparse.kron(pattern, numpy.ones((side, side))).tocsr(), side)


def seconds_of(function, calls, on_all_ranks):
    WORLD.Barrier()
    start = time.perf_counter()
    for _ in range(calls if on_all_ranks or WORLD.rank == 0 else 0):
        function()
    return WORLD.allreduce((time.perf_counter() - start) / calls, MPI.MAX)


def race(ours, theirs, names, both_collective):
    """In turns. The first round finds how many calls take 2 ms."""
    functions = [eval(f"lambda: ({text})", {**globals(), **names}) for text in (ours, theirs)]
    sides = list(zip(functions, (True, both_collective)))
    calls = [int(2e-3 / seconds_of(function, 1, is_all)) + 1 for function, is_all in sides]
    rounds = [[seconds_of(function, count, is_all) for (function, is_all), count in
               zip(sides, calls)] for _ in range(5)]
    return map(statistics.median, zip(*rounds))


def measure(size, make, lines, most_seconds=0):
    chosen = [line for line in lines if re.search(pattern, f"{line[0]} {size}")]
    names = make() if chosen else {}
    for line in chosen:
        ours, theirs, target, name = line + (0, "")[len(line) - 2:]
        found, equal = race(ours, theirs, names, lines is DENSE_FILES or "own" in theirs)
        is_missed = found > most_seconds if most_seconds else 0 < target < found / equal
        goal = duration(most_seconds) if most_seconds else target or ""
        yield {"Call": f"`{ours}`", "Matrix": size, "Python": duration(found),
               "Fortran": in_fortran.get((name, size), ""), "Equal": duration(equal),
               "Python/equal": number(found / equal), "Target": f"{goal} {MISSED * is_missed}"}


def all_rows():
    yield from measure("8 x 8", lambda: dense(SMALL), PASSES + PRODUCTS, SMALL_SECONDS)
    yield from measure("100 MB", lambda: dense(LARGE), PASSES)
    yield from measure("1500 x 1500", lambda: dense(SOLVED), PRODUCTS)
    yield from measure("2 million rows", lambda: dict(a=context.zeros((2_000_000, 2))),
                       [("a.global_rows", "numpy.arange(2_000_000)")], 5e-3)
    yield from measure("8 x 8, sparse", lambda: blocks(2, 4, 1), BLOCKS + [("s @ s", "csr @ csr"), (
        "s.to_dense()", "csr.toarray()")], SMALL_SECONDS)
    yield from measure("4 million nonzeros", lambda: blocks(1250, 16, 0.01), BLOCKS + SPARSE_FILES)
    yield from measure("half a million nonzeros", lambda: blocks(440, 16, 0.01), SPARSE_FILES)
    yield from measure("Laplacian", lambda: sparse(laplacian(300)), LAPLACIAN + SPARSE_FILES)
    yield from measure("1 GB", lambda: dict(a=context.random(11180)), DENSE_FILES)


in_fortran = {(name, size): duration(float(seconds)) for name, size, seconds in (
    line.split(";") for line in Path(sys.argv[1]).read_text().splitlines())}
pattern, random = sys.argv[2] if sys.argv[2:] else "", numpy.random.default_rng(1)
with weft.Context(threads=int(os.environ.get("OMP_NUM_THREADS", 1))) as context:
    text = table(list(all_rows()))
    if context.rank == 0:
        print(f"{text}\nTargets missed: {text.count(MISSED)}. Measured on {weft.about()['cpu']}.")
