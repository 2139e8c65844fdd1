"""Prints a line for each round: the seconds of a multiply from C, and from Python.

usage: benchmark.py libmultiply_in_c.so out|new ORDER REPEATS ROUNDS"""

import ctypes
import sys

import numpy
from mpi4py import MPI

import weft

in_c = ctypes.CDLL(sys.argv[1]).multiply_in_c
in_c.restype, in_c.argtypes = ctypes.c_double, [ctypes.c_void_p] * 4 + [ctypes.c_int]
order, repeats, rounds = map(int, sys.argv[3:])


def in_python():
    start = MPI.Wtime()
    if sys.argv[2] == "out":
        for _ in range(repeats):
            weft.matmul(a, b, out=c)
    else:
        for _ in range(repeats):
            a @ b
    return (MPI.Wtime() - start) / repeats


with weft.Context() as context:
    a, b, c = (context.zeros(order, grid=(1, context.size)) for _ in range(3))
    for matrix in a, b:
        matrix.local = numpy.random.default_rng().random(matrix.local.shape)
    handles = [each._handle() for each in (context, a, b, c)]
    for number in range(rounds):
        seconds = [0, 0]
        for turn in number % 2, 1 - number % 2:
            MPI.COMM_WORLD.Barrier()
            seconds[turn] = in_python() if turn else in_c(*handles, repeats)
        if context.rank == 0:
            print(*seconds)
