"""CholeskyQR2: orthonormalises the columns of a tall matrix, of which each rank holds some rows.

usage: mpirun python3 -m mpi4py cholesky_qr.py FILE.h5

It reads the dataset "a", and adds "q" to the file."""

import sys

import weft


def orthonormalise(q: weft.Matrix) -> None:
    """One pass loses orthogonality with the square of the condition number. The second mends it."""
    for _ in range(2):
        factor = weft.cholesky(q.H @ q)
        weft.solve(factor.H, q, out=q, side="right")


with weft.Context() as context:
    # These rows stand for a program's own. Each rank has more than the one before it.
    a = context.load(sys.argv[1], dataset="a")
    starts = [a.shape[0] * rank**2 // context.size**2 for rank in (context.rank, context.rank + 1)]
    rows = a.to_rows(starts[1] - starts[0])

    q = context.from_rows(rows)
    orthonormalise(q)
    rows = q.to_rows(len(rows))

    error = (q.H @ q - context.eye(q.shape[1])).norm()
    q.save(sys.argv[1], dataset="q")
    if context.rank == 0:
        print(f"|Q^T Q - I| = {error:.1e}; rank 0 has {len(rows)} rows")
