"""The cases of the race. A case is a job, whose `notes` hold its `target`, and perhaps another for
the `drop-in`."""

import json
import math
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SECTIONS = ("multiply", "structured", "solvers", "copy", "sparse", "files", "random",
            "random_structured")
OPERANDS = "abc"


@dataclass
class Case:
    section: str
    job: dict[str, Any]

    def target(self, key: str) -> float | None:
        """The most time over the limit's; for a block-sparse case, the least share of its rate."""
        notes = self.job.get("notes", {})
        target: float | None = notes.get(key, notes.get("target"))
        return target

    @property
    def ranks(self) -> int:
        return int(self.job.get("ranks", 2))

    @property
    def threads(self) -> int:
        return int(self.job.get("threads", 1))

    @property
    def multiplies(self) -> bool:
        return self.job.get("operation") not in ("transpose", "redistribute")

    @property
    def has_structure(self) -> bool:
        return self.section.endswith(("structured", "solvers"))

    @property
    def sizes(self) -> list[int]:
        return [self.job.get(key, self.job.get("size")) for key in "mnk"[:2 + self.multiplies]]

    @property
    def blocks(self) -> list[list[int]]:
        """The rows and columns of a block, for each operand of a dense case."""
        blocks = [self.job.get(f"{operand}.block", self.job["block"])
                  for operand in (OPERANDS if self.multiplies else "ac")]
        return [[block, block] if isinstance(block, int) else block for block in blocks]

    @property
    def label(self) -> str:
        job = self.job
        if self.section == "sparse" and "size" not in job:
            sizes = " x ".join(f"{min(side)} to {max(side)}"
                               for side in job["block_sizes"].values())
            return f"{job['name']}: blocks of {sizes}, occupancy {job['a.occupancy']}"
        if self.section == "sparse":
            count = job["size"] * len(job["block_sizes"]) // sum(job["block_sizes"])
            sizes = " and ".join(map(str, job["block_sizes"]))
            return f"{job['name']}: {count}² blocks of {sizes}, occupancy {job['a.occupancy']}"
        shape = "x".join(map(str, self.sizes))
        if len(set(self.sizes)) == 1:
            has_k = self.multiplies and self.section != "solvers"
            shape = f"{self.sizes[0]}{'³' if has_k else '²'}"
        if self.multiplies and not self.has_structure:
            shape += f" {job.get('trans_a', 'N')}{job.get('trans_b', 'N')}"
        blocks = [str(rows) if rows == columns else f"{rows}x{columns}"
                  for rows, columns in self.blocks]
        block = blocks[0] if len(set(blocks)) == 1 else "/".join(blocks)
        grid = "/".join("{}x{}".format(*job[key]) for key in ("a.grid", "grid") if key in job)
        return f"{job['name']}: {shape}, block {block}, grid {grid}"

    def shrunk(self, factor: int) -> "Case":
        sizes = {key: max(self.job[key] // factor, 1)
                 for key in ("m", "n", "k", "size") if key in self.job}
        return Case(self.section, {**self.job, **sizes})


def draw_between(generator: random.Random, low: int, high: int) -> int:
    return round(math.exp(generator.uniform(math.log(low), math.log(high))))


def draw_structure(generator: random.Random, letter: str, order: int, other: int) -> dict[str, Any]:
    """The job of a call of one of PBLAS's routines, named by that and its flags."""
    routine = generator.choice(["symm", "syrk", "syr2k", "trmm", "trsm"])
    side, triangle = generator.choice("LR"), generator.choice(["lower", "upper"])
    op = generator.choice("NT")
    job: dict[str, Any] = {"m": order, "n": other, "k": order}
    square = "a" if side == "L" or routine == "trsm" else "b"
    flags = [side, triangle[0].upper(), op]
    if routine in ("syrk", "syr2k"):
        job = {"m": order, "n": order, "k": other, "c.triangle": triangle, "trans_a": op,
               "trans_b": "T" if op == "N" else "N"}
        job.update({"b.same_as": "a"} if routine == "syrk" else {"operation": "rank-2k"})
        flags = flags[1:]
    elif routine == "symm":
        job.update({f"{square}.structure": "symmetric", f"{square}.triangle": triangle})
        flags = flags[:2]
    else:
        job.update({f"{square}.structure": "triangular", f"{square}.triangle": triangle,
                    f"trans_{square}": op})
    if flags[0] == "R":
        job.update(m=other, n=order)
    if routine == "trsm":
        job.update(operation="solve", side="left" if side == "L" else "right")
    if min(order, other) >= 1500:
        job["notes"] = {"target": {"trmm": 1.25, "trsm": 1.3}.get(routine, 1.2)}
    return {"name": f"p{letter}{routine} {' '.join(flags)}", **job}


def draw_structured_case(generator: random.Random, number: int) -> Case:
    """Every third has sides of 1500 and more."""
    letter = generator.choice("ddscz")
    order, other = (draw_between(generator, *((100, 2000) if number % 3 else (1500, 2600)))
                    for _ in range(2))
    job = draw_structure(generator, letter, order, other)
    return Case("random_structured",
                {**job, "name": f"{number}, {job['name']}", "type": letter,
                 "block": draw_between(generator, 4, 256),
                 "grid": generator.choice([[1, 2], [2, 1]])})


def draw_case(generator: random.Random, number: int) -> Case:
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
    job = {"name": f"{number}, {element}", "type": element, "m": m, "n": n, "block": block(),
           "grid": generator.choice([[1, 2], [2, 1]])}
    if multiplies:
        ops = "NNTC" if element.startswith("complex") else "NT"
        job.update(k=k, trans_a=generator.choice(ops), trans_b=generator.choice(ops))
    else:
        job.update(name=f"{number}, {element} transpose", operation="transpose")
    if generator.random() < 0.3:
        job["a.block"] = block()
    return Case("random", job)


def list_cases(random_count: int, seed: int) -> list[Case]:
    generator = random.Random(seed)
    fixed = [Case(section, job) for section in SECTIONS if not section.startswith("random")
             for job in json.loads((ROOT / f"configs/benchmarks/{section}.json").read_text())]
    return fixed + [draw(generator, number + 1) for draw in (draw_case, draw_structured_case)
                    for number in range(random_count)]
