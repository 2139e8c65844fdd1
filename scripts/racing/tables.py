"""The results as Markdown: each suite beside its targets, and the standings for the manual."""

import math
import statistics

from racing.cases import Case
from racing.measure import Result
from racing.suites import BEST_PEER, DROP_IN, LIMIT, PEERS, RELEASE_TARGETS, SUITES, WEFT

Rows = list[tuple[Case, Result]]
MISSED = "**missed**"


def number(value: float) -> str:
    """Three digits, and no exponent."""
    return f"{value:.{max(2 - math.floor(math.log10(value)), 0) if value > 0 else 0}f}"


def duration(seconds: float) -> str:
    factor, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{number(seconds * factor)} {unit}"


def table(rows: list[dict[str, str]]) -> str:
    """Columns that are empty throughout are left out."""
    columns = list(dict.fromkeys(column for row in rows for column in row if row[column]))
    columns.sort(key=lambda column: (column == "Remarks", "/" in column))
    lines = [columns, *([row.get(column, "") for column in columns] for row in rows)]
    text = [f"| {' | '.join(line)} |\n" for line in lines]
    return "".join([text[0], "|---" * len(columns) + "|\n", *text[1:]])


def value_of(result: Result, name: str) -> float | None:
    names = PEERS if name == BEST_PEER else [name]
    return min((result.values[name] for name in names if name in result.values), default=None)


def ratio(result: Result, figure: str) -> float | None:
    above, below = (value_of(result, name) for name in figure.split("/"))
    return above / below if above and below else None


def judge(figure: str, value: float, target: float, is_spared: bool = False) -> str:
    """By the digits that are shown."""
    shown = number(value)
    is_lead = figure.split("/")[0] in (BEST_PEER, *PEERS)
    is_met = is_spared or (float(shown) >= target if is_lead else float(shown) <= target)
    return f"{shown} ({'≥' if is_lead else '≤'} {target:g}){'' if is_met else ' ' + MISSED}"


def case_row(name: str, case: Case, result: Result) -> dict[str, str]:
    suite = SUITES[name]
    row = {"Case": case.label}
    for contender, value in result.values.items():
        row[contender] = f"{value / 1e6:.2f} MB" if suite.method == "traffic" else duration(value)
    notes = case.job.get("notes", {})
    targets = {f"{suite.subject}/{LIMIT}": notes.get(name, notes.get("target")), **suite.targets,
               **RELEASE_TARGETS}
    for figure, target in targets.items():
        if found := ratio(result, figure):
            excess = (1 - 1 / found) * (value_of(result, figure.split("/")[0]) or 0)
            is_spared = 0 < excess <= suite.spare_seconds
            row[figure] = judge(figure, found, target, is_spared) if target else number(found)
    faults = [f"**{contender}: {fault}**" for contender, fault in result.faults.items()]
    return {**row, "Remarks": "; ".join(filter(None, [*faults, result.remark]))}


def machines(rows: Rows) -> str:
    return "".join(f"\nMeasured on: {machine}.\n"
                   for machine in sorted({result.machine for _, result in rows} - {""}))


def suite_text(name: str, rows: Rows) -> str:
    suite = SUITES[name]
    text = f"## {name}: {suite.title}\n\n{table([case_row(name, *row) for row in rows])}"
    if suite.spare_seconds:
        text += f"\nA time within {duration(suite.spare_seconds)} of the other meets its target.\n"
    for figure, target in suite.mean_targets.items():
        if ratios := [found for case, result in rows
                      if suite.counts_in_mean(case) and (found := ratio(result, figure))]:
            mean = judge(figure, statistics.geometric_mean(ratios), target)
            text += f"\nThe geometric mean of {figure} over {len(ratios)} cases is {mean}.\n"
    return f"{text}\nTargets missed: {text.count(MISSED)}.\n{machines(rows)}"


def leads(name: str, rows: Rows) -> list[float]:
    figure = f"{BEST_PEER}/{SUITES[name].subject}"
    return [lead for _, result in rows if (lead := ratio(result, figure))]


def standing(name: str, rows: Rows) -> dict[str, str]:
    suite = SUITES[name]
    found = leads(name, rows)
    peers = [peer for peer in PEERS if any(peer in result.values for _, result in rows)]
    return {"Work": suite.title + {WEFT: "", DROP_IN: "†"}[suite.subject],
            "Peers": ", ".join(peers),
            "Wins": f"{sum(lead > 1 for lead in found)}/{len(found)}",
            "Worst": number(min(found)), "Mean": number(statistics.geometric_mean(found)),
            "Best": number(max(found))}


def standings_text(suites: dict[str, Rows]) -> str:
    return (table([standing(name, rows) for name, rows in suites.items()])
            + machines([row for rows in suites.values() for row in rows]))
