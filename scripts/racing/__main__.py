"""Races Weft against its peers on two idle cores, and prints the tables. The exit status is 1 if
Weft failed or gave a wrong result, and is not changed by a missed target or a peer's failure."""

import argparse
import re
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from racing import chart, tables, targets
from racing.cases import ROOT, SECTIONS, Case, list_cases
from racing.contenders import LIMIT, PEERS, WEFT, list_contenders
from racing.heat import Heat
from racing.lane import Lane
from racing.peers import Peers, install_peers
from racing.records import Record, keep, latest_records

FOLDER = ROOT / "build-race"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/race", description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}; default all")
    add("--case", default="", metavar="PATTERN",
        help="only cases whose label holds this regular expression")
    add("--without", nargs="+", default=[], metavar="NAME", help="leave out these contenders")
    add("--rounds", type=int, default=5, help="at least this many rounds (%(default)s)")
    add("--random", type=int, default=30, metavar="N",
        help="how many random cases of each kind (%(default)s)")
    add("--seed", type=int, default=1, help="of the random cases (%(default)s)")
    add("--shrink", type=int, default=1, metavar="FACTOR", help="divide all sizes, for a trial")
    add("--no-run", action="store_true", help="use the results that earlier runs kept")
    add("--publish", nargs="?", type=Path, const=ROOT / "docs/performance.md", metavar="PAGE",
        help="write the latest result of every case into docs/performance.md, and its chart")
    add("--results", type=Path, default=FOLDER / "results.jsonl", metavar="FILE",
        help="where results are added (build-race/results.jsonl)")
    add("--peers", type=Path, default=FOLDER, metavar="FOLDER",
        help="where the peers are installed (build-race)")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    try:
        re.compile(options.case)
    except re.error as error:
        parser.error(f"--case: {error}")
    if options.rounds < 2 or options.shrink < 1:
        parser.error("--rounds is at least 2, and --shrink at least 1")
    if options.publish and not options.publish.is_file():
        parser.error(f"--publish: there is no page {options.publish}")
    if {WEFT, LIMIT} & set(options.without):
        parser.error("every figure needs Weft and the limit")
    return options


def race_case(case: Case, peers: Peers, build: Path, rounds: int, without: list[str]) -> Record:
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="weft-race-")))
        lanes = {}
        for contender in list_contenders(case, peers.libraries, peers.mkl, build, scratch):
            if contender.name not in without:
                lane = Lane(case, contender, peers, build, scratch / contender.name)
                stack.callback(lane.close)
                lanes[contender.name] = lane
        record = Heat(case, lanes).run(rounds)
    return record


def race(cases: list[Case], options: argparse.Namespace) -> None:
    peers = install_peers(options.peers.resolve())
    start = time.monotonic()
    for number, case in enumerate(cases, 1):
        record = race_case(case, peers, ROOT / "build", options.rounds, options.without)
        keep(record, options.results)
        figures = ", ".join(f"{name} {tables.number(targets.figure(record, name))}"
                            for name in record.results if name != LIMIT)
        print(f"{number}/{len(cases)} after {time.monotonic() - start:.0f} s, {case.label}\n"
              f"    {figures}", file=sys.stderr)


def main() -> int:
    options = parse_options()
    cases = [case.shrunk(options.shrink) for case in list_cases(options.random, options.seed)]
    chosen = [case for case in cases if case.section in (options.sections or SECTIONS)
              and re.search(options.case, case.label)]
    if chosen and not options.no_run:
        race(chosen, options)
    records = latest_records(chosen, options.results)
    if not records:
        sys.exit(f"race: {'no results are kept for these cases' if chosen else 'no case matches'}")
    print(*(text for text in tables.render(records).values() if text != tables.NOT_RACED), sep="\n")
    if page := options.publish:
        everything = latest_records(cases, options.results)
        page.write_text(tables.fill_page(page.read_text(), tables.render_for_manual(everything)))
        page.with_name("race.svg").write_text(chart.draw(everything))
    return any(result.status != "ok" for record in records
               for name, result in record.results.items() if name not in PEERS)


if __name__ == "__main__":
    sys.exit(int(main()))
