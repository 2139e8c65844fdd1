"""The manual's chart: a row for each suite and link, and a dot for Weft's lead in each case."""

import math
from html import escape

from racing.suites import SUITES
from racing.tables import Races, leads

WIDTH, LEFT, RIGHT, ROW = 820, 300, 800, 26
TICKS = (0.25, 0.5, 1, 2, 4, 8, 16, 32)
# Colours that people with any common colour blindness tell apart.
WIN, LOSS = "#0072b2", "#d55e00"


def place(lead: float) -> float:
    share = math.log(lead / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return round(LEFT + (RIGHT - LEFT) * min(max(share, 0), 1), 1)


def text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y + 4}" text-anchor="{anchor}">{escape(words)}</text>'


def draw(races: Races) -> str:
    bottom = ROW * (len(races) + 1)
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 2 * ROW}" '
             'font-family="sans-serif" font-size="13">',
             '<rect width="100%" height="100%" fill="white"/>',
             text((LEFT + RIGHT) / 2, bottom + ROW, "The best peer's time over Weft's")]
    for tick in TICKS:
        parts += [f'<path d="M{place(tick)} {ROW / 2}V{bottom - ROW / 2}" '
                  f'stroke="{"black" if tick == 1 else "#dddddd"}"/>',
                  text(place(tick), bottom, f"{tick:g}")]
    for row, ((name, link), rows) in enumerate(races.items(), 1):
        title = ", ".join(filter(None, [SUITES[name].title, link]))
        parts.append(text(LEFT - 10, ROW * row, title, "end"))
        parts += [f'<circle cx="{place(lead)}" cy="{ROW * row + 4 * (index % 3 - 1)}" r="3.5" '
                  f'fill="{WIN if lead > 1 else LOSS}" opacity="0.6"/>'
                  for index, lead in enumerate(sorted(leads(name, rows)))]
    return "\n".join([*parts, "</svg>\n"])
