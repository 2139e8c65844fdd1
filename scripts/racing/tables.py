"""The results as Markdown: each suite beside its targets, and the standings for the manual."""

import math
import statistics

from racing.cases import Case
from racing.measure import Result
from racing.suites import (BEST_PEER, BOUND, DROP_IN, LIMIT, LINK, PEERS, RELEASE_TARGETS, SUITES,
                           WEFT, Suite)

Row = tuple[Case, Result]
Rows = list[Row]
Races = dict[tuple[str, str], Rows]  # by the suite's name and the link
MISSED = "**missed**"
WORST_CASES_SHOWN = 30


def number(value: float) -> str:
    """Three digits, and no exponent."""
    return f"{value:.{max(2 - math.floor(math.log10(value)), 0) if value > 0 else 0}f}"


def duration(seconds: float) -> str:
    factor, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{number(seconds * factor)} {unit}"


def table(rows: list[dict[str, str]]) -> str:
    """Columns that are empty throughout are left out."""
    columns = list(dict.fromkeys(column for row in rows for column in row if row[column]))
    columns.sort(key=lambda column: (column in ("Remarks", "To repeat it"), "/" in column))
    lines = [columns, *([row.get(column, "") for column in columns] for row in rows)]
    text = [f"| {' | '.join(line)} |\n" for line in lines]
    return "".join([text[0], "|---" * len(columns) + "|\n", *text[1:]])


def value_of(result: Result, name: str) -> float | None:
    values = result.values
    if name == BOUND:
        return max(values[LIMIT], values[LINK]) if {LIMIT, LINK} <= set(values) else None
    names = PEERS if name == BEST_PEER else [name]
    return min((values[name] for name in names if name in values), default=None)


def ratio(result: Result, figure: str) -> float | None:
    above, below = (value_of(result, name) for name in figure.split("/"))
    return above / below if above and below else None


def ratios(rows: Rows, figure: str) -> list[float]:
    return [found for _, result in rows if (found := ratio(result, figure))]


def judge(figure: str, value: float, target: float | None, is_spared: bool = False) -> str:
    """By the digits that are shown."""
    shown = number(value)
    if not target:
        return shown
    is_lead = figure.split("/")[0] in (BEST_PEER, *PEERS)
    is_met = is_spared or (float(shown) >= target if is_lead else float(shown) <= target)
    return f"{shown} ({'≥' if is_lead else '≤'} {target:g}){'' if is_met else ' ' + MISSED}"


def judge_result(suite: Suite, result: Result, figure: str, target: float | None) -> str:
    found = ratio(result, figure)
    if not found:
        return ""
    excess = (1 - 1 / found) * (value_of(result, figure.split("/")[0]) or 0)
    return judge(figure, found, target, 0 < excess <= suite.spare_seconds)


def misses(suite: Suite, result: Result) -> dict[str, float]:
    """Those of its figures that miss the suite's targets."""
    return {figure: ratio(result, figure) or 0 for figure, target in suite.targets.items()
            if MISSED in judge_result(suite, result, figure, target)}


def case_row(name: str, case: Case, result: Result) -> dict[str, str]:
    suite = SUITES[name]
    row = {"Case": case.label}
    for contender, value in result.values.items():
        row[contender] = f"{value / 1e6:.2f} MB" if suite.method == "traffic" else duration(value)
    notes = case.job.get("notes", {})
    own: dict[str, float | None] = (
        {f"{WEFT}/{BOUND}": None, f"{suite.subject}/{BOUND}": None} if case.link else
        {f"{suite.subject}/{LIMIT}": notes.get(name, notes.get("target"))})
    for figure, target in {**own, **suite.targets, **RELEASE_TARGETS}.items():
        row[figure] = judge_result(suite, result, figure, target)
    remarks = [f"**{contender}: {fault}**" for contender, fault in result.faults.items()]
    if suite.method == "search":
        row["To repeat it"] = f"`scripts/race {name} {case.origin} --link {case.link or 'none'}`"
    else:
        remarks.append(result.remark)
    return {**row, "Remarks": "; ".join(filter(None, remarks))}


