"""Weak scaling on the simulated cluster."""

import argparse
import math
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

FLOPS_PER_SECOND = 40e9
RANKS_PER_HOST = 64
RANKS = (64, 256, 1024, 4096)
ALGORITHMS = ("stationary-a", "stationary-b", "stationary-c", "layered")
Sizes = tuple[int, ...]


@dataclass
class Shape:
    sizes: Sizes  # m, n and k for 1,024 ranks
    growing: str  # the dimensions that grow with the ranks
    block: int = 32
    beta: int = 0


SHAPES = {
    "square": Shape((20480, 20480, 20480), "mnk"),
    "lu": Shape((32768, 32768, 64), "mn", block=64, beta=1),
    "long-k": Shape((2048, 2048, 524288), "k"),
    "long-m": Shape((524288, 2048, 2048), "m"),
    "flat": Shape((131072, 131072, 512), "mn"),
}


@dataclass
class Run:
    algorithm: str
    layers: int
    seconds: float
    messages: int


def weak_sizes(shape: Shape, ranks: int) -> Sizes:
    """About the same flops on each rank. On a square grid each also has as many blocks."""
    factor = (ranks / 1024) ** (1 / len(shape.growing))
    unit = shape.block * math.isqrt(ranks)
    return tuple(round(size * factor / unit) * unit if name in shape.growing else size
                 for name, size in zip("mnk", shape.sizes))


def simulate(root: Path, shape: Shape, sizes: Sizes, ranks: int, algorithm: str) -> Run:
    command = [root / "build/tests/simulation/simulated_multiply", ranks, RANKS_PER_HOST,
               *sizes, shape.block, shape.beta, algorithm]
    output = subprocess.check_output([str(word) for word in command], text=True)
    name, layers, seconds, _, messages = output.split()
    return Run(name, int(layers), float(seconds), int(messages))


def print_cells(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_row(root: Path, name: str, ranks: int, forced: tuple[str, ...]) -> None:
    shape = SHAPES[name]
    start = time.monotonic()
    sizes = weak_sizes(shape, ranks)
    auto = simulate(root, shape, sizes, ranks, "auto")
    runs = [auto, *(simulate(root, shape, sizes, ranks, algorithm) for algorithm in forced)]
    ideal = 2 * math.prod(sizes) / ranks / FLOPS_PER_SECOND
    print_cells(name, ranks, " x ".join(map(str, sizes)), f"{auto.algorithm}, {auto.layers}",
                auto.messages, f"{1000 * auto.seconds:.2f}",
                *(f"{100 * ideal / run.seconds:.1f}" for run in runs),
                f"{time.monotonic() - start:.0f}")


def print_cholesky(root: Path) -> None:
    order, ranks = 30000, 256
    run = simulate(root, SHAPES["square"], (order,) * 3, ranks, "cholesky")
    share = order**3 / 3 / ranks / FLOPS_PER_SECOND / run.seconds
    print(f"\nCholesky of order {order} on {ranks} ranks: {run.seconds:.3f} s, {share:.1%} of peak")


def shape_or_ranks(word: str) -> str | int:
    if word in SHAPES:
        return word
    if word.isdecimal() and int(word) > 0:
        return int(word)
    raise argparse.ArgumentTypeError(f"{word} is neither a shape nor a number of ranks")


def main() -> None:
    parser = argparse.ArgumentParser("benchmark-scaling simulated", description=__doc__)
    parser.add_argument("root", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("rows", nargs="*", type=shape_or_ranks, metavar="SHAPE|RANKS",
                        help=f"by default {', '.join(SHAPES)} on {', '.join(map(str, RANKS))}")
    parser.add_argument("--forced", action="store_const", const=ALGORITHMS, default=(),
                        help="also run each algorithm")
    arguments = parser.parse_intermixed_args()
    heads = ["Shape", "Ranks", "m x n x k", "`auto` takes, with layers", "Messages", "ms",
             "% of peak", *arguments.forced, "Seconds to simulate"]
    print_cells(*heads)
    print("|---" * len(heads) + "|")
    for name in [row for row in arguments.rows if isinstance(row, str)] or list(SHAPES):
        for ranks in [row for row in arguments.rows if isinstance(row, int)] or list(RANKS):
            print_row(arguments.root, name, ranks, arguments.forced)
    if not arguments.rows:
        print_cholesky(arguments.root)


main()
