"""A case of the race is a job of the command. Those that are not drawn come from job files."""

import itertools
import json
import math
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SIZE_KEYS = ("size", "m", "n", "k")
LABEL_KEYS = ("alpha", "beta", "a.block", "b.block", "block", "a.grid", "grid", "ranks", "threads",
              "algorithm")
LETTERS = {"float32": "s", "float64": "d", "complex64": "c", "complex128": "z"}


@dataclass
class Case:
    job: dict[str, Any]
    link: str = ""  # the rate between two hosts, if it does not run within a node
    origin: str = ""  # of a random case: the options that draw it alone

    def changed(self, keys: dict[str, Any]) -> "Case":
        return replace(self, job={**self.job, **keys})

    @property
    def operation(self) -> str:
        return str(self.job.get("operation", "multiply"))

    @property
    def routine(self) -> str:
        """In its name, if that has one."""
        found = re.search(r"\bp[sdcz]\w+", self.job["name"])
        return found[0] if found else ""

    @property
    def letter(self) -> str:
        """Of its type, as in the name of a routine."""
        name = self.job.get("type", "d")
        return str(LETTERS.get(name, name))

    @property
    def ranks(self) -> int:
        return int(self.job.get("ranks", math.prod(self.job.get("grid", [2]))))

    @property
    def multiplies(self) -> bool:
        return self.operation not in ("transpose", "redistribute")

    @property
    def is_sparse(self) -> bool:
        return self.job.get("storage") == "block-sparse"

    @property
    def is_general(self) -> bool:
        return "operation" not in self.job and not any(
            key.endswith((".structure", ".triangle")) for key in self.job)

    @property
    def sizes(self) -> list[int]:
        order = self.job.get("size", self.job.get("m"))
        return [self.job.get(key, order) for key in "mnk"[:2 + self.multiplies]]

    @property
    def blocks(self) -> list[list[int]]:
        """The rows and columns of a block, for each operand of a dense case."""
        blocks = [self.job.get(f"{operand}.block", self.job["block"]) for operand in "abc"]
        return [[block, block] if isinstance(block, int) else block for block in blocks]

    @property
    def has_equal_blocks(self) -> bool:
        return len({side for block in self.blocks for side in block}) == 1

    def distributed_dimension(self, operand: str) -> int:
        """On two ranks: 0 if they share out the operand's rows, and 1 if its columns."""
        return int(self.job.get(f"{operand}.grid", self.job["grid"])[0] == 1)

    @property
    def label(self) -> str:
        def text(value: Any) -> str:
            return "x".join(map(str, value)) if isinstance(value, list) else str(value)

        job = self.job
        shape = text([job[key] for key in SIZE_KEYS if key in job])
        if self.is_general and ("trans_a" in job or "trans_b" in job):
            shape += f" {job.get('trans_a', 'N')}{job.get('trans_b', 'N')}"
        details = (f"{key} {text(job[key])}" for key in LABEL_KEYS if key in job)
        return ", ".join([f"{job['name']}: {shape}", *details])

    def shrunk(self, factor: int) -> "Case":
        return self.changed({key: max(self.job[key] // factor, 1)
                             for key in SIZE_KEYS if key in self.job})


def read_cases(name: str) -> list[Case]:
    """A sweep may hold only lists."""
    cases = []
    for job in json.loads((ROOT / f"configs/benchmarks/{name}.json").read_text()):
        sweep = job.pop("sweep", {})
        cases += [Case({**job, **dict(zip(sweep, values))})
                  for values in itertools.product(*sweep.values())]
    return cases
