"""The raw results, kept as a line of JSON for each case."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path

from racing.cases import Case


@dataclass
class Result:
    status: str = "ok"  # or "wrong", or "failed"
    message: str = ""
    first: float = 0
    turns: list[float] = field(default_factory=list)  # seconds for a call, in each round
    peak_bytes: int = 0
    is_cut_short: bool = False

    @property
    def median(self) -> float:
        return statistics.median(self.turns)

    @property
    def spread(self) -> float:
        """Half the interquartile range, over the median."""
        low, _, high = statistics.quantiles(self.turns, method="inclusive")
        return (high - low) / 2 / self.median


@dataclass
class Record:
    case: Case
    environment: dict[str, str] = field(default_factory=dict)
    algorithm: str = ""  # that Weft chose
    results: dict[str, Result] = field(default_factory=dict)

    def seconds(self, name: str) -> float | None:
        result = self.results.get(name)
        return result.median if result and result.status == "ok" else None


def keep(record: Record, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        print(json.dumps(asdict(record)), file=file)


def latest_records(cases: list[Case], path: Path) -> list[Record]:
    """Of those cases that the file holds, with their present targets."""
    kept = {}
    for line in path.read_text().splitlines() if path.exists() else []:
        fields = json.loads(line)
        fields["results"] = {name: Result(**result) for name, result in fields["results"].items()}
        case = Case(**fields.pop("case"))
        kept[case.section, case.label] = fields
    return [Record(case, **kept[case.section, case.label])
            for case in cases if (case.section, case.label) in kept]
