"""Strong and weak scaling on the simulated cluster, each algorithm beside auto."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

FLOPS_PER_SECOND = 40e9
BLOCK = 32
RANKS = (4, 16, 64, 256, 1024)
ALGORITHMS = ("stationary-a", "stationary-b", "stationary-c", "layered")
Sizes = tuple[int, ...]
# The sizes for 1,024 ranks, and the dimensions that grow with the ranks in weak scaling.
SHAPES = {
    "square": ((20480, 20480, 20480), (0, 1, 2)),
    "long k": ((2048, 2048, 524288), (2,)),
    "long m": ((524288, 2048, 2048), (0,)),
    "flat": ((131072, 131072, 512), (0, 1)),
}


@dataclass
class Run:
    algorithm: str
    layers: int
    seconds: float


def simulate(root: Path, ranks: int, sizes: Sizes, algorithm: str) -> Run:
    command = [root / "scripts/simulate", ranks, 1,
               root / "build/tests/simulation/simulated_multiply", *sizes, BLOCK, algorithm]
    name, layers, seconds, _ = subprocess.run([str(word) for word in command], check=True,
                                              stdout=subprocess.PIPE, text=True).stdout.split()
    return Run(name, int(layers), float(seconds))


def weak_sizes(shape: str, ranks: int) -> Sizes:
    """About the same flops on each rank."""
    sizes, growing = SHAPES[shape]
    factor = (ranks / RANKS[-1]) ** (1 / len(growing))
    return tuple(round(size * factor / 512) * 512 if index in growing else size
                 for index, size in enumerate(sizes))


def print_row(root: Path, shape: str, scaling: str, ranks: int, sizes: Sizes) -> None:
    auto = simulate(root, ranks, sizes, "auto")
    # Forcing what auto has chosen gives the same plan, and a simulation the same time.
    runs = [auto, *(auto if name == auto.algorithm else simulate(root, ranks, sizes, name)
                    for name in ALGORITHMS)]
    ideal = 2 * sizes[0] * sizes[1] * sizes[2] / ranks / FLOPS_PER_SECOND
    cells = [shape, scaling, ranks, f"{auto.algorithm}, {auto.layers}",
             *(f"{100 * ideal / run.seconds:.0f}" for run in runs),
             f"{auto.seconds / min(run.seconds for run in runs):.2f}"]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main(root: Path, shapes: list[str]) -> None:
    if unknown := set(shapes) - set(SHAPES):
        sys.exit(f"no shape is called {unknown.pop()}; there are {', '.join(SHAPES)}")
    print("| Shape | Scaling | Ranks | `auto` takes, with layers | `auto` | A | B | C | Layered "
          "| `auto` over the best |\n" + "|---" * 10 + "|")
    for shape in shapes:
        for ranks in RANKS[:-1]:
            print_row(root, shape, "strong", ranks, SHAPES[shape][0])
        for ranks in RANKS:
            scaling = "both" if ranks == RANKS[-1] else "weak"
            print_row(root, shape, scaling, ranks, weak_sizes(shape, ranks))


main(Path(sys.argv[1]), sys.argv[2:] or list(SHAPES))