def machines(rows: Rows) -> str:
    return "".join(f"\nMeasured on: {machine}.\n"
                   for machine in sorted({result.machine for _, result in rows} - {""}))


def span(values: list[float]) -> str:
    return f"{number(min(values))} to {number(max(values))}"


def summary(suite: Suite, rows: Rows) -> str:
    """The range and the mean of each figure that the suite has a target for."""
    lines = []
    for figure in dict.fromkeys([f"{suite.subject}/{BOUND}", *suite.targets, *suite.mean_targets]):
        if counted := ratios([row for row in rows if suite.counts_in_mean(row[0])], figure):
            mean = judge(figure, statistics.geometric_mean(counted), suite.mean_targets.get(figure))
            lines.append(f"\n{figure} is {span(ratios(rows, figure))}. "
                         f"Its geometric mean over {len(counted)} cases is {mean}.\n")
    return "".join(lines)


def losses_by_routine(suite: Suite, rows: Rows) -> str:
    """Whatever the type, with the worst first."""
    families: dict[str, list[dict[str, float]]] = {}
    for case, result in rows:
        families.setdefault(f"p?{case.routine[2:]}", []).append(misses(suite, result))
    lines = []
    for family, cases in families.items():
        lines.append({"Routine": family, "Cases": str(len(cases))})
        for figure in suite.targets:
            losses = [missed[figure] for missed in cases if figure in missed]
            lines[-1][figure] = f"{len(losses)} missed, to {number(max(losses))}" if losses else ""
    return table(lines)


def severity(suite: Suite, result: Result) -> list[float]:
    """Faults come first, then the misses of each figure in turn, then what came closest."""
    missed = misses(suite, result)
    return [len(result.faults), *(missed.get(figure, 0) for figure in suite.targets),
            *(ratio(result, figure) or 0 for figure in suite.targets)]


def suite_text(name: str, link: str, rows: Rows, is_whole: bool = True) -> str:
    """A search lists its worst cases first, and only those unless it is to be whole."""
    suite = SUITES[name]
    is_search = suite.method == "search"
    if is_search:
        rows = sorted(rows, key=lambda row: severity(suite, row[1]), reverse=True)
    lines = [case_row(name, *row) for row in rows]
    text = f"## {name}: {suite.title}{f', across {link}' if link else ''}\n\n"
    text += table(lines[:WORST_CASES_SHOWN] if is_search and not is_whole else lines)
    if is_search:
        text += f"\n{losses_by_routine(suite, rows)}"
    if suite.spare_seconds:
        text += f"\nA time within {duration(suite.spare_seconds)} of the other meets its target.\n"
    means = summary(suite, rows)
    missed = (table(lines) + means).count(MISSED)
    return f"{text}{means}\nTargets missed: {missed}.\n{machines(rows)}"


def leads(name: str, rows: Rows) -> list[float]:
    return ratios(rows, f"{BEST_PEER}/{SUITES[name].subject}")


def standing(name: str, link: str, rows: Rows) -> dict[str, str]:
    suite = SUITES[name]
    found = leads(name, rows)
    over_bound = ratios(rows, f"{suite.subject}/{BOUND}")
    peers = [peer for peer in PEERS if any(peer in result.values for _, result in rows)]
    return {"Work": suite.title + {WEFT: "", DROP_IN: "†"}[suite.subject], "Link": link,
            "Peers": ", ".join(peers),
            "Wins": f"{sum(lead > 1 for lead in found)}/{len(found)}",
            "Worst": number(min(found)), "Mean": number(statistics.geometric_mean(found)),
            "Best": number(max(found)),
            "Time over the lower bound": f"{span(over_bound)}, mean "
            f"{number(statistics.geometric_mean(over_bound))}" if over_bound else ""}


def standings_text(races: Races) -> str:
    """One table for the races within a node, and one for those across a link."""
    lines = [standing(name, link, rows) for (name, link), rows in races.items()]
    groups = ([line for line in lines if bool(line["Link"]) == is_across]
              for is_across in (False, True))
    return ("\n".join(map(table, filter(None, groups)))
            + machines([row for rows in races.values() for row in rows]))
