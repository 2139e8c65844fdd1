"""usage: benchmark.py WEFT

Reads tables of 100 MB on one rank, in turns with NumPy, and compares reports of 100,000 cases."""

import csv
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy

import weft

TABLES = [((2000, 2000), "%.18e", " "), ((3300, 3300), "%.6g", ","), ((1400000, 4), "%.15g", ",")]
CASES = 100_000


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def judged(figure, most):
    return f"{figure:.2f}{' **missed**' if figure > most else ''}"


def repeat_report(name):
    def identity(number):
        return f"c{number:015x}"

    with open(name, newline="") as source, open("long-" + name, "w", newline="") as target:
        if name.endswith(".csv"):
            header, row = csv.reader(source)
            csv.writer(target).writerows([header, *([row[0], identity(number), *row[2:]]
                                                    for number in range(CASES))])
        else:
            line = source.read()
            old = json.loads(line)["case_id"]
            target.writelines(line.replace(old, identity(number)) for number in range(CASES))
    return "long-" + name


subprocess.run([Path(__file__).parents[2] / "scripts/launch", "2", sys.argv[1], "--set", "size=9",
                "--quiet", "--report", "report.jsonl", "--report", "report.csv"], check=True)
for report in map(repeat_report, ("report.jsonl", "report.csv")):
    taken = [seconds(subprocess.run, [sys.argv[1], "compare", report, report], check=True,
                     stdout=subprocess.DEVNULL) for _ in range(3)]
    print(f"Comparing two of {report}: {judged(statistics.median(taken), 10)} s")

with weft.Context(threads=1) as context:
    for shape, form, gap in TABLES:
        numpy.savetxt("table.txt", numpy.random.default_rng(1).standard_normal(shape), form, gap)
        ratios = [seconds(context.load, "table.txt")
                  / seconds(numpy.loadtxt, "table.txt", delimiter=gap) for _ in range(3)]
        print(f"Reading {shape} as {form}: {judged(statistics.median(ratios), 1)} of NumPy's time")
