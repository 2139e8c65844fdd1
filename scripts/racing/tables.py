"""The results as Markdown, and their place in the manual."""

import math
import re
import statistics
from collections.abc import Iterator
from itertools import compress

from racing import targets
from racing.contenders import DROP_IN, LIMIT, NO_SHARING, PEERS, WEFT
from racing.records import Record
from racing.targets import Goal

SECTION_TITLES = {"multiply": "Dense multiply", "copy": "Transpose and redistribution",
                  "sparse": "Block-sparse multiply", "files": "Files", "random": "Random cases",
                  "structured": "Structured", "solvers": "The Cholesky family",
                  "random_structured": "Random structured cases"}
NOT_RACED = "Not raced yet.\n"


def number(value: float | None) -> str:
    """Three digits, and no exponent."""
    if value is None:
        return "none"
    return f"{value:.{max(2 - math.floor(math.log10(value)), 0)}f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "none"
    factor, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{number(seconds * factor)} {unit}"


def table(rows: list[dict[str, str]]) -> str:
    """Columns that are empty throughout are left out."""
    columns = [column for column in rows[0] if any(row[column] for row in rows)]
    lines = [columns, ["---"] * len(columns), *([row[key] for key in columns] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def goal_cell(goal: Goal | None) -> str:
    return f"{number(goal.figure)} {verdict(goal.is_met)}" if goal else ""


def target_cell(goal: Goal | None) -> str:
    return f"{'≥' if goal.is_floor else '≤'} {goal.target:.3g}" if goal else ""


def time_cell(record: Record, name: str) -> str:
    result = record.results.get(name)
    if not result or result.status != "ok":
        return result.status if result else ""
    figure = duration(result.median) if name == LIMIT else number(targets.figure(record, name))
    cell = f"{figure} ±{result.spread:.0%}{'†' if result.is_cut_short else ''}"
    goal = None if name in (LIMIT, *PEERS) else targets.case_goal(record, name)
    return f"{cell} {verdict(goal.is_met)}" if goal else cell


def cost_cell(record: Record, name: str) -> str:
    result = record.results.get(name)
    if not result or result.status != "ok":
        return ""
    return f"{duration(result.first)}, {result.peak_bytes / 2**20:.0f} MiB"


def main_row(record: Record) -> dict[str, str]:
    return {"Case": record.case.label, "Limit": time_cell(record, LIMIT),
            "Target": target_cell(targets.case_goal(record, WEFT)),
            **{name: time_cell(record, name) for name in (WEFT, *PEERS)},
            "Lead": goal_cell(targets.lead_goal(record, WEFT))}


def variant_row(record: Record) -> dict[str, str]:
    return {"Case": record.case.label,
            "Target, no sharing": target_cell(targets.case_goal(record, NO_SHARING)),
            "No sharing": time_cell(record, NO_SHARING),
            "Target, drop-in": target_cell(targets.case_goal(record, DROP_IN)),
            "Drop-in": time_cell(record, DROP_IN),
            "Drop-in's lead": goal_cell(targets.lead_goal(record, DROP_IN)),
            "`auto` chose": record.algorithm if targets.auto_goal(record) else "",
            "`auto` over the best": goal_cell(targets.auto_goal(record))}


def cost_row(record: Record) -> dict[str, str]:
    names = {"Limit": LIMIT, WEFT: WEFT, "No sharing": NO_SHARING, "Drop-in": DROP_IN}
    names.update(zip(PEERS, PEERS))
    return {"Case": record.case.label,
            **{column: cost_cell(record, name) for column, name in names.items()}}


def folded(title: str, rows: list[dict[str, str]]) -> list[str]:
    if not any(cell for row in rows for column, cell in row.items() if column != "Case"):
        return []
    return [f"<details><summary>{title}</summary>\n\n{table(rows)}\n</details>\n"]


def section_text(records: list[Record]) -> str:
    if not records:
        return NOT_RACED
    mishaps = "".join(f"- {name} on {record.case.label}: {result.message}\n"
                      for record in records for name, result in record.results.items()
                      if result.status != "ok")
    return "\n".join([table([main_row(record) for record in records]), *filter(None, [mishaps]),
                      *folded("Other ways to run Weft", list(map(variant_row, records))),
                      *folded("First call and peak memory", list(map(cost_row, records)))])


def count_rows(what: str, found: list[Goal | None]) -> Iterator[tuple[str, str, bool]]:
    if goals := list(filter(None, found)):
        met = sum(goal.is_met for goal in goals)
        yield what, f"{met} of {len(goals)} cases", met == len(goals)


def summary_rows(section: str, records: list[Record]) -> Iterator[tuple[str, str, bool]]:
    mean_leads = {"multiply": (PEERS, "the best peer", targets.DENSE_LEAD),
                  "sparse": (("DBM",), "DBM", targets.LEAD_OVER_DBM)}
    for name, way in (WEFT, ""), (DROP_IN, ", through the drop-in"):
        yield from count_rows(f"Each case's target{way}",
                              [targets.case_goal(record, name) for record in records])
        yield from count_rows(f"Faster than every peer{way}",
                              [targets.lead_goal(record, name) for record in records])
        if section in mean_leads and name in records[0].results:
            peers, whom, target = mean_leads[section]
            goal = targets.mean_lead_goal(records, name, peers, target)
            yield (f"{target} times as fast as {whom} in the geometric mean{way}",
                   number(goal.figure), goal.is_met)
    large = [record for record in records if section.endswith("structured")
             and min(record.case.sizes) >= targets.LARGE_SIDE and record.case.multiplies]
    if large and DROP_IN in large[0].results:
        goal = targets.mean_lead_goal(large, DROP_IN, PEERS, targets.STRUCTURED_LEAD)
        yield (f"{goal.target} times as fast as the best peer in the geometric mean of the large "
               "cases, through the drop-in", number(goal.figure), goal.is_met)
    yield from count_rows(f"Within {targets.NO_SHARING_SLACK - 1:.0%} of each target, no sharing",
                          [targets.case_goal(record, NO_SHARING) for record in records])
    yield from count_rows(f"`auto` within {targets.AUTO_SLACK - 1:.0%} of the best algorithm",
                          list(map(targets.auto_goal, records)))


def machines_text(sections: dict[str, list[Record]]) -> str:
    settings = {"{cpu}; {mpi}; {blas}".format(**record.environment)
                for records in sections.values() for record in records if record.environment}
    return "".join(f"\nMeasured on: {setting}.\n" for setting in sorted(settings))


def summary_text(sections: dict[str, list[Record]]) -> str:
    rows = [{"Work": SECTION_TITLES[section], "Target": what, "Figure": figure,
             "Verdict": verdict(is_met)}
            for section, records in sections.items() if records
            for what, figure, is_met in summary_rows(section, records)]
    return table(rows) + machines_text(sections) if rows else NOT_RACED


def standing_row(work: str, peer: str, leads: list[tuple[float, str]]) -> dict[str, str]:
    """Each lead is the peer's time over Weft's, with its case."""
    worst, case = min(leads)
    return {"Work": work, "Peer": peer,
            "Weft is faster in": f"{sum(lead > 1 for lead, _ in leads)} of {len(leads)} cases",
            "Lead, in the mean": number(statistics.geometric_mean(lead for lead, _ in leads)),
            "At worst": number(worst), "Where it loses most": case if worst < 1 else ""}


def standings_text(sections: dict[str, list[Record]]) -> str:
    rows = [standing_row(SECTION_TITLES[section], peer, leads)
            for section, records in sections.items() for peer in PEERS
            if (leads := [(lead, record.case.label) for record in records
                          if (lead := targets.ratio(record, [peer], [WEFT]))])]
    return table(rows) + machines_text(sections) if rows else NOT_RACED


def without_targets(text: str) -> str:
    """The manual gives figures, and leaves judging them to the race's own output."""
    lines: list[str] = []
    kept: list[bool] = []
    for line in re.sub(r" (met|\*\*missed\*\*)(?= \|)", "", text).split("\n"):
        cells = line[2:-2].split(" | ")
        if line.startswith("| Case |"):
            kept = [not cell.startswith("Target") for cell in cells]
        lines.append(f"| {' | '.join(compress(cells, kept))} |" if line.startswith("|") else line)
    return "\n".join(lines)


def by_section(records: list[Record]) -> dict[str, list[Record]]:
    return {section: [record for record in records if record.case.section == section]
            for section in SECTION_TITLES}


def render_for_manual(records: list[Record]) -> dict[str, str]:
    sections = by_section(records)
    return {**{section: without_targets(section_text(own)) for section, own in sections.items()},
            "standings": standings_text(sections)}


def render(records: list[Record]) -> dict[str, str]:
    """A text for each section, and the summary."""
    sections = by_section(records)
    return {**{section: section_text(own) for section, own in sections.items()},
            "summary": summary_text(sections)}


def fill_page(page: str, texts: dict[str, str]) -> str:
    """Replaces what stands between each <!-- race: NAME --> and the next <!-- end -->."""
    return re.sub(r"(<!-- race: (\w+) -->\n).*?(<!-- end -->)",
                  lambda match: f"{match[1]}\n{texts[match[2]]}\n{match[3]}", page, flags=re.DOTALL)
