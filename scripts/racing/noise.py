"""Runs equal sweeps on two ranks while a load comes and goes on one core, and counts the false
alarms of weft compare, the slowdowns that it catches, and how often the advice is right."""

import argparse
import json
import multiprocessing
import os
import re
import statistics
import subprocess
import time
from pathlib import Path
from random import Random
from typing import Any

from racing.cases import ROOT
from racing.tables import MISSED, table

WEFT = ROOT / "build/bin/weft"
SWEEP = ROOT / "configs/benchmarks/noise.json"
SLOWDOWN = 1.2


def come_and_go(seed: int) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    random = Random(seed)
    while True:
        time.sleep(random.uniform(0.2, 2))
        end = time.monotonic() + random.uniform(0.2, 2)
        while time.monotonic() < end:
            pass


def sweep(program: Path, job: Path, report: Path, *options: str) -> tuple[str, float]:
    """Gives the advised setting, if there is one, and the wall time."""
    report.unlink(missing_ok=True)
    start = time.monotonic()
    output = subprocess.run([ROOT / "scripts/launch", "2", program, job, "--report", report,
                             *options], check=True, capture_output=True, text=True).stdout
    advice = re.search(r"^Use (.*?)\.( |$)", output, re.MULTILINE)
    return advice[1] if advice else "", time.monotonic() - start


def read(report: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in report.read_text().splitlines()]


def compare(before: Path, after: Path) -> tuple[bool, int]:
    """Whether the gate fails, and how many cases it marks."""
    result = subprocess.run([WEFT, "compare", before, after, "--max-slowdown", "10"],
                            capture_output=True, text=True)
    return result.returncode != 0, len(re.findall(r"\d  (slower|faster) ", result.stdout))


def with_one_case_slower(report: Path, random: Random) -> Path:
    records = read(report)
    seconds = random.choice(records)["seconds"]
    for name, value in seconds.items():
        seconds[name] = [SLOWDOWN * t for t in value] if name == "samples" else SLOWDOWN * value
    changed = report.with_name("slower.jsonl")
    changed.write_text("".join(json.dumps(record) + "\n" for record in records))
    return changed


def losses(reports: list[Path]) -> dict[str, float]:
    """Each setting's time over the best one's, in the geometric mean of the problems."""
    times: dict[str, dict[str, list[float]]] = {}
    for record in (record for report in reports for record in read(report)):
        setting = "block={block} grid={grid[0]}x{grid[1]}".format(**record["sweep"])
        times.setdefault(setting, {}).setdefault(record["problem"], []).append(
            record["seconds"]["median"])
    means = {setting: statistics.geometric_mean(map(statistics.median, problems.values()))
             for setting, problems in times.items()}
    return {setting: mean / min(means.values()) for setting, mean in means.items()}


def row(trial: str, value: float, least: float = 0, most: float = float("inf")) -> dict[str, str]:
    return {"Trial": trial, "Found": f"{value:.3g}" + ("" if least <= value <= most else
                                                       f" {MISSED}"),
            "Target": f"≥ {least:g}" if least else f"≤ {most:g}"}


def main() -> None:
    parser = argparse.ArgumentParser("scripts/noise", description=__doc__)
    parser.add_argument("--job", type=Path, default=SWEEP, help="a sweep of block, grid and sizes")
    parser.add_argument("--pairs", type=int, default=20, help="of sweeps (%(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="of the load (%(default)s)")
    parser.add_argument("--release", type=Path, metavar="COMMAND",
                        help="also time the sweep beside this earlier weft, without the load")
    parser.add_argument("--output", type=Path, default=ROOT / "build-race/noise")
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    reports = [options.output / f"{number}.jsonl" for number in range(2 * options.pairs)]

    load = multiprocessing.Process(target=come_and_go, args=(options.seed,), daemon=True)
    load.start()
    advised = [sweep(WEFT, options.job, report)[0] for report in reports]
    load.terminate()

    quiet = [options.output / f"quiet-{number}.jsonl" for number in range(5)]
    for report in quiet:
        sweep(WEFT, options.job, report, "--set", "repeat=21")
    loss = losses(quiet)

    pairs = list(zip(reports[::2], reports[1::2]))
    alarms, marked = zip(*(compare(*pair) for pair in pairs))
    random = Random(options.seed)
    caught = [compare(before, with_one_case_slower(after, random))[0] for before, after in pairs]
    rows = [row("False alarms, % of pairs", 100 * statistics.mean(alarms), most=5),
            row("Marked, % of cases", 100 * statistics.mean(marked) / len(read(reports[0])),
                most=5),
            row("A case 20% slower is caught, %", 100 * statistics.mean(caught), least=95),
            row("The advice is within 3% of the best, %", 100 * statistics.mean(
                setting in loss and loss[setting] <= 1.03 for setting in advised), least=95)]
    if options.release:
        rows.append(row("Wall time over the release's", statistics.median(
            sweep(WEFT, options.job, quiet[0])[1] / sweep(options.release, options.job, quiet[0])[1]
            for _ in range(7)), most=1.3))
    print(table(rows))


if __name__ == "__main__":
    main()
