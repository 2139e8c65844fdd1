"""The chart: a row for each case with a target, and a mark for each contender's time."""

import math
from collections.abc import Iterator
from html import escape

from racing.contenders import LIMIT, WEFT
from racing.records import Record
from racing.tables import SECTION_TITLES
from racing.targets import ratio

# Colours that people with any common colour blindness tell apart. Weft is drawn last, on top.
COLOURS = {"ScaLAPACK": "#e69f00", "COSMA": "#009e73", "COSTA": "#009e73", "ELPA": "#cc79a7",
           "MKL": "#56b4e9", "DBM": "#d55e00", "DBCSR": "#56b4e9", WEFT: "#0072b2"}
WIDTH, LEFT, RIGHT, ROW = 900, 380, 880, 18

# Times over the limit's at the two ends of each panel's logarithmic axis, and its ticks.
AXES = {"multiply": (0.9, 8, (1, 1.25, 1.5, 2, 3, 4, 6, 8)),
        "structured": (0.9, 8, (1, 1.25, 1.5, 2, 3, 4, 6, 8)),
        "solvers": (0.9, 8, (1, 1.25, 1.5, 2, 3, 4, 6, 8)),
        "copy": (0.9, 32, (1, 2, 4, 8, 16, 32)),
        "sparse": (0.9, 500, (1, 2, 5, 10, 20, 50, 100, 200, 500))}


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y + 4}" {style}>{escape(words)}</text>'


def upright(x: float, top: float, bottom: float, colour: str) -> str:
    return f'<path d="M{x:.1f} {top}V{bottom}" stroke="{colour}" stroke-width="1.5"/>'


def mark(x: float, y: float, name: str, is_beyond: bool = False) -> str:
    if is_beyond:
        return f'<path d="M{x:.1f} {y - 5}l10 5l-10 5z" fill="{COLOURS[name]}"/>'
    return f'<circle cx="{x:.1f}" cy="{y}" r="{5 if name == WEFT else 4}" fill="{COLOURS[name]}"/>'


def panel(records: list[Record], top: int) -> Iterator[str]:
    section = records[0].case.section
    low, high, ticks = AXES[section]

    def place(value: float) -> float:
        share = math.log(value / low) / math.log(high / low)
        return LEFT + (RIGHT - LEFT) * min(max(share, 0), 1)

    bottom = top + ROW * (len(records) + 1)
    yield text(10, top, f"{SECTION_TITLES[section]}: time over the limit's", 'font-weight="bold"')
    names = [name for name in reversed(COLOURS) if any(name in row.results for row in records)]
    for index, name in enumerate(names):
        yield mark(LEFT + 100 * index, top, name) + text(LEFT + 100 * index + 9, top, name)
    x = LEFT + 100 * len(names)
    yield upright(x, top - 7, top + 7, "black") + text(x + 9, top, "target")
    for tick in ticks:
        yield upright(place(tick), top + ROW / 2, bottom - ROW / 2, "#e4e4e4")
        yield text(place(tick), bottom, f"{tick:g}", 'text-anchor="middle"')
    for index, record in enumerate(records):
        y = top + ROW * (index + 1)
        yield text(LEFT - 12, y, record.case.label, 'text-anchor="end"')
        for name in COLOURS:
            if value := ratio(record, [name], [LIMIT]):
                yield mark(place(value), y, name, value > high)
        if target := record.case.target(WEFT):
            yield upright(place(1 / target if section == "sparse" else target), y - 7, y + 7,
                          "black")


def draw(records: list[Record]) -> str:
    parts: list[str] = []
    top = ROW
    for section in AXES:
        if rows := [record for record in records if record.case.section == section]:
            parts += panel(rows, top)
            top += ROW * (len(rows) + 3)
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {top}" '
                      'font-family="sans-serif" font-size="12">',
                      '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
