"""Block-sparse multiplies in turns with an earlier build, and with threads in place of ranks.

usage: python3 -m racing.gains EARLIER_WEFT [SEED]"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
from typing import Any

from .cases import ROOT

Job = dict[str, Any]
ROUNDS = 5
MIXES = 12
NOISE = 0.95  # a ratio this near 1 is "not slower"
THREADS_TARGET = 0.9
PRODUCTS_PER_MIX = 2e6
FLOPS_PER_MIX = 2e9


def seconds(weft: str, job: Job, ranks: int, threads: int) -> float:
    with tempfile.NamedTemporaryFile("r") as report:
        subprocess.run([ROOT / "scripts/launch", str(ranks), weft, "-", "--quiet", "--report",
                        report.name], input=json.dumps({**job, "threads": threads}), text=True,
                       check=True)
        return float(json.load(report)["seconds"]["median"])


def random_mix(generator: random.Random) -> Job:
    """A few sizes in each dimension, one of which may be long, and a bounded amount of work."""
    long_side = generator.choice("mnk-")
    sizes = {side: [generator.randint(*((20, 300) if side == long_side else (1, 30)))
                    for _ in range(generator.randint(1, 4))] for side in "mnk"}
    means = {side: statistics.mean(sizes[side]) for side in "mnk"}
    occupancy = round(10 ** generator.uniform(-1.7, 0), 2)
    products = min(PRODUCTS_PER_MIX, FLOPS_PER_MIX / 2 / means["m"] / means["n"] / means["k"])
    count = (products / occupancy ** 2) ** (1 / 3)
    ops = generator.choice(["NN", "TN", "NT", "TT"])
    kind = generator.choice(["float64", "float64", "float32", "complex128"])
    return {"name": f"{kind} {ops}, {' x '.join(map(str, sizes.values()))}, {occupancy}",
            "storage": "block-sparse", "type": kind, "trans_a": ops[0], "trans_b": ops[1],
            **{side: round(count * means[side]) for side in "mnk"}, "block_sizes": sizes,
            "a.occupancy": occupancy, "b.occupancy": occupancy,
            "filter_eps": generator.choice([0, 1e-9]), "repeat": 7}


def verdict(ratios: list[float], target: float) -> str:
    ratio = statistics.median(ratios)
    is_met = ratio >= (NOISE if target == 1 else target)
    return f"{target} | {ratio:.2f}{'' if is_met else ' **missed**'}"


def main(earlier: str, seed: str = "1") -> None:
    weft = str(ROOT / "build/bin/weft")
    generator = random.Random(seed)
    jobs = json.loads((ROOT / "configs/benchmarks/sparse.json").read_text())
    print("| Case | Time | Target | Gain | Target | Two threads |\n" + "|---" * 6 + "|")
    for job in jobs + [random_mix(generator) for _ in range(MIXES)]:
        rounds = [(seconds(earlier, job, 2, 1), seconds(weft, job, 2, 1), seconds(weft, job, 1, 2))
                  for _ in range(ROUNDS)]
        print(f"| {job['name']} | {1e3 * statistics.median(now for _, now, _ in rounds):.3g} ms",
              verdict([before / now for before, now, _ in rounds], 1),
              verdict([now / threaded for _, now, threaded in rounds], THREADS_TARGET) + " |",
              sep=" | ", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
