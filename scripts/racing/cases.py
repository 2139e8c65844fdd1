"""A case of the race is a job of the command. They come from job files, or are drawn at random."""

import itertools
import json
import math
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SIZE_KEYS = ("size", "m", "n", "k")
LAYOUT_KEYS = ("a.block", "b.block", "block", "a.grid", "grid", "ranks", "threads", "algorithm")


@dataclass
class Case:
    job: dict[str, Any]

    @property
    def ranks(self) -> int:
        return int(self.job.get("ranks", math.prod(self.job.get("grid", [2]))))

    @property
    def multiplies(self) -> bool:
        return self.job.get("operation") not in ("transpose", "redistribute")

    @property
    def is_sparse(self) -> bool:
        return self.job.get("storage") == "block-sparse"

    @property
    def is_general(self) -> bool:
        return "operation" not in self.job and not any(
            key.endswith((".structure", ".triangle")) for key in self.job)

    @property
    def sizes(self) -> list[int]:
        return [self.job.get(key, self.job.get("size")) for key in "mnk"[:2 + self.multiplies]]

    @property
    def blocks(self) -> list[list[int]]:
        """The rows and columns of a block, for each operand of a dense case."""
        blocks = [self.job.get(f"{operand}.block", self.job["block"]) for operand in "abc"]
        return [[block, block] if isinstance(block, int) else block for block in blocks]

    @property
    def label(self) -> str:
        def text(value: Any) -> str:
            return "x".join(map(str, value)) if isinstance(value, list) else str(value)

        job = self.job
        shape = text([job[key] for key in SIZE_KEYS if key in job])
        if self.is_general and ("trans_a" in job or "trans_b" in job):
            shape += f" {job.get('trans_a', 'N')}{job.get('trans_b', 'N')}"
        layout = (f"{key} {text(job[key])}" for key in LAYOUT_KEYS if key in job)
        return ", ".join([f"{job['name']}: {shape}", *layout])

    def shrunk(self, factor: int) -> "Case":
        return Case({**self.job, **{key: max(self.job[key] // factor, 1)
                                    for key in SIZE_KEYS if key in self.job}})


def read_cases(name: str) -> list[Case]:
    """A sweep may hold only lists."""
    cases = []
    for job in json.loads((ROOT / f"configs/benchmarks/{name}.json").read_text()):
        sweep = job.pop("sweep", {})
        cases += [Case({**job, **dict(zip(sweep, values))})
                  for values in itertools.product(*sweep.values())]
    return cases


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
    return Case({**job, "name": f"{number}, {job['name']}", "type": letter,
                 "block": draw_between(generator, 4, 256),
                 "grid": generator.choice([[1, 2], [2, 1]])})


def draw_general_case(generator: random.Random, number: int) -> Case:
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
    return Case(job)
